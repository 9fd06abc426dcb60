"""The statistics that the core computes: the Lasso's, and spike-and-slab."""

from typing import Any

import numpy as np

from .. import _core
from .._base.cluster import Draws
from .._base.memory import require_memory
from .._data.problem import Rows
from .basis import Basis, side_basis
from .draws import Comparisons

_NAMES = {
    "spike_slab": "their posterior odds in a spike-and-slab regression",
    "lasso": "the sizes of their Lasso coefficients",
    "lasso_cv": "the sizes of their coefficients in a cross-validated Lasso",
    "lasso_entry": "the penalties at which they enter the Lasso",
}


class Compiled:
    reads_rows = processes = False

    def __init__(self, name: str, problem: Rows) -> None:
        predictors, family, linear = (
            problem.predictors,
            problem.response.family,
            name == "spike_slab",
        )
        self._predictors, self.sufficient = predictors, name != "lasso_cv"
        self._method: str | Basis = name
        self.name = _NAMES[name]
        if linear:
            if family in ("multinomial", "cox"):
                raise ValueError(f"statistic='spike_slab' fits no {family} model; use 'lasso'")
            cells = len(problem.response.values) * sum(predictors.sizes)
            require_memory(24 * cells, "statistic='spike_slab' on dense columns")
            groups = np.searchsorted(predictors.tested, predictors.run_groups)
            basis = side_basis(len(predictors.tested), problem.side)
            self._method = basis.of_rows(np.repeat(groups, predictors.sizes))
        self._response, self.notes = problem.fitted_response(linear)

    def compare(self, knockoffs: Any, draws: Draws) -> Comparisons:
        own = self._predictors
        runs, coef, prior, converged = _core.statistics(
            knockoffs, own.sizes, self._response, self._method, draws
        )
        W = np.array([np.bincount(own.run_groups, w, own.count) for w in runs], float)
        return Comparisons(W, coef, prior, np.array(converged))
