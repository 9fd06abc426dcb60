"""Principal components of ancestry."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from .._base.calls import Calls, spread
from .._base.linalg import product
from .._base.types import Floats, Positions

if TYPE_CHECKING:
    import pandas as pd

#: The calls that each half of the genome contributes, within these numbers of SNPs.
_CALLS, _SNPS = 20_000_000, (2000, 25_000)
#: SNPs that lie so many base pairs apart are taken to be unlinked.
_UNLINKED = 1_000_000


def halves(snps: pd.DataFrame) -> list[Positions]:
    """Returns the SNPs of two parts of the genome that aren't linked; or none, for one region."""
    count, chromosome = len(snps), snps.chromosome.factorize()[0]
    starts = np.flatnonzero(np.diff(chromosome)) + 1
    middle = min(starts, key=lambda start: abs(2 * start - count), default=0)
    if count / 4 <= middle <= 3 * count / 4:
        return [np.arange(middle), np.arange(middle, count)]
    end, start = count // 3, count - count // 3
    if not end:
        return []
    gap = snps.position.iloc[start] - snps.position.iloc[end - 1]
    apart = chromosome[end - 1] != chromosome[start] or gap >= _UNLINKED
    return [np.arange(end), np.arange(start, count)] if apart else []


def ancestry(
    calls: Callable[[Positions], Calls], rows: int, parts: list[Positions], most: int, threads: int
) -> Floats:
    """The directions among `most` principal components on which the genome's two `parts` agree.

    Any other follows a stretch of linked SNPs. Adjusting for it would hide their effects, and pass
    these on to their neighbours.
    """
    if not (most := min(most, rows // 20, min(map(len, parts), default=0))):
        return np.empty((rows, 0))
    count = int(np.clip(_CALLS // rows, *_SNPS))
    first, second = (
        _orthonormal(
            _core.call_components(calls(own[spread(len(own), count)]), most, threads), threads
        )
        for own in parts
    )
    left, correlations, right = np.linalg.svd(product(first.T, second, threads))
    # Unrelated spaces reach about 2 sqrt(most / rows) by chance.
    agreed = correlations > max(0.3, 3 * np.sqrt(most / rows))
    both = product(first, left, threads) + product(second, right.T, threads)
    return both[:, agreed]


def _orthonormal(columns: Floats, threads: int) -> Floats:
    values, vectors = np.linalg.eigh(product(columns.T, columns, threads))
    return product(columns, vectors / np.sqrt(values.clip(1e-12 * values[-1])), threads)
