"""Matrix operations whose result doesn't depend on the number of threads."""

import numpy as np

from . import _core
from ._types import Floats


def product(left: Floats, right: Floats, threads: int) -> Floats:
    """`left @ right`, for a matrix or a vector on the right."""
    if right.ndim == 1:
        return product(left, right[:, None], threads)[:, 0]
    return _core.product(contiguous(left), contiguous(right), threads)


def contiguous(matrix: Floats) -> Floats:
    return matrix if matrix.flags.c_contiguous else np.asfortranarray(matrix)


def require_symmetric(matrix: Floats) -> None:
    sd = np.sqrt(np.abs(np.diag(matrix)))
    for start in range(0, len(matrix), 128):
        strip = slice(start, start + 128)
        gap = np.abs(matrix[strip, start:] - matrix[start:, strip].T)
        if (gap > 1e-6 * np.outer(sd[strip], sd[start:])).any():
            raise ValueError("covariance must be symmetric")
