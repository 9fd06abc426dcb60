"""Rows that aren't independent: repeated visits, families, sites and series in time."""

from collections.abc import Callable
from copy import replace
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import split_names
from .._base.calls import spread
from .._base.frames import is_pandas, native
from .._base.linalg import product
from .._base.types import Floats, Mask, Positions
from .columns import identifies
from .features import Features, are_names, column_position, require_same_order
from .moments import Moments
from .sample import Related, Sample
from .tails import is_heavy, ranks
from .whitening import Whitening

#: Fewer clusters are adjusted for one by one.
MANY = 30
#: The most columns in the fit whose residuals show the dependence.
_FITTED = 1000
#: So many columns show whether X runs on from row to row.
_SAMPLED = 100
#: A score's variance may be too large by this share.
_HARMLESS = 0.18
#: Clusters with fewer rows than this, on average, inflate a ratio if each gets an indicator.
_SMALL = 20


@dataclass(frozen=True)
class Clusters:
    #: For each row of the table as it was passed.
    codes: Positions
    #: Where they came from, in words.
    source: str

    def of(self, rows: Mask) -> Positions:
        return np.unique(self.codes[rows], return_inverse=True)[1]


def _coded(labels: Any) -> Positions:
    """Numbers the labels. A row without one is a cluster of its own."""
    import pandas as pd

    codes, levels = pd.factorize(np.asarray(labels, object))
    codes[codes < 0] = len(levels) + np.arange(np.sum(codes < 0))
    return np.asarray(codes, np.intp)


def declared(option: Any, table: Any) -> tuple[list[Clusters], list[int]]:
    """Returns the clusters that the option gives, and the columns of X that hold them."""
    if option is None or option is False:
        return [], []
    names = split_names(option, getattr(table, "columns", ()))
    if are_names(names, table):
        levels = table.index.names if is_pandas(table) else []
        held = [column_position(table, name, "clusters") for name in names if name not in levels]
        labels = (table.index.get_level_values(x) if x in levels else table[x] for x in names)
        return [Clusters(_coded(own), f"by {own.name!r}") for own in labels], held
    labels = native(option)
    require_same_order(table, labels, "clusters")
    if np.shape(labels) not in ((len(table),), (len(table), 1)):
        raise ValueError(
            f"clusters must name a column of X, or hold a label for each of its {len(table)} rows"
        )
    return [Clusters(_coded(np.ravel(labels)), "as given")], []


def undeclared(features: Features, table: Any, rows: Mask, known: list[Clusters]) -> list[Clusters]:
    """Returns the clusters of the identifiers that repeat: columns, covariates and row labels."""
    if not is_pandas(table):
        return []
    places = [features.positions[j] for j in features.x.identifiers]
    places += [
        j for j in features.covariate_positions if j < features.width and identifies(table, j)
    ]
    columns = [table.iloc[:, j] for j in places]
    if table.index.names[0] is not None:
        columns.append(table.index.get_level_values(0))
    found = (Clusters(_coded(own), f"by {own.name!r}") for own in columns)
    return [
        own
        for own in found
        if own.of(rows).max() + 1 < rows.sum()
        and not any(np.array_equal(own.codes, other.codes) for other in known)
    ]


def coarsest(found: list[Clusters], rows: Mask) -> Clusters | None:
    """Returns the one with the fewest clusters, among those that have many."""
    many = [own for own in found if own.of(rows).max() + 1 >= MANY]
    return min(many, key=lambda own: own.of(rows).max(), default=None)


def first_rows(codes: Positions, y: Floats) -> Mask | None:
    """Marks each cluster's first row, if y never differs within a cluster."""
    firsts = np.unique(codes, return_index=True)[1]
    if len(firsts) == len(codes) or not np.array_equal(y[firsts][codes], y):
        return None
    return np.isin(np.arange(len(codes)), firsts)


def with_indicators(sample: Sample, codes: Positions, source: str) -> Sample:
    """Makes a few clusters covariates."""
    if (count := codes.max() + 1) == len(codes):
        return sample
    if first_rows(codes, sample.response.original) is not None:
        raise ValueError(
            f"y never differs within the {count} clusters {source}, so they are the samples; "
            "pass one row for each"
        )
    indicators = 1.0 * (codes[:, None] == np.arange(1, count))
    features = sample.features.adjusted_for(indicators, "clusters")
    note = f"Adjusted for {count} clusters of rows, {source}."
    if count >= 8 and len(codes) < _SMALL * count:
        sample = replace(sample, small_clusters=Whitening(codes.tolist(), [0.0] * count, [], 0))
    return sample.noted(note, features=features)


def whitened_clusters(
    sample: Sample, codes: Positions, source: str, ranked: bool, threads: int
) -> Sample:
    """Takes from each row a share of its cluster's mean, as a random intercept calls for."""
    if codes.max() + 1 == len(codes):
        return sample
    related = _related(sample, lambda left: Whitening.of_clusters(codes, left), ranked, threads)[0]
    note = (
        f"The rows fall in {codes.max() + 1} clusters, {source}. Within one, y's noise has a "
        f"correlation of {related.whitening.correlation:.2f}, which was taken out."
    )
    return _whitened(sample, related, note)


def whitened_series(sample: Sample, ranked: bool, threads: int) -> Sample:
    """Takes the rows before it from each row, if both X and y's noise run on from row to row."""
    y, chance = sample.response.original, 3 / np.sqrt(len(sample.labels))
    steps = np.diff(y if y.ndim == 1 else y[:, 0])
    # A table that is sorted by y, as a whole or within groups, is no series.
    rises, changes = np.sum(steps > 0), np.count_nonzero(steps)
    if len(y) < 2 * MANY or changes < len(y) / 20 or not 0.25 < rises / changes < 0.75:
        return sample
    x = sample.features.x.values
    if _persistence(some := x[:, spread(x.shape[1], _SAMPLED)]) < 0.05:
        return sample
    amounts = [own.values[:, None] for own in sample.response.amounts()]
    if all(_persistence(own) < chance and not _shares_rhythm(some, own) for own in amounts):
        return sample
    parts = _own_parts(x, threads)
    related, left = _related(sample, Whitening.of_series, ranked, threads)
    # A null's variance is too small by about twice the product of the two.
    noise = related.whitening.correlation
    if (noise < chance or noise * _persistence(parts) < 0.04) and not _shares_rhythm(parts, left):
        return sample
    # The filter flatters its own residuals.
    flattery = 1 + 2 * len(related.whitening.filters) / len(x)
    # What is left of a weak dependence is allowed for by stretches of rows.
    if noise > 0.5 and _shares_rhythm(
        related.whitening(some), related.whitening(left), 3.5, flattery
    ):
        raise ValueError(
            "neighbouring rows are alike in X and in y, in a way that can't be taken out, as after "
            "a moving average; pass the unsmoothed series, or keep rows that lie further apart. "
            "If their order means nothing, pass clusters=False"
        )
    note = (
        f"Neighbouring rows are alike, as in a series in time: y's noise has a correlation of "
        f"{noise:.2f} between them, which was taken out. clusters=False leaves it."
    )
    return _whitened(sample, related, note)


def _shares_rhythm(x: Floats, noise: Floats, errors: float = 2, factor: float = 1) -> bool:
    """Says whether both vary at the same frequencies, which inflates a null score's variance.

    This shows a weak but long dependence, as in a binary y, which one lag doesn't.
    """
    spectrum = _spectrum(x)
    inflation = factor * np.mean(spectrum * _spectrum(noise))
    return bool(inflation > 1 + max(_HARMLESS, errors * spectrum.std() / np.sqrt(len(spectrum))))


def _own_parts(x: Floats, threads: int) -> Floats:
    """Returns what the other columns leave of each, if the rows are enough to tell."""
    if 3 * x.shape[1] > len(x):
        return x
    z = _core.standardize(x, True, threads)[0]
    gram = _core.correlation(z, threads) + 0.01 * np.eye(x.shape[1])
    return product(z, _core.inverse(gram, threads), threads)


def _spectrum(values: Floats) -> Floats:
    """The columns' mean power at each frequency, which averages 1."""
    power = np.mean(np.abs(np.fft.rfft(_core.standardize(values, True, 1)[0], axis=0)) ** 2, axis=1)
    return np.asarray(power / power.mean())


def _persistence(values: Floats) -> float:
    """The columns' mean correlation between one row and the next."""
    z, _, scale = _core.standardize(values, True, 1)
    return float(np.einsum("ij,ij->", z[1:], z[:-1]) / len(z) / max(int(np.sum(scale > 0)), 1))


def _related(
    sample: Sample, estimate: Callable[[Floats], Whitening], ranked: bool, threads: int
) -> tuple[Related, Floats]:
    """Fits y and the dependence in turn, from a start that overstates it. Adds the residuals.

    A y with heavy tails is `ranked` now or never, since ranks would undo the whitening.
    """
    amounts = [
        replace(own, values=(scores := ranks(own.values)), original=scores)
        if ranked and not sample.response.classes and is_heavy(own.values)
        else own
        for own in sample.response.amounts()
    ]
    x = _core.standardize(sample.features.stacked(), True, threads)[0]
    left = y = np.column_stack([own.values for own in amounts])
    for _ in range(2):
        whitening = estimate(left)
        z, targets = whitening(x), whitening(y)
        left = y - np.column_stack([_fitted(x, z, target, threads) for target in targets.T])
    return Related(estimate(left), sample.features, amounts), left


def _fitted(x: Floats, whitened: Floats, y: Floats, threads: int) -> Floats:
    """Returns x times the Lasso's coefficients of y on the whitened columns."""
    z, _, scale = _core.standardize(whitened, True, threads)
    size = max(float(y.std()), 1e-300)
    linear = product(z.T, y / size, threads) / len(y)
    used = np.sort(np.argsort(-np.abs(linear), kind="stable")[: min(_FITTED, np.sum(scale > 0))])
    if not used.size:
        return np.zeros(len(y))
    gram = _core.correlation(np.asfortranarray(z[:, used]), threads)
    moments = Moments(gram, linear[used], np.ones(len(used)), len(y) - 1)
    coef = _core.lasso_fit(moments, None, threads)[1] * size / np.maximum(scale[used], 1e-300)
    return product(x[:, used], coef, threads)


def _whitened(sample: Sample, related: Related, note: str) -> Sample:
    if sample.response.family != "gaussian":
        note += " To measure that, y was taken as amounts."
    # The constant no longer is one, so it becomes a covariate.
    plain = sample.features.adjusted_for(np.ones((len(sample.labels), 1)), "constant")
    features, related = plain.mapped(related.whitening), replace(related, features=plain)
    return sample.noted(note, features=features, related=related, approximate=True)
