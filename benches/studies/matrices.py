"""Made-up and real matrices that are far from Gaussian."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from bed_reader import open_bed
from scipy.ndimage import gaussian_filter
from scipy.stats import norm
from sklearn import datasets

import knockwise as kw

N, P = 400, 100
CHAIN, FACTORS = kw.designs.AR1(N, P, 0.5), kw.designs.Factors(N, P, 0.3)
Generator = np.random.Generator


class Matrix(NamedTuple):
    name: str
    #: A table, or a function of a Generator.
    design: Any
    #: How many signals to plant for a linear y. A curve gets at most four.
    signals: int = 20
    groups: Any = None
    #: Its trials are divided by this.
    cost: int = 1

    def sample(self) -> Any:
        rng = np.random.default_rng(0)
        return self.design(rng) if callable(self.design) else self.design


def dense(n: int) -> Callable[[Generator], np.ndarray]:
    """Each trial has a new covariance, with no structure at all."""
    return lambda rng: rng.standard_normal((n, 130)) @ rng.standard_normal((130, P))


def counts(rng: Generator) -> np.ndarray:
    """As in sequencing: each row has a depth, and the means vary widely."""
    return rng.poisson(np.exp(CHAIN.sample(rng) + rng.normal(0, 0.4, (N, 1)) + rng.normal(1, 1, P)))


def mixture(rng: Generator) -> np.ndarray:
    """Three populations, each with its own means, spreads and correlation."""
    parts = [
        kw.designs.AR1(n, P, rho).sample(rng) for n, rho in ((200, 0.2), (140, 0.8), (60, 0.5))
    ]
    return np.vstack([x * np.exp(rng.normal(0, 0.3, P)) + rng.normal(0, 1, P) for x in parts])


def admixed(rng: Generator) -> np.ndarray:
    shares = rng.dirichlet([0.3] * 3, N)
    return rng.binomial(2, shares @ rng.beta(0.8, 1.5, (3, P)))


def rare(rng: Generator) -> np.ndarray:
    return kw.designs.AR1(N, P, 0.7).sample(rng) > norm.isf(rng.uniform(0.01, 0.08, P))


def images(rng: Generator) -> np.ndarray:
    """Smoothed noise on 8 by 8 pixels, clipped as ink is."""
    smooth = gaussian_filter(rng.standard_normal((1000, 8, 8)), (0, 0.8, 0.8)).reshape(1000, 64)
    return np.clip(smooth / smooth.std(axis=0), 0, 1.5)


def survey(rng: Generator) -> np.ndarray:
    """Eleven positive measurements that are curved functions of each other, as a body's are."""
    age, (build, fat, *noise) = rng.uniform(18, 80, 1500), rng.standard_normal((12, 1500))
    height = 170 + 9 * build
    mass = np.exp(3.2 + 0.22 * fat - ((age - 55) / 90) ** 2)
    weight = mass * (height / 100) ** 2
    sugar = 80 + np.exp(2 + 0.5 * fat + age / 90 + 0.6 * noise[0])
    total = 120 + 2.6 * age - 0.022 * age**2 + 30 * noise[1].clip(-3, 3)
    good = np.exp(3.95 - 0.12 * fat + 0.22 * noise[2])
    fats = total / good * np.exp(3.3 + 0.3 * noise[3])
    waist, pressure = 140 * np.sqrt(weight / height), 100 + age**2 / 200 + mass / 2
    measured = [mass, waist, pressure, 3 + sugar / 40]
    blurred = [x * np.exp(0.05 * e) for x, e in zip(measured, noise[4:], strict=False)]
    return np.column_stack([age, height, weight, sugar, total, good, fats, *blurred])


def matrices(folder: Path | None) -> Iterator[Matrix]:
    root = np.linalg.cholesky(CHAIN.knockoffs().covariance).T
    yield Matrix("Gaussian", CHAIN.sample)
    yield Matrix("t(3) rows", lambda rng: CHAIN.sample(rng) / np.sqrt(rng.chisquare(3, (N, 1))))
    yield Matrix("t(3) innovations", lambda rng: rng.standard_t(3, (N, P)) @ root)
    yield Matrix("Lognormal", lambda rng: np.exp(CHAIN.sample(rng)))
    yield Matrix("Lognormal factors", lambda rng: np.exp(FACTORS.sample(rng)))
    yield Matrix("Skewed counts", counts)
    yield Matrix("Rare binary", rare)
    yield Matrix("Dense covariance, n 400", dense(N))
    yield Matrix("Dense covariance, n 120", dense(120))
    yield Matrix("Three populations", mixture)
    yield Matrix("Admixed genotypes", admixed)
    yield Matrix("Smoothed noise", images, 12)
    yield Matrix("Body measurements", survey, 2)
    yield Matrix("Digits", datasets.load_digits().data, 12, cost=2)
    yield Matrix("Wine", datasets.load_wine().data, 4)
    yield Matrix("Diabetes", datasets.load_diabetes(scaled=False).data, 2)
    if folder is None:
        return
    for name, signals in ("lung", 2), ("pbc", 4):
        table = kw.read_table(folder / "clinical" / f"{name}.csv").select_dtypes("number")
        table = table.drop(columns=["id", "time", "status"], errors="ignore").dropna()
        yield Matrix(f"Clinical, {name}", table, signals)
    genera = kw.read_table(folder / "microbiome" / "crohn.csv").drop(columns="y")
    yield Matrix("Microbiome counts", genera.select_dtypes("number"), 10)
    hiv = kw.read_table(folder / "hiv" / "PI_LPV.txt").drop(columns="Y")
    yield Matrix("HIV mutations", hiv, cost=3)
    calls = open_bed(next((folder / "mice").glob("*.bed"))).read()[:, :300]
    filled = np.where(np.isnan(calls), np.nanmean(calls, axis=0), calls)
    yield Matrix("Mouse SNPs in groups", filled, groups="auto", cost=4)
