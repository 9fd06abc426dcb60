"""Every public function and command, on inputs of many shapes: time, memory and a second core.

python benches/everything.py [TEXT ...] runs the jobs whose name holds any TEXT, each in a new
process. A function is timed after a first call on a tiny input, a command with its start-up.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge

import knockwise as kw
from knockwise._simulation.synthetic import respond

#: Rows, features and their correlation.
SHAPES = {
    "tiny": (50, 10, 0.4),
    "usual": (1000, 500, 0.4),
    "tall": (200_000, 200, 0.4),
    "wide": (100, 20_000, 0.4),
    "correlation 0.95": (1000, 500, 0.95),
    "rare binary": (1000, 500, 0.6),
    "ten times": (10_000, 5000, 0.4),
    "expression": (71, 4088, 0),
    "near-singular": (1000, 500, 0.9995),
    "copied rows": (1000, 500, 0.4),
    "genotypes": (1000, 500, 0),
}


def problem(shape: str, family: str) -> tuple[np.ndarray, Any]:
    (n, p, rho), rng = SHAPES[shape], np.random.default_rng(8)
    design = kw.designs.Genotypes(n, p) if shape == "genotypes" else kw.designs.AR1(n, p, rho)
    X = 1.0 * (design.sample(rng) > 2) if shape == "rare binary" else design.sample(rng)
    if shape == "expression":  # Five broad factors, and 40 modules of about 200 genes.
        loadings = rng.standard_normal((40, p)) * (rng.random((40, p)) < 0.05)
        X = (
            kw.designs.Factors(n, p, 0.5).sample(rng)
            + 0.8 * rng.standard_normal((n, 40)) @ loadings
        )
    signals = X[:, rng.choice(p, max(3, min(p // 20, n // 20)), replace=False)]
    signs = rng.choice([-6, 6], signals.shape[1]) / np.sqrt(n)
    y = respond((signals - signals.mean(axis=0)) / signals.std(axis=0) * signs, family, rng)
    rows = rng.integers(0, n, 20 * n) if shape == "copied rows" else slice(None)
    return X[rows], y[rows]


def selecting(**options: Any) -> Callable[..., Any]:
    def job(X: np.ndarray, y: Any, threads: int) -> Any:
        own = {
            k: v(X) if k in ("groups", "covariates", "side_info") and callable(v) else v
            for k, v in options.items()
        }
        return kw.select(X, y, **own, rng=0, threads=threads)

    return job


def theory(X: np.ndarray, y: Any, threads: int) -> Any:
    n, p = X.shape
    covariance = kw.designs.AR1(n, p, 0.4).knockoffs().covariance
    return kw.lasso_theory(
        0.2 * (np.arange(p) % 20 == 0), covariance, n=n, noise_sd=1, threads=threads
    )


def filtering(X: np.ndarray, y: Any, threads: int) -> Any:
    W = np.diff(np.abs(y @ X))
    return kw.knockoff_filter(W), kw.adaptive_filter(W, np.arange(len(W)))


EVERY = [shape for shape in SHAPES if shape != "genotypes"]
#: Each with its shapes, and the family of its y.
JOBS: dict[str, tuple[Callable[..., Any], list[str], str]] = {
    "select": (selecting(), EVERY, "gaussian"),
    **{
        f"select {f}": (selecting(), ["usual", "tall", "wide"], f)
        for f in ("binomial", "poisson", "multinomial", "cox")
    },
    **{
        f"select {s}": (selecting(statistic=s), ["usual", "wide", "correlation 0.95"], "gaussian")
        for s in ("lasso", "lasso_cv", "lasso_entry")
    },
    "select Ridge": (selecting(statistic=Ridge()), ["usual"], "gaussian"),
    "select groups of 10": (
        selecting(groups=lambda X: np.arange(X.shape[1]) // 10),
        ["usual", "wide"],
        "gaussian",
    ),
    "select groups auto": (selecting(groups="auto"), ["correlation 0.95", "wide"], "gaussian"),
    "select 20 covariates": (
        selecting(covariates=lambda X: np.sin(X[:, :20] + X[:, -20:]) if X.shape[1] > 20 else None),
        ["usual", "tall", "wide"],
        "gaussian",
    ),
    "select side information": (
        selecting(side_info=lambda X: np.arange(X.shape[1])),
        ["usual", "wide"],
        "gaussian",
    ),
    "select fixed-X": (selecting(knockoffs=kw.FixedXKnockoffs()), ["tall"], "gaussian"),
    "select HMM": (selecting(knockoffs=kw.HMMKnockoffs()), ["genotypes"], "gaussian"),
    "KnockoffSelector": (
        lambda X, y, threads: kw.KnockoffSelector(random_state=0, threads=threads).fit_transform(
            X, y
        ),
        ["tiny", "usual", "tall"],
        "gaussian",
    ),
    "GaussianKnockoffs": (
        lambda X, y, threads: (
            kw.GaussianKnockoffs().fit(X, threads=threads).sample(X, threads=threads)
        ),
        ["usual", "tall"],
        "gaussian",
    ),
    "stability_selection": (kw.stability_selection, EVERY, "gaussian"),
    "lasso_path": (kw.lasso_path, EVERY, "gaussian"),
    **{
        f"lasso_path {f}": (partial(kw.lasso_path, family=f), ["usual"], f)
        for f in ("binomial", "poisson", "multinomial", "cox")
    },
    "debiased_lasso": (kw.debiased_lasso, EVERY, "gaussian"),
    **{
        f"debiased_lasso {f}": (
            partial(kw.debiased_lasso, family=f),
            ["usual", "tall", "expression"],
            f,
        )
        for f in ("binomial", "cox")
    },
    **{
        f"select and effects {f}": (
            lambda X, y, threads: selecting()(X, y, threads).effects(),
            ["usual", "tall", "expression"],
            f,
        )
        for f in ("gaussian", "binomial")
    },
    "leave_one_out_test": (
        kw.leave_one_out_test,
        [shape for shape in EVERY if shape != "ten times"],
        "gaussian",
    ),
    "lasso_theory": (theory, ["usual"], "gaussian"),
    "filters": (filtering, ["usual", "wide"], "gaussian"),
    "simulate, 8 trials": (
        lambda X, y, threads: kw.simulate(X, amplitude=5, trials=8, threads=threads),
        ["tiny", "usual"],
        "gaussian",
    ),
}
COMMANDS = {
    "knockwise select": (["select", "--target", "Y"], ["tiny", "usual", "tall", "wide"]),
    "knockwise select --report": (["select", "--target", "Y", "--report", "page.html"], ["usual"]),
    "knockwise infer": (["infer", "--target", "Y"], ["usual"]),
}


def measure(name: str, shape: str, threads: int) -> tuple[float, int]:
    """Seconds, and peak kilobytes."""
    if name in JOBS:
        job, _, family = JOBS[name]
        small = problem("genotypes" if shape == "genotypes" else "tiny", family)
        job(small[0][:50, :10], small[1][:50], threads=threads)
        data, start = problem(shape, family), time.perf_counter()
        job(*data, threads=threads)
        return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    X, y = problem(shape, "gaussian")
    with tempfile.TemporaryDirectory() as folder:
        header = ",".join([*(f"x{j}" for j in range(X.shape[1])), "Y"])
        np.savetxt(
            Path(folder, "t.csv"), np.column_stack([X, y]), "%.5g", ",", header=header, comments=""
        )
        command = [
            sys.executable,
            "-m",
            "knockwise",
            *COMMANDS[name][0],
            "t.csv",
            "--threads",
            str(threads),
        ]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss


def main(wanted: list[str]) -> None:
    print("| Job | Input | Two threads | Gain from the second | Memory |\n|---|---|---|---|---|")
    for name, (_, shapes, *_) in (JOBS | COMMANDS).items():
        for shape in shapes:
            if wanted and not any(text in f"{name}, {shape}" for text in wanted):
                continue
            runs = [[sys.executable, __file__, "--one", name, shape, threads] for threads in "12"]
            (one, _), (two, peak) = (
                map(float, subprocess.check_output(run).split()) for run in runs
            )
            print(
                f"| {name} | {shape} | {two:.3g} s | {one / two:.1f}x | {peak / 1e3:,.0f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(*measure(sys.argv[2], sys.argv[3], int(sys.argv[4])))
    else:
        main(sys.argv[1:])
