"""One scale for every error rate: the least PFER at which a group is kept."""

from dataclasses import dataclass

import numpy as np

from .. import _core
from .._base.types import Floats, Positions

#: With fewer draws, the monotone condition is too coarse for levels under 1.
FEW_DRAWS = 9


@dataclass(frozen=True)
class Confirmation:
    """For each group, the p-value of being needed in a flexible fit of y."""

    pvalues: Floats
    #: The number of groups that were tested.
    tested: int

    def of(self, groups: Positions) -> Confirmation:
        return Confirmation(self.pvalues[groups], self.tested)

    def levels(self, won: Floats) -> Floats:
        """Returns the least PFER that confirms each group, given its level against the knockoffs.

        A p-value is multiplied by the number of groups that did as well, since all may be nulls.
        """
        rivals = np.searchsorted(np.sort(won), won, side="right")
        return self.pvalues * np.maximum(rivals, min(20, self.tested))


def least_v(W: Floats) -> Floats:
    """Returns, for each draw and group, the least v at which v-knockoffs pick it; or infinity."""
    return np.array([_core.least_v(w) for w in W])


def pfer_levels(V: Floats, varied: bool, confirmation: Confirmation | None = None) -> Floats:
    """Returns each group's level. At most t nulls are expected to have one of t or less.

    It is the upper median of `least_v`. Where that is 1 and the draws are `varied`, it is the
    monotone gamma of the number of draws that pick the group at v = 1.
    """
    draws = len(V)
    levels: Floats = np.partition(V, draws // 2, axis=0)[draws // 2]
    if varied and draws >= FEW_DRAWS:
        misses = np.sum(V > 1, axis=0)
        levels = np.where(levels == 1, 2 * (misses + 1) / (draws + 1), levels)
    return levels if confirmation is None else np.maximum(levels, confirmation.levels(levels))


def q_values(levels: Floats, draws: int) -> Floats:
    """Returns the least FDR at which the step-up rule selects each group, or 1."""
    order = np.argsort(levels, kind="stable")
    ranked = levels[order]
    if draws > 1:  # Long lists would spend a little more than their level without this margin.
        ranked = ranked + np.maximum(ranked - 10, 0) / 4
    ratios = np.minimum.accumulate((ranked / np.arange(1, len(order) + 1))[::-1])[::-1]
    found = np.empty(len(order))
    found[order] = np.minimum(ratios, 1).round(12)  # Rounding must not decide a tie with the level.
    return found


def false_at_most(V: Floats, confidence: float) -> int:
    """Returns a bound on the nulls among these groups, which holds for all sets at once.

    Each draw gives that of Katsevich and Ramdas (arXiv 1803.06790) at half the risk. By Markov's
    inequality, their upper median fails with at most the whole risk.
    """
    draws, count = V.shape
    risk = (1 - confidence) / (2 if draws > 1 else 1)
    factor = np.log(1 / risk) / np.log(2 - risk)
    # Of the r best, at most factor * v are null. All the others may be.
    bounds = np.floor(factor * np.sort(V, axis=1)) + np.arange(count)[::-1]
    return int(np.sort(bounds.min(axis=1, initial=count))[draws // 2])
