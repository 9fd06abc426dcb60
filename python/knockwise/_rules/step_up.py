"""The default rule for the FDR."""

import math
from copy import replace
from dataclasses import dataclass
from fractions import Fraction

from .._base.types import Floats, Mask
from .._report.guarantee import MONOTONE, Assumptions, Guarantee
from .e_values import EValueRule
from .levels import Confirmation, least_v, pfer_levels, q_values

LEAST_DRAWS = 39


@dataclass(frozen=True)
class StepUpRule:
    """Benjamini and Hochberg's procedure on the levels, which are compound p-values times p.

    No theorem gives it its level (arXiv 2507.21465), so the margin in `q_values` is measured.
    """

    alpha: Fraction
    draws: int
    varied: bool
    threshold = None

    @property
    def by_e_values(self) -> EValueRule:
        return EValueRule(self.alpha, self.draws)

    def votes(self, W: Floats) -> Floats:
        return least_v(W)

    def decide(self, votes: Floats, confirmation: Confirmation | None) -> Mask:
        levels = pfer_levels(votes, self.varied, confirmation)
        return q_values(levels, len(votes)) <= round(float(self.alpha), 12)

    def picks(self, votes: Floats, selected: Mask) -> Mask:
        return votes <= max(1, math.floor(self.alpha * int(selected.sum())))

    def guarantee(self, unit: str, assumptions: Assumptions) -> Guarantee:
        stated = self.by_e_values.guarantee(unit, assumptions)
        return replace(stated, condition=MONOTONE, unconditional_bound=1.0, measured=True)
