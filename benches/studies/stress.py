"""The default settings' error rates where our models are wrong.

python benches/studies/stress.py [--trials 100] [--only REGEX] [--data FOLDER] [--no-confirm]

FOLDER holds hiv/PI_LPV.txt, mice/*.bed, clinical/*.csv and microbiome/crohn.csv. Signals have one
sign, which is the harder case. A rate more than two standard errors above its level gets a "!",
and fails the run.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matrices import Generator, Matrix, matrices
from report import header, line

import knockwise as kw

RULES = {
    "PFER 1": ("pfer", {"pfer": 1}),
    "FWER 0.1": ("fwer", {"fwer": 0.1}),
    "2-FWER 0.1": ("kfwer", {"fwer": 0.1, "k": 2}),
    "FDR 0.1": ("fdr", {"fdr": 0.1}),
    "FDR 0.1, one draw": ("fdr", {"fdr": 0.1, "draws": 1}),
}


def normal(eta: np.ndarray, rng: Generator) -> np.ndarray:
    return rng.standard_normal(len(eta))


def bent(eta: np.ndarray) -> np.ndarray:
    return eta + np.maximum(eta, 0) ** 2


#: Each with its amplitude.
RESPONSES: dict[str, tuple[Any, float]] = {
    "linear": ("gaussian", 5),
    "strong": ("gaussian", 25),
    "nonlinear": (lambda eta, rng: bent(eta) + normal(eta, rng), 6),
    "curved without noise": (lambda eta, rng: bent(eta), 25),
    "heteroscedastic": (lambda eta, rng: eta + np.exp(eta / (2 * eta.std())) * normal(eta, rng), 7),
    "zero-inflated noise": (
        lambda eta, rng: eta + (rng.random(len(eta)) < 0.05) * rng.exponential(3, len(eta)),
        3,
    ),
    "lognormal noise": (lambda eta, rng: eta + np.exp(normal(eta, rng)), 5),
    "logistic": ("binomial", 15),
    "counts": (lambda eta, rng: rng.poisson(np.exp(eta.clip(-6, 6))), 5),
}


def explaining(share: float) -> Any:
    """A family whose signals explain this share of y's variance."""
    return lambda eta, rng: share**0.5 * eta / eta.std() + (1 - share) ** 0.5 * normal(eta, rng)


def responses(matrix: Matrix) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, (family, amplitude) in RESPONSES.items():
        yield name, {"signals": matrix.signals, "family": family, "amplitude": amplitude}
    few, rows = min(matrix.signals, 4), len(matrix.sample())
    for shape in "ratios", "products", "squares", "thresholds", "saturation":
        for share in 0.5, 0.9, 1:
            own = {"signals": few, "shape": shape, "family": explaining(share), "amplitude": 5}
            yield f"{shape}, R2 {share}", own
    for family in "binomial", "multinomial", "cox":
        own = {"signals": few, "shape": "curved", "family": family}
        yield f"curved, {family}", own | {"amplitude": 2 * (rows / few) ** 0.5}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--only", default="", help="run the rows whose name matches")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--confirm", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--seed", type=int, default=8)
    arguments = parser.parse_args()
    header("X, y", *RULES, "Power at PFER 1", "At FWER 0.1", "At FDR 0.1")
    methods, failed = {name: options for name, (_, options) in RULES.items()}, False
    for matrix in matrices(arguments.data):
        for kind, options in responses(matrix):
            if not re.search(arguments.only, name := f"{matrix.name}, {kind}"):
                continue
            study = kw.simulate(
                matrix.design,
                **{"shape": "linear"} | options,
                signs="positive",
                methods=methods,
                groups=matrix.groups,
                confirm=arguments.confirm,
                trials=arguments.trials // matrix.cost,
                reseed_every=0,
                rng=arguments.seed,
            )
            table, errors = study.table, [note for note in study.notes if " failed in " in note]
            rows = zip(
                RULES.values(), table.fillna({"exceeded": True}).to_dict("records"), strict=True
            )
            cells = [f"{r[m]:.3f} ({r[f'{m}_se']:.3f}){'!' * r['exceeded']}" for (m, _), r in rows]
            line([name, *cells, *table.power[[0, 1, 3]], *errors[:1]])
            failed |= bool(errors) or table.exceeded.any()
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
