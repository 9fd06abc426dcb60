"""A linear regression, prepared for inference on its coefficients."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from .. import _core
from .._base.arguments import listing, positive_number
from .._base.linalg import contiguous, product, residuals
from .._base.runtime import thread_count
from .._base.types import Floats, Mask, Positions
from .._data.covariance import estimated_covariance, given_covariance, not_positive_definite
from .._data.design import Design
from .._data.groups import candidate_mask
from .._data.moments import Moments
from .._data.problem import grouped
from .._data.repairs import Needs, repaired


@dataclass(frozen=True)
class Fit:
    """The Lasso, on the scale of `Moments`."""

    penalty: float
    coef: Floats
    converged: bool


@dataclass(frozen=True)
class LeftOut:
    """Each shown column's estimate, from the Lasso without it."""

    estimate: Floats
    #: If its coefficient is 0. Otherwise the variance is greater by `spread` times its square.
    stderr: Floats
    spread: Floats
    converged: bool


@dataclass(frozen=True)
class Report:
    """How the design's columns appear to the user."""

    #: For each feature.
    names: list[Hashable]
    positions: Positions
    #: For each column: its feature, and what turns its coefficient into the user's units.
    feature: Positions
    unit: Floats
    #: The columns that have a coefficient of their own, and that the user asked for.
    shown: Positions
    notes: list[str]

    def by_feature(self, values: Floats) -> Floats:
        """Spreads the shown columns' values over all features, with NaN for the others."""
        full = np.full(len(self.names), np.nan)
        full[self.feature[self.shown]] = values
        return full


class Regression:
    """The checked data, and the directions z_j = (X Omega)_j along which estimates are corrected.

    With residual r and zeta = 1 - df/n, the correction of b_j is `z_j'r / (zeta alignment_j)`, and
    its standard error `tau length_j / alignment_j`. For an estimated Omega, these are z_j'x_j and
    |z_j|. For a known one they are the expected values.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        covariance: Any,
        penalty: float | None,
        covariates: Any,
        clusters: Any,
        coordinates: Any,
        intercept: bool,
        threads: int | None,
    ) -> None:
        if penalty is not None:
            positive_number("penalty", penalty)
        self.threads = thread_count(threads)
        needs = Needs(linear=True, flexible=covariance is None, complete=covariance is not None)
        options = {
            "covariates": covariates,
            "clusters": clusters if intercept or clusters is not None else False,
        }
        sample = repaired(
            X,
            y,
            needs,
            self.threads,
            family="gaussian",
            reference=False,
            centre=intercept,
            **options,
        )
        features, response, notes = sample.features, sample.fitted[0], sample.notes
        distinct = len(np.unique(sample.response.original))
        if distinct == 2:
            raise ValueError(
                "y has two values, and these intervals need a continuous y; "
                "`select` works with a binary one"
            )
        if distinct <= min(5, len(response.values) / 4):
            notes.append(f"y has only {distinct} values. They were taken as amounts, not classes.")
        features.require_numeric()
        wanted = candidate_mask(coordinates, features, "coordinates")
        found = grouped(features, Needs(all_pairs=True), None, None, self.threads, bool(intercept))
        design = cast(Design, found[0])
        self.design, self.response, self.rows = design, response, len(response.values)
        x, gram, left = self._adjusted(design, response.values)
        samples = self.rows - bool(intercept) - design.adjusted
        #: The root mean square of what the intercept and the covariates leave of y.
        self.y_scale = float(response.scale * np.sqrt(np.mean(left**2)))
        if samples < 2 or self.y_scale < 1e-7 * response.scale:
            raise ValueError("the covariates explain y exactly, so nothing is left for X")

        layout = design.layout
        stacked = layout.kept[design.adjusted :]
        scale, feature = layout.scale[stacked], stacked - layout.start
        if np.abs(np.log10(self.y_scale) - np.log10(scale)).max() > 280:
            raise ValueError("the units of y and X are too far apart for a coefficient to be held")
        # A given penalty applies in X's units, and a tuned one to standardized columns.
        weights = np.ones(len(scale)) if penalty is None else scale.max() / scale
        self.penalty_unit = self.y_scale * (1 if penalty is None else float(scale.max()))
        self.penalty = None if penalty is None else float(penalty) / self.penalty_unit
        linear = product(x.T, left, self.threads) * (response.scale / self.y_scale / self.rows)
        self.moments = Moments(gram, linear, weights, samples)

        identified = _identified(design)
        if not identified.all():
            absent = listing(features.x.names[j] for j in np.flatnonzero(~identified))
            notes.append(
                "Identifiers, and constant, identical or linearly dependent columns, have no "
                f"coefficients of their own, so these get no estimate: {absent}."
            )
        shown = np.flatnonzero((identified & wanted)[feature])
        self._directions(covariance, x, shown)
        notes += [self.covariance.note] if self.covariance.note else []
        centred = "" if intercept else "; X has mean 0"
        self.assumption = self.covariance.assumption + centred
        self.report = Report(
            features.x.names, features.positions, feature, self.y_scale / scale, shown, notes
        )

    def _adjusted(self, design: Design, y: Floats) -> tuple[Floats, Floats, Floats]:
        """X, its Gram matrix and y, with the covariates projected out."""
        if design.adjusted == 0:
            return design.columns, design.gram, y
        fixed, x = np.hsplit(design.columns, [design.adjusted])
        x, y = (residuals(each, fixed, self.threads) for each in (x, y))
        return x, _core.correlation(contiguous(x), self.threads), y

    def _directions(self, given: Any, x: Floats, shown: Positions) -> None:
        design, samples = self.design, self.moments.samples
        covariance = (
            estimated_covariance(design.columns, design.gram, self.threads)
            if given is None
            else given_covariance(given, design, self.threads)
        )
        try:
            precision = _core.inverse(covariance.matrix, self.threads)
        except _core.NotPositiveDefinite:
            precision = None
        if precision is None or np.max(np.diag(precision) * np.diag(covariance.matrix)) > 1e11:
            raise not_positive_definite(covariance.matrix, design.names)
        self.covariance, self.is_estimated = covariance, given is None
        self.precision = contiguous(precision[design.adjusted :, design.adjusted :])
        if given is None and self.rows > x.shape[1]:
            own = self.precision[:, shown]
            image = self.rows * product(self.moments.gram, own, self.threads)
            self.alignment = image[shown, np.arange(len(shown))]
            self.length = np.sqrt(np.einsum("ij,ij->j", own, image))
        elif given is None:
            z = product(x, self.precision[:, shown], self.threads)
            self.alignment = np.einsum("ij,ij->j", z, x[:, shown])
            self.length = np.linalg.norm(z, axis=0)
        else:
            self.alignment = np.full(len(shown), float(samples))
            self.length = np.sqrt(samples * np.diag(self.precision)[shown])

    def fit(self) -> Fit:
        fit = Fit(*_core.lasso_fit(self.moments, self.penalty, self.threads))
        if (df := np.count_nonzero(fit.coef)) >= self.moments.samples:
            raise ValueError(
                f"at this penalty the Lasso's degrees of freedom ({df}) reach the "
                f"{self.moments.samples} that the rows allow, which leaves none to estimate the "
                "noise; use a larger penalty, or leave it unset"
            )
        return fit

    def corrections(
        self, score: Floats, mean_square: Floats | float, df: Floats | float
    ) -> tuple[Floats, Floats]:
        """Each shown column's correction and standard error, from z_j'r/n and |r|^2/n."""
        zeta = 1 - df / self.moments.samples
        tau = np.sqrt(mean_square * self.rows / self.moments.samples) / zeta
        correction = self.rows * score / (zeta * self.alignment)
        return correction, tau * self.length / np.abs(self.alignment)

    def left_out(self, fit: Fit | None) -> LeftOut:
        """Returns the leave-one-out estimates. With no fit, each column tunes its own penalty."""
        full = None if fit is None else (fit.penalty, fit.coef)
        (score, mean_square, df), converged = _core.leave_out(
            self.moments, full, self.precision, self.report.shown.tolist(), self.threads
        )
        # The test statistic doesn't depend on df.
        df = np.minimum(df, self.moments.samples - 1)
        # The coefficient enters the estimate through a chi-squared on n - df degrees of freedom,
        # over its mean. Half of that variance shows in |r|. Dividing by z'x takes away 2 / n.
        spread = 1 / (self.moments.samples - df) - (
            2 / self.moments.samples if self.is_estimated else 0
        )
        return LeftOut(*self.corrections(score, mean_square, df), spread.clip(0), converged)

    def offsets(self, coef: Floats) -> tuple[float, Floats]:
        """The intercept and the covariates' coefficients that go with a fit, in users' units."""
        design, layout, response = self.design, self.design.layout, self.response
        fixed, x = np.hsplit(design.columns, [design.adjusted])
        coef = coef * self.y_scale
        left = response.values * response.scale - product(x, coef, self.threads)
        stacked = np.zeros(len(layout.mean))
        stacked[layout.kept] = np.append(np.linalg.lstsq(fixed, left)[0], coef)
        stacked[layout.kept] /= layout.scale[layout.kept]
        return float(response.mean - np.sum(stacked * layout.mean)), stacked[: layout.start]


def _identified(design: Design) -> Mask:
    """The features that take no part in a linear dependence."""
    alone: Mask = np.bincount(design.group)[design.group] == 1
    return design.testable & alone


def two_sided(z: Floats) -> Floats:
    from scipy.special import ndtr

    return np.asarray(2 * ndtr(-np.abs(z)))


def critical_value(level: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf((1 + level) / 2)
