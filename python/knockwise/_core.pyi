"""The Rust core. Arrays must be contiguous float64; the callers check every argument."""

from collections.abc import Callable
from typing import final

from ._base.calls import Calls, Codes
from ._base.cluster import Draws
from ._base.types import Floats, Positions, Singles
from ._data.design import Design
from ._data.moments import Moments, Wide
from ._data.predictors import Table
from ._data.response import Response
from ._data.whitening import Whitening
from ._statistics.basis import Basis
from .knockoffs._construction import Construction
from .knockoffs._hmm import Tables
from .knockoffs._sequence import SequenceSampler

__all__ = [
    "NotPositiveDefinite",
    "Sampler",
    "call_components",
    "cholesky",
    "conditional",
    "confirm",
    "construct",
    "correlation",
    "dependent_columns",
    "e_value_stop",
    "estimate_correlation",
    "examine",
    "expected_counts",
    "hmm_knockoffs",
    "inverse",
    "knockoff_plus",
    "lasso_batch",
    "lasso_fit",
    "lasso_path",
    "least_v",
    "leave_out",
    "linearize",
    "log_likelihood",
    "merge_order",
    "pack_calls",
    "product",
    "residuals",
    "row_components",
    "score_pvalues",
    "sign_model",
    "site_moments",
    "stability_counts",
    "standardize",
    "standardized_calls",
    "statistics",
    "strong_pairs",
    "swaps",
    "tuned_lasso",
    "unit_columns",
    "unpack_calls",
    "whiten",
]

class NotPositiveDefinite(ValueError): ...

@final
class Sampler:
    def __new__(cls, x: Floats, law: Construction, threads: int) -> Sampler: ...
    def draw(self, seed: int, index: int, threads: int) -> Floats: ...

def standardize(x: Floats, centre: bool, threads: int) -> tuple[Floats, Floats, Floats]: ...
def unit_columns(x: Singles, centre: bool) -> Floats: ...
def correlation(x: Floats, threads: int) -> Floats: ...
def product(left: Floats, right: Floats, threads: int) -> Floats: ...
def inverse(matrix: Floats, threads: int) -> Floats: ...
def dependent_columns(
    x: Floats, correlation: Floats | None, threads: int
) -> list[tuple[int, list[tuple[int, float]]]]: ...
def estimate_correlation(
    x: Floats, correlation: Floats, threads: int
) -> tuple[Floats, int, int, float]: ...
def conditional(rows: Floats, precision: Floats, noise: Floats, threads: int) -> Floats: ...
def whiten(x: Floats, whitening: Whitening) -> Floats: ...
def strong_pairs(
    x: Floats, least: float, most: int, threads: int
) -> list[tuple[int, int, float]]: ...
def construct(
    covariance: Floats, sizes: list[int], method: str, threads: int
) -> tuple[Floats, Floats, Floats, bool]: ...
def swaps(seed: int, index: int, groups: int) -> list[bool]: ...
def lasso_path(
    x: Floats,
    response: Response,
    weights: Floats,
    penalties: Floats,
    relative: bool,
    tolerance: float,
    threads: int,
) -> tuple[Floats, Floats, list[bool]]: ...
def statistics(
    source: object, sizes: list[int], response: Response, method: str | Basis, draws: Draws
) -> tuple[Floats, Floats, Floats, list[bool]]: ...
def stability_counts(
    design: Design, response: Response, weights: Floats, picks: int, paired: bool, draws: Draws
) -> list[int]: ...
def knockoff_plus(w: Floats, numerator: int, denominator: int) -> list[int]: ...
def e_value_stop(w: Floats, numerator: int, denominator: int) -> tuple[list[int], int]: ...
def least_v(w: Floats) -> Floats: ...
def confirm(
    table: Table, response: Response, start: list[int], groups: list[list[int]], threads: int
) -> tuple[list[float], list[bool], list[float]]: ...
def sign_model(w: Floats, basis: Basis, side: int | None) -> tuple[Positions, Floats]: ...
def examine(w: Floats, share: float, promise: Callable[[Floats], Floats]) -> Positions: ...
def cholesky(matrix: Floats, threads: int) -> Floats: ...
def lasso_batch(
    gram: Floats, linear: Floats, weights: Floats, penalty: float, start: Floats, threads: int
) -> tuple[Floats, bool]: ...
def lasso_fit(
    problem: Moments | Wide, penalty: float | None, threads: int
) -> tuple[float, Floats, bool]: ...
def leave_out(
    problem: Moments | Wide, fit: tuple[float, Floats] | None, columns: list[int], threads: int
) -> tuple[Floats, list[int], bool]: ...
def tuned_lasso(x: Floats, response: Response, weights: Floats, threads: int) -> Floats: ...
def linearize(x: Floats, response: Response, eta: Floats) -> tuple[Floats, float, list[Floats]]: ...
def score_pvalues(
    columns: Floats,
    residuals: Floats,
    freedom: float,
    inflation: float,
    whitening: Whitening | None,
    threads: int,
) -> list[float]: ...
def site_moments(calls: Calls) -> Floats: ...
def standardized_calls(calls: Calls) -> Floats: ...
def merge_order(calls: Calls, threads: int) -> list[int]: ...
def log_likelihood(tables: Tables, calls: Calls, threads: int) -> float: ...
def expected_counts(tables: Tables, calls: Calls, threads: int) -> tuple[float, Floats]: ...
def hmm_knockoffs(sampler: SequenceSampler, draws: Draws) -> list[Codes]: ...
def pack_calls(codes: Codes, wide: bool) -> Codes: ...
def unpack_calls(calls: Calls) -> Codes: ...
def call_components(calls: Calls, count: int, threads: int) -> Floats: ...
def row_components(x: Floats, count: int, threads: int) -> Floats: ...
def residuals(x: Floats, fixed: Floats, threads: int) -> Floats: ...
