"""The part of Gaussian and fixed-X knockoffs in `select`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from . import _core
from ._arguments import listing
from ._basis import Basis
from ._cluster import Share, over_draws
from ._guarantee import NEAR_COPY, Premise
from ._knockoffs import Draws, KnockoffModel
from ._law import Law
from ._problem import Features
from ._response import Response
from ._statistics import Run, Statistics
from ._tails import adjusted, check_columns, with_light_tails
from ._types import Floats


class GaussianRun(Run):
    def __init__(
        self,
        model: KnockoffModel,
        features: Features,
        response: Response,
        groups: Any,
        candidates: Any,
        threads: int,
    ) -> None:
        self._model, self._design = model, model._design(features, groups, candidates, threads)
        #: With the mean that knockoffs are drawn about.
        self._layout = model._centred(self._design.layout)
        super().__init__(features, response, self._design, threads)

    @cached_property
    def _law(self) -> Law:
        return self._model._law(self._design, self.threads)

    def lasso(self, name: str, share: Share) -> Statistics:
        return self._in_core(name, share)

    def spike_slab(self, basis: Basis, share: Share) -> Statistics:
        """`basis` has a row for each tested group. Counts and two classes are fitted as amounts."""
        return self._in_core(basis.repeated(self._design.sizes), share)

    def _fitted_response(self, linear: bool) -> tuple[Response, list[str]]:
        """The y that the core fits: as amounts, for a `linear` statistic."""
        design, response, notes = self._design, self.response, list[str]()
        covariates = design.columns[:, : design.covariates]
        if linear and response.family == "poisson":
            response = _as_amounts(response)
        if self._model._fixed_x:
            response = adjusted(response, covariates)
        else:
            # An exact guarantee allows no look at X and y together.
            pilot = None if self._law.covariance.exact else design
            response, notes = with_light_tails(response, covariates, pilot, self.threads)
        return _as_amounts(response) if linear else response, notes

    def _in_core(self, method: str | Basis, share: Share) -> Statistics:
        design, law = self._design, self._law
        response, notes = self._fitted_response(isinstance(method, Basis))
        W, coef, prior, converged = over_draws(
            lambda part: _core.statistics(design, response, law, method, part), share
        )
        found = self._found(W, design.tested, self._signs(coef.mean(axis=0)), converged, notes)
        if prior.size:
            found.prior[design.tested] = prior.mean(axis=0)[np.cumsum(design.sizes) - 1]
        return found

    def _pairs(self, share: Share) -> tuple[Floats, Callable[[int], Floats]]:
        sampler = Draws(self.features, self._layout, self._law, share.threads)
        return self.features.x.values, partial(sampler.draw, share.key)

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
        check = check_columns(self._design.columns[:, -len(law.s) :])
        if self._model._fixed_x and self.response.family == "gaussian" and not custom:
            check = None
            text = f"y is linear in X with independent Gaussian noise, or if {text}"
        sizes = self._design.sizes
        # A group has power if any of its members has.
        likeness = 1 - np.repeat(np.maximum.reduceat(law.s, np.cumsum(sizes) - sizes), sizes)
        notes = *law.notes, *self._near_copies(likeness)
        return Premise(text, law.covariance.exact and check is None, check, notes, likeness)

    def _near_copies(self, likeness: Floats) -> list[str]:
        names = self._design.names[-len(likeness) :]
        hidden = listing(dict.fromkeys(names[j] for j in np.flatnonzero(likeness > NEAR_COPY)))
        note = (
            f"Other columns nearly determine {hidden}, which leaves these with little power: an "
            "effect can't be pinned on one of them. groups='auto' tests near-copies together."
        )
        return [note] if hidden else []


def _as_amounts(response: Response) -> Response:
    values = _core.standardize(response.values[:, None], True, 1)[0][:, 0]
    return replace(response, values=values, family="gaussian")
