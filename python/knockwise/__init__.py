"""Which features really matter, with a stated error rate and the same answer on every run."""

from typing import TYPE_CHECKING

from . import bounds, designs
from ._adaptive import AdaptiveSelection, adaptive_filter
from ._debiased import DebiasedLasso, debiased_lasso
from ._filters import knockoff_filter
from ._genetics.gwas import gwas
from ._genetics.haplotypes import HaplotypeModel
from ._genetics.hmm import HMM
from ._genetics.knockoffs import HMMKnockoffs
from ._genetics.loci import Loci
from ._guarantee import Guarantee
from ._importance import Importance
from ._knockoffs import FixedXKnockoffs, GaussianKnockoffs
from ._lasso import LassoPath, lasso_path
from ._leave_out import LeaveOneOutTest, leave_one_out_test
from ._runtime import version as _version
from ._select import select
from ._selection import Selection
from ._simulation.result import Simulation
from ._simulation.simulate import simulate
from ._stability import StabilitySelection, stability_selection
from ._tables.read import read_table
from ._theory import LassoTheory, LassoTheoryPath, lasso_theory

if TYPE_CHECKING:
    from ._selector import KnockoffSelector

__all__ = [
    "HMM",
    "AdaptiveSelection",
    "DebiasedLasso",
    "FixedXKnockoffs",
    "GaussianKnockoffs",
    "Guarantee",
    "HMMKnockoffs",
    "HaplotypeModel",
    "Importance",
    "KnockoffSelector",
    "LassoPath",
    "LassoTheory",
    "LassoTheoryPath",
    "LeaveOneOutTest",
    "Loci",
    "Selection",
    "Simulation",
    "StabilitySelection",
    "adaptive_filter",
    "bounds",
    "debiased_lasso",
    "designs",
    "gwas",
    "knockoff_filter",
    "lasso_path",
    "lasso_theory",
    "leave_one_out_test",
    "read_table",
    "select",
    "simulate",
    "stability_selection",
]


def __getattr__(name: str) -> object:
    """scikit-learn takes a second to import, so it waits until it is needed."""
    if name == "KnockoffSelector":
        from ._selector import KnockoffSelector

        return KnockoffSelector
    if name == "__version__":
        return _version()
    raise AttributeError(f"module 'knockwise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
