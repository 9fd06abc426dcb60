"""Writing a result's table, whole or not at all."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._base.runtime import version
from .lines import PARQUET, WORKBOOKS
from .writing import written_whole

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1


def check_table(path: Path) -> None:
    """Fails before any work is done, if the name promises another format."""
    if path.suffix.lower() in (*PARQUET, *WORKBOOKS, ".gz", ".html", ".png", ".pdf", ".svg"):
        raise ValueError(f"a table is written as .csv, .tsv or .json, not as {path.suffix}")


def write_table(frame: pd.DataFrame, path: Path, facts: Mapping[str, Any]) -> None:
    """Writes CSV, TSV, or JSON, which also holds the `facts`."""
    suffix = path.suffix.lower()
    with written_whole(path) as partial:
        if suffix != ".json":
            frame.map(_as_text).to_csv(partial, index=False, sep="\t" if suffix == ".tsv" else ",")
            return
        content = {
            "format": FORMAT_VERSION,
            "knockwise": version(),
            **facts,
            "rows": records(frame),
        }
        partial.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", "utf-8")


def records(frame: pd.DataFrame) -> list[dict[Any, object]]:
    """Returns the rows as JSON can hold them."""
    return [{k: _finite(v) for k, v in row.items()} for row in frame.to_dict("records")]


def _as_text(cell: object) -> object:
    """Returns the cell, with an apostrophe if a spreadsheet would run it as a formula."""
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky else cell


def _finite(cell: object) -> object:
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
