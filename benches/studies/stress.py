"""The default settings' error rates where our models are wrong.

python benches/studies/stress.py [--trials 200] [--only TEXT] [--data FOLDER]

FOLDER holds hiv/PI_LPV.txt and mice/*.bed. The slow mice get a quarter of the trials.
Signals have one sign, which is the harder case. A rate more than two standard errors above its
level gets a "!".
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from bed_reader import open_bed
from report import header, line
from scipy.stats import norm

import knockwise as kw

N, P = 400, 100
CHAIN, FACTORS = kw.designs.AR1(N, P, 0.5), kw.designs.Factors(N, P, 0.3)
RULES = {
    "PFER 1": ("pfer", {"pfer": 1}),
    "FWER 0.1": ("fwer", {"fwer": 0.1}),
    "2-FWER 0.1": ("kfwer", {"fwer": 0.1, "k": 2}),
    "FDR 0.1": ("fdr", {"fdr": 0.1}),
    "FDR 0.1, one draw": ("fdr", {"fdr": 0.1, "draws": 1}),
}
Generator = np.random.Generator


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


DESIGNS: dict[str, Any] = {
    "Gaussian": CHAIN,
    "Heavy tails, t(3) rows": lambda rng: CHAIN.sample(rng) / np.sqrt(rng.chisquare(3, (N, 1))),
    "Heavy tails, t(3) innovations": lambda rng: (
        rng.standard_t(3, (N, P)) @ np.linalg.cholesky(CHAIN.knockoffs().covariance).T
    ),
    "Lognormal": lambda rng: np.exp(CHAIN.sample(rng)),
    "Lognormal factors": lambda rng: np.exp(FACTORS.sample(rng)),
    "Skewed counts": counts,
    "Rare binary": lambda rng: (
        kw.designs.AR1(N, P, 0.7).sample(rng) > norm.isf(rng.uniform(0.01, 0.08, P))
    ),
    "Dense covariance, n 400": dense(N),
    "Dense covariance, n 120": dense(120),
    "Three populations": mixture,
    "Admixed genotypes": admixed,
}
#: Each with its amplitude.
RESPONSES: dict[str, tuple[Any, float]] = {
    "linear": ("gaussian", 5),
    "strong": ("gaussian", 25),
    "nonlinear": (
        lambda eta, rng: eta + np.maximum(eta, 0) ** 2 + rng.standard_normal(len(eta)),
        6,
    ),
    "heteroscedastic": (
        lambda eta, rng: eta + np.exp(eta / (2 * eta.std())) * rng.standard_normal(len(eta)),
        7,
    ),
    "curved without noise": (lambda eta, rng: eta + np.maximum(eta, 0) ** 2, 25),
    "logistic": ("binomial", 15),
    "counts": (lambda eta, rng: rng.poisson(np.exp(eta.clip(-6, 6))), 5),
}


def designs(folder: Path | None) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    yield from ((name, design, {}) for name, design in DESIGNS.items())
    if folder is not None:
        yield "HIV mutations", kw.read_table(folder / "hiv" / "PI_LPV.txt").drop(columns="Y"), {}
        calls = open_bed(next((folder / "mice").glob("*.bed"))).read()[:, :300]
        yield (
            "Mouse SNPs in groups",
            np.where(np.isnan(calls), np.nanmean(calls, axis=0), calls),
            {"groups": "auto"},
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=150)
    parser.add_argument("--only", default="", help="run the rows whose name holds this text")
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    header("X, y", *RULES, "Power at PFER 1", "Warned")
    methods = {name: options for name, (_, options) in RULES.items()}
    for name, design, options in designs(arguments.data):
        X = design(np.random.default_rng(0)) if callable(design) else design
        X = X.sample(0) if isinstance(X, kw.designs.Design) else X
        warned = "yes" if kw.select(X, np.arange(len(X)) / 7, draws=1).guarantee.check else "no"
        for kind, (family, amplitude) in RESPONSES.items():
            if arguments.only not in f"{name}, {kind}":
                continue
            study = kw.simulate(
                design,
                signals=20,
                amplitude=amplitude,
                signs="positive",
                family=family,
                methods=methods,
                trials=arguments.trials // (4 if "Mouse" in name else 1),
                reseed_every=0,
                rng=8,
                **options,
            )
            rows = zip(RULES.values(), study.table.to_dict("records"), strict=True)
            cells = [f"{r[m]:.3f} ({r[f'{m}_se']:.3f}){'!' * r['exceeded']}" for (m, _), r in rows]
            failed = [note for note in study.notes if " failed in " in note][:1]
            line([f"{name}, {kind}", *cells, f"{study.table.power[0]:.2f}", warned, *failed])


if __name__ == "__main__":
    main()
