"""A rule applied to the evidence."""

from collections.abc import Hashable
from copy import replace
from functools import cached_property

import numpy as np

from .._base.types import Floats, Mask, Positions
from .._data.groups import members
from .._lasso.effects import Effects
from .._report.guarantee import Guarantee
from .._rules import levels
from .._rules.reseeding import borderline
from .._rules.rules import Rule
from .evidence import Evidence

#: One null is expected to win at PFER 1, so that more than this many rarely do.
_BY_CHANCE = 3


class Findings:
    """The figures of a `Selection`, which describes them. Most are worked out on first use."""

    def __init__(self, evidence: Evidence, rule: Rule) -> None:
        self._evidence, self._rule = evidence, rule
        self._confirmation = evidence.confirmed and evidence.confirmed.confirmation
        self._votes = rule.votes(evidence.ranked)
        self._kept = rule.decide(self._votes, self._confirmation)
        self._chosen = self._features(self._kept)
        self._grouped = evidence.W.shape[1] < len(evidence.names)
        self._unit = "group" if self._grouped else "feature"
        self.selected: Positions = evidence.positions[self._chosen]
        self.names = self._names(self._kept)
        self.signs = evidence.signs[self._chosen].astype(int)
        self.W, self.draws, self.threshold = evidence.W, rule.draws, rule.threshold
        self.notes, self.family, self.seed = evidence.notes, evidence.family, evidence.seed
        self.prior, self._call = evidence.prior, evidence.call
        self.confirmation_pvalues = self._confirmation.pvalues if self._confirmation else None

    def _features(self, groups: Mask) -> Mask:
        return groups[self._evidence.group] & self._evidence.testable

    def _names(self, groups: Mask) -> list[Hashable]:
        return [self._evidence.names[j] for j in np.flatnonzero(self._features(groups))]

    @property
    def groups(self) -> list[Positions]:
        return members(self._evidence.group, self._evidence.positions)

    @property
    def _effects(self) -> Effects | None:
        """None if nothing was selected, or no effects can be had."""
        found = self._evidence.effects() if self.names and self._evidence.effects else None
        return found if isinstance(found, Effects) else None

    def _required_effects(self) -> Effects:
        if self._evidence.effects is None:
            raise ValueError("effects need the rows of the data, which z-scores don't hold")
        if isinstance(found := self._evidence.effects(), str):
            raise ValueError(found)
        return found

    @cached_property
    def _picks(self) -> Mask:
        return self._rule.picks(self._votes, self._kept)

    @cached_property
    def frequency(self) -> Floats:
        return np.asarray(self._picks.mean(axis=0))

    @cached_property
    def _least_v(self) -> Floats:
        return levels.least_v(self._evidence.ranked)

    @cached_property
    def _won(self) -> Floats:
        """Each group's level against its knockoffs alone."""
        return levels.pfer_levels(self._least_v, self._evidence.assumptions.varied)

    @cached_property
    def pfer_levels(self) -> Floats:
        varied = self._evidence.assumptions.varied
        return levels.pfer_levels(self._least_v, varied, self._confirmation)

    @cached_property
    def q_values(self) -> Floats:
        return levels.q_values(self.pfer_levels, self.draws)

    @cached_property
    def e_values(self) -> Floats | None:
        if (rule := self._rule.by_e_values) is None:
            return None
        return rule.e_values(rule.votes(self._evidence.ranked), self._confirmation)

    @cached_property
    def guarantee(self) -> Guarantee:
        stated = self._rule.guarantee(self._unit, self._evidence.assumptions)
        stated = replace(stated, confirmed=self._confirmation is not None)
        if not stated.measured or (rule := self._rule.by_e_values) is None or not self.names:
            return stated
        proven = rule.decide(rule.votes(self._evidence.ranked), self._confirmation)
        return replace(stated, proven=int(np.sum(proven & self._kept)))

    @cached_property
    def _borderline(self) -> Mask:
        if self.draws == 1:
            return self._kept
        return borderline(self._rule, self._votes, self._confirmation, self._kept)

    @property
    def borderline(self) -> list[Hashable]:
        return self._names(self._borderline)

    @cached_property
    def _unconfirmed(self) -> Mask:
        lost = self._rule.decide(self._votes, None) & ~self._kept
        return lost & (self.pfer_levels > self._won)

    @property
    def unconfirmed(self) -> list[Hashable]:
        return self._names(self._unconfirmed)

    @property
    def leads(self) -> list[Hashable]:
        return self._names(self._leads)

    @cached_property
    def _leads(self) -> Mask:
        confirmed = self._evidence.confirmed
        return (confirmed.curved if confirmed else False) & ~self._kept & (self._won > 1)

    def _false_at_most(self, confidence: float, groups: Mask) -> int:
        # The bound reads W alone, so it fails where the knockoffs do.
        if np.sum((self._won <= 1) & (self.pfer_levels > 1)) > _BY_CHANCE:
            return int(groups.sum())
        return levels.false_at_most(self._least_v[:, groups], confidence)
