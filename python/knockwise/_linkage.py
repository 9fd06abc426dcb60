"""`groups="auto"`: clusters of correlated columns."""

from numbers import Real
from typing import Any

import numpy as np

from ._arguments import probability
from ._linalg import product
from ._types import Floats, Positions

#: Features this alike lose most of their power when they are tested apart.
AUTOMATIC = 0.7
_STRIP = 1024


def least_correlation(groups: Any) -> float | None:
    """If `groups` asks for clusters: the mean absolute correlation at which two are joined."""
    if isinstance(groups, str) and groups != "auto":
        raise ValueError(f"groups must be 'auto', a correlation, or labels, not {groups!r}")
    if isinstance(groups, str):
        return AUTOMATIC
    return float(probability("groups", groups)) if isinstance(groups, Real) else None


def clusters(columns: Floats, least: float, threads: int) -> list[Positions]:
    """By average linkage of standardized columns. Only those of two or more are returned."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    def similarity(left: Floats, right: Floats) -> Floats:
        return np.abs(product(left.T, right, threads)) / len(columns)

    # No cluster reaches beyond the columns that a chain of such correlations connects.
    component = np.arange(columns.shape[1])
    for start in range(0, len(component), _STRIP):
        pairs = np.nonzero(
            similarity(columns[:, start : start + _STRIP], columns[:, start:]) >= least
        )
        component = connected(len(component), *(component[start + end] for end in pairs))[component]
    found = []
    for label in np.flatnonzero(np.bincount(component) > 1):
        own = np.flatnonzero(component == label)
        distance = (1 - similarity(columns[:, own], columns[:, own])).clip(0)
        tree = linkage(squareform(distance, checks=False), "average")
        cluster = fcluster(tree, 1 - least, "distance")
        found += [own[cluster == k] for k in np.flatnonzero(np.bincount(cluster) > 1)]
    return found


def connected(count: int, first: Positions, second: Positions) -> Positions:
    """Each node's component, numbered by its first member, given the ends of the edges."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.intp)
