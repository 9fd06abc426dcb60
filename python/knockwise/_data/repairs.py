"""The one stage that changes the data, and notes each change."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from .._base.arguments import listing
from .._base.frames import as_table, is_pandas
from .._base.runtime import thread_count
from .design import Design, build_design
from .features import Features, read_features, split_target
from .outliers import outlying
from .predictors import Predictors
from .response import Response, column_names, read_y, response_of
from .side_info import SideInfo, Variable, for_groups
from .sites import build_sites
from .tails import adjusted, normal_if_heavy


@dataclass(frozen=True)
class Needs:
    """What a method asks of this stage."""

    #: X must be whole numbers up to this, which may be missing. It is then packed.
    largest_call: int | None = None
    #: The method is fitted to the rows at hand, so outlying ones are pulled in.
    estimated: bool = False
    #: It reads the correlation of all pairs of columns, however many they are.
    all_pairs: bool = False
    #: It takes y to be linear with Gaussian noise, so y is never replaced by its ranks.
    linear: bool = False


@dataclass(frozen=True)
class Rows:
    """A checked problem that has its rows."""

    predictors: Predictors
    response: Response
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
        if not self.needs.linear:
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
    family: str = "auto",
    covariates: Any = None,
    groups: Any = None,
    candidates: Any = None,
    side_info: Any = None,
) -> Rows:
    """Returns the problem of a selection. The options are those of `select`."""
    guess = needs.largest_call is None
    features, response, notes = usable_rows(X, y, covariates, family, needs, guess=guess)
    predictors, merges = grouped(features, needs, groups, candidates, threads)
    side = SideInfo([], []) if side_info is None else for_groups(side_info, predictors)
    notes += merges + side.notes
    return Rows(predictors, response, side.variables, side_info is not None, needs, notes)


def checked_predictors(
    X: Any, needs: Needs, covariates: Any, groups: Any, candidates: Any, threads: int | None
) -> Predictors:
    """Returns the predictors that `checked_problem` would, for any y."""
    table = as_table(X, "X")
    features = read_features(table, covariates, missing=needs.largest_call is not None)
    if needs.estimated and (pull := outlying(features.x.values)):
        features = features.mapped(pull)
    return grouped(features, needs, groups, candidates, thread_count(threads))[0]


def usable_rows(
    X: Any,
    y: Any,
    covariates: Any,
    family: str,
    needs: Needs | None = None,
    *,
    centre: bool = True,
    guess: bool = False,
) -> tuple[Features, Response, list[str]]:
    """Returns the features and the response on the rows that can be used, with notes."""
    table, y, target = split_target(X, y)
    columns = read_y(y, len(table))
    rows = ~np.any([np.isnan(numbers) for numbers, _ in columns], axis=0)
    absent = np.sum(~rows)
    notes = [f"{absent} of {len(rows)} rows have no y and were dropped."] if absent else []
    needs = needs or Needs()
    features = read_features(table, covariates, rows, target, needs.largest_call is not None)
    kept = [(numbers[rows], levels) for numbers, levels in columns]
    response = response_of(kept, column_names(y), family, centre, guess)
    notes += response.notes
    if needs.estimated and (pull := outlying(features.x.values)):
        features, places = features.mapped(pull), np.flatnonzero(rows)[pull.rows]
        response = response.mapped(pull) if response.family == "gaussian" else response
        labels = listing(table.index[places] if is_pandas(table) else places)
        notes.append(f"Extreme in many columns at once, so given less weight: row {labels}.")
    return features, response, notes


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
        "Constant": found.constant & ~identifier,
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
