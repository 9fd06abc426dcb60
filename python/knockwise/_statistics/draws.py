"""The one loop over draws, and what a statistic is."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .._base.cluster import Draws, over_workers
from .._base.types import Floats, Mask
from .._data.problem import Rows
from ..knockoffs._protocol import Law


class Comparisons(NamedTuple):
    """What a statistic makes of some draws. Each array has a row for each."""

    #: A column for each group, with zeros for those that aren't tested.
    W: Floats
    #: Each tested column's coefficient, and its learnt chance of being a signal; or no columns.
    coef: Floats
    prior: Floats
    converged: Mask


class Statistic(Protocol):
    """A way to compare features with their knockoffs, set up for one problem."""

    #: Whether it reads each draw as rows in X's units, and not in the core's own forms.
    reads_rows: bool
    #: Whether it reads only inner products, which is what fixed-X knockoffs ask.
    sufficient: bool
    #: Whether its draws are spread over processes, since it can't use threads.
    processes: bool
    #: What was done to y for it.
    notes: list[str]
    #: It completes "compared by ...".
    name: str

    def compare(self, knockoffs: Any, draws: Draws) -> Comparisons:
        """Returns statistics whose signs flip where a group is swapped with its knockoffs."""


class Summed:
    """One statistic of several responses, on the same draws."""

    def __init__(self, each: list[Statistic]) -> None:
        self._each, first = each, each[0]
        self.reads_rows, self.processes = first.reads_rows, first.processes
        self.sufficient, self.notes = False, list[str]()
        self.name = first.name

    def compare(self, knockoffs: Any, draws: Draws) -> Comparisons:
        W, coef, prior, converged = zip(
            *(own.compare(knockoffs, draws) for own in self._each), strict=True
        )
        sizes = np.sum(np.abs(coef), axis=0)
        return Comparisons(
            np.sum(W, axis=0), sizes, np.mean(prior, axis=0), np.all(converged, axis=0)
        )


def compare(problem: Rows, law: Law, statistic: Statistic, draws: Draws) -> Comparisons:
    """Draws knockoffs from the law, and passes them to the statistic."""
    knockoffs = law._rows if statistic.reads_rows else law._sources

    def job(part: Draws) -> list[NDArray[Any]]:
        found = []
        for batch, drawn in knockoffs(problem.predictors, part):
            found.append(statistic.compare(drawn, batch))
            part.report(batch.stop)
            del drawn  # Two batches of genotypes may not fit in memory.
        return list(map(np.concatenate, zip(*found, strict=True)))

    return Comparisons(*map(np.ascontiguousarray, over_workers(job, draws, statistic.processes)))
