"""Confirmation from moments: a group's best feature must matter beside the other winners' best."""

import numpy as np

from .._base.types import Floats, Positions
from .._data.leads import Leads, believed
from .._data.linked import Correlations
from .._data.scores import Grouping, Scores
from .confirmation import Confirmed, shortlist
from .levels import Confirmation

#: On one chromosome, the most features that are conditioned on; and how far a lead's block reaches.
_MOST, _NEAR = 500, 300


def confirm_scores(
    scores: Scores, adjusted: Floats, leads: list[Leads], grouping: Grouping, W: Floats
) -> Confirmed:
    """Tests each group by its best feature. `adjusted` are the scores less the leads' leak."""
    from scipy.special import ndtr

    group, listed = grouping.group, shortlist(W, True)
    order = np.lexsort((-np.abs(adjusted), ~grouping.testable, group))
    best = order[np.searchsorted(group[order], np.arange(grouping.count))]
    z = adjusted[best]
    for chromosome, own in zip(scores.chromosomes, leads, strict=True):
        place = np.full(len(group), -1)
        place[chromosome.sites] = np.arange(len(chromosome.sites))
        if (here := listed[place[best[listed]] >= 0][:_MOST]).size:
            given = place[best[here]]
            far = own.places[~np.isin(group[chromosome.sites[own.places]], here)]
            each = _given_others(
                scores.z[chromosome.sites], chromosome.correlations(), given, far, scores
            )
            z[here] = each
    sizes = np.bincount(group, grouping.testable)
    pvalues = np.where(sizes > 0, np.minimum(2 * ndtr(-np.abs(z)) * np.sqrt(sizes), 1), 1)
    return Confirmed(Confirmation(pvalues, len(grouping.tested)), np.zeros(grouping.count, bool))


def _given_others(
    z: Floats, correlations: Correlations, tested: Positions, leads: Positions, scores: Scores
) -> Floats:
    """Returns each tested feature's score, given the others and the leads beyond its block."""
    every = np.append(tested, leads)
    matrix, found = correlations.between(every, every), np.empty(len(tested))
    near = np.abs(every - every[:, None]) < _NEAR
    linked = near | (believed(matrix, scores.panel) != 0)
    for k in range(len(tested)):
        # A lead within its block has competed with it already.
        others = np.flatnonzero(
            linked[k] & (every != every[k]) & ~(near[k] & (np.arange(len(every)) >= len(tested)))
        )
        inverse = np.linalg.inv(matrix[np.ix_(others, others)] + scores.ridge * np.eye(len(others)))
        effects, r = inverse @ z[every[others]], matrix[k, others]
        variance = (1 + scores.ridge - r @ inverse @ r) * (1 + effects @ effects / scores.panel)
        found[k] = (z[every[k]] - r @ effects) / np.sqrt(max(variance, scores.ridge))
    return found
