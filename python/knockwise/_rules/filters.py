"""The filters for one vector of statistics."""

from fractions import Fraction
from typing import Any

import numpy as np

from .. import _core, bounds
from .._base.arguments import finite_array, only_one, probability, whole_number
from .._base.types import Positions
from .rules import EValueRule, FrequencyRule, Rule, why_empty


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
    rule: Rule
    if v is None:
        alpha = probability("fdr", 0.1 if fdr is None else fdr)
        selected = _core.knockoff_plus(w, alpha.numerator, alpha.denominator)
        rule = EValueRule(alpha, draws=1)
    else:
        selected = _core.v_knockoffs(w, min(whole_number("v", v), len(w) + 1))
        rule = FrequencyRule(bounds.Plan(1, 1, Fraction(v)), v)
    if selected:
        return np.array(sorted(selected), np.intp)
    nothing = NothingSelected(0, np.intp)
    nothing.reason = why_empty(rule, w[None])
    return nothing
