"""Confidence intervals and p-values for the coefficients of a linear model, also with p > n."""

from collections.abc import Iterator
from dataclasses import astuple
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import choice, probability, whole_number
from .._base.linalg import product
from .._base.text import wrap
from .._base.types import Floats, Positions
from .._report import panels
from .._report.page import Content, Result, call_text
from .leave_out import UNCONVERGED, LeaveOneOutTest, run_test
from .regression import Regression, critical_value, two_sided

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

METHODS = ("dof", "loo", "classical")
_COVERAGE = {
    "dof": "The intervals cover at their level on average over the features, not each on its own.",
    "loo": "Each interval covers at its level when the sample is large.",
    "classical": "These intervals lack the degrees-of-freedom adjustment and cover too rarely.",
}


def debiased_lasso(
    X: Any,
    y: Any,
    *,
    covariance: Any = None,
    penalty: float | None = None,
    method: str = "dof",
    coordinates: Any = None,
    covariates: Any = None,
    clusters: Any = None,
    intercept: bool = True,
    threads: int | None = None,
) -> DebiasedLasso:
    """An estimate, an interval and a p-value for each coefficient of a linear model.

    Parameters
    ----------
    X, y, covariates, clusters, threads
        As in `select`. y must be continuous, and X numeric.
    covariance
        Of X in its units, or of X followed by the covariates. By default it is estimated.
    penalty
        The Lasso's, as in `lasso_path`. By default the columns are standardized, and the penalty
        minimises tau-hat among fits that use at most 70% of the degrees of freedom.
    method
        "dof", whose intervals cover on average over the features; "loo", which refits without each
        feature so that its own interval covers; or "classical", for comparison only.
    coordinates
        Positions, names or a mask of the features to report on. The others get NaN.
    intercept
        Whether to fit one. Without it, X and y must have mean 0.
    """
    choice("method", method, METHODS)
    regression = Regression(
        X, y, covariance, penalty, covariates, clusters, coordinates, intercept, threads
    )
    given = {"covariance": covariance, "penalty": penalty, "method": method, "clusters": clusters}
    given |= {"coordinates": coordinates, "covariates": covariates, "intercept": intercept}
    return DebiasedLasso(
        regression, method, call_text("kw.debiased_lasso(X, y, {})", given, debiased_lasso)
    )


class DebiasedLasso(Result):
    """The result of `debiased_lasso`, in the data's units. Print it to read it.

    Attributes
    ----------
    coef, stderr, pvalues, names
        For each feature. One with no coefficient of its own has NaN, and `notes` says why. To
        choose among many features use `select`, not these p-values.
    tau
        Tau-hat: its square estimates the Lasso's squared prediction error, the noise included.
    zeta, df
        Zeta-hat = 1 - df/n, where df counts the Lasso's nonzero coefficients.
    penalty
        As given. A tuned one applies to standardized columns.
    lasso_coef, intercept, covariate_coef
        The Lasso's own fit, before debiasing.
    assumption, notes
        What the intervals rest on, and what was done to the data.
    """

    def __init__(self, regression: Regression, method: str, call: str) -> None:
        self._regression, self._fit, self._call = regression, regression.fit(), call
        #: Of the intervals in the HTML forms.
        self._level = 0.95
        report, moments, coef = regression.report, regression.moments, self._fit.coef
        slope = moments.linear - product(moments.gram, coef, regression.threads)
        mean_square = max(1 - np.sum(coef * (moments.linear + slope)), np.finfo(float).eps)
        self.method, self.df = method, int(np.count_nonzero(coef))
        self.zeta = 1 - self.df / moments.samples
        noise = np.sqrt(mean_square * regression.rows / moments.samples)
        self.tau = float(regression.y_scale * noise / self.zeta)

        if method == "loo":
            estimate, stderr, spread, converged = astuple(regression.left_out(self._fit))
        else:
            score = product(regression.precision, slope, regression.threads)[report.shown]
            df = self.df if method == "dof" else 0
            correction, stderr = regression.corrections(score, mean_square, df)
            estimate, spread, converged = coef[report.shown] + correction, 0 * stderr, True
        self.coef = report.by_feature(estimate * report.unit[report.shown])
        self.stderr = report.by_feature(stderr * report.unit[report.shown])
        self._spread = report.by_feature(spread)
        self.pvalues = two_sided(self.coef / self.stderr)
        self.names, self.penalty = report.names, self._fit.penalty * regression.penalty_unit
        self.lasso_coef = np.zeros(len(report.names))
        self.lasso_coef[report.feature] = coef * report.unit
        self.intercept, self.covariate_coef = regression.offsets(coef)
        self.assumption = f"y is linear in X with constant noise, and {regression.assumption}"
        self.notes = report.notes + ([] if converged and self._fit.converged else [UNCONVERGED])

    def conf_int(self, level: float = 0.95) -> Floats:
        """The lower and upper ends, a row for each feature."""
        z = critical_value(float(probability("level", level)))
        # All t with (coef - t)^2 <= z^2 (stderr^2 + spread t^2), or the whole line.
        room = 1 - z * z * self._spread
        bounded = np.where(room <= 0, np.nan, room)
        half = z * np.hypot(np.sqrt(bounded) * self.stderr, np.sqrt(self._spread) * self.coef)
        ends = np.column_stack([self.coef - half, self.coef + half]) / bounded[:, None]
        ends[room <= 0] = -np.inf, np.inf
        return np.asarray(ends)

    @cached_property
    def test(self) -> LeaveOneOutTest:
        """`leave_one_out_test` of the same data, which is run on first use."""
        return run_test(self._regression, None if self._regression.penalty is None else self._fit)

    def select(
        self, *, fwer: float | None = None, fdr: float | None = None, procedure: str | None = None
    ) -> Positions:
        """`test.select`: the column positions that Holm, BY or BH select at an error rate."""
        return self.test.select(fwer=fwer, fdr=fdr, procedure=procedure)

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """A row for each feature, in X's order."""
        import pandas as pd

        lower, upper = self.conf_int(level).T
        columns = {
            "feature": self.names,
            "coef": self.coef,
            "stderr": self.stderr,
            "lower": lower,
            "upper": upper,
            "pvalue": self.pvalues,
            "lasso_coef": self.lasso_coef,
        }
        return pd.DataFrame(columns, index=self._regression.report.positions)

    def summary(self, rows: int | None = 20, level: float = 0.95) -> str:
        """The printed form, with this many features of least p-value. None shows all."""
        order, ends = self._ranking(), self.conf_int(level)
        width = max([len("feature"), *(len(str(self.names[j])) for j in order[:rows])])
        titles = "coef", "stderr", "lower", "upper", "p-value"
        lines = [f"  {'feature':<{width}}" + "".join(f"{title:>11}" for title in titles)]
        for j in order[:rows]:
            digits = int(np.clip(3 + np.log10(abs(self.coef[j]) / self.stderr[j] + 1), 4, 8))
            coef, lower, upper = (f" {x:>10.{digits}g}" for x in (self.coef[j], *ends[j]))
            cells = f"{coef} {self.stderr[j]:>10.4g}{lower}{upper}"
            lines.append(f"  {self.names[j]!s:<{width}}{cells}{self.pvalues[j]:>11.2g}")
        if rows is not None and len(order) > rows:
            lines.append(f"  ... and {len(order) - rows} more")
        head, fit, caveat = self._words(level)
        notes = [wrap(f"Note: {note}") for note in self.notes]
        return "\n\n".join([f"{head}.\n{fit}", "\n".join(lines), wrap(caveat), *notes])

    __repr__ = summary

    def plot(self, level: float = 0.95, rows: int = panels.NAMED) -> Figure:
        """A forest plot of the features of least p-value. It needs the extra `plot`.

        Where their units differ much, the coefficients are for one standard deviation of each.
        """
        shown = self._ranking()[: whole_number("rows", rows, most=200)]
        report, label = self._regression.report, "Coefficient"
        sd = report.by_feature(self._regression.y_scale / report.unit[report.shown])
        if len(shown) and sd[shown].max() > 3 * sd[shown].min():
            label += " times the feature's SD"
        else:
            sd[:] = 1
        label += f", with its {100 * level:g}% interval"
        ends = self.conf_int(level) * sd[:, None]
        return panels.forest(self.names, shown, self.coef * sd, ends, label)

    def _ranking(self) -> Positions:
        order = np.argsort(-np.abs(self.coef / self.stderr), kind="stable")
        return order[: np.count_nonzero(~np.isnan(self.coef))]

    def _words(self, level: float) -> tuple[str, str, str]:
        return (
            f"Debiased Lasso ({self.method}) with {100 * level:g}% intervals: "
            f"{self._regression.rows} rows, {len(self.names)} features",
            f"Penalty {self.penalty:.3g}, {self.df} nonzero, "
            f"tau {self.tau:.3g}, zeta {self.zeta:.3g}.",
            f"{_COVERAGE[self.method]} This assumes that {self.assumption}. "
            "The p-values aren't adjusted for testing many features.",
        )

    def _content(self) -> Content:
        head, fit, caveat = self._words(self._level)
        table = self.to_frame(self._level).iloc[self._ranking(), :-1]
        return Content(head, [fit], table, {"Guarantee": [caveat], "Notes": self.notes})

    def _figures(self) -> Iterator[tuple[str, str, Figure]]:
        yield "Intervals", "Those that leave out 0 are orange.", self.plot(self._level)
