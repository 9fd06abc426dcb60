"""Each column against the residual of a Lasso that never saw it."""

import numpy as np

from .. import _core
from .._base.linalg import contiguous, product
from .._base.types import Floats
from .regression import Fit, Regression
from .variances import Estimates, inverse_gram, score_variances


class Refits:
    """With no fit, each column tunes its own penalty."""

    def __init__(self, regression: Regression, fit: Fit | None) -> None:
        full, z = None if fit is None else (fit.penalty, fit.coef), regression.z
        coef, self._fits, self.converged = _core.leave_out(
            regression.problem, full, regression.shown.tolist(), regression.threads
        )
        self._regression, self._residuals = regression, regression.residuals(coef)
        self._typical = coef[:, np.argmax(np.bincount(self._fits))] if self._fits else coef[:0]
        df = np.count_nonzero(coef, axis=0)[self._fits]
        #: The degrees of freedom that each fit leaves.
        self._room = np.maximum(regression.samples - df, 1)
        self._squares = np.einsum("ij,ij->j", self._residuals, self._residuals)[self._fits]
        self._scores, self._lengths = np.empty(z.shape[1]), np.einsum("ij,ij->j", z, z)
        for part in regression.parts():
            self._scores[part] = np.einsum("ij,ij->j", z[:, part], self._of(part))

    def _of(self, part: slice) -> Floats:
        return self._residuals[:, self._fits[part]]

    def exact_statistics(self) -> Floats:
        """Each is standard normal for a null, if the rows are Gaussian with that covariance."""
        return np.asarray(self._scores / np.sqrt(self._squares * self._regression.precisions))

    def statistics(self) -> Floats:
        """Returns the normal scores of tests that allow for uneven and skewed noise."""
        from scipy.special import ndtri

        regression, inflation = self._regression, self._inflation()
        pvalues = np.empty(len(self._fits))
        for part in regression.parts():
            pvalues[part] = _core.score_pvalues(
                contiguous(regression.z[:, part] / regression.roots),
                contiguous(self._of(part) * regression.roots),
                regression.samples,
                inflation,
                regression.model.whitening,
                regression.threads,
            )
        return np.asarray(-np.sign(self._scores * regression.alignment) * ndtri(pvalues / 2))

    def _inflation(self) -> float:
        """Returns a score's variance over what the residuals show.

        A fit takes a share df/n of the noise, and as much of a direction that is independent of it.
        An estimated direction may have been kept clear of the fit's columns, and then loses less.
        """
        regression, threads = self._regression, self._regression.threads
        if not (active := np.flatnonzero(self._typical)).size:
            return 1
        inverse = inverse_gram(x := regression.x[:, active], threads)
        cross = product(x.T, regression.z, threads)
        slopes = product(inverse, cross, threads)
        lost, among = np.einsum("ij,ij->j", cross, slopes), np.isin(regression.shown, active)
        own = np.searchsorted(active, regression.shown[among])
        lost[among] -= slopes[own, among] ** 2 / np.diag(inverse)[own]
        kept = (1 - lost / self._lengths) / (1 - (len(active) - among) / regression.samples)
        return max(float(kept.mean()), 1)

    def estimates(self) -> tuple[Estimates, Floats]:
        """Returns estimates with their errors if the coefficient is 0, and their spreads.

        A coefficient adds its square times the spread to the variance.
        """
        regression, samples = self._regression, self._regression.samples
        variance, freedom = np.empty((2, len(self._fits)))
        for part in regression.parts():
            z, length = regression.z[:, part], self._lengths[part]
            # Only what the column leaves shows how uneven the noise is.
            errors = self._of(part) - z * (slopes := self._scores[part] / length)
            errors /= np.sqrt(np.maximum(1 - z * z / length, 0.1))
            common = regression.common_variance(errors)
            found = score_variances(z, errors, common, regression.model.whitening)
            variance[part] = (found[0] * regression.rows + (slopes * length) ** 2) / samples
            freedom[part] = found[1]
        shrunk = self._room / samples * regression.alignment
        # The coefficient enters the estimate through a chi-squared on n - df degrees of freedom,
        # over its mean. Half of that variance shows in |r|. Dividing by z'x takes away 2 / n.
        spread = (1 / self._room - (0 if regression.known else 2 / samples)).clip(0)
        stderr = np.sqrt(variance) / np.abs(shrunk)
        estimates = regression.in_units(self._scores / shrunk, stderr, freedom)
        return estimates, regression.terms.spread(spread, regression.shown)
