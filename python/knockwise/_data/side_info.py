"""Side information: from what the user passed to a few variables with a value for each group."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from copy import replace
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import listing
from .._base.frames import as_table, default_names, is_pandas, native
from .._base.ranks import midranks
from .._base.types import Floats, Positions
from .columns import decode
from .predictors import Predictors

if TYPE_CHECKING:
    import pandas as pd

MAX_VARIABLES = 200
_FEW = 60


@dataclass(frozen=True)
class Variable:
    #: Numbers, or whole codes of categories. NaN where it is unknown.
    values: Floats
    categorical: bool
    name: Hashable = None
    #: The categories' labels.
    levels: tuple[str, ...] = ()
    #: Whether the values are groups' mean scores, and no longer in the user's units.
    is_averaged: bool = False

    def ranks(self) -> Floats:
        """Returns the ranks among the known values."""
        known, ranks = ~np.isnan(self.values), np.full(len(self.values), np.nan)
        ranks[known] = midranks(self.values[known])
        return ranks

    def scores(self) -> Floats:
        """The ranks on a scale that is nearly normal, and so spreads out the extremes."""
        ranks = self.ranks()
        return 4.91 * (ranks**0.14 - (1 - ranks) ** 0.14)

    def at(self, rows: Positions) -> Variable:
        """Returns the variable at these rows, of which -1 is unknown."""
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
        return replace(self, values=values, is_averaged=not self.categorical)


@dataclass(frozen=True)
class SideInfo:
    variables: list[Variable]
    notes: list[str]


@dataclass(frozen=True)
class _Match:
    table: Any
    #: The table's row for each feature or group, or -1.
    rows: Positions
    unit: str
    notes: tuple[str, ...] = ()


def for_statistics(given: Any, names: Sequence[Hashable]) -> SideInfo:
    """A row for each of `names`."""
    table = _table(given, names)
    return _informative(*_read(_by_name(table, names) or _in_order(table, names, "statistics")))


def for_groups(given: Any, grouping: Predictors) -> SideInfo:
    """A row for each tested group, from one for each feature or each group."""
    features = grouping.features
    names, labels = features.x.names, grouping.labels or []
    table = _table(given, [*names, *labels])
    fits = len(table) in (len(names), features.width)
    match = _by_name(table, names)
    # Numbers name features and groups alike, so then the number of rows decides.
    if labels and (not match or _are_numbers(names)) and not (fits and _are_numbers(labels)):
        match = _by_name(table, labels, "groups") or match
    if not match and labels and not fits and len(table) == len(labels):
        if not all(type(a) is type(b) and a < b for a, b in pairwise(labels)):  # type: ignore[operator]
            raise ValueError(
                "side_info's rows may follow the groups' sorted labels or their order in X; "
                "pass a Series or data frame that is indexed by label"
            )
        match = _in_order(table, labels, "groups")
    if not match:
        rows = features.positions if len(table) == features.width else slice(None)
        match = _in_order(table.iloc[rows] if is_pandas(table) else table[rows], names, "features")
    variables, notes = _read(match)
    if match.unit == "features" and grouping.count < len(names):
        variables = [variable.by_group(grouping.group) for variable in variables]
    return _informative([variable.at(grouping.tested) for variable in variables], notes)


def _table(given: Any, names: Sequence[Hashable]) -> Any:
    if isinstance(given := native(given), Mapping):
        import pandas as pd

        by_row = not set(given).isdisjoint(names) or not any(map(np.ndim, given.values()))
        given = pd.DataFrame.from_dict(dict(given), orient="index" if by_row else "columns")
    elif isinstance(given, set | frozenset):
        return _table(sorted(given, key=str), names)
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


def _are_numbers(names: Sequence[Hashable]) -> bool:
    return all(isinstance(name, int | np.integer) for name in names)


def _are_made_up(names: Sequence[Hashable]) -> bool:
    """Whether they only count the columns, from 0."""
    return list(names) in (default_names(len(names)), list(range(len(names))))


def _by_name(table: Any, names: Sequence[Hashable], unit: str = "features") -> _Match | None:
    """Returns the match by name, if the table's index or one of its columns holds the names."""
    if not is_pandas(table):
        return None
    made_up, width = _are_made_up(names), table.shape[1]
    numbered = list(table.index) == list(range(len(table)))
    kinds = "O" if width == 1 or (made_up and unit == "features") else "Oiu"
    columns = [j for j, dtype in enumerate(table.dtypes) if dtype.kind in kinds]
    for j in [*([] if numbered else [None]), *columns]:
        labels = list(table.index if j is None else table.iloc[:, j])
        # Categories and counts may share a few values with the names by chance.
        if j is not None and 2 * len(set(labels)) <= len(labels):
            continue
        rows = _rows_of(names, labels)
        # So may labels that count from 1, with names that count from 0.
        least = len(labels) if made_up else 0.0
        if not made_up and _are_numbers(labels):
            least = min(len(labels), len(names)) / 2
        if np.sum(rows >= 0) >= max(1, least):
            rest = table.iloc[:, [k for k in range(width) if k != j]]
            return _Match(rest if rest.shape[1] else np.ones((len(rest), 1)), rows, unit)
    if numbered and _are_numbers(names) and set(names) <= set(range(len(table))):
        return _Match(table, np.array(names), unit)
    return None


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


def _in_order(table: Any, names: Sequence[Hashable], unit: str) -> _Match:
    labelled = is_pandas(table) and table.index.dtype.kind not in "iu"
    if labelled and not (_are_made_up(names) and len(table) == len(names)):
        raise ValueError(
            f"side_info's rows are named {listing(table.index, 3)}, "
            f"which doesn't match the {unit}: those are {listing(names, 3)}"
        )
    if len(table) != len(names):
        raise ValueError(f"side_info has {len(table)} rows for {len(names)} {unit}")
    if is_pandas(table) and not labelled and not table.index.is_monotonic_increasing:
        raise ValueError(
            "side_info's rows are numbered out of order; index it by name, or pass "
            "side_info.sort_index() or side_info.to_numpy()"
        )
    note = f"The {unit} have no names, so side_info's rows were paired with them in order."
    return _Match(table, np.arange(len(names)), unit, (note,) if labelled else ())


def _read(match: _Match) -> tuple[list[Variable], list[str]]:
    used, variables = np.unique(match.rows[match.rows >= 0]), []
    rows = np.where(match.rows < 0, -1, np.searchsorted(used, match.rows))
    for j in range(match.table.shape[1]):
        if is_pandas(match.table):
            variable = _variable(match.table.iloc[used, j])
        else:
            variable = Variable(match.table[used, j].astype(float), False)
        variables.append(variable.at(rows))
    absent = int(np.sum(rows < 0))
    note = f"side_info has no row for {absent} of {len(rows)} {match.unit}."
    return variables, [*match.notes, note] if absent else list(match.notes)


def _variable(column: pd.Series[Any]) -> Variable:
    what = f"column {column.name!r} of side_info"
    try:
        values, levels = decode(column, what)
    except ValueError:
        # A few labels of which most are numbers, as chromosomes are.
        if column.nunique() > min(_FEW, len(column) / 2):
            raise
        values, levels = decode(column.astype("string").astype("category"), what)
    if levels is not None and len(levels) == len(values) > 2:
        raise ValueError(
            f"{what} has another label in each row, and isn't the features' names: it holds "
            f"{listing(levels, 3)}. Drop or correct it"
        )
    return Variable(values, levels is not None, column.name, tuple(map(str, levels or ())))


def _informative(variables: list[Variable], notes: list[str]) -> SideInfo:
    varies = [len(np.unique(variable.values)) > 1 for variable in variables]
    if not any(varies):
        notes = [*notes, "side_info is the same for every feature, so it has no effect."]
    return SideInfo([v for v, useful in zip(variables, varies, strict=True) if useful], notes)
