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
