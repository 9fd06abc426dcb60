"""The test of a given covariance against the data."""

from collections.abc import Hashable, Sequence

import numpy as np

from .. import _core
from .._base.arguments import listing
from .._base.calls import spread
from .._base.linalg import contiguous, product
from .._base.types import Floats

#: A correlation that is wrong by so much, beyond doubt, is a gross mismatch.
_GROSS = 0.25
_ROWS = 400


def mismatch(
    given: Floats, columns: Floats, seen: Floats, names: Sequence[Hashable], threads: int
) -> str | None:
    """Refuses a covariance of standardized columns that is grossly wrong, and notes a lesser fault.

    `seen` is the columns' correlation.
    """
    rows, width = columns.shape
    if width < 2 or rows < 10:
        return None
    try:
        lower = _core.cholesky(contiguous(given), threads)
    except _core.NotPositiveDefinite:
        return None  # Its own error follows.
    sd = np.sqrt(np.diag(given))
    if (np.diag(lower) < 1e-6 * sd).any():
        return None
    stated = given / sd / sd[:, None]
    # Fisher's transformation of a correlation has the variance 1 / (n - 3).
    limit = np.sqrt(4 * np.log(width)) + 3
    gaps = np.abs(seen - stated) / np.maximum(1 - seen * stated, 1e-9)
    first, second = np.nonzero(np.triu(gaps > np.tanh(limit / np.sqrt(rows - 3)), 1))
    order, gross = np.argsort(-np.abs(seen - stated)[first, second])[:50], []
    for j, k in zip(first[order], second[order], strict=True):
        # Heavy tails widen that spread.
        a, b, r = columns[:, j], columns[:, k], seen[j, k]
        error = np.std(a * b - r * (a * a + b * b) / 2) / np.sqrt(rows)
        if abs(r - stated[j, k]) > max(_GROSS, limit * error):
            gross.append(f"{names[j]!r} with {names[k]!r} ({r:.2f}, not {stated[j, k]:.2f})")
    if gross:
        raise ValueError(
            f"the data contradict the covariance, most in the correlations of {listing(gross, 3)}. "
            "Check its order of columns, its signs and its population, or let it be estimated"
        )
    if not first.size and not _far_from_white(lower, columns, threads):
        return None
    return "The data differ from the given covariance by more than chance, so it is approximate."


def _far_from_white(lower: Floats, columns: Floats, threads: int) -> bool:
    """Tests that the whitened rows have the covariance I, by Chen, Zhang and Zhong's statistic."""
    from scipy.linalg import solve_triangular

    (rows, width), most = columns.shape, max(_ROWS, 20_000_000 // columns.shape[1] ** 2)
    white = solve_triangular(lower, columns[spread(rows, most)].T, lower=True, check_finite=False)
    count, lengths = white.shape[1], np.einsum("ij,ij->j", white, white)
    small = white.T if count < width else white
    squares = np.sum(product(small, small.T, threads) ** 2) - np.sum(lengths**2)
    # An estimate of |covariance - I|^2 / p. Centring and scaling move it by about p / n^2.
    distance = (squares / (count * (count - 1)) - 2 * lengths.mean()) / width + 1
    return bool(distance > 10 / count + 3 * width / rows**2)
