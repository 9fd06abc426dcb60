"""Checks for knockoffs of your own."""

from itertools import chain
from typing import Any

import numpy as np

from . import _core
from ._base.memory import require_memory
from ._base.types import Floats, Mask, Rng
from ._data.problem import checked_predictors
from .knockoffs._protocol import first_draw, law_of, needs_of
from .knockoffs._supplied import as_model

__all__ = ["InvalidKnockoffs", "check_knockoffs"]

#: At most this share of valid samplers fail each of the three statistical properties.
_LEVEL = 1e-4


class InvalidKnockoffs(AssertionError, ValueError):
    """The knockoffs can be told from their originals."""


def check_knockoffs(
    sampler: Any, X: Any, *, groups: Any = None, covariates: Any = None, rng: Rng = 0
) -> None:
    """Raises `InvalidKnockoffs`, naming the property that fails, unless the knockoffs look valid.

    It tests what a swap must leave unchanged: each column's marginal law, the covariance, and the
    cross-covariance between groups. More rows reveal smaller faults, and a pass is no proof.

    Parameters
    ----------
    sampler
        Anything that `select` takes as `knockoffs`: a model, or a function `f(X, rng)`.
    X, groups, covariates, rng
        As in `select`. X's rows must be independent, and at least 100.
    """
    model, draws = as_model(sampler), first_draw(rng, 1)
    predictors = checked_predictors(X, needs_of(model), covariates, groups, None, None)
    (rows, width), law = predictors.X.shape, law_of(model, predictors)
    if rows < 100:
        raise ValueError(f"a check needs at least 100 rows to reveal anything, not {rows}")
    require_memory(8 * width * (8 * width + 12 * rows), f"checking {width:,} columns")
    drawn = next(law._rows(predictors, draws))[1].copy()
    if not np.array_equal(drawn, next(law._rows(predictors, draws))[1]):
        raise InvalidKnockoffs("The seed is ignored: one rng gave two different draws.")

    # The covariates count as their own knockoffs. Any scale that a swap keeps will do.
    both = np.vstack([np.hstack([predictors.covariates, x]) for x in (predictors.X, drawn)])
    x, copy = np.split(_core.standardize(both, True, 1)[0], 2)
    group = np.append(np.full(both.shape[1] - width, -1), predictors.groups)
    names = predictors.features.column_names()
    pairs = {
        "covariance": ("The knockoffs of {!r} and {!r}", np.ones((len(group),) * 2, bool), copy),
        "cross-covariance": ("{!r} and the knockoff of {!r}", group[:, None] != group, x),
    }
    faults = []
    if (z := _marginals(x, copy)).max() > _critical(11 * len(z)):
        own = f"{names[z.argmax()]!r} and its knockoff differ in law (z = {z.max():.1f})"
        faults.append(f"The marginals are wrong: {own}.")
    for name, (subject, compared, left) in pairs.items():
        compared = compared & ~np.eye(len(group), dtype=bool)
        z = np.where(compared, np.abs(_products(x, left, copy)), 0)
        if z.max() > _critical(z.size) or _pooled(x, left, copy, compared) > _critical(1):
            j, k = np.unravel_index(z.argmax(), z.shape)
            seen, wanted = np.mean(left[:, j] * copy[:, k]), np.mean(x[:, j] * x[:, k])
            faults.append(
                f"The {name} is wrong. {subject.format(names[j], names[k])} have the correlation "
                f"{seen:.2f}, and the originals {wanted:.2f}."
            )
    if faults:
        raise InvalidKnockoffs(" ".join(faults))


def _critical(tests: int) -> float:
    """A swap flips each row's difference, so by Hoeffding the sums below have normal tails."""
    return float(np.sqrt(2 * np.log(4 * tests / _LEVEL)))


def _z(sums: Floats, squares: Floats) -> Floats:
    return np.asarray(sums / np.sqrt(np.maximum(squares, 1e-6)))


def _marginals(x: Floats, copy: Floats) -> Floats:
    """Returns each column's largest z-score, among its mean, its variance and nine deciles."""
    deciles = np.quantile(np.vstack([x, copy]), np.linspace(0.1, 0.9, 9), axis=0)
    gaps = chain([x - copy, x * x - copy * copy], (1.0 * (x > q) - (copy > q) for q in deciles))
    return np.asarray(np.max([np.abs(_z(gap.sum(0), np.sum(gap * gap, 0))) for gap in gaps], 0))


def _products(x: Floats, left: Floats, right: Floats) -> Floats:
    """Returns the z-score of `left_j right_k - x_j x_k`, for each pair of columns."""
    squares = (left**2).T @ right**2 + (x**2).T @ x**2 - 2 * (left * x).T @ (right * x)
    return _z(left.T @ right - x.T @ x, squares)


def _pooled(x: Floats, left: Floats, right: Floats, compared: Mask) -> float:
    """Returns the z-score of many small faults together, weighted as the other rows show them."""
    weights = np.where(compared, _products(x[::2], left[::2], right[::2]), 0) ** 3
    x, left, right = x[1::2], left[1::2], right[1::2]
    gaps = np.sum(left @ weights * right - x @ weights * x, axis=1)
    return float(_z(gaps.sum(), gaps @ gaps))
