"""X as packed calls along a sequence, in groups."""

from collections import defaultdict
from copy import replace
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np

from .. import _core
from .._base.calls import MISSING, Calls, Codes, blocks, stretches
from .._base.linalg import product
from .._base.types import Floats, Mask, Positions
from .columns import packed_columns
from .features import Features
from .groups import candidate_mask, first_labels, group_labels, number_groups
from .linkage import least_correlation
from .predictors import Predictors, Table

#: A missing call is guessed from so many sites on each side.
_NEAR = 25


@dataclass(frozen=True)
class Sites(Predictors):
    """Predictors that stay packed. A group whose sites lie apart is drawn and fitted as several."""

    calls: Calls

    @property
    def X(self) -> Floats:
        return self.calls.filled()

    @cached_property
    def fixed(self) -> Floats:
        given = self.covariates
        return _core.standardize(given, True, self.threads)[0] if given.size else given

    def table(self, fitted: Positions, features: Features | None = None) -> Table:
        """A fitted site's missing calls get a column of what its neighbours say of them."""
        tested = np.flatnonzero(self.testable)
        guesses = [own for j in tested[fitted] if (own := self._guessed(j)).any()]
        fixed = np.column_stack([self.fixed, *guesses]).astype(float)
        fixed = _core.standardize(fixed, True, 1)[0] if fixed.size else fixed
        return Table(np.asfortranarray(fixed), np.empty(0), self.calls.sites(tested))

    @property
    def has_gaps(self) -> bool:
        return bool((_core.site_moments(self.calls)[0] < self.calls.rows).any())

    def _guessed(self, site: int) -> Floats:
        """Returns the conditional means of its missing calls, by ridge regression; elsewhere 0."""
        gaps = self.calls.sites(slice(site, site + 1)).codes()[0] == MISSING
        if not gaps.any():
            return np.zeros(len(gaps))
        first = max(site - _NEAR, 0)
        z = self.calls.sites(slice(first, site + _NEAR + 1)).standardized()
        own, others = z[~gaps, site - first], np.delete(z, site - first, axis=1)
        seen = others[~gaps]
        gram = product(seen.T, seen, 1) + 3 * np.eye(seen.shape[1])
        coef = product(_core.inverse(gram, 1), product(seen.T, own, 1), 1)
        return np.asarray(gaps * product(others, coef, 1))

    def signs(self, coef: Floats) -> Floats:
        signs = np.zeros(len(self.group))
        signs[self.testable] = np.sign(coef)
        return signs


def build_sites(
    features: Features, largest: int, groups: Any, candidates: Any, threads: int
) -> Sites:
    labels, calls = group_labels(groups, features), calls_of(features, largest)
    varies, least = _core.site_moments(calls)[2] > 0, least_correlation(groups)
    twins = _twins(calls, varies) if groups is None else []
    group = number_groups(labels, twins if least is None else _neighbours(calls, least))
    testable = np.isin(group, group[candidate_mask(candidates, features)]) & varies
    runs = stretches(group[testable]) if testable.any() else []
    return Sites(
        features=replace(features, x=packed_columns(calls)),
        group=group,
        testable=testable,
        labels=first_labels(groups, labels, group),
        sizes=[run.stop - run.start for run in runs],
        run_groups=group[testable][[run.start for run in runs]],
        merged=twins,
        constant=~varies,
        uninformative=~varies,
        threads=threads,
        calls=calls,
    )


def calls_of(features: Features, largest: int) -> Calls:
    """X, checked to hold whole numbers from 0 to `largest`, or NaN."""
    features.require_numeric()
    x = features.x
    if x.calls is not None:
        return x.calls

    def codes(block: slice) -> Codes:
        values = x.values[:, block].T
        whole = values.dtype.kind != "f"
        rounded = (values if whole else np.fmin(np.maximum(values, 0), MISSING)).astype(np.uint8)
        wrong = (rounded != values) | (rounded > largest)
        if (wrong := wrong if whole else wrong & ~np.isnan(values)).any():
            column, row = np.argwhere(wrong)[0]
            raise ValueError(
                f"column {x.names[block.start + column]!r} of X holds {values[column, row]:g} in "
                f"row {row}; this model needs whole numbers from 0 to {largest}, or NaN"
            )
        return rounded

    rows, sites = x.values.shape
    if rows == 0:
        raise ValueError("X has no rows")
    return replace(
        Calls.of(map(codes, blocks(rows, sites)), rows, sites, largest > 2), names=x.names
    )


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
