"""Standard errors that take each row's variance from its own residual."""

from dataclasses import dataclass

import numpy as np

from .. import _core
from .._base.linalg import contiguous, product
from .._base.types import Floats
from .._data.whitening import Whitening

#: A few rows can't show that their noise is small. The common variance counts as so many more.
_PRIOR_ROWS = 10


@dataclass(frozen=True)
class Estimates:
    """Coefficients whose errors follow Student's law."""

    coef: Floats
    stderr: Floats
    freedom: Floats
    #: 1 or -1 where the data give no bound in that direction.
    unbounded: Floats

    def opened(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """Returns the ends of intervals, with those made infinite."""
        way = np.where(np.isnan(self.coef), 0, self.unbounded)
        return np.where(way < 0, -np.inf, lower), np.where(way > 0, np.inf, upper)

    def critical(self, level: float) -> Floats:
        from scipy.special import stdtrit

        return np.asarray(stdtrit(self.freedom, (1 + level) / 2))

    def pvalues(self) -> Floats:
        from scipy.special import stdtr

        return np.asarray(2 * stdtr(self.freedom, -np.abs(self.coef / self.stderr)))


def leverage(columns: Floats, threads: int) -> Floats:
    """Returns each row's weight in its own least squares fit on columns of like sizes."""
    if not columns.size:
        return np.zeros(len(columns))
    inverse = inverse_gram(columns, threads)
    return np.asarray(np.einsum("ij,ij->i", product(columns, inverse, threads), columns))


def inverse_gram(columns: Floats, threads: int) -> Floats:
    gram = _core.correlation(contiguous(columns), threads)
    gram[np.diag_indices_from(gram)] *= 1 + 1e-12
    return _core.inverse(gram, threads) / len(columns)


def left_out_residuals(residuals: Floats, leverages: Floats) -> Floats:
    """Returns what the fit would have missed of each row without it, as in HC3."""
    # A row that a column has to itself would be missed by any amount.
    return np.asarray(residuals / np.maximum(1 - leverages, (1 - leverages.mean()) / 4))


def score_variances(
    z: Floats, errors: Floats, common: Floats | float, whitening: Whitening | None
) -> tuple[Floats, Floats]:
    """Returns the variance of each column's product with the noise, and its degrees of freedom.

    `errors` estimate the noise, in one column or in one for each. `common` is its variance if all
    rows have the same. The degrees of freedom are Satterthwaite's.
    """
    scores, squares = z * errors, z * z
    if whitening is not None:
        scores, squares = whitening.totals(scores), whitening.totals(squares)
        # A cluster that carries much of a column has pulled the fit towards itself.
        scores /= np.sqrt(np.maximum(1 - squares / np.maximum(squares.sum(axis=0), 1e-300), 0.1))
    total, own = squares.sum(axis=0), np.einsum("ij,ij->j", scores, scores)
    freedom = total**2 / np.maximum(np.einsum("ij,ij->j", squares, squares), 1e-300)
    prior = np.maximum(common * total, 1e-300)
    blended = (freedom * own + _PRIOR_ROWS * prior) / (freedom + _PRIOR_ROWS)
    # The prior's rows count only as far as the column's own agree with them.
    variance = np.maximum(own, blended)
    agreement = np.minimum(prior / variance, 1) ** 2 if whitening is None else 0
    return variance, freedom + _PRIOR_ROWS * agreement
