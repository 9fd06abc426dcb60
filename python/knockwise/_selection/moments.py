"""The flow for moments: scores, blocks, draws, W, confirmation, selection."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.cluster import over_cluster
from .._base.memory import require_memory
from .._base.progress import progress_bar
from .._base.runtime import in_threads, stream_key
from .._base.types import Floats, Positions
from .._data.leads import Leads, find_leads, without_leak
from .._data.linked import Correlations
from .._data.scores import Grouping, Scores
from .._data.side_info import SideInfo, for_groups
from .._report.guarantee import Assumptions
from .._rules.conditional import confirm_scores
from .._rules.confirmation import confirms
from .._rules.rules import choose_rule
from .._statistics.moments import NAME, Block, compare_block, penalty_for
from ..knockoffs._moments import cut_between_groups
from .evidence import Described, Evidence, ordered
from .result import Selection

_ASSUMPTION = "y is close to linear in the features at hand, with independent noise"
_PANEL = ", and that the panel has the study's correlations up to sampling"


@dataclass(frozen=True)
class Run:
    #: The options of `choose_rule`.
    rates: dict[str, Any]
    seed: int
    threads: int
    progress: bool | None


def select_scores(
    scores: Scores,
    groupings: list[Grouping],
    sides: list[Any],
    described: Described,
    run: Run,
) -> list[Selection]:
    """Returns a selection for each grouping, with its side information.

    Each grouping splits the groups of the one before. On a chromosome, a group's features are
    adjacent.
    """
    rule, count = choose_rule(**run.rates), len(scores.z)
    require_memory(96 * rule.draws * sum(own.count for own in groupings), f"{rule.draws:,} draws")
    known = [
        SideInfo([], []) if given is None else for_groups(given, own)
        for given, own in zip(sides, groupings, strict=True)
    ]
    W = [np.zeros((rule.draws, own.count)) for own in groupings]
    likeness, adjusted = np.zeros((len(groupings), count)), scores.z.copy()
    leads, done = list[Leads](), 0
    with progress_bar(count, run.progress, "feature", stage="Drawing knockoffs") as report:
        for number, chromosome in enumerate(scores.chromosomes):
            sites, correlations = chromosome.sites, chromosome.correlations()
            leads.append(find_leads(scores.z[sites], correlations, scores.panel))
            blocks = _Blocks(scores, number, correlations, leads[-1], groupings, run, rule.draws)
            for block, z, results in blocks.compared():
                adjusted[sites[block]] = z
                for k, (places, (w, alike)) in results.items():
                    W[k][:, _distinct(groupings[k].group[places])], likeness[k, places] = w, alike
                report(done + block[-1] + 1)
            done += len(sites)

    text = _ASSUMPTION + (_PANEL if np.isfinite(scores.panel) else "")
    option, found = run.rates.get("confirm"), []
    for k, (own, side) in enumerate(zip(groupings, known, strict=True)):
        ranked, prior = ordered(W[k], own, side.variables)
        wanted = confirms(option, False, rule.draws)
        evidence = Evidence.of(
            own,
            described,
            W=W[k],
            ranked=ranked,
            confirm=option,
            confirmed=confirm_scores(scores, adjusted, leads, own, ranked) if wanted else None,
            prior=None if sides[k] is None else prior,
            side=side.variables,
            signs=own.signs(scores.z) * own.testable,
            assumptions=Assumptions(text, False, True, likeness=likeness[k, own.testable]),
            seed=run.seed,
            knockoffs="knockoffs of the z-scores (He et al., 2022)",
            statistic=NAME,
            notes=[*described.notes, *side.notes],
        )
        found.append(Selection(evidence, rule))
    return found


def _distinct(group: Positions) -> Positions:
    return group[np.diff(group, prepend=-1) != 0]


#: For each grouping with something to test in a block, those features and their comparison.
type Results = dict[int, tuple[Positions, tuple[Floats, Floats]]]


@dataclass(frozen=True)
class _Blocks:
    """One chromosome's part of the work."""

    scores: Scores
    number: int
    correlations: Correlations
    leads: Leads
    groupings: list[Grouping]
    run: Run
    draws: int

    @property
    def sites(self) -> Positions:
        return self.scores.chromosomes[self.number].sites

    def compared(self) -> Iterator[tuple[Positions, Floats, Results]]:
        """Yields each block with its adjusted scores and its results."""
        coarsest, rough = self.groupings[0], self.scores.chromosomes[self.number].rough
        starts = np.flatnonzero(np.diff(coarsest.group[self.sites], prepend=-1))
        blocks = cut_between_groups(starts, len(self.sites), rough or self.correlations)
        blocks = [own for own in blocks if coarsest.testable[self.sites[own]].any()]
        widest = max(map(len, blocks), default=0)
        require_memory(
            120 * widest**2 * self.run.threads, f"a group or block of {widest:,} features"
        )
        prepared = in_threads(self._prepared, blocks, self.run.threads)
        return over_cluster(_compared, prepared, self.run.threads)

    def _prepared(
        self, block: Positions
    ) -> tuple[Positions, Floats, dict[int, tuple[Positions, Block]]]:
        scores, size, jobs = self.scores, len(block), {}
        both = np.append(block, self.leads.places)
        matrix = self.correlations.between(both, both)
        z, spread = without_leak(
            scores.z[self.sites], block, self.leads, matrix[:size, size:], scores.panel
        )
        for k, grouping in enumerate(self.groupings):
            if (tested := grouping.testable[self.sites[block]]).any():
                order, places = np.argsort(tested, kind="stable"), self.sites[block[tested]]
                edges = np.flatnonzero(np.diff(grouping.group[places], prepend=-1, append=-1))
                jobs[k] = (
                    places,
                    Block(
                        z=z[order] / spread,
                        correlation=matrix[:size, :size]
                        if tested.all()
                        else matrix[np.ix_(order, order)],
                        ridge=scores.ridge,
                        own=bool(np.isinf(scores.panel)),
                        sizes=np.diff(edges).tolist(),
                        penalty=penalty_for(sum(grouping.sizes)),
                        draws=self.draws,
                        stream=[stream_key(self.run.seed), self.number, int(block[0])],
                    ),
                )
        return block, z / spread, jobs


def _compared(
    prepared: tuple[Positions, Floats, dict[int, tuple[Positions, Block]]],
) -> tuple[Positions, Floats, Results]:
    block, z, jobs = prepared
    return block, z, {k: (places, compare_block(job)) for k, (places, job) in jobs.items()}
