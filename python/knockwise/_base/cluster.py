"""Spreading a run's draws over processes or a Dask cluster, through joblib."""

import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import replace
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .linalg import one_blas_thread
from .progress import Report, unreported
from .runtime import in_threads


@dataclass(frozen=True)
class Draws:
    """Some of a run's draws. Each follows from the key and its index alone."""

    key: int
    start: int
    stop: int
    threads: int
    #: Takes the position in the run up to which they are finished.
    report: Report = unreported

    def batches(self, most: int) -> list[Draws]:
        """Returns the same draws, cut evenly into as few parts as hold `most` each."""
        count = -(-(self.stop - self.start) // max(1, most))
        parts = np.array_split(range(self.start, self.stop), count)
        return [replace(self, start=int(part[0]), stop=int(part[-1]) + 1) for part in parts]


def over_workers(
    job: Callable[[Draws], Sequence[NDArray[Any]]], draws: Draws, processes: bool = False
) -> list[NDArray[Any]]:
    """Returns the job's arrays, which have a row for each draw: from the cluster, if one is in use.

    Otherwise a job that can't use threads may ask for as many `processes`.
    """
    local = 4 * draws.threads if processes and min(draws.threads, draws.stop) > 1 else 0
    if not (slots := _cluster_slots() or local):
        return list(job(draws))
    require_portable(job)
    # The data stay inside the job. As arguments they would be scattered, and die with a worker.
    parts = replace(draws, threads=1, report=unreported).batches(-(-draws.stop // slots))
    results = in_parallel(((job, part) for part in parts), draws.threads, "generator", 1)
    found = []
    for arrays, part in zip(results, parts, strict=True):
        found.append(arrays)
        draws.report(part.stop)
    return list(map(np.concatenate, zip(*found, strict=True)))


def over_cluster[T, R](function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Yields the function's results in order: from any cluster in use, or else from threads."""
    if not _cluster_slots():
        return in_threads(function, items, threads)
    # The data stay inside each job. As arguments they would be scattered.
    return in_parallel(
        ((partial(_applied, function, own), None) for own in items), -1, "generator", 1
    )


def _applied[T, R](function: Callable[[T], R], item: T, _: None) -> R:
    with one_blas_thread():
        return function(item)


def in_parallel(
    tasks: Iterable[tuple[Callable[[Any], Any], Any]], workers: int, order: str, batch: Any = "auto"
) -> Iterator[Any]:
    """Yields each function's result for its argument, from joblib's workers."""
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, delayed

    calls = (delayed(_in_worker)(*task, os.getpid()) for task in tasks)
    try:
        yield from Parallel(workers, return_as=order, batch_size=batch)(calls)
    except BrokenExecutor as error:
        if "unexpectedly terminated" not in str(error):
            raise
        raise ChildProcessError(
            "a worker process died, from lack of memory, a crash or a kill; fewer threads need "
            "less memory, and a simulation's record keeps its finished trials"
        ) from None


def _in_worker(function: Callable[[Any], Any], argument: Any, owner: int) -> Any:
    if os.getppid() == owner:
        _end_with(owner)
    return function(argument)


@cache
def _end_with(parent: int) -> None:
    """Ends this process when its parent has gone, however that happens."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def require_portable(job: object) -> None:
    """Refuses a job that Dask can't send, since joblib would wait for it for ever."""
    if _cluster_slots():
        import cloudpickle

        try:
            cloudpickle.dumps(job, protocol=5, buffer_callback=lambda buffer: None)
        except (pickle.PicklingError, TypeError) as error:
            raise ValueError(f"this job can't be sent to the cluster: {error}") from None


def _cluster_slots() -> int:
    """Returns the threads of the Dask cluster in use, or 0. A task on it keeps its draws."""
    if "distributed" not in sys.modules:
        return 0
    from distributed import Client, get_worker
    from joblib.parallel import get_active_backend

    if not isinstance(getattr(backend := get_active_backend()[0], "client", None), Client):
        return 0
    try:
        get_worker()
    except ValueError:
        return int(backend.effective_n_jobs(-1))
    return 0
