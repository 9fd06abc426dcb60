"""The `knockoffs` option: one of our models, the caller's own, or a function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from .._base.arguments import finite_array
from .._base.types import Floats
from .._data.features import Features
from .._data.predictors import Predictors
from ._gaussian import GaussianKnockoffs
from ._protocol import KnockoffModel, Law

type Sampler = Callable[[Floats, np.random.Generator], Any]


def as_model(knockoffs: Any) -> KnockoffModel:
    if knockoffs is None:
        return GaussianKnockoffs()
    if isinstance(knockoffs, type):
        raise ValueError(f"knockoffs must be an instance: {knockoffs.__name__}(), with brackets")
    if hasattr(knockoffs, "prepare"):
        return cast(KnockoffModel, knockoffs)
    if not callable(knockoffs):
        raise ValueError(
            "knockoffs must be GaussianKnockoffs(), FixedXKnockoffs(), HMMKnockoffs(), a model "
            f"with the method prepare, or a function f(X, rng), not {knockoffs!r:.60}"
        )
    return _OfFunction(knockoffs)


@dataclass(frozen=True)
class _OfFunction:
    sampler: Sampler

    def prepare(self, predictors: Predictors) -> Law:
        return _FunctionLaw(self.sampler, predictors.features)


@dataclass
class _FunctionLaw(Law):
    """Knockoffs must be drawn given the covariates, so the function gets those as columns too."""

    sampler: Sampler
    features: Features

    def draw(self, rng: np.random.Generator) -> Floats:
        order, start = self.features.passed_order(), self.features.covariates.values.shape[1]
        x = self.features.stacked()[:, order]
        try:
            drawn = finite_array("the sampler's result", self.sampler(x, rng), 2)
            if drawn.shape != x.shape:
                raise ValueError(f"knockoffs must have X's shape {x.shape}, not {drawn.shape}")
        except Exception as error:
            if start:
                error.add_note(f"The sampler's X has {len(order)} columns, with the covariates.")
            raise
        return drawn[:, np.argsort(order)[start:]]
