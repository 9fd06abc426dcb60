"""Times knockwise beside the fastest peer on each workload, on one thread, and compares results.

python benches/peers.py [WORKLOAD ...]

Each peer is installed into benches/.peers/ on first use. knockpy compiles its solvers, which needs
a C compiler, BLAS and LAPACK (on Debian: libblas-dev and liblapack-dev). The peers of
`adaptive` and `genotypes` are R packages that aren't run: their times are from a 2.8 GHz Xeon.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from contenders import Data

import knockwise as kw
from knockwise._simulation.synthetic import Regression, autoregressive_regression

HERE = Path(__file__).parent
PEERS = {
    "hidimstat": ["hidimstat==0.4.0", "packaging"],
    "knockpy": ["knockpy[fast]==1.3.5"],
    "adelie": ["adelie==1.1.52"],
}
WORKLOADS = "selection small_draw logistic_draw construction path intervals adaptive genotypes"
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def interpreter(package: str) -> Path:
    if package not in PEERS:
        return Path(sys.executable)
    home = HERE / ".peers" / package
    python = home / "bin" / "python"
    if not (home / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", home.resolve()], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEERS[package]], check=True)
        (home / "installed").touch()
    return python


def run(contender: str, **data: object) -> Data:
    python = interpreter(contender.split("_")[0])
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "data.npz"), Path(folder, "result.npz")
        np.savez(source, **data)
        command = [python, "-W", "ignore", HERE / "contenders.py", contender, source, target]
        subprocess.run(command, check=True, env=os.environ | ONE_THREAD)
        return {"name": contender.split("_")[0], **np.load(target)}


def row(label: str, ours: Data, peer: Data, quality: Callable[[Data], str]) -> str:
    ratio = peer["seconds"] / ours["seconds"]
    return (
        f"| {label} | {ours['seconds']:.3g} s | {peer['name']} {peer['seconds']:.3g} s "
        f"| {ratio:.1f}x | {quality(ours)} | {quality(peer)} |"
    )


def discoveries(signals: np.ndarray, result: Data) -> str:
    """The same rule on either side's statistics: knockoff+ at FDR 0.1, averaged over the draws."""
    found = [np.isin(kw.knockoff_filter(w, fdr=0.1), signals) for w in result["W"]]
    true, false = np.mean([(hits.sum(), (~hits).sum()) for hits in found], axis=0)
    return f"{true:.1f} true, {false:.1f} false"


def large(amplitude: float = 4.5, binary: bool = False) -> Regression:
    return autoregressive_regression(2000, 1000, 0.5, 60, amplitude, binary=binary, rng=2027)


def selection() -> Iterator[str]:
    data = large()
    peer, quality = run("hidimstat_linear", X=data.X, y=data.y), partial(discoveries, data.signals)
    order = np.random.default_rng(0).permutation(1000)
    for label, options in {
        "Selection, as by default": {"statistic": "auto"},
        "Selection with the Lasso statistic": {},
        "The same with the covariance given": {"covariance": data.covariance[np.ix_(order, order)]},
    }.items():
        ours = run("knockwise_select", X=data.X[:, order], y=data.y, per_draw=False, **options)
        yield row(label, ours | {"W": ours["W"][:, np.argsort(order)]}, peer, quality)


def per_draw(label: str, data: Regression, peer: str) -> Iterator[str]:
    given = {"X": data.X, "y": data.y, "covariance": data.covariance, "per_draw": True}
    theirs, quality = run(peer, **given), partial(discoveries, data.signals)
    yield row(label, run("knockwise_select", **given), theirs, quality)
    if len(np.unique(data.y)) > 2:
        del given["covariance"]
        default = run("knockwise_select", statistic="auto", **given)
        yield row(f"{label}, as by default", default, theirs, quality)


def small_draw() -> Iterator[str]:
    data = autoregressive_regression(200, 100, 0.2, 30, 6, rng=2027)
    return per_draw("A small draw", data, "knockpy_draw")


def logistic_draw() -> Iterator[str]:
    return per_draw("A logistic draw", large(10, binary=True), "hidimstat_logistic")


def objective(method: str, covariance: np.ndarray, result: Data) -> str:
    s = result["s"]
    slack = np.linalg.eigvalsh(2 * covariance - np.diag(s))
    if method == "maxent":
        return f"entropy {np.log(slack).sum() + np.log(s).sum():.3f}"
    return f"loss {np.sum(1 / slack + 1 / s):.2f}" if method == "mvr" else f"mean s {s.mean():.4f}"


def construction() -> Iterator[str]:
    data = large()
    for method in "maxent", "mvr", "sdp":
        given = {"X": data.X, "covariance": data.covariance, "method": method}
        results = run("knockwise_s", **given), run("knockpy_s", **given)
        yield row(f"Construction, {method}", *results, partial(objective, method, data.covariance))


def worst_gap(X: np.ndarray, y: np.ndarray, penalties: np.ndarray, result: Data) -> str:
    """The largest duality gap on the path, as a share of the empty fit's loss."""
    residuals, bound = y - result["coef"] @ X.T, len(y) * penalties
    primal = np.sum(residuals**2, axis=1) / 2 + bound * np.abs(result["coef"]).sum(axis=1)
    dual_points = residuals * np.minimum(1, bound / np.abs(residuals @ X).max(axis=1))[:, None]
    dual = dual_points @ y - np.sum(dual_points**2, axis=1) / 2
    return f"gap {np.max(primal - dual) / (y @ y / 2):.1e}"


def path() -> Iterator[str]:
    data = large()
    X = np.hstack([data.X, kw.GaussianKnockoffs(data.covariance).fit(data.X).sample(data.X, rng=1)])
    X, y = np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0)), data.y - data.y.mean()
    given = {"X": X, "y": y, "penalties": np.abs(X.T @ y).max() / 2000 * np.geomspace(1, 0.01, 100)}
    for gap, peer in (2e-4, "sklearn_path"), (2e-2, "adelie_path"):
        results = run("knockwise_path", tol=gap, **given), run(peer, **given)
        yield row(f"Path, gap {gap:.0e}", *results, partial(worst_gap, *given.values()))


def coverage(data: Regression, result: Data) -> str:
    lower, upper = result["intervals"].T
    hit, width = (lower <= data.coef) & (data.coef <= upper), np.mean(upper - lower)
    return f"covers {hit.mean():.3f}, signals {hit[data.signals].mean():.2f}, width {width:.3f}"


def intervals() -> Iterator[str]:
    data = autoregressive_regression(500, 1000, 0.5, 60, 4.5, rng=2027)
    results = (run(f"{name}_intervals", X=data.X, y=data.y) for name in ("knockwise", "hidimstat"))
    yield row("Intervals", next(results), next(results), partial(coverage, data))


def stated(name: str, seconds: float) -> Data:
    return {"name": f"{name}, on another machine,", "seconds": seconds}


def adaptive() -> Iterator[str]:
    """First 150 of 900 features matter, and the side information is the position."""
    rng, W = np.random.default_rng(2027), []
    for _ in range(20):
        data = autoregressive_regression(1000, 900, 0.5, 0, 0, rng=rng)
        y = data.y + data.X[:, :150] @ rng.choice([-3.5, 3.5], 150) / np.sqrt(1000)
        model = kw.GaussianKnockoffs(data.covariance)
        W.append(kw.select(data.X, y, knockoffs=model, statistic="lasso", draws=1, rng=rng).W[0])
    ours = run("knockwise_adaptive", W=W, U=np.arange(900))
    power = f"power {ours['selected'][:, :150].mean():.2f}"
    yield row(
        "Adaptive filter",
        ours,
        stated("adaptiveKnockoffs", 3.2),
        lambda r: power if r is ours else "",
    )


def genotypes() -> Iterator[str]:
    rng = np.random.default_rng(2027)
    r, alpha, theta = (
        rng.exponential(0.03, 2000),
        rng.dirichlet([2] * 10, 2000),
        rng.random((2000, 10)),
    )
    for kind, ploidy, seconds in ("Haplotypes", 1, 1.7), ("Genotypes", 2, 21):
        X = kw.HaplotypeModel(r, alpha, theta, ploidy=ploidy).simulate(2000, rng=rng)
        ours = run("knockwise_hmm", X=X, r=r, alpha=alpha, theta=theta)
        yield row(kind, ours, stated("SNPknock", seconds), lambda result: "")


if __name__ == "__main__":
    print("| Workload | knockwise | Peer | Ratio | Our result | Peer's result |")
    print("|---|---|---|---|---|---|")
    for name in sys.argv[1:] or WORKLOADS.split():
        for line in globals()[name]():
            print(line, flush=True)
