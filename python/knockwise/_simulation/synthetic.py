"""Made-up regressions with a known truth."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.types import Floats, Positions, Rng
from ..designs import AR1

type Family = str | Callable[[Floats, np.random.Generator], Any]


@dataclass(frozen=True)
class Regression:
    X: Floats
    y: Floats
    covariance: Floats
    coef: Floats

    @property
    def signals(self) -> Positions:
        """The sorted positions of the features that matter."""
        return np.flatnonzero(self.coef)


def place_signals(
    eligible: Positions, count: int, signed: bool, generator: np.random.Generator
) -> tuple[Positions, Floats]:
    """Their sorted columns, and their signs."""
    where = np.sort(generator.choice(eligible, count, replace=False))
    return where, generator.choice([-1.0, 1.0], count) if signed else np.ones(count)


def respond(terms: Floats, family: Family, generator: np.random.Generator) -> Any:
    """A y whose linear predictor sums the columns of `terms`, one for each signal."""
    eta, n = np.sum(terms, axis=1), len(terms)
    if callable(family):
        return family(eta, generator)
    if family == "gaussian":
        return eta + generator.standard_normal(n)
    if family == "binomial":
        return 1.0 * (eta > generator.logistic(size=n))
    if family == "poisson":
        return generator.poisson(np.exp(np.minimum(eta, 40)))
    if family == "ordinal":
        latent = eta + generator.logistic(size=n)
        return 1.0 + np.digitize(latent, np.quantile(latent, [0.1, 0.35, 0.65, 0.9]))
    if family == "multinomial":
        by_class = np.array([np.sum(terms[:, k::3], axis=1) for k in range(3)])
        return np.array(["a", "b", "c"])[np.argmax(by_class + generator.gumbel(size=(3, n)), 0)]
    event, end = generator.exponential(np.exp(-eta.clip(-500, 500))), generator.exponential(3, n)
    return np.column_stack([np.minimum(event, end), event <= end])


def autoregressive_regression(
    n: int, p: int, rho: float, signals: int, amplitude: float, *, binary: bool = False, rng: Rng
) -> Regression:
    """AR(1) Gaussian rows, and effects of size amplitude / sqrt(n) with random signs and places."""
    design, generator = AR1(n, p, rho), np.random.default_rng(rng)
    X = design.sample(generator)
    where, signs = place_signals(np.arange(p), signals, True, generator)
    effects = signs * amplitude / np.sqrt(n)
    y = respond(X[:, where] * effects, "binomial" if binary else "gaussian", generator)
    return Regression(X, y, design._covariance(), np.bincount(where, effects, p).astype(float))
