"""Rules: pure functions from the W of all draws to a selection of groups."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from . import _core, bounds
from ._arguments import choice, only_one, probability, whole_number
from ._guarantee import Guarantee, Premise
from ._types import Floats, Mask

AGGREGATES = ("e_values", "majority")
_MONOTONE = "a null feature is no likelier to be picked by many draws than by few (monotone)"


@dataclass(frozen=True)
class Outcome:
    """For each group."""

    selected: Mask
    frequency: Floats
    e_values: Floats | None = None


@dataclass(frozen=True)
class FrequencyRule:
    """PFER and k-FWER: keep what enough draws select by v-knockoffs."""

    plan: bounds.Plan
    level: float

    @property
    def draws(self) -> int:
        return self.plan.draws

    def picks(self, w: Floats) -> list[int]:
        """Of the first draw."""
        return _core.v_knockoffs(w, self.plan.v_of_draws[0])

    def apply(self, W: Floats) -> Outcome:
        counts = np.zeros(W.shape[1], int)
        for w, v in zip(W, self.plan.v_of_draws, strict=True):
            counts[_core.v_knockoffs(w, v)] += 1
        return Outcome(counts >= self.plan.count, counts / len(W))

    def guarantee(self, unit: str, premise: Premise) -> Guarantee:
        k, bound, always = self.plan.k, self.plan.bound, self.plan.unconditional_bound
        condition = _MONOTONE
        if k is None:
            rate, meaning = "PFER", f"the expected number of falsely selected {unit}s"
        elif k == 1:
            rate, meaning = "FWER", f"the chance of any falsely selected {unit}"
        else:
            rate, meaning = f"{k}-FWER", f"the chance of {k} or more falsely selected {unit}s"
            condition += ", and many false selections are no likelier than few"
        needed = condition if bound < always else None
        return Guarantee(
            rate,
            meaning,
            self.level,
            bound,
            needed,
            always,
            premise.assumption,
            premise.exact,
            premise.check,
        )


@dataclass(frozen=True)
class EValueRule:
    """FDR: average each draw's e-values and apply e-BH. With one draw this is knockoff+."""

    alpha: Fraction
    draws: int
    majority: bool = False

    @property
    def levels(self) -> tuple[Fraction, Fraction]:
        """The level within each draw, and that of e-BH, which is the proven bound."""
        if self.draws == 1:
            return self.alpha, self.alpha
        return (self.alpha, 2 * self.alpha) if self.majority else (self.alpha / 2, self.alpha)

    def picks(self, w: Floats) -> list[int]:
        """Of one draw."""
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

    def guarantee(self, unit: str, premise: Premise) -> Guarantee:
        level, proven = float(self.alpha), min(1.0, float(self.levels[1]))
        meaning = f"the expected share of false ones among the selected {unit}s"
        if proven > level:
            meaning += f" (aggregate='majority' aims at {level:g}, but only twice that is proven)"
        return Guarantee(
            "FDR",
            meaning,
            level,
            proven,
            None,
            proven,
            premise.assumption,
            premise.exact,
            premise.check,
        )


Rule: TypeAlias = FrequencyRule | EValueRule


def choose_rule(
    *,
    pfer: float | None,
    fdr: float | None,
    fwer: float | None,
    k: int,
    draws: int | None,
    threshold: float | None,
    aggregate: str,
    method: str,
) -> Rule:
    only_one(pfer=pfer, fdr=fdr, fwer=fwer)
    majority = choice("aggregate", aggregate, AGGREGATES) == "majority"
    if fdr is None:
        if majority:
            raise ValueError("aggregate='majority' is a rule for the FDR, so it needs fdr")
        plan = bounds.plan(
            pfer=pfer, fwer=fwer, k=k, draws=draws, threshold=threshold, method=method
        )
        return FrequencyRule(plan, float(fwer or pfer or 1))
    if threshold is not None or k != 1:
        argument = "k" if threshold is None else "threshold"
        raise ValueError(f"{argument} has no meaning with fdr; leave it unset")
    draws = bounds.DEFAULT_DRAWS if draws is None else draws
    alpha = probability("fdr", fdr)
    return EValueRule(alpha, whole_number("draws", draws, most=bounds.MAX_DRAWS), majority)
