"""`groups="auto"`: clusters of correlated columns."""

from numbers import Real
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import probability
from .._base.linalg import contiguous
from .._base.memory import require_memory
from .._base.types import Floats, Positions

#: Features this alike lose most of their power when they are tested apart.
AUTOMATIC = 0.7
#: So many of each column's strongest correlations are enough to connect a cluster.
_LINKS = 32


def least_correlation(groups: Any) -> float | None:
    """Returns the mean absolute correlation that joins two clusters, if `groups` asks for any."""
    if isinstance(groups, str) and groups != "auto":
        raise ValueError(f"groups must be 'auto', a correlation, or labels, not {groups!r}")
    if isinstance(groups, str):
        return AUTOMATIC
    return float(probability("groups", groups)) if isinstance(groups, Real) else None


def clusters(columns: Floats, least: float, threads: int) -> list[Positions]:
    """Returns the clusters of two or more standardized columns, by average linkage."""
    # No cluster reaches beyond the columns that a chain of such correlations connects.
    pairs = np.array(_core.strong_pairs(contiguous(columns), least - 1e-5, _LINKS, threads))
    first, second = pairs.reshape(-1, 3)[:, :2].T.astype(np.intp)
    component, found = connected(columns.shape[1], first, second), []
    for label in np.flatnonzero(np.bincount(component) > 1):
        own = np.flatnonzero(component == label)
        require_memory(30 * len(own) ** 2, f"clustering {len(own):,} correlated columns")
        correlation = _core.correlation(contiguous(columns[:, own]), threads)
        cluster = clusters_of_matrix(correlation, least)
        found += [own[cluster == k] for k in np.flatnonzero(np.bincount(cluster) > 1)]
    return found


def clusters_of_matrix(correlation: Floats, least: float) -> Positions:
    """Returns each column's cluster."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(correlation) < 2:
        return np.zeros(len(correlation), np.intp)
    tree = linkage(squareform((1 - np.abs(correlation)).clip(0), checks=False), "average")
    return np.asarray(fcluster(tree, 1 - least, "distance"), np.intp)


def connected(count: int, first: Positions, second: Positions) -> Positions:
    """Each node's component, numbered by its first member, given the ends of the edges."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)
