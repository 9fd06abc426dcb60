"""Spreading a run's draws over processes or a Dask cluster, through joblib."""

import pickle
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Report = Callable[[int], object]


def unreported(done: int) -> None:
    """The `Report` that nobody watches."""


@dataclass(frozen=True)
class Share:
    """Some of a run's draws. Each follows from the key and its index alone."""

    key: int
    start: int
    stop: int
    #: Takes the number that are finished.
    report: Report
    threads: int


def over_draws(
    job: Callable[[Share], Sequence[NDArray[Any]]], share: Share, processes: bool = False
) -> list[NDArray[Any]]:
    """The job's arrays, which have a row for each draw: from the cluster, if one is in use.

    Otherwise a job that can't use threads may ask for as many `processes`.
    """
    local = 4 * share.threads if processes and min(share.threads, share.stop) > 1 else 0
    if not (slots := _cluster_slots() or local):
        return [np.ascontiguousarray(array) for array in job(share)]
    from joblib import Parallel, delayed

    require_portable(job)
    # The data stay inside the job. As arguments they would be scattered, and die with a worker.
    parts = np.array_split(range(share.stop), min(slots, share.stop))
    shares = [
        replace(share, start=int(part[0]), stop=int(part[-1]) + 1, report=unreported, threads=1)
        for part in parts
    ]
    found = []
    results = Parallel(share.threads, return_as="generator", batch_size=1)(
        map(delayed(job), shares)
    )
    for arrays, part in zip(results, shares, strict=True):
        found.append(arrays)
        share.report(part.stop)
    return [np.ascontiguousarray(np.concatenate(arrays)) for arrays in zip(*found, strict=True)]


def require_portable(job: object) -> None:
    """joblib waits for ever on a task that Dask couldn't send."""
    if _cluster_slots():
        import cloudpickle

        try:
            cloudpickle.dumps(job, protocol=5, buffer_callback=lambda buffer: None)
        except (pickle.PicklingError, TypeError) as error:
            raise ValueError(f"this job can't be sent to the cluster: {error}") from None


def _cluster_slots() -> int:
    """Its threads, under `joblib.parallel_config(backend="dask")`. A task on it keeps its draws."""
    if "joblib._dask" not in sys.modules:
        return 0
    from distributed import get_worker
    from joblib._dask import DaskDistributedBackend
    from joblib.parallel import get_active_backend

    if not isinstance(backend := get_active_backend()[0], DaskDistributedBackend):
        return 0
    try:
        get_worker()
    except ValueError:
        return int(backend.effective_n_jobs(-1))
    return 0
