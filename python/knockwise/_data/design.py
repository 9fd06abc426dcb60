"""The columns that knockoffs are built for: standardized, independent, and sorted by role."""

from collections.abc import Hashable
from copy import replace
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._base.linalg import contiguous
from .._base.memory import require_memory
from .._base.types import Floats, Positions
from .features import Features
from .groups import candidate_mask, first_labels, group_labels, number_groups
from .linkage import clusters, least_correlation
from .predictors import Predictors, Table
from .response import LEAST_ROWS

#: With more columns, and not far more rows still, no matrix of all pairs is worth its cost.
MAX_NARROW = 2500
type Dependence = tuple[int, list[tuple[int, float]]]


@dataclass(frozen=True)
class Layout:
    """How the design's columns relate to the stacked ones: the covariates', then X's."""

    #: The stacked position of each design column.
    kept: Positions
    #: For each stacked column.
    names: list[Hashable]
    mean: Floats
    scale: Floats
    #: The stacked columns that were left out, as combinations of standardized ones that were kept.
    dependent: list[Dependence]
    #: The stacked position of X's first column.
    start: int
    #: The stacked columns, in the order in which the user passed them.
    passed: Positions

    def standardized(self, features: Features) -> Floats:
        """Returns the design's columns for any rows of the same features."""
        z = np.subtract(features.stacked(), self.mean)
        z = contiguous(z if np.array_equal(self.kept, range(len(self.mean))) else z[:, self.kept])
        z /= self.scale[self.kept]
        return z

    def expand(self, values: Floats) -> Floats:
        """Maps the last design columns to X's, in X's units. The other columns count as 0."""
        stacked = np.zeros((len(values), len(self.mean)), order="F")
        stacked.T[self.kept[len(self.kept) - values.shape[1] :]] = values.T
        for column, terms in self.dependent:
            for other, weight in terms:
                stacked[:, column] += weight * stacked[:, other]
        stacked *= self.scale
        return stacked[:, self.start :]


@dataclass(frozen=True)
class Design(Predictors):
    """Predictors as standardized columns, none of which the others determine."""

    #: The covariates, the other non-candidates, then the candidates group after group.
    columns: Floats
    #: None if the design is wide.
    correlation: Floats | None
    #: The number of covariates among the columns.
    adjusted: int
    layout: Layout

    @property
    def gram(self) -> Floats:
        """The correlation of a design that isn't wide."""
        assert self.correlation is not None
        return self.correlation

    @property
    def names(self) -> list[Hashable]:
        """The feature's name for each column."""
        return [self.layout.names[j] for j in self.layout.kept]

    @property
    def fixed(self) -> Floats:
        return self.columns[:, : self.adjusted]

    def table(self, fitted: Positions, features: Features | None = None) -> Table:
        kept = self.layout.kept
        columns, mean, scale = self.columns, self.layout.mean[kept], self.layout.scale[kept]
        if features is not None:
            values = contiguous(features.stacked()[:, kept])
            columns, mean, scale = _core.standardize(values, True, self.threads)
        return Table(columns, -mean / np.where(scale > 0, scale, 1))

    def signs(self, coef: Floats) -> Floats:
        layout, x = self.layout, self.features.x
        signs = np.zeros(len(layout.mean))
        signs[layout.kept[-len(coef) :]] = np.sign(coef)
        for column, terms in layout.dependent:
            if len(terms) == 1:
                signs[column] = np.sign(terms[0][1]) * signs[terms[0][0]]
        by_feature = np.bincount(x.feature, signs[layout.start :]).astype(float)
        by_feature[x.categorical] = 0
        return by_feature


def build_design(
    features: Features,
    groups: Any,
    candidates: Any,
    threads: int,
    centre: bool = True,
    may_be_wide: bool = False,
) -> Design:
    """Returns the design. If it `may_be_wide`, very many columns get no correlation matrix."""
    labels, wanted = group_labels(groups, features), candidate_mask(candidates, features)
    start, feature = features.covariates.values.shape[1], features.x.feature
    rows, width = len(features.x.values), start + len(feature)
    if rows < LEAST_ROWS:
        raise ValueError(f"at least {LEAST_ROWS} rows are needed, not {rows}")
    wide = may_be_wide and width > MAX_NARROW and rows < 3 * width
    pairs = width if not wide else 0.3 * width if rows > width else 0
    require_memory(
        8 * width * (7 * pairs + (8 if wide else 3) * rows), f"{rows:,} rows of {width:,} columns"
    )
    columns, mean, scale = _core.standardize(features.stacked(), centre, threads)
    correlation = None if wide else _core.correlation(columns, threads)
    dependent = sorted(_core.dependent_columns(columns, correlation, threads))

    # No data can tell the members of a dependent set apart, so they are tested as one group.
    informative = np.ones(len(feature), bool)
    links = []
    for column, terms in dependent:
        partners = [int(feature[other - start]) for other, _ in terms if other >= start]
        if partners:
            links.append(sorted({*partners, int(feature[column - start])}))
        elif column >= start:
            informative[column - start] = False
    least = least_correlation(groups)
    alike = [] if least is None else clusters(columns[:, start:], least, threads)
    group = number_groups(labels, [*links, *(feature[own].tolist() for own in alike)])
    is_candidate = np.isin(group, group[wanted])
    varies = np.bincount(feature, informative) > 0

    kept = np.delete(np.arange(width), [column for column, _ in dependent])
    rank = np.concatenate([np.full(start, -2), np.where(is_candidate, group, -1)[feature]])
    kept = kept[np.argsort(rank[kept], kind="stable")]
    tested, sizes = np.unique(rank[kept][rank[kept] >= 0], return_counts=True)
    if not np.array_equal(kept, np.arange(width)):
        columns = np.asfortranarray(columns[:, kept])
        correlation = None if correlation is None else correlation[np.ix_(kept, kept)]

    return Design(
        columns=columns,
        correlation=correlation,
        features=features,
        adjusted=int(np.sum(kept < start)),
        sizes=sizes.tolist(),
        run_groups=tested,
        group=group,
        testable=is_candidate & varies,
        labels=first_labels(groups, labels, group),
        layout=Layout(
            kept, features.column_names(), mean, scale, dependent, start, features.passed_order()
        ),
        merged=[link for link in links if len(link) > 1],
        constant=np.bincount(feature, scale[start:] > 0) == 0,
        uninformative=~varies,
        threads=threads,
    )


def with_correlation(design: Design) -> Design:
    """Returns the design with the correlation of all its pairs of columns, even if it is wide."""
    if design.correlation is not None:
        return design
    require_memory(56 * len(design.layout.kept) ** 2, f"all pairs of {len(design.names):,} columns")
    return replace(design, correlation=_core.correlation(design.columns, design.threads))
