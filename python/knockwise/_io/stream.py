"""Some columns of a table that is too large to hold."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._base.arguments import listing
from .delimited import HEAD, MISSING, dialect, headers_of
from .lines import BAD_GZIP, open_text

if TYPE_CHECKING:
    import pandas as pd


def stream_columns(
    path: Path, pick: Callable[[list[str]], dict[str, int]], needed: str
) -> Iterator[pd.DataFrame]:
    """Some columns of a large or gzipped table, as text. `pick` names them, given the header."""
    import pandas as pd

    try:
        with open_text(path) as file:
            head = [line.rstrip("\n") for line in islice(file, 4 * HEAD)]
            headers = list(islice(headers_of(head), HEAD))
            header = next((header for header in headers if pick(header.names)), None)
            if header is None:
                found = listing(headers[0].names) if headers else "no table"
                raise ValueError(f"{path} {needed}; it has {found}")
            picked = pick(header.columns)
            file.seek(0)
            options: dict[str, Any] = dialect(header) | {
                "skiprows": header.line + 1,
                "chunksize": 500_000,
                "na_values": [""],
            }
            names = range(len(header.columns))
            for chunk in pd.read_csv(
                file,
                names=names,
                usecols=list({*picked.values(), names[-1]}),
                dtype=str,
                index_col=False,
                **options,
            ):
                # Between spaces an empty cell can't be seen, and the values after it move left.
                if header.separator == " " and chunk[names[-1]].isna().any():
                    raise ValueError(f"{path} has rows with too few values; write a gap as NA")
                own = pd.DataFrame({role: chunk[j] for role, j in picked.items()})
                yield own.mask(own.isin(MISSING)).dropna(how="all")
    except (UnicodeDecodeError, pd.errors.ParserError, *BAD_GZIP) as error:
        raise ValueError(f"{path} is damaged, or isn't a table in UTF-8: {error}") from None
