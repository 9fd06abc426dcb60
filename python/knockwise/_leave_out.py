"""The leave-one-out test of each coefficient, and selections from its p-values."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _panels
from ._arguments import choice, only_one, probability
from ._regression import Fit, Regression, two_sided
from ._types import Floats, Positions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Our names for statsmodels' procedures, by error rate, the default first.
PROCEDURES = {"fwer": {"holm": "holm"}, "fdr": {"by": "fdr_by", "bh": "fdr_bh"}}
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
        return _panels.quantiles(self.pvalues[~np.isnan(self.pvalues)])

    def select(
        self, *, fwer: float | None = None, fdr: float | None = None, procedure: str | None = None
    ) -> Positions:
        """The sorted column positions in X, selected at an error rate; by default FWER 0.05.

        `fwer` uses Holm's procedure. `fdr` uses Benjamini-Yekutieli's ("by"), which allows any
        dependence, or Benjamini-Hochberg's ("bh"), which finds more but isn't proven here.
        """
        from statsmodels.stats.multitest import multipletests

        only_one(fwer=fwer, fdr=fdr)
        rate, level = ("fwer", 0.05 if fwer is None else fwer) if fdr is None else ("fdr", fdr)
        alpha, known = float(probability(rate, level)), PROCEDURES[rate]
        name = choice(f"with {rate}, procedure", procedure or next(iter(known)), list(known))
        tested = np.flatnonzero(~np.isnan(self.pvalues))
        if len(tested):
            tested = tested[multipletests(self.pvalues[tested], alpha, known[name])[0]]
        return self.positions[tested]


def leave_one_out_test(
    X: Any,
    y: Any,
    *,
    covariance: Any = None,
    penalty: float | None = None,
    coordinates: Any = None,
    covariates: Any = None,
    intercept: bool = True,
    threads: int | None = None,
) -> LeaveOneOutTest:
    """Tests each coefficient against the residual of a Lasso that never saw its column.

    The test is exact for Gaussian rows of a known covariance. A `penalty` that you give must have
    been chosen without these data; by default each test tunes its own, without its column. The
    options are those of `debiased_lasso`.
    """
    regression = Regression(X, y, covariance, penalty, covariates, coordinates, intercept, threads)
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
        assumption=regression.assumption + "; the penalty was chosen without X" * (fit is not None),
        notes=report.notes + [UNCONVERGED] * (not left.converged),
    )
