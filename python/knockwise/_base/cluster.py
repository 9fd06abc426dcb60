"""Spreading a run's draws over processes or a Dask cluster, through joblib."""

import pickle
import sys
from collections.abc import Callable, Sequence
from copy import replace
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .progress import Report, unreported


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
    from joblib import Parallel, delayed

    require_portable(job)
    # The data stay inside the job. As arguments they would be scattered, and die with a worker.
    parts = replace(draws, threads=1, report=unreported).batches(-(-draws.stop // slots))
    results = Parallel(draws.threads, return_as="generator", batch_size=1)(map(delayed(job), parts))
    found = []
    for arrays, part in zip(results, parts, strict=True):
        found.append(arrays)
        draws.report(part.stop)
    return list(map(np.concatenate, zip(*found, strict=True)))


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
