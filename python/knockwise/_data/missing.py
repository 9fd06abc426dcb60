"""Missing cells, filled with their conditional means given the row's others. y is never read.

A linear y is then still linear in the filled X, with 0 for each null. Any other filling makes a
signal's neighbours matter.
"""

import numpy as np

from .. import _core
from .._base.arguments import listing
from .._base.linalg import contiguous
from .._base.memory import require_memory
from .._base.text import counted
from .._base.types import Floats, Mask
from .blocks import cut_into_blocks
from .design import MAX_NARROW
from .sample import Sample, standardized_with_gaps

#: Large tables get the fewest rounds, and small ones so many that they visit this many cells.
_ROUNDS, _CELLS = (3, 16), 1_000_000


def filled(sample: Sample, threads: int) -> Sample:
    features = sample.features
    if not features.has_gaps:
        return sample
    x, start = features.x, features.covariates.values.shape[1]
    gaps = np.isnan(values := features.stacked())
    require_memory(56 * values.size, f"filling the missing cells of {len(values):,} rows")
    columns = np.array(list(dict(zip(features.column_names(), gaps.T, strict=True)).values()))
    cells, named = counted(int(columns.sum()), "missing cell"), int(columns.any(axis=1).sum())
    rows = counted(int(gaps.any(axis=1).sum()), "row")
    note = f"Filled {cells}, in {counted(named, 'column')} and {rows}, from the other columns."
    note += " This assumes that being missing doesn't depend on the unseen value."
    mostly = np.isin(range(len(x.names)), x.feature[gaps[:, start:].mean(axis=0) > 0.5])
    if mostly.any():
        note += f" Mostly missing, so not tested: {listing(x.named(mostly))}."
    features = features.unstacked(conditional_means(values, threads))
    return sample.noted(
        note, features=features, untested=sample.untested | mostly, approximate=True
    )


def conditional_means(values: Floats, threads: int) -> Floats:
    """Returns the values with each NaN filled. A column that never varies gets its one value."""
    (z, mean, scale), gaps = standardized_with_gaps(values), np.isnan(values)
    varies = np.flatnonzero(scale > 0)
    # A copy of a column, with the same gaps, must stay one.
    correlation = None if len(scale) > MAX_NARROW else _core.correlation(z, threads)
    dependent = _core.dependent_columns(z, correlation, threads) if len(z) > 20 else []
    copies = [
        (j, terms)
        for j, terms in dependent
        if all((gaps[:, k] <= gaps[:, j]).all() for k, _ in terms)
    ]
    varies = np.setdiff1d(varies, [j for j, _ in copies])
    own, unseen, means = z[:, varies], gaps[:, varies], np.zeros(values.shape)
    if len(varies) > MAX_NARROW:
        for block in cut_into_blocks(own, np.ones(len(varies), int), threads):
            near = block.columns + block.linked
            found = _expected(own[:, near], unseen[:, near], threads)
            means[:, varies[block.columns]] = found[:, : len(block.columns)]
    else:
        means[:, varies] = _expected(own, unseen, threads)
    for j, terms in copies:
        means[:, j] = sum(weight * means[:, k] for k, weight in terms)
    return np.where(gaps, mean + scale * means, values)


def _expected(z: Floats, gaps: Mask, threads: int) -> Floats:
    """Stochastic EM: estimates the law from a filling by draws, and draws again from that law.

    Means would overstate the correlations, so only the result is made of them.
    """
    rows, columns = np.nonzero(gaps)
    if not rows.size:
        return z
    rng, rounds = np.random.default_rng(0), int(np.clip(_CELLS / z.size, *_ROUNDS))
    drawn, means = np.array(z, order="F"), []
    # A trace of noise keeps dependent columns from making the estimate singular.
    drawn += 1e-3 * rng.standard_normal(z.shape[::-1], np.float32).T
    for _ in range(rounds):
        current, centre, scale = _core.standardize(drawn, True, threads)
        law = _core.estimate_correlation(current, _core.correlation(current, threads), threads)[0]
        precision = _core.inverse(contiguous(law + 1e-7 * np.eye(len(law))), threads)
        current[rows, columns] = np.nan
        found = _core.conditional(
            current.ravel(), precision, rng.standard_normal(len(rows)), threads
        )
        mean, drawn[rows, columns] = centre[columns] + scale[columns] * found.T
        means.append(mean)
    z = z.copy()
    z[rows, columns] = np.mean(means[(rounds + 1) // 2 :], axis=0)
    return z
