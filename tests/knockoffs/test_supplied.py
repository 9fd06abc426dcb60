"""Knockoffs of the caller's own, and the check that catches wrong ones."""

import numpy as np
import pandas as pd
import pytest
from problems import autoregressive, excess, regression
from sklearn.linear_model import Ridge

import knockwise as kw
from knockwise.testing import InvalidKnockoffs, check_knockoffs

DATA = regression(400, 30, 10, 10, rho=0.6)


def gaussian(covariance, transposed=False):
    p = len(covariance)
    S = np.eye(p) * min(1, 1.6 * np.linalg.eigvalsh(covariance)[0])
    shift = np.linalg.solve(covariance, S)
    root = np.linalg.cholesky(2 * S - S @ shift, upper=not transposed)
    return lambda X, rng: X - X @ shift + rng.standard_normal(X.shape) @ root


def marginal(X, Xk, y):
    return np.abs(y @ X) - np.abs(y @ Xk)


class Wrapped:
    """One of our models, reached through the public protocol alone."""

    class Law(kw.knockoffs.Law):
        assumption, varied, notes = "mine are right", True, ("A note of mine.",)

        def __init__(self, predictors):
            self.X, self.model = predictors.X, kw.GaussianKnockoffs().fit(predictors.X)

        def draw(self, rng):
            return self.model.sample(self.X, rng=rng)

    def prepare(self, predictors):
        return self.Law(predictors)


STATISTICS = ["spike_slab", "lasso", "lasso_cv", "lasso_entry", Ridge(), marginal]


@pytest.mark.parametrize("statistic", STATISTICS, ids=lambda s: getattr(s, "__name__", str(s)))
@pytest.mark.parametrize("model", ["function", "hidden"])
def test_every_model_works_with_every_statistic_on_any_threads(model, statistic):
    design = kw.designs.Genotypes(400, 30)
    X = DATA.X if model == "function" else design.sample(0)
    knockoffs = gaussian(DATA.covariance) if model == "function" else design.knockoffs()
    y = (X[:, [3, 20]] / X[:, [3, 20]].std(axis=0)) @ [1, -1] + 0.3 * np.cos(np.arange(400))
    options = {"knockoffs": knockoffs, "statistic": statistic, "draws": 5, "rng": 1}
    one, two = (kw.select(X, y - y.mean(), threads=k, **options) for k in (1, 2))
    assert np.array_equal(one.W, two.W)
    assert one.to_frame().sign[[3, 20]].tolist() == [1, -1]
    assert {3, 20} <= set(one.selected)


def test_the_error_rate_holds_with_right_knockoffs_and_fails_with_wrong_ones():
    methods = {
        "right": {"knockoffs": gaussian(DATA.covariance)},
        "wrong": {"knockoffs": lambda X, rng: rng.standard_normal(X.shape)},
    }
    options = {"statistic": "lasso_entry", "signs": "positive", "draws": 3, "threads": 1}
    options["confirm"] = False
    design = kw.designs.AR1(200, 30, 0.6)
    study = kw.simulate(design, amplitude=8, methods=methods, trials=80, rng=0, **options)
    assert study.table.exceeded.tolist() == [False, True]


def test_a_law_says_what_it_assumes_and_whether_it_reaches_the_fwer():
    result = kw.select(DATA.X, DATA.y, knockoffs=Wrapped(), fwer=0.1, rng=1)
    assert "assumes that mine are right" in str(result.guarantee)
    assert result.notes == ["A note of mine."]
    assert len(result.selected) > 5
    with pytest.raises(ValueError, match="declares itself varied"):
        kw.select(DATA.X, DATA.y, knockoffs=gaussian(DATA.covariance), fwer=0.1)


def test_a_function_gets_the_covariates_in_the_order_they_were_passed():
    frame, seen = pd.DataFrame(DATA.X).add_prefix("x").assign(Y=DATA.y), []

    def sampler(X, rng):
        seen.append(X.copy())
        drawn, X[:] = gaussian(DATA.covariance)(X, rng), 0
        return drawn

    options = {"covariates": ["x4"], "candidates": range(5, 30), "draws": 3, "rng": 0}
    result = kw.select(frame, "Y", knockoffs=sampler, **options)
    assert all(np.array_equal(X, DATA.X) for X in seen)
    assert set(DATA.signals[DATA.signals > 4]) <= set(result.selected) <= set(range(5, 30))


def test_a_copy_of_x_wins_nothing_but_by_a_coin():
    W = kw.select(DATA.X, DATA.y, knockoffs=lambda X, rng: X, draws=99, rng=0).W[:, DATA.signals]
    assert abs(excess(np.sign(W).ravel(), 0)) < 3


@pytest.mark.parametrize(
    ("knockoffs", "message"),
    [
        (lambda X, rng: X[:, 1:], "X's shape"),
        (lambda X, rng: X * np.nan, "NaN or infinity"),
        (kw.GaussianKnockoffs, "with brackets"),
        ("gaussian", "knockoffs must be"),
        (type("Model", (), {"prepare": lambda self, predictors: 3})(), "must return a"),
    ],
)
def test_mistakes_are_named(knockoffs, message):
    with pytest.raises(ValueError, match=message):
        kw.select(DATA.X, DATA.y, knockoffs=knockoffs)


def test_valid_samplers_pass_the_check():
    for seed in range(30):
        X = kw.designs.AR1(300, 30, 0.6).sample(seed)
        check_knockoffs(gaussian(DATA.covariance), X, rng=seed)
    for model in None, kw.FixedXKnockoffs(), Wrapped():
        check_knockoffs(model, DATA.X)
    check_knockoffs(None, DATA.X[:, 2:], covariates=DATA.X[:, :2], groups=np.arange(28) // 4)
    check_knockoffs(
        kw.designs.Genotypes(9, 30).knockoffs(), kw.designs.Genotypes(2000, 30).sample(0)
    )


RIGHT = gaussian(DATA.covariance)


@pytest.mark.parametrize(
    ("sampler", "fault"),
    [
        (lambda X, rng: rng.permutation(X), "^The cross-covariance is wrong"),
        (lambda X, rng: rng.permuted(X, axis=0), "^The covariance is wrong"),
        (gaussian(autoregressive(30, 0.45)), "cross-covariance is wrong"),
        (lambda X, rng: 1.2 * RIGHT(X, rng), "^The marginals are wrong"),
        (lambda X, rng: np.sign(RIGHT(X, rng)), "^The marginals are wrong"),
        (lambda X, rng: RIGHT(X, rng) + 0.2 * (np.arange(30) == 7), "marginals are wrong: 'x7'"),
        (lambda X, rng: RIGHT(X, np.random.default_rng()), "seed is ignored"),
    ],
)
def test_the_check_names_the_property_that_fails(sampler, fault):
    with pytest.raises(InvalidKnockoffs, match=fault):
        check_knockoffs(sampler, kw.designs.AR1(2000, 30, 0.6).sample(0))


@pytest.mark.parametrize("kind", ["plain", "heavy rows", "wide", "genotypes"])
def test_select_and_sample_draw_from_one_law(kind):
    rng, seen = np.random.default_rng(0), []
    design = kw.designs.Genotypes(200, 20) if kind == "genotypes" else kw.designs.AR1(200, 40)
    X = (kw.designs.AR1(40, 2600) if kind == "wide" else design).sample(rng)
    X = X / np.sqrt(rng.chisquare(6, (200, 1))) if kind == "heavy rows" else X
    model = kw.HMMKnockoffs() if kind == "genotypes" else kw.GaussianKnockoffs()

    def statistic(first, second, y):
        seen.append(first + second - X)
        return np.ones(X.shape[1])

    result = kw.select(X, X[:, 0], knockoffs=model, statistic=statistic, draws=1, rng=5)
    assert ("its own scale" in result.guarantee.assumption) == (kind == "heavy rows")
    np.testing.assert_allclose(model.fit(X).sample(X, rng=5), seen[0], atol=1e-9)
    assert model.sample(X[:7], rng=5).shape == X[:7].shape
