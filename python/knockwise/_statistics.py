"""From a knockoff law to W, a row for each draw."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _core
from ._arguments import finite_array
from ._basis import Basis
from ._columns import by_name
from ._design import Design, Layout
from ._knockoffs import Draws, Law
from ._problem import Features
from ._response import Response
from ._types import Floats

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


@dataclass(frozen=True)
class Run:
    """All that a statistic needs."""

    features: Features
    response: Response
    design: Design
    #: The design's layout, with the mean that knockoffs are drawn about.
    layout: Layout
    law: Law
    key: int
    threads: int

    def lasso(self, draws: int, report: Report) -> Statistics:
        return self._in_core(self.response, None, draws, report)

    def spike_slab(self, basis: Basis, draws: int, report: Report) -> Statistics:
        """`basis` has a row for each tested group. Two classes are fitted as two numbers."""
        values = _core.standardize(self.response.values[:, None], True, 1)[0][:, 0]
        response = replace(self.response, values=values, family="gaussian")
        return self._in_core(response, basis.repeated(self.design.sizes), draws, report)

    def _in_core(
        self, response: Response, basis: Basis | None, draws: int, report: Report
    ) -> Statistics:
        design = self.design
        tested, coef, prior, unconverged = _core.statistics(
            design, response, self.law, basis, self.key, draws, report, self.threads
        )
        W, by_group = np.zeros((draws, design.group.max() + 1)), np.zeros(design.group.max() + 1)
        W[:, design.tested] = tested
        by_group[design.tested] = prior[np.cumsum(design.sizes) - 1]
        note = f"The Lasso stopped early in {unconverged} draws. That costs power at most."
        return Statistics(W, W, by_group, self._signs(coef), [note] if unconverged else [])

    def reordered(self, found: Statistics, basis: Basis) -> Statistics:
        """Passes each draw through the adaptive filter."""
        ranked, prior, tested = (
            np.zeros_like(found.W),
            np.zeros_like(found.prior),
            self.design.tested,
        )
        for w, row in zip(found.W[:, tested], ranked, strict=True):
            steps, effect = _core.sign_model(np.ascontiguousarray(w), basis, None)
            row[tested] = np.sign(w) * steps
            prior[tested] += effect / len(ranked)
        return replace(found, ranked=ranked, prior=prior)

    def custom(self, statistic: Statistic, draws: int, report: Report) -> Statistics:
        """Calls `statistic(X, Xk, y)` with each group swapped at random, and undoes the swaps."""
        design, x = self.design, self.features.x
        groups, of_column = design.group.max() + 1, design.group[x.feature]
        sampler = Draws(self.features, self.layout, self.law, self.threads)
        W = np.zeros((draws, groups))
        for index in range(draws):
            flips = np.zeros(groups)
            flips[design.tested] = np.where(_core.swaps(self.key, index, len(design.tested)), -1, 1)
            knockoffs, swapped = sampler.draw(self.key, index), flips[of_column] < 0
            first = np.where(swapped, knockoffs, x.values)
            second = np.where(swapped, x.values, knockoffs)
            w = statistic(first, second, self.response.original.copy())
            if design.labels and np.size(w) == groups < len(of_column):
                w = by_name(w, design.labels, "the statistic's result")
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

    def _signs(self, coef: Floats) -> Floats:
        layout, x = self.layout, self.features.x
        signs = np.zeros(len(layout.mean))
        signs[layout.kept[-len(coef) :]] = np.sign(coef)
        for column, terms in layout.dependent:
            if len(terms) == 1:
                signs[column] = np.sign(terms[0][1]) * signs[terms[0][0]]
        by_feature = np.bincount(x.feature, signs[layout.start :]).astype(float)
        by_feature[x.categorical] = 0
        return by_feature
