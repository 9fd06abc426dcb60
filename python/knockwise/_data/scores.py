"""A problem that has only moments: each feature's z-score, and the features' correlations."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.types import Floats, Mask, Positions
from .columns import Columns
from .features import Features
from .groups import first_labels, number_groups
from .linked import Correlations
from .predictors import Predictors, Table

#: What is added to a sample's own correlations, to make them definite.
OWN_RIDGE = 0.001


@dataclass(frozen=True)
class Chromosome:
    """Features that are taken to be uncorrelated with all others."""

    #: Its features' positions among all, in the order of its correlations.
    sites: Positions
    correlations: Callable[[], Correlations]
    #: Cheaper ones, which are good enough to place the cuts between blocks.
    rough: Correlations | None = None


@dataclass(frozen=True)
class Scores:
    #: For each feature, the root of n times its correlation with y.
    z: Floats
    chromosomes: list[Chromosome]
    #: The individuals behind the correlations; infinite if they are the study's own.
    panel: float = np.inf
    ridge: float = OWN_RIDGE


@dataclass(frozen=True)
class Grouping(Predictors):
    """Features in groups, with no rows."""

    @property
    def fixed(self) -> Floats:
        return self.covariates

    def table(self, fitted: Positions, features: Features | None = None) -> Table:
        raise ValueError("moments have no rows to fit")

    def signs(self, coef: Floats) -> Floats:
        return np.sign(coef)


def features_named(names: list[Hashable]) -> Features:
    none, every = np.empty(0, np.intp), np.arange(len(names))
    x, fixed = (
        Columns(np.empty((0, len(names))), every, names, [], []),
        Columns(np.empty((0, 0)), none, [], [], []),
    )
    return Features(x, fixed, every, len(names), none)


def grouping(
    features: Features, labels: list[Hashable], option: Any, wanted: Mask, usable: Mask
) -> Grouping:
    """Returns the groups of these labels. Those that hold a wanted feature are tested."""
    group = number_groups(labels, [])
    testable = np.isin(group, group[wanted & usable]) & usable
    tested, sizes = np.unique(group[testable], return_counts=True)
    return Grouping(
        features=features,
        group=group,
        testable=testable,
        labels=first_labels(option, labels, group),
        sizes=sizes.tolist(),
        run_groups=tested,
        merged=[],
        constant=~usable,
        uninformative=~usable,
        threads=1,
    )
