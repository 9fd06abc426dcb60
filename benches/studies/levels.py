"""The step-up rule's power and worst FDR, the price of confirmation, and what another seed changes.

python benches/studies/levels.py [power] [search] [price] [seeds] [--trials N]
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from report import header, line

import knockwise as kw
from knockwise._simulation.synthetic import autoregressive_regression
from knockwise.designs import AR1, Blocks, Factors

LEVELS = 0.05, 0.1, 0.2, 0.3


def study(design: Any, trials: int, **options: Any) -> Any:
    options = {"shape": "linear", "reseed_every": 0, "rng": 13} | options
    return kw.simulate(design, trials=trials, **options).table


def power(trials: int) -> None:
    methods = {"Step-up": {}, "e-values": {"aggregate": "e_values"}, "One draw": {"draws": 1}}
    header("Signals (size)", *methods)
    for signals, size in (3, 5), (10, 4.5), (25, 4.5), (60, 4.5):
        options = {"signals": signals, "amplitude": size, "fdr": 0.1, "methods": methods}
        rows = study(AR1(400, 200, 0.5), 2 * trials, **options).itertuples()
        cells = (f"{row.power:.3f} ({row.power_se:.3f}), FDR {row.fdr:.3f}" for row in rows)
        line([f"{signals} ({size})", *cells])


def hard_settings() -> Iterator[tuple[str, Any, dict[str, Any]]]:
    small, plain = AR1(200, 40, 0.5), AR1(600, 300, 0)
    for signals in 0, 1, 5:
        yield f"{signals} of 40", small, {"signals": signals}
    yield "0 of 5", AR1(200, 5, 0), {"signals": 0}
    yield "0 of 100, n 2,000", AR1(2000, 100, 0), {"signals": 0}
    yield "0 of 100, blocks at 0.8", Blocks(200, 100, 0.8, 10), {"signals": 0}
    yield "20 of 300, factors, n 150", Factors(150, 300, 0.5), {"signals": 20}
    yield "40 of 300", plain, {"signals": 40}
    yield "150 of 300", plain, {"signals": 150}
    yield "100 of 500, n 1,000", AR1(1000, 500, 0), {"signals": 100}
    yield "100 of 500, n 1,000, Lasso", AR1(1000, 500, 0), {"signals": 100, "statistic": "lasso"}
    yield "60 of 300, signed maximum", plain, {"signals": 60, "statistic": "lasso_entry"}
    yield "20 of 200, in pairs", AR1(400, 200, 0.7), {"signals": 20, "groups": np.arange(200) // 2}
    informed = {"signals": lambda rng, size: size * (np.arange(200) < 80) * (rng.random(200) < 0.5)}
    yield "40 of 200, side information", AR1(400, 200, 0), informed | {"side_info": np.arange(200)}
    yield "0 of 40, side information", small, {"signals": 0, "side_info": np.arange(40)}
    yield "20 of 100, fixed-X", AR1(400, 100, 0), {"signals": 20, "knockoffs": kw.FixedXKnockoffs()}
    for family in "binomial", "poisson", "multinomial", "cox":
        for signals in 0, 10:
            own = {
                "signals": signals,
                "family": family,
                "amplitude": 6 if family == "poisson" else 14,
            }
            yield f"{signals} of 60, {family}", AR1(400, 60, 0.3), own
    for signals in 0, 3:
        for draws in 2, 3, 9, 10:
            yield f"{signals} of 40, {draws} draws", small, {"signals": signals, "draws": draws}
        for method in "sdp", "equi":
            own = {"signals": signals, "knockoffs": kw.GaussianKnockoffs(method=method)}
            yield f"{signals} of 40, {method}", small, own


def search(trials: int) -> None:
    """Without confirmation, which only removes selections. Short lists get more trials."""
    header("Signals", *(f"FDR {level}" for level in LEVELS))
    methods = {str(level): {"fdr": level} for level in LEVELS}
    for name, design, options in hard_settings():
        own = {"amplitude": 8, "signs": "positive", "confirm": False, "methods": methods} | options
        many = trials * (6 if design.p <= 40 else 2 if design.p <= 100 else 1)
        rows = study(design, many, **own).itertuples()
        line(
            [name, *(f"{row.fdr:.3f} ({row.fdr_se:.3f}){'!' * int(row.exceeded)}" for row in rows)]
        )


def carriers(rng: np.random.Generator) -> np.ndarray:
    return rng.permuted(np.tile(np.arange(400)[:, None] < 6, 50), axis=0)


def price(trials: int) -> None:
    """Power with a linear y, without confirmation and with it."""
    rates = {"PFER 1": {"pfer": 1}, "FWER 0.1": {"fwer": 0.1}, "FDR 0.1": {"fdr": 0.1}}
    methods = {
        f"{name} {on}": own | {"confirm": on} for name, own in rates.items() for on in (False, True)
    }
    header("Setting", *rates)
    for name, design, signals, size, family in (
        ("n 200, p 20", AR1(200, 20, 0.3), 5, 4, "gaussian"),
        ("n 200, p 100", AR1(200, 100, 0.5), 15, 6, "gaussian"),
        ("n 200, p 600", AR1(200, 600, 0.5), 12, 6, "gaussian"),
        ("n 400, p 200", AR1(400, 200, 0.5), 25, 4.5, "gaussian"),
        ("n 200, p 20, logistic", AR1(200, 20, 0.3), 5, 11, "binomial"),
        ("n 400, p 100, logistic", AR1(400, 100, 0.3), 15, 11, "binomial"),
        ("n 400, p 100, counts", AR1(400, 100, 0.3), 15, 4, "poisson"),
        ("n 400, p 100, three classes", AR1(400, 100, 0.3), 15, 12, "multinomial"),
        ("n 400, p 100, survival", AR1(400, 100, 0.3), 15, 5, "cox"),
        ("6 carriers in 400", carriers, 5, 8, "gaussian"),
        ("n 200, p 5", AR1(200, 5, 0.3), 2, 3, "gaussian"),
        ("n 30, p 8", AR1(30, 8, 0.3), 2, 8, "gaussian"),
        ("n 20, p 5", AR1(20, 5, 0.3), 2, 10, "gaussian"),
    ):
        found = study(
            design, trials, signals=signals, amplitude=size, family=family, methods=methods
        )
        line([name, *(f"{a:.3f}, {b:.3f}" for a, b in found.power.to_numpy().reshape(3, 2))])


def reseeded(index: int, rate: dict[str, float]) -> list[float]:
    data = autoregressive_regression(400, 200, 0.5, 25, 4.5, rng=index)
    first, second = (kw.select(data.X, data.y, **rate, rng=seed, threads=1) for seed in (1, 2))
    moved = {*first.names} ^ {*second.names}
    marks = {*first.borderline}
    return [not moved, len(first.names), len(moved), len(moved & marks), len(marks)]


def seeds(trials: int) -> None:
    header("Level", "Same list", "Selected", "Moved", "Of those, marked", "Marked")
    for rate in {"pfer": 1}, {"fdr": 0.1}, {"fwer": 0.1}:
        found = Parallel(-1)(delayed(reseeded)(index, rate) for index in range(trials))
        line([rate, *np.mean(found, axis=0)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["power", "search", "price", "seeds"])
    parser.add_argument("--trials", type=int, default=100)
    arguments = parser.parse_args()
    for name in arguments.studies:
        globals()[name](arguments.trials)
        print()
