"""Which sites get knockoffs, in which groups, and given what."""

from collections import defaultdict
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any

import numpy as np

from .. import _core
from .._arguments import listing
from .._calls import MISSING, Calls, blocks
from .._groups import Grouping, candidate_mask, first_labels, group_labels, number_groups
from .._linkage import least_correlation
from .._problem import Features
from .._types import Mask, Positions
from .hmm import Tables

GIVEN, PINNED = -1, -2
#: Further than this many sites from any candidate, the hidden states are kept as they are.
REACH = 30


@dataclass(frozen=True)
class HiddenLaw:
    tables: Tables
    calls: Calls
    #: For each site: its group if it is a candidate, else GIVEN or PINNED.
    roles: Positions

    def draw(self, key: int, index: int, threads: int) -> Calls:
        """Every site's knockoff. That of a non-candidate is a copy."""
        packed = self.calls.packed.copy()
        drawn = _core.hmm_knockoffs(self, key, index, threads)
        packed[self.roles >= 0] = drawn.reshape(-1, packed.shape[1])
        return replace(self.calls, packed=packed)


def roles_of(grouping: Grouping, reach: int = REACH) -> Positions:
    before = np.append(0, np.cumsum(grouping.testable))
    sites = np.arange(len(grouping.group))
    near = before[np.minimum(sites + reach + 1, len(sites))] > before[np.maximum(sites - reach, 0)]
    return np.where(grouping.testable, grouping.group, np.where(near, GIVEN, PINNED))


def group_sites(features: Features, calls: Calls, groups: Any, candidates: Any) -> Grouping:
    labels, names = group_labels(groups, features), features.x.names
    varies = _core.site_moments(calls)[2] > 0
    least = least_correlation(groups)
    twins = _twins(calls, varies) if groups is None else []
    group = number_groups(labels, twins if least is None else _neighbours(calls, least))
    testable = np.isin(group, group[candidate_mask(candidates, features)]) & varies
    notes = []
    if not varies.all():
        notes.append(
            f"Constant, never selected: {listing(names[j] for j in np.flatnonzero(~varies))}."
        )
    if twins:
        sets = listing(f"({listing(names[j] for j in twin)})" for twin in twins)
        notes.append(f"Identical, tested as one group: {sets}.")
    if not testable.any():
        raise ValueError(" ".join(["no feature is left to test.", *notes]))
    given = first_labels(groups, labels, group)
    return Grouping(np.unique(group[testable]), group, testable, given, notes)


def _neighbours(calls: Calls, least: float) -> list[list[int]]:
    """The first merges of the sites' clustering: as many as there are neighbours this alike."""
    calls, count = calls.thinned(2000), 0
    for block in blocks(*calls.shape):
        z = calls.sites(slice(block.start, block.stop + 1)).standardized()
        count += int(np.sum(np.abs(np.mean(z[:, 1:] * z[:, :-1], axis=0)) >= least))
    return [[j - 1, j] for j in _core.merge_order(calls, 1)[:count]]


def _twins(calls: Calls, varies: Mask) -> list[list[int]]:
    """The sets of sites that are identical, whichever allele they count."""
    alike = defaultdict(list)
    for j in np.flatnonzero(varies).tolist():
        codes = calls.sites(slice(j, j + 1)).codes()[0]
        called = codes[codes != MISSING]
        shown = (
            np.where(codes != MISSING, x, codes).tobytes()
            for x in (codes, called.max() - codes + called.min())
        )
        alike[blake2b(min(shown), digest_size=16).digest()].append(j)
    return [sites for sites in alike.values() if len(sites) > 1]
