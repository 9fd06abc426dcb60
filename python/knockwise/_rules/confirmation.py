"""The second test that a selection passes: y must need the group in a flexible fit."""

from copy import replace
from typing import NamedTuple

import numpy as np

from .. import _core, bounds
from .._base.types import Floats, Mask, Positions
from .._data.predictors import Predictors
from .._data.repairs import Rows
from .._data.tails import adjusted, heavy_residual, ranks
from .levels import Confirmation, least_v, pfer_levels, q_values

#: The fit starts with at most so many of a group's columns.
_MOST_COLUMNS = 5


class Confirmed(NamedTuple):
    confirmation: Confirmation
    #: The groups that y surely needs through a curve, or through a product with another.
    curved: Mask


def confirms(option: bool | None, exact: bool, draws: int) -> bool:
    """Says whether a run is confirmed, given `select`'s option."""
    return (not exact and draws > 1) if option is None else option


def confirm(problem: Rows, W: Floats, coef: Floats, varied: bool) -> Confirmed:
    """Tests every group, in a fit of those that did best in the first draws.

    That shortlist depends neither on the error rate nor on later draws, so one fit serves all.
    """
    predictors, first = problem.predictors, slice(bounds.DEFAULT_DRAWS)
    levels = pfer_levels(least_v(W[first]), varied)
    listed = np.flatnonzero((levels <= 2) | (q_values(levels, len(W[first])) <= 0.3))
    listed = listed[np.lexsort((-W[first].mean(axis=0)[listed], levels[listed]))]
    table, columns = predictors.table(), _columns_of_groups(predictors)
    rows, fixed = predictors.fixed.shape[0], predictors.fixed.shape[1]
    strength = np.abs(coef[first].mean(axis=0))
    offset, room = table.width - len(strength), max(rows - fixed - 1, 0) // 2
    each = int(np.clip(rows // (10 * max(len(listed), 1)), 1, _MOST_COLUMNS))
    best = [own[np.argsort(-strength[own], kind="stable")[:each]] for own in columns[listed]]
    start = [*range(fixed), *(offset + j for own in best for j in own.tolist())][: fixed + room]

    response = problem.response
    if response.family == "gaussian" and heavy_residual(response.values, table.columns(start)):
        y = adjusted(response, predictors.fixed).values
        response = replace(response, values=ranks(y, predictors.fixed))
    groups = [(offset + own).tolist() for own in columns[predictors.tested]]
    pvalues, curved = np.ones(predictors.count), np.zeros(predictors.count, bool)
    pvalues[predictors.tested], curved[predictors.tested] = _core.confirm(
        table, response, start, groups, predictors.threads
    )
    return Confirmed(Confirmation(pvalues, len(groups)), curved & (pvalues * len(groups) < 0.05))


def _columns_of_groups(predictors: Predictors) -> Positions:
    """Returns an array that holds, for each group, its places among the tested columns."""
    group = np.repeat(predictors.run_groups, predictors.sizes)
    ends = np.cumsum(np.bincount(group, minlength=predictors.count))
    return np.fromiter(np.split(np.argsort(group, kind="stable"), ends[:-1]), object)
