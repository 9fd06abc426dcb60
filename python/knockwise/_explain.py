"""Why a selection is empty, and what to try."""

import math
from dataclasses import replace

import numpy as np

from . import bounds
from ._rules import EValueRule, FrequencyRule, Rule
from ._types import Floats


def why_empty(rule: Rule, W: Floats) -> str:
    if not W.any():
        return "Every statistic W is 0: no feature explains y better than its knockoff does."
    if isinstance(rule, EValueRule):
        return _fdr_reason(rule, W)
    plan = rule.plan
    if plan.draws == 1:
        return (
            "The largest statistics favour knockoffs, not real features. "
            "Either nothing matters, or the effects are too weak for this many rows."
        )
    most = round(rule.apply(W).frequency.max() * plan.draws)
    return (
        f"A feature must be picked by {plan.count} of {plan.draws} draws, and the best was picked "
        f"by {most}. Either nothing matters, or the effects are too weak for this many rows at "
        "this level. More rows, a larger pfer, or groups of correlated features may find some."
    )


def _fdr_reason(rule: EValueRule, W: Floats) -> str:
    def found(other: Rule, rows: Floats = W) -> int:
        return int(other.apply(rows).selected.sum())

    level, needed = f"{float(rule.alpha):g}", math.ceil(1 / rule.levels[1])
    at_pfer = found(FrequencyRule(bounds.plan(pfer=1, draws=len(W)), 1))
    option = "pfer=1 (v=1)" if len(W) == 1 else "pfer=1"
    advice = f"{option} needs no least number of discoveries, and selects {at_pfer} here."
    singles = [count for w in W if (count := found(replace(rule, draws=1), w[None]))]
    if not singles:
        return (
            f"FDR {level} needs at least {needed} discoveries that stand clear of the knockoffs, "
            f"and there are fewer. {advice}"
        )
    reason = (
        f"{len(singles)} of {len(W)} single draws found about {np.median(singles):.0f} features at "
        f"FDR {level}, but no stable set reaches that level, which takes at least {needed}. "
        + advice
    )
    if not rule.majority and (count := found(replace(rule, majority=True))):
        reason += f" aggregate='majority' selects {count}, with a proven FDR of twice the level."
    return reason
