"""Made-up regressions with a known truth."""

from dataclasses import dataclass

import numpy as np

from ._types import Floats, Positions, Rng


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


def autoregressive_regression(
    n: int, p: int, rho: float, signals: int, amplitude: float, *, binary: bool = False, rng: Rng
) -> Regression:
    """AR(1) Gaussian rows, and effects of size amplitude / sqrt(n) with random signs and places."""
    generator = np.random.default_rng(rng)
    X = generator.standard_normal((p, n)).T
    for j in range(1, p):
        X[:, j] = rho * X[:, j - 1] + np.sqrt(1 - rho**2) * X[:, j]
    where = np.sort(generator.choice(p, signals, replace=False))
    effects = generator.choice([-1, 1], signals) * amplitude / np.sqrt(n)
    eta = np.sum(X[:, where] * effects, axis=1)
    y = 1.0 * (eta > generator.logistic(size=n)) if binary else eta + generator.standard_normal(n)
    by_lag = rho ** np.abs(np.arange(1 - p, p))
    covariance = np.lib.stride_tricks.sliding_window_view(by_lag, p)[::-1]
    return Regression(X, y, covariance, np.bincount(where, effects, p).astype(float))
