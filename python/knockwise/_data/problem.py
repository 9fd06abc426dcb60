"""The checked problem, which knockoff models and statistics take."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from .._base.arguments import listing
from .._base.runtime import thread_count
from .design import Design, build_design
from .features import Features, read_features
from .groups import candidate_mask
from .outliers import outlying
from .predictors import Predictors
from .repairs import Needs, repaired
from .response import Response
from .sample import Sample
from .side_info import SideInfo, Variable, for_groups
from .sites import build_sites
from .tails import adjusted, normal_if_heavy


@dataclass(frozen=True)
class Rows:
    """A checked problem that has its rows."""

    predictors: Predictors
    #: One of `sample.fitted`.
    response: Response
    sample: Sample
    #: A value for each tested group.
    side: list[Variable]
    #: Whether side information was given, useful or not.
    informed: bool
    needs: Needs
    notes: list[str]

    def fitted_response(self, linear: bool) -> tuple[Response, list[str]]:
        """Returns the y that the core fits, as amounts for a `linear` statistic; and any note."""
        response, predictors, notes = self.response, self.predictors, list[str]()
        if linear and response.family == "poisson":
            response = response.as_amounts()
        response = adjusted(response, predictors.fixed)
        if not self.needs.linear and self.sample.related is None:
            # An exact guarantee allows no look at X and y together.
            pilot = cast(Design, predictors) if self.needs.estimated else None
            if (ranked := normal_if_heavy(response, predictors, pilot)) is not None:
                response, notes = ranked, ["y has heavy tails, so its ranks were used."]
        return response.as_amounts() if linear else response, notes


def checked_problem(
    X: Any,
    y: Any,
    needs: Needs,
    threads: int,
    *,
    groups: Any = None,
    candidates: Any = None,
    side_info: Any = None,
    **options: Any,
) -> Rows:
    """Returns the problem of a selection. The options are those of `select`."""
    sample = repaired(X, y, needs, threads, **options)
    if sample.untested.any():
        candidates = candidate_mask(candidates, sample.features) & ~sample.untested
        if not candidates.any():
            raise ValueError(" ".join(["no feature is left to test.", *sample.notes]))
    predictors, merges = grouped(sample.features, needs, groups, candidates, threads)
    side = SideInfo([], []) if side_info is None else for_groups(side_info, predictors)
    notes, informed = sample.notes + merges + side.notes, side_info is not None
    return Rows(predictors, sample.fitted[0], sample, side.variables, informed, needs, notes)


def checked_predictors(
    X: Any, needs: Needs, covariates: Any, groups: Any, candidates: Any, threads: int | None
) -> Predictors:
    """Returns the predictors of a table that needs no repair, for any y."""
    missing = "refuse" if needs.largest_call is None else "as given"
    features = read_features(X, covariates, missing=missing)
    if needs.estimated and (pull := outlying(features.x.values)):
        features = features.mapped(pull)
    return grouped(features, needs, groups, candidates, thread_count(threads))[0]


def grouped(
    features: Features,
    needs: Needs,
    groups: Any,
    candidates: Any,
    threads: int,
    centre: bool = True,
) -> tuple[Predictors, list[str]]:
    """Merges the features that no data could tell apart, and leaves out those that say nothing."""
    found = (
        build_design(features, groups, candidates, threads, centre, not needs.all_pairs)
        if needs.largest_call is None
        else build_sites(features, needs.largest_call, groups, candidates, threads)
    )
    names, identifier = features.x.names, np.isin(range(len(found.group)), features.x.identifiers)
    left_out = {
        "Identifier columns": identifier,
        "Constant": found.constant & ~identifier & (np.arange(len(names)) != features.x.reference),
        "Determined by the covariates": found.uninformative & ~found.constant,
    }
    notes = [
        f"{reason}, never selected: {listing(names[j] for j in np.flatnonzero(own))}."
        for reason, own in left_out.items()
        if own.any()
    ]
    if sets := listing(f"({listing(names[j] for j in link)})" for link in found.merged):
        notes.append(f"Identical or linearly dependent, tested as one group: {sets}.")
    if not found.sizes:
        raise ValueError(" ".join(["no feature is left to test.", *notes]))
    return found, notes
