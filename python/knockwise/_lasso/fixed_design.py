"""The fixed-design model, whose estimate has nearly the Lasso's law.

b_f minimises `b'Sigma b / 2 - c'b + threshold |b|_1`, with `c = Sigma theta + tau L g / sqrt(n)`,
LL' = Sigma and g standard normal. The threshold is the penalty divided by zeta.
"""

from dataclasses import dataclass

import numpy as np

from .. import _core
from .._base.linalg import product
from .._base.types import Floats


@dataclass(frozen=True)
class Diagonal:
    """The model with a diagonal Sigma, where b_f is soft thresholding and has closed forms."""

    coef: Floats
    variances: Floats
    n: int

    def moments(self, tau: float, threshold: float) -> tuple[Floats, Floats]:
        """Each coordinate's expected squared error, and its chance of being nonzero."""
        from scipy.special import ndtr

        sd = tau / np.sqrt(self.n * self.variances)
        signal, cut = np.abs(self.coef) / sd, threshold / self.variances / sd
        high, low = cut - signal, -cut - signal
        nonzero = ndtr(-high) + ndtr(low)
        edges = (low * np.exp(-(high**2) / 2) - high * np.exp(-(low**2) / 2)) / np.sqrt(2 * np.pi)
        squared = (1 + cut**2) * nonzero + signal**2 * (ndtr(high) - ndtr(low)) + edges
        return sd**2 * squared, nonzero

    def risk_and_size(self, tau: float, threshold: float) -> tuple[float, float]:
        squared, nonzero = self.moments(tau, threshold)
        return float(np.sum(squared * self.variances)), float(nonzero.sum())

    def draw(self, tau: float, threshold: float, normal: Floats) -> Floats:
        """b_f for each row of `normal`."""
        noisy = self.coef + normal * tau / np.sqrt(self.n * self.variances)
        return np.asarray(np.sign(noisy) * np.maximum(abs(noisy) - threshold / self.variances, 0))


class General:
    """The model with any Sigma, where the core solves for b_f on the correlation scale."""

    def __init__(self, coef: Floats, covariance: Floats, n: int, threads: int) -> None:
        self.coef, self.n, self._threads = coef, n, threads
        self._sd = np.sqrt(np.diag(covariance))
        self._correlation = covariance / self._sd / self._sd[:, None]
        self._root = _core.cholesky(self._correlation, threads)
        self._signal = product(self._correlation, coef * self._sd, threads)
        #: Whether every Lasso so far met its tolerance.
        self.converged = True

    def noise(self, normal: Floats) -> Floats:
        """L g / sqrt(n), a column for each row of `normal`."""
        return np.asarray(product(self._root, normal.T, self._threads) / np.sqrt(self.n))

    def solve(self, tau: float, threshold: float, noise: Floats, start: Floats) -> Floats:
        """b_f for each column of `noise`, in rows like those of the warm start."""
        linear, widest = self._signal[:, None] / tau + noise, self._sd.max()
        coef, converged = _core.lasso_batch(
            self._correlation,
            linear,
            widest / self._sd,
            threshold / widest / tau,
            (start * (self._sd / tau)).T,
            self._threads,
        )
        self.converged &= converged
        return np.asarray(coef.T * (tau / self._sd))

    def draw(self, tau: float, threshold: float, normal: Floats) -> Floats:
        """b_f for each row of `normal`."""
        return self.solve(tau, threshold, self.noise(normal), np.zeros(normal.shape))

    def risks(self, estimates: Floats) -> Floats:
        """(b - theta)' Sigma (b - theta) for each row b."""
        errors = ((estimates - self.coef) * self._sd).T
        return np.asarray(
            np.sum(errors * product(self._correlation, errors, self._threads), axis=0)
        )

    def precision_diagonal(self) -> Floats:
        return np.asarray(np.diag(_core.inverse(self._correlation, self._threads)) / self._sd**2)
