"""Rows that vary more than others in all their columns, as under heavy tails or unequal depth.

Gaussian knockoffs add the same noise to every row. Where y too varies most in the wide rows, a null
then beats its knockoff too often. Given its scale, such a row is close to Gaussian again.
"""

import numpy as np

from ._calls import spread
from ._linalg import product
from ._types import Floats

ASSUMPTION = ", and a scale for each row"
#: Log scales with a smaller standard deviation do no measurable harm.
_LEAST_SPREAD = 0.12
_LEAST_COLUMNS = 10
_GLANCE = 500


def row_scales(x: Floats, precision: Floats | None, threads: int) -> Floats | None:
    """Of mean square 1, from what the other columns leave of each; None if rows are alike."""

    def residuals(rows: Floats) -> Floats:
        if precision is None:
            return rows
        return np.asarray(product(rows, precision, threads) / np.sqrt(np.diag(precision)))

    if not rows_differ(residuals(glance(x))):
        return None
    first, second = _log_sizes(residuals(x))
    # The halves share the true scale and differ by chance, so their mean is shrunk. Only the
    # narrow rows' is: too little noise in a wide row would favour the nulls.
    both = (first + second) / 2
    chance = 1 - np.clip(np.mean(first * second) / np.mean(both**2), 0, 1)
    scales = np.exp(both - chance * np.minimum(both, 0))
    return np.asarray(scales / np.sqrt(np.mean(scales**2)))


def glance(x: Floats) -> Floats:
    return x[spread(len(x), _GLANCE)] if len(x) > _GLANCE else x


def rows_differ(x: Floats) -> bool:
    if x.shape[1] < _LEAST_COLUMNS:
        return False
    first, second = _log_sizes(x)
    shared, chance = np.mean(first * second), first.std() * second.std() / np.sqrt(len(x))
    return bool(shared > max(_LEAST_SPREAD**2, 3.5 * chance))


def _log_sizes(x: Floats) -> list[Floats]:
    """Of each row in the first and the second half of the columns, centred."""
    means = (np.abs(half).mean(axis=1) for half in np.array_split(x, 2, axis=1))
    logs = [np.log(sizes + 0.01 * sizes.mean() + 1e-300) for sizes in means]
    return [sizes - sizes.mean() for sizes in logs]
