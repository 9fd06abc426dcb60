"""Fitting the fastPHASE model (Scheet and Stephens, 2006) to one chromosome."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import _core
from .._base.calls import MISSING, Calls
from .._base.types import Floats
from ._hmm import Tables, singles

#: The numbers of states that are tried. A fit's time grows with their square.
STATES = (1, 2, 4, 6, 8, 12, 16, 24, 32)
_THETA = 1e-3
#: Every jump stays possible, so that no haplotype has the chance 0.
_LEAST_JUMP, _LEAST_ALPHA = 1e-6, 1e-5
#: The number of states is chosen on a stretch of this many sites, with this share of calls hidden.
_WINDOW, _HIDDEN, _TRIAL_ITERATIONS = 400, 0.05, 15


@dataclass(frozen=True)
class Parameters:
    """The model by site. A haplotype keeps its state by the chance `stay`, or draws by `alpha`."""

    stay: Floats
    alpha: Floats
    #: Each state's chance to carry the counted allele.
    theta: Floats

    def tables(self, ploidy: int) -> Tables:
        jumps = ((1 - self.stay)[:, None] * self.alpha)[:, None]
        emissions = np.stack([1 - self.theta, self.theta], axis=1)
        return Tables(singles(self.stay), singles(jumps), singles(emissions), ploidy == 2)


def _start(calls: Calls, ploidy: int, states: int, rng: np.random.Generator) -> Parameters:
    """Returns long states near the allele frequencies, each leaning towards some individual.

    From there EM gets as far in 25 steps as in 50 from distinct, short states.
    """
    chosen = calls.individuals(rng.choice(calls.rows, states, replace=states > calls.rows))
    shares = np.nan_to_num(chosen.values().T / ploidy, nan=0.5)
    stay = np.append(0, np.full(len(shares) - 1, 0.999))
    frequency = _core.site_moments(calls)[1][:, None] / ploidy
    theta = 0.01 + 0.8 * frequency + 0.14 * shares + 0.04 * rng.random(shares.shape)
    return Parameters(stay, np.full(shares.shape, 1 / states), theta)


def iterate(
    calls: Calls, ploidy: int, states: int, rng: np.random.Generator, threads: int
) -> Iterator[tuple[float, Parameters]]:
    """EM without end: the log likelihood before each step, and the parameters after it."""
    now = _start(calls, ploidy, states, rng)
    while True:
        likelihood, counts = _core.expected_counts(now.tables(ploidy), calls, threads)
        jumps, visits, ones = counts.reshape(-1, 3, states).transpose(1, 0, 2)
        total = jumps.sum(axis=1, keepdims=True)
        alpha = np.divide(jumps, total, out=now.alpha.copy(), where=total > 0).clip(_LEAST_ALPHA)
        theta = np.divide(ones, visits, out=now.theta.copy(), where=visits > 1e-20)
        stay = np.append(0, (1 - total[1:, 0] / (ploidy * calls.rows)).clip(0, 1 - _LEAST_JUMP))
        now = Parameters(
            stay, alpha / alpha.sum(axis=1, keepdims=True), theta.clip(_THETA, 1 - _THETA)
        )
        yield likelihood, now


def fit(
    calls: Calls, ploidy: int, states: int, iterations: int, rng: np.random.Generator, threads: int
) -> tuple[Floats, Parameters]:
    likelihoods, steps = np.empty(iterations), iterate(calls, ploidy, states, rng, threads)
    for step in range(iterations):
        likelihoods[step], parameters = next(steps)
    return likelihoods, parameters


def choose_states(calls: Calls, ploidy: int, rng: np.random.Generator, threads: int) -> int:
    """The number that best predicts hidden calls from the others."""
    start = max(0, (calls.shape[1] - _WINDOW) // 2)
    calls = calls.sites(slice(start, start + _WINDOW))
    codes = calls.codes().copy()
    codes[rng.random(codes.shape) < _HIDDEN] = MISSING
    seen, scores = Calls.of([codes], *calls.shape), []
    for states in STATES:
        tables = fit(seen, ploidy, states, _TRIAL_ITERATIONS, rng, threads)[1].tables(ploidy)
        every, rest = (_core.log_likelihood(tables, part, threads) for part in (calls, seen))
        scores.append(every - rest)
        if len(scores) - np.argmax(scores) > 2:
            break
    return STATES[np.argmax(scores)]
