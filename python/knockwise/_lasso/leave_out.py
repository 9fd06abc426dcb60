"""The leave-one-out test of each coefficient, and selections from its p-values."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import choice, only_one, probability
from .._base.types import Floats, Positions
from .._report import panels
from .model import checked_model
from .refits import Refits
from .regression import Fit, Regression

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: By error rate, the default first.
PROCEDURES = {"fwer": ["holm"], "fdr": ["by", "bh"]}
UNCONVERGED = "The Lasso missed its tolerance, so these figures may be inaccurate."


@dataclass(frozen=True)
class LeaveOneOutTest:
    """For each feature, a test that y doesn't depend on it, given the others. Untested have NaN."""

    #: Standard normal for a null feature. A text column has that of its clearest level.
    statistic: Floats = field(repr=False)
    pvalues: Floats = field(repr=False)
    names: list[Hashable] = field(repr=False)
    #: Each feature's column in X as it was passed.
    positions: Positions = field(repr=False)
    #: Whether the p-values are exact at any sample size, given `assumption`.
    exact: bool
    assumption: str
    notes: list[str]

    def plot(self) -> Figure:
        """The p-values against uniform ones. It needs the extra `plot`."""
        return panels.quantiles(self.pvalues[~np.isnan(self.pvalues)])

    def select(
        self, *, fwer: float | None = None, fdr: float | None = None, procedure: str | None = None
    ) -> Positions:
        """The sorted column positions in X, selected at an error rate; by default FWER 0.05.

        `fwer` uses Holm's procedure. `fdr` uses Benjamini-Yekutieli's ("by"), which allows any
        dependence, or Benjamini-Hochberg's ("bh"), which finds more but isn't proven here.
        """
        only_one(fwer=fwer, fdr=fdr)
        rate, level = ("fwer", 0.05 if fwer is None else fwer) if fdr is None else ("fdr", fdr)
        alpha, known = float(probability(rate, level)), PROCEDURES[rate]
        name = choice(f"with {rate}, procedure", procedure or known[0], known)
        tested = np.flatnonzero(~np.isnan(self.pvalues))
        if len(tested):
            tested = tested[_adjusted(self.pvalues[tested], name) <= alpha]
        return self.positions[tested]


def _adjusted(pvalues: Floats, procedure: str) -> Floats:
    if procedure != "holm":
        from scipy.stats import false_discovery_control

        return np.asarray(
            false_discovery_control(pvalues, method="by" if procedure == "by" else "bh")
        )
    order = np.argsort(pvalues)
    return np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))[np.argsort(order)]


def leave_one_out_test(
    X: Any,
    y: Any,
    *,
    family: str = "auto",
    covariance: Any = None,
    penalty: float | None = None,
    coordinates: Any = None,
    covariates: Any = None,
    clusters: Any = None,
    intercept: bool = True,
    threads: int | None = None,
) -> LeaveOneOutTest:
    """Tests each coefficient against the residual of a Lasso that never saw its column.

    The test is exact for a continuous y and Gaussian rows of a known covariance. Otherwise it takes
    each row's variance from its own residual. A `penalty` that you give must have been chosen
    without these data; by default each test tunes its own, without its column.

    Parameters
    ----------
    X, y, family, covariance, penalty, coordinates, covariates, clusters, intercept, threads
        As in `debiased_lasso`.
    """
    model, shown, notes = checked_model(
        X, y, family, covariance, covariates, clusters, coordinates, intercept, threads
    )
    regression = Regression(model, shown, covariance, penalty)
    return run_test(regression, None if regression.tuned else regression.fit(), notes)


def run_test(regression: Regression, fit: Fit | None, notes: list[str]) -> LeaveOneOutTest:
    from scipy.special import ndtr

    refits, terms, features = (
        Refits(regression, fit),
        regression.terms,
        regression.model.design.features,
    )
    exact = regression.known and regression.covariance.exact and not regression.model.whitening
    each = refits.exact_statistics() if exact else refits.statistics()
    each = terms.spread(each, regression.shown)
    # A text column's statistic is that of its clearest level, which had several chances.
    order = np.lexsort((-np.abs(each), terms.feature))
    statistic = each[order[np.unique(terms.feature, return_index=True)[1]]]
    chances = np.bincount(terms.feature, ~np.isnan(each))
    return LeaveOneOutTest(
        statistic=statistic,
        pvalues=np.minimum(2 * chances * ndtr(-np.abs(statistic)), 1),
        names=features.x.names,
        positions=features.positions,
        exact=exact and refits.converged,
        assumption=regression.assumption
        + "; the penalty was chosen without X" * (exact and bool(fit)),
        notes=list(dict.fromkeys(filter(None, [*notes, regression.covariance.note])))
        + ([] if refits.converged else [UNCONVERGED]),
    )
