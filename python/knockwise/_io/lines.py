"""From a file to lines of text, whether it is text, a workbook or Parquet."""

import gzip
import warnings
import zlib
from pathlib import Path
from typing import IO, TYPE_CHECKING

from .._base.arguments import listing
from .._base.memory import require_memory
from .delimited import HEAD

if TYPE_CHECKING:
    import pandas as pd

BAD_GZIP = EOFError, zlib.error, gzip.BadGzipFile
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
    try:
        with open_text(path) as file:
            text = file.read()
    except UnicodeDecodeError:
        raise ValueError(f"{path} isn't UTF-8 text; save it as 'CSV UTF-8'") from None
    except BAD_GZIP as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    # The parser would end a value there, without a word.
    if "\0" in text:
        raise ValueError(f"{path} holds NUL bytes: it is damaged, or isn't UTF-8 text")
    return text.split("\n")


def open_text(path: Path) -> IO[str]:
    opener = gzip.open if path.suffix.lower() in (".gz", ".bgz") else open
    return opener(path, "rt", encoding="utf-8-sig")


def read_parquet(path: Path) -> pd.DataFrame:
    import pandas as pd
    from pyarrow import ArrowException, parquet

    try:
        shape = parquet.read_metadata(path)
        require_memory(16 * shape.num_rows * shape.num_columns, f"reading {path}")
        return pd.read_parquet(path).rename(columns=str)
    except (ArrowException, OSError) as error:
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
    except CalamineError as error:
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
