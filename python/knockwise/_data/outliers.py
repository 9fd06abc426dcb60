"""Rows that are extreme in many columns at once, as with a code for missing or wrong units.

A few such rows hold most of the columns' variance and hide every signal. They may also be cases
with a strong signature, so a group of them is only pulled in towards the others.
"""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._base.types import Floats, Positions

#: An outlying row's length over the next one's, and over the 90th percentile.
_APART, _FAR = 1.5, 2.0


class Pull(NamedTuple):
    rows: Positions
    #: The share of its distance from the other rows' mean that each keeps.
    shares: Floats

    def __call__(self, values: Floats) -> Floats:
        centre, pulled = np.delete(values, self.rows, 0).mean(axis=0), np.array(values, float)
        pulled[self.rows] = centre + (values[self.rows] - centre) * self.shares[:, None]
        return pulled


def outlying(x: Floats) -> Pull | None:
    """Returns what brings such rows to the edge of the others, if there are any."""
    if x.shape[1] < 5 or len(x) < 20:
        return None
    z = _core.standardize(x, True, 1)[0]
    sizes = np.sqrt(np.einsum("ij,ij->i", z, z))
    top = np.argsort(-sizes)[: len(x) // 10 + 1]
    # They stand apart from the next row, far above most, and hold a share of the variance.
    floor = max(_FAR * sizes[top[-1]], np.sqrt(z.size / 100))
    gaps = np.flatnonzero(sizes[top[:-1]] > np.maximum(_APART * sizes[top[1:]], floor))
    rows = top[: gaps.max(initial=-1) + 1]
    extreme = np.abs(z[rows]) > np.maximum(1.5, sizes[rows, None] / np.sqrt(z.shape[1]) / 2)
    rows = np.sort(rows[extreme.mean(axis=1) >= max(0.3, 2.5 / z.shape[1])])
    if not rows.size:
        return None
    _, mean, scale = _core.standardize(np.delete(x, rows, 0), True, 1)
    varies = scale > 0
    lengths = np.linalg.norm((x[rows] - mean)[:, varies] / scale[varies], axis=1)
    edge = _FAR * np.sqrt(varies.sum())
    shares = edge / np.maximum(lengths, edge)
    # One or two rows are no group, and one wild value all along a row is a code.
    wild = np.abs(x[rows] - mean) > _FAR * scale
    codes = [
        np.unique_counts(own[far]).counts.max(initial=0)
        for own, far in zip(x[rows], wild, strict=True)
    ]
    coded = (2 * np.array(codes) > wild.sum(axis=1)) & (shares < 0.5)
    return Pull(rows, np.where(coded | (len(rows) < 3), 0, shares))
