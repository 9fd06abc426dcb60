"""A function `f(X, Xk, y)` or an estimator as the statistic."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import finite_array
from .._base.cluster import Draws
from .._base.frames import by_name
from .._base.types import Floats
from .._data.problem import Rows
from .draws import Comparisons
from .importance import Importance


class OfFunction:
    """Calls it with each group swapped at random, and undoes the swaps."""

    reads_rows, sufficient = True, False

    def __init__(
        self, function: Callable[..., Any], problem: Rows, name: str = "a custom statistic"
    ) -> None:
        self._predictors, self._x = problem.predictors, problem.predictors.X
        self._function, self._y, self.notes = function, problem.response.original, list[str]()
        # A user's function stays in this process, where its side effects are expected.
        self.processes = isinstance(function, Importance)
        self.name = f"the statistic {function!r}" if self.processes else name
        if self.processes:
            covariates, classes = self._predictors.covariates, problem.response.classes
            self._function = partial(function, covariates=covariates, classes=classes)

    def compare(self, knockoffs: Floats, draws: Draws) -> Comparisons:
        own, x, w = self._predictors, self._x, np.zeros(self._predictors.count)
        w[own.tested] = np.where(_core.swaps(draws.key, draws.start, len(own.tested)), -1, 1)
        # A caller's sampler may have given knockoffs to columns that aren't tested.
        swapped, copied = w[own.groups] < 0, w[own.groups] <= 0
        first, second = np.where(swapped, knockoffs, x), np.where(copied, x, knockoffs)
        w *= self._by_group(self._function(first, second, self._y.copy()))
        return Comparisons(w[None], np.empty((1, 0)), np.empty((1, 0)), np.ones(1, bool))

    def _by_group(self, w: Any) -> Floats:
        groups, of_column = self._predictors.count, self._predictors.groups
        if (labels := self._predictors.labels) and np.size(w) == groups < len(of_column):
            w = by_name(w, labels, "the statistic's result")
        values = finite_array("the statistic's result", w, 1)
        if len(values) not in (groups, len(of_column)):
            raise ValueError(
                f"statistic must return a value for each of the {len(of_column)} columns or "
                f"each of the {groups} groups, not {len(values)} values"
            )
        return np.asarray(np.bincount(of_column, values), float) if len(values) > groups else values
