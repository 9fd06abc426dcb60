"""Taming the heavy tails of y."""

from copy import replace

import numpy as np

from .. import _core
from .._base.linalg import contiguous, product, residuals
from .._base.ranks import normal_scores
from .._base.types import Floats
from .design import Design
from .moments import Moments
from .predictors import Predictors
from .response import Response


def adjusted(response: Response, covariates: Floats) -> Response:
    """What the standardized covariates leave of a continuous y, however little, at full scale."""
    if response.family != "gaussian" or not covariates.size:
        return response
    y = residuals(response.values, covariates, 1)
    values, _, scale = _core.standardize(y[:, None], True, 1)
    if scale[0] < 1e-12:
        raise ValueError("the covariates explain y exactly, so nothing is left for X")
    return replace(response, values=values[:, 0])


def robust_residual(y: Floats, covariates: Floats) -> Floats:
    """Returns Huber's residual. Least squares would spread one outlier over all the rows."""
    if not covariates.size:
        return y
    columns, residual = np.column_stack([np.ones(len(y)), covariates]), y
    for _ in range(12):
        bend = max(float(np.median(np.abs(residual))), 1e-12)
        roots = np.sqrt(bend / np.maximum(np.abs(residual), bend))
        residual = y - columns @ np.linalg.lstsq(columns * roots[:, None], y * roots)[0]
    return residual


def normal_if_heavy(
    response: Response, predictors: Predictors, design: Design | None
) -> Response | None:
    """Returns the normal scores of an adjusted continuous y, if its tails are heavy.

    Model-X knockoffs allow any function of y and the covariates. Where a few rows hold most of y's
    variance, a rare feature that meets one by chance beats its Gaussian knockoff in every draw.

    With a `design`, y stays as it is if the tails are those of its linear fit. Ranks would bend
    that fit, and leave a residual that follows X's own tails.
    """
    if response.family != "gaussian" or not is_heavy(y := response.values):
        return None
    values = ranks(robust_residual(y, predictors.fixed))
    if design is not None and _is_linear(design, y, values, design.threads):
        return None
    return replace(response, values=values)


def ranks(y: Floats) -> Floats:
    """Returns standardized normal scores."""
    return _core.standardize(normal_scores(y.round(12))[:, None], True, 1)[0][:, 0]


def is_wild(y: Floats) -> bool:
    """Says whether two rows hold most of the variance, so that no fit of y itself says much."""
    squares = np.sort((y - y.mean()) ** 2)
    return bool(len(y) >= 20 and squares[-2:].sum() > 2 * squares[:-2].sum())


def is_heavy(centred: Floats) -> bool:
    squares = centred * centred
    # A normal sample's kurtosis is 3, with a variance of 24 / n.
    return bool(
        np.mean(squares**2) > (3.5 + 3 * np.sqrt(24 / len(centred))) * np.mean(squares) ** 2
    )


def _is_linear(design: Design, y: Floats, scores: Floats, threads: int) -> bool:
    """Says whether a linear fit explains y's tails, and orders the rows as well as ranks do."""
    if is_heavy(residual := _residual(design, y, threads)):
        return False
    fits = y - residual, scores - _residual(design, scores, threads)
    own, of_scores = (np.mean((normal_scores(fit) - scores) ** 2) for fit in fits)
    return bool(own < of_scores)


def _residual(design: Design, y: Floats, threads: int) -> Floats:
    """Returns the residual of least squares on the Lasso's columns; or y, if those are too many."""
    if design.correlation is None:
        return y
    linear = product(design.columns.T, y, threads) / len(y)
    moments = Moments(design.correlation, linear, np.ones(len(linear)), len(y) - 1)
    used = np.flatnonzero(_core.lasso_fit(moments, None, threads)[1])
    if not 0 < len(used) < len(y) / 2:
        return y
    gram = contiguous(design.correlation[np.ix_(used, used)] + 1e-9 * np.eye(len(used)))
    coef = np.bincount(used, product(_core.inverse(gram, threads), linear[used], 1), len(linear))
    return y - product(design.columns, coef.astype(float), threads)
