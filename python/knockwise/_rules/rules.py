"""What a rule is, and the one that `select`'s options call for."""

import math
from typing import Protocol

from .. import bounds
from .._base.arguments import choice, only_one, probability, whole_number
from .._base.types import Floats, Mask
from .._report.guarantee import Assumptions, Guarantee
from .e_values import EValueRule
from .frequency import FrequencyRule
from .levels import Confirmation
from .step_up import LEAST_DRAWS, StepUpRule

RATE_OPTIONS = "pfer", "fdr", "fwer", "k", "draws", "threshold", "aggregate"
AGGREGATES = ("step_up", "e_values", "majority")


class Rule(Protocol):
    """A way from the W of all draws to a selection of groups. It sees neither X nor y."""

    @property
    def draws(self) -> int: ...

    @property
    def threshold(self) -> float | None:
        """The share of draws that selects, if one does."""

    @property
    def by_e_values(self) -> EValueRule | None:
        """The proven rule for the same FDR. None for other error rates."""

    def votes(self, W: Floats) -> Floats:
        """Returns, for each draw and group, 1 plus the knockoffs that win first; or infinity."""

    def decide(self, votes: Floats, confirmation: Confirmation | None) -> Mask:
        """Marks the selected groups."""

    def picks(self, votes: Floats, selected: Mask) -> Mask:
        """Marks the groups that each draw picks."""

    def guarantee(self, unit: str, assumptions: Assumptions) -> Guarantee: ...


def choose_rule(
    *,
    pfer: float | None = None,
    fdr: float | None = None,
    fwer: float | None = None,
    k: int = 1,
    draws: int | None = None,
    threshold: float | None = None,
    aggregate: str = "step_up",
    varied: bool = True,
    confirm: bool | None = None,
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
    alpha = probability("fdr", fdr)
    if draws is not None:
        draws = whole_number("draws", draws, most=bounds.MAX_DRAWS)
    if aggregate != "step_up" or (draws == 1 and not confirm):
        return EValueRule(alpha, draws or bounds.DEFAULT_DRAWS, majority)
    # A lone signal is selected if its level, at best 2 / (draws + 1), is at most alpha.
    draws = draws or max(LEAST_DRAWS, math.ceil(2 / alpha - 1) if varied else 0) | 1
    if draws > bounds.MAX_DRAWS:
        raise ValueError(
            f"fdr={fdr:g} takes {draws:,} draws, and the limit is {bounds.MAX_DRAWS:,}; "
            "give fewer as draws, which finds only longer lists"
        )
    return StepUpRule(alpha, draws, varied)
