"""The leave-one-out test of each coefficient, and selections from its p-values."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import choice, only_one, probability
from .._base.types import Floats, Positions
from .._report import panels
from .regression import Fit, Regression, two_sided

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: By error rate, the default first.
PROCEDURES = {"fwer": ["holm"], "fdr": ["by", "bh"]}
UNCONVERGED = "The Lasso missed its tolerance, so these figures may be inaccurate."


@dataclass(frozen=True)
class LeaveOneOutTest:
    """For each feature, a test that y doesn't depend on it, given the others. Untested have NaN."""

    #: Standard normal for a null feature.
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
    covariance: Any = None,
    penalty: float | None = None,
    coordinates: Any = None,
    covariates: Any = None,
    clusters: Any = None,
    intercept: bool = True,
    threads: int | None = None,
) -> LeaveOneOutTest:
    """Tests each coefficient against the residual of a Lasso that never saw its column.

    The test is exact for Gaussian rows of a known covariance. A `penalty` that you give must have
    been chosen without these data; by default each test tunes its own, without its column. The
    options are those of `debiased_lasso`.
    """
    regression = Regression(
        X, y, covariance, penalty, covariates, clusters, coordinates, intercept, threads
    )
    return run_test(regression, None if penalty is None else regression.fit())


def run_test(regression: Regression, fit: Fit | None) -> LeaveOneOutTest:
    left = regression.left_out(fit)
    report, covariance = regression.report, regression.covariance
    statistic = report.by_feature(left.estimate / left.stderr)
    return LeaveOneOutTest(
        statistic=statistic,
        pvalues=two_sided(statistic),
        names=report.names,
        positions=report.positions,
        exact=covariance.exact and left.converged,
        assumption=regression.assumption + ("; the penalty was chosen without X" if fit else ""),
        notes=report.notes + ([] if left.converged else [UNCONVERGED]),
    )
