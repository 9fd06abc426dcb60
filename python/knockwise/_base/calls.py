"""Genotypes and other small whole numbers, packed as the core reads them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from copy import replace
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .types import Floats, Positions

type Codes = NDArray[np.uint8]
MISSING = 255
#: Calls that are unpacked at a time.
_BLOCK = 1 << 23


def blocks(rows: int, sites: int) -> Iterator[slice]:
    width = max(1, _BLOCK // rows)
    return (slice(start, min(start + width, sites)) for start in range(0, sites, width))


@dataclass(frozen=True)
class Calls:
    """Two bits a call, or eight if `wide`. A missing call has all its bits set."""

    #: A row for each site, padded with missing calls to a multiple of sixteen.
    packed: Codes
    rows: int
    wide: bool = False
    names: Sequence[Hashable] | None = None

    @classmethod
    def of(cls, parts: Iterable[Codes], rows: int, sites: int, wide: bool = False) -> Calls:
        """Packs blocks of codes, each with a row for each site."""
        padded, start = -(-rows // 16) * 16, 0
        packed = np.empty((sites, padded if wide else padded // 4), np.uint8)
        for part in parts:
            own = _core.pack_calls(np.ascontiguousarray(part), wide)
            packed[start : start + len(part)] = own.reshape(len(part), -1)
            start += len(part)
        return cls(packed, rows, wide)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, len(self.packed)

    def __len__(self) -> int:
        return self.rows

    def sites(self, chosen: slice | Positions) -> Calls:
        return replace(self, packed=self.packed[chosen], names=None)

    def individuals(self, chosen: NDArray[Any]) -> Calls:
        """Returns the calls of the individuals that positions or a mask choose."""
        rows = np.arange(self.rows)[chosen]
        parts = (self.sites(block).codes().take(rows, axis=1) for block in blocks(*self.shape))
        return replace(Calls.of(parts, len(rows), len(self.packed), self.wide), names=self.names)

    def thinned(self, most: int) -> Calls:
        """Returns the calls of at most so many individuals, spread evenly."""
        return self if self.rows <= most else self.individuals(spread(self.rows, most))

    def codes(self) -> Codes:
        """Returns a byte for each call, with a row for each site."""
        return _core.unpack_calls(self).reshape(len(self.packed), -1)[:, : self.rows]

    def values(self) -> Floats:
        """Returns a column for each site, with NaN for a missing call."""
        codes = self.codes()
        values = codes.astype(float)
        values[codes == MISSING] = np.nan
        return values.T

    def filled(self) -> Floats:
        """Returns a column for each site, with its mean for a missing call."""
        return np.where(np.isnan(values := self.values()), _core.site_moments(self)[1], values)

    def standardized(self) -> Floats:
        """Returns a standardized column for each site, with 0 for a missing call."""
        return _core.standardized_calls(self)


def spread(count: int, most: int) -> Positions:
    """Returns at most `most` positions, spread evenly over `count`."""
    return np.arange(min(count, most)) * count // min(count, most)


def stretches(labels: NDArray[Any]) -> list[slice]:
    """The runs of equal labels."""
    starts = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist()]
    return [slice(*ends) for ends in pairwise([*starts, len(labels)])]
