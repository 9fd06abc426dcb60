"""Correlations among the features of one chromosome, from a matrix or from columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .._base.types import Floats, Positions, Singles


class Correlations(Protocol):
    def between(self, first: Positions, second: Positions) -> Floats:
        """Returns a row for each of the first features, and a column for each of the second."""

    def among(self, chosen: Positions) -> Correlations:
        """Returns those of some features, renumbered, which are then quick to read."""


@dataclass(frozen=True)
class OfMatrix:
    matrix: Floats

    def between(self, first: Positions, second: Positions) -> Floats:
        return self.matrix[np.ix_(first, second)]

    def among(self, chosen: Positions) -> OfMatrix:
        return OfMatrix(self.between(chosen, chosen))


@dataclass(frozen=True)
class OfColumns:
    #: Returns these features' columns, each of length 1.
    read: Callable[[Positions], Singles]

    def between(self, first: Positions, second: Positions) -> Floats:
        left = self.read(first)
        return np.asarray(left.T @ (left if second is first else self.read(second)), float)

    def among(self, chosen: Positions) -> OfColumns:
        return held(self.read(chosen))


def held(columns: Singles) -> OfColumns:
    """Returns the correlations of columns that are in memory."""

    def read(chosen: Positions) -> Singles:
        if len(chosen) and (np.diff(chosen) == 1).all():
            return columns[:, chosen[0] : chosen[-1] + 1]
        return columns.T[chosen].T

    return OfColumns(read)
