"""Solves `tau^2 = sigma^2 + E[risk of b_f]` and `zeta = 1 - E[nonzeros of b_f] / n`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._base.types import Floats
from .fixed_design import General

#: Of log tau and log threshold, for derivatives. The number of nonzeros is a step function.
_STEP = 0.03
_MAX_ITERATIONS = 25


@dataclass(frozen=True)
class Equations:
    noise_sd: float
    penalty: float
    n: int

    def bracketed(self, means: Callable[[float, float], tuple[float, float]], tol: float) -> Floats:
        """log tau and log threshold by two nested searches: sure, but with many steps."""

        def log_threshold(log_tau: float) -> float:
            def gap(u: float) -> float:
                size = means(np.exp(log_tau), np.exp(u))[1]
                return float(size / self.n + self.penalty / np.exp(u) - 1)

            return _falling_root(gap, np.log(self.penalty), tol)

        def excess(u: float) -> float:
            risk = means(np.exp(u), np.exp(log_threshold(u)))[0]
            return float((self.noise_sd**2 + risk) / np.exp(2 * u) - 1)

        log_tau = _falling_root(excess, np.log(self.noise_sd), tol)
        return np.array([log_tau, log_threshold(log_tau)])

    def residuals(self, point: Floats, risks: Floats, sizes: Floats) -> Floats:
        """A row for each equation and a column for each sample. The solution has means of 0."""
        tau, threshold = np.exp(point)
        first = (self.noise_sd**2 + risks) / tau**2 - 1
        return np.array([first, sizes / self.n + self.penalty / threshold - 1])


def _falling_root(function: Callable[[float], float], low: float, tol: float) -> float:
    """The root of a function that starts at or above 0 and crosses it once."""
    from scipy.optimize import brentq

    if function(low) <= 0:
        return low
    while function(low + 1) > 0:
        low += 1
    return float(brentq(function, low, low + 1, xtol=tol))


@dataclass(frozen=True)
class Solution:
    #: log tau and log threshold.
    point: Floats
    #: Draws of b_f there, in rows; and with each of the two raised by a step.
    estimates: Floats
    stepped: list[Floats]
    #: How each draw moves the two: the Monte Carlo error is that of this matrix's row means.
    influence: Floats
    converged: bool

    def mean_and_error(self, values: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """The mean of a value of each draw. Its error includes that of the fixed point."""
        here = values(self.estimates)
        spread = here.copy()
        for stepped, influence in zip(self.stepped, self.influence, strict=False):
            spread += np.multiply.outer(influence, np.mean(values(stepped) - here, axis=0) / _STEP)
        return here.mean(axis=0), spread.std(axis=0, ddof=1) / np.sqrt(len(here))


class MonteCarlo:
    """The equations on one set of noise vectors. Each solve starts from the one before."""

    def __init__(self, model: General, normal: Floats) -> None:
        self._model, self._noise = model, model.noise(normal)
        self._estimates = np.zeros(normal.shape)

    def _risks_and_sizes(self, tau: float, threshold: float) -> tuple[Floats, Floats]:
        self._estimates = self._model.solve(tau, threshold, self._noise, self._estimates)
        return self._model.risks(self._estimates), np.sum(self._estimates != 0, 1, float)

    def _means(self, tau: float, threshold: float) -> tuple[float, float]:
        risks, sizes = self._risks_and_sizes(tau, threshold)
        return float(risks.mean()), float(sizes.mean())

    def solve(self, equations: Equations, start: Floats) -> Solution:
        solution = self._newton(equations, start)
        if solution.converged or not self._model.converged:
            return solution
        return self._newton(equations, equations.bracketed(self._means, 1e-3))

    def _newton(self, equations: Equations, point: Floats) -> Solution:
        """Newton's method. It ends once the next step is small beside the Monte Carlo error."""

        def at(point: Floats) -> Floats:
            return equations.residuals(point, *self._risks_and_sizes(*np.exp(point)))

        anchor, converged = np.full(2, np.inf), False
        for iteration in range(_MAX_ITERATIONS):
            residuals, estimates = at(point), self._estimates
            if np.abs(point - anchor).max() > 2 * _STEP:
                anchor, slopes, shifts = point, [], []
                for step in _STEP * np.eye(2):
                    slopes.append(np.mean(at(point + step) - residuals, axis=1) / _STEP)
                    shifts.append(self._estimates)
                    self._estimates = estimates
                inverse = np.linalg.pinv(np.transpose(slopes))
            influence = -inverse @ residuals
            move, error = influence.mean(axis=1), influence.std(axis=1) / np.sqrt(len(estimates))
            # A step function has no exact root, so steps within a few of its jumps count as none.
            jumps = 2 * np.abs(inverse[:, 1]) / (equations.n * len(estimates))
            converged = bool(np.all(np.abs(move) <= np.clip(0.1 * error + jumps, 1e-6, 0.01)))
            if converged or iteration == _MAX_ITERATIONS - 1:
                break
            point = point + move * min(1, 0.5 / np.abs(move).max())
        if anchor is not point:
            shifts = [
                self._model.solve(tau, threshold, self._noise, estimates)
                for tau, threshold in np.exp(point + _STEP * np.eye(2))
            ]
        return Solution(point, estimates, shifts, influence, converged and self._model.converged)
