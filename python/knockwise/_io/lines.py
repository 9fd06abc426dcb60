"""From a file to lines of text, whether it is text, a workbook or Parquet."""

import bz2
import gzip
import io
import lzma
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from .._base.arguments import listing
from .._base.memory import require_memory
from .delimited import HEAD

if TYPE_CHECKING:
    import pandas as pd

_DAMAGED = (
    *(EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError),
    *(zipfile.BadZipFile, RuntimeError),
)
#: A cell that a quote opens, and that the line doesn't close.
_OPEN_CELL = re.compile(r'(^|[,;\t| ])"(?:[^"]|"")*$')
_MOST_BREAKS = 20
PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_lines(path: Path, sheet: str | None = None, holding: str | None = None) -> list[str]:
    """Returns a file's lines. A workbook gives the named sheet, or the one `holding` a name."""
    require_memory(8 * path.stat().st_size, f"reading {path}")
    if path.suffix.lower() in WORKBOOKS:
        return _sheet_lines(path, sheet, holding)
    if sheet is not None:
        raise ValueError(f"{path} is no workbook, so it has no sheet {sheet!r}")
    if path.suffix.lower() in PARQUET:
        frame = read_parquet(path)
        return frame.to_csv(sep="\t", index=any(frame.index.names)).splitlines()
    pieces: list[str] = []
    with open_text(path) as file:
        while piece := file.read(1 << 24):
            # The parser would end a value there, without a word.
            if "\0" in piece:
                raise ValueError(f"{path} holds NUL bytes: it is damaged, or isn't UTF-8 text")
            pieces.append(piece)
            require_memory(
                (8 << 24) * len(pieces), f"reading the first {len(pieces) * 16:,} MB of {path}"
            )
    return _unwrapped("".join(pieces).split("\n"))


def _unwrapped(lines: list[str]) -> list[str]:
    """Joins the lines of a quoted cell with spaces. Empty lines keep the others' numbers right."""
    for start, line in enumerate(lines):
        if line.count('"') % 2 and _OPEN_CELL.search(line[-10_000:]):
            quotes = 1
            for end in range(start + 1, min(start + _MOST_BREAKS, len(lines))):
                if (quotes := quotes + lines[end].count('"')) % 2 == 0:
                    joined = " ".join(own.strip(" ") for own in lines[start : end + 1])
                    lines[start : end + 1] = [joined, *[""] * (end - start)]
                    break
    return lines


def _open_zip(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    names = [x for x in archive.namelist() if not x.endswith("/") and "__MACOSX" not in x]
    if len(names) != 1:
        raise ValueError(f"{file.name} must hold one table, not {listing(names)}; unzip it")
    return archive.open(names[0])


_COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bgz": gzip.open, ".zst": zstd.open}
_COMPRESSED |= {".bz2": bz2.open, ".xz": lzma.open, ".zip": _open_zip}


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Opens UTF-8 text, which may be compressed as its suffix says."""
    with path.open("rb") as raw:
        try:
            opener = _COMPRESSED.get(path.suffix.lower())
            with io.TextIOWrapper(opener(raw) if opener else raw, "utf-8-sig") as file:
                yield file
        except UnicodeDecodeError:
            raise ValueError(f"{path} isn't UTF-8 text; save it as 'CSV UTF-8'") from None
        except _DAMAGED as error:
            raise ValueError(f"{path} is damaged: {error}") from None


def read_parquet(path: Path) -> pd.DataFrame:
    import pandas as pd
    from pyarrow import ArrowException, parquet

    try:
        shape = parquet.read_metadata(path)
        require_memory(16 * shape.num_rows * shape.num_columns, f"reading {path}")
        return pd.read_parquet(path).rename(columns=str)
    except (ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        raise ValueError(f"{path} is damaged, or isn't a Parquet file: {error}") from None


def _sheet_lines(path: Path, sheet: str | None, holding: str | None) -> list[str]:
    import pandas as pd
    from python_calamine import CalamineError

    try:
        with warnings.catch_warnings(), pd.ExcelFile(path, engine="calamine") as book:
            warnings.filterwarnings("ignore", ".*load_merged_cells")  # Meant for pandas.
            names = list(map(str, book.sheet_names))
            wanted = [name for name in names if (sheet or name).casefold() == name.casefold()]
            sheets = [
                pd.read_excel(book, n, header=None, dtype=object, na_filter=False) for n in wanted
            ]
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} is damaged, or isn't a workbook: {error}") from None
    found = [cells.to_numpy().tolist() for cells in sheets if cells.size]
    if len(found) > 1 and holding is not None:
        name = holding.strip().casefold()
        heads = [{str(x).strip().casefold() for row in rows[:HEAD] for x in row} for rows in found]
        found = [rows for rows, head in zip(found, heads, strict=True) if name in head]
    if len(found) != 1:
        raise ValueError(f"name the sheet of {path} that holds the table; it has {listing(names)}")
    # Unnamed columns at the left are a margin, or hold row labels.
    rows = found[0]
    margin = next((j for j in range(len(rows[0])) if any(row[j] != "" for row in rows)), 0)
    return ["\t".join(map(_as_cell, row[margin:])) for row in rows]


def _as_cell(value: object) -> str:
    if isinstance(value, str):
        text = " ".join(value.split())
        return '"' + text.replace('"', '""') + '"' if '"' in text else text
    return str(value).removesuffix(".0")
