"""The file of a simulation: JSON lines, a header and then a line for each finished trial."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._io.writing import written_whole

FORMAT_VERSION = 1
#: Raised whenever a change alters what a method selects, so that no record blends two methods.
RESULTS_VERSION = 2
_KEY = "knockwise_simulation"
_SETTING = {"design": str, "n": int, "p": int, "family": str, "signals": int | str}
_HEADER = {
    "seed": int,
    "specification": dict,
    "settings": [_SETTING | {"amplitude": float, "effect": float}],
    "methods": [
        {"method": str, "rate": r"None|PFER|FDR|(\d+-)?FWER", "level": float | None, "k": int}
    ],
}


def read_header(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        try:
            header: dict[str, Any] = json.loads(file.readline(1 << 26))
            version = int(header[_KEY])
        except ValueError, KeyError, TypeError, OverflowError, RecursionError:
            raise ValueError(f"{path} isn't the record of a simulation") from None
    if version > FORMAT_VERSION:
        raise ValueError(f"{path} has format version {version}; upgrade knockwise to read it")
    if not _fits(header, _HEADER):
        raise ValueError(f"{path} is damaged in its first line")
    return header


def _fits(value: Any, form: Any) -> bool:
    if isinstance(form, dict):
        return isinstance(value, dict) and all(_fits(value.get(k, ...), form[k]) for k in form)
    if isinstance(form, list):
        return isinstance(value, list) and bool(value) and all(_fits(x, form[0]) for x in value)
    return (
        bool(re.fullmatch(form, str(value))) if isinstance(form, str) else isinstance(value, form)
    )


def replay(path: Path, add: Callable[[dict[str, Any]], object]) -> int:
    """Passes each trial to `add`. Returns the bytes in whole lines, as a kill can cut one."""
    with path.open("rb") as file:
        size = len(first) if (first := file.readline()).endswith(b"\n") else 0
        for number, line in enumerate(file, 2):
            if line.endswith(b"\n"):
                size += len(line)
                try:
                    add(json.loads(line))
                except ValueError, LookupError, TypeError, AttributeError, OverflowError:
                    raise ValueError(
                        f"{path} is damaged in line {number}; delete that line to run it again"
                    ) from None
    return size


def require_same(path: Path, saved: dict[str, Any], header: dict[str, Any]) -> None:
    if saved.get("results") != RESULTS_VERSION:
        raise ValueError(
            f"{path} was recorded by a version of knockwise whose results differ from this one's; "
            "record to another file. Simulation.load still reads it"
        )
    old, new = ({**each["specification"], "seed": each["seed"]} for each in (saved, header))
    if changed := [part for part in new if old.get(part) != new[part]]:
        raise ValueError(
            f"{path} records a simulation that differs in its {' and '.join(changed)}; repeat its "
            "specification, or record to another file"
        )


@contextmanager
def recording(
    path: Path | None, header: dict[str, Any], size: int | None
) -> Iterator[Callable[[dict[str, Any]], object]]:
    """Yields a function that appends a trial: to the first `size` bytes, or to a new file."""
    if path is None:
        yield lambda trial: None
        return
    if not size:
        with written_whole(path) as partial:
            partial.write_bytes(_line({_KEY: FORMAT_VERSION, "results": RESULTS_VERSION, **header}))
    else:
        os.truncate(path, size)
    with path.open("ab", buffering=0) as file:
        yield lambda trial: file.write(_line(trial))


def _line(content: dict[str, Any]) -> bytes:
    return json.dumps(content, separators=(",", ":")).encode() + b"\n"
