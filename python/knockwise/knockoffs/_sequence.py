"""Which sites get knockoffs, in which groups, and given what."""

from copy import replace
from dataclasses import dataclass

import numpy as np

from .. import _core
from .._base.calls import Calls
from .._base.cluster import Draws
from .._base.types import Positions
from .._data.predictors import Predictors
from ._hmm import Tables

GIVEN, PINNED = -1, -2
#: Further than this many sites from any candidate, the hidden states are kept as they are.
REACH = 30


@dataclass(frozen=True)
class SequenceSampler:
    tables: Tables
    calls: Calls
    #: For each site: its group if it is a candidate, else GIVEN or PINNED.
    roles: Positions

    def draw(self, draw: Draws) -> Calls:
        """Returns every site's knockoff. That of a non-candidate is a copy."""
        packed = self.calls.packed.copy()
        (drawn,) = _core.hmm_knockoffs(self, draw)
        packed[self.roles >= 0] = drawn.reshape(-1, packed.shape[1])
        return replace(self.calls, packed=packed)


def roles_of(grouping: Predictors, reach: int = REACH) -> Positions:
    before = np.append(0, np.cumsum(grouping.testable))
    sites = np.arange(len(grouping.group))
    near = before[np.minimum(sites + reach + 1, len(sites))] > before[np.maximum(sites - reach, 0)]
    return np.where(grouping.testable, grouping.group, np.where(near, GIVEN, PINNED))
