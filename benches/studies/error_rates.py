"""Realised error rates and power of the default settings, over seeded data sets.

python benches/studies/error_rates.py [--trials 300] [--only TEXT] [--table HIV.txt]

A rate more than two standard errors above its level is marked with "!", and fails the run.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

import knockwise as kw

RULES: dict[str, dict[str, Any]] = {
    "PFER 1": {"pfer": 1},
    "PFER 3": {"pfer": 3},
    "FWER 0.1": {"fwer": 0.1},
    "2-FWER 0.1": {"fwer": 0.1, "k": 2},
    "FDR 0.1": {"fdr": 0.1},
    "FDR 0.1, one draw": {"fdr": 0.1, "draws": 1},
}


def autoregressive(p: int, rho: float) -> np.ndarray:
    return rho ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))


def factors(rng: np.random.Generator) -> np.ndarray:
    """Five factors carry half of the variance."""
    loadings = rng.standard_normal((300, 5)) / np.sqrt(5)
    covariance = loadings @ loadings.T + autoregressive(300, 0.4)
    return covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))


@dataclass(frozen=True)
class Setting:
    """Signals have the size amplitude / sqrt(n) and one sign, which is the harder case."""

    n: int = 300
    covariance: Callable[[np.random.Generator], np.ndarray] = lambda _: autoregressive(100, 0.5)
    signals: int = 25
    amplitude: float = 5
    logistic: bool = False
    covariates: int = 0
    knockoffs: str = "given"
    options: dict[str, Any] = field(default_factory=dict)
    X: np.ndarray | None = None


def trial(setting: Setting, index: int) -> list[tuple[float, float]]:
    """Each rule's error and power on one data set, whose columns are shuffled."""
    rng = np.random.default_rng([2027, index])
    X = setting.X
    if X is None:
        covariance = setting.covariance(rng)
        order = np.arange(100) if setting.options else rng.permutation(len(covariance))
        covariance = covariance[np.ix_(order, order)]
        X = rng.standard_normal((setting.n, len(order))) @ np.linalg.cholesky(covariance).T
    (n, p), q = X.shape, setting.covariates
    signals, nulls = np.split(rng.permutation(p), [setting.signals])
    eta = X[:, signals].sum(axis=1) * setting.amplitude / np.sqrt(n)
    options = dict(setting.options)
    if q:
        V = X[:, signals[:q]] + X[:, nulls[:q]] + 0.5 * rng.standard_normal((n, q))
        options["covariates"], eta = V, eta + V.sum(axis=1) * 2 / np.sqrt(n)
    y = eta > rng.logistic(size=n) if setting.logistic else eta + rng.standard_normal(n)
    if setting.knockoffs != "estimated":
        fixed = setting.knockoffs == "fixed-X"
        options["knockoffs"] = kw.FixedXKnockoffs() if fixed else kw.GaussianKnockoffs(covariance)

    # The first M draws of a run are the run with M draws, so the rules can share W.
    run = kw.select(X, y, draws=39, rng=index, threads=1, **options)
    real = np.array([np.isin(members, signals).any() for members in run.groups])
    tested = np.array([np.isin(m, options.get("candidates", m)).any() for m in run.groups])
    scores = []
    for target in RULES.values():
        found = run.at(**{"draws": 31 if "pfer" in target else None} | target).selected
        selected = np.array([members[0] in found for members in run.groups])
        false = np.sum(selected & ~real)
        error = false / max(1, selected.sum()) if "fdr" in target else false
        error = false >= target.get("k", 1) if "fwer" in target else error
        scores.append((error, np.sum(selected & real) / max(1, np.sum(real & tested))))
    return scores


def settings(table: Path | None) -> Iterator[tuple[str, Setting]]:
    for name, base in (
        ("Linear", Setting()),
        ("Logistic", Setting(600, amplitude=12, logistic=True)),
    ):
        for knockoffs in "given", "estimated":
            setting = replace(base, knockoffs=knockoffs)
            yield f"{name}, no signal, {knockoffs}", replace(setting, signals=0)
            yield f"{name}, signals, {knockoffs}", setting
            yield f"{name}, 10 covariates, {knockoffs}", replace(setting, covariates=10)
    fixed = Setting(knockoffs="fixed-X", amplitude=6)
    yield "Fixed-X, no signal", replace(fixed, signals=0)
    yield "Fixed-X, signals", fixed
    yield "Fixed-X, 10 covariates", replace(fixed, covariates=10)
    yield "Groups of 2, given", Setting(options={"groups": np.arange(100) // 2})
    yield "Candidates, given", Setting(signals=40, options={"candidates": np.arange(0, 100, 2)})
    designs = [
        ("AR(1) 0.8", (200, 400), lambda _: autoregressive(300, 0.8)),
        ("5 factors + AR(1) 0.4", (200, 400), factors),
        ("Blocks of 10 at 0.6", (200,), lambda _: np.kron(np.eye(30), 0.6 + 0.4 * np.eye(10))),
    ]
    for name, sizes, covariance in designs:
        for n in sizes:
            for knockoffs in "given", "estimated":
                setting = Setting(n, covariance, amplitude=8, knockoffs=knockoffs)
                yield f"{name}, n {n}, {knockoffs}", setting
    if table is not None:
        X = kw.read_table(table, "Y").drop(columns="Y").to_numpy(float)
        real = Setting(X=(X - X.mean(axis=0)) / X.std(axis=0), knockoffs="estimated")
        yield f"{table.name}, planted signals", real


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--only", default="", help="run the settings whose name holds this text")
    parser.add_argument("--table", type=Path, help="also plant signals in this table, less its Y")
    arguments = parser.parse_args()
    print("Each cell: error rate (standard error) / power\n")
    print(f"| Setting | {' | '.join(RULES)} |\n{'|---' * (1 + len(RULES))}|")
    levels = np.array([next(iter(target.values())) for target in RULES.values()])
    failed = False
    for name, setting in settings(arguments.table):
        if arguments.only not in name:
            continue
        scores = np.array(Parallel(-1)(delayed(trial)(setting, i) for i in range(arguments.trials)))
        (rate, power), error = (
            scores.mean(axis=0).T,
            scores[..., 0].std(axis=0) / len(scores) ** 0.5,
        )
        over = rate > levels + 2 * error
        failed |= over.any()
        cells = [
            f"{r:.3f} ({e:.3f}){'!' * int(o)}" + (f" / {p:.2f}" if setting.signals else "")
            for r, e, o, p in zip(rate, error, over, power, strict=True)
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
