"""Taking the covariates, and the factors that reach many columns, out of a wide table."""

import numpy as np

from .. import _core
from .._base.linalg import contiguous, product, residuals
from .._base.types import Floats

_MAX_FACTORS = 64
#: A component on fewer columns is left to its block. Conditioning on it would tie them together.
_LEAST_REACH = 100


def conditioned(fixed: Floats, x: Floats, threads: int) -> tuple[Floats, Floats, int]:
    """Returns an orthonormal basis of what is conditioned on, x off it, and its factors' count."""
    if fixed.shape[1] + 3 > len(x):
        raise ValueError(f"{fixed.shape[1]} covariates leave too little of {len(x)} rows")
    span = np.linalg.qr(np.column_stack([np.ones(len(x)), fixed]))[0]
    x = residuals(x, fixed, threads)
    scores = _factor_scores(x, len(x) - span.shape[1], threads)
    return np.hstack([span, scores]), residuals(x, scores, threads), scores.shape[1]


def free_rows(rest: Floats, span: Floats, row_scale: Floats | None, threads: int) -> Floats:
    """Returns independent rows: weighted, and reflected onto the dimensions off the span."""
    if row_scale is not None:
        rest, span = rest / row_scale[:, None], np.linalg.qr(span * row_scale[:, None])[0]
    left, values, right = np.linalg.svd(span[: (lost := span.shape[1])])
    mixing = product(span[lost:], (right.T / (1 + values)) @ left.T, threads)
    return rest[lost:] - product(mixing, rest[:lost], threads)


def _factor_scores(x: Floats, freedom: int, threads: int) -> Floats:
    """Returns the principal components that stand clear of the spectrum's bulk."""
    most = min(_MAX_FACTORS, freedom // 8, x.shape[1] // 40)
    if most == 0:
        return np.empty((len(x), 0))
    scores = _core.row_components(contiguous(x), min(most + 8, freedom), threads)
    scores = np.linalg.qr(scores)[0]
    squares = product(x.T, scores, threads) ** 2
    values = squares.sum(axis=0)
    wide = values**2 >= _LEAST_REACH * np.sum(squares**2, axis=0)
    # Marchenko and Pastur's edge, for what these components leave.
    noise = (np.einsum("ij,ij->", x, x) - values.sum()) / (freedom * x.shape[1])
    edge = noise * (np.sqrt(freedom) + np.sqrt(x.shape[1])) ** 2
    clear = values > 1.3 * max(values[-1], edge)
    return scores[:, np.flatnonzero(wide & clear)[:most]]
