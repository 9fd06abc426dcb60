"""Curves and indicators for covariates, where a straight line would leave a confounder in."""

import numpy as np

from .._base.arguments import listing
from .._base.linalg import product, residuals
from .._base.types import Floats
from .sample import Sample, standardized_with_gaps

#: A covariate with no more values gets an indicator for each.
_FEW = 24
#: The chance that a covariate with a straight effect is expanded, for y's sake or for X's.
_CHANCE = 0.02


def expanded(sample: Sample, threads: int) -> Sample:
    """Adds each covariate's curves, if y or any column of X follows them."""
    features, fixed = sample.features, sample.features.covariates
    numeric = [j for j in range(len(fixed.names)) if j not in fixed.categorical]
    if not numeric:
        return sample
    from scipy.special import fdtrc

    given, rows = standardized_with_gaps(fixed.values)[0], len(fixed.values)
    y = np.column_stack([own.values for own in sample.response.amounts()])
    parts = [y] if features.x.calls or features.x.values.dtype != float else [y, features.x.values]
    targets = [residuals(standardized_with_gaps(own)[0], given, threads) for own in parts]
    totals = [np.einsum("ij,ij->j", own, own) for own in targets]
    room, names = rows // 4 - given.shape[1], []
    for j in numeric:
        values = fixed.values[:, np.searchsorted(fixed.feature, j)]
        curves = _curves(values, room)
        if not curves.size:
            continue
        new = _orthonormal(residuals(standardized_with_gaps(curves)[0], given, threads))
        size, left = new.shape[1], rows - 1 - given.shape[1] - new.shape[1]
        for own, squares in zip(targets, totals, strict=True) if size else []:
            gains = np.sum(product(new.T, own, threads) ** 2, axis=0)
            best = np.max(gains / np.maximum(squares - gains, 1e-12))
            if fdtrc(size, left, best * left / size) * own.shape[1] < _CHANCE:
                features, room = features.adjusted_for(curves, fixed.names[j]), room - size
                names.append(fixed.names[j])
                break
    if not names:
        return sample
    note = f"Adjusted for curved effects, or those of each value, of {listing(names)}."
    return sample.noted(note, features=features)


def _curves(values: Floats, room: int) -> Floats:
    """Returns at most `room` columns that, with the values, span indicators or a natural spline."""
    seen = ~np.isnan(values)
    knots = np.unique(values[seen])
    if min(len(knots) - 2, room) < 1:
        return np.empty((len(values), 0))
    if len(knots) <= min(_FEW, room + 2):
        curves = 1.0 * (values[:, None] == knots[2:])
    else:
        count = min(int(seen.sum() ** 0.25) + 3, room + 2)
        shares = np.linspace(0.5 / count, 1 - 0.5 / count, count)
        shares[[0, -1]] = 0.01, 0.99
        knots = np.unique(np.quantile(values[seen], shares))
        if len(knots) < 3:
            knots = np.unique(values[seen])[[0, 1, -1]]
        x, knots = ((own - knots[0]) / np.ptp(knots) for own in (values[seen], knots))
        cubes = np.maximum(x - knots[:, None], 0).T
        cubes *= cubes * cubes
        slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
        # Columns that are nearly alike would hinder the estimate of the covariance.
        bends = slopes[:, :-1] - slopes[:, -1:]
        own = _orthonormal(residuals(bends, np.column_stack([np.ones(len(x)), x]), 1))
        curves = np.zeros((len(values), own.shape[1]))
        curves[seen] = own
    return np.where(seen[:, None], curves, np.nan)


def _orthonormal(columns: Floats) -> Floats:
    """Returns a basis of their span. The second pass mends what rounding has done to the first."""
    for _ in range(2):
        if not columns.size:
            break
        values, vectors = np.linalg.eigh(product(columns.T, columns, 1))
        kept = values > max(1e-12, 1e-14 * values[-1])
        columns = (
            product(columns, vectors[:, kept] / np.sqrt(values[kept]), 1)
            if kept.any()
            else columns[:, :0]
        )
    return columns
