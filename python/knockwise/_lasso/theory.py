"""How the Lasso will do on a Gaussian design, before any data are seen."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from .. import _core
from .._base.arguments import finite_array, positive_number, probability, whole_number
from .._base.frames import default_names, is_pandas
from .._base.linalg import require_symmetric
from .._base.memory import require_memory
from .._base.runtime import seed_of, thread_count
from .._base.types import Floats, Rng
from .._data.covariance import covariance_by_name, not_positive_definite
from .._report import panels
from .._report.figures import COLOURS, new_figure
from .fixed_design import Diagonal, General
from .fixed_point import Equations, MonteCarlo, Solution
from .regression import critical_value

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FIGURES = (
    "tau",
    "zeta",
    "prediction_risk",
    "l2_error",
    "sparsity",
    "residual_norm",
    "true_positive_rate",
    "false_positive_rate",
)


@dataclass(frozen=True)
class Expectation:
    """A mean, with its Monte Carlo standard error."""

    value: float | Floats
    error: float | Floats

    def __float__(self) -> float:
        return float(self.value)


class LassoTheory:
    """Predictions for the Lasso b at one penalty, where the truth is theta.

    Attributes
    ----------
    tau, zeta
        The fixed point: the effective noise, and 1 - (nonzeros of b) / n.
    prediction_risk
        (b - theta)' Sigma (b - theta), which is tau^2 less the noise variance.
    l2_error
        The root of the expected |b - theta|^2.
    sparsity
        The expected number of nonzeros in b.
    residual_norm
        |y - Xb|.
    true_positive_rate, false_positive_rate
        The share of theta's nonzeros, and of its zeros, at which b is nonzero.
    errors
        The Monte Carlo standard error of each of these, by name. A closed form has 0.
    converged
        Whether the equations were solved.
    """

    def __init__(self, model: Diagonal | General, equations: Equations, solution: Solution) -> None:
        self._model, self._solution = model, solution
        self.penalty, self.converged = equations.penalty, solution.converged
        self.tau, self._threshold = map(float, np.exp(solution.point))
        self.zeta = self.penalty / self._threshold
        self.prediction_risk = max(0.0, self.tau**2 - equations.noise_sd**2)
        self.sparsity = model.n * (1 - self.zeta)
        self.residual_norm = float(np.sqrt(model.n) * self.tau * self.zeta)

        signal = model.coef != 0
        shares = np.array([signal, ~signal]) / np.maximum(1, [[signal.sum()], [(~signal).sum()]])

        def totals(squared: Floats, nonzero: Floats) -> Floats:
            rates = np.einsum("...j,kj->...k", nonzero, shares)
            return np.concatenate([squared.sum(axis=-1, keepdims=True), rates], axis=-1)

        if isinstance(model, Diagonal):
            means, errors = totals(*model.moments(self.tau, self._threshold)), np.zeros(3)
        else:
            means, errors = solution.mean_and_error(
                lambda b: totals((b - model.coef) ** 2, 1.0 * (b != 0))
            )
        self.l2_error = float(np.sqrt(means[0]))
        self.true_positive_rate = float(means[1]) if signal.any() else np.nan
        self.false_positive_rate = np.nan if signal.all() else float(means[2])

        log_tau, log_threshold = solution.influence / np.sqrt(solution.influence.shape[1])
        tau, zeta = self.tau * log_tau.std(), self.zeta * log_threshold.std()
        residual = self.residual_norm * (log_tau - log_threshold).std()
        l2 = errors[0] / (2 * self.l2_error or 1)
        each = tau, zeta, 2 * self.tau * tau, l2, model.n * zeta, residual, *errors[1:]
        self.errors = dict(zip(FIGURES, map(float, each), strict=True))

    def expectation(self, function: Callable[[Floats, Floats], Any]) -> Expectation:
        """The mean of `function(estimate, truth)`, which returns a number or an array."""

        def values(estimates: Floats) -> Floats:
            return np.array([function(b.copy(), self._model.coef.copy()) for b in estimates], float)

        return Expectation(*self._solution.mean_and_error(values))

    def sample(self, size: int = 1, *, rng: Rng = None) -> Floats:
        """Estimates from the fixed-design model, in rows. They have nearly the Lasso's law.

        `size` is their number, and `rng` is the seed, as in `select`.
        """
        normal = _normal(rng, whole_number("size", size), len(self._model.coef))
        return self._model.draw(self.tau, self._threshold, normal)

    @cached_property
    def stderr(self) -> Floats:
        """The standard error of each debiased coefficient."""
        model = self._model
        omega = 1 / model.variances if isinstance(model, Diagonal) else model.precision_diagonal()
        return self.tau * np.sqrt(omega / model.n)

    def interval_width(self, level: float = 0.95) -> Floats:
        """The full width of each debiased interval. `level` is the confidence of each interval."""
        return 2 * critical_value(float(probability("level", level))) * self.stderr

    def power(self, level: float = 0.95) -> Floats:
        """The chance that each debiased interval leaves out 0.

        `level` is the confidence of each interval.
        """
        from scipy.special import ndtr

        z, half = self._model.coef / self.stderr, self.interval_width(level) / (2 * self.stderr)
        return np.asarray(ndtr(z - half) + ndtr(-z - half))

    def plot(self, level: float = 0.95) -> Figure:
        """Each debiased interval's chance to leave out 0, by its coefficient's size.

        `level` is the confidence of each interval.
        """
        figure = new_figure(5, 3.2)
        axes = figure.subplots()
        axes.scatter(np.abs(self._model.coef), self.power(level), 14, COLOURS[0])
        axes.set(xlabel="Size of the coefficient", ylabel="Power", ylim=(0, 1.03))
        return figure

    def __repr__(self) -> str:
        lines = [
            f"The Lasso at penalty {self.penalty:.4g}"
            + ("" if self.converged else ", NOT CONVERGED")
        ]
        for name, error in self.errors.items():
            lines.append(
                f"  {name:<20}{getattr(self, name):>10.4g}"
                + (f" +- {error:.2g}" if error > 0 else "")
            )
        return "\n".join(lines)


class LassoTheoryPath:
    """Predictions over penalties. `path[k]` is a `LassoTheory`, and `path.tau` etc. are arrays."""

    def __init__(self, theories: list[LassoTheory]) -> None:
        self._theories = theories
        self.penalties = np.array([theory.penalty for theory in theories])
        #: The one of least prediction risk.
        self.best = min(theories, key=lambda theory: (not theory.converged, theory.tau))

    def __len__(self) -> int:
        return len(self._theories)

    def __getitem__(self, index: int) -> LassoTheory:
        return self._theories[index]

    def __getattr__(self, name: str) -> Floats:
        if name not in (*FIGURES, "converged"):
            raise AttributeError(f"a path has no {name!r}; path.best and path[k] may")
        return np.array([getattr(theory, name) for theory in self._theories])

    def to_frame(self) -> pd.DataFrame:
        """A row for each penalty."""
        import pandas as pd

        columns = {name: getattr(self, name) for name in (*FIGURES, "converged")}
        return pd.DataFrame({"penalty": self.penalties, **columns})

    def plot(self) -> Figure:
        """The predictions against the penalty, with the best one marked. Needs the extra `plot`."""
        names = "prediction_risk", "l2_error", "sparsity", "tau", *FIGURES[-2:]
        figures = {name.replace("_", " "): getattr(self, name) for name in names}
        return panels.curves(self.penalties, figures, self.best.penalty)

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, float_format="{:.4g}".format)

    def __repr__(self) -> str:
        table = self.to_frame().to_string(index=False, float_format="{:.4g}".format)
        return f"{table}\nThe least prediction risk is at penalty {self.best.penalty:.4g}."


@overload
def lasso_theory(
    coef: Any,
    covariance: Any = None,
    *,
    n: int,
    noise_sd: float,
    penalty: float,
    samples: int | None = None,
    rng: Rng = 0,
    threads: int | None = None,
) -> LassoTheory: ...
@overload
def lasso_theory(
    coef: Any,
    covariance: Any = None,
    *,
    n: int,
    noise_sd: float,
    penalty: Sequence[float] | Floats | None = None,
    samples: int | None = None,
    rng: Rng = 0,
    threads: int | None = None,
) -> LassoTheoryPath: ...
def lasso_theory(
    coef: Any,
    covariance: Any = None,
    *,
    n: int,
    noise_sd: float,
    penalty: float | Sequence[float] | Floats | None = None,
    samples: int | None = None,
    rng: Rng = 0,
    threads: int | None = None,
) -> LassoTheory | LassoTheoryPath:
    """Predicts the Lasso on n rows x ~ N(0, covariance) with y = x'coef + noise, and no intercept.

    Parameters
    ----------
    coef
        The true coefficients.
    covariance
        A matrix, a vector of variances, or None for the identity.
    n, noise_sd
        The number of rows, and the noise's standard deviation.
    penalty
        As in `lasso_path`. A list, or None for a default one, gives a `LassoTheoryPath`.
    samples
        The number of Monte Carlo samples; by default 100,000 / p, from 50 to 5,000. Unless it is
        given, a diagonal covariance uses the closed form.
    rng, threads
        As in `select`, but the seed is 0 by default.
    """
    theta, n = finite_array("coef", coef, 1).copy(), whole_number("n", n)
    sigma = positive_number("noise_sd", noise_sd)
    if is_pandas(coef):
        covariance = covariance_by_name(covariance, list(coef.index))
    matrix = _covariance(covariance, len(theta))
    variances = matrix.copy() if matrix.ndim == 1 else np.diag(matrix).copy()
    diagonal = Diagonal(theta, variances, n)
    count = int(np.clip(100_000 // len(theta), 50, 5000)) if samples is None else samples
    normal = _normal(rng, whole_number("samples", count, least=2), len(theta))
    model: Diagonal | General = diagonal
    if samples is not None or np.count_nonzero(matrix) > len(theta):
        matrix = np.diag(matrix) if matrix.ndim == 1 else matrix
        try:
            model = General(theta, matrix, n, thread_count(threads))
        except _core.NotPositiveDefinite:
            raise not_positive_definite(matrix, default_names(len(theta))) from None
        monte_carlo = MonteCarlo(model, normal)

    grid = _penalties(penalty, diagonal, sigma)
    theories, offset = {}, np.zeros(2)
    for value in sorted(set(grid), reverse=True):
        equations = Equations(sigma, value, n)
        point = equations.bracketed(diagonal.risk_and_size, 1e-12 if model is diagonal else 1e-3)
        if model is diagonal:
            estimates = diagonal.draw(np.exp(point[0]), np.exp(point[1]), normal)
            solution = Solution(point, estimates, [], np.zeros((2, 1)), converged=True)
        else:
            # The correlations shift the solution by about as much as at the penalty before.
            solution = monte_carlo.solve(equations, point + offset)
            offset = solution.point - point
        if not solution.converged:
            message = f"the fixed point at penalty {value:g} wasn't found; see .converged"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        theories[value] = LassoTheory(model, equations, solution)
    if penalty is not None and np.ndim(penalty) == 0:
        return theories[grid[0]]
    return LassoTheoryPath([theories[value] for value in grid])


def _normal(rng: Rng, rows: int, columns: int) -> Floats:
    require_memory(80 * rows * columns, f"{rows:,} samples of {columns:,} coefficients")
    return np.random.default_rng([seed_of(rng), 1]).standard_normal((rows, columns))


def _covariance(covariance: Any, p: int) -> Floats:
    """A matrix, or a vector of variances."""
    if p == 0:
        raise ValueError("coef is empty")
    given = np.ones(p) if covariance is None else covariance
    matrix = finite_array("covariance", given, 1 if np.ndim(given) == 1 else 2)
    if matrix.shape not in ((p,), (p, p)):
        raise ValueError(f"covariance must be {p} x {p} to match coef, not {matrix.shape}")
    if (matrix if matrix.ndim == 1 else np.diag(matrix)).min() <= 0:
        raise ValueError("covariance is singular: every variance must be positive")
    if matrix.ndim == 2:
        require_symmetric(matrix)
    return matrix


def _penalties(penalty: Any, model: Diagonal, noise_sd: float) -> list[float]:
    if penalty is None:
        least, most = np.sqrt(np.quantile(model.variances, [0, 1]) / model.n)
        total = np.sqrt(noise_sd**2 + np.sum(model.variances * model.coef**2))
        count = 20 + int(4 * np.log(most / least))
        penalty = np.geomspace(3 * total * most, 0.1 * noise_sd * least, count)
    if np.size(penalty) == 0:
        raise ValueError("penalty must hold at least one number")
    return [positive_number("penalty", value) for value in np.ravel(penalty).tolist()]
