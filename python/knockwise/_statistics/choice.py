"""The `statistic` option."""

from collections.abc import Callable
from copy import replace
from functools import partial
from typing import Any

from .._base.arguments import listing
from .._data.problem import Rows
from .compiled import Compiled
from .draws import Statistic, Summed
from .function import OfFunction
from .importance import Importance, is_estimator

#: Each name, with what sets its statistic up for a problem.
NAMED: dict[str, Callable[[Rows], Statistic]] = {
    name: partial(Compiled, name) for name in ("spike_slab", "lasso", "lasso_cv", "lasso_entry")
}
STATISTICS = ("auto", *NAMED)


def as_statistic(option: Any) -> Callable[[Rows], Statistic]:
    """Returns what sets up the statistic that the option stands for."""
    return partial(_for_each_response, _of_one_response(option))


def _for_each_response(set_up: Callable[[Rows], Statistic], problem: Rows) -> Statistic:
    each = [set_up(replace(problem, response=own)) for own in problem.sample.fitted]
    return each[0] if len(each) == 1 else Summed(each)


def _of_one_response(option: Any) -> Callable[[Rows], Statistic]:
    if isinstance(option, type):
        raise ValueError(f"statistic must be an instance: {option.__name__}(), with brackets")
    if is_estimator(option) or callable(option):
        return partial(OfFunction, Importance(option) if is_estimator(option) else option)
    if option not in STATISTICS:
        names = listing(map(repr, STATISTICS))
        raise ValueError(f"statistic must be {names}, an estimator or f(X, Xk, y), not {option!r}")
    return NAMED.get(option, _most_powerful)


def _most_powerful(problem: Rows) -> Statistic:
    family, packed = problem.response.family, problem.needs.largest_call is not None
    suited = family == "gaussian" or (family in ("binomial", "poisson") and problem.side)
    return NAMED["spike_slab" if suited and not packed else "lasso"](problem)
