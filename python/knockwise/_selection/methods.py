"""A paragraph on how a selection was made, for the methods of a paper."""

import re

from .._base.runtime import version
from .._base.text import counted
from .._rules.e_values import EValueRule
from .findings import Findings

#: A sentence or a last clause of a note that names an option.
_ADVICE = re.compile(r"; [^.;]*\w=[^.]*|(?<=\.) [A-Z][^.;]*=[^.]*\.|(?<=\.) \w+=[^.]*\.")
#: A reason, what was done, and a list of features.
_LISTED = re.compile(r"([^:.]*), (?:so )?((?:never|not|tested|given) [^:]*): (.*)\.")


def _as_prose(note: str) -> str:
    """Returns a note without its advice, and with the subject and the verb that a note may lack."""
    note = re.sub(
        r"^(Filled|Adjusted)", lambda verb: f"We {verb[0].lower()}", _ADVICE.sub("", note)
    )
    if listed := _LISTED.fullmatch(note):
        why, what, names = listed.groups()
        return f"These were {what}: {names} ({why[0].lower()}{why[1:]})."
    return note


def methods(result: Findings, notes: list[str], unit: str = "feature", rows: str = "row") -> str:
    evidence, guarantee, rule = result._evidence, result.guarantee, result._rule
    tested = counted(int(evidence.testable.sum()), unit)
    if result._grouped:
        tested += f" in {counted(len(set(evidence.group[evidence.testable])), 'group')}"
    said = [
        f"We tested {tested}, each given all the others, with knockwise {version()}.",
        f"There were {counted(evidence.rows, rows)}, and the outcome was {evidence.response}.",
        *map(_as_prose, notes),
        f"The {unit}s were compared with {evidence.knockoffs} by {evidence.statistic}, in "
        f"{counted(result.draws, 'draw')} with the seed {result.seed}.",
    ]
    if evidence.side:
        said.append("Side information guided the comparison (Ren and Candès, 2023).")
    if result.draws > 1 and result.threshold is not None:
        said.append(
            f"A selection had to win in {result.threshold:.0%} of the draws "
            "(Ren, Wei and Candès, 2023)."
        )
    elif result.draws > 1 and isinstance(rule, EValueRule):
        said.append("The draws were combined through e-values (Ren and Barber, 2024).")
    elif result.draws > 1:
        said.append(
            "The draws were combined by a step-up rule on the least expected number of false "
            "selections at which each would be kept (Ren, Wei and Candès, 2023). Its bound rests "
            "on simulation."
        )
    if guarantee.confirmed:
        said.append("It also had to be needed in a second fit of the outcome.")
    said.append(
        f"The error rate, {guarantee.meaning} ({guarantee.rate}), was set at {guarantee.level:g}. "
        f"This assumes that {re.sub(r' \(.*?\)', '', guarantee.assumption)}."
    )
    return " ".join(said)
