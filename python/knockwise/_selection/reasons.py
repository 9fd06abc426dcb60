"""Why nothing was selected, and what to try."""

import math
from collections.abc import Callable

import numpy as np

from .._base.arguments import listing
from .._base.types import Floats, Mask
from .._report.guarantee import NEAR_COPY
from .._rules.e_values import EValueRule
from .._rules.filters import ALL_ZERO
from .._rules.levels import FEW_DRAWS
from .findings import Findings

_NAMED = 3
#: Near-copies come first among the reasons if they hide this share of the columns.
_MANY = 0.2
_WEAK = "Any effects are too weak to be pinned down with this much data at this level."


def why_empty(result: Findings, named: Callable[[Mask], str] | None = None, wider: str = "") -> str:
    """`named` names a marked group, and `wider` is the option that would make groups larger."""
    evidence = result._evidence
    if not evidence.ranked.any():
        return ALL_ZERO
    likeness, parts = evidence.assumptions.likeness, [_floor(result), _nearest(result, named)]
    hidden = 0 if likeness is None else np.mean(likeness > NEAR_COPY)
    if hidden >= 0.01:
        wider = wider or ("Larger groups" if result._grouped else "groups='auto'")
        copies = (
            f"Near-copies hide each other: others nearly determine {hidden:.0%} of the features, "
            f"so an effect can't be pinned on one. {wider} would test them together."
        )
        parts.insert(0 if hidden >= _MANY else len(parts), copies)
    if hidden < _MANY and not parts[0]:
        parts.insert(0, _WEAK)
    return " ".join(filter(None, parts))


def _floor(result: Findings) -> str:
    """Says so if the rule can't select a short list."""
    rule = result._rule.by_e_values
    if rule is None:
        return ""
    if isinstance(result._rule, EValueRule):
        text = f"This rule needs at least {math.ceil(1 / rule.levels[1])} discoveries that stand "
        if count := np.sum(result.q_values <= float(rule.alpha)):
            return f"{text}clear. The default rule selects {count} here."
        return f"{text}clear. The default rule, with its draws, has no such floor."
    if not result._evidence.assumptions.varied or result.draws < FEW_DRAWS:
        needed = math.ceil(1 / rule.alpha)
        return f"These draws are few or alike, so this FDR needs at least {needed} discoveries."
    return ""


def _nearest(result: Findings, label: Callable[[Mask], str] | None) -> str:
    """Names the best groups, each with the level that would select it."""
    levels, rate = result.pfer_levels, result.guarantee.rate
    order = np.lexsort((-result.W.mean(axis=0), levels))[:_NAMED]
    pfer = np.where(levels < 1, levels, np.ceil(levels))
    choices: list[tuple[str, Floats, float]] = [("pfer", pfer, 5)]
    if rate != "PFER":
        choices.insert(0, ("fdr", result.q_values, 0.5) if rate == "FDR" else ("fwer", levels, 0.5))
    named = []
    for group in order:
        options = (
            f"{option}={_rounded_up(values[group]):g}"
            for option, values, most in choices
            if values[group] <= most
        )
        if option := next(options, None):
            own = np.arange(len(levels)) == group
            named.append(f"{label(own) if label else _label(result, own)} ({option})")
    if not named:
        return "" if result._unconfirmed.any() else f"No {result._unit} came near."
    return f"The nearest, with the level that would select each: {listing(named)}."


def _rounded_up(value: float) -> float:
    """To two figures."""
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return math.ceil(round(value / unit, 6)) * unit


def _label(result: Findings, group: Mask) -> str:
    first, *others = result._names(group)
    return f"the group of {first}" if others else str(first)
