"""Matrix operations whose result doesn't depend on the number of threads."""

from typing import Any

import numpy as np

from .. import _core
from .types import Floats


def product(left: Floats, right: Floats, threads: int) -> Floats:
    """`left @ right`, for a matrix or a vector on the right."""
    if right.ndim == 1:
        return product(left, right[:, None], threads)[:, 0]
    return _core.product(contiguous(left), contiguous(right), threads)


def residuals(x: Floats, fixed: Floats, threads: int) -> Floats:
    """Returns what least squares on the `fixed` columns leaves of a vector, or of each column."""
    if x.ndim == 1:
        return residuals(x[:, None], fixed, threads)[:, 0]
    return _core.residuals(contiguous(x), contiguous(fixed), threads) if fixed.size else x


def one_blas_thread() -> Any:
    """Returns a context in which NumPy's and SciPy's own products round alike on any machine."""
    import scipy.linalg  # noqa: F401  Only libraries that are loaded can be limited.
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1)


def contiguous(matrix: Floats) -> Floats:
    return matrix if matrix.flags.c_contiguous else np.asfortranarray(matrix)


def require_symmetric(matrix: Floats) -> None:
    sd = np.sqrt(np.abs(np.diag(matrix)))
    for start in range(0, len(matrix), 128):
        strip = slice(start, start + 128)
        gap = np.abs(matrix[strip, start:] - matrix[start:, strip].T)
        if (gap > 1e-6 * np.outer(sd[strip], sd[start:])).any():
            raise ValueError("covariance must be symmetric")
