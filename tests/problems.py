"""Small problems that several test files use."""

import numpy as np

from knockwise._simulation.synthetic import autoregressive_regression


def regression(n=300, p=30, signals=12, amplitude=10, *, rho=0.4, binary=False, rng=0):
    return autoregressive_regression(n, p, rho, signals, amplitude, binary=binary, rng=rng)


def autoregressive(p, rho):
    return rho ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))


def gaussian_rows(rng, n, covariance):
    return rng.standard_normal((n, len(covariance))) @ np.linalg.cholesky(covariance).T


def excess(values, level):
    """How many standard errors the mean lies above the level."""
    values = np.asarray(values, float)
    return (values.mean() - level) / max(values.std() / np.sqrt(len(values)), 1e-12)


def generalised(family, n, p, seed=0):
    """X, a y of this family that follows three of its columns, and the true coefficients."""
    rng, truth = np.random.default_rng(seed), np.zeros(p)
    X = gaussian_rows(rng, n, autoregressive(p, 0.3))
    truth[[0, p // 2, p - 1]] = np.array([1, -1, 1]) * (0.4 if family == "poisson" else 0.8)
    eta = X @ truth
    times, ends = rng.exponential(np.exp(-eta)), rng.exponential(3, n)
    y = {
        "gaussian": eta + (0.3 + np.abs(X[:, 0])) * rng.standard_normal(n),
        "binomial": eta + rng.logistic(size=n) > 0,
        "poisson": rng.poisson(np.exp(1 + eta) * rng.gamma(4, 1 / 4, n)),
        "cox": (np.minimum(times, ends), times < ends),
    }
    return X, y[family], truth
