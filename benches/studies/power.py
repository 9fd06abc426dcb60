"""Power and FDR of each statistic, with and without side information, at FDR 0.1.

python benches/studies/power.py [statistics] [side] [filters] [--trials N]
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from error_rates import autoregressive
from joblib import Parallel, delayed
from report import header

import knockwise as kw
from knockwise._simulation.synthetic import autoregressive_regression

STATISTICS = "lasso", "spike_slab"


def sample(
    rng: np.random.Generator, n: int, rho: float, amplitudes: np.ndarray, logistic: bool = False
) -> Callable[..., kw.Selection]:
    """`select`, bound to AR(1) data whose coefficients are amplitudes / sqrt(n)."""
    X = autoregressive_regression(n, len(amplitudes), rho, 0, 0, rng=rng).X
    eta = X @ amplitudes / np.sqrt(n)
    y = eta > rng.logistic(size=n) if logistic else eta + rng.standard_normal(n)
    model = kw.GaussianKnockoffs(autoregressive(len(amplitudes), rho))
    return partial(kw.select, X, y, knockoffs=model, fdr=0.1, rng=rng, threads=1)


def score(selected: np.ndarray, amplitudes: np.ndarray) -> tuple[float, float]:
    true = np.count_nonzero(amplitudes[selected])
    return true / max(1, np.count_nonzero(amplitudes)), 1 - true / len(selected) if len(
        selected
    ) else 0


def row(label: str, trials: int, trial: Callable[..., Any], *arguments: Any) -> None:
    """Prints the power and the FDR. An FDR more than two standard errors above 0.1 gets a "!"."""
    runs = (delayed(trial)(np.random.default_rng([4, i]), *arguments) for i in range(trials))
    scores = np.array(Parallel(-1)(runs))
    over = scores[..., 1].mean(axis=0) > 0.1 + 2 * scores[..., 1].std(axis=0) / np.sqrt(trials)
    figures = zip(*scores.mean(axis=0).T, over, strict=True)
    cells = " | ".join(f"{power:.3f} (FDR {fdr:.3f}){'!' * int(o)}" for power, fdr, o in figures)
    print(f"| {label} | {cells} |", flush=True)


def compare(
    rng: np.random.Generator, n: int, sizes: np.ndarray, rho: float, logistic: bool
) -> list:
    amplitudes = rng.permutation(sizes * rng.choice([-1, 1], len(sizes)))
    select = sample(rng, n, rho, amplitudes, logistic)
    return [score(select(statistic=name, fdr=None).selected, amplitudes) for name in STATISTICS]


def statistics(trials: int) -> None:
    header("Setting", *(f"{name}, PFER 1" for name in STATISTICS))
    for logistic, signals, rho in product((False, True), (25, 100), (0.2, 0.8)):
        size = (4 if rho < 0.5 else 7) * ((2.6 if signals == 25 else 4) if logistic else 1)
        label = f"{'Logistic' if logistic else 'Linear'}, {signals} signals, AR(1) {rho}"
        sizes = np.where(np.arange(300) < signals, size, 0)
        row(label, trials, compare, 1000 if logistic else 500, sizes, rho, logistic)
    mixed = np.append(np.geomspace(2, 60, 60), np.zeros(240))
    row("Linear, 60 sizes from 2 to 60", trials, compare, 500, mixed, 0.5, False)
    wide = np.where(np.arange(1000) < 25, 6, 0)
    row("Linear, 25 signals, n 200, p 1,000", trials, compare, 200, wide, 0.5, False)
    row("Logistic, 25 signals, n 400, p 1,000", trials, compare, 400, 3 * wide, 0.5, True)


def informed_problem(rng: np.random.Generator, setting: str) -> tuple:
    """The amplitudes, the side information, and `select` with one draw."""
    if setting == "Grid":
        U = np.array(list(product(range(40), repeat=2)))
        ring, first, second = (np.hypot(*(U - at).T) for at in ([15, 15], [33, 8], [31, 32]))
        signal = (np.abs(ring - 9) < 0.9) | (first < 2.5) | (second < 2.5)
        amplitudes = 25 * signal * rng.choice([-1, 1], 1600)
        return amplitudes, U, partial(sample(rng, 1000, 0, amplitudes, True), draws=1)
    U, amplitudes = np.arange(1, 901), np.zeros(900)
    weights = 1 / U[:300] ** 2
    spread = rng.choice(300, 150, replace=False, p=weights / weights.sum())
    where = {"First 150": np.arange(150), "150 of the first 300": spread, "No signal": []}[setting]
    amplitudes[where] = rng.choice([-3.5, 3.5], len(where))
    return amplitudes, U, partial(sample(rng, 1000, 0.5, amplitudes), draws=1)


def informed(rng: np.random.Generator, setting: str) -> list:
    amplitudes, U, select = informed_problem(rng, setting)
    runs = [select(statistic="lasso", side_info=side) for side in (None, U)]
    runs += [select(side_info=side) for side in (None, U, rng.permutation(U), U[::-1])]
    runs.append(kw.adaptive_filter(runs[3].W[0], U))
    return [score(run.selected, amplitudes) for run in runs]


def side(trials: int) -> None:
    titles = (
        "Default",
        "Default with U",
        "Shuffled U",
        "Reversed U",
        "Default with U, then the filter",
    )
    header("Signals", "Lasso", "Lasso with U", *titles)
    for setting in "First 150", "150 of the first 300", "Grid", "No signal":
        row(setting, trials, informed, setting)


MODELS = "magnitude", "two_groups", "glm", "gam", "forest", "neural"


def filtered(rng: np.random.Generator, setting: str, kind: str) -> list:
    amplitudes, U, select = informed_problem(rng, setting)
    W = select(statistic="lasso").W[0]
    # Misleading: half of the signals trade their side information with nulls.
    signals = rng.permutation(np.flatnonzero(amplitudes))[: np.count_nonzero(amplitudes) // 2]
    moved = np.append(signals, np.flatnonzero(amplitudes == 0)[: len(signals)])
    misleading = U.copy()
    misleading[moved] = U[moved[::-1]]
    U = {"good": U, "shuffled": rng.permutation(U), "misleading": misleading}[kind]
    return [score(kw.adaptive_filter(W, U, model=model).selected, amplitudes) for model in MODELS]


def filters(trials: int) -> None:
    header("Signals, U", *MODELS)
    cases = [("First 150", kind) for kind in ("good", "shuffled", "misleading")]
    for case in [*cases, ("Grid", "good"), ("No signal", "good")]:
        row(", ".join(case), trials, filtered, *case)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["statistics", "side", "filters"])
    parser.add_argument("--trials", type=int, default=100)
    arguments = parser.parse_args()
    for study in arguments.studies:
        globals()[study](arguments.trials)
        print()
