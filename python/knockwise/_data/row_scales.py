"""Rows that vary more than others in all their columns, as under heavy tails or unequal depth.

Gaussian knockoffs add the same noise to every row. Where y too varies most in the wide rows, a null
then beats its knockoff too often. Given its scale, such a row is close to Gaussian again.
"""

import numpy as np

from .._base.calls import spread
from .._base.linalg import product
from .._base.types import Floats

ASSUMPTION = ", once each row has its own scale"
#: Log scales with a smaller standard deviation do no measurable harm.
_LEAST_SPREAD = 0.12
_LEAST_COLUMNS = 10
_SAMPLED = 500


def row_scales(x: Floats, precision: Floats | None, threads: int) -> Floats | None:
    """Returns each row's scale, of mean square 1, from its residuals; None if rows are alike."""

    def residuals(rows: Floats) -> Floats:
        if precision is None:
            return rows
        return np.asarray(product(rows, precision, threads) / np.sqrt(np.diag(precision)))

    if not rows_differ(residuals(sample_rows(x))):
        return None
    first, second = _log_sizes(rest := residuals(x))
    # A row's variance grows as its size squared if it is stretched, and as its size if it is
    # sparse. Each half's size predicts the other's variance, diluted by their chance difference.
    squares = [np.einsum("ij,ij->i", half, half) for half in np.array_split(rest, 2, axis=1)]
    slope = (_slope(first, squares[1]) + _slope(second, squares[0])) / 2
    power = np.clip(slope / 2 / max(np.corrcoef(first, second)[0, 1], 0.1), 0.25, 1)
    # Too little noise favours the nulls, so no row counts as narrower than a typical one.
    scales = np.exp(power * np.maximum((first + second) / 2, 0))
    return np.asarray(scales / np.sqrt(np.mean(scales**2)))


def _slope(logs: Floats, squares: Floats) -> float:
    """The b from 0 to 2 for which the mean of `squares` goes as exp(b logs), by Poisson's fit."""
    slopes = np.linspace(0, 2, 21)
    tilted = [np.average(logs, weights=np.exp(b * (logs - logs.max()))) for b in slopes]
    return float(np.interp(np.average(logs, weights=squares + 1e-300), tilted, slopes))


def sample_rows(x: Floats) -> Floats:
    return x[spread(len(x), _SAMPLED)] if len(x) > _SAMPLED else x


def rows_differ(x: Floats) -> bool:
    if x.shape[1] < _LEAST_COLUMNS:
        return False
    first, second = _log_sizes(x)
    shared, chance = np.mean(first * second), first.std() * second.std() / np.sqrt(len(x))
    return bool(shared > max(_LEAST_SPREAD**2, 3.5 * chance))


def _log_sizes(x: Floats) -> list[Floats]:
    """Returns each row's centred log size in the first and in the second half of the columns."""
    means = (np.abs(half).mean(axis=1) for half in np.array_split(x, 2, axis=1))
    logs = [np.log(sizes + 0.01 * sizes.mean() + 1e-300) for sizes in means]
    return [sizes - sizes.mean() for sizes in logs]
