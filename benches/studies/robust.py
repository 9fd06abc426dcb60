"""The intervals and their tests on hard data, in each family, and the intervals of `effects`.

python benches/studies/robust.py [noise] [families] [effects] [--trials 100] [--data FOLDER]

FOLDER is that of stress.py. A rate more than two standard errors above its level gets a "!".
"""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from matrices import Generator, Matrix, matrices
from report import header, line

import knockwise as kw

#: Each takes a standardized null column, and has mean 0 given X.
NOISES: dict[str, Callable[[np.ndarray, Generator], np.ndarray]] = {
    "uneven": lambda x, rng: (0.3 + np.abs(x)) * rng.standard_normal(len(x)),
    "skewed": lambda x, rng: (np.exp(rng.standard_normal(len(x))) - np.exp(0.5)) / 2.16,
    "heavy": lambda x, rng: rng.standard_t(3, len(x)) / 3**0.5,
}


def trials(trial: Callable[..., Any], count: int, *given: Any) -> np.ndarray:
    runs = (delayed(trial)(np.random.default_rng([3, k]), *given) for k in range(count))
    return np.array(Parallel(-1)(runs), float)


def covers(ends: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(ends[:, 0]), np.nan, (ends[:, 0] <= truth) & (truth <= ends[:, 1]))


def share(values: np.ndarray) -> str:
    return f"{np.nanmean(values):.3f}"


def rate(values: np.ndarray, level: float) -> str:
    error = values.std() / np.sqrt(len(values))
    return f"{values.mean():.3f} ({error:.3f}){'!' * int(values.mean() > level + 2 * error)}"


def mistakes(d: kw.DebiasedLasso, truth: np.ndarray) -> list[float]:
    """Holm's error at 0.05, BY's at 0.1, and the share of the signals that Holm finds."""
    holm, by = (truth[d.select(**level)] == 0 for level in ({"fwer": 0.05}, {"fdr": 0.1}))
    return [holm.any(), by.sum() / max(len(by), 1), np.sum(~holm) / max(np.count_nonzero(truth), 1)]


def noisy(rng: Generator, matrix: Matrix, kind: str) -> list[float]:
    X = np.asarray(matrix.design(rng) if callable(matrix.design) else matrix.design, float)
    (n, p), sd = X.shape, X.std(axis=0)
    null, *where = rng.choice(np.flatnonzero(sd > 0), 1 + min(matrix.signals, 10), replace=False)
    truth = np.zeros(p)
    truth[where] = 5 / np.sqrt(n) / sd[where]
    y = X @ truth + NOISES[kind]((X[:, null] - X[:, null].mean()) / sd[null], rng)
    d, loo = (kw.debiased_lasso(X, y, method=method, threads=1) for method in ("dof", "loo"))
    hit, other = (covers(own.conf_int(), truth) for own in (d, loo))
    each = hit, hit[where], hit[[null]], other
    return [
        *(np.nanmean(own) if np.isfinite(own).any() else np.nan for own in each),
        *mistakes(d, truth),
    ]


def noise(options: argparse.Namespace) -> None:
    """The first column is the least among the kinds of noise, and the others pool them."""
    header("X", "All", "Signals", "The feature that sets the noise", "loo", "Holm 0.05", "BY 0.1")
    for matrix in matrices(options.data):
        if re.search(options.only, matrix.name):
            each = np.array(
                [trials(noisy, options.trials // matrix.cost, matrix, x) for x in NOISES]
            )
            found = each.reshape(-1, 7).T
            least = min(share(own[:, 0]) for own in each)
            rates = rate(found[4], 0.05), rate(found[5], 0.1)
            line([matrix.name, least, *map(share, found[1:4]), *rates])


def generalised(rng: Generator, family: str, n: int, p: int, signals: int) -> tuple[Any, ...]:
    """The signals' sum has a variance near 2, or near 1/2 for counts, which are overdispersed."""
    X, truth = kw.designs.AR1(n, p, 0.5).sample(rng), np.zeros(p)
    size = np.sqrt((0.5 if family == "poisson" else 2) / signals)
    truth[rng.choice(p, signals, replace=False)] = rng.choice([-size, size], signals)
    eta = X @ truth
    times, ends = rng.exponential(np.exp(-eta)), rng.exponential(3, n)
    y = {
        "gaussian": eta + (0.3 + np.abs(X[:, 0])) * rng.standard_normal(n),
        "binomial": eta + rng.logistic(size=n) > 0,
        "poisson": rng.poisson(np.exp(1 + eta) * rng.gamma(4, 1 / 4, n)),
        "cox": (np.minimum(times, ends), times < ends),
    }
    return X, y[family], truth


def debiased(rng: Generator, family: str, *shape: int) -> list[float]:
    X, y, truth = generalised(rng, family, *shape)
    d, loo = (kw.debiased_lasso(X, y, family=family, method=m, threads=1) for m in ("dof", "loo"))
    hit, other, signal = covers(d.conf_int(), truth), covers(loo.conf_int(), truth), truth != 0
    ratio = np.mean(d.coef[signal] / truth[signal])
    return [
        hit.mean(),
        hit[signal].mean(),
        other.mean(),
        other[signal].mean(),
        *mistakes(d, truth),
        ratio,
    ]


def families(options: argparse.Namespace) -> None:
    header(
        "y, n, p",
        "All",
        "Signals",
        "loo, all",
        "loo, signals",
        "Holm 0.05",
        "BY 0.1",
        "Power",
        "Estimate over truth",
    )
    for family in "binomial", "poisson", "cox":
        for n, p, signals in (400, 20, 5), (400, 100, 10), (400, 400, 10), (100, 100, 3):
            if re.search(options.only, name := f"{family}, {n}, {p}"):
                found = trials(debiased, options.trials, family, n, p, signals).T
                rates = rate(found[4], 0.05), rate(found[5], 0.1)
                line([name, *map(share, found[:4]), *rates, *found[6:].mean(axis=1)])


def selected(rng: Generator, family: str, *shape: int) -> list[float]:
    X, y, truth = generalised(rng, family, *shape)
    table = kw.select(X, y, family=family, draws=1, threads=1, rng=0).effects(range(len(truth)))
    hit = covers(table[["lower", "upper"]].to_numpy(), truth)
    return [hit.mean(), hit[truth != 0].mean(), "unpenalised" in table.attrs["method"]]


def effects(options: argparse.Namespace) -> None:
    header("y, n, p", "All", "Signals", "Share unpenalised")
    for family in "gaussian", "binomial", "poisson", "cox":
        for n, p in (120, 5), (500, 20):
            found = trials(selected, options.trials, family, n, p, 3).T
            line([f"{family}, {n}, {p}", *map(share, found[:2]), found[2].mean()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["noise", "families", "effects"])
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--only", default="", help="run the rows whose name matches")
    parser.add_argument("--data", type=Path)
    options = parser.parse_args()
    for study in options.studies:
        globals()[study](options)
        print()
