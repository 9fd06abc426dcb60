"""The terms in which the core learns a probability from side information."""

from collections.abc import Iterator
from copy import replace
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats, Positions
from .._data.side_info import Variable

#: The splines of all variables share this many coefficients, and so do all categories.
_BUDGET = 240
_MAX_KNOTS, _MAX_GRID = 24, 14


@dataclass(frozen=True)
class Term:
    """Some columns of the basis, of which each row uses a few."""

    columns: Positions
    values: Floats
    #: The coefficients' prior precision, up to a factor that is learnt.
    penalty: Floats


@dataclass(frozen=True)
class Basis:
    """The constant, then the terms."""

    columns: NDArray[np.uint32]
    values: Floats
    sizes: list[int]
    penalty: Floats

    def of_rows(self, rows: Positions) -> Basis:
        return replace(self, columns=self.columns[rows], values=self.values[rows])


def assemble(rows: int, terms: list[Term]) -> Basis:
    terms = [_single(np.ones(rows)), *terms]
    sizes = [len(term.penalty) for term in terms]
    starts, penalty = np.cumsum([0, *sizes[:-1]]), np.zeros((sum(sizes), sum(sizes)))
    for start, size, term in zip(starts, sizes, terms, strict=True):
        penalty[start : start + size, start : start + size] = term.penalty
    columns = np.hstack([term.columns + start for start, term in zip(starts, terms, strict=True)])
    values = np.nan_to_num(np.hstack([term.values for term in terms]), copy=False)
    return Basis(
        np.ascontiguousarray(columns, np.uint32), np.ascontiguousarray(values), sizes, penalty
    )


def linear_terms(variables: list[Variable]) -> Iterator[Term]:
    """A slope in each number, an effect of each category, and one of being unknown."""
    categoricals = sum(variable.categorical for variable in variables)
    for variable in variables:
        if variable.categorical:
            yield _categories(variable.values, max(2, _BUDGET // categoricals))
        else:
            yield _single(variable.scores())
        if np.isnan(variable.values).any():
            yield _single(1.0 * np.isnan(variable.values))


def smooth_terms(variables: list[Variable]) -> Iterator[Term]:
    """Also a curve in each number, and a surface in the first two, which may be a position."""
    yield from linear_terms(variables)
    numbers = [v for v in variables if not v.categorical and len(np.unique(v.values)) > 3]
    for variable in numbers:
        ranks, scores = variable.ranks(), variable.scores()
        size = min(_MAX_KNOTS, _BUDGET // len(numbers), 4 + int(np.sqrt(len(ranks)) / 2))
        if size >= 4:
            # Half of the knots follow the scores, so that a few tiny p-values get their own.
            columns, values = _spline(ranks + scores / (2 * np.nanmax(np.abs(scores))), size)
            yield Term(columns, values, _pinned(_differences(size)))
    if len(numbers) >= 2:
        size = min(_MAX_GRID, 4 + int(np.sqrt(len(numbers[0].values)) / 4))
        (across, left), (down, right) = (_spline(v.ranks(), size) for v in numbers[:2])
        yield Term(
            (size * across[:, :, None] + down[:, None, :]).reshape(-1, 16),
            (left[:, :, None] * right[:, None, :]).reshape(-1, 16),
            _pinned(
                np.kron(_differences(size), np.eye(size))
                + np.kron(np.eye(size), _differences(size))
            ),
        )


def _single(values: Floats) -> Term:
    return Term(np.zeros((len(values), 1), int), values[:, None], np.eye(1))


def _categories(codes: Floats, most: int) -> Term:
    """The commonest categories. The others have no effect of their own."""
    codes = np.nan_to_num(codes, nan=-1).astype(int) + 1
    counts = np.bincount(codes)
    counts[0] = 0
    kept = np.argsort(-counts, kind="stable")[: max(1, min(most, np.count_nonzero(counts)))]
    place = np.zeros(len(counts), int)
    place[kept] = np.arange(len(kept))
    return Term(place[codes, None], np.isin(codes, kept)[:, None].astype(float), np.eye(len(kept)))


def _spline(x: Floats, size: int) -> tuple[Positions, Floats]:
    """The four cubic B-splines that are nonzero at each x, of `size` with even knots."""
    x = (x - np.nanmin(x)) * ((size - 3) / (np.nanmax(x) - np.nanmin(x)))
    first = np.minimum(np.nan_to_num(x).astype(int), size - 4)
    t, u = x - first, 1 - (x - first)
    cubes = [u * u * u, 4 - 3 * t * t * (1 + u), 4 - 3 * u * u * (1 + t), t * t * t]
    return first[:, None] + np.arange(4), np.column_stack(cubes) / 6


def _differences(size: int) -> Floats:
    steps = np.diff(np.eye(size), axis=0)
    return np.asarray(steps.T @ steps)


def _pinned(penalty: Floats) -> Floats:
    """Returns the penalty with the mean pinned too, since the basis has a constant already."""
    return penalty + 1 / len(penalty) ** 2


def side_basis(rows: int, variables: list[Variable]) -> Basis:
    return assemble(rows, list(smooth_terms(variables)))
