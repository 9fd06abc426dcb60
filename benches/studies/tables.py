"""Error rates and power on tables with the faults of real ones, beside the clean table's power.

python benches/studies/tables.py [--trials 100] [--only REGEX] [--data FOLDER]

FOLDER holds clinical/pbcseq.csv and microbiome/crohn.csv. A rate more than two standard errors
above its level gets a "!", and fails the run.
"""

import argparse
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from report import header, line
from scipy.signal import lfilter

import knockwise as kw
from knockwise._simulation.synthetic import respond
from knockwise.designs import AR1

Generator = np.random.Generator


class Case(NamedTuple):
    X: Any
    y: Any
    signals: np.ndarray
    options: dict[str, Any]
    #: The arguments of `select` on the table without the fault, if there is one.
    clean: dict[str, Any] | None = None


def planted(X: Any, count: int, size: float, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Returns the signals, and their terms."""
    where = rng.choice(X.shape[1], count, replace=False)
    own = np.asarray(X)[:, where]
    return where, size * (own - own.mean(axis=0)) / own.std(axis=0)


def missing(rng: Generator, how: str, n: int = 800, p: int = 40, size: float = 0.5) -> Case:
    X = AR1(n, p, 0.7).sample(rng)
    where, terms = planted(X, 8, size, rng)
    y, gaps = respond(terms, "binomial" if how == "binary" else "gaussian", rng), rng.random((n, p))
    if how == "by a column":
        gaps = np.column_stack([np.ones(n), gaps[:, 1:] / (1 + np.tanh(X[:, :1]))])
    return Case(np.where(gaps < 0.2, np.nan, X), y, where, {}, {"X": X, "y": y})


def missing_text(rng: Generator) -> Case:
    X = pd.DataFrame(AR1(600, 30, 0.7).sample(rng))
    level, age = np.digitize(X[10], [-0.5, 0.5]), X[20] + 0.5 * rng.standard_normal(600)
    y = np.array([0, 2, 1])[level] + age + 0.4 * X[3] + rng.standard_normal(600)
    X[10], X["age"] = np.array(list("abc"))[level], age
    options = {"covariates": ["age"]}
    return Case(
        X.mask(rng.random(X.shape) < 0.2), y, np.array([3, 10]), options, {"X": X, "y": y} | options
    )


def missing_calls(rng: Generator) -> Case:
    design = kw.designs.Genotypes(800, 60)
    X = design.sample(rng).astype(float)
    where, terms = planted(X, 5, 0.7, rng)
    y, options = respond(terms, "gaussian", rng), {"knockoffs": design.knockoffs()}
    return Case(
        np.where(rng.random(X.shape) < 0.2, np.nan, X),
        y,
        where,
        options,
        {"X": X, "y": y} | options,
    )


def confounded(rng: Generator, family: str) -> Case:
    X, age, batch = AR1(500, 60, 0.3).sample(rng), rng.uniform(20, 80, 500), rng.integers(1, 9, 500)
    where, terms = planted(X, 10, 0.25 if family == "gaussian" else 0.6, rng)
    hidden = np.column_stack([((age - 50) / 18) ** 2, rng.standard_normal(9)[batch]])
    shifted = X + hidden @ (rng.standard_normal((2, 60)) * (rng.random((2, 60)) < 0.3))
    y = respond(np.hstack([terms, hidden - hidden.mean(axis=0)]), family, rng)
    clean = {"X": shifted, "y": y, "covariates": hidden}
    return Case(shifted, y, where, {"covariates": np.column_stack([age, batch])}, clean)


def clustered(rng: Generator, family: str, visits: Any = None, count: int = 100) -> Case:
    """The clean table has independent noise of the same variance."""
    if visits is None:
        ids = rng.integers(0, count, 800)
        X = AR1(count, 40, 0.3).sample(rng)[ids] + AR1(800, 40, 0.3).sample(rng)
    else:
        ids, X = pd.factorize(visits.id)[0], visits.drop(columns="id").to_numpy(float)
    size = {"gaussian": 0.3, "poisson": 0.25, "cox": 0.35}.get(family, 0.7)
    where, terms = planted(X, 3 if visits is not None else 9, size, rng)
    effects = rng.standard_normal((3, ids.max() + 1))
    shared, own = effects.T[ids], rng.standard_normal((len(X), 3))
    scale = 1.2 if family == "multinomial" else 0.7
    y, plain = (respond(np.hstack([terms, scale * noise]), family, rng) for noise in (shared, own))
    table, options = pd.DataFrame(X).assign(id=ids), {"family": family}
    return Case(table, y, where, options, {"X": X, "y": plain} | options)


def copied(rng: Generator, how: str) -> Case:
    X = AR1(300, 60, 0.3).sample(rng)
    where, terms = planted(X, 8, 0.3 if how == "bootstrap" else 0.8, rng)
    y = respond(terms, "gaussian", rng)
    rows = rng.integers(0, 300, 600)
    if how == "oversampling":
        y = y > np.quantile(y, 0.8)
        rows = np.append(np.arange(300), rng.choice(np.flatnonzero(y), 180))
    once = np.unique(rows)
    return Case(X[rows], y[rows], where, {}, {"X": X[once], "y": y[once]})


def series(rng: Generator, family: str, lags: list[float]) -> Case:
    """The filter has the weight `lags[0]` on its last value, and the others on its inputs."""

    def smooth(values: np.ndarray) -> np.ndarray:
        own = lfilter(lags[1:] or [1], [1, -lags[0]], values, axis=0)
        return own / own.std(axis=0)

    white, noise = AR1(600, 40, 0.3).sample(rng), rng.standard_normal((600, 1))
    where, terms = planted(X := smooth(white), 8, 0.3, rng)
    y, plain = (
        terms.sum(axis=1) + smooth(noise)[:, 0],
        0.3 * white[:, where].sum(axis=1) + noise[:, 0],
    )
    y, plain = (y > 0, plain > 0) if family == "binomial" else (y, plain)
    return Case(X, y, where, {}, {"X": white, "y": plain})


def shares(rng: Generator, counts: np.ndarray, form: str) -> Case:
    logs = np.log(counts)
    where = rng.choice(counts.shape[1], 6, replace=False)
    eta = logs[:, where] @ np.array([1, 1, 1, -1, -1, -1])
    y = eta / eta.std() + rng.standard_normal(len(eta))
    X = {
        "shares": counts / counts.sum(axis=1, keepdims=True),
        "centred log-ratios": logs - logs.mean(axis=1, keepdims=True),
        "counts": counts,
    }[form]
    return Case(X, y, where, {})


def rare(rng: Generator) -> Case:
    """The rows that alone have some value or level also have a wild y."""
    X = pd.DataFrame(AR1(400, 30, 0.3).sample(rng))
    where, terms = planted(X, 6, 0.3, rng)
    y = respond(terms, "gaussian", rng)
    clean, wild = {"X": X, "y": y}, np.arange(400) // 2
    extra = {f"rare {k}": 1.0 * (wild == k) for k in range(4)}
    extra["text"] = np.where((wild < 5) & (wild > 0), wild.astype(str), rng.choice(["a", "b"], 400))
    return Case(
        X.assign(**extra), y + 6 * np.append([1, 1, -1, -1] * 2, np.zeros(392)), where, {}, clean
    )


def ordinal(rng: Generator) -> Case:
    where, terms = planted(X := AR1(400, 60, 0.3).sample(rng), 10, 0.45, rng)
    y = respond(terms, "ordinal", rng)
    return Case(X, y, where, {}, {"X": X, "y": y, "family": "multinomial"})


def mismatched(rng: Generator, rho: float) -> Case:
    where, terms = planted(X := AR1(400, 60, 0.6).sample(rng), 10, 0.5, rng)
    y, wrong = respond(terms, "gaussian", rng), AR1(400, 60, rho).knockoffs()
    return Case(X, y, where, {"knockoffs": wrong}, {"X": X, "y": y})


def cases(folder: Path | None) -> Iterator[tuple[str, Callable[[Generator], Case]]]:
    families = "gaussian", "binomial", "poisson", "ordinal", "multinomial", "cox"
    for how in "at random", "by a column", "binary":
        yield f"20% missing, {how}", partial(missing, how=how)
    yield "20% missing, n 200, p 300", partial(missing, how="", n=200, p=300, size=1)
    yield "20% missing, n 200, p 2,600", partial(missing, how="", n=200, p=2600, size=1)
    yield "20% missing, text and a covariate", missing_text
    yield "20% missing, genotypes", missing_calls
    for family in "gaussian", "binomial", "cox":
        yield f"Curved covariates, {family}", partial(confounded, family=family)
    for family in families:
        yield f"100 clusters, {family}", partial(clustered, family=family)
    for family in "gaussian", "cox":
        yield f"8 clusters, {family}", partial(clustered, family=family, count=8)
    for how in "bootstrap", "oversampling":
        yield f"Copies, {how}", partial(copied, how=how)
    for family in "gaussian", "binomial":
        yield f"Series, AR(1) 0.8, {family}", partial(series, family=family, lags=[0.8])
    yield "Series, ARMA(1, 2)", partial(series, family="gaussian", lags=[0.9, 1, 0.5, 0.3])
    yield "Series, random walks", partial(series, family="gaussian", lags=[1])
    yield "Rare values", rare
    yield "A score, beside unordered classes", ordinal
    for rho in 0.5, 0.55, 0.65:
        yield f"Covariance AR(1) {rho} for 0.6", partial(mismatched, rho=rho)
    if folder is None:
        return
    visits = kw.read_table(folder / "clinical" / "pbcseq.csv").select_dtypes("number")
    visits = visits.drop(columns=["chol", "futime", "status"]).dropna()
    for family in families:
        yield f"Real visits, {family}", partial(clustered, family=family, visits=visits)
    counts = kw.read_table(folder / "microbiome" / "crohn.csv").drop(columns="y").to_numpy(float)
    for form in "shares", "centred log-ratios", "counts":
        yield f"Microbiome, {form}", partial(shares, counts=counts, form=form)


def trial(make: Callable[[Generator], Case], index: int) -> list[float]:
    case = make(np.random.default_rng([14, index]))
    run = kw.select(case.X, case.y, fdr=0.1, rng=index, threads=1, **case.options)
    once, any_, share = (
        ~np.isin(run.at(**rate).selected, case.signals)
        for rate in ({"pfer": 1}, {"fwer": 0.1}, {"fdr": 0.1})
    )
    clean = np.nan
    if case.clean is not None:
        clean = np.isin(case.signals, kw.select(**case.clean, rng=index, threads=1).selected).mean()
    power = np.sum(~once) / len(case.signals)
    return [once.sum(), any_.any(), share.sum() / max(len(share), 1), power, clean]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--only", default="", help="run the rows whose name matches")
    parser.add_argument("--data", type=Path)
    arguments, failed = parser.parse_args(), False
    header("Table", "PFER 1", "FWER 0.1", "FDR 0.1", "Power at PFER 1", "Of the clean table")
    for name, make in cases(arguments.data):
        if re.search(arguments.only, name):
            trials = arguments.trials // (4 if "2,600" in name else 1)
            scores = np.array(Parallel(-1)(delayed(trial)(make, i) for i in range(trials)))
            means, errors = scores.mean(axis=0), scores.std(axis=0)[:3] / np.sqrt(trials)
            over = means[:3] > np.array([1, 0.1, 0.1]) + 2 * errors
            rates = zip(means, errors, over, strict=False)
            line(
                [
                    name,
                    *(f"{m:.2f} ({e:.2f}){'!' * int(o)}" for m, e, o in rates),
                    *(f"{m:.2f}" for m in means[3:]),
                ]
            )
            failed |= over.any()
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
