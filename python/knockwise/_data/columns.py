"""From a user's array or data frame to numeric columns."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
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
_ID_NAME = re.compile(
    r"(?i:(.*[ _.-]|sample|pat|patient|u?subj|subject|[ie])?id|index|row|mrn|no\.|Unnamed: 0"
    r"|\.\.\.1|(patient|subject|participant|sample)[ _.]?(no|number)?)|.*[a-z]I[Dd]"
)
_DATE_LIKE = re.compile(r"\d+[-/:.]\d+[-/:.]\d+.*")


@dataclass(frozen=True)
class Columns:
    """Features as finite numbers. A text feature has a column for each level but its first."""

    values: Floats
    #: For each column, its feature's position in `names`.
    feature: Positions
    names: list[Hashable]
    #: The features that hold text, and the features that only label the rows.
    categorical: list[int]
    identifiers: list[int]
    #: Packed calls take the place of `values`, which then has no columns.
    calls: Calls | None = None


def numeric_columns(
    table: Any,
    what: str,
    rows: Mask | None = None,
    missing: bool = False,
    row_numbers: bool = False,
) -> Columns:
    """Encodes the chosen rows of a result of `as_table`.

    With `missing`, numbers stay as given. With `row_numbers`, those are no identifiers.
    """
    whole = table
    if isinstance(table, Calls):
        return packed_columns(table if rows is None or rows.all() else table.individuals(rows))
    framed, (height, width) = is_pandas(table), table.shape
    require_memory((2 if missing else 17) * height * width, f"{height:,} rows of {width:,} columns")
    names = list(table.columns) if framed else default_names(table.shape[1])
    labels = table.index if framed else np.arange(len(table))
    if rows is not None and not rows.all():
        table, labels = table[rows], labels[rows]

    blocks: dict[int, Floats] = {}
    categorical, identifiers = [], []
    for j, dtype in enumerate(table.dtypes if framed else ()):
        if not (missing or row_numbers) and _numbers_the_rows(whole, j, names[j], dtype.kind):
            blocks[j] = np.zeros((len(table), 1))
            identifiers.append(j)
        elif dtype.kind not in "biuf":
            values, levels = decode(table.iloc[:, j], f"column {names[j]!r} of {what}")
            blocks[j] = values[:, None]
            if levels is not None and (missing or not np.isnan(values).any()):
                categorical.append(j)
                if len(levels) > max(2, len(values) / 2):
                    identifiers.append(j)
                shown = 1 if j in identifiers else len(levels)
                # A column of zeros stands in for a feature with nothing to test.
                require_memory(9 * shown * len(values), f"the levels of column {names[j]!r}")
                blocks[j] = 1.0 * (blocks[j] == (np.arange(1, shown) if shown > 1 else -1))

    feature = np.repeat(
        np.arange(len(names)), [blocks[j].shape[1] if j in blocks else 1 for j in range(len(names))]
    )
    values = _stack(table, blocks, feature) if framed else table
    if missing:
        return Columns(values, feature, names, categorical, identifiers)
    values = np.require(values, float, ["A", "F" if values.flags.f_contiguous else "C"])
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        fault = "a missing value (NaN)" if np.isnan(values[row, column]) else "an infinite value"
        raise ValueError(
            f"column {names[feature[column]]!r} of {what} has {fault} in row {labels[row]}; "
            "drop or fill in such values first"
        )
    return Columns(values, feature, names, categorical, identifiers)


def _numbers_the_rows(frame: pd.DataFrame, j: int, name: Hashable, kind: str) -> bool:
    """Says whether a column only numbers the rows. Sorted by y, it would be selected."""
    named = kind in "iuf" and _ID_NAME.fullmatch(str(name))
    if not named and (kind not in "iu" or len(frame) < 10):
        return False
    values = frame.iloc[:, j].to_numpy(float, na_value=np.nan)
    if not named:
        return bool((np.diff(values) == 1).all())
    return bool((values == np.round(values)).all()) and len(np.unique(values)) == len(values)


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
    coded = series.cat.remove_unused_categories().cat
    return np.where(coded.codes < 0, np.nan, coded.codes), list(coded.categories)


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
