"""Whether knockoffs reproduce the data's correlations, as they do if the model is right."""

from copy import replace

import numpy as np

from .._base.calls import Calls, spread
from .._base.cluster import Draws
from .._base.linalg import product
from .._base.types import Floats, Positions
from .._report.guarantee import Check
from ._sequence import SequenceSampler

_ROWS, _WINDOWS, _NEAR, _FAR, _SCATTERED = 3000, 12, 100, 500, 400
#: The least shares of the data's mean r^2 that pass, nearby and far apart.
_LIMITS = np.array([0.6, 0.75])


def check_fidelity(law: SequenceSampler, threads: int) -> tuple[Check | None, Floats]:
    """The check, and the correlation with its knockoff of each of up to 2,000 candidates."""
    law = replace(law, calls=law.calls.thinned(_ROWS))
    knockoffs, candidates = law.draw(Draws(0, 0, 1, threads)), np.flatnonzero(law.roles >= 0)
    some = candidates[spread(len(candidates), 2000)]
    x, copy = (calls.sites(some).standardized() for calls in (law.calls, knockoffs))
    return _check(law, knockoffs, threads), np.mean(x * copy, axis=0)


def _check(law: SequenceSampler, knockoffs: Calls, threads: int) -> Check | None:
    """Compares r^2 between groups: of X with X, X with knockoffs, and knockoffs with knockoffs."""
    candidates, sites = np.flatnonzero(law.roles >= 0), len(law.roles)
    near = np.zeros(4)
    for centre in candidates[spread(len(candidates), min(_WINDOWS, 1 + len(candidates) // _NEAR))]:
        window = np.arange(max(0, centre - _NEAR), min(sites, centre + _NEAR))
        near += _sums(law, knockoffs, window, (1, _NEAR), threads)
    scattered = np.union1d(
        candidates[spread(len(candidates), _SCATTERED)], spread(sites, _SCATTERED)
    )
    far = _sums(law, knockoffs, scattered, (max(_NEAR, min(_FAR, sites // 2)), sites), threads)
    shares = np.array(
        [min(sums[2:]) / sums[1] if sums[0] >= 1000 else np.nan for sums in (near, far)]
    )
    if np.isnan(shares).all():
        return None
    places = zip(shares, ("nearby", "distant"), strict=True)
    figures = " and ".join(f"{x:.0%} between {where} groups" for x, where in places if x >= 0)
    near_fails, far_fails = shares < _LIMITS
    text = f"Of the data's mean r^2, the knockoffs reproduce {figures}. "
    if far_fails:
        text += "They FAIL this check, as with relatives or mixed ancestry: "
        text += "expect more false selections than stated."
    elif near_fails:
        text += "They FAIL this check: expect false selections beside true ones. "
        text += "More states may help."
    elif shares[0] < 0.9:
        text += "They pass this check, but a very strong effect may spill into the next group."
    else:
        text += "They pass this check."
    return Check(not (near_fails or far_fails), text)


def _sums(
    law: SequenceSampler, knockoffs: Calls, sites: Positions, apart: tuple[int, int], threads: int
) -> Floats:
    """The number of pairs of a site and a candidate of another group, and the three sums of r^2."""
    roles, distance = law.roles[sites], np.abs(np.subtract.outer(sites, sites))
    pairs = (
        (roles >= 0) & (roles[:, None] != roles) & (apart[0] <= distance) & (distance <= apart[1])
    )
    x, copy = (calls.sites(sites).standardized() for calls in (law.calls, knockoffs))
    sides = (x, x), (x, copy), (copy, copy)
    return np.array(
        [pairs.sum(), *(np.sum(product(a.T, b, threads)[pairs] ** 2) for a, b in sides)]
    )
