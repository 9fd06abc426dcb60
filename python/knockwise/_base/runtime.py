"""Threads, seeds and the version."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from .arguments import whole_number
from .types import Rng

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """Returns the threads to use: by default all usable cores, or as the environment says."""
    if threads is not None:
        return whole_number("threads", threads, most=MAX_THREADS)
    limits = (os.environ.get(name, "") for name in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS"))
    return min(
        [_cores()] + [int(limit) for limit in limits if limit.isdecimal() and int(limit) > 0]
    )


def _cores() -> int:
    """The cores that this process may use, within a container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def in_threads[T, R](function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Yields the function's results in order. Only a few are ever worked out ahead."""
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(function, items, buffersize=2 * threads)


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


@cache
def version() -> str:
    from importlib import metadata

    return metadata.version("knockwise")
