"""Any family as least squares: the weighted rows that stand for its loss near a fit."""

from dataclasses import dataclass

import numpy as np

from .. import _core
from .._base.linalg import contiguous, product, residuals
from .._base.types import Floats
from .._data.response import Response
from .._data.whitening import Whitening
from .variances import left_out_residuals, leverage

#: What the exponential of a coefficient is called.
RATIOS = {"binomial": "odds ratio", "poisson": "rate ratio", "cox": "hazard ratio"}


@dataclass(frozen=True)
class Working:
    """The least squares fit of `y` on `level` and `columns` is one Newton step of the family's."""

    #: What became of the intercept's column. There is none in Cox's model.
    level: Floats
    columns: Floats
    y: Floats
    #: Each row's curvature.
    weights: Floats

    @classmethod
    def at(cls, columns: Floats, response: Response, intercept: bool, eta: Floats) -> Working:
        level = np.ones((len(eta), int(intercept and response.family != "cox")))
        if response.family == "gaussian":
            return cls(level, columns, response.values, np.ones(len(eta)))
        weighted = _core.linearize(contiguous(columns), response, eta)[0]
        others, _, (left, weights) = _core.linearize(np.column_stack([eta, level]), response, eta)
        return cls(others[:, 1:], weighted, others[:, 0] + left, weights)

    def whitened(self, whitening: Whitening | None, family: str) -> Working:
        """Returns related rows of two classes or of counts as independent ones, as in a GEE."""
        if whitening is None or family not in ("binomial", "poisson"):
            return self
        y = whitening(self.y[:, None])[:, 0]
        return Working(whitening(self.level), whitening(self.columns), y, self.weights)

    def centred(self, threads: int) -> tuple[Floats, Floats]:
        """Returns the columns off the level, with a mean square of 1; and their scales before."""
        z, _, scale = _core.standardize(
            residuals(self.columns, self.level, threads), False, threads
        )
        return z, np.maximum(scale, 1e-150)


@dataclass(frozen=True)
class FamilyLasso:
    """The Lasso with the family's own loss."""

    coef: Floats
    intercept: float
    penalty: float
    #: Its linear predictor. For two classes, it is stretched to fit rows that it hasn't seen.
    eta: Floats
    #: The variance of the logarithm of that predictor's overall size.
    doubt: float

    @classmethod
    def of(
        cls,
        columns: Floats,
        response: Response,
        intercept: bool,
        weights: Floats,
        penalty: float | None,
        threads: int,
    ) -> FamilyLasso:
        """The penalty is tuned unless it is given."""
        width = len(weights)
        level = np.ones((len(columns), int(intercept and response.family != "cox")))
        columns, weights = np.hstack([columns, level]), np.append(weights, 0 * level[0])
        if penalty is None:
            coef = _core.tuned_lasso(columns, response, weights, threads)
        else:
            path = _core.lasso_path(
                columns, response, weights, np.array([penalty]), False, 1e-7, threads
            )
            coef = path[1][:, 0]
        eta = product(columns, coef, threads)
        weighted, _, (left, curvature) = _core.linearize(columns, response, eta)
        if penalty is None:
            slopes = np.abs(product(weighted.T, left, threads))[weights > 0] / len(eta)
            penalty = float(np.max(slopes / weights[weights > 0]))
        # Shrunk odds overstate the curvature, which makes the correction fall short.
        if response.family == "binomial" and coef[weights > 0].any():
            leverages = leverage(weighted[:, coef != 0], threads)
            unseen = eta - leverages * left_out_residuals(left, leverages) / np.sqrt(curvature)
            shift, stretch = _calibration(unseen, response, threads)
            eta = shift * intercept + stretch * eta
        size = _core.linearize((eta - eta.mean())[:, None], response, eta)[0]
        doubt = 0 if response.family == "poisson" else 1 / max(float(np.sum(size**2)), 16)
        return cls(coef[:width], float(coef[width:].sum()), penalty, eta, doubt)


def _calibration(eta: Floats, response: Response, threads: int) -> tuple[float, float]:
    """Returns the a and b for which a + b eta fits best, by one Newton step, with b from 1 to 2."""
    working = Working.at(eta[:, None], response, True, eta)
    x = residuals(own := working.columns[:, 0], working.level, threads)
    stretch = float(np.clip(np.sum(x * working.y) / np.sum(x * x), 1, 2))
    return float(np.linalg.lstsq(working.level, working.y - stretch * own)[0].sum()), stretch


def loss_at(response: Response, eta: Floats) -> float:
    return _core.linearize(np.empty((len(eta), 0)), response, eta)[1]


def ratios(coef: Floats, lower: Floats, upper: Floats) -> dict[str, Floats]:
    """Returns the columns of a table that give coefficients and their intervals as ratios."""
    with np.errstate(over="ignore"):
        return {"ratio": np.exp(coef), "ratio_lower": np.exp(lower), "ratio_upper": np.exp(upper)}
