"""General hidden Markov models, and the calls that a model can read."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.arguments import finite_array
from .._base.calls import Calls
from .._base.runtime import thread_count
from .._base.types import Floats
from .._data.features import read_features
from .._data.sites import calls_of

MAX_STATES = 255
type Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Tables:
    """A model as the core reads it. All arrays start with the site."""

    #: With `stay`, `moves` holds one row: the chance of jumping to each state.
    stay: Singles | None
    moves: Singles
    #: By symbol and state.
    emissions: Singles
    diploid: bool


def singles(array: Floats) -> Singles:
    return np.ascontiguousarray(array, np.float32)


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
    """A hidden Markov model of X's rows."""

    @property
    @abstractmethod
    def _largest_call(self) -> int: ...

    @abstractmethod
    def _tables(self, calls: Calls) -> Tables:
        """Returns the model as the core reads it, if these calls have its columns."""

    def log_likelihood(self, X: Any, *, threads: int | None = None) -> float:
        """Returns the log likelihood of all of X's rows. NaN is a missing call.

        `threads` is as in `select`.
        """
        calls = calls_of(read_features(X, None, missing="as given"), self._largest_call)
        return _core.log_likelihood(self._tables(calls), calls, thread_count(threads))


def require_sites(calls: Calls, sites: int) -> None:
    if calls.shape[1] != sites:
        raise ValueError(f"the model has {sites} sites, and X has {calls.shape[1]} columns")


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

    @property
    def _largest_call(self) -> int:
        return int(self.emissions.shape[2]) - 1

    def _tables(self, calls: Calls) -> Tables:
        require_sites(calls, len(self.emissions))
        first = np.tile(self.initial, (1, len(self.initial), 1))
        moves = singles(np.concatenate([first, self.transitions]))
        return Tables(None, moves, singles(self.emissions.transpose(0, 2, 1)), diploid=False)

    def __repr__(self) -> str:
        return "HMM({} sites, {} states, {} symbols)".format(*self.emissions.shape)
