"""Heavy tails: taming those of y, and noticing those of X."""

from dataclasses import replace

import numpy as np

from . import _core
from ._calls import spread
from ._design import Design
from ._guarantee import Check
from ._linalg import contiguous, product
from ._ranks import normal_scores
from ._regression import Moments
from ._response import Response
from ._row_scales import glance
from ._types import Floats

#: The kurtosis of a column that is far from Gaussian.
_FAR = 8


def check_columns(columns: Floats) -> Check | None:
    """A failed check, if many standardized columns have heavy tails or few values."""
    x = glance(columns[:, spread(columns.shape[1], 300)] if columns.shape[1] > 300 else columns)
    squares = x * x
    heavy = len(x) * np.sum(squares * squares, axis=0) >= _FAR * squares.sum(axis=0) ** 2
    far = heavy | (np.sum(x == np.partition(x, len(x) // 2, 0)[len(x) // 2], 0) > 1 + len(x) / 4)
    if heavy.mean() < 0.1 and far.mean() < 0.3:
        return None
    text = (
        f"Here {far.mean():.0%} of the columns are far from Gaussian: skewed, heavy-tailed or of "
        "few values. The rate can then be several times its level if y is a curved function of X "
        "with little noise. simulate measures it on this X."
    )
    return Check(False, text)


def adjusted(response: Response, covariates: Floats) -> Response:
    """What the standardized covariates leave of a continuous y, however little, at full scale."""
    if response.family != "gaussian" or not covariates.size:
        return response
    y = response.values - covariates @ np.linalg.lstsq(covariates, response.values)[0]
    values, _, scale = _core.standardize(y[:, None], True, 1)
    if scale[0] < 1e-12:
        raise ValueError("the covariates explain y exactly, so nothing is left for X")
    return replace(response, values=values[:, 0])


def _robust_residual(y: Floats, covariates: Floats) -> Floats:
    """Huber's, by reweighting. Least squares would spread one outlier over all the rows."""
    columns, residual = np.column_stack([np.ones(len(y)), covariates]), y
    for _ in range(12):
        bend = max(float(np.median(np.abs(residual))), 1e-12)
        roots = np.sqrt(bend / np.maximum(np.abs(residual), bend))
        residual = y - columns @ np.linalg.lstsq(columns * roots[:, None], y * roots)[0]
    return residual


def with_light_tails(
    response: Response, covariates: Floats, design: Design | None = None, threads: int = 1
) -> tuple[Response, list[str]]:
    """A continuous y with heavy tails becomes its normal scores, given the standardized covariates.

    Model-X knockoffs allow any function of y and the covariates. Where a few rows hold most of y's
    variance, a rare feature that meets one by chance beats its Gaussian knockoff in every draw.

    With a `design`, y stays as it is if the tails are those of its linear fit. Ranks would bend
    that fit, and leave a residual that follows X's own tails.
    """
    if response.family != "gaussian":
        return response, []
    response = adjusted(response, covariates)
    if not _is_heavy(y := response.values):
        return response, []
    robust = _robust_residual(y, covariates) if covariates.size else y
    values = _core.standardize(normal_scores(robust.round(12))[:, None], True, 1)[0][:, 0]
    if design is not None and _is_linear(design, y, values, threads):
        return response, []
    return replace(response, values=values), ["y has heavy tails, so its ranks were used."]


def _is_heavy(centred: Floats) -> bool:
    squares = centred * centred
    # A normal sample's kurtosis is 3, with a variance of 24 / n.
    return bool(
        np.mean(squares**2) > (3.5 + 3 * np.sqrt(24 / len(centred))) * np.mean(squares) ** 2
    )


def _is_linear(design: Design, y: Floats, scores: Floats, threads: int) -> bool:
    """A fit that chases a few outliers also leaves light tails, but orders the other rows worse."""
    if _is_heavy(residual := _residual(design, y, threads)):
        return False
    fits = y - residual, scores - _residual(design, scores, threads)
    own, of_scores = (np.mean((normal_scores(fit) - scores) ** 2) for fit in fits)
    return bool(own < of_scores)


def _residual(design: Design, y: Floats, threads: int) -> Floats:
    """Of least squares on the Lasso's columns; or y, if they leave too few rows to judge by."""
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
