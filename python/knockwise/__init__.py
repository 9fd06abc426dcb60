"""Which features really matter, with a stated error rate and the same answer on every run."""

from . import bounds
from ._debiased import DebiasedLasso, debiased_lasso
from ._leave_out import LeaveOneOutTest, leave_one_out_test
from ._theory import LassoTheory, LassoTheoryPath, lasso_theory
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
    "select", "DebiasedLasso", "debiased_lasso", "LeaveOneOutTest", "leave_one_out_test", "LassoTheory", "LassoTheoryPath", "lasso_theory",
]
