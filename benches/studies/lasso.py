"""The Lasso against its theory, the debiased estimates against the normal, and coverage."""

import numpy as np
from intervals import observed, sparse
from joblib import Parallel, delayed
from report import header, line, save
from scipy import stats

import knockwise as kw
from knockwise._report.figures import COLOURS, new_figure

DESIGN, TRIALS, PENALTY = kw.designs.AR1(500, 1000, 0.5), 100, 0.1
COVARIANCE, COEF = DESIGN.knockoffs().covariance, sparse(np.random.default_rng(0), 1000, 80, 0.5)
METHODS = "classical", "dof", "loo"


def debiased(index: int) -> tuple[np.ndarray, np.ndarray]:
    """For each method, the standardized errors and whether the intervals cover."""
    rng = np.random.default_rng([6, index])
    X = DESIGN.sample(rng)
    data = {"X": X, "y": X @ COEF + rng.standard_normal(500), "covariance": COVARIANCE}
    fits = [kw.debiased_lasso(**data, penalty=PENALTY, method=m, threads=1) for m in METHODS]
    ends = np.array([fit.conf_int() for fit in fits])
    errors = np.array([(fit.coef - COEF) / fit.stderr for fit in fits])
    return errors, (ends[..., 0] <= COEF) & (ends[..., 1] >= COEF)


def main() -> None:
    figure, penalties = new_figure(11, 6), np.geomspace(0.4, 0.03, 9).tolist()
    upper, lower = figure.subplots(2, 3)
    path = kw.lasso_theory(COEF, COVARIANCE, n=500, noise_sd=1, penalty=penalties)
    theory = np.array([(t.tau, t.zeta, t.l2_error) for t in path])
    root = np.linalg.cholesky(COVARIANCE)
    seen = np.array(
        Parallel(-1)(delayed(observed)(root, COEF, penalties, i) for i in range(TRIALS))
    )
    for k, (axes, name) in enumerate(zip(upper, ["tau", "zeta", "l2 error"], strict=True)):
        mean, spread = seen[..., k].mean(axis=0), seen[..., k].std(axis=0)
        axes.plot(penalties, theory[:, k], color=COLOURS[0], label="Theory")
        axes.errorbar(penalties, mean, spread, fmt="o", color=COLOURS[1], label="Mean and SD seen")
        axes.set(xscale="log", xlabel="Penalty", ylabel=name)
        axes.set_xticks([0.03, 0.1, 0.3], ["0.03", "0.1", "0.3"])
        axes.minorticks_off()
        print(f"{name}: the theory is within {np.abs(theory[:, k] / mean - 1).max():.1%}")
    upper[0].legend(frameon=False)

    errors, covered = map(
        np.array, zip(*Parallel(-1)(map(delayed(debiased), range(TRIALS))), strict=True)
    )
    header("Method", "Signals' mean error", "Its SD", "Nulls' SD", "Coverage", "Signals' coverage")
    signal, grid = COEF != 0, np.linspace(-6, 6, 61)
    for k, (axes, method) in enumerate(zip(lower, METHODS, strict=True)):
        outward = (errors[:, k] * np.sign(COEF))[:, signal]
        axes.hist(outward.ravel(), grid, density=True, color=COLOURS[5])
        axes.plot(grid, stats.norm.pdf(grid), color="black")
        axes.set(xlabel=f"Signals' standardized error: {method}")
        shares = covered[:, k].mean(), covered[:, k][:, signal].mean()
        line([method, outward.mean(), outward.std(), errors[:, k][:, ~signal].std(), *shares])
    save(figure, "lasso")


if __name__ == "__main__":
    main()
