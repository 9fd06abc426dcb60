"""From a problem, a law and a statistic to all that a rule and a result need."""

from collections.abc import Hashable
from copy import replace
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._base.cluster import Draws
from .._base.progress import unreported
from .._base.types import Floats, Mask, Positions
from .._data.predictors import Predictors
from .._data.problem import Rows
from .._data.response import Response
from .._data.side_info import Variable
from .._lasso.effects import LazyEffects
from .._report.guarantee import Assumptions
from .._rules.confirmation import Confirmed, confirm, confirms
from .._rules.sign_models import reordered
from .._statistics.compiled import Compiled
from .._statistics.draws import Statistic, compare
from ..knockoffs._protocol import Law


class Described(NamedTuple):
    """What a result says of its data. The fields are those of `Evidence`."""

    rows: int
    family: str
    response: str
    direction: str
    notes: list[str]
    call: str

    @classmethod
    def of(cls, response: Response, notes: list[str], call: str) -> Described:
        words = response.kind, response.description, response.direction
        return cls(len(response.values), *words, notes, call)


@dataclass(frozen=True)
class Evidence:
    """All that a run found before any rule was applied."""

    #: Draws by groups: the statistics, and their signs in the order that the rules follow.
    W: Floats
    ranked: Floats
    #: `select`'s option, and what it led to.
    confirm: bool | None
    confirmed: Confirmed | None
    #: For each group, if there was side information.
    prior: Floats | None
    #: For each tested group.
    side: list[Variable]
    #: For each feature.
    names: list[Hashable]
    positions: Positions
    group: Positions
    testable: Mask
    signs: Floats
    #: The user's label for each group, if groups were given.
    labels: list[Hashable] | None
    rows: int
    family: str
    #: The response in words, and what an effect's sign means.
    response: str
    direction: str
    assumptions: Assumptions
    seed: int
    notes: list[str]
    call: str
    #: The kind of knockoffs and the statistic, in words.
    knockoffs: str
    statistic: str
    #: None where there are no rows to fit.
    effects: LazyEffects | None = None

    @classmethod
    def of(cls, predictors: Predictors, described: Described, **found: Any) -> Evidence:
        features: dict[str, Any] = {
            "names": predictors.features.x.names,
            "positions": predictors.features.positions,
            "group": predictors.group,
            "testable": predictors.testable,
            "labels": predictors.labels,
        }
        return cls(**features | described._asdict() | found)


def ordered(W: Floats, predictors: Predictors, side: list[Variable]) -> tuple[Floats, Floats]:
    """Returns W's signs in the order that any side information calls for, and the learnt prior."""
    ranked, prior, tested = W, np.zeros(predictors.count), predictors.tested
    if side:
        ranked = np.zeros_like(W)
        ranked[:, tested], prior[tested] = reordered(W[:, tested], side)
    return ranked, prior


def gather(
    problem: Rows,
    law: Law,
    statistic: Statistic,
    draws: Draws,
    option: bool | None,
    seed: int,
    call: str,
) -> Evidence:
    """Returns the evidence of these draws. The `option` is `select`'s `confirm`."""
    predictors, response = problem.predictors, problem.sample.response
    W, coef, learnt, converged = compare(problem, law, statistic, draws)
    if not coef.size:  # W holds no directions, so they come from a few draws of the Lasso.
        few = replace(draws, stop=min(draws.stop, 3), report=unreported)
        coef = compare(problem, law, Compiled("lasso", problem), few).coef

    # Side information enters the statistic's prior, or else the order of the filter.
    ranked, prior = ordered(W, predictors, [] if learnt.size else problem.side)
    if learnt.size:
        prior[predictors.run_groups] = learnt.mean(axis=0)[np.cumsum(predictors.sizes) - 1]

    assumptions = law._assumptions(statistic.sufficient and response.family == "gaussian")
    if assumptions.exact and (problem.sample.approximate or predictors.has_gaps):
        assumptions = replace(assumptions, exact=False)
    notes = [*problem.notes, *assumptions.notes, *statistic.notes]
    if early := np.sum(~converged):
        notes.append(f"The Lasso stopped early in {early} draws. That costs power at most.")
    wanted = confirms(option, assumptions.exact, len(W))
    return Evidence.of(
        predictors,
        Described.of(response, notes, call),
        W=W,
        ranked=ranked,
        confirm=option,
        confirmed=confirm(problem, ranked, coef, assumptions.varied) if wanted else None,
        prior=prior if problem.informed else None,
        side=problem.side,
        signs=predictors.signs(coef.mean(axis=0) * (response.family != "multinomial")),
        assumptions=assumptions,
        seed=seed,
        knockoffs=law._name,
        statistic=statistic.name,
        effects=LazyEffects(problem),
    )
