"""How a design's columns appear to the user: a term for each number, and for each level of text."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from .._base.types import Floats, Positions
from .._data.design import Design


@dataclass(frozen=True)
class Terms:
    #: For each term, its feature's number, name and position in X.
    feature: Positions
    names: list[Hashable]
    positions: Positions
    #: For each, its level and the level that it is compared with; None for a number.
    levels: list[str | None]
    references: list[str | None]
    #: Whether it was replaced by a logarithm.
    logged: list[bool]
    #: A power of ten near its standard deviation, where a step of 1 would be far from that.
    steps: Floats
    #: For each of the design's columns of X, its term.
    term: Positions

    @classmethod
    def of(cls, design: Design) -> Terms:
        x, layout = design.features.x, design.layout
        nth = np.arange(len(x.feature)) - np.searchsorted(x.feature, x.feature)
        own = [x.levels.get(j) for j in x.feature.tolist()]
        sd = layout.scale[layout.start :]
        powers = np.round(np.log10(np.where((sd > 0) & ((sd < 0.03) | (sd > 3)), sd, 1)))
        return cls(
            x.feature,
            [x.names[j] for j in x.feature],
            design.features.positions[x.feature],
            [levels[k + 1] if levels else None for levels, k in zip(own, nth, strict=True)],
            [levels[0] if levels else None for levels in own],
            np.isin(x.feature, x.logged).tolist(),
            np.where(np.isin(x.feature, x.categorical), 1, 10**powers),
            layout.kept[design.adjusted :] - layout.start,
        )

    @property
    def labels(self) -> list[str]:
        each = zip(self.names, self.levels, self.references, strict=True)
        return [
            f"{name}: {level} vs {first}" if level else str(name) for name, level, first in each
        ]

    def spread(self, values: Floats, columns: Positions | slice = slice(None)) -> Floats:
        """Returns a value for each term from those of some columns, with NaN for the others."""
        full = np.full(len(self.names), np.nan)
        full[self.term[columns]] = values
        return full
