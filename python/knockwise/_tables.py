"""Reading and writing delimited text."""

from __future__ import annotations

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from ._arguments import listing
from ._files import written_whole

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ("\t", ";", ",", "|", " ")
#: The header must be among the first lines, and the number format shows in those after it.
_HEAD = 50
#: "None" isn't among them, since it is a usual level of a factor.
_MISSING = ["", ".", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null"]

_BAD_GZIP = EOFError, zlib.error, gzip.BadGzipFile


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    names: list[str]
    #: The first rows under it.
    rows: list[list[str]]


def read_table(path: Path, target: str | None) -> pd.DataFrame:
    """The table whose header names `target`. Its index is each row's line number in the file."""
    lines = read_lines(path)
    frame = _parse(lines, _find_header(lines[:_HEAD], target, path), path)
    return frame.drop(columns="", errors="ignore")


def read_rows_named(path: Path, names: Sequence[str]) -> pd.DataFrame:
    """A table in which one column holds some of `names`, indexed by that column."""
    lines, wanted = read_lines(path), {name.casefold() for name in names}
    for header in _headers(lines[:_HEAD]):
        rows = (_cells(line, header.separator) for line in lines[header.line + 1 :])
        found = Counter(
            j for row in rows for j, cell in enumerate(row) if cell.casefold() in wanted
        )
        if found:
            key = found.most_common(1)[0][0]
            if "".join(header.names[key : key + 1]).casefold() in wanted and not _shifted(header):
                raise ValueError(f"{path} needs a header: line {header.line + 1} holds a feature")
            frame = _parse(lines, header, path, [key])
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
    """A table with a column of IDs. As in PLINK, it may have no header, and start with two.

    Then the other columns are named `stem` and a number.
    """
    lines = read_lines(path)
    headers = list(_headers(lines[:_HEAD]))
    for header in headers:
        names = [""] * _shifted(header) + [name.casefold() for name in header.names]
        if set(names) & set(individual):
            text = [j for j, name in enumerate(names) if name in (*individual, *family)]
            return _parse(lines, header, path, text).drop(columns="", errors="ignore")
    for header in headers[:1]:
        seconds = ("".join(_cells(line, header.separator)[1:2]) for line in lines)
        if not known.isdisjoint(seconds) and all(map(_is_number, header.names[2:])):
            names = ["FID", "IID", *(f"{stem}{j + 1}" for j in range(len(header.names) - 2))]
            return _parse(lines, replace(header, line=header.line - 1, names=names), path, [0, 1])
    raise ValueError(f"{path} needs a header with the column IID, and rows of as many values")


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,]+([eE].*)?|NA", cell))


def stream_columns(
    path: Path, pick: Callable[[list[str]], dict[str, int]], needed: str
) -> Iterator[pd.DataFrame]:
    """Some columns of a large or gzipped table, as text. `pick` names them, given the header."""
    import pandas as pd

    try:
        with _open(path) as file:
            head = [line.rstrip("\n") for line in islice(file, 4 * _HEAD)]
            headers = list(islice(_headers(head), _HEAD))
            header = next((header for header in headers if pick(header.names)), None)
            if header is None:
                found = listing(headers[0].names) if headers else "no table"
                raise ValueError(f"{path} {needed}; it has {found}")
            picked = {role: j + _shifted(header) for role, j in pick(header.names).items()}
            file.seek(0)
            options: dict[str, Any] = _dialect(header) | {
                "skiprows": header.line + 1,
                "chunksize": 500_000,
            }
            names = range(len(header.names) + _shifted(header))
            for chunk in pd.read_csv(
                file,
                names=names,
                usecols=list({*picked.values()}),
                dtype=str,
                index_col=False,
                **options,
            ):
                yield pd.DataFrame({role: chunk[j] for role, j in picked.items()}).dropna(how="all")
    except (UnicodeDecodeError, pd.errors.ParserError, *_BAD_GZIP) as error:
        raise ValueError(f"{path} is damaged, or isn't a table in UTF-8: {error}") from None


def _dialect(header: _Header) -> dict[str, Any]:
    return {
        "sep": r"\s+" if header.separator == " " else header.separator,
        "header": None,
        "na_values": _MISSING,
        "keep_default_na": False,
        "skipinitialspace": True,
    }


def read_lines(path: Path) -> list[str]:
    try:
        with _open(path) as file:
            return file.read().split("\n")
    except UnicodeDecodeError:
        raise ValueError(f"{path} isn't UTF-8 text; save it as 'CSV UTF-8'") from None
    except _BAD_GZIP as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def _open(path: Path) -> IO[str]:
    opener = gzip.open if path.suffix in (".gz", ".bgz") else open
    return opener(path, "rt", encoding="utf-8-sig")


def _parse(lines: list[str], header: _Header, path: Path, text: Sequence[int] = ()) -> pd.DataFrame:
    """A first column of row labels keeps the empty name. The columns `text` stay as typed."""
    import pandas as pd

    if repeated := [name for name, n in Counter(header.names).items() if name and n > 1]:
        raise ValueError(f"{path} has more than one column named {listing(repeated)}")
    names = [""] * _shifted(header) + header.names
    try:
        frame: pd.DataFrame = pd.read_csv(
            io.StringIO("\n".join(lines[header.line + 1 :])),
            decimal=_decimal_mark(header),
            names=range(len(names) + 1),
            dtype=dict.fromkeys(text, str),
            skip_blank_lines=False,
            low_memory=False,
            **_dialect(header),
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
    # Between spaces an empty cell can't be seen, and the values after it would move left.
    for number in frame.index[frame[len(names) - 1].isna() & (header.separator == " ")]:
        if len(_cells(lines[number - 1], " ", trim=False)) < len(names):
            raise ValueError(
                f"{path} has too few values in line {number}; write a missing one as NA"
            )
    # An unnamed first column holds row labels. Any other must be empty.
    for j, name in enumerate([*names, ""]):
        if j > 0 and not name and (line := frame[j].first_valid_index()) is not None:
            raise ValueError(f"{path} has a value in line {line!s}, column {j + 1}, under no name")
    named = [j for j, name in enumerate(names) if name or j == 0]
    return frame[named].set_axis([names[j] for j in named], axis=1)


def column_named(name: str, names: Sequence[str]) -> str:
    """The column that the user means, in any letter case if only one matches."""
    alike = [other for other in names if other.casefold() == name.strip().casefold()]
    if name in names or len(alike) == 1:
        return name if name in names else alike[0]
    raise ValueError(
        f"no single column is named {name!r}; the columns are {listing(alike or names)}"
    )


def _cells(line: str, separator: str, trim: bool = True) -> list[str]:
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


def _headers(lines: list[str]) -> Iterator[_Header]:
    """The lines that are as wide as the rows under them."""
    for separator in _SEPARATORS:
        if not any(separator in line for line in lines):
            continue
        table = [_cells(line, separator) for line in lines]
        for number, names in enumerate(table):
            rows = [row for row in table[number + 1 :] if row]
            if names and rows:
                width = Counter(map(len, rows)).most_common(1)[0][0]
                header = _Header(number, separator, names, rows)
                # The last columns may be empty in most rows.
                padded = len(_cells(lines[table.index(rows[0], number + 1)], separator, trim=False))
                if width - 1 <= len(names) <= max(width + 1, padded) and (
                    len(names) > 1 or _lone_name(header)
                ):
                    yield header


def _lone_name(header: _Header) -> bool:
    """Whether one name stands over R's row labels and one column, and isn't a title over two."""
    return _shifted(header) and _is_number(header.rows[0][-1])


def _find_header(lines: list[str], target: str | None, path: Path) -> _Header:
    """The first that holds the target's name."""
    widest: list[str] = []
    for header in _headers(lines):
        if target is None:
            if all(map(_is_number, header.names)):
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


def _shifted(header: _Header) -> bool:
    """Whether each row starts with a label of its own, one cell before the names, as R writes."""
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

    with written_whole(path) as partial:
        frame.map(as_text).to_csv(partial, index=False)
