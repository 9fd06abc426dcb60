"""Rows that are extreme in many columns at once, as with a code for missing or wrong units.

A few such rows hold most of the columns' variance and hide every signal. They may also be cases
with a strong signature, so a group of them is only pulled in towards the others.
"""

from dataclasses import dataclass

import numpy as np

from .._base.types import Floats, Positions
from .sample import standardized_with_gaps

#: An outlying row's length over the next one's, and over the 90th percentile.
_APART, _FAR = 1.5, 2.0


@dataclass(frozen=True)
class Pull:
    rows: Positions
    #: The share of its distance from the other rows' mean that each keeps.
    shares: Floats

    def __call__(self, values: Floats) -> Floats:
        centre = standardized_with_gaps(np.delete(values, self.rows, 0))[1] if values.size else 0
        pulled = np.array(values, float)
        pulled[self.rows] = centre + (values[self.rows] - centre) * self.shares[:, None]
        return pulled


def outlying(x: Floats) -> Pull | None:
    """Returns what brings such rows to the edge of the others, if there are any."""
    if x.shape[1] < 5 or len(x) < 20:
        return None
    z = standardized_with_gaps(x)[0]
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
    _, mean, scale = standardized_with_gaps(np.delete(x, rows, 0))
    varies = scale > 0
    lengths = np.sqrt(np.nansum(((x[rows] - mean)[:, varies] / scale[varies]) ** 2, axis=1))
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
