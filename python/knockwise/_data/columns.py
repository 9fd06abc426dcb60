"""From a user's array or data frame to numeric columns."""

import re
import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.calls import Calls
from .._base.frames import default_names, is_pandas
from .._base.memory import require_memory
from .._base.types import Floats, Mask, Positions

if TYPE_CHECKING:
    import pandas as pd

# Digits with the marks of currencies, percentages, units and other countries' separators.
_NUMBER_LIKE = re.compile(r"[^\w]*\d[\d\W]*([eE][-+]?\d+)?|[-+]?\d*\.\d+ ?[^\d]+")
_WITH_UNIT = re.compile(r"[-+]?\d+ [^\d]+")
#: Labels such as <40, 40-50, 60+, (50, 60] and 3a, which are categories if they are few.
_BAND = re.compile(r"[<>\u2264\u2265]=? ?\d+|\d+(\+|[a-zA-Z]| ?[-\u2013] ?\d+)|[(\[].+, .+[)\]]")
_FEW = 12
#: From so many rows on, a level needs a few of them; and a feature has at most so many levels.
_LEAST_TO_POOL, _LEAST_IN_LEVEL, _MOST_LEVELS = 20, 3, 100
_CLUSTER_NAME = re.compile(
    r"(?i:(.*[ _.-]|sample|pat|patient|u?subj|subject|[iefp])?id|mrn"
    r"|(patient|subject|participant|individual|person)[ _.]?(no|number)?)|.*[a-z]I[Dd]"
)
#: With few values, a column of such a name may be a feature.
_UNIT_NAME = re.compile(
    r"animal|mouse|rat|donor|family|household|litter|cage|site|cent(re|er)|hospital|clinic|school",
    re.I,
)
_ID_NAME = re.compile(
    rf"{_CLUSTER_NAME.pattern}|(?i:index|row|no\.|Unnamed: 0|\.\.\.1|sample[ _.]?(no|number)?)"
)
_GENOTYPE = re.compile(r"(?:([a-z])/?\1)+", re.I)
_MEASURE_NAME = re.compile(r"year|month|week|day|hour|minute|time|dose|\bage\b", re.I)
_DATE_LIKE = re.compile(r"\d+[-/:.]\d+[-/:.]\d+.*")


@dataclass(frozen=True)
class Columns:
    """Features as numbers. A text feature has a column for each level but its first."""

    values: Floats
    #: For each column, its feature's position in `names`.
    feature: Positions
    names: list[Hashable]
    #: The features that hold text, and the features that only label the rows.
    categorical: list[int]
    identifiers: list[int]
    #: Packed calls take the place of `values`, which then has no columns.
    calls: Calls | None = None
    #: The text features whose rare levels were pooled, and a composition's reference.
    pooled: Sequence[int] = ()
    reference: int | None = None
    #: For each text feature, its first level and then those of its columns.
    levels: Mapping[int, list[str]] = field(default_factory=dict)
    #: The features that were replaced by logarithms.
    logged: Sequence[int] = ()

    def named(self, features: Mask) -> list[Hashable]:
        return [self.names[j] for j in np.flatnonzero(features)]

    def rare(self) -> Mask:
        """Marks the features in which all rows agree but one or two."""
        rare = np.zeros(len(self.feature), bool)
        if len(self.values) >= _LEAST_TO_POOL:
            # The commonest value is then the median of any five.
            head = np.sort(self.values[:5], axis=0)
            alike = np.flatnonzero(np.sum(np.diff(head, axis=0) > 0, axis=0) <= 2)
            own = np.ma.masked_invalid(self.values[:, alike])
            differ = (own != np.ma.median(own[:64], axis=0)).filled(False).sum(axis=0)
            rare[alike] = (differ > 0) & (differ < _LEAST_IN_LEVEL)
        return np.bincount(self.feature, ~rare) == 0


def numeric_columns(
    table: Any,
    what: str,
    rows: Mask | None = None,
    missing: str = "refuse",
    tested: bool = True,
) -> Columns:
    """Encodes the chosen rows of a result of `as_table`.

    `missing` is "refuse", "keep" as NaN, or "as given", which leaves all numbers unchecked.
    Only `tested` columns have their rare levels pooled, or are identifiers by their numbers.
    """
    whole, raw = table, missing == "as given"
    if isinstance(table, Calls):
        return packed_columns(table if rows is None or rows.all() else table.individuals(rows))
    framed, (height, width) = is_pandas(table), table.shape
    require_memory((2 if raw else 17) * height * width, f"{height:,} rows of {width:,} columns")
    names = list(table.columns) if framed else default_names(table.shape[1])
    labels = table.index if framed else np.arange(len(table))
    if rows is not None and not rows.all():
        table, labels = table[rows], labels[rows]

    blocks: dict[int, Floats] = {}
    categorical, identifiers, pooled, named = [], [], [], {}
    for j, dtype in enumerate(table.dtypes if framed else ()):
        if tested and not raw and _numbers_the_rows(whole, j, names[j], dtype.kind):
            blocks[j] = np.zeros((len(table), 1))
            identifiers.append(j)
        elif dtype.kind not in "biuf":
            values, levels = decode(table.iloc[:, j], f"column {names[j]!r} of {what}")
            blocks[j] = values[:, None]
            if levels is None:
                continue
            categorical.append(j)
            counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=len(levels))
            level = np.arange(len(levels))
            if _labels_the_rows(counts, names[j] if tested else None):
                identifiers.append(j)
                level, values = 0 * level, np.nan_to_num(values)
            elif tested and (level := _pooled(counts)).max(initial=0) + 1 < len(levels):
                pooled.append(j)
            blocks[j] = _indicators(values, level, names[j])
            if level.any():
                named[j] = _level_names(levels, level, counts)

    feature = np.repeat(
        np.arange(len(names)), [blocks[j].shape[1] if j in blocks else 1 for j in range(len(names))]
    )
    values = _stack(table, blocks, feature) if framed else table
    if raw:
        return Columns(values, feature, names, categorical, identifiers)
    values = np.require(values, float, ["A", "F" if values.flags.f_contiguous else "C"])
    if (wrong := np.isinf(values) if missing == "keep" else ~np.isfinite(values)).any():
        row, column = np.argwhere(wrong)[0]
        where = f"column {names[feature[column]]!r} of {what} has"
        if np.isinf(values[row, column]):
            raise ValueError(f"{where} an infinite value in row {labels[row]}; correct or empty it")
        raise ValueError(
            f"{where} a missing value (NaN) in row {labels[row]}; only selection and intervals "
            "with an estimated covariance fill those in"
        )
    return Columns(values, feature, names, categorical, identifiers, pooled=pooled, levels=named)


def _labels_the_rows(counts: Positions, name: Hashable | None) -> bool:
    """Says whether text with levels of these sizes names rows or clusters, and is no feature."""
    rows = counts.sum()
    if len(counts) > max(2, rows / 2):
        return True
    if name is None or len(counts) < 3:
        return False
    effective = rows**2 / np.sum(counts**2)
    named = len(counts) >= (_least_clusters(name) or np.inf)
    return bool(named or effective > np.clip(rows / 10, 30, 80))


def _least_clusters(name: Hashable) -> int | None:
    """Returns how many values make a column of this name an identifier, if any number does."""
    return (
        3 if _CLUSTER_NAME.fullmatch(str(name)) else 20 if _UNIT_NAME.fullmatch(str(name)) else None
    )


def identifies(frame: pd.DataFrame, j: int) -> bool:
    """Says whether a column of numbers names the rows or their clusters."""
    kind = frame.dtypes.iloc[j].kind
    return _least_clusters(frame.columns[j]) is not None and _numbers_the_rows(
        frame, j, frame.columns[j], kind
    )


def _pooled(counts: Positions) -> Positions:
    """Returns each level's new number. The rare ones share one, or else join the commonest."""
    order = np.argsort(-counts, kind="stable")
    rare = (counts < _LEAST_IN_LEVEL) | np.isin(range(len(counts)), order[_MOST_LEVELS - 1 :])
    level = np.arange(len(counts))
    if counts.sum() >= _LEAST_TO_POOL and rare.any() and len(counts) > 2:
        level[rare] = len(counts) if counts[rare].sum() >= _LEAST_IN_LEVEL else order[0]
    return np.unique(level, return_inverse=True)[1]


def _level_names(levels: list[Any], level: Positions, counts: Positions) -> list[str]:
    """Names each pooled level by its commonest member."""
    order = np.lexsort((-counts, level))
    _, firsts, sizes = np.unique(level[order], return_index=True, return_counts=True)
    return [
        f"{levels[order[first]]}{' and rarer levels' * int(size > 1)}"
        for first, size in zip(firsts, sizes, strict=True)
    ]


def _indicators(codes: Floats, level: Positions, name: Hashable) -> Floats:
    """Returns a column for each level but the first, or one of zeros. Missing rows stay NaN."""
    count, seen = int(level.max(initial=1)), ~np.isnan(codes)
    require_memory(18 * count * len(codes), f"the levels of column {name!r}")
    columns = np.full((len(codes), count), np.nan)
    columns[seen] = level[codes[seen].astype(int), None] == np.arange(1, count + 1)
    return columns


def _numbers_the_rows(frame: pd.DataFrame, j: int, name: Hashable, kind: str) -> bool:
    """Says whether a column only numbers the rows or their clusters."""
    named = kind in "iuf" and (_ID_NAME.fullmatch(str(name)) or _least_clusters(name))
    if not named and (kind not in "iu" or len(frame) < 10):
        return False
    values = frame.iloc[:, j].to_numpy(float, na_value=np.nan)
    if not named:
        measured = _MEASURE_NAME.search(str(name)) or 1700 < values[0] < 2200
        return not measured and bool((np.diff(values) == 1).all())
    seen = values[~np.isnan(values)]
    least = _least_clusters(name) or len(values)
    return bool((seen == np.round(seen)).all()) and len(np.unique(seen)) >= least


def packed_columns(calls: Calls) -> Columns:
    names = list(calls.names or default_names(calls.shape[1]))
    return Columns(np.empty((calls.rows, 0)), np.arange(len(names)), names, [], [], calls)


def _stack(frame: pd.DataFrame, blocks: dict[int, Floats], feature: Positions) -> Floats:
    plain = ~np.isin(feature, list(blocks))
    numbers = frame.iloc[:, feature[plain]].to_numpy(dtype=float, na_value=np.nan)
    if not blocks:
        return numbers
    values = np.empty((len(frame), len(feature)), order="F")
    values[:, plain] = numbers
    for j, block in blocks.items():
        values[:, feature == j] = block
    return values


class Ordered(list[Any]):
    """Levels whose order has a meaning."""


def decode(series: pd.Series[Any], what: str) -> tuple[Floats, list[Any] | None]:
    """Numbers and no levels, or codes into the levels. A missing value is NaN in both."""
    import pandas as pd

    if series.dtype.kind in "biuf":
        return series.to_numpy(dtype=float, na_value=np.nan), None
    if series.dtype.kind in "cmM":
        raise ValueError(f"{what} has the type {series.dtype}; convert it to real numbers")
    if not isinstance(series.dtype, pd.CategoricalDtype):
        text = series.astype("string").str.strip().replace("", None)
        numbers = pd.to_numeric(text, errors="coerce")
        unread = text[numbers.isna() & text.notna()]
        if unread.empty:
            return numbers.to_numpy(dtype=float, na_value=np.nan), None
        _refuse_mistyped_numbers(text.dropna(), unread, what)
        series = text.astype("category")
    series = series.cat.remove_unused_categories()
    if not series.cat.ordered:
        series = _one_spelling(series)
    coded = series.cat
    levels = Ordered(coded.categories) if coded.ordered else list(coded.categories)
    return np.where(coded.codes < 0, np.nan, coded.codes), levels


def _one_spelling(series: pd.Series[Any]) -> pd.Series[Any]:
    """Gives levels that differ only in letter case, spaces or Unicode form their commonest form."""
    levels = series.value_counts().index
    keys = [" ".join(unicodedata.normalize("NFKC", str(level)).split()) for level in levels]
    # Case is all that tells alleles and genotypes apart, such as AA, Aa and aa.
    if len(set(map(str.casefold, keys))) > 1:
        keys = [key if _GENOTYPE.fullmatch(key) else key.casefold() for key in keys]
    if len(set(keys)) == len(keys):
        return series
    spelling: dict[str, Any] = {}
    same = {level: spelling.setdefault(key, level) for level, key in zip(levels, keys, strict=True)}
    return series.astype(object).map(same).astype("category")


def _refuse_mistyped_numbers(text: pd.Series[Any], unread: pd.Series[Any], what: str) -> None:
    """Refuses numbers with a flaw, which would silently be taken for categories."""
    if 2 * sum(bool(_DATE_LIKE.fullmatch(value)) for value in unread) > len(text):
        raise ValueError(
            f"{what} holds dates or times, such as {unread.iloc[0]!r}; drop or convert it"
        )
    few = text.nunique() <= min(_FEW, len(text) / 2)
    if few and all(_BAND.fullmatch(value) for value in unread.unique()):
        return
    alike = sum(
        bool(_NUMBER_LIKE.fullmatch(v) or (not few and _WITH_UNIT.fullmatch(v))) for v in unread
    )
    if 2 * (len(text) - len(unread) + alike) > len(text):
        raise ValueError(
            f"{what} looks numeric, but {unread.iloc[0]!r} in row {unread.index[0]} is not a plain "
            "number; correct it, or give the column labels that aren't numbers"
        )
