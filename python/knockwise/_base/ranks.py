"""Ranks as shares."""

import numpy as np

from .types import Floats


def midranks(values: Floats) -> Floats:
    """Between 0 and 1, with ties at their middle."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(((np.cumsum(counts) - counts / 2) / len(values))[level])


def normal_scores(values: Floats) -> Floats:
    from scipy.special import ndtri

    return np.asarray(ndtri(midranks(values)))
