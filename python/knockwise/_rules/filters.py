"""The filters for one vector of statistics."""

import math
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import finite_array, only_one, probability, whole_number
from .._base.types import Positions

ALL_ZERO = "Every statistic W is 0: no feature explains y better than its knockoff does."


class NothingSelected(np.ndarray[Any, np.dtype[np.intp]]):
    """An empty array of positions that shows why it is empty."""

    reason = ""

    def __repr__(self) -> str:
        return f"[]  # {self.reason}" if self.reason else repr(np.asarray(self))

    __str__ = __repr__


def knockoff_filter(W: Any, *, fdr: float | None = None, v: int | None = None) -> Positions:
    """The sorted positions that one draw's statistics select. An empty answer has a `.reason`.

    Parameters
    ----------
    W
        A statistic for each feature, positive where the feature beat its knockoff.
    fdr
        The level of knockoff+; 0.1 unless `v` is given.
    v
        Use v-knockoffs instead, which select at most `v` nulls on average.
    """
    only_one(fdr=fdr, v=v)
    w = finite_array("W", W, 1)
    least = _core.least_v(w)
    if v is None:
        alpha = probability("fdr", 0.1 if fdr is None else fdr)
        selected = np.array(_core.knockoff_plus(w, alpha.numerator, alpha.denominator), np.intp)
        reason = (
            f"FDR {float(alpha):g} needs at least {math.ceil(1 / alpha)} discoveries that stand "
            "clear of the knockoffs, and there are fewer. v=1 needs no least number of "
            f"discoveries, and selects {np.sum(least == 1)} here."
        )
    else:
        selected = np.flatnonzero(least <= whole_number("v", v))
        reason = (
            "The largest statistics favour knockoffs, not real features. "
            "Either nothing matters, or the effects are too weak for this many rows."
        )
    if selected.size:
        return np.sort(selected)
    nothing = NothingSelected(0, np.intp)
    nothing.reason = reason if w.any() else ALL_ZERO
    return nothing
