"""The part of Gaussian and fixed-X knockoffs in `select`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from . import _core
from ._arguments import listing
from ._basis import Basis
from ._design import build_design
from ._guarantee import Premise
from ._knockoffs import Draws, KnockoffModel, Law
from ._problem import Features
from ._response import Response, with_light_tails
from ._statistics import Report, Run, Statistics
from ._types import Floats

#: A knockoff whose correlation with its original is within this of 1 can hardly lose to it.
_NEAR_COPY = 0.02


class GaussianRun(Run):
    def __init__(
        self,
        model: KnockoffModel,
        features: Features,
        response: Response,
        groups: Any,
        candidates: Any,
        key: int,
        threads: int,
    ) -> None:
        self._model, self._design = model, build_design(features, groups, candidates, threads)
        #: With the mean that knockoffs are drawn about.
        self._layout = model._centred(self._design.layout)
        super().__init__(features, response, self._design, key, threads)

    @cached_property
    def _law(self) -> Law:
        return self._model._law(self._design, self.threads)

    def lasso(self, draws: int, report: Report) -> Statistics:
        return self._in_core(None, draws, report)

    def spike_slab(self, basis: Basis, draws: int, report: Report) -> Statistics:
        """`basis` has a row for each tested group. Two classes are fitted as two numbers."""
        return self._in_core(basis.repeated(self._design.sizes), draws, report)

    def _in_core(self, basis: Basis | None, draws: int, report: Report) -> Statistics:
        design, response, notes = self._design, self.response, list[str]()
        if not self._law.fixed_x:
            response, notes = with_light_tails(response, design.columns[:, : design.covariates])
        if basis is not None:
            values = _core.standardize(response.values[:, None], True, 1)[0][:, 0]
            response = replace(response, values=values, family="gaussian")
        W, coef, prior, unconverged = _core.statistics(
            design, response, self._law, basis, self.key, draws, report, self.threads
        )
        found = self._found(W, design.tested, self._signs(coef), unconverged, notes)
        found.prior[design.tested] = prior[np.cumsum(design.sizes) - 1]
        return found

    def _pairs(self) -> tuple[Floats, Callable[[int], Floats]]:
        sampler = Draws(self.features, self._layout, self._law, self.threads)
        return self.features.x.values, partial(sampler.draw, self.key)

    def _signs(self, coef: Floats) -> Floats:
        layout, x = self._layout, self.features.x
        signs = np.zeros(len(layout.mean))
        signs[layout.kept[-len(coef) :]] = np.sign(coef)
        for column, terms in layout.dependent:
            if len(terms) == 1:
                signs[column] = np.sign(terms[0][1]) * signs[terms[0][0]]
        by_feature = np.bincount(x.feature, signs[layout.start :]).astype(float)
        by_feature[x.categorical] = 0
        return by_feature

    def premise(self, custom: bool) -> Premise:
        law, text = self._law, self._law.covariance.assumption
        if law.fixed_x and self.response.family == "gaussian" and not custom:
            text = f"y is linear in X with independent Gaussian noise, or if {text}"
        return Premise(text, law.covariance.exact, notes=(*law.notes, *self._near_copies()))

    def _near_copies(self) -> list[str]:
        s = np.concatenate([np.full(len(x), x.diagonal().max()) for x in self._law.blocks])
        names = self._design.names[-len(s) :]
        hidden = listing(dict.fromkeys(names[j] for j in np.flatnonzero(s < _NEAR_COPY)))
        note = (
            f"Other columns nearly determine {hidden}. An effect of theirs can't be pinned on one "
            "column, and it also costs the other features power: test them as groups."
        )
        return [note] if hidden else []
