"""Shares of a whole and counts, which are tested on the scale of their logarithms."""

from copy import replace
from typing import Any

import numpy as np

from .._base.arguments import listing
from .._base.calls import spread
from .._base.linalg import product
from .._base.types import Floats, Mask, Positions
from .columns import Columns
from .response import Response
from .sample import standardized_with_gaps

#: Fewer columns with a constant sum are one group.
_LEAST_PARTS = 5
#: A composition is looked for in adjacent columns, after at most so many others.
_LEADING = 64
#: The variance of a constant sum over that of its terms, which allows for rounding.
_ROUNDING = 1e-4


def log_ratios(x: Columns, reference: Any) -> tuple[Columns, int | None, list[str]]:
    """Returns X with any composition as log-ratios; the reference, which becomes 0; and notes."""
    if reference is False:
        return x, None, []
    numeric = np.flatnonzero(~np.isin(x.feature, x.categorical + x.identifiers))
    values = x.values if len(numeric) == len(x.feature) else x.values[:, numeric]
    parts = numeric[_constant_sum(values)]
    if not parts.size and reference is None:
        return x, None, []
    found, parts = bool(parts.size), parts if parts.size else numeric
    parts = parts[standardized_with_gaps(x.values[:, parts])[2] > 0]
    logs, kind = np.array(x.values[:, parts]), "parts of a whole"
    if (negative := np.nanmin(logs, axis=0, initial=0) < 0).any():
        if not found:
            name = x.names[x.feature[parts[np.argmax(negative)]]]
            raise ValueError(
                f"reference needs counts or shares, and {name!r} has negative values; "
                "pass columns that are no part of the whole as covariates"
            )
        kind = "centred log-ratios"
    else:
        logs[~(logs > 0).any(axis=1)] = np.nan  # An empty sample has no shares.
        logs = np.log(np.maximum(logs, np.min(logs, where=logs > 0, initial=np.inf) / 2))
    if not found:
        # Counts follow the depth of their row, and an age or a dose doesn't.
        spreads = standardized_with_gaps(logs)[2]
        counts = (spreads > np.median(spreads) / 3) | [
            x.names[j] == reference for j in x.feature[parts]
        ]
        parts, logs = parts[counts], logs[:, counts]
    names = [x.names[j] for j in x.feature[parts]]
    if len(names) < 2:
        raise ValueError("reference needs at least two columns of counts or shares")
    if reference is None or reference is True or (reference == "auto" and reference not in names):
        place = _steadiest(logs)
    elif reference in names:
        place = names.index(reference)
    elif isinstance(reference, int | np.integer) and reference in x.feature[parts]:
        place = x.feature[parts].tolist().index(reference)
    else:
        raise ValueError(f"reference must be 'auto' or one of {listing(names)}, not {reference!r}")
    changed = np.array(x.values)
    changed[:, parts] = logs - logs[:, [place]]
    changed[:, parts[place]] = 0
    note = (
        f"The {len(parts)} columns from {names[0]!r} to {names[-1]!r} were taken as {kind}. "
        f"Each was tested by its log-ratio to {names[place]!r}, which wasn't tested; reference= "
        "picks another."
    )
    return (
        replace(x, values=changed, logged=x.feature[parts].tolist()),
        int(x.feature[parts[place]]),
        [note],
    )


def log_counts(x: Columns, y: list[Response]) -> tuple[Columns, list[str]]:
    """Returns counts that spread over several powers of ten as logarithms, if y follows those more.

    That changes no feature from a null to a signal, or back.
    """
    head = np.nan_to_num(x.values[:50], nan=1)
    parts = np.flatnonzero(((head % 1 == 0) & (head >= 0)).all(axis=0))
    if len(parts) < 20 or (wide := np.log1p(head[:, parts]).std(axis=0) > 1).mean() < 0.5:
        return x, []
    parts = parts[wide & (np.nanmin(x.values[:, parts], axis=0) >= 0)]
    counts, targets = x.values[:, parts], np.column_stack([own.values for own in y])
    plain, logs = (
        np.sum(product(standardized_with_gaps(own)[0].T, targets, 1) ** 2)
        for own in (counts, np.log1p(counts))
    )
    if logs <= plain:
        return x, []
    values = np.array(x.values)
    values[:, parts] = np.log1p(counts)
    note = (
        f"{len(parts)} columns of counts were taken as logarithms. If only their shares matter, "
        "as in sequencing, reference='auto' tests their log-ratios; False leaves them as they are."
    )
    return replace(x, values=values, logged=x.feature[parts].tolist()), [note]


def _constant_sum(values: Floats) -> Positions:
    """Returns the longest run of columns that are shares, or sum to 0, in every row."""
    none = np.empty(0, np.intp)
    if values.shape[1] < _LEAST_PARTS or len(values) < 8:
        return none
    rows = values[spread(len(values), 16)]
    if not _informative(rows).all():
        usable = np.flatnonzero(_informative(values))
        rows = values[usable[spread(len(usable), 16)]] if usable.size else rows[:0]
    if len(rows) < 4:
        return none
    with np.errstate(all="ignore"):
        steps = np.pad(rows[1:] - rows[0], ((0, 0), (1, 0)))
        best, found = (_ROUNDING, 0), none
        # Runs that start at a given column, and end anywhere. Three rows rule most starts out.
        sums = np.cumsum(steps[:3], axis=1)
        spreads = np.cumsum(np.sum(steps[:3] ** 2, axis=0))
        gaps = np.sum((sums[:, None] - sums[:, :_LEADING, None]) ** 2, axis=0)
        hopeful = np.triu(gaps <= _ROUNDING * (spreads - spreads[:_LEADING, None]), _LEAST_PARTS)
        for start in np.flatnonzero(hopeful.any(axis=1)):
            own = steps[:, start + 1 :]
            shares = np.sum(np.cumsum(own, axis=1) ** 2, axis=0) / np.cumsum(np.sum(own**2, axis=0))
            shares = np.maximum(np.nan_to_num(shares, nan=1), 1e-20)
            shares[: _LEAST_PARTS - 1] = 1
            size = len(shares) - int(np.argmin(shares[::-1]))
            if (shares[size - 1], -size) < best and _is_whole(values[:, start : start + size]):
                best, found = (shares[size - 1], -size), np.arange(start, start + size)
    return found


def _informative(rows: Floats) -> Mask:
    """Marks the rows that are complete, and not empty."""
    return np.asarray(
        ~np.isnan(rows).any(axis=1) & (np.count_nonzero(rows, axis=1) > 0.02 * rows.shape[1])
    )


def _is_whole(parts: Floats) -> bool:
    parts = parts[~np.isnan(parts).any(axis=1) & parts.any(axis=1)]
    if len(parts) < 4:
        return False
    totals, spreads = parts.sum(axis=1), parts.var(axis=0)
    if not totals.var() < _ROUNDING * spreads.sum() or np.count_nonzero(spreads) < _LEAST_PARTS:
        return False
    # One column must not carry the others, and indicators and ranks are no shares.
    if (
        np.count_nonzero(spreads > 100 * totals.var()) < _LEAST_PARTS
        or len(np.unique(parts[:200])) <= 12
    ):
        return False
    # Nor are pairs of opposite columns.
    z = standardized_with_gaps(parts)[0]
    if product(z.T, z[:, np.argmax(spreads)], 1).min() < -0.99 * len(z):
        return False
    return bool(parts.min() >= 0 or totals.mean() ** 2 < _ROUNDING * spreads.sum())


def _steadiest(logs: Floats) -> int:
    """The column whose centred log-ratio varies least, among those that are rarely 0 or missing."""
    logs = np.ma.masked_invalid(logs)
    absent = (logs == logs.min()).filled(True).mean(axis=0) > 0.1
    return int(np.lexsort(((logs - logs.mean(axis=1)[:, None]).var(axis=0), absent))[0])
