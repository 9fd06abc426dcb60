"""Threads, seeds, memory and progress."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from ._arguments import whole_number
from ._cluster import Report, unreported
from ._types import Rng

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """By default all usable cores, or fewer where the environment says so, as joblib's does."""
    if threads is not None:
        return whole_number("threads", threads, most=MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    limits = (os.environ.get(name, "") for name in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS"))
    return min([cores] + [int(limit) for limit in limits if limit.isdecimal() and int(limit) > 0])


def seed_of(rng: Rng) -> int:
    """The integer that repeats a run."""
    if isinstance(rng, int | np.integer):
        return whole_number("rng", rng, least=0)
    try:
        return int(np.random.default_rng(rng).integers(2**53))
    except TypeError:
        raise ValueError(f"rng must be an int, a Generator or None, not {rng!r}") from None


def stream_key(seed: int) -> int:
    """The core's key. Its generator isn't NumPy's, so a seed that also made X does no harm."""
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


def require_memory(needed: float, job: str) -> None:
    """Refuses a job that would need more bytes than the machine has."""
    if needed > 1e8 and needed > (present := _memory()):
        raise MemoryError(
            f"{job} would need about {needed / 1e9:,.1f} GB of memory, "
            f"and this machine has {present / 1e9:,.1f} GB"
        )


def _memory() -> int:
    """The machine's, or less in a container."""
    import psutil

    present, limit = int(psutil.virtual_memory().total), Path("/sys/fs/cgroup/memory.max")
    text = limit.read_text().strip() if limit.is_file() else ""
    return min(present, int(text)) if text.isdecimal() else present


@cache
def version() -> str:
    from importlib import metadata

    return metadata.version("knockwise")


@contextmanager
def progress_bar(
    total: int, progress: bool | None, unit: str = "draw", initial: int = 0
) -> Iterator[Report]:
    """Yields a function that takes the number of finished units."""
    if not (sys.stderr is not None and sys.stderr.isatty() if progress is None else progress):
        yield unreported
        return
    from tqdm import tqdm

    delay = 0 if progress else 0.5
    with tqdm(total=total, initial=initial, unit=unit, leave=False, delay=delay) as bar:
        yield lambda done: bar.update(done - bar.n)
