"""Principal components of ancestry."""

import numpy as np

from .. import _core
from .._base.calls import Calls, spread
from .._base.linalg import product
from .._base.types import Floats

#: The calls that each half of the genome contributes, within these numbers of SNPs.
_CALLS, _SNPS = 200_000_000, (2000, 25_000)


def ancestry(calls: Calls, boundaries: list[int], most: int, threads: int) -> Floats:
    """The directions among `most` principal components on which both halves of the genome agree.

    Any other follows a stretch of linked SNPs. Adjusting for it would hide their effects, and pass
    these on to their neighbours. `boundaries` are the chromosomes' first SNPs, but for the first.
    """
    rows, sites = calls.shape
    most = min(most, rows // 20, sites // 2)
    if most == 0:
        return np.empty((rows, 0))
    middle = min(boundaries, key=lambda start: abs(2 * start - sites), default=0)
    middle = middle if sites / 4 <= middle <= 3 * sites / 4 else sites // 2
    count = int(np.clip(_CALLS // rows, *_SNPS))
    first, second = (
        _orthonormal(
            _core.call_components(calls.sites(start + spread(end - start, count)), most, threads),
            threads,
        )
        for start, end in ((0, middle), (middle, sites))
    )
    left, correlations, right = np.linalg.svd(product(first.T, second, threads))
    # Unrelated spaces reach about 2 sqrt(most / rows) by chance.
    agreed = correlations > max(0.3, 3 * np.sqrt(most / rows))
    both = product(first, left, threads) + product(second, right.T, threads)
    return both[:, agreed]


def _orthonormal(columns: Floats, threads: int) -> Floats:
    values, vectors = np.linalg.eigh(product(columns.T, columns, threads))
    return product(columns, vectors / np.sqrt(values.clip(1e-12 * values[-1])), threads)
