"""A regression as least squares, prepared for inference on its coefficients."""

from collections.abc import Iterator
from copy import replace
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import positive_number
from .._base.calls import blocks
from .._base.linalg import contiguous, product, residuals
from .._base.types import Floats, Positions
from .._data.design import Design
from .._data.moments import Moments, Wide
from .directions import directions
from .model import Model
from .terms import Terms
from .variances import Estimates, left_out_residuals, leverage, score_variances
from .working import FamilyLasso, Working


@dataclass(frozen=True)
class Fit:
    """The Lasso, on the scale of `Regression`."""

    penalty: float
    coef: Floats
    converged: bool


class Regression:
    """Columns x and a y of mean square near 1, with the intercept and the covariates taken out.

    Other families than the Gaussian are taken near their own Lasso fit. With the residual r and
    zeta = 1 - df/n, the correction of the Lasso's b_j is `z_j'r / (zeta alignment_j)`. For an
    estimated covariance the alignment is z_j'x_j, and for a known one its expected value.
    """

    def __init__(
        self, model: Model, shown: Positions, covariance: Any = None, penalty: float | None = None
    ) -> None:
        if penalty is not None:
            positive_number("penalty", penalty)
        design, response = model.design, model.response
        self.model, self.shown, self.terms = model, shown, Terms.of(design)
        self.threads, self.rows = design.threads, len(response.values)
        self.linear, scale = response.family == "gaussian", design.layout.scale[design.layout.kept]
        # A given penalty applies in X's units, and a tuned one to standardized columns.
        own = scale[design.adjusted :]
        weights = np.ones(len(own)) if penalty is None else own.max() / own
        penalty_unit = response.scale * (1 if penalty is None else float(own.max()))
        self._given = None if penalty is None else float(penalty) / penalty_unit
        self._working, design, self._sizes = self._weighted(weights)

        fixed, x = np.hsplit(design.columns, [design.adjusted])
        self._fixed = np.hstack([self._working.level, fixed])
        self.x, y = residuals(x, fixed, self.threads), self._left(self._working.y)
        self.samples, size = self.rows - model.intercept - design.adjusted, np.sqrt(np.mean(y**2))
        if self.samples < 2 or size < 1e-7:
            raise ValueError("the covariates explain y exactly, so nothing is left for X")
        self.y, self._size, self.penalty_unit = y / size, float(size), penalty_unit * float(size)
        #: What turns y, and each column's coefficient, into the user's units.
        self.y_scale = float(size * (response.scale if self.linear else 1))
        if np.abs(np.log10(self.y_scale) - np.log10(own)).max() > 280:
            raise ValueError("the units of y and X are too far apart for a coefficient to be held")
        self.unit = self.y_scale / (own * self._sizes[design.adjusted :])
        self.problem = self._problem(design, weights / self._sizes[design.adjusted :])

        self.known = covariance is not None and self.linear
        x = self.x
        if covariance is not None and not self.linear:
            design, x = model.design, x * self._sizes[design.adjusted :]
        self.z, self.covariance, self.precisions = directions(design, covariance, x, shown)
        self.alignment = np.full(len(shown), float(self.samples))
        if not self.known:
            whole = len(shown) == self.x.shape[1]
            self.alignment = np.einsum("ij,ij->j", self.z, self.x if whole else self.x[:, shown])

    def _weighted(self, weights: Floats) -> tuple[Working, Design, Floats]:
        """Returns the working problem, its columns as a design, and their sizes before that."""
        design, response, intercept = self.model.design, self.model.response, self.model.intercept
        eta, weights = np.zeros(self.rows), np.append(np.zeros(design.adjusted), weights)
        if self.linear:
            return Working.at(design.columns, response, intercept, eta), design, 1 + 0 * weights
        self._own = FamilyLasso.of(
            design.columns, response, intercept, weights, self._given, self.threads
        )
        self._given = self._own.penalty
        working = Working.at(design.columns, response, intercept, self._own.eta)
        working = working.whitened(self.model.whitening, response.family)
        columns, sizes = working.centred(self.threads)
        gram = None if design.correlation is None else _core.correlation(columns, self.threads)
        return working, replace(design, columns=columns, correlation=gram), sizes

    def _left(self, values: Floats) -> Floats:
        return residuals(values, self._fixed, self.threads)

    def _problem(self, design: Design, weights: Floats) -> Moments | Wide:
        x = contiguous(self.x)
        if design.correlation is None:
            return Wide(x, self.y, weights, self.samples)
        gram = _core.correlation(x, self.threads) if design.adjusted else design.gram
        return Moments(gram, product(x.T, self.y, self.threads) / self.rows, weights, self.samples)

    @property
    def assumption(self) -> str:
        return self.covariance.assumption + ("" if self.model.intercept else "; X has mean 0")

    @property
    def roots(self) -> Floats:
        """What the working problem has scaled each row by, as a column."""
        return np.sqrt(self._working.weights / self._working.weights.mean())[:, None]

    @property
    def tuned(self) -> bool:
        """Whether the least squares problem tunes its own penalty."""
        return self._given is None

    def fit(self) -> Fit:
        penalty = None if self._given is None else self._given / self._size
        fit = Fit(*_core.lasso_fit(self.problem, penalty, self.threads))
        if (df := np.count_nonzero(fit.coef)) >= self.samples:
            raise ValueError(
                f"at this penalty the Lasso's degrees of freedom ({df}) reach the "
                f"{self.samples} that the rows allow, which leaves none to estimate the "
                "noise; use a larger penalty, or leave it unset"
            )
        return fit

    def residuals(self, coef: Floats) -> Floats:
        """Returns a column of residuals for each column of coefficients."""
        used = np.flatnonzero(coef.any(axis=1))
        fitted = product(self.x[:, used], coef[used], self.threads) if used.size else 0 * coef[:1]
        return np.asfortranarray(self.y[:, None] - fitted)

    def parts(self) -> Iterator[slice]:
        """Cuts the shown columns into runs whose working arrays are small."""
        return blocks(8 * self.rows, len(self.shown))

    def common_variance(self, errors: Floats) -> Any:
        """Returns the noise's variance, if all rows have the same."""
        fixed = self.model.response.family in ("binomial", "cox")
        return self._size**-2 if fixed else np.mean((errors * self.roots) ** 2, axis=0)

    def debiased(self, fit: Fit, adjusted: bool = True) -> Estimates:
        """Returns the shown columns' estimates; `adjusted` for the fit's degrees of freedom."""
        active = np.flatnonzero(fit.coef * adjusted)
        residual = self.residuals(fit.coef[:, None])
        leverages = leverage(self._fixed, self.threads) + leverage(self.x[:, active], self.threads)
        errors = left_out_residuals(residual[:, 0], leverages)[:, None]
        zeta = 1 - len(active) / self.samples
        if self.linear:
            # The leverages share the noise out among the rows, and tau-hat gives its total.
            total = np.sum(residual**2) * self.rows / self.samples / zeta**2
            errors *= np.sqrt(total / max(np.sum(errors**2), 1e-300))
        common = self.common_variance(errors)
        variance, freedom = np.empty((2, len(self.shown)))
        for part in self.parts():
            found = score_variances(self.z[:, part], errors, common, self.model.whitening)
            variance[part], freedom[part] = found
        scores = product(self.z.T, residual[:, 0], self.threads)
        coef = fit.coef[self.shown] + scores / (zeta * self.alignment)
        variance /= self.alignment**2
        if not self.linear:
            # The weights come from the fit, whose size is uncertain where the data are few.
            variance += coef**2 * self._own.doubt * min(self.model.scarcity, 1) ** 2
        return self.in_units(coef, np.sqrt(variance), freedom)

    def in_units(self, coef: Floats, stderr: Floats, freedom: Floats) -> Estimates:
        """Returns the shown columns' figures as a value for each term, in the user's units."""
        # A direction that hardly meets its column says nothing of it.
        blind = self.alignment < np.median(self.alignment) / 10 if len(coef) else False
        unit = np.where(blind, np.nan, self.unit[self.shown])
        unbounded = self.model.separated()[self.model.design.adjusted + self.shown]
        each = coef * unit, stderr * unit, freedom, unbounded
        return Estimates(*(self.terms.spread(own, self.shown) for own in each))

    def lasso(self, fit: Fit) -> tuple[Floats, float, Floats]:
        """Returns the Lasso's coefficients, its intercept and the covariates', in users' units."""
        design, layout, response = self.model.design, self.model.design.layout, self.model.response
        if self.linear:
            (fixed, x), coef = np.hsplit(design.columns, [design.adjusted]), fit.coef * self._size
            left = response.values - product(x, coef, self.threads)
            coef, level = np.append(np.linalg.lstsq(fixed, left)[0], coef) * response.scale, 0.0
        else:
            coef, level = self._own.coef, self._own.intercept
        stacked = np.zeros(len(layout.mean))
        stacked[layout.kept] = coef / layout.scale[layout.kept]
        level += response.mean - float(np.sum(stacked * layout.mean))
        return stacked[layout.start :], level * (response.family != "cox"), stacked[: layout.start]


def critical_value(level: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf((1 + level) / 2)
