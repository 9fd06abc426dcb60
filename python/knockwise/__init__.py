"""Which features really matter, with a stated error rate and a stable answer."""

from typing import TYPE_CHECKING

from . import bounds, designs, knockoffs, testing
from ._base.runtime import version as _version
from ._gwas.gwas import gwas
from ._gwas.loci import Loci
from ._gwas.summary import gwas_summary
from ._io.tables import read_table
from ._lasso.debiased import DebiasedLasso, debiased_lasso
from ._lasso.leave_out import LeaveOneOutTest, leave_one_out_test
from ._lasso.path import LassoPath, lasso_path
from ._lasso.stability import StabilitySelection, stability_selection
from ._lasso.theory import LassoTheory, LassoTheoryPath, lasso_theory
from ._report.guarantee import Guarantee
from ._rules.adaptive import AdaptiveSelection, adaptive_filter
from ._rules.filters import knockoff_filter
from ._selection.result import Selection
from ._selection.select import select
from ._selection.summary import select_summary
from ._simulation.result import Simulation
from ._simulation.simulate import simulate
from ._statistics.importance import Importance
from .knockoffs._gaussian import FixedXKnockoffs, GaussianKnockoffs
from .knockoffs._haplotypes import HaplotypeModel
from .knockoffs._hidden import HMMKnockoffs
from .knockoffs._hmm import HMM

if TYPE_CHECKING:
    from ._selection.selector import KnockoffSelector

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
    "gwas_summary",
    "knockoff_filter",
    "knockoffs",
    "lasso_path",
    "lasso_theory",
    "leave_one_out_test",
    "read_table",
    "select",
    "select_summary",
    "simulate",
    "stability_selection",
    "testing",
]


def __getattr__(name: str) -> object:
    """scikit-learn takes a second to import, so it waits until it is needed."""
    if name == "KnockoffSelector":
        from ._selection.selector import KnockoffSelector

        return KnockoffSelector
    if name == "__version__":
        return _version()
    raise AttributeError(f"module 'knockwise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
