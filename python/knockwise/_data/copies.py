"""Rows that are copies of others, as joins, bootstraps and oversampling make."""

import numpy as np

from .._base.types import Floats, Mask, Positions


def originals(x: Floats, y: Floats) -> Mask | None:
    """Marks the first of each set of copies. None if chance could explain the rows that agree."""
    y = y.reshape(len(y), -1)
    if _all_differ(y) or _all_differ(x):
        return None
    of_x, of_y = _codes(x), _codes(y)
    whole = _codes(np.column_stack([of_x, of_y]))
    if not (copies := _pairs(whole)):
        return None
    # A y of few values says little, so then the halves of X must show it.
    if _beyond_chance(copies, of_x, of_y) or (
        copies >= 0.9 * _pairs(of_x) and _halves_agree(x, copies)
    ):
        return np.isin(np.arange(len(x)), np.unique(whole, return_index=True)[1])
    return None


def replicates(x: Floats) -> Positions | None:
    """Numbers the sets of rows that share half of X or more, if many rows do so beyond chance."""
    for part in [x, *np.array_split(x, 2, axis=1)] if x.shape[1] >= 8 else []:
        if not _all_differ(part):
            codes = _codes(part)
            if codes.max() < 0.8 * len(x) and _halves_agree(part, _pairs(codes)):
                return codes
    return None


def _all_differ(values: Floats) -> bool:
    """A quick look at the outer columns, which mostly settles it."""
    return any(len(np.unique(values[:, j])) == len(values) for j in (0, -1))


def _halves_agree(x: Floats, pairs: float) -> bool:
    return x.shape[1] > 1 and _beyond_chance(pairs, *map(_codes, np.array_split(x, 2, axis=1)))


def _beyond_chance(both: float, first: Positions, second: Positions) -> bool:
    """Rows that agree in one part mostly agree in `both`, as independent parts rarely would."""
    pairs, possible = (_pairs(first), _pairs(second)), len(first) * (len(first) - 1) / 2
    return 2 * both >= min(pairs) and pairs[0] * pairs[1] / possible < both / 10


def _codes(values: Floats) -> Positions:
    """Numbers the distinct rows."""
    rows = np.ascontiguousarray(np.nan_to_num(values + 0.0, nan=np.inf))
    return np.asarray(np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_inverse=True)[1])


def _pairs(codes: Positions) -> float:
    counts = np.bincount(codes)
    return float(np.sum(counts * (counts - 1)) / 2)
