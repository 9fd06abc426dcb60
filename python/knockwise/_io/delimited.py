"""Delimited text as people save it: finding its header, and parsing the rows under it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._base.arguments import listing

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ("\t", ";", ",", "|", " ")
#: The header must be among the first lines, and the number format shows in those after it.
HEAD = 50
MAX_COLUMNS = 250_000
#: "None" isn't among them, since it is a usual level of a factor.
MISSING = ["", ".", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null"]
MISSING += ["#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"]


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    names: list[str]
    #: The first rows under it.
    rows: list[list[str]]

    @cached_property
    def width(self) -> int:
        return len(self.columns)

    @property
    def columns(self) -> list[str]:
        """A name for each cell of a row, which is empty for row labels."""
        return ["", *self.names] if is_shifted(self) else self.names


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,]+([eE].*)?|NA", cell))


def dialect(header: Header, missing: Any) -> dict[str, Any]:
    return {
        "sep": r"\s+" if header.separator == " " else header.separator,
        "header": None,
        "na_values": missing,
        "keep_default_na": False,
        "skipinitialspace": True,
    }


def parse(lines: list[str], header: Header, path: Path, text: Sequence[int] = ()) -> pd.DataFrame:
    """Returns the rows under the header. Row labels get no name, and `text` stays as typed."""
    import pandas as pd

    if repeated := [name for name, n in Counter(header.names).items() if name and n > 1]:
        raise ValueError(f"{path} has more than one column named {listing(repeated)}")
    names = header.columns
    missing = {j: [""] if j in text else MISSING for j in range(len(names) + 1 if text else 0)}
    try:
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO("\n".join(lines[header.line + 1 :]).encode()),
            decimal=_decimal_mark(header),
            names=range(len(names) + 1),
            dtype=dict.fromkeys(text, str),
            skip_blank_lines=False,
            low_memory=False,
            **dialect(header, missing or MISSING),
        )
    except pd.errors.ParserError as error:
        where = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) + header.line + 1), str(error))
        raise ValueError(f"{path} has rows that don't fit its header: {where.strip()}") from None
    if not isinstance(frame.index, pd.RangeIndex):
        raise ValueError(
            f"{path} has more values in line {header.line + 2} than names in its header"
        )
    frame.index += header.line + 2
    # The copy joins the columns into blocks, without which each step would visit them one by one.
    frame = frame.copy().dropna(how="all")
    require_full_rows(
        ((k, lines[k - 1]) for k in frame.index[frame[len(names) - 1].isna()]), header, path
    )
    # An unnamed first column holds row labels. Any other must be empty.
    for j, name in enumerate([*names, ""]):
        if j > 0 and not name and (line := frame[j].first_valid_index()) is not None:
            raise ValueError(
                f"{path} has a value in line {line!s}, column {j + 1}, under no name; "
                "the header must be one line that names every column"
            )
    named = [j for j, name in enumerate(names) if name or j == 0]
    return frame[named].set_axis([names[j] for j in named], axis=1)


def require_full_rows(lines: Iterable[tuple[int, str]], header: Header, path: Path) -> None:
    """Refuses a numbered line that lacks a cell, since the values after it would move left."""
    for number, line in lines:
        if line.strip() and len(cells_of(line, header.separator, trim=False)) < header.width:
            raise ValueError(
                f"{path} has too few values in line {number}; write a missing one as NA"
            )


def cells_of(line: str, separator: str, trim: bool = True) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # One enormous cell, so this isn't the separator.
        return []
    cells = [cell.strip() for cell in cells]
    while trim and cells and not cells[-1]:
        cells.pop()
    return cells


def headers_of(lines: list[str]) -> Iterator[Header]:
    """The lines that are as wide as the rows under them."""
    if max(
        (line.count(x) for line in lines for x in _SEPARATORS[:-1]), default=0
    ) > MAX_COLUMNS or any(
        len(line.split(maxsplit=4 * MAX_COLUMNS)) > 2 * MAX_COLUMNS for line in lines
    ):
        raise ValueError(
            f"a text table may have at most {MAX_COLUMNS:,} columns; pass a wider one as an array"
        )
    for separator in _SEPARATORS:
        if not any(separator in line for line in lines):
            continue
        table = [cells_of(line, separator) for line in lines]
        for number, names in enumerate(table):
            rows = [row for row in table[number + 1 :] if row]
            if names and rows:
                width = Counter(map(len, rows)).most_common(1)[0][0]
                header = Header(number, separator, names, rows)
                # The last columns may be empty in most rows.
                padded = len(
                    cells_of(lines[table.index(rows[0], number + 1)], separator, trim=False)
                )
                if width - 1 <= len(names) <= max(width + 1, padded) and (
                    len(names) > 1 or _lone_name(header)
                ):
                    yield header


def _lone_name(header: Header) -> bool:
    """Whether one name stands over R's row labels and one column, and isn't a title over two."""
    return is_shifted(header) and is_number(header.rows[0][-1])


def is_shifted(header: Header) -> bool:
    """Whether each row starts with a label of its own, one cell before the names, as R writes."""
    labels = {row[0] for row in header.rows}
    longer = sum(len(row) > len(header.names) for row in header.rows)
    is_measure = any(re.fullmatch(r"-?\d*[.,]\d+", label) for label in labels)
    return 2 * longer > len(header.rows) and len(labels) == len(header.rows) and not is_measure


def _decimal_mark(header: Header) -> str:
    """A comma only where it can't be a thousands separator. Other columns with one are refused."""
    cells = [cell for row in header.rows for cell in row]
    commas = [
        cell for cell in cells if "," in cell and re.fullmatch(r"[-+]?\d*,\d+([eE].*)?", cell)
    ]
    if all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for cell in commas):
        return "."
    return "." if header.separator == "," else ","
