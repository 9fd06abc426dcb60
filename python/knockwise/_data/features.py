"""Reading X, y and the covariates as they were passed. Nothing here changes the data."""

from collections.abc import Callable, Collection, Hashable
from copy import replace
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.arguments import listing, split_names
from .._base.frames import as_table, is_pandas, native
from .._base.types import Floats, Mask, Positions
from .columns import Columns, numeric_columns


@dataclass(frozen=True)
class Features:
    """X and the covariates, on the same rows."""

    x: Columns
    covariates: Columns
    #: Each feature's position in X as it was passed, where y and covariates may be columns too.
    positions: Positions
    #: The number of columns in X as it was passed.
    width: int
    #: Each covariate's position in X, or beyond X if it was passed apart.
    covariate_positions: Positions

    def stacked(self) -> Floats:
        """The covariates' columns, then X's."""
        if not self.covariates.names:
            return self.x.values
        return np.hstack([self.covariates.values, self.x.values])

    def mapped(self, change: Callable[[Floats], Floats]) -> Features:
        """Returns these features with a change made to the values of X and of the covariates."""
        x, fixed = (replace(own, values=change(own.values)) for own in (self.x, self.covariates))
        return replace(self, x=x, covariates=fixed)

    def unstacked(self, values: Floats) -> Features:
        """Returns these features with other values, which are laid out as by `stacked`."""
        fixed, x = map(np.ascontiguousarray, np.hsplit(values, [self.covariates.values.shape[1]]))
        covariates = replace(self.covariates, values=fixed)
        return replace(self, x=replace(self.x, values=x), covariates=covariates)

    def adjusted_for(self, values: Floats, name: Hashable) -> Features:
        """Returns these features with one more covariate, which has these columns."""
        old = self.covariates
        covariates = replace(
            old,
            values=np.hstack([old.values, values]),
            feature=np.append(old.feature, np.full(values.shape[1], len(old.names))),
            names=[*old.names, name],
        )
        places = np.append(self.covariate_positions, self.width + len(old.names))
        return replace(self, covariates=covariates, covariate_positions=places)

    def not_adjusted_for(self, name: Hashable) -> Features:
        """Returns these features without the columns of the last covariate of this name."""
        old = self.covariates
        kept = old.feature != len(old.names) - 1 - old.names[::-1].index(name)
        covariates = replace(old, values=old.values[:, kept], feature=old.feature[kept])
        return replace(self, covariates=covariates)

    @property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.x.values).any() or np.isnan(self.covariates.values).any())

    def column_names(self) -> list[Hashable]:
        """The feature's name for each column of `stacked`."""
        return [part.names[j] for part in (self.covariates, self.x) for j in part.feature]

    def passed_order(self) -> Positions:
        """The columns of `stacked`, in the order in which the user passed them."""
        places = self.covariate_positions[self.covariates.feature], self.positions[self.x.feature]
        return np.argsort(np.concatenate(places), kind="stable")

    def require_numeric(self) -> None:
        if self.x.categorical:
            name = self.x.names[self.x.categorical[0]]
            raise ValueError(f"column {name!r} of X holds text; encode it as numbers, or drop it")


def split_target(X: Any, y: Any) -> tuple[Any, Any, list[int]]:
    """Returns X as a table, y, and the columns of X that y names."""
    table, y = as_table(X, "X"), native(y)
    target = []
    if isinstance(y, str) or (
        isinstance(y, list | tuple) and 0 < len(y) < 4 and are_names(y, table)
    ):
        if len(y := split_names(y, getattr(table, "columns", ()))) > 2:
            raise ValueError(
                f"y names {listing(y)}, but takes one column, or two for survival: the time and "
                "the event. Start times aren't supported"
            )
        target = [column_position(table, name, "y") for name in y]
        y = table.iloc[:, target]
    if isinstance(y, list | tuple) and len(y) == 2 and np.ndim(y[0]) == 1:
        y = tuple(map(native, y))
    for part in y if isinstance(y, tuple) else [y]:
        require_same_order(table, part, "y")
    return table, y, target


def read_features(
    X: Any,
    covariates: Any,
    rows: Mask | None = None,
    target: list[int] | None = None,
    missing: str = "refuse",
) -> Features:
    table = as_table(X, "X")
    width, others = table.shape[1], list(target or [])
    named: list[int] = []
    given = split_names(native(covariates), getattr(table, "columns", ()))
    if given is None or (isinstance(given, list | tuple) and not given):
        given = np.empty((len(table), 0))
    elif are_names(given, table):
        named = [column_position(table, name, "covariates") for name in given]
        if set(named) & set(others):
            raise ValueError("the covariates can't include y or the clusters")
        others += named
        given = table.iloc[:, named]
    elif not is_pandas(given) and np.ndim(given) == 1:
        given = np.reshape(given, (-1, 1))
    given = as_table(given, "covariates")
    if len(given) != len(table):
        raise ValueError(f"covariates has {len(given)} rows and X has {len(table)}")
    require_same_order(table, given, "covariates")

    positions = np.delete(np.arange(width), others)
    if is_pandas(table) and not table.columns.is_unique:
        repeated = listing(table.columns[table.columns.duplicated()].unique())
        raise ValueError(f"X has more than one column named {repeated}")
    if len(positions) == 0:
        raise ValueError("X has no columns to test")
    x = numeric_columns(table.iloc[:, positions] if others else table, "X", rows, missing)
    fixed = numeric_columns(
        given, "covariates", rows, "keep" if missing == "keep" else "refuse", tested=False
    )
    if not is_pandas(given):
        fixed = replace(fixed, names=[f"covariate {j}" for j in range(len(fixed.names))])
    if fixed.identifiers:
        name = fixed.names[fixed.identifiers[0]]
        raise ValueError(f"covariate {name!r} is an identifier: most of its values occur once")
    if (count := fixed.values.shape[1]) and count + 2 > len(fixed.values):
        raise ValueError(
            f"the {count} columns of the covariates leave nothing of {len(fixed.values)} rows to "
            "test; adjust for fewer"
        )
    places = np.array(named) if named else width + np.arange(len(fixed.names))
    return Features(x, fixed, positions, width, places)


def are_names(given: Any, table: Any) -> bool:
    """Says whether these are column names. Text with an entry for each row is values."""
    if (
        is_pandas(given)
        or not isinstance(given, Collection)
        or not all(isinstance(v, str) for v in given)
    ):
        return False
    return len(given) != len(table) or (is_pandas(table) and set(given) <= set(table.columns))


def column_position(table: Any, name: str, argument: str) -> int:
    if not is_pandas(table):
        raise ValueError(f"{argument} names the column {name!r}, but X has no column names")
    found = [j for j, column in enumerate(table.columns) if column == name]
    if len(found) != 1:
        raise ValueError(
            f"{argument} names the column {name!r}, and X has {len(found) or 'none'} of that name; "
            f"its columns are {listing(table.columns)}"
        )
    return found[0]


def require_same_order(table: Any, other: Any, argument: str) -> None:
    """Refuses row labels that pair the rows otherwise than their positions do."""
    if not (is_pandas(table) and is_pandas(other)) or table.index.equals(other.index):
        return
    ours, theirs = table.index[table.index.isin(other.index)], other.index
    # Row numbers overlap by chance, as when only one of the two had its index reset.
    enough = len(ours) > (0.9 if ours.dtype.kind in "iu" else 0.5) * len(table)
    if enough and not ours.equals(theirs[theirs.isin(ours)]):
        raise ValueError(
            f"{argument} has the row labels of X in another order; pass {argument}.loc[X.index] "
            f"to pair rows by label, or {argument}.to_numpy() to pair them by position"
        )
