"""One side of one workload, in a process and an environment of its own.

python contenders.py NAME DATA.npz RESULT.npz
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Data = dict[str, Any]


def timed(job: Callable[[], Any], runs: int = 5) -> tuple[float, Any]:
    """The median time of up to `runs` runs, as many as start within 10 s, and the last result."""
    seconds: list[float] = []
    while len(seconds) < runs and sum(seconds) < 10:
        start = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), result


def knockwise_select(data: Data) -> Data:
    import knockwise as kw

    options = {"knockoffs": kw.GaussianKnockoffs(data.get("covariance")), "rng": 1}
    options["statistic"] = str(data.get("statistic", "lasso"))
    seconds, found = timed(lambda: kw.select(data["X"], data["y"], **options), 15)
    return {"seconds": seconds / (found.draws if data["per_draw"] else 1), "W": found.W}


def knockwise_s(data: Data) -> Data:
    import knockwise as kw

    model = kw.GaussianKnockoffs(data["covariance"], method=str(data["method"]))
    seconds, fitted = timed(lambda: model.fit(data["X"]))
    return {"seconds": seconds, "s": fitted.s_}


def knockwise_path(data: Data) -> Data:
    import knockwise as kw

    options = {"penalties": data["penalties"], "tol": float(data["tol"])}
    seconds, path = timed(lambda: kw.lasso_path(data["X"], data["y"], **options))
    return {"seconds": seconds, "coef": path.coef}


def knockwise_hmm(data: Data) -> Data:
    import knockwise as kw

    model = kw.HMMKnockoffs(kw.HaplotypeModel(data["r"], data["alpha"], data["theta"]))
    seconds, knockoffs = timed(lambda: model.fit(data["X"]).sample(data["X"], rng=1))
    return {"seconds": seconds, "knockoffs": knockoffs}


def knockwise_adaptive(data: Data) -> Data:
    import knockwise as kw

    seconds, found = timed(lambda: [kw.adaptive_filter(w, data["U"]).selected for w in data["W"]])
    return {
        "seconds": seconds / len(found),
        "selected": [np.isin(range(len(data["U"])), s) for s in found],
    }


def knockwise_intervals(data: Data) -> Data:
    import knockwise as kw

    seconds, intervals = timed(lambda: kw.debiased_lasso(data["X"], data["y"]).conf_int())
    return {"seconds": seconds, "intervals": intervals}


def hidimstat_intervals(data: Data) -> Data:
    from hidimstat import DesparsifiedLasso

    model = DesparsifiedLasso(random_state=12345)
    seconds, _ = timed(lambda: model.fit_importance(data["X"], data["y"]), 1)
    ends = model.confidence_bound_min_, model.confidence_bound_max_
    return {"seconds": seconds, "intervals": np.column_stack(ends)}


def _hidimstat(data: Data, estimator: Any, draws: int) -> tuple[float, Any]:
    from hidimstat import ModelXKnockoff

    model = ModelXKnockoff(
        estimator=estimator, preconfigure_lasso_path=False, n_repeats=draws, random_state=12345
    )
    return timed(lambda: model.fit_importance(data["X"], data["y"]), 1)


def hidimstat_linear(data: Data) -> Data:
    from sklearn.linear_model import LassoCV

    seconds, W = _hidimstat(data, LassoCV(alphas=20, eps=0.03, cv=5, tol=1e-3), 31)
    return {"seconds": seconds, "W": W}


def hidimstat_logistic(data: Data) -> Data:
    """The time of an extra draw, which leaves its set-up out."""
    from sklearn.linear_model import LogisticRegressionCV

    X, y = data["X"], data["y"]
    # Ten penalties over the range that the tuned linear call covers.
    Cs = np.geomspace(1, 1 / 0.03, 10) / np.abs(X.T @ (y - y.mean())).max()
    estimator = LogisticRegressionCV(
        Cs=Cs, l1_ratios=(1,), solver="liblinear", cv=5, tol=1e-3, scoring="neg_log_loss"
    )
    (one, _), (five, W) = _hidimstat(data, estimator, 1), _hidimstat(data, estimator, 5)
    return {"seconds": (five - one) / 4, "W": W}


def knockpy_draw(data: Data) -> Data:
    from knockpy import KnockoffFilter
    from knockpy.smatrix import compute_smatrix

    S, W = compute_smatrix(data["covariance"], method="maxent"), []

    def draw() -> None:
        model = KnockoffFilter(knockoff_kwargs={"S": S})
        model.forward(data["X"], data["y"], Sigma=data["covariance"])
        W.append(model.W)

    return {"seconds": timed(draw, 31)[0], "W": np.array(W)}


def knockpy_s(data: Data) -> Data:
    from knockpy.smatrix import compute_smatrix

    seconds, S = timed(lambda: compute_smatrix(data["covariance"], method=str(data["method"])))
    return {"seconds": seconds, "s": np.diag(S)}


def sklearn_path(data: Data) -> Data:
    from sklearn.linear_model import lasso_path

    options = {"alphas": data["penalties"], "precompute": True, "tol": 1e-4}
    seconds, (_, coef, _) = timed(lambda: lasso_path(data["X"], data["y"], **options))
    return {"seconds": seconds, "coef": coef.T}


def adelie_path(data: Data) -> Data:
    import adelie

    glm = adelie.glm.gaussian(data["y"])
    options = {"lmda_path": data["penalties"], "early_exit": False, "progress_bar": False}
    seconds, state = timed(lambda: adelie.grpnet(data["X"], glm, **options))
    return {"seconds": seconds, "coef": state.betas.toarray()}


if __name__ == "__main__":
    name, source, target = sys.argv[1:]
    np.savez(target, **globals()[name](dict(np.load(source))))
