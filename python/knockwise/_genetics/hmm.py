"""General hidden Markov models, and the calls that a model can read."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import finite_array
from .._calls import MISSING, Calls, Codes, blocks
from .._problem import Features, read_features
from .._runtime import thread_count
from .._types import Floats

MAX_STATES = 255
Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Tables:
    """A model as the core reads it. All arrays start with the site."""

    #: With `stay`, `moves` holds one row: the chance of jumping to each state.
    stay: Singles | None
    moves: Singles
    #: By symbol and state.
    emissions: Singles
    diploid: bool

    @property
    def largest_call(self) -> int:
        return 2 if self.diploid else int(self.emissions.shape[1]) - 1


def singles(array: Floats) -> Singles:
    return np.ascontiguousarray(array, np.float32)


def calls_of(features: Features, largest: int) -> Calls:
    """X, checked to hold whole numbers from 0 to `largest`, or NaN."""
    features.require_numeric()
    x = features.x
    if x.calls is not None:
        return x.calls

    def codes(block: slice) -> Codes:
        values = x.values[:, block].T
        whole = values.dtype.kind != "f"
        rounded = (values if whole else np.fmin(np.maximum(values, 0), MISSING)).astype(np.uint8)
        wrong = (rounded != values) | (rounded > largest)
        if (wrong := wrong if whole else wrong & ~np.isnan(values)).any():
            column, row = np.argwhere(wrong)[0]
            raise ValueError(
                f"column {x.names[block.start + column]!r} of X holds {values[column, row]:g} in "
                f"row {row}; this model needs whole numbers from 0 to {largest}, or NaN"
            )
        return rounded

    rows, sites = x.values.shape
    if rows == 0:
        raise ValueError("X has no rows")
    return replace(
        Calls.of(map(codes, blocks(rows, sites)), rows, sites, largest > 2), names=x.names
    )


def chances(name: str, value: Any, dimensions: int) -> Floats:
    """An array whose last axis sums to 1, up to rounding."""
    array = finite_array(name, value, dimensions)
    sums = array.sum(axis=-1, keepdims=True)
    if (array < 0).any() or (np.abs(sums - 1) > 1e-3).any():
        raise ValueError(f"{name} must hold probabilities whose last axis sums to 1")
    if array.shape[-1] > MAX_STATES:
        raise ValueError(
            f"{name} has {array.shape[-1]} states or symbols; {MAX_STATES} are the most"
        )
    return array / np.where(np.abs(sums - 1) < 1e-12, 1, sums)


class HiddenModel(ABC):
    """What the hidden Markov models share."""

    @abstractmethod
    def _read(self, features: Features) -> tuple[Tables, Calls]: ...

    @abstractmethod
    def _require_columns(self, features: Features) -> None: ...

    def log_likelihood(self, X: Any, *, threads: int | None = None) -> float:
        """Of all of X's rows. NaN is a missing call."""
        tables, calls = self._read(read_features(X, None, missing=True))
        return _core.log_likelihood(tables, calls, thread_count(threads))


def require_sites(features: Features, sites: int) -> None:
    if len(features.positions) != sites:
        raise ValueError(
            f"the model has {sites} sites, and X has {len(features.positions)} columns"
        )


class HMM(HiddenModel):
    """A hidden Markov model over X's columns; or, without `emissions`, a Markov chain.

    Parameters
    ----------
    initial
        The chance of each of K states at the first column.
    transitions
        (p - 1) x K x K: the chance of going from one state, at a column, to another at the next.
    emissions
        p x K x M: the chance that a state shows as each of the values 0 to M - 1.
    """

    def __init__(self, initial: Any, transitions: Any, emissions: Any = None) -> None:
        self.initial = chances("initial", initial, 1)
        self.transitions = chances("transitions", transitions, 3)
        states, sites = len(self.initial), len(self.transitions) + 1
        shown = np.tile(np.eye(states), (sites, 1, 1)) if emissions is None else emissions
        self.emissions = chances("emissions", shown, 3)
        if self.transitions.shape[1:] != (states, states) or self.emissions.shape[:2] != (
            sites,
            states,
        ):
            raise ValueError(
                f"with {states} states, transitions must be (p - 1) x {states} x {states} and "
                f"emissions p x {states} x M, not {self.transitions.shape} and "
                f"{self.emissions.shape}"
            )

    def _require_columns(self, features: Features) -> None:
        require_sites(features, len(self.emissions))

    def _read(self, features: Features) -> tuple[Tables, Calls]:
        self._require_columns(features)
        first = np.tile(self.initial, (1, len(self.initial), 1))
        moves = singles(np.concatenate([first, self.transitions]))
        tables = Tables(None, moves, singles(self.emissions.transpose(0, 2, 1)), diploid=False)
        return tables, calls_of(features, tables.largest_call)

    def __repr__(self) -> str:
        return "HMM({} sites, {} states, {} symbols)".format(*self.emissions.shape)
