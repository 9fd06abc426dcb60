"""Side information: from what the user passed to a few variables with a value for each group."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arguments import listing
from ._columns import as_table, decode, default_names, is_pandas
from ._design import Design
from ._problem import Features
from ._types import Floats, Positions

if TYPE_CHECKING:
    import pandas as pd

MAX_VARIABLES = 200


@dataclass(frozen=True)
class Variable:
    name: Hashable
    #: Numbers, or whole codes of categories. NaN where it is unknown.
    values: Floats
    categorical: bool

    def ranks(self) -> Floats:
        """Between 0 and 1, with ties at their middle."""
        known, ranks = ~np.isnan(self.values), np.full(len(self.values), np.nan)
        _, level, counts = np.unique(self.values[known], return_inverse=True, return_counts=True)
        ranks[known] = ((np.cumsum(counts) - counts / 2) / len(level))[level]
        return ranks

    def scores(self) -> Floats:
        """The ranks on a scale that is nearly normal, and so spreads out the extremes."""
        ranks = self.ranks()
        return 4.91 * (ranks**0.14 - (1 - ranks) ** 0.14)

    def at(self, rows: Positions) -> Variable:
        """Row -1 is unknown."""
        return replace(self, values=np.where(rows < 0, np.nan, self.values[rows]))

    def by_group(self, group: Positions) -> Variable:
        """The members' mean score, or their commonest category."""
        known, values = ~np.isnan(self.values), np.full(group.max() + 1, np.nan)
        if self.categorical:
            pairs = np.column_stack([group[known], self.values[known].astype(int)])
            pairs, counts = np.unique(pairs, axis=0, return_counts=True)
            pairs = pairs[np.lexsort((-counts, pairs[:, 0]))]
            present, first = np.unique(pairs[:, 0], return_index=True)
            values[present] = pairs[first, 1]
        else:
            counts = np.bincount(group[known], minlength=len(values))
            sums = np.bincount(group[known], self.scores()[known], len(values))
            np.divide(sums, counts, out=values, where=counts > 0)
        return replace(self, values=values)


@dataclass(frozen=True)
class SideInfo:
    variables: list[Variable]
    notes: list[str]


def for_statistics(given: Any, names: Sequence[Hashable]) -> SideInfo:
    """A row for each of `names`."""
    table = _table(given)
    found = _by_name(table, names)
    if found is None:
        _require_positional(table, names)
        if len(table) != len(names):
            raise ValueError(f"side_info has {len(table)} rows for {len(names)} statistics")
        found = table, np.arange(len(names))
    return _informative(*_read(*found, "features"))


def for_groups(given: Any, features: Features, design: Design) -> SideInfo:
    """A row for each tested group, from one for each feature or each group."""
    table, names = _table(given), features.x.names
    found = _by_name(table, names)
    if found is None and design.labels and (found := _by_label(table, design.labels, features)):
        variables, notes = _read(*found, "groups")
    else:
        if found is None:
            _require_positional(table, names)
            if len(table) not in (len(names), features.width):
                groups = f" in {len(design.labels)} groups" if design.labels else ""
                raise ValueError(
                    f"side_info has {len(table)} rows for {len(names)} features{groups}"
                )
            whole = len(table) == features.width
            found = table, features.positions if whole else np.arange(len(table))
        variables, notes = _read(*found, "features")
        if design.group.max() + 1 < len(names):
            variables = [variable.by_group(design.group) for variable in variables]
    return _informative([variable.at(design.tested) for variable in variables], notes)


def _table(given: Any) -> Any:
    if isinstance(given, Mapping):
        import pandas as pd

        columns = any(np.ndim(value) for value in given.values())
        given = pd.DataFrame(given) if columns else pd.Series(given)
    elif not is_pandas(given) and np.ndim(given) == 1:
        # A list with text would otherwise turn its missing values into text too.
        numeric = np.asarray(given).dtype.kind in "biuf"
        given = np.reshape(given if numeric else np.array(given, object), (-1, 1))
    table = as_table(given, "side_info", "feature")
    if not 0 < table.shape[1] <= MAX_VARIABLES:
        raise ValueError(
            f"side_info must have a row for each feature and 1 to {MAX_VARIABLES} columns, "
            f"not the shape {table.shape}"
        )
    return table


def _by_name(table: Any, names: Sequence[Hashable]) -> tuple[pd.DataFrame, Positions] | None:
    """The table and each name's row, if its index or one of its text columns holds the names."""
    if not is_pandas(table):
        return None
    numbered = list(table.index) == list(range(len(table)))
    text = [j for j, dtype in enumerate(table.dtypes) if dtype.kind == "O"]
    for j in [*([] if numbered else [None]), *text]:
        labels = list(table.index if j is None else table.iloc[:, j])
        # A column of categories may share a few values with the names by chance.
        if j is not None and 2 * len(set(labels)) <= len(labels):
            continue
        rows = _rows_of(names, labels)
        if (rows >= 0).any():
            return table.iloc[:, [k for k in range(table.shape[1]) if k != j]], rows
    if numbered and all(isinstance(x, int | np.integer) and 0 <= x < len(table) for x in names):
        return table, np.array(names)
    return None


def _by_label(
    table: Any, labels: list[Hashable], features: Features
) -> tuple[Any, Positions] | None:
    """As `_by_name`, if the table has a row for each group and not for each feature."""
    fits_features = len(table) in (len(features.positions), features.width)
    if fits_features and (not is_pandas(table) or table.index.dtype.kind in "iu"):
        return None
    if (found := _by_name(table, labels)) or fits_features or len(table) != len(labels):
        return found
    if not all(type(a) is type(b) and a < b for a, b in pairwise(labels)):  # type: ignore[operator]
        raise ValueError(
            "side_info's rows may follow the groups' sorted labels or their order in X; "
            "pass a Series or data frame that is indexed by label"
        )
    _require_positional(table, labels)
    return table, np.arange(len(table))


def _rows_of(names: Sequence[Hashable], labels: list[Hashable]) -> Positions:
    """Each name's place among the labels, in any letter case if that is unambiguous; or -1."""
    wanted, present = ([str(x).strip() for x in part] for part in (names, labels))
    if len({name.casefold() for name in wanted}) == len(set(wanted)):
        exact, spelling = set(present), {name.casefold(): name for name in wanted}
        spelling = {key: name for key, name in spelling.items() if name not in exact}
        present = [spelling.get(label.casefold(), label) for label in present]
    counts, row = Counter(present), {label: k for k, label in enumerate(present)}
    if repeated := [name for name in wanted if counts[name] > 1]:
        raise ValueError(f"side_info has more than one row for {listing(repeated)}")
    return np.array([row.get(name, -1) for name in wanted])


def _require_positional(table: Any, names: Sequence[Hashable]) -> None:
    if not is_pandas(table):
        return
    if table.index.dtype.kind in "iu":
        if not table.index.is_monotonic_increasing:
            raise ValueError(
                "side_info's rows are numbered out of order; index it by feature name, or pass "
                "side_info.sort_index() or side_info.to_numpy()"
            )
    elif list(names) != default_names(len(names)) or len(table) != len(names):
        raise ValueError(
            f"side_info's rows are named {listing(table.index, 3)}, "
            f"and none of them is a feature: those are {listing(names, 3)}"
        )


def _read(table: Any, rows: Positions, unit: str) -> tuple[list[Variable], list[str]]:
    used, variables = np.unique(rows[rows >= 0]), []
    table = table.iloc[used] if is_pandas(table) else table[used]
    rows = np.where(rows < 0, -1, np.searchsorted(used, rows))
    for j in range(table.shape[1]):
        if is_pandas(table):
            name = table.columns[j]
            values, levels = decode(table.iloc[:, j], f"column {name!r} of side_info")
            if levels is not None and len(levels) == len(values) > 2:
                raise ValueError(
                    f"column {name!r} of side_info has another label in each row, and isn't the "
                    f"features' names: it holds {listing(levels, 3)}. Drop or correct it"
                )
        else:
            name, values, levels = j, table[:, j].astype(float), None
        variables.append(Variable(name, values, levels is not None).at(rows))
    absent = int(np.sum(rows < 0))
    return variables, [f"side_info has no row for {absent} of {len(rows)} {unit}."] * bool(absent)


def _informative(variables: list[Variable], notes: list[str]) -> SideInfo:
    varies = [len(np.unique(variable.values)) > 1 for variable in variables]
    if not any(varies):
        notes = [*notes, "side_info is the same for every feature, so it has no effect."]
    return SideInfo([v for v, useful in zip(variables, varies, strict=True) if useful], notes)
