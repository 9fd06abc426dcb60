"""The proven rule for the FDR."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from .. import _core
from .._base.types import Floats, Mask
from .._report.guarantee import Assumptions, Guarantee
from .levels import Confirmation


@dataclass(frozen=True)
class EValueRule:
    """Averages each draw's e-values and applies e-BH. With one draw this is knockoff+."""

    alpha: Fraction
    draws: int
    majority: bool = False
    threshold = None

    @property
    def by_e_values(self) -> EValueRule:
        return self

    @property
    def levels(self) -> tuple[Fraction, Fraction]:
        """The level within each draw, and that of e-BH, which is the proven bound."""
        if self.draws == 1:
            return self.alpha, self.alpha
        return (self.alpha, 2 * self.alpha) if self.majority else (self.alpha / 2, self.alpha)

    def votes(self, W: Floats) -> Floats:
        votes, inner = np.full(W.shape, np.inf), self.levels[0]
        for own, w in zip(votes, W, strict=True):
            chosen, negatives = _core.e_value_stop(w, inner.numerator, inner.denominator)
            own[chosen] = 1 + negatives
        return votes

    def picks(self, votes: Floats, selected: Mask | None = None) -> Mask:
        return np.isfinite(votes)

    def e_values(self, votes: Floats, confirmation: Confirmation | None) -> Floats:
        """Returns each group's average e-value, which is 0 unless it is confirmed."""
        return np.asarray(votes.shape[1] * np.mean(1 / self._confirmed(votes, confirmation), 0))

    def _confirmed(self, votes: Floats, confirmation: Confirmation | None) -> Floats:
        if confirmation is None:
            return votes
        return np.where(confirmation.pvalues <= float(self.alpha), votes, np.inf)

    def decide(self, votes: Floats, confirmation: Confirmation | None) -> Mask:
        votes, outer = self._confirmed(votes, confirmation), self.levels[1]
        picked = np.flatnonzero(self.picks(votes).any(axis=0))
        # Ties with e-BH's threshold are common, so the sums of 1 / votes are kept exact: as whole
        # multiples of 1 / unit.
        own = votes[:, picked]
        sizes = np.unique(own[np.isfinite(own)]).astype(int).tolist()
        unit, totals = math.lcm(*sizes), np.zeros(len(picked), object)
        for size in sizes:
            totals += np.sum(own == size, axis=0).astype(object) * (unit // size)
        order = sorted(range(len(picked)), key=totals.__getitem__, reverse=True)
        goal = unit * len(votes) * outer.denominator
        passing = (r for r, j in enumerate(order, 1) if totals[j] * r * outer.numerator >= goal)
        selected = np.zeros(votes.shape[1], bool)
        selected[picked[order[: max(passing, default=0)]]] = True
        return selected

    def guarantee(self, unit: str, assumptions: Assumptions) -> Guarantee:
        level, proven = float(self.alpha), min(1.0, float(self.levels[1]))
        meaning = f"the expected share of false ones among the selected {unit}s"
        if proven > level:
            meaning += f" (aggregate='majority' aims at {level:g}, but only twice that is proven)"
        return assumptions.guarantee("FDR", meaning, level, proven, proven)
