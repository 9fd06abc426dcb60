"""The rule for the PFER and the k-FWER."""

from dataclasses import dataclass

import numpy as np

from .. import bounds
from .._base.types import Floats, Mask
from .._report.guarantee import MONOTONE, Assumptions, Guarantee
from .levels import Confirmation, least_v, pfer_levels


@dataclass(frozen=True)
class FrequencyRule:
    """Keeps what enough draws select by v-knockoffs."""

    plan: bounds.Plan
    level: float
    by_e_values = None

    @property
    def draws(self) -> int:
        return self.plan.draws

    @property
    def threshold(self) -> float:
        return self.plan.threshold

    def votes(self, W: Floats) -> Floats:
        return least_v(W)

    def picks(self, votes: Floats, selected: Mask | None = None) -> Mask:
        return votes <= np.array(self.plan.v_of_draws)[:, None]

    def decide(self, votes: Floats, confirmation: Confirmation | None) -> Mask:
        selected: Mask = self.picks(votes).sum(axis=0) >= self.plan.count
        if confirmation is None:
            return selected
        k = self.plan.k
        pfer = self.level if k is None else float(bounds.pfer_for(self.level, k))
        return selected & (confirmation.levels(pfer_levels(votes, not self.plan.alike)) <= pfer)

    def guarantee(self, unit: str, assumptions: Assumptions) -> Guarantee:
        k, bound, always = self.plan.k, self.plan.bound, self.plan.unconditional_bound
        condition = MONOTONE
        if k is None:
            rate, meaning = "PFER", f"the expected number of falsely selected {unit}s"
        elif k == 1:
            rate, meaning = "FWER", f"the chance of any falsely selected {unit}"
        else:
            rate, meaning = f"{k}-FWER", f"the chance of {k} or more falsely selected {unit}s"
            condition += ", and many false selections are no likelier than few"
        return assumptions.guarantee(rate, meaning, self.level, bound, always, condition)
