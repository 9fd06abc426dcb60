"""Error bounds for derandomized knockoffs, and the settings that reach a target.

Each of M draws selects by v-knockoffs, and a feature is kept if its frequency Pi is at least eta.
V is the number of nulls kept. If P(Pi >= eta) <= gamma E[Pi] for each null, then E[V] <= gamma v.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ._base.arguments import choice, only_one, positive, probability, whole_number
from ._base.types import Floats

__all__ = ["Plan", "gamma", "kfwer", "kfwer_paper", "plan"]

KNOCKOFF_METHODS = ("maxent", "mvr", "sdp", "equi")
ALIKE = ("sdp", "equi")
DEFAULT_DRAWS = 31
MAX_DRAWS = 20_000
_ONE = Fraction(1)


def gamma(
    draws: int, threshold: float, *, condition: str = "monotone", decay: float | None = None
) -> float:
    """The factor by which derandomizing multiplies the PFER bound.

    With `condition="always"` it is 1/eta and needs no assumption. With "monotone", each null's
    probability of being selected in m draws must not rise with m. With `decay`, that probability
    must fall by at least this factor from each m to the next. eta is the `threshold`: the share of
    the draws that must pick a feature.
    """
    draws, eta = _draws(draws), positive("threshold", threshold, 1)
    if choice("condition", condition, ("monotone", "always")) == "always":
        if decay is not None:
            raise ValueError("decay is a condition, so it doesn't go with condition='always'")
        return float(1 / eta)
    count = math.ceil(draws * eta)
    if decay is None:
        return float(_monotone_gamma(draws, count))
    # The linear program's vertices are the sequences decay^m that are cut off after some m.
    m = np.arange(1, draws + 1)
    mass = float(positive("decay", decay, 1)) ** (m - 1.0)
    return float(np.max(np.cumsum(mass * (m >= count)) / np.cumsum(mass * m / draws)))


def kfwer(v: int, k: int, *, threshold: float = 0.5) -> float:
    """A bound on P(V >= k) that needs no condition.

    It is the least E[(Z/eta - t)+] / (k - t) over t < k, with Z negative binomial NB(v, 1/2). eta
    is the `threshold`: the share of the draws that must pick a feature.
    """
    eta = float(positive("threshold", threshold, 1))
    return _convex_bound(_negative_binomial(_size("v", v), _size("k", k)), k, eta)


def kfwer_paper(v: int, k: int, *, form: str = "markov") -> float:
    """The bounds on P(V >= k) at eta = 1/2 of Ren, Wei and Candes (arXiv 2012.02717).

    "markov" is v/(2k), "moment" the least E[(2Z)^a] / (2 k^a) over a >= 1, and "exponential" the
    least E[exp(2 l Z)] / (2 exp(l k)) over l > 0. Their factor 1/2 needs V to be skewed further
    left than a non-increasing distribution is, and fails at k = 1, so `select` doesn't use them.
    `form` names the bound.
    """
    v, k = _size("v", v), _size("k", k)
    if choice("form", form, ("markov", "moment", "exponential")) == "markov":
        return min(1.0, v / (2 * k))
    if form == "exponential":
        u = max(1.0, 2 * k / (2 * v + k))  # The best exp(2 l).
        return math.exp(-v * math.log(2 - u) - k / 2 * math.log(u)) / 2
    from scipy.optimize import minimize_scalar

    log_mass = _negative_binomial(v, 4 * k)[1:]
    log_ratio = np.log(2 * np.arange(1, len(log_mass) + 1) / k)

    def log_moment(a: float) -> float:
        return float(np.logaddexp.reduce(log_mass + a * log_ratio))

    least = minimize_scalar(log_moment, bounds=(1, k + 1)).fun
    return min(1.0, math.exp(min(least, log_moment(1))) / 2)


@dataclass(frozen=True)
class Plan:
    """Settings for derandomized knockoffs, with the bounds that they give."""

    #: M.
    draws: int
    #: The least number of draws that must select a feature.
    count: int
    #: The average over the draws: a share of them uses the next whole number.
    v: Fraction
    #: The k of the k-FWER, or None for the PFER.
    k: int | None = None
    #: Whether the draws are too alike for a gamma under 1 to hold.
    alike: bool = False

    @property
    def threshold(self) -> float:
        """Eta."""
        return self.count / self.draws

    @property
    def v_of_draws(self) -> list[int]:
        """Each draw's v."""
        low, raised = divmod(int(self.v * self.draws), self.draws)
        return [low + 1] * raised + [low] * (self.draws - raised)

    @property
    def bound(self) -> float:
        """The bound on the error rate under the monotone condition."""
        if self.draws == 1:
            return self.unconditional_bound
        factor = _monotone_gamma(self.draws, self.count)
        pfer = self.v * (factor if self.v == 1 and not self.alike else max(factor, _ONE))
        return min(float(pfer / (2 * (self.k or 1) - 1)), self.unconditional_bound)

    @property
    def unconditional_bound(self) -> float:
        """The bound on the error rate that needs no condition."""
        if self.k is None:
            return float(self.v * self.draws / self.count)
        low = math.floor(self.v)
        if self.draws == 1:
            return float(_tail(low, self.k))
        share = float(self.v - low)
        upper = _negative_binomial(low + 1, self.k)
        mass = share * np.exp(upper) + (1 - share) * np.exp(
            _negative_binomial(low, self.k, len(upper))
        )
        with np.errstate(divide="ignore"):
            return _convex_bound(np.log(mass), self.k, self.threshold)


def plan(
    *,
    pfer: float | None = None,
    fwer: float | None = None,
    k: int = 1,
    draws: int | None = None,
    threshold: float | None = None,
    method: str = "maxent",
    varied: bool = True,
) -> Plan:
    """M, eta and v for a PFER or a k-FWER. With neither, PFER 1.

    `draws` and `threshold` are kept if given. A gamma under 1 is relied on only with v = 1, and
    only if the draws are `varied`, which those of the methods "sdp" and "equi" never are. `pfer`,
    `fwer` and `k` are as in `select`, and `method` as in `GaussianKnockoffs`.
    """
    only_one(pfer=pfer, fwer=fwer)
    alike = choice("method", method, KNOCKOFF_METHODS) in ALIKE or not varied
    order = _size("k", k)
    draws = None if draws is None else _draws(draws)
    eta = None if threshold is None else positive("threshold", threshold, 1)
    if fwer is None:
        if order != 1:
            raise ValueError("k is the k of the k-FWER, so it needs fwer")
        target = positive("pfer", 1 if pfer is None else pfer, 10_000)
        goal = f"pfer={float(target):g}"
    else:
        alpha = probability("fwer", fwer)
        if draws == 1 and _tail(1, order) <= alpha:
            sizes = range(1, 4 * order + 60)
            return Plan(
                1, 1, Fraction(bisect_left(sizes, True, key=lambda v: _tail(v, k) > alpha)), k
            )
        target = pfer_for(alpha, order)
        goal = f"fwer={float(alpha):g}" + (f" with k={k}" if k > 1 else "")
    if target < 1 and alike:
        raise ValueError(
            f"{goal} relies on the draws differing, and these may be too alike; use "
            "method='maxent' or 'mvr', or a law of your own that declares itself varied"
        )
    draws, count = _draws_and_count(target, draws, eta, goal)
    v = max(_ONE, target / max(_monotone_gamma(draws, count), _ONE))
    v = Fraction(math.floor(v * draws), draws)
    return Plan(draws, count, v, None if fwer is None else k, alike)


def pfer_for(fwer: float | Fraction, k: int) -> Fraction:
    """Returns the PFER that a k-FWER is reached by.

    A non-increasing law of V gives P(V >= k) <= E[V] / (2k - 1), and is plausible up to k/2.
    """
    return min((2 * k - 1) * Fraction(fwer), Fraction(k, 2))


def _draws_and_count(
    target: Fraction, draws: int | None, eta: Fraction | None, goal: str
) -> tuple[int, int]:
    aim = min(target, _ONE)

    def count_for(m: int) -> int:
        if eta is not None:
            return math.ceil(m * eta)
        counts = range(1, m)
        return 1 + bisect_left(counts, True, key=lambda c: _monotone_gamma(m, c) <= aim)

    def reaches(m: int) -> bool:
        return _monotone_gamma(m, count_for(m)) <= target

    def fits(m: int) -> bool:
        close = eta is not None or 10 * _monotone_gamma(m, count_for(m)) >= 9 * aim
        return reaches(m) and close

    if draws is not None and reaches(draws):
        return draws, count_for(draws)
    # No threshold brings gamma under 2 / (M + 1).
    least = max(draws or DEFAULT_DRAWS, math.ceil(2 / target) - 1)
    enough = next(filter(reaches if draws else fits, range(least, MAX_DRAWS + 1)), None)
    if enough is None and least > MAX_DRAWS:
        raise ValueError(f"{goal} needs {least:,} draws, and the limit is {MAX_DRAWS:,}")
    if enough is None and eta is None:
        enough = least
    if enough is None:
        m, c = _draws_and_count(target, None, None, goal)
        raise ValueError(
            f"no number of draws reaches {goal} with threshold={float(eta or 0):g}; "
            f"leave it unset, which takes {c} of {m} draws"
        )
    if draws is not None:
        setting = f"draws={draws}" + (f" with threshold={float(eta):g}" if eta else "")
        raise ValueError(f"{setting} can't reach {goal}: that needs {enough} draws")
    return enough, count_for(enough)


def _draws(draws: int) -> int:
    return whole_number("draws", draws, most=MAX_DRAWS)


def _size(name: str, value: int) -> int:
    return whole_number(name, value, most=1000)


def _monotone_gamma(draws: int, count: int) -> Fraction:
    """The greatest 2M(t - c + 1) / (t(t + 1)) over t = c..M. It rises until t = 2c - 1."""
    t = min(draws, 2 * count - 1)
    return Fraction(2 * draws * (t - count + 1), t * (t + 1))


def _tail(v: int, k: int) -> Fraction:
    """P(Z >= k): at least k heads in k + v - 1 fair tosses."""
    tosses = k + v - 1
    return 1 - Fraction(sum(math.comb(tosses, heads) for heads in range(k)), 2**tosses)


def _negative_binomial(v: int, k: int, length: int | None = None) -> Floats:
    """log P(Z = z) for z = 0, 1, ..., far enough past v and k for the rest not to matter."""
    z = np.arange(1, length or 4 * (v + k) + 200)
    return np.cumsum(np.append(-v * math.log(2), np.log((z + v - 1) / (2 * z))))


def _convex_bound(log_mass: Floats, k: int, eta: float) -> float:
    """Returns Jensen's bound on P(V >= k), as V is at most the draws' average Z/eta."""
    mass, values = np.exp(log_mass), np.arange(len(log_mass)) / eta
    # The ratio is monotone between the values that Z/eta takes.
    ratios = [np.sum(mass * np.maximum(values - t, 0)) / (k - t) for t in values[values < k - 1e-9]]
    return min(1.0, float(min(ratios)))
