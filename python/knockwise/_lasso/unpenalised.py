"""The maximum likelihood fit of all the columns, with robust standard errors."""

import numpy as np

from .._base.calls import blocks
from .._base.linalg import product, residuals
from .._base.types import Floats
from .model import Model
from .variances import Estimates, inverse_gram, left_out_residuals, leverage, score_variances
from .working import Working, loss_at

_ROUNDS, _HALVINGS = 25, 30
#: The fit ends when no row's predictor moves by more.
_SETTLED = 1e-5


def unpenalised(model: Model) -> Estimates:
    """Returns the estimates of the design's standardized columns, for the response's `values`.

    If any are unbounded, because they separate the outcomes, the figures mean nothing.
    """
    columns, response, threads = model.design.columns, model.response, model.design.threads
    eta, coef = np.zeros(len(columns)), np.zeros(columns.shape[1])
    for _ in range(_ROUNDS):
        working = Working.at(columns, response, True, eta)
        x, sizes, inverse, slopes = _solved(working, threads)
        step = slopes / sizes - coef
        if response.family == "gaussian":
            step = 0 * step
            break
        move = product(columns, coef + step, threads) - eta
        if working.level.size:
            level, fitted = working.level[:, 0], product(working.columns, coef + step, threads)
            move += np.sum(level * (working.y - fitted)) / np.sum(level**2)
        if np.abs(move).max() < _SETTLED:
            break
        ceiling, share = loss_at(response, eta) + 1e-9 * len(eta), 1.0
        for _ in range(_HALVINGS):
            if loss_at(response, eta + share * move) <= ceiling:
                break
            share /= 2
        eta, coef = eta + share * move, coef + share * step

    if (related := working.whitened(model.whitening, response.family)) is not working:
        x, sizes, inverse, slopes = _solved(working := related, threads)
    leverages = leverage(working.level, threads) + leverage(x, threads)
    left = residuals(working.y - product(x, slopes, threads), working.level, threads)
    errors, rest = left_out_residuals(left, leverages)[:, None], len(x) - leverages.sum()
    common = (
        1
        if response.family in ("binomial", "cox")
        else np.average(left**2, weights=working.weights) * len(x) / rest
    )
    variance, freedom = np.empty((2, len(coef)))
    for part in blocks(8 * len(x), len(coef)):
        z = product(x, inverse[:, part], threads)
        variance[part], freedom[part] = score_variances(z, errors, common, model.whitening)
    moving = np.abs(step) * np.ptp(columns, axis=0) > 0.1
    return Estimates(slopes / sizes, np.sqrt(variance) / sizes, freedom, np.sign(step) * moving)


def _solved(working: Working, threads: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Returns the standardized columns, their old sizes, their inverse Gram matrix and slopes."""
    x, sizes = working.centred(threads)
    inverse = inverse_gram(x, threads)
    return x, sizes, inverse, product(inverse, product(x.T, working.y, threads), threads)
