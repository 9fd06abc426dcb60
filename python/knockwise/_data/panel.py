"""Checking z-scores against the correlations that came with them."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .. import _core
from .._base.arguments import listing
from .._base.calls import spread
from .._base.runtime import in_threads
from .._base.types import Floats, Mask, Positions
from .leads import LEAST, find_leads
from .linked import Correlations, OfMatrix
from .scores import OWN_RIDGE, Chromosome

#: The features that are checked together, and the most such windows that the ridge is fitted to.
_WINDOW, _FITTED = 300, 12
_RIDGES = np.geomspace(OWN_RIDGE / 2, 2, 60)


class Checked(NamedTuple):
    #: The scores that their neighbours contradict; and those that would fit with the other sign.
    dropped: Mask
    flipped: Mask
    ridge: float
    panel: float


def checked(z: Floats, chromosomes: list[Chromosome], panel: float, threads: int) -> Checked:
    """Refuses correlations of another population. Those of unknown origin may be a panel's."""
    dropped, flipped = np.zeros((2, len(z)), bool)
    windows = list(_windows(chromosomes))
    some = [windows[k] for k in spread(len(windows), _FITTED)]
    spectra = in_threads(
        lambda own: np.linalg.eigvalsh(own[0].between(own[1], own[1])), some, threads
    )
    # For each ridge, the share of a window's dimensions that it leaves, and those dimensions.
    spectrum = np.concatenate(list(spectra)).clip(0)
    shares = np.mean(spectrum / (spectrum + _RIDGES[:, None]), axis=1)
    dimensions = shares * len(spectrum) / len(some)
    # Other people's scores have the right variance under that ridge, if the panel has this size.
    sizes = dimensions / np.maximum(1 - shares, 1e-9)
    expected = max(float(np.interp(-panel, -sizes, _RIDGES)), OWN_RIDGE)

    def check(window: tuple[Correlations, Positions, Positions]) -> None:
        correlations, own, sites = window
        found = _contradicted(z[sites], correlations.between(own, own), max(expected, 0.01), panel)
        dropped[sites], flipped[sites] = found

    loud = [window for window in windows if np.abs(z[window[2]]).max() > LEAST - 0.5]
    list(in_threads(check, loud, threads))

    def along(window: tuple[Correlations, Positions, Positions]) -> Floats:
        correlations, own, sites = window
        own, sites = own[~dropped[sites]], sites[~dropped[sites]]
        return _along_eigenvectors(z[sites], correlations.between(own, own), panel)

    quiet = [window for window in windows if np.abs(z[window[2]]).max() < LEAST] or windows
    fitted = [quiet[k] for k in spread(len(quiet), _FITTED)]
    values, squares = np.hstack(list(in_threads(along, fitted, threads)))
    small, middle = values < 0.1, (values > 0.3) & (values < 3)
    ridge = _likeliest_ridge(values[small], squares[small]) if small.sum() >= 10 else expected
    # Many weak effects raise every score's variance.
    polygenic = (
        max(1, np.median(squares[middle] / (values[middle] + expected)) / 0.455)
        if middle.any()
        else 1
    )
    seen = sum(len(window[2]) for window in loud)
    if ridge > 0.1 + 3 * expected * polygenic or dropped.sum() > 10 + 0.15 * seen:
        raise ValueError(
            f"the scores don't follow these correlations ({dropped.sum():,} contradict their "
            f"neighbours, and the rest need a ridge of {ridge:.2f}, where {expected:.3f} is "
            "usual). "
            "The panel must have the study's ancestry, genome build and alleles"
        )
    if np.isinf(panel) and ridge < 3 * OWN_RIDGE:
        return Checked(dropped, flipped, OWN_RIDGE, panel)
    # Correlations that fit badly are as uncertain as those of a smaller panel.
    ridge = max(ridge, expected / 2)
    return Checked(
        dropped, flipped, ridge, min(panel, max(2 * float(np.interp(ridge, _RIDGES, sizes)), 100))
    )


def contradiction_note(names: Sequence[Hashable], found: Checked) -> list[str]:
    if not found.dropped.any():
        return []
    dropped, flipped = (
        listing(names[j] for j in np.flatnonzero(own).tolist()) for own in found[:2]
    )
    note = f"Dropped, as their neighbours contradict their scores: {dropped}."
    return [f"{note} With the other sign these would fit: {flipped}." if flipped else note]


def _windows(chromosomes: list[Chromosome]) -> Iterator[tuple[Correlations, Positions, Positions]]:
    for chromosome in chromosomes:
        correlations, count = chromosome.correlations(), len(chromosome.sites)
        for own in np.array_split(np.arange(count), -(-count // _WINDOW)):
            yield correlations, own, chromosome.sites[own]


def definite(correlation: Floats, ridge: float) -> Floats:
    """Returns the matrix plus the ridge, once any negative eigenvalues are set to 0."""
    raised = correlation + ridge * np.eye(len(correlation))
    try:
        _core.cholesky(raised - ridge / 2 * np.eye(len(raised)), 1)
    except _core.NotPositiveDefinite:
        values, vectors = np.linalg.eigh(correlation)
        raised = (vectors * (values.clip(0) + ridge)) @ vectors.T
    return raised


def _contradicted(z: Floats, correlation: Floats, ridge: float, panel: float) -> tuple[Mask, Mask]:
    """Drops, the worst first, each score that is far from what the others predict."""
    precision = _core.inverse(definite(correlation, ridge), 1)
    dropped, flipped = np.zeros((2, len(z)), bool)
    limit = 6 * np.sqrt(1 + np.max(z**2) / panel)
    while (~dropped).sum() > 2:
        sd = 1 / np.sqrt(np.where(dropped, 1, np.diag(precision)))
        mean = z - (precision @ z) * sd**2
        # A causal feature exceeds its prediction too, and must stay.
        causal = (z * mean > 0) & (np.abs(mean) < np.abs(z)) & (2 * np.abs(mean) > np.abs(z))
        excess = np.abs(z - mean) / sd - np.abs(z) * sd * np.where(z * mean > 0, 1.2, 1)
        excess = np.where(dropped | causal | (sd > 0.7), 0, excess)
        if excess[worst := int(np.argmax(excess))] < limit:
            break
        dropped[worst], flipped[worst] = True, abs(z[worst] + mean[worst]) < abs(mean[worst]) / 2
        precision -= np.outer(precision[worst], precision[worst] / precision[worst, worst])
    return dropped, flipped


def _along_eigenvectors(z: Floats, correlation: Floats, panel: float) -> Floats:
    """Returns the eigenvalues, and the squared scores along their vectors, less the leads'."""
    leads = find_leads(z, OfMatrix(correlation), panel)
    z = z - correlation[:, leads.places] @ leads.effects
    values, vectors = np.linalg.eigh(correlation)
    squares = (z @ vectors) ** 2 / (1 + np.sum(leads.effects**2) / panel)
    return np.array([values.clip(0), squares])


def _likeliest_ridge(values: Floats, squares: Floats) -> float:
    variances = values + _RIDGES[:, None]
    return float(_RIDGES[np.argmin(np.sum(np.log(variances) + squares / variances, axis=1))])
