"""What a knockoff model and its law are."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .._base.arguments import finite_array
from .._base.cluster import Draws
from .._base.runtime import seed_of, stream_key
from .._base.types import Floats, Rng
from .._data.design import Design
from .._data.predictors import Predictors
from .._data.repairs import Needs
from .._report.guarantee import Assumptions

#: The most bytes of knockoffs from Python that wait for the core, if each thread has a draw.
_HELD = 250_000_000


class KnockoffModel(Protocol):
    """Settings that can be fitted to X. A model never sees y, nor any statistic."""

    def prepare(self, predictors: Predictors, /) -> Law:
        """Returns the law of knockoffs of `predictors.X`, given `predictors.covariates`."""


class Law(ABC):
    """The law of one data set's knockoffs. Subclass it, define `draw`, and declare what is true."""

    #: What makes the knockoffs valid. It completes the sentence "This assumes that ...".
    assumption = "the supplied knockoffs can be swapped with their originals"
    #: Whether the error rate is exact under that assumption, with nothing estimated.
    exact = False
    #: Whether draws differ from each other as much as maximum-entropy Gaussian ones do. Levels
    #: under one false selection, such as any FWER, rely on that.
    varied = False
    #: For the result's notes.
    notes: Sequence[str] = ()
    _name = "custom model-X knockoffs (Candès et al., 2018)"

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Any:
        """Returns knockoffs of `predictors.X` in its units, taking all randomness from `rng`."""

    def _assumptions(self, linear: bool) -> Assumptions:
        """Returns the assumptions. `linear` says that a continuous y is read by inner products."""
        return Assumptions(self.assumption, bool(self.exact), bool(self.varied), self.notes)

    def _rows(self, predictors: Predictors, draws: Draws) -> Iterator[tuple[Draws, Floats]]:
        """Yields each draw with its knockoffs in X's units."""
        for one in draws.batches(1):
            drawn = self.draw(np.random.default_rng([one.key, one.start]))
            knockoffs = finite_array("the sampler's result", drawn, 2)
            if knockoffs.shape != (shape := predictors.X.shape):
                raise ValueError(f"knockoffs must have X's shape {shape}, not {knockoffs.shape}")
            yield one, knockoffs

    def _sources(self, predictors: Any, draws: Draws) -> Iterator[tuple[Draws, object]]:
        """Yields batches of draws with their knockoffs in a form that the core reads."""
        layout = predictors.layout
        own = layout.kept[-sum(predictors.sizes) :]
        mean, scale, own = layout.mean[own], layout.scale[own], own - layout.start
        for batch in draws.batches(max(draws.threads, _HELD // predictors.columns.nbytes)):
            drawn = [(x[:, own] - mean) / scale for _, x in self._rows(predictors, batch)]
            yield batch, Given(predictors, drawn)


@dataclass(frozen=True)
class Given:
    design: Design
    #: For each draw, those of the candidates, on their scale.
    knockoffs: list[Floats]


@dataclass(frozen=True)
class Prepared:
    """A model with its law, for runs that differ only in y and the seed."""

    model: KnockoffModel
    predictors: Predictors
    law: Law
    _needs: Needs

    def prepare(self, predictors: Predictors) -> Law:
        """Returns that law, unless this y called for other repairs."""
        first, second = self.predictors, predictors
        same = np.array_equal(first.testable, second.testable) and all(
            np.array_equal(a.values, b.values)
            for a, b in [
                (first.features.x, second.features.x),
                (first.features.covariates, second.features.covariates),
            ]
        )
        return self.law if same else law_of(self.model, predictors)


def needs_of(model: KnockoffModel) -> Needs:
    return getattr(model, "_needs", Needs())


def law_of(model: KnockoffModel, predictors: Predictors) -> Law:
    if not isinstance(law := model.prepare(predictors), Law):
        raise ValueError(f"prepare must return a knockwise.knockoffs.Law, not {law!r:.60}")
    return law


def first_draw(rng: Rng, threads: int) -> Draws:
    """Returns the first draw that `select` makes with this `rng`."""
    return Draws(stream_key(seed_of(rng)), 0, 1, threads)
