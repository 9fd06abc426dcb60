"""Rules: pure functions from the W of all draws to a selection of groups."""

import math
from copy import replace
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

import numpy as np

from .. import _core, bounds
from .._base.arguments import choice, only_one, probability, whole_number
from .._base.types import Floats, Mask
from .._report.guarantee import Assumptions, Guarantee

RATE_OPTIONS = "pfer", "fdr", "fwer", "k", "draws", "threshold", "aggregate"
AGGREGATES = ("e_values", "majority")
_MONOTONE = "a null feature is no likelier to be picked by many draws than by few (monotone)"


@dataclass(frozen=True)
class Outcome:
    """What a rule makes of each group."""

    selected: Mask
    frequency: Floats
    e_values: Floats | None = None


class Rule(Protocol):
    """A way from the W of all draws to a selection. It sees neither X nor y."""

    @property
    def draws(self) -> int: ...

    @property
    def threshold(self) -> float | None:
        """The share of draws that selects, if one does."""

    def picks(self, w: Floats) -> list[int]:
        """Returns the groups that the first draw picks."""

    def apply(self, W: Floats) -> Outcome: ...

    def guarantee(self, unit: str, assumptions: Assumptions) -> Guarantee: ...

    def why_empty(self, W: Floats) -> str:
        """Returns why nothing was selected, and what to try."""


@dataclass(frozen=True)
class FrequencyRule:
    """PFER and k-FWER: keep what enough draws select by v-knockoffs."""

    plan: bounds.Plan
    level: float

    @property
    def draws(self) -> int:
        return self.plan.draws

    @property
    def threshold(self) -> float:
        return self.plan.threshold

    def picks(self, w: Floats) -> list[int]:
        return _core.v_knockoffs(w, self.plan.v_of_draws[0])

    def apply(self, W: Floats) -> Outcome:
        counts = np.zeros(W.shape[1], int)
        for w, v in zip(W, self.plan.v_of_draws, strict=True):
            counts[_core.v_knockoffs(w, v)] += 1
        return Outcome(counts >= self.plan.count, counts / len(W))

    def guarantee(self, unit: str, assumptions: Assumptions) -> Guarantee:
        k, bound, always = self.plan.k, self.plan.bound, self.plan.unconditional_bound
        condition = _MONOTONE
        if k is None:
            rate, meaning = "PFER", f"the expected number of falsely selected {unit}s"
        elif k == 1:
            rate, meaning = "FWER", f"the chance of any falsely selected {unit}"
        else:
            rate, meaning = f"{k}-FWER", f"the chance of {k} or more falsely selected {unit}s"
            condition += ", and many false selections are no likelier than few"
        return assumptions.guarantee(rate, meaning, self.level, bound, always, condition)

    def why_empty(self, W: Floats) -> str:
        if self.draws == 1:
            return (
                "The largest statistics favour knockoffs, not real features. "
                "Either nothing matters, or the effects are too weak for this many rows."
            )
        most = round(self.apply(W).frequency.max() * self.draws)
        return (
            f"A feature must be picked by {self.plan.count} of {self.draws} draws, and the best "
            f"was picked by {most}. Either nothing matters, or the effects are too weak for this "
            "many rows at this level. More rows, a larger pfer, or groups of correlated features "
            "may find some."
        )


@dataclass(frozen=True)
class EValueRule:
    """FDR: average each draw's e-values and apply e-BH. With one draw this is knockoff+."""

    alpha: Fraction
    draws: int
    majority: bool = False
    threshold = None

    @property
    def levels(self) -> tuple[Fraction, Fraction]:
        """The level within each draw, and that of e-BH, which is the proven bound."""
        if self.draws == 1:
            return self.alpha, self.alpha
        return (self.alpha, 2 * self.alpha) if self.majority else (self.alpha / 2, self.alpha)

    def picks(self, w: Floats) -> list[int]:
        return _core.e_value_stop(w, self.levels[0].numerator, self.levels[0].denominator)[0]

    def apply(self, W: Floats) -> Outcome:
        inner, outer = self.levels
        stops = [_core.e_value_stop(w, inner.numerator, inner.denominator) for w in W]
        # Ties with e-BH's threshold are common, so the sums of 1 / (1 + negatives) are kept exact:
        # as whole multiples of 1 / unit.
        unit = math.lcm(*{1 + negatives for _, negatives in stops})
        totals, counts = np.zeros(W.shape[1], object), np.zeros(W.shape[1])
        for chosen, negatives in stops:
            totals[chosen] += unit // (1 + negatives)
            counts[chosen] += 1
        order = sorted(np.flatnonzero(counts).tolist(), key=totals.__getitem__, reverse=True)
        goal = unit * len(W) * outer.denominator
        passing = (r for r, j in enumerate(order, 1) if totals[j] * r * outer.numerator >= goal)
        selected = np.zeros(W.shape[1], bool)
        selected[order[: max(passing, default=0)]] = True
        e_values = W.shape[1] * (totals / (unit * len(W))).astype(float)
        return Outcome(selected, counts / len(W), e_values)

    def guarantee(self, unit: str, assumptions: Assumptions) -> Guarantee:
        level, proven = float(self.alpha), min(1.0, float(self.levels[1]))
        meaning = f"the expected share of false ones among the selected {unit}s"
        if proven > level:
            meaning += f" (aggregate='majority' aims at {level:g}, but only twice that is proven)"
        return assumptions.guarantee("FDR", meaning, level, proven, proven)

    def why_empty(self, W: Floats) -> str:
        def found(other: Rule, rows: Floats = W) -> int:
            return int(other.apply(rows).selected.sum())

        level, needed = f"{float(self.alpha):g}", math.ceil(1 / self.levels[1])
        at_pfer = found(FrequencyRule(bounds.plan(pfer=1, draws=len(W)), 1))
        option = "pfer=1 (v=1)" if len(W) == 1 else "pfer=1"
        advice = f"{option} needs no least number of discoveries, and selects {at_pfer} here."
        singles = [count for w in W if (count := found(replace(self, draws=1), w[None]))]
        if not singles:
            return (
                f"FDR {level} needs at least {needed} discoveries that stand clear of the "
                f"knockoffs, and there are fewer. {advice}"
            )
        reason = (
            f"{len(singles)} of {len(W)} single draws found about {np.median(singles):.0f} "
            f"features at FDR {level}, but no stable set reaches that level, which takes at least "
            f"{needed}. {advice}"
        )
        if not self.majority and (count := found(replace(self, majority=True))):
            reason += (
                f" aggregate='majority' selects {count}, with a proven FDR of twice the level."
            )
        return reason


def why_empty(rule: Rule, W: Floats) -> str:
    if not W.any():
        return "Every statistic W is 0: no feature explains y better than its knockoff does."
    return rule.why_empty(W)


def choose_rule(
    *,
    pfer: float | None = None,
    fdr: float | None = None,
    fwer: float | None = None,
    k: int = 1,
    draws: int | None = None,
    threshold: float | None = None,
    aggregate: str = "e_values",
    varied: bool = True,
) -> Rule:
    """Returns the rule for `select`'s options, and for draws that are `varied` or too alike."""
    only_one(pfer=pfer, fdr=fdr, fwer=fwer)
    majority = choice("aggregate", aggregate, AGGREGATES) == "majority"
    if fdr is None:
        if majority:
            raise ValueError("aggregate='majority' is a rule for the FDR, so it needs fdr")
        plan = bounds.plan(
            pfer=pfer, fwer=fwer, k=k, draws=draws, threshold=threshold, varied=varied
        )
        return FrequencyRule(plan, float(fwer or pfer or 1))
    if threshold is not None or k != 1:
        argument = "k" if threshold is None else "threshold"
        raise ValueError(f"{argument} has no meaning with fdr; leave it unset")
    draws = bounds.DEFAULT_DRAWS if draws is None else draws
    alpha = probability("fdr", fdr)
    return EValueRule(alpha, whole_number("draws", draws, most=bounds.MAX_DRAWS), majority)
