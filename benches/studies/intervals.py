"""The Lasso's theory against simulation, the intervals' coverage, and the selections' error rates.

python benches/studies/intervals.py [theory] [coverage] [selection]
"""

import sys
from itertools import product

import numpy as np
from error_rates import autoregressive
from joblib import Parallel, delayed
from report import header, line

import knockwise as kw

METHODS = "dof", "loo", "classical"
#: n, p, the number of signals, and their size.
SETTINGS = [(250, 500, 40, 0.5), (100, 200, 20, 1.0)]


def sparse(rng: np.random.Generator, p: int, signals: int, size: float) -> np.ndarray:
    return rng.permutation(np.append(rng.choice([-size, size], signals), np.zeros(p - signals)))


def sample(rng: np.random.Generator, n: int, root: np.ndarray, coef: np.ndarray) -> tuple:
    X = rng.standard_normal((n, len(coef))) @ root.T
    return X, X @ coef + rng.standard_normal(n)


def observed(root: np.ndarray, coef: np.ndarray, penalties: list[float], index: int) -> np.ndarray:
    X, y = sample(np.random.default_rng([1, index]), 500, root, coef)
    b = kw.lasso_path(X, y, penalties=penalties, intercept=False, threads=1).coef
    zeta = 1 - np.count_nonzero(b, axis=1) / 500
    tau = np.sqrt(np.mean((y - b @ X.T) ** 2, axis=1)) / zeta
    return np.array([tau, zeta, np.linalg.norm(b - coef, axis=1)]).T


def theory() -> None:
    print("| Covariance | Penalty | tau | zeta | l2 error |\n|---|---|---|---|---|")
    rng, penalties = np.random.default_rng(0), [0.2, 0.1, 0.05]
    coef, loadings = sparse(rng, 1000, 80, 0.5), rng.standard_normal((1000, 5)) / np.sqrt(10)
    designs = {
        "Identity": np.eye(1000),
        "AR(1) 0.5": autoregressive(1000, 0.5),
        "5 factors": loadings @ loadings.T + np.eye(1000) / 2,
    }
    for name, covariance in designs.items():
        path = kw.lasso_theory(coef, covariance, n=500, noise_sd=1, penalty=penalties)
        root = np.linalg.cholesky(covariance)
        seen = Parallel(-1)(delayed(observed)(root, coef, penalties, i) for i in range(200))
        for t, row in zip(path, np.mean(seen, axis=0), strict=True):
            pairs = zip((t.tau, t.zeta, t.l2_error), row, strict=True)
            cells = " | ".join(f"{a:.3f} ({a / b - 1:+.1%})" for a, b in pairs)
            print(f"| {name} | {t.penalty} | {cells} |", flush=True)


def problem(setting: tuple, given: bool, index: int, rho: float = 0.5) -> tuple:
    (n, p, signals, size), rng = setting, np.random.default_rng([2, index])
    covariance, coef = autoregressive(p, rho), sparse(rng, p, signals, size)
    X, y = sample(rng, n, np.linalg.cholesky(covariance), coef)
    return coef, {"X": X, "y": y, "covariance": covariance if given else None, "threads": 1}


def covered(setting: tuple, given: bool, index: int) -> list[tuple[float, float]]:
    (coef, data), shares = problem(setting, given, index), []
    for method in METHODS:
        result = kw.debiased_lasso(**data, method=method)
        lower, upper = result.conf_int().T
        hit = (lower <= coef) & (coef <= upper)
        shares.append((hit.mean(), hit[coef != 0].mean()))
    return shares


def coverage() -> None:
    header("Rows, features", "Covariance", "Method", "All features", "The signals")
    for setting, given in product(SETTINGS, (True, False)):
        shares = Parallel(-1)(delayed(covered)(setting, given, i) for i in range(300))
        for method, own in zip(METHODS, np.mean(shares, axis=0), strict=True):
            line([f"{setting[0]}, {setting[1]}", "given" if given else "estimated", method, *own])


def mistakes(setting: tuple, given: bool, rho: float, index: int) -> list[tuple[float, float]]:
    coef, data = problem(setting, given, index, rho)
    d = kw.debiased_lasso(**data)
    rules = {"fwer": 0.05}, {"fdr": 0.1}, {"fdr": 0.1, "procedure": "bh"}
    found = [coef[d.select(**rule)] != 0 for rule in rules]
    found.append(coef[d.pvalues < 0.05 / len(coef)] != 0)
    errors = [np.sum(~hits) / max(1, len(hits)) for hits in found]
    errors[0], errors[3] = errors[0] > 0, errors[3] > 0
    return [(e, hits.sum() / max(1, setting[2])) for e, hits in zip(errors, found, strict=True)]


def selection() -> None:
    titles = "Holm 0.05", "Its power", "BY 0.1", "BH 0.1", "Bonferroni 0.05 on `dof`"
    header("Rows, features, signals, correlation", "Covariance", *titles)
    cases = [*product(SETTINGS, [0.5]), ((100, 200, 0, 0), 0.5), ((200, 200, 10, 1), 0.8)]
    for (setting, rho), given in product(cases, (True, False)):
        scores = np.array(
            Parallel(-1)(delayed(mistakes)(setting, given, rho, i) for i in range(400))
        )
        rates, errors = scores[..., 0].mean(axis=0), scores[..., 0].std(axis=0) / 20
        holm, *others = (f"{rate:.3f} ({se:.3f})" for rate, se in zip(rates, errors, strict=True))
        label, power = ", ".join(map(str, (*setting[:3], rho))), scores[:, 0, 1].mean()
        line([label, "given" if given else "estimated", holm, power, *others])


if __name__ == "__main__":
    for study in sys.argv[1:] or ["theory", "coverage", "selection"]:
        globals()[study]()
        print()
