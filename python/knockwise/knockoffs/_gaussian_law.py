"""The law of Gaussian and fixed-X knockoffs of one data set."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import _core
from .._base.arguments import listing
from .._base.cluster import Draws
from .._base.types import Floats, Rng
from .._data.design import Design, Layout
from .._data.features import Features
from .._data.predictors import Predictors
from .._report.guarantee import NEAR_COPY, Assumptions
from ._construction import Construction
from ._protocol import Law, first_draw


@dataclass(frozen=True)
class Sampled:
    """Knockoffs that the core draws by itself."""

    design: Design
    construction: Construction


class GaussianLaw(Law):
    def __init__(self, design: Design, layout: Layout, built: Construction, varied: bool) -> None:
        """Keeps the construction, and a `layout` with the mean that knockoffs are drawn about."""
        self.design, self.layout, self.construction, self.varied = design, layout, built, varied
        self.assumption, self.exact = built.covariance.assumption, built.covariance.exact
        self._name = "Gaussian model-X knockoffs (Candès et al., 2018)"
        if getattr(built.form, "fixed_x", False):
            self._name = "fixed-X knockoffs (Barber and Candès, 2015)"

    def draw(self, rng: Rng) -> Floats:
        return next(self._rows(self.design, first_draw(rng, self.design.threads)))[1]

    def _rows(self, predictors: Predictors, draws: Draws) -> Iterator[tuple[Draws, Floats]]:
        return knockoff_rows(predictors.features, self.layout, self.construction, draws)

    def _sources(self, predictors: Design, draws: Draws) -> Iterator[tuple[Draws, object]]:
        yield draws, Sampled(predictors, self.construction)

    def _assumptions(self, linear: bool) -> Assumptions:
        built, text, sizes = self.construction, self.assumption, self.design.sizes
        if linear and getattr(built.form, "fixed_x", False):
            text = f"y is linear in X with independent Gaussian noise, or if {text}"
        # A group has power if any of its members has.
        likeness = 1 - np.repeat(np.maximum.reduceat(built.s, np.cumsum(sizes) - sizes), sizes)
        names, notes = self.design.names[-len(likeness) :], list(built.notes)
        if hidden := listing(dict.fromkeys(names[j] for j in np.flatnonzero(likeness > NEAR_COPY))):
            notes.append(
                f"Other columns nearly determine {hidden}, which leaves these with little power: "
                "an effect can't be pinned on one of them. groups='auto' tests near-copies "
                "together."
            )
        return Assumptions(text, self.exact, self.varied, notes, None, likeness)


def knockoff_rows(
    features: Features, layout: Layout, built: Construction, draws: Draws
) -> Iterator[tuple[Draws, Floats]]:
    """Yields each draw with its knockoffs, in X's units."""
    z = layout.standardized(features)
    sampler = _core.Sampler(z, built, draws.threads)
    for one in draws.batches(1):
        change = sampler.draw(one.key, one.start, one.threads)
        change -= z[:, -change.shape[1] :]
        knockoffs = layout.expand(change)
        knockoffs += features.x.values
        yield one, knockoffs
