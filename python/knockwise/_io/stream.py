"""Some columns of a table that is too large to hold."""

import io
from collections.abc import Callable, Iterator
from itertools import batched, chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from .._base.arguments import listing
from .delimited import HEAD, MISSING, Header, dialect, headers_of, require_full_rows
from .lines import PARQUET, WORKBOOKS, open_text, read_lines, read_parquet

if TYPE_CHECKING:
    import pandas as pd

type Pick = Callable[[list[str]], dict[str, int]]
_LINES = 200_000


def stream_columns(path: Path, pick: Pick, needed: str) -> Iterator[pd.DataFrame]:
    """Yields some columns of a table, as text. `pick` names them, given the header."""
    if path.suffix.lower() in PARQUET:
        yield picked_columns(read_parquet(path), pick, f"{path} {needed}")
    elif path.suffix.lower() in WORKBOOKS:
        yield from _of_lines((f"{line}\n" for line in read_lines(path)), path, pick, needed)
    else:
        with open_text(path) as file:
            yield from _of_lines(file, path, pick, needed)


def picked_columns(frame: pd.DataFrame, pick: Pick, fault: str) -> pd.DataFrame:
    if not (picked := pick(list(map(str, frame.columns)))):
        raise ValueError(f"{fault}; it has {listing(frame.columns)}")
    return frame.iloc[:, list(picked.values())].set_axis(list(picked), axis=1).astype("string")


def _of_lines(lines: Iterator[str], path: Path, pick: Pick, needed: str) -> Iterator[pd.DataFrame]:
    head = list(islice(lines, 4 * HEAD))
    headers = list(islice(headers_of([line.rstrip("\n") for line in head]), HEAD))
    header = next((header for header in headers if pick(header.names)), None)
    if header is None:
        found = listing(headers[0].names) if headers else "no table"
        raise ValueError(f"{path} {needed}; it has {found}")
    picked, first = pick(header.columns), header.line + 2
    for batch in batched(chain(head[header.line + 1 :], lines), _LINES, strict=False):
        yield _parsed(batch, first, header, picked, path)
        first += len(batch)


def _parsed(
    lines: tuple[str, ...], first: int, header: Header, picked: dict[str, int], path: Path
) -> pd.DataFrame:
    import pandas as pd

    last = header.width - 1
    # A full first row keeps the parser from taking its width from a short one.
    text = "".join([header.separator.join("0" * header.width), "\n", *lines])
    try:
        if "\0" in text:
            raise ValueError("it holds NUL bytes")
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO(text.encode()),
            names=range(header.width),
            usecols=list({*picked.values(), last}),
            dtype=str,
            index_col=False,
            skip_blank_lines=False,
            **dialect(header, [""]),
        ).iloc[1:]
    except ValueError as error:
        raise ValueError(f"{path} is damaged after line {first - 1}: {error}") from None
    short = frame.index[frame[last].isna()]
    require_full_rows(((first + k - 1, lines[k - 1].rstrip("\n")) for k in short), header, path)
    own = pd.DataFrame({role: frame[j] for role, j in picked.items()})
    return own.mask(own.isin(MISSING)).dropna(how="all")
