"""The second test that a selection passes: y must need the group in a flexible fit."""

from collections.abc import Callable
from copy import replace
from typing import Any, NamedTuple

import numpy as np

from .. import _core, bounds
from .._base.types import Floats, Mask, Positions
from .._data.predictors import Predictors
from .._data.problem import Rows
from .._data.response import Response
from .._data.tails import adjusted, is_heavy, is_wild, ranks, robust_residual
from .levels import Confirmation, least_v, pfer_levels, q_values

#: The fit starts with at most so many of a group's columns.
_MOST_COLUMNS = 5
_ROUNDING = 1e-12


class Confirmed(NamedTuple):
    confirmation: Confirmation
    #: The groups that y surely needs through a curve, or through a product with another.
    curved: Mask


def confirms(option: bool | None, exact: bool, draws: int) -> bool:
    """Says whether a run is confirmed, given `select`'s option."""
    return (not exact and draws > 1) if option is None else option


def shortlist(W: Floats, varied: bool) -> Positions:
    """Returns the groups that did best in the first draws, from the best on.

    They depend neither on the error rate nor on later draws, so one confirmation serves all.
    """
    first = W[: bounds.DEFAULT_DRAWS]
    levels = pfer_levels(least_v(first), varied)
    listed = np.flatnonzero((levels <= 2) | (q_values(levels, len(first)) <= 0.3))
    return listed[np.lexsort((-first.mean(axis=0)[listed], levels[listed]))]


def confirm(problem: Rows, W: Floats, coef: Floats, varied: bool) -> Confirmed:
    """Tests every group, in a fit of those on the shortlist."""
    predictors, first = problem.predictors, slice(bounds.DEFAULT_DRAWS)
    listed = shortlist(W, varied)
    columns, related = _columns_of_groups(predictors), problem.sample.related
    rows, strength = len(problem.response.values), np.abs(coef[first].mean(axis=0))
    each = int(np.clip(rows // (10 * max(len(listed), 1)), 1, _MOST_COLUMNS))
    best = [own[np.argsort(-strength[own], kind="stable")[:each]] for own in columns[listed]]
    fixed = predictors.fixed.shape[1]
    fitted = np.concatenate([np.empty(0, int), *best])[: max(rows - fixed - 1, 0) // 2]
    table = predictors.table(fitted, related.features if related else None)
    offset = table.width - len(strength)
    start = [*range(offset if table.calls else fixed), *(offset + fitted).tolist()]
    groups = [(offset + own).tolist() for own in columns[predictors.tested]]
    if related is not None:
        # Under squared loss, a bend would sort whole clusters into their classes by chance.
        classes = problem.sample.response.ordinal or bool(problem.sample.response.classes)
        table = replace(table, whitening=related.whitening, straight=classes)

    def fit(response: Response) -> tuple[list[float], list[bool], list[float]]:
        return _core.confirm(table, response, start, groups, predictors.threads)

    if related is None:
        fits = [_on_better_scale(fit, problem.response, predictors.fixed)]
    else:
        whitened = (related.whitening(own.values[:, None])[:, 0] for own in related.amounts)
        fits = [fit(replace(problem.response, values=own)) for own in whitened]
    pvalues, curved = np.ones(predictors.count), np.zeros(predictors.count, bool)
    least = np.min([own[0] for own in fits], axis=0)
    pvalues[predictors.tested] = np.minimum(least * len(fits), 1)
    curved[predictors.tested] = np.any([own[1] for own in fits], axis=0)
    return Confirmed(Confirmation(pvalues, len(groups)), curved & (pvalues * len(groups) < 0.05))


def _on_better_scale[T: tuple[Any, Any, list[float]]](
    fit: Callable[[Response], T], response: Response, covariates: Floats
) -> T:
    """Fits y; and where that leaves heavy tails, its ranks if their fit orders the rows better."""
    if response.family != "gaussian":
        return fit(response)
    if not (wild := is_wild(adjusted(response, covariates).values)):
        residual = np.array((plain := fit(response))[2])
        if residual.std() < _ROUNDING or not is_heavy(residual):
            return plain
    rest = robust_residual(response.values, covariates)
    scores, order = ranks(rest), np.argsort(rest)
    ranked = fit(replace(response, values=scores))
    if wild:
        return ranked
    missed = scores - np.interp(rest - residual, rest[order], scores[order])
    return ranked if np.sum(np.square(ranked[2])) < np.sum(missed**2) else plain


def _columns_of_groups(predictors: Predictors) -> Positions:
    """Returns an array that holds, for each group, its places among the tested columns."""
    group = np.repeat(predictors.run_groups, predictors.sizes)
    ends = np.cumsum(np.bincount(group, minlength=predictors.count))
    return np.fromiter(np.split(np.argsort(group, kind="stable"), ends[:-1]), object)
