"""The columns that knockoffs are built for: standardized, independent, and sorted by role."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._arguments import listing
from ._groups import Grouping, candidate_mask, first_labels, group_labels, number_groups
from ._linkage import clusters, least_correlation
from ._problem import Features
from ._response import LEAST_ROWS
from ._runtime import require_memory
from ._types import Floats, Mask, Positions

#: With more columns, and not far more rows still, no matrix of all pairs is worth its cost.
MAX_NARROW = 2500
Dependence = tuple[int, list[tuple[int, float]]]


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

    def expand(self, values: Floats) -> Floats:
        """From the last design columns to X's, in X's units. The other columns count as 0."""
        stacked = np.zeros((len(values), len(self.mean)), order="F")
        stacked.T[self.kept[len(self.kept) - values.shape[1] :]] = values.T
        for column, terms in self.dependent:
            for other, weight in terms:
                stacked[:, column] += weight * stacked[:, other]
        stacked *= self.scale
        return stacked[:, self.start :]


@dataclass(frozen=True)
class Design(Grouping):
    #: The covariates, the other non-candidates, then the candidates group after group.
    columns: Floats
    #: None if the design is wide.
    correlation: Floats | None
    covariates: int
    #: For each tested group, its number of design columns.
    sizes: list[int]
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


def build_design(
    features: Features,
    groups: Any,
    candidates: Any,
    threads: int,
    centre: bool = True,
    may_be_wide: bool = False,
) -> Design:
    """`may_be_wide` says that the caller can do without the correlation of very many columns."""
    labels, wanted = group_labels(groups, features), candidate_mask(candidates, features)
    start, feature = features.covariates.values.shape[1], features.x.feature
    rows, width = len(features.x.values), start + len(feature)
    if rows < LEAST_ROWS:
        raise ValueError(f"at least {LEAST_ROWS} rows are needed, not {rows}")
    wide = may_be_wide and width > MAX_NARROW and rows < 3 * width
    pairs = width if not wide else 0.3 * width * (rows > width)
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
    notes = _notes(features, scale[start:], varies, links)
    if len(tested) == 0:
        raise ValueError(" ".join(["no feature is left to test.", *notes]))
    if not np.array_equal(kept, np.arange(width)):
        columns = np.asfortranarray(columns[:, kept])
        correlation = None if correlation is None else correlation[np.ix_(kept, kept)]

    return Design(
        columns=columns,
        correlation=correlation,
        covariates=int(np.sum(kept < start)),
        sizes=sizes.tolist(),
        tested=tested,
        group=group,
        testable=is_candidate & varies,
        labels=first_labels(groups, labels, group),
        layout=Layout(
            kept, features.column_names(), mean, scale, dependent, start, features.passed_order()
        ),
        notes=notes,
    )


def _notes(features: Features, scale: Floats, varies: Mask, links: list[list[int]]) -> list[str]:
    x = features.x
    constant = np.bincount(x.feature, scale > 0) == 0
    left_out: dict[str, list[int] | Positions] = {
        "Identifier columns, never selected": x.identifiers,
        "Constant, never selected": np.setdiff1d(np.flatnonzero(constant), x.identifiers),
        "Determined by the covariates, never selected": np.flatnonzero(~varies & ~constant),
    }
    notes = [
        f"{reason}: {listing(x.names[j] for j in found)}."
        for reason, found in left_out.items()
        if len(found)
    ]
    if sets := [f"({listing(x.names[j] for j in link)})" for link in links if len(link) > 1]:
        notes.append(f"Identical or linearly dependent, tested as one group: {listing(sets)}.")
    return notes
