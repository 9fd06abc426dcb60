"""From a knockoff law to W, a row for each draw."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from . import _core
from ._arguments import finite_array
from ._basis import Basis
from ._cluster import Share, over_draws, unreported
from ._columns import by_name
from ._groups import Grouping
from ._guarantee import Premise
from ._importance import Importance
from ._problem import Features
from ._response import Response
from ._types import Floats, Mask, Positions

Statistic = Callable[[Floats, Floats, Floats], Any]


@dataclass(frozen=True)
class Statistics:
    #: Draws by groups, with zeros for the groups that aren't tested.
    W: Floats
    #: What the rules read: W, or its signs with the adaptive filter's order as magnitudes.
    ranked: Floats
    #: For each group, the learnt prior probability of a signal.
    prior: Floats
    #: For each feature: +1, -1, or 0 where there is no direction.
    signs: Floats
    notes: list[str]


@dataclass
class Run(ABC):
    """One data set with its kind of knockoffs. Their law is built on first use."""

    features: Features
    response: Response
    grouping: Grouping
    threads: int

    @abstractmethod
    def lasso(self, name: str, share: Share) -> Statistics:
        """By one of the statistics whose name starts so."""

    @abstractmethod
    def premise(self, custom: bool) -> Premise:
        """What makes the knockoffs valid, for a statistic that reads only inner products or a
        `custom` one."""

    @abstractmethod
    def _pairs(self, share: Share) -> tuple[Floats, Callable[[int], Floats]]:
        """X, and the knockoffs of each draw, in X's units."""

    def _found(
        self, parts: Floats, group: Positions, signs: Floats, converged: Mask, notes: list[str]
    ) -> Statistics:
        """From the core's statistics, of which each belongs to one `group`."""
        W = np.array([np.bincount(group, w, self.grouping.count) for w in parts], float)
        unconverged = np.sum(~converged)
        note = f"The Lasso stopped early in {unconverged} draws. That costs power at most."
        return Statistics(W, W, np.zeros(W.shape[1]), signs, notes + [note] * bool(unconverged))

    def reordered(self, found: Statistics, basis: Basis) -> Statistics:
        """Passes each draw through the adaptive filter."""
        ranked, prior = np.zeros_like(found.W), np.zeros_like(found.prior)
        tested = self.grouping.tested
        for w, row in zip(found.W[:, tested], ranked, strict=True):
            steps, effect = _core.sign_model(np.ascontiguousarray(w), basis, None)
            row[tested] = np.sign(w) * steps
            prior[tested] += effect / len(ranked)
        return replace(found, ranked=ranked, prior=prior)

    def custom(self, statistic: Statistic, share: Share) -> Statistics:
        # W holds no directions, so they come from a few draws of the Lasso.
        few = replace(share, stop=min(share.stop, 3), report=unreported)
        found = self.lasso("lasso", few)
        # A user's function stays in this process, where its side effects are expected.
        if apart := isinstance(statistic, Importance):
            covariates, classes = self.features.covariates.values, self.response.classes
            statistic = partial(statistic, covariates=covariates, classes=classes)
        (W,) = over_draws(partial(self._custom_draws, statistic), share, apart)
        return replace(found, W=W, ranked=W, notes=[])

    def _custom_draws(self, statistic: Statistic, share: Share) -> list[Floats]:
        """Calls `statistic(X, Xk, y)` with each group swapped at random, and undoes the swaps."""
        grouping, (x, draw) = self.grouping, self._pairs(share)
        of_column, tested = grouping.group[self.features.x.feature], grouping.tested
        W = np.zeros((share.stop - share.start, grouping.count))
        for index, row in enumerate(W, share.start):
            row[tested] = np.where(_core.swaps(share.key, index, len(tested)), -1, 1)
            knockoffs, swapped = draw(index), row[of_column] < 0
            first, second = np.where(swapped, knockoffs, x), np.where(swapped, x, knockoffs)
            row *= self._by_group(statistic(first, second, self.response.original.copy()))
            share.report(index + 1)
        return [W]

    def _by_group(self, w: Any) -> Floats:
        grouping = self.grouping
        groups, of_column = grouping.count, grouping.group[self.features.x.feature]
        if grouping.labels and np.size(w) == groups < len(of_column):
            w = by_name(w, grouping.labels, "the statistic's result")
        values = finite_array("the statistic's result", w, 1)
        if len(values) not in (groups, len(of_column)):
            raise ValueError(
                f"statistic must return a value for each of the {len(of_column)} columns or "
                f"each of the {groups} groups, not {len(values)} values"
            )
        return np.asarray(np.bincount(of_column, values), float) if len(values) > groups else values
