"""The Lasso path."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._base.arguments import finite_array, listing
from .._base.runtime import thread_count
from .._base.types import Floats, Mask
from .._data.repairs import usable_rows
from .._report import panels
from .._report.figures import COLOURS, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DEFAULT_SHARES = np.geomspace(1, 0.01, 100)


@dataclass(frozen=True)
class LassoPath:
    """The Lasso's solutions in the data's units, a row for each penalty."""

    penalties: Floats = field(repr=False)
    #: Penalties by features. For a multinomial y, these three have a last axis of `classes`.
    coef: Floats = field(repr=False)
    intercept: Floats = field(repr=False)
    #: Penalties by covariates.
    covariate_coef: Floats = field(repr=False)
    #: Whether each solution met `tol`.
    converged: Mask = field(repr=False)
    #: The features' names.
    names: list[Hashable] = field(repr=False)
    family: str
    classes: tuple[str, ...]
    notes: list[str]

    def plot(self) -> Figure:
        """The paths of the 100 largest coefficients. It needs the extra `plot`."""
        coef = self.coef.reshape(len(self.penalties), -1)
        largest = np.argsort(-np.abs(coef).max(axis=0), kind="stable")[:100]
        figure = panels.curves(self.penalties, {"Coefficient": coef[:, largest]}, None)
        terms = [f": {label}" for label in self.classes] if self.coef.ndim == 3 else [""]
        named = (divmod(m, len(terms)) for m in largest[: len(COLOURS)])
        labels = [plain(f"{self.names[j]}{terms[k]}", 24) for j, k in named]
        figure.legend(figure.axes[0].lines[: len(labels)], labels, loc="outside right upper")
        for line in figure.axes[0].lines[len(labels) :]:
            line.set(color="0.75", zorder=1)
        return figure


def lasso_path(
    X: Any,
    y: Any,
    *,
    penalties: Any = None,
    tol: float = 1e-7,
    family: str = "auto",
    covariates: Any = None,
    penalty_weights: Any = None,
    intercept: bool = True,
    threads: int | None = None,
) -> LassoPath:
    """Minimises `loss + penalty * sum_j weight_j |coef_j|` at each penalty.

    The loss is `|y - fit|^2 / (2n)`, as in scikit-learn, or else the negative log likelihood over
    n. Cox's is partial, with Breslow's rule for ties. Columns are penalised in their own units.

    Parameters
    ----------
    X, y, family, covariates, threads
        As in `select`, but whole numbers are amounts unless `family` says otherwise. The covariates
        and the intercept aren't penalised.
    penalties
        Positive, in any order. By default 100, from the least that leaves the fit empty down to a
        hundredth of it.
    tol
        The duality gap allowed, as a share of the loss without X. Besides, no coefficient misses
        its optimality (KKT) condition by more than `20 * tol` times its penalty.
    penalty_weights
        A weight for each feature; 0 leaves it unpenalised.
    intercept
        Whether to fit one.
    """
    if not isinstance(tol, int | float | np.floating) or not 0 < tol < 1:
        raise ValueError(f"tol must lie between 0 and 1, not {tol!r}")
    threads = thread_count(threads)
    sample = usable_rows(X, y, covariates, family, centre=intercept)
    features, response, notes = sample.features, sample.response, sample.notes
    features.require_numeric()
    if ids := listing(features.x.names[j] for j in features.x.identifiers):
        notes.append(f"Identifier columns, left out: {ids}.")
    start, width = features.covariates.values.shape[1], len(features.x.names)
    columns, mean, scale = _core.standardize(features.stacked(), bool(intercept), threads)
    scale[scale == 0] = scale.max() or 1

    # The core solves on standardized columns, where a column's unit becomes its penalty's weight.
    weights = np.concatenate([np.zeros(start), _weights(penalty_weights, width)]) / scale
    least = weights[weights > 0].min()
    weights, unit = weights / least, response.scale / least
    own_intercept = intercept and response.family not in ("gaussian", "cox")
    if own_intercept:
        columns, weights = np.hstack([columns, np.ones((len(columns), 1))]), np.append(weights, 0)

    terms = len(response.classes) if response.family == "multinomial" else 1
    given = None if penalties is None else _penalties(penalties)
    order = np.arange(len(_DEFAULT_SHARES)) if given is None else np.argsort(-given, kind="stable")
    grid = _DEFAULT_SHARES if given is None else given[order] / unit
    solved, solutions, met = _core.lasso_path(
        columns, response, np.repeat(weights, terms), grid, given is None, tol, threads
    )
    if given is None and solved[0] < 1e-10:
        raise ValueError("no feature is correlated with what the covariates leave of y")
    back = np.argsort(order)
    solutions, converged = solutions.T[back], np.array(met)[back]
    if not converged.all():
        message = f"the Lasso missed tol={tol:g} at {np.sum(~converged)} penalties; see .converged"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    solutions = solutions.reshape(len(solutions), -1, terms)
    y_unit = response.scale if response.family == "gaussian" else 1
    coef = solutions[:, : len(scale)] * (y_unit / scale[:, None])
    offset: Floats = response.mean + (
        solutions[:, -1] if own_intercept else np.zeros((len(coef), terms))
    )
    if response.family != "cox":
        offset -= np.sum(coef * mean[:, None], axis=1)
    if terms == 1:
        coef, offset = coef[..., 0], offset[..., 0]
    return LassoPath(
        penalties=solved * unit if given is None else given.copy(),
        coef=coef[:, start:],
        intercept=offset,
        covariate_coef=coef[:, :start],
        converged=converged,
        names=features.x.names,
        family=response.family,
        classes=response.classes,
        notes=notes,
    )


def _penalties(penalties: Any) -> Floats:
    values = finite_array("penalties", np.atleast_1d(penalties), 1)
    if len(values) == 0 or values.min() <= 0:
        raise ValueError("penalties must hold at least one number, and only positive ones")
    return values


def _weights(weights: Any, width: int) -> Floats:
    if weights is None:
        return np.ones(width)
    values = finite_array("penalty_weights", weights, 1)
    if len(values) != width or values.min() < 0 or values.max() == 0:
        raise ValueError(f"penalty_weights must be {width} numbers, none negative and not all 0")
    return values
