"""The change that makes the noise of related rows independent, and its estimate."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import _core
from .._base.linalg import contiguous
from .._base.types import Floats, Positions

_MOST_LAGS = 40


@dataclass(frozen=True)
class Whitening:
    #: For each row, its cluster. Only rows of one cluster are taken to be related.
    clusters: list[int]
    #: For each cluster, the share of its total that is taken from each of its rows.
    shares: list[float]
    #: For a series, the weights of a row and of those before it, from the nearest on. Each of the
    #: first rows has its own, and the last serve all later rows.
    filters: list[list[float]]
    #: The noise's correlation between two rows of a cluster, or between neighbours.
    correlation: float

    def __call__(self, values: Floats) -> Floats:
        return _core.whiten(contiguous(values), self) if values.size else values

    def totals(self, values: Floats) -> Floats:
        """Returns each column's sum over each cluster."""
        order = np.argsort(self.clusters, kind="stable")
        starts = np.unique(np.take(self.clusters, order), return_index=True)[1]
        return np.add.reduceat(values[order], starts)

    @classmethod
    def of_clusters(cls, clusters: Positions, residuals: Floats) -> Self:
        """Fits a random intercept to the columns of `residuals`, by maximum likelihood."""
        sizes, ratios = np.bincount(clusters), np.append(0, np.geomspace(1e-3, 1e3, 200))
        distinct, place, counts = np.unique(sizes, return_inverse=True, return_counts=True)
        centred = residuals - residuals.mean(axis=0)
        totals = sum(np.bincount(clusters, column) ** 2 for column in centred.T)
        spread = 1 + ratios[:, None] * distinct
        between = ratios * np.sum(np.bincount(place, totals) / spread, axis=1)
        within = np.maximum(np.sum(centred**2) - between, 1e-300)
        deviance = len(clusters) * np.log(within) + np.sum(counts * np.log(spread), axis=1)
        ratio = ratios[np.argmin(deviance)]
        shares = (1 - (1 + ratio * sizes) ** -0.5) / sizes
        return cls(clusters.tolist(), shares.tolist(), [], ratio / (1 + ratio))

    @classmethod
    def of_series(cls, residuals: Floats) -> Self:
        """Fits an autoregression by Yule and Walker's equations, of the order that AIC picks."""
        from scipy.linalg import solve_toeplitz

        rows, centred = len(residuals), residuals - residuals.mean(axis=0)
        most = min(_MOST_LAGS, rows // 12)
        moments = np.array([np.sum(centred[k:] * centred[: rows - k]) for k in range(most + 1)])
        lags = (solve_toeplitz(moments[:k], moments[1 : k + 1]) for k in range(1, most + 1))
        fits = [np.ones(1), *(np.append(1, -own) for own in lags)]
        left = np.array([max(np.sum(own * moments[: len(own)]), 1e-300) for own in fits])
        order = int(np.argmin(rows * np.log(left) + 2 * np.arange(most + 1)))
        filters = [(fits[k] * np.sqrt(left[order] / left[k])).tolist() for k in range(order + 1)]
        # Stretches of rows stand in for clusters, in case some dependence is left.
        stretches = np.arange(rows) // (math.isqrt(rows) * 2 // 3)
        shares = [0.0] * (stretches[-1] + 1)
        return cls(stretches.tolist(), shares, filters, moments[1] / moments[0])
