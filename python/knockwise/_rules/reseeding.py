"""Which groups another seed could move across the line."""

from copy import replace

import numpy as np

from .._base.types import Floats, Mask
from .levels import Confirmation, pfer_levels
from .rules import Rule

_RUNS = 100
#: A group is borderline if at least this share of the imagined runs decide otherwise.
_SHARE = 0.1
#: Another shortlist moves the logarithm of a confirmation p-value by about this much.
_JITTER = 0.6


def borderline(
    rule: Rule, votes: Floats, confirmation: Confirmation | None, selected: Mask
) -> Mask:
    """Imagines other runs by Polya's urn on the draws, and marks the groups that they would move.

    The urn adds to the bootstrap the chance that these draws are themselves untypical.
    """
    draws, moved = len(votes), np.zeros(len(selected))
    ranking = np.lexsort((-np.mean(1 / votes, axis=0), pfer_levels(votes, False), ~selected))
    near = ranking[: 2 * selected.sum() + 50]
    own, confirmed = votes[:, near], confirmation and confirmation.of(near)
    rng = np.random.default_rng(0)
    for chances in rng.dirichlet(np.ones(draws), _RUNS):
        other = own[rng.choice(draws, draws, p=chances)]
        jitter = np.exp(_JITTER * rng.standard_normal(len(near)))
        fit = confirmed and replace(confirmed, pvalues=confirmed.pvalues * jitter)
        moved[near] += rule.decide(other, fit) != selected[near]
    return moved >= _SHARE * _RUNS
