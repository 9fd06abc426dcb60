"""The strongest independent signals, whose leak into other blocks is subtracted."""

from dataclasses import dataclass

import numpy as np

from .._base.types import Floats, Positions
from .linked import Correlations

#: A lead's least conditional z-score, and the least share of its variance that the others leave.
LEAST, _DISTINCT = 4.5, 0.1
#: Leads are looked for among the strongest features of each stretch.
_STRETCH, _SEARCHED, _MOST = 300, 2000, 300


@dataclass(frozen=True)
class Leads:
    places: Positions
    #: Their joint effects, on the scale of z.
    effects: Floats


def believed(r: Floats, panel: float) -> Floats:
    """Returns correlations with 0 for those that a panel of this size could show by chance."""
    return np.where(r * r * panel > 16, r, 0) if np.isfinite(panel) else r


def find_leads(z: Floats, correlations: Correlations, panel: float) -> Leads:
    """Selects forward. A panel's errors, times the leads' effects, widen each score's spread."""
    near = _searched(z)
    if not near.size:
        return Leads(near, np.empty(0))
    own, every = correlations.among(near), np.arange(len(near))
    left, variance, excess = z[near].copy(), np.ones(len(near)), np.zeros(len(near))
    factor, chosen = np.empty((len(near), 0)), list[int]()
    while len(chosen) < _MOST:
        gains = (
            np.where(variance > _DISTINCT, left**2, 0)
            / np.maximum(variance, _DISTINCT)
            / (1 + excess)
        )
        if gains[best := int(np.argmax(gains))] < LEAST**2:
            break
        # Setting a neighbour's correlation to 0 would make the matrix indefinite.
        r = own.between(every, np.array([best]))[:, 0]
        r = np.where(np.abs(near - near[best]) < _STRETCH, r, believed(r, panel))
        column = (r - factor @ factor[best]) / np.sqrt(variance[best])
        step = left[best] / np.sqrt(variance[best])
        excess += (r != 0) * step**2 / variance[best] / panel
        left, variance = left - step * column, variance - column**2
        factor = np.column_stack([factor, column])
        chosen.append(best)
    lower = np.tril(factor[chosen])
    effects = np.linalg.solve(lower @ lower.T, z[near[chosen]]) if chosen else np.empty(0)
    return Leads(near[chosen], effects)


def _searched(z: Floats) -> Positions:
    stretch, sizes = np.arange(len(z)) // _STRETCH, np.abs(z)
    if not (active := np.unique(stretch[sizes > LEAST])).size:
        return np.empty(0, np.intp)
    order = np.lexsort((-sizes, stretch))
    rank = np.empty(len(z), np.intp)
    rank[order] = np.arange(len(z)) % _STRETCH
    # A stretch without a peak can still hold a signal that a neighbour's leak hides.
    open_ = np.flatnonzero((sizes > 2) & np.isin(stretch, [active - 1, active, active + 1]))
    return np.sort(open_[np.lexsort((-sizes[open_], rank[open_]))[:_SEARCHED]])


def without_leak(
    z: Floats, block: Positions, leads: Leads, across: Floats, panel: float
) -> tuple[Floats, float]:
    """Returns a block's scores less the leak of the leads outside it, and their excess spread.

    `across` holds its correlations with the leads. A panel's are shrunk as far as chance explains.
    """
    inside = (block[0] <= leads.places) & (leads.places <= block[-1])
    weights = np.maximum(1 - 1 / (panel * np.maximum(np.mean(across**2, axis=0), 1e-12)), 0)
    spread = np.sqrt(1 + np.sum(np.where(inside, 1, weights) * leads.effects**2) / panel)
    return z[block] - across @ (~inside * weights * leads.effects), float(spread)
