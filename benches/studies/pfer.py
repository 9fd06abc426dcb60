"""Derandomized knockoffs against one draw at PFER 1, and the condition that the bound rests on."""

import time

import numpy as np
from joblib import Parallel, delayed
from report import save, scores
from scipy.stats import beta

import knockwise as kw
from knockwise._report.figures import COLOURS, new_figure

DESIGN, SIGNALS, DRAWS = kw.designs.AR1(200, 100, 0.2), 30, 31


def null_frequencies(index: int) -> np.ndarray:
    """With the same signals in every trial, of amplitude 6."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng([7, index])
    coef = fixed.permutation(np.arange(100) < SIGNALS) * fixed.choice([-6, 6], 100) / np.sqrt(200)
    X = DESIGN.sample(rng)
    y = X @ coef + rng.standard_normal(200)
    return kw.select(X, y, knockoffs=DESIGN.knockoffs(), rng=rng, threads=1).frequency[coef == 0]


def condition() -> None:
    shares = np.array(Parallel(-1)(map(delayed(null_frequencies), range(1000))))
    kept, mean = np.sum(shares >= 0.5, axis=0), shares.mean(axis=0)
    ratio, order = kept / 1000 / mean, np.argsort(kept / mean)
    # Clopper and Pearson's interval for the numerator, whose error is by far the larger.
    ends = (
        np.nan_to_num([beta.ppf(0.025, kept, 1001 - kept), beta.ppf(0.975, kept + 1, 1000 - kept)])
        / mean
    )
    figure = new_figure(11, 3)
    ratios, histogram, gammas = figure.subplots(1, 3)
    ratios.errorbar(
        range(70),
        ratio[order],
        np.abs(ends - ratio)[:, order],
        fmt=".",
        color=COLOURS[0],
        elinewidth=0.5,
    )
    ratios.axhline(1, color="black", linestyle=":")
    ratios.set(xlabel="Nulls, in order", ylabel="P(frequency >= 1/2) / E[frequency]")
    counts = np.bincount(np.rint(shares * DRAWS).astype(int).ravel(), minlength=DRAWS + 1)
    histogram.bar(range(1, DRAWS + 1), counts[1:], color=COLOURS[0], log=True)
    histogram.set(xlabel="Draws that picked a null, if any", ylabel="Nulls, pooled")
    draws = range(2, 101)
    gammas.plot(draws, [kw.bounds.gamma(m, 0.5) for m in draws], ".", color=COLOURS[0])
    gammas.set(xlabel="Draws M", ylabel="Monotone gamma at 1/2")
    save(figure, "pfer-condition")
    print(
        f"Pooled ratio {kept.sum() / shares.sum():.3f}; by null from {ratio.min():.2f} to "
        f"{ratio.max():.2f}; {np.sum(ends[0] > 1)} of 70 intervals lie above 1. "
        f"Nulls by draws: {counts.tolist()}"
    )


if __name__ == "__main__":
    start, methods = time.perf_counter(), {"Derandomized": {}, "One draw": {"draws": 1}}
    study = kw.simulate(
        DESIGN,
        signals=SIGNALS,
        amplitude=range(3, 9),
        methods=methods,
        knockoffs="true",
        trials=200,
        rng=2,
    )
    print(f"1,200 trials took {time.perf_counter() - start:.1f} s.")
    scores(study.table, ["power", "pfer", "stability"])
    save(study.plot(metrics=["power", "pfer", "stability"]), "pfer")
    condition()
