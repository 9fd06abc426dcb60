"""The kinds of table that users pass."""

from collections import Counter
from collections.abc import Sequence
from copy import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .._base.arguments import listing
from .delimited import HEAD, MISSING, Header, cells_of, headers_of, is_number, is_shifted, parse
from .lines import PARQUET, read_lines, read_parquet

if TYPE_CHECKING:
    import pandas as pd

_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average", "median", "sd")


def read_table(
    path: str | PathLike[str],
    target: str | None = None,
    *,
    id_column: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Reads a table as the command line does: delimited text, compressed or not, Excel or Parquet.

    Parameters
    ----------
    path
        The file.
    target
        A column that it must have. This helps to find the header under a title, and the sheet.
    id_column
        The column that names the rows, and becomes the index. By default that is the line number.
        Rows that share an ID are taken as a cluster.
    sheet
        Of a workbook.
    """
    import pandas as pd

    file = Path(path)
    if file.suffix.lower() in PARQUET and sheet is None:
        frame = read_parquet(file)
        frame = frame.reset_index() if id_column and any(frame.index.names) else frame
    else:
        lines = read_lines(file, sheet, target)
        header = _find_header(lines[:HEAD], target, file)
        names = header.columns
        text = [] if id_column is None else [names.index(column_named(id_column, names))]
        frame = parse(lines, header, file, text)
        _refuse_totals(frame, file)
        frame = frame.iloc[:, 1:] if names[0] == "" else frame
    if id_column is None:
        return frame
    ids = frame.pop(column_named(id_column, list(frame.columns)))
    known = ids.notna() & ~ids.isin(MISSING)
    frame.index = pd.Index(ids.astype(object).where(known, frame.index.map("line {}".format)))
    return frame


def _refuse_totals(frame: pd.DataFrame, path: Path) -> None:
    """Refuses a last row of sums or means, which would pass for one more sample."""
    if len(frame) < 4:
        return
    last, numbers = frame.iloc[-1], frame.select_dtypes("number").to_numpy(float)
    with np.errstate(all="ignore"):
        sums = np.isclose(np.nansum(numbers[:-1], axis=0), numbers[-1], rtol=1e-4, atol=0)
    summed = np.sum(sums & (numbers[-1] != 0)) >= max(2, 0.7 * len(sums))
    label = str(last.iloc[0]).strip(" :").casefold()
    if summed or (label in _SUMMARIES and frame.iloc[:, 0].eq(last.iloc[0]).sum() == 1):
        raise ValueError(f"line {last.name} of {path} sums up the rows above it; delete it")


def _find_header(lines: list[str], target: str | None, path: Path) -> Header:
    """Returns the first header that holds the target's name."""
    widest: list[str] = []
    for header in headers_of(lines):
        if target is None:
            if all(map(is_number, header.names)):
                raise ValueError(f"{path} needs a header: line {header.line + 1} holds numbers")
            return header
        if target.strip().casefold() in map(str.casefold, header.names):
            return header
        widest = widest or header.names
    if widest:
        raise ValueError(f"{path} has no column {target!r}; its columns are {listing(widest)}")
    raise ValueError(
        f"{path} holds no table: it needs a header, then rows of as many "
        "values, separated by commas, semicolons, tabs or spaces"
    )


def read_rows_named(path: Path, names: Sequence[str]) -> pd.DataFrame:
    """A table in which one column holds some of `names`, indexed by that column."""
    lines, wanted = read_lines(path), {name.casefold() for name in names}
    for header in headers_of(lines[:HEAD]):
        rows = (cells_of(line, header.separator) for line in lines[header.line + 1 :])
        found = Counter(
            j for row in rows for j, cell in enumerate(row) if cell.casefold() in wanted
        )
        if found:
            if (key := found.most_common(1)[0][0]) >= header.width:
                continue
            if "".join(header.names[key : key + 1]).casefold() in wanted and not is_shifted(header):
                raise ValueError(f"{path} needs a header: line {header.line + 1} holds a feature")
            frame = parse(lines, header, path, [key])
            if key >= frame.shape[1]:
                continue
            label = frame.iloc[:, key]
            return frame.drop(columns=list({"", label.name}), errors="ignore").set_axis(
                label.tolist()
            )
    raise ValueError(
        f"{path} needs a header, then a row for each feature with its name and what is known of "
        f"it. No row holds one of the names {listing(names, 3)}"
    )


def read_identified(
    path: Path, individual: Sequence[str], family: Sequence[str], known: set[str], stem: str
) -> pd.DataFrame:
    """A table with a column of IDs. As in PLINK, it may have no header, and start with one or two.

    Then the other columns are named `stem` and a number.
    """
    lines = read_lines(path)
    headers = list(headers_of(lines[:HEAD]))
    for header in headers:
        names = [name.casefold() for name in header.columns]
        if set(names) & set(individual):
            text = [j for j, name in enumerate(names) if name in (*individual, *family)]
            return parse(lines, header, path, text).drop(columns="", errors="ignore")
    for header in (own for own in headers if len(own.names) > 2 and not any(lines[: own.line])):
        seconds = ("".join(cells_of(line, header.separator)[1:2]) for line in lines)
        numbers = all(map(is_number, header.names[2:]))
        if header.names[1] in known or (numbers and not known.isdisjoint(seconds)):
            names = ["FID", "IID", *(f"{stem}{j + 1}" for j in range(len(header.names) - 2))]
            return parse(lines, replace(header, line=header.line - 1, names=names), path, [0, 1])
    for header in (own for own in headers if own.names[0] in known and own.line == 0):
        names = ["IID", *(f"{stem}{j}" for j in range(1, len(header.names)))]
        return parse(lines, replace(header, line=-1, names=names), path, [0])
    raise ValueError(f"{path} needs a header with the column IID, and rows of as many values")


def column_named(name: str, names: Sequence[str]) -> str:
    """The column that the user means, in any letter case if only one matches."""
    if name in names:
        return name
    alike = [other for other in names if other.casefold() == name.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    raise ValueError(
        f"no single column is named {name!r}; the columns are {listing(alike or names)}"
    )
