"""Time and peak memory at large sizes, each case in a process of its own.

python benches/scaling.py [CASE ...]
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import knockwise as kw
from knockwise._simulation.synthetic import Regression, autoregressive_regression


def problem(n: int, p: int) -> Regression:
    return autoregressive_regression(n, p, 0.5, 60, 4.5, rng=2027)


def seconds(data: Regression, **options: Any) -> float:
    start = time.perf_counter()
    kw.select(data.X, data.y, rng=1, **options)
    return time.perf_counter() - start


def tall() -> str:
    costs = []
    for n in 2000, 100_000:
        data = problem(n, 1000)
        few, many = (min(seconds(data, draws=m, threads=1) for _ in range(2)) for m in (1, 301))
        costs.append((many - few) / 300)
    return (
        f"p 1,000, an extra draw on one thread: {costs[0] * 1e3:.0f} ms at n 2,000, "
        f"{costs[1] * 1e3:.0f} ms at n 100,000 "
        f"(ratio {costs[1] / costs[0]:.2f}; set-up {few:.1f} s)"
    )


def wide() -> str:
    return f"n 2,000, p 10,000: {seconds(problem(2000, 10_000)):.0f} s on all threads"


def least(job: Callable[..., object], *arguments: Any, **options: Any) -> float:
    return min(timeit.repeat(lambda: job(*arguments, **options), number=1, repeat=5))


def leave_one_out() -> str:
    data = problem(500, 1000)
    dof, loo = (
        least(kw.debiased_lasso, data.X, data.y, covariance=data.covariance, method=m, threads=1)
        for m in ("dof", "loo")
    )
    return f"n 500, p 1,000, one thread: dof {dof:.3f} s, loo {loo:.3f} s (ratio {loo / dof:.1f})"


def theory() -> str:
    data = problem(500, 1000)
    options = {"n": 500, "noise_sd": 1, "penalty": 0.05, "threads": 1}
    seconds = least(kw.lasso_theory, data.coef, data.covariance, **options)
    return f"The fixed point at p 1,000: {seconds:.2f} s on one thread"


def wide_intervals() -> str:
    data, start = problem(100, 5000), time.perf_counter()
    kw.debiased_lasso(data.X, data.y, method="loo")
    return f"n 100, p 5,000, loo, covariance estimated: {time.perf_counter() - start:.1f} s"


def statistics() -> str:
    data = problem(2000, 1000)
    model = kw.GaussianKnockoffs(data.covariance)
    lasso, slab, informed = (
        least(kw.select, data.X, data.y, knockoffs=model, rng=1, threads=1, **options)
        for options in ({"statistic": "lasso"}, {}, {"side_info": np.arange(1000)})
    )
    return (
        f"n 2,000, p 1,000, one thread: Lasso {lasso:.2f} s, spike-and-slab {slab:.2f} s "
        f"(ratio {slab / lasso:.1f}), with side information {informed:.2f} s"
    )


def adaptive() -> str:
    def inputs(p: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng(0)
        U = rng.random((p, columns))
        return rng.standard_normal(p) + 2.5 * (U[:, 0] < 0.1), U

    times = [f"900 statistics {least(kw.adaptive_filter, *inputs(900, 1)) * 1e3:.1f} ms"]
    for columns in 1, 2:
        once = timeit.timeit(partial(kw.adaptive_filter, *inputs(500_000, columns)), number=1)
        times.append(f"500,000 with {columns} column(s) {once:.1f} s")
    return f"The adaptive filter: {', '.join(times)}"


def survival_path() -> str:
    data, rng = problem(1000, 5000), np.random.default_rng(1)
    times, ends = rng.exponential(np.exp(-data.X @ data.coef)), rng.exponential(2, 1000)
    start = time.perf_counter()
    met = kw.lasso_path(data.X, (np.minimum(times, ends), times < ends)).converged.sum()
    return f"Cox's path, n 1,000, p 5,000: {time.perf_counter() - start:.1f} s, {met} converged"


def threads() -> str:
    """Three jobs on 1, 2, 4 and so on up to all the cores."""
    data, counts = problem(2000, 1000), [2**k for k in range(os.process_cpu_count().bit_length())]
    lines = [f"n 2,000, p 1,000, seconds on {counts} threads"]
    for job in kw.select, kw.debiased_lasso, kw.lasso_path:
        each = (f"{least(job, data.X, data.y, threads=count):.2f}" for count in counts)
        lines.append(f"{job.__name__} {', '.join(each)}")
    return "; ".join(lines)


def reading() -> str:
    data = problem(500, 10_000)
    with tempfile.TemporaryDirectory() as folder:
        header = ",".join([*(f"x{j}" for j in range(10_000)), "Y"])
        np.savetxt(
            f"{folder}/t.csv",
            np.column_stack([data.X, data.y]),
            "%.17g",
            ",",
            header=header,
            comments="",
        )
        read = timeit.repeat(partial(kw.read_table, f"{folder}/t.csv", "Y"), number=1, repeat=2)
    start = least(subprocess.run, [sys.executable, "-c", "import knockwise"])
    return f"A CSV of 500 x 10,000: {max(read):.1f} s. Starting Python and importing: {start:.2f} s"


CASES: dict[str, Callable[[], str]] = {
    case.__name__: case
    for case in (
        threads,
        statistics,
        tall,
        wide,
        adaptive,
        leave_one_out,
        theory,
        wide_intervals,
        survival_path,
        reading,
    )
}

if __name__ == "__main__":
    if len(sys.argv) == 2:
        result = CASES[sys.argv[1]]()
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        print(f"{result}; peak memory {memory:,.0f} MB, the data included")
    else:
        for name in sys.argv[1:] or CASES:
            subprocess.run([sys.executable, __file__, name], check=True)
