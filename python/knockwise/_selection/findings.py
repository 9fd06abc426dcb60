"""A rule applied to the evidence."""

import numpy as np

from .._base.types import Positions
from .._data.groups import members
from .._report.guarantee import NEAR_COPY
from .._rules.rules import Rule, why_empty
from .evidence import Evidence


class Findings:
    """The figures of a `Selection`, which describes them."""

    def __init__(self, evidence: Evidence, rule: Rule) -> None:
        outcome = rule.apply(evidence.ranked)
        self._evidence, self._rule = evidence, rule
        self._chosen = outcome.selected[evidence.group] & evidence.testable
        self._grouped = evidence.W.shape[1] < len(evidence.names)
        self.selected: Positions = evidence.positions[self._chosen]
        self.names = [evidence.names[j] for j in np.flatnonzero(self._chosen)]
        self.signs = evidence.signs[self._chosen].astype(int)
        self.W, self.frequency, self.e_values = evidence.W, outcome.frequency, outcome.e_values
        unit = "group" if self._grouped else "feature"
        self.guarantee = rule.guarantee(unit, evidence.assumptions)
        self.notes, self.family, self.seed = evidence.notes, evidence.family, evidence.seed
        self.draws, self.prior, self._call = rule.draws, evidence.prior, evidence.call
        self.threshold = rule.threshold

    @property
    def groups(self) -> list[Positions]:
        return members(self._evidence.group, self._evidence.positions)

    @property
    def reason(self) -> str | None:
        if self.names:
            return None
        reason, likeness = (
            why_empty(self._rule, self._evidence.ranked),
            self._evidence.assumptions.likeness,
        )
        if likeness is not None and (hidden := np.mean(likeness > NEAR_COPY)) >= 0.01:
            reason += f" Near-copies leave {hidden:.0%} of the columns with little power; "
            reason += "larger groups, or groups='auto', may find them."
        return reason
