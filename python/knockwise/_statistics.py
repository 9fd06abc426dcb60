"""From a knockoff law to W, a row for each draw."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _core
from ._arguments import finite_array
from ._basis import Basis
from ._columns import by_name
from ._groups import Grouping
from ._guarantee import Premise
from ._problem import Features
from ._response import Response
from ._types import Floats, Positions

Statistic = Callable[[Floats, Floats, Floats], Any]
Report = Callable[[int], object]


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
    key: int
    threads: int

    @abstractmethod
    def lasso(self, draws: int, report: Report) -> Statistics: ...

    @abstractmethod
    def premise(self, custom: bool) -> Premise:
        """What makes the knockoffs valid, for a statistic of ours or a `custom` one."""

    @abstractmethod
    def _pairs(self) -> tuple[Floats, Callable[[int], Floats]]:
        """X, and the knockoffs of each draw, in X's units."""

    def _found(
        self, parts: Floats, group: Positions, signs: Floats, unconverged: int, notes: list[str]
    ) -> Statistics:
        """From the core's statistics, of which each belongs to one `group`."""
        W = np.array([np.bincount(group, w, self.grouping.count) for w in parts], float)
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

    def custom(self, statistic: Statistic, draws: int, report: Report) -> Statistics:
        """Calls `statistic(X, Xk, y)` with each group swapped at random, and undoes the swaps."""
        grouping, (x, draw) = self.grouping, self._pairs()
        groups, of_column = grouping.count, grouping.group[self.features.x.feature]
        W = np.zeros((draws, groups))
        for index in range(draws):
            flips, tested = np.zeros(groups), grouping.tested
            flips[tested] = np.where(_core.swaps(self.key, index, len(tested)), -1, 1)
            knockoffs, swapped = draw(index), flips[of_column] < 0
            first, second = np.where(swapped, knockoffs, x), np.where(swapped, x, knockoffs)
            w = statistic(first, second, self.response.original.copy())
            if grouping.labels and np.size(w) == groups < len(of_column):
                w = by_name(w, grouping.labels, "the statistic's result")
            w = finite_array("the statistic's result", w, 1)
            if len(w) == len(of_column):
                w = np.bincount(of_column, w)
            elif len(w) != groups:
                raise ValueError(
                    f"statistic must return a value for each of the {len(of_column)} columns or "
                    f"each of the {groups} groups, not {len(w)} values"
                )
            W[index] = flips * w
            report(index + 1)
        # W holds no directions, so they come from a few draws of the Lasso.
        return replace(self.lasso(min(draws, 3), lambda done: None), W=W, ranked=W, notes=[])
