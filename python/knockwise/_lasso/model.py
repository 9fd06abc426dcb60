"""The model whose coefficients are wanted, from a user's data."""

from copy import replace
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from .._base.arguments import choice, listing
from .._base.runtime import thread_count
from .._base.types import Floats, Positions
from .._data.design import Design
from .._data.groups import candidate_mask
from .._data.problem import grouped
from .._data.repairs import Needs, repaired
from .._data.response import Response
from .._data.sample import Sample
from .._data.whitening import Whitening
from .terms import Terms

FAMILIES = ("auto", "gaussian", "binomial", "poisson", "cox")
#: The unpenalised fit needs so many rows, or events, for each column.
ENOUGH = 10


@dataclass(frozen=True)
class Model:
    design: Design
    #: In y's own units. Amounts have been whitened with the design, and other families haven't.
    response: Response
    #: It holds the clusters, if the rows are related.
    whitening: Whitening | None
    intercept: bool = True

    @property
    def scarcity(self) -> float:
        """The columns over the rows, or over the events; times the ten that each column needs."""
        (rows, width), events = self.design.columns.shape, self.response.values.sum()
        counts = {"binomial": min(events, rows - events), "cox": events}
        return float(ENOUGH * width / counts.get(self.response.family, rows))

    def separated(self) -> Floats:
        """Returns 1 or -1 for each column whose effect has no bound on that side, or else 0."""
        x, family, events = self.design.columns, self.response.family, self.response.values > 0
        if family == "gaussian":
            return np.zeros(x.shape[1])
        (low, high), (least, most) = (
            (
                x.min(axis=0, where=rows[:, None], initial=np.inf),
                x.max(axis=0, where=rows[:, None], initial=-np.inf),
            )
            for rows in (events, ~events if family == "binomial" else events | True)
        )
        return np.asarray(1.0 * (low >= most) - (high <= least))

    @classmethod
    def of(
        cls, sample: Sample, design: Design | None, needs: Needs, threads: int, centre: bool = True
    ) -> Model:
        """`design` is that of the sample's features, if it has been built."""
        response, related, features = sample.response, sample.related, sample.features
        whitening = related.whitening if related else None
        if response.family != "gaussian" and related:
            features, design = related.features, None
        elif response.family not in ("gaussian", "poisson") and sample.small_clusters:
            features, design = features.not_adjusted_for("clusters"), None
            whitening = sample.small_clusters
        elif related or response.ordinal:
            change = related.whitening if related else np.asarray
            response = replace(response, ordinal=False).mapped(change)
        design = design or cast(Design, grouped(features, needs, None, None, threads, centre)[0])
        return cls(design, response, whitening, centre)


def checked_model(
    X: Any,
    y: Any,
    family: str,
    covariance: Any,
    covariates: Any,
    clusters: Any,
    coordinates: Any,
    intercept: bool,
    threads: int | None,
) -> tuple[Model, Positions, list[str]]:
    """Returns the model, the design's columns to report on, and notes."""
    given, threads, intercept = covariance is not None, thread_count(threads), bool(intercept)
    sample = repaired(
        X,
        y,
        Needs(estimated=not given, linear=True, flexible=not given, complete=given),
        threads,
        family=choice("family", family, FAMILIES),
        covariates=covariates,
        clusters=clusters if intercept or clusters is not None else False,
        reference=False,
        centre=intercept,
        guess=False,
    )
    response, notes, x = sample.response, list(sample.notes), sample.features.x
    if response.family == "multinomial":
        raise ValueError(
            f"y has {response.description}, and these intervals take two; give one class against "
            "the others, or use `select` and its effects"
        )
    if family == "auto" and response.family == "gaussian":
        notes += _whole_numbers(response)
    if given:
        sample.features.require_numeric()
    model = Model.of(sample, None, Needs(all_pairs=given or not intercept), threads, intercept)
    design, wanted = model.design, candidate_mask(coordinates, sample.features, "coordinates")
    identified = design.testable & (np.bincount(design.group)[design.group] == 1)
    if absent := listing(x.named(~identified)):
        notes.append(
            "Identifiers, and constant, identical or linearly dependent columns, have no "
            f"coefficients of their own, so these get no estimate: {absent}."
        )
    terms, separated = Terms.of(design), model.separated()[design.adjusted :]
    if names := listing(terms.labels[k] for k in terms.term[separated != 0]):
        notes.append(
            f"The outcomes are separated along {names}, so one end of each interval is open."
        )
    return model, np.flatnonzero((identified & wanted)[terms.feature[terms.term]]), notes


def _whole_numbers(response: Response) -> list[str]:
    distinct = np.unique(response.original)
    if len(distinct) <= min(5, len(response.values) / 4):
        return [f"y has only {len(distinct)} values. They were taken as amounts, not classes."]
    if distinct[0] == 0 and not (distinct % 1).any():
        return ["y's whole numbers were taken as amounts; family='poisson' gives rate ratios."]
    return []
