"""Which features really matter, with a stated error rate and the same answer on every run."""

from . import bounds
from ._filters import knockoff_filter
from ._guarantee import Guarantee
from ._knockoffs import FixedXKnockoffs, GaussianKnockoffs
from ._lasso import LassoPath, lasso_path
from ._select import select
from ._selection import Selection

__all__ = [
    "FixedXKnockoffs",
    "GaussianKnockoffs",
    "Guarantee",
    "LassoPath",
    "Selection",
    "bounds",
    "knockoff_filter",
    "lasso_path",
    "select",
]
