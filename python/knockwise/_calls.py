"""Genotypes and other small whole numbers, packed as the core reads them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._types import Floats, Positions

Codes = NDArray[np.uint8]
MISSING = 255
#: Calls that are unpacked at a time.
_BLOCK = 1 << 23
_UNPACKED = np.array([0, 1, 2, MISSING], np.uint8)[np.arange(256)[:, None] >> [0, 2, 4, 6] & 3]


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
        """From blocks of codes, each with a row for each site."""
        padded, start = -(-rows // 16) * 16, 0
        packed = np.empty((sites, padded if wide else padded // 4), np.uint8)
        for part in parts:
            codes = np.full((len(part), padded), MISSING, np.uint8)
            codes[:, :rows] = part
            if not wide:
                # The product gathers the low two bits of four bytes in the highest.
                words = np.minimum(codes, 3, out=codes).view("<u4")
                codes = (words * np.uint32(0x01041040) >> 24).astype(np.uint8)
            packed[start : start + len(part)], start = codes, start + len(part)
        return cls(packed, rows, wide)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, len(self.packed)

    def __len__(self) -> int:
        return self.rows

    def sites(self, chosen: slice | Positions) -> Calls:
        return replace(self, packed=self.packed[chosen], names=None)

    def individuals(self, chosen: NDArray[Any]) -> Calls:
        """By position or mask."""
        rows = np.arange(self.rows)[chosen]
        if self.wide:
            parts = (self.packed[block][:, rows] for block in blocks(*self.shape))
        else:
            byte, shift = rows // 4, (rows % 4 * 2).astype(np.uint8)
            parts = (self.packed[b].take(byte, axis=1) >> shift & 3 for b in blocks(*self.shape))
        return replace(Calls.of(parts, len(rows), len(self.packed), self.wide), names=self.names)

    def thinned(self, most: int) -> Calls:
        """At most so many individuals, spread evenly."""
        return self if self.rows <= most else self.individuals(spread(self.rows, most))

    def codes(self) -> Codes:
        """A row for each site."""
        unpacked = self.packed if self.wide else _UNPACKED.view("<u4")[:, 0][self.packed]
        return unpacked.view(np.uint8)[:, : self.rows]

    def values(self) -> Floats:
        """A column for each site, with NaN for a missing call."""
        codes = self.codes()
        values = codes.astype(float)
        values[codes == MISSING] = np.nan
        return values.T

    def standardized(self) -> Floats:
        """A column for each site, with 0 for a missing call."""
        return _core.standardized_calls(self)


def spread(count: int, most: int) -> Positions:
    """At most `most` positions, evenly over `count`."""
    return np.arange(min(count, most)) * count // min(count, most)
