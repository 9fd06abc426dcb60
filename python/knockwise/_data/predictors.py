"""X as a knockoff model gets it: repaired, in groups, and without y."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.calls import Calls
from .._base.types import Floats, Mask, Positions
from .features import Features
from .whitening import Whitening


@dataclass(frozen=True)
class Table:
    """The standardized columns that y may be fitted on: the covariates first, the tested last."""

    dense: Floats
    #: For each dense column, where the zero of its own units lies; or no values.
    origins: Floats
    #: These follow the dense ones.
    calls: Calls | None = None
    #: What y has been through, if the rows are related.
    whitening: Whitening | None = None
    #: Whether the fit may not bend the sum of its terms.
    straight: bool = False

    @property
    def width(self) -> int:
        return int(self.dense.shape[1] + (self.calls.shape[1] if self.calls else 0))


@dataclass(frozen=True)
class Predictors(ABC):
    """What `prepare` is given. `X`, `covariates`, `groups` and `threads` are public."""

    features: Features
    #: For each feature, its group and whether it can be selected with it. Groups are numbered by
    #: their first members.
    group: Positions
    testable: Mask
    #: The user's label for each group, if groups were given.
    labels: list[Hashable] | None
    #: The core takes the tested columns in runs of these sizes, each of which is in one group.
    sizes: list[int]
    run_groups: Positions
    #: The sets of features that the data can't tell apart, the features that never vary, and
    #: those that don't once the covariates are known.
    merged: list[list[int]]
    constant: Mask
    uninformative: Mask
    threads: int

    @property
    def X(self) -> Floats:
        """The features in their units, with indicators for all but a text column's first level."""
        return self.features.x.values

    @property
    def covariates(self) -> Floats:
        """The covariates, likewise. There may be no columns."""
        return self.features.covariates.values

    @property
    def groups(self) -> Positions:
        """The number of the group of each column of `X`."""
        return self.group[self.features.x.feature]

    @property
    def count(self) -> int:
        return int(self.group.max()) + 1

    @property
    def has_gaps(self) -> bool:
        """Whether any cell of X is still missing."""
        return False

    @cached_property
    def tested(self) -> Positions:
        return np.unique(self.run_groups)

    @property
    @abstractmethod
    def fixed(self) -> Floats:
        """The standardized covariates."""

    @abstractmethod
    def table(self, fitted: Positions, features: Features | None = None) -> Table:
        """Returns what a fit on the `fitted` among the tested columns needs, for these features."""

    @abstractmethod
    def signs(self, coef: Floats) -> Floats:
        """Returns each feature's direction, or 0, from the tested columns' `coef`."""
