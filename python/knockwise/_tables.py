"""Reading and writing delimited text."""

from __future__ import annotations

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ._arguments import listing

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ("\t", ";", ",", "|", " ")
#: The header must be among the first lines, and the number format shows in those after it.
_HEAD = 50
#: "None" isn't among them, since it is a usual level of a factor.
_MISSING = ["", ".", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"]


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    names: list[str]
    #: The first rows under it.
    rows: list[list[str]]


def read_table(path: Path, target: str) -> pd.DataFrame:
    """The table whose header names `target`. Its index is each row's line number in the file."""
    import pandas as pd

    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} isn't UTF-8 text; save it as 'CSV UTF-8'") from None
    lines = text.split("\n")
    header = _find_header(lines[:_HEAD], target, path)
    if repeated := [name for name, n in Counter(header.names).items() if name and n > 1]:
        raise ValueError(f"{path} has more than one column named {listing(repeated)}")
    # R writes no header over its row names.
    names = [""] * (max(map(len, header.rows)) > len(header.names) and _labelled(header))
    names += header.names
    try:
        frame = pd.read_csv(
            io.StringIO("\n".join(lines[header.line + 1 :])),
            sep=r"\s+" if header.separator == " " else header.separator,
            decimal=_decimal_mark(header),
            header=None,
            names=range(len(names) + 1),
            na_values=_MISSING,
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        where = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) + header.line + 1), str(error))
        raise ValueError(f"{path} has rows that don't fit its header: {where.strip()}") from None
    if not isinstance(frame.index, pd.RangeIndex):
        raise ValueError(
            f"{path} has more values in line {header.line + 2} than names in its header"
        )
    frame.index += header.line + 2
    frame = frame.dropna(how="all")
    # An unnamed first column holds row labels. Any other must be empty.
    for j, name in enumerate([*names, ""]):
        if j > 0 and not name and (line := frame[j].first_valid_index()) is not None:
            raise ValueError(f"{path} has a value in line {line!s}, column {j + 1}, under no name")
    named = [j for j, name in enumerate(names) if name]
    return frame[named].set_axis([names[j] for j in named], axis=1)


def column_named(name: str, names: Sequence[str]) -> str:
    """The column that the user means, in any letter case if only one matches."""
    alike = [other for other in names if other.casefold() == name.strip().casefold()]
    if name in names or len(alike) == 1:
        return name if name in names else alike[0]
    raise ValueError(
        f"no single column is named {name!r}; the columns are {listing(alike or names)}"
    )


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # One enormous cell, so this isn't the separator.
        return []
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _find_header(lines: list[str], target: str, path: Path) -> _Header:
    """The first line that holds the target's name and is as wide as the rows under it."""
    wanted = target.strip().casefold()
    widest: list[str] = []
    for separator in _SEPARATORS:
        if not any(separator in line for line in lines):
            continue
        table = [_cells(line, separator) for line in lines]
        for number, names in enumerate(table):
            rows = [row for row in table[number + 1 :] if row]
            if len(names) < 2 or not rows:
                continue
            width = Counter(map(len, rows)).most_common(1)[0][0]
            if abs(width - len(names)) <= 1:
                if wanted in map(str.casefold, names):
                    return _Header(number, separator, names, rows)
                widest = widest or names
    if widest:
        raise ValueError(f"{path} has no column {target!r}; its columns are {listing(widest)}")
    raise ValueError(
        f"{path} holds no table: it needs a header that names {target!r}, then rows of as many "
        "values, separated by commas, semicolons, tabs or spaces"
    )


def _labelled(header: _Header) -> bool:
    """Whether each row starts with a label of its own, one cell before the named columns."""
    labels = {row[0] for row in header.rows}
    longer = sum(len(row) > len(header.names) for row in header.rows)
    is_measure = any(re.fullmatch(r"-?\d*[.,]\d+", label) for label in labels)
    return 2 * longer > len(header.rows) and len(labels) == len(header.rows) and not is_measure


def _decimal_mark(header: _Header) -> str:
    """A comma only where it can't be a thousands separator. Other columns with one are refused."""
    cells = [cell for row in header.rows for cell in row]
    commas = [
        cell for cell in cells if "," in cell and re.fullmatch(r"[-+]?\d*,\d+([eE].*)?", cell)
    ]
    if all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for cell in commas):
        return "."
    return "." if header.separator == "," else ","


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Writes CSV, or nothing. Text that a spreadsheet would run as a formula gets an apostrophe."""

    def as_text(cell: object) -> object:
        risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if risky else cell

    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        frame.map(as_text).to_csv(partial, index=False)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
