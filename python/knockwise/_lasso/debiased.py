"""Confidence intervals and p-values for the coefficients of a regression, also with p > n."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import choice, probability, whole_number
from .._base.runtime import version
from .._base.text import interval_text, wrap
from .._base.types import Floats, Positions
from .._report import panels
from .._report.page import Content, Result, call_text
from .._report.references import cited
from .leave_out import UNCONVERGED, LeaveOneOutTest, run_test
from .model import checked_model
from .refits import Refits
from .regression import Regression
from .working import RATIOS, ratios

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

METHODS = ("dof", "loo", "classical")
_COVERAGE = {
    "dof": "The intervals cover at their level on average over the features, not each on its own.",
    "loo": "Each interval covers at its level when the sample is large.",
    "classical": "These intervals lack the degrees-of-freedom adjustment and cover too rarely.",
}
_LINEAR = {
    "gaussian": "y's mean is",
    "binomial": "the log odds are",
    "poisson": "the logarithm of y's mean is",
    "cox": "the hazards are proportional and their logarithm is",
}


def debiased_lasso(
    X: Any,
    y: Any,
    *,
    family: str = "auto",
    covariance: Any = None,
    penalty: float | None = None,
    method: str = "dof",
    coordinates: Any = None,
    covariates: Any = None,
    clusters: Any = None,
    intercept: bool = True,
    threads: int | None = None,
) -> DebiasedLasso:
    """An estimate, an interval and a p-value for each coefficient of a regression.

    The intervals allow for uneven noise and for clusters.

    Parameters
    ----------
    X, y, covariates, clusters, threads
        As in `select`. Each level of a text column is compared with its first.
    family
        "gaussian", "binomial", "poisson" or "cox". By default it goes by y, and whole numbers are
        amounts. Coefficients are then log odds ratios, log rate ratios or log hazard ratios.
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
    model, shown, notes = checked_model(
        X, y, family, covariance, covariates, clusters, coordinates, intercept, threads
    )
    given = {"family": family, "covariance": covariance, "penalty": penalty, "method": method}
    given |= {"coordinates": coordinates, "covariates": covariates, "clusters": clusters}
    call = call_text(
        "kw.debiased_lasso(X, y, {})", given | {"intercept": intercept}, debiased_lasso
    )
    return DebiasedLasso(Regression(model, shown, covariance, penalty), method, notes, call)


class DebiasedLasso(Result):
    """The result of `debiased_lasso`, in the data's units. Print it to read it.

    Attributes
    ----------
    coef, stderr, pvalues, names
        For each feature, or each level but the first of a text column. One with no coefficient of
        its own has NaN, and `notes` says why. To choose among many features use `select`, not these
        p-values.
    levels
        For each of those, the level of a text column, or None.
    freedom
        The degrees of freedom of each `stderr`. They are few where few rows carry a feature.
    family
        "gaussian", "binomial", "poisson" or "cox".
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

    def __init__(self, regression: Regression, method: str, notes: list[str], call: str) -> None:
        self._regression, self._fit, self._call = regression, regression.fit(), call
        #: Of the intervals in the HTML forms.
        self._level, self._data_notes = 0.95, notes
        terms, coef, samples = regression.terms, self._fit.coef, regression.samples
        self.method, self.df = method, int(np.count_nonzero(coef))
        self.family, self.zeta = regression.model.response.family, 1 - self.df / samples
        noise = np.sqrt(np.sum(regression.residuals(coef[:, None]) ** 2) / samples)
        self.tau, converged = float(regression.y_scale * noise / self.zeta), self._fit.converged

        if method == "loo":
            refits = Refits(regression, self._fit)
            (found, self._spread), converged = refits.estimates(), converged and refits.converged
        else:
            found = regression.debiased(self._fit, method == "dof")
            self._spread = 0 * found.coef
        self._estimates, self.pvalues = found, found.pvalues()
        self.coef, self.stderr, self.freedom = found.coef, found.stderr, found.freedom
        self.names, self.levels = terms.names, terms.levels
        self.penalty = self._fit.penalty * regression.penalty_unit
        self.lasso_coef, self.intercept, self.covariate_coef = regression.lasso(self._fit)
        self.assumption = f"{_LINEAR[self.family]} linear in X, and {regression.assumption}"
        own = [regression.covariance.note, None if converged else UNCONVERGED]
        self.notes = [*notes, *filter(None, own)]

    def conf_int(self, level: float = 0.95) -> Floats:
        """The lower and upper ends, a row for each coefficient.

        `level` is the confidence of each interval.
        """
        z = self._estimates.critical(float(probability("level", level)))
        # All t with (coef - t)^2 <= z^2 (stderr^2 + spread t^2), or the whole line.
        room = 1 - z * z * self._spread
        bounded = np.where(room <= 0, np.nan, room)
        half = z * np.hypot(np.sqrt(bounded) * self.stderr, np.sqrt(self._spread) * self.coef)
        ends = np.column_stack([self.coef - half, self.coef + half]) / bounded[:, None]
        ends[room <= 0] = -np.inf, np.inf
        return np.column_stack(self._estimates.opened(*ends.T))

    @cached_property
    def test(self) -> LeaveOneOutTest:
        """`leave_one_out_test` of the same data, which is run on first use."""
        fit = None if self._regression.tuned else self._fit
        return run_test(self._regression, fit, self._data_notes)

    def select(
        self, *, fwer: float | None = None, fdr: float | None = None, procedure: str | None = None
    ) -> Positions:
        """`test.select`: the column positions that Holm, BY or BH select at an error rate.

        `fwer`, `fdr` and `procedure` are as in `LeaveOneOutTest.select`.
        """
        return self.test.select(fwer=fwer, fdr=fdr, procedure=procedure)

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """A row for each coefficient, in X's order. Text adds `level`, and a family `ratio`."""
        import pandas as pd

        (lower, upper), terms = self.conf_int(level).T, self._regression.terms
        columns: dict[str, Any] = {"feature": self.names}
        if any(terms.levels):
            columns |= {"level": terms.levels, "reference": terms.references}
        columns |= {"coef": self.coef, "stderr": self.stderr, "lower": lower, "upper": upper}
        if self.family in RATIOS:
            columns |= ratios(self.coef, lower, upper)
        columns |= {"pvalue": self.pvalues, "lasso_coef": self.lasso_coef}
        return pd.DataFrame(columns, index=terms.positions)

    def summary(self, rows: int | None = 20, level: float = 0.95) -> str:
        """The printed form, with this many features of least p-value. None shows all.

        `rows` is that number, and `level` is the confidence of each interval.
        """
        order, ends = self._ranking(), self.conf_int(level)
        labels, ratio = self._regression.terms.labels, RATIOS.get(self.family)
        width = max([len("feature"), *(len(labels[j]) for j in order[:rows])])
        titles = "".join(f"{x:>11}" for x in ("coef", "stderr", "lower", "upper", "p-value"))
        lines = [f"  {'feature':<{width}}{titles}" + (f"  {ratio}" if ratio else "")]
        for j in order[:rows]:
            digits = int(np.clip(3 + np.log10(abs(self.coef[j]) / self.stderr[j] + 1), 4, 8))
            coef, lower, upper = (f" {x:>10.{digits}g}" for x in (self.coef[j], *ends[j]))
            cells = f"{coef} {self.stderr[j]:>10.4g}{lower}{upper}{self.pvalues[j]:>11.2g}"
            cells += (
                f"  {interval_text(self.coef[j], ends[j, 0], ends[j, 1], True)}" if ratio else ""
            )
            lines.append(f"  {labels[j]:<{width}}{cells}")
        if rows is not None and len(order) > rows:
            lines.append(f"  ... and {len(order) - rows} more")
        head, fit, caveat = self._words(level)
        notes = [wrap(f"Note: {note}") for note in self.notes]
        return "\n\n".join([f"{head}.\n{fit}", "\n".join(lines), wrap(caveat), *notes])

    __repr__ = summary

    def plot(self, level: float = 0.95, rows: int = panels.NAMED) -> Figure:
        """A forest plot of the features of least p-value. It needs the extra `plot`.

        Each coefficient is for a round step near its feature's standard deviation. `rows` is the
        most to show, and `level` is the confidence of each interval.
        """
        shown = self._ranking()[: whole_number("rows", rows, most=200)]
        count = len(self._ranking())
        terms, ends = self._regression.terms, self.conf_int(level)[shown]
        labels, title = (
            terms.labels,
            "By p-value" + f", first {len(shown)} of {count:,}" * (len(shown) < count),
        )
        figures, named = np.column_stack([self.coef[shown], ends]), [labels[j] for j in shown]
        return panels.forest(
            named, figures, terms.steps[shown], RATIOS.get(self.family), level, title
        )

    def _ranking(self) -> Positions:
        order = np.lexsort((-np.abs(self.coef / self.stderr), self.pvalues))
        return order[: np.count_nonzero(~np.isnan(self.coef))]

    def _words(self, level: float) -> tuple[str, str, str]:
        count = len({self.names[j] for j in self._ranking()})
        direction = self._regression.model.response.direction
        return (
            f"Debiased Lasso ({self.method}) with {100 * level:g}% intervals: "
            f"{self._regression.rows} rows, {count} features",
            f"Penalty {self.penalty:.3g}, {self.df} nonzero, "
            f"tau {self.tau:.3g}, zeta {self.zeta:.3g}. {direction}".strip(),
            f"{_COVERAGE[self.method]} This assumes that {self.assumption}. "
            "The p-values aren't adjusted for testing many features.",
        )

    def _content(self) -> Content:
        head, fit, caveat = self._words(self._level)
        table = self.to_frame(self._level).iloc[self._ranking(), :-1]
        model = self._regression.model
        methods = [
            f"Coefficients were estimated by the debiased Lasso (Celentano et al., 2023), with "
            f"method={self.method!r} of knockwise {version()}, from {self._regression.rows} rows "
            f"with {model.response.description}. Standard errors allow for uneven noise (MacKinnon "
            f"and White, 1985){' and related rows' * bool(model.whitening)}.",
            *self.notes,
            caveat,
        ]
        table = table.fillna({"level": "", "reference": ""})
        return Content(
            head,
            [fit],
            table,
            {"Guarantee": [caveat], "Notes": self.notes},
            cited(" ".join(methods)),
        )

    def _figures(self) -> Iterator[tuple[str, str, Figure]]:
        yield (
            "Intervals",
            "Each point is an estimate, and each line its interval.",
            self.plot(self._level),
        )
