"""Knockoff models, and what it takes to bring your own."""

from .._data.predictors import Predictors
from ._gaussian import FixedXKnockoffs, GaussianKnockoffs
from ._haplotypes import HaplotypeModel
from ._hidden import HMMKnockoffs
from ._hmm import HMM
from ._protocol import KnockoffModel, Law

__all__ = [
    "HMM",
    "FixedXKnockoffs",
    "GaussianKnockoffs",
    "HMMKnockoffs",
    "HaplotypeModel",
    "KnockoffModel",
    "Law",
    "Predictors",
]
