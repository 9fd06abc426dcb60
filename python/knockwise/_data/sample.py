"""The data as each repair takes it and passes it on."""

from copy import replace
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._base.linalg import contiguous
from .._base.types import Floats, Mask
from .features import Features
from .response import Response
from .whitening import Whitening


@dataclass(frozen=True)
class Related:
    """Rows that aren't independent, as they were before the `whitening`."""

    whitening: Whitening
    features: Features
    #: Each is a continuous y. Several stand for classes.
    amounts: list[Response]


@dataclass(frozen=True)
class Sample:
    features: Features
    #: y as it was given, which results describe.
    response: Response
    #: What the user calls each row.
    labels: Any
    notes: list[str]
    #: The features that are adjusted for, but never tested.
    untested: Mask
    #: Whether a repair rests on an estimate, so that no guarantee is exact.
    approximate: bool = False
    related: Related | None = None
    #: Clusters that have indicators among the covariates, but too few rows to estimate those.
    small_clusters: Whitening | None = None

    def noted(self, note: str, **changes: Any) -> Sample:
        return replace(self, notes=[*self.notes, note], **changes)

    @property
    def fitted(self) -> list[Response]:
        """The responses whose noise is independent."""
        if self.related is None:
            return [self.response]
        return [own.mapped(self.related.whitening) for own in self.related.amounts]


def standardized_with_gaps(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Returns standardized columns with 0 for each missing cell, and their means and scales."""
    if (gaps := np.isnan(values)).any():
        means = np.nansum(values, axis=0) / np.maximum(np.sum(~gaps, axis=0), 1)
        values = np.where(gaps, means, values)
    return _core.standardize(contiguous(values), True, 1)
