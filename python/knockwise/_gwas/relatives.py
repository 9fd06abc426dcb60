"""The mixed model, whose whitening makes the noise of relatives independent.

The trait's covariance is a K + b F + I. K is the kinship from the other chromosomes, and F keeps
only the kinship of close relatives: it stands for what families share.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .. import _core
from .._base.calls import blocks, spread
from .._base.runtime import in_threads
from .._base.types import Floats, Positions, Singles
from .cohort import Cohort, unit_columns
from .scan import Whiten

#: With more individuals, principal components take the place of K.
DENSE = 3000
#: The least kinship in F, where full siblings have 0.5.
_CLOSE = 0.2
#: The most SNPs behind K, and behind each half's search for relatives.
_SNPS, _SEARCHED = 20_000, 1500
_TILE = 2000
#: So small a share of people with relatives raises a score's variance by under 1%.
_FEW = 0.02


class Kinship(Protocol):
    def fitted(self, y: Floats) -> tuple[Callable[[int], Whiten], list[str]]:
        """Returns each chromosome's whitening for a trait's residuals, and notes."""


def kinship(cohort: Cohort, halves: list[Positions], components: Floats) -> Kinship:
    """Finds the relatives. `halves` are SNPs of two parts of the genome that aren't linked."""
    rows = len(cohort.rows)
    if not halves:
        return _Families(rows, [])
    if rows > DENSE:
        return _Families(rows, _families(_close_pairs(cohort, halves, components)))
    chosen = spread(len(cohort.snps), _SNPS)
    parts = [_columns(cohort, np.intersect1d(chosen, own)) for own in cohort.chromosomes]
    total = sum(in_threads(lambda x: x @ x.T, parts, cohort.threads))
    searched = (_columns(cohort, own[spread(len(own), _SEARCHED)]) for own in halves)
    first, second = (x @ x.T / x.shape[1] for x in searched)
    # Over few SNPs, strangers look related by chance. Then the other half disagrees.
    close = np.triu(first > _CLOSE, 1)
    whole, families = np.asarray(total / len(chosen), float), []
    if close.any() and second[close].mean() > _CLOSE / 2.5:
        families = _families(np.where(whole > _CLOSE, whole, 0))
    return (
        _Dense(whole, parts, families, cohort.threads)
        if len(parts) > 1
        else _Families(rows, families)
    )


def _columns(cohort: Cohort, sites: Positions) -> Singles:
    if not sites.size:
        return np.empty((len(cohort.rows), 0), np.float32)
    return cohort.columns(sites)[0] * np.float32(np.sqrt(len(cohort.rows)))


def _close_pairs(cohort: Cohort, halves: list[Positions], components: Floats) -> Any:
    """Returns the sparse kinship of close relatives, beyond what their ancestry explains."""
    from scipy.sparse import coo_array, eye_array

    rows, basis = len(cohort.rows), np.linalg.qr(components)[0].astype(np.float32)

    def beyond_ancestry(half: Positions) -> Singles:
        """Returns a row of length 1 for each individual."""
        sites = half[spread(len(half), _SEARCHED)]
        found = np.empty((rows, len(sites)), np.float32)
        for block in blocks(rows, len(sites)):
            x = cohort.columns(sites[block])[0]
            found[:, block] = x - basis @ (basis.T @ x)
        unit_columns(found.T, centre=False)
        return found

    first, second = in_threads(beyond_ancestry, halves, cohort.threads)
    chance = 1.48 * np.median(np.abs(first[:300] @ first[300:1000].T))
    least = max(0.75 * _CLOSE, 4.5 * chance)

    def alike(own: Positions, start: int) -> Floats:
        """Returns the pairs of one of these with one from `start` on that the first half shows."""
        found, left = [], first[own]
        for other in range(start, rows, _TILE):
            values = left @ first[other : other + _TILE].T
            i, j = np.divmod(np.flatnonzero(values > least), values.shape[1])
            found.append(np.array([own[i], other + j, values[i, j]])[:, own[i] != other + j])
        return np.hstack(found)

    def close(pairs: Floats, shift: int = 0) -> Floats:
        """Returns those that the second half confirms. A `shift` shows how many do so by chance."""
        i, j = pairs[:2].astype(int)
        pieces = np.split(np.array([i, (j + shift) % rows]), range(_TILE, len(i), _TILE), axis=1)
        again = np.hstack([np.einsum("ij,ij->i", second[a], second[b]) for a, b in pieces])
        mean = (pairs[2] + again) / 2
        return np.array([i, j, mean])[:, (mean > _CLOSE) & (again > least / 2)]

    # All pairs take long, so a sample shows first whether enough people have relatives to matter.
    tiles, sample = [], spread(rows, _TILE // 2)
    parts = np.array_split(sample, 4)
    seen = np.hstack(list(in_threads(lambda own: alike(own, 0), parts, cohort.threads)))
    real, by_chance = (len(np.unique(close(seen, shift)[0])) for shift in (0, rows // 3))
    if real - by_chance > _FEW * len(sample) + 2 * np.sqrt(2 * by_chance):
        tiles = np.split(np.arange(rows), range(_TILE, rows, _TILE))
    found = in_threads(lambda own: close(alike(own, int(own[0]))), tiles, cohort.threads)
    i, j, mean = np.hstack([np.empty((3, 0)), *found])
    kept = i < j
    pairs = coo_array((mean[kept], (i[kept].astype(int), j[kept].astype(int))), shape=(rows, rows))
    return (pairs + pairs.T + eye_array(rows)).tocsr()


@dataclass(frozen=True)
class _Family:
    members: Positions
    #: Of its block of F. Negative eigenvalues are set to 0.
    values: Floats
    vectors: Floats


def _families(close: Any) -> list[_Family]:
    """Returns the connected sets of two or more. The weakest links of a vast one are cut."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    close, least = csr_array(close), _CLOSE
    while (
        sizes := np.bincount(label := connected_components(close, directed=False)[1])
    ).max() > DENSE:
        least *= 1.2
        close = csr_array(close.multiply(close > least))
    members = np.split(np.argsort(label, kind="stable"), np.cumsum(sizes)[:-1])
    found = []
    for own in (own for own in members if len(own) > 1):
        values, vectors = np.linalg.eigh(close[own][:, own].toarray().astype(np.float32))
        found.append(_Family(own, values.clip(0).astype(float), vectors.astype(float)))
    return found


def _note(families: list[_Family]) -> str:
    return (
        f"{sum(len(own.members) for own in families):,} individuals have close relatives in "
        "the study."
    )


@dataclass(frozen=True)
class _Families:
    """The model without K. Each family is whitened on its own."""

    rows: int
    families: list[_Family]

    def fitted(self, y: Floats) -> tuple[Callable[[int], Whiten], list[str]]:
        from scipy.sparse import block_diag, coo_array

        if not self.families:
            return lambda _: np.asarray, []
        members = np.concatenate([own.members for own in self.families])
        values = np.concatenate([own.values for own in self.families])
        along = np.concatenate([y[own.members] @ own.vectors for own in self.families])
        shares = np.linspace(0, 0.95, 39)
        # F is 1 for an individual without relatives, whose variance is then 1.
        variances = 1 + shares[:, None] * (values - 1)
        squares = np.sum(along**2 / variances, axis=1) + y @ y - along @ along
        share = shares[np.argmin(self.rows * np.log(squares) + np.log(variances).sum(axis=1))]
        roots = [
            own.vectors / np.sqrt(1 + share * (own.values - 1)) @ own.vectors.T
            for own in self.families
        ]
        matrix = block_diag(list(map(coo_array, roots)), "csr", np.float32)

        def whiten(x: Singles) -> Singles:
            x = np.array(x, order="F")
            x.T[:, members] = (matrix @ x[members]).T
            return x

        return lambda _: whiten, [
            f"{_note(self.families)} Families share {share:.0%} of the trait's variance, "
            "which was taken out."
        ]


@dataclass(frozen=True)
class _Dense:
    whole: Floats
    #: Each chromosome's columns behind that kinship.
    parts: list[Singles]
    families: list[_Family]
    threads: int

    def fitted(self, y: Floats) -> tuple[Callable[[int], Whiten], list[str]]:
        from scipy.linalg import lapack

        close, count = np.eye(len(y)), sum(x.shape[1] for x in self.parts)
        for own in self.families:
            close[np.ix_(own.members, own.members)] = own.vectors * own.values @ own.vectors.T
        a, b, e = _variances(
            [self.whole, close][: 1 + bool(self.families)], y / y.std(), self.threads
        )
        rest = b * close + e * np.eye(len(y))

        def whitening(number: int) -> Whiten:
            own = self.parts[number]
            others = (count * self.whole - own @ own.T) / max(count - own.shape[1], 1)
            lower = _core.cholesky(a * others + rest, 1).astype(np.float32)
            inverse = np.tril(lapack.strtri(lower, lower=True)[0])
            return lambda x: (x.T @ inverse.T).T

        note = f"A mixed model gave {a / (a + b + e):.0%} of the trait's variance to kinship"
        if self.families:
            return whitening, [
                f"{_note(self.families)} {note}, and {b / (a + b + e):.0%} to families."
            ]
        return whitening, [f"{note}."]


def _variances(matrices: list[Floats], y: Floats, threads: int) -> Floats:
    """Returns a, b and the noise's variance of greatest likelihood, by average information."""
    from scipy.optimize import lsq_linear

    matrices = [*matrices, np.eye(len(y))]
    theta = np.full(len(matrices), 1 / len(matrices))
    least = np.append(np.zeros(len(matrices) - 1), 0.05)
    for _ in range(12):
        inverse = _core.inverse(
            np.asarray(sum(t * own for t, own in zip(theta, matrices, strict=True))), threads
        )
        weighted = inverse @ y
        moved = np.array([own @ weighted for own in matrices])
        slope = moved @ weighted - [np.vdot(inverse.T, own) for own in matrices]
        root = np.linalg.cholesky(moved @ inverse @ moved.T + 1e-6 * len(y) * np.eye(len(theta)))
        step = lsq_linear(root.T, np.linalg.solve(root, slope), (least - theta, 2 - theta)).x
        theta = np.maximum(theta + step, least)
        if np.abs(step).max() < 0.02:
            break
    return theta if len(theta) == 3 else np.insert(theta, 1, 0)
