"""Rows that are copies of others, as joins, bootstraps and oversampling make."""

import numpy as np

from .._base.types import Floats, Mask, Positions


def originals(x: Floats, y: Floats) -> Mask | None:
    """Marks the first of each set of copies. None if chance could explain the rows that agree."""
    y = y.reshape(len(y), -1)
    if any(len(np.unique(own)) == len(own) for own in (y[:, 0], x[:, 0], x[:, -1])):
        return None
    of_x, of_y = _codes(x), _codes(y)
    whole = _codes(np.column_stack([of_x, of_y]))
    if not (copies := _pairs(whole)):
        return None

    def beyond_chance(first: Positions, second: Positions) -> bool:
        """Rows that agree in one part mostly agree in both, as independent parts rarely would."""
        pairs, possible = (_pairs(first), _pairs(second)), len(x) * (len(x) - 1) / 2
        return 2 * copies >= min(pairs) and pairs[0] * pairs[1] / possible < copies / 10

    # A y of few values says little, so then the halves of X must show it.
    halves = map(_codes, np.array_split(x, 2, axis=1))
    if beyond_chance(of_x, of_y) or (
        x.shape[1] > 1 and copies >= 0.9 * _pairs(of_x) and beyond_chance(*halves)
    ):
        return np.isin(np.arange(len(x)), np.unique(whole, return_index=True)[1])
    return None


def _codes(values: Floats) -> Positions:
    """Numbers the distinct rows."""
    rows = np.ascontiguousarray(np.nan_to_num(values + 0.0, nan=np.inf))
    return np.asarray(np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_inverse=True)[1])


def _pairs(codes: Positions) -> float:
    counts = np.bincount(codes)
    return float(np.sum(counts * (counts - 1)) / 2)
