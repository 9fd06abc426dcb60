import numpy as np
import pandas as pd
import pytest
from problems import autoregressive, gaussian_rows
from scipy.integrate import quad
from scipy.stats import norm

import knockwise as kw
from knockwise._lasso import fixed_point as _fixed_point
from knockwise._lasso.fixed_design import Diagonal
from knockwise._lasso.theory import FIGURES

COEF = np.where(np.arange(200) % 10 == 0, 1.0, 0) * (-1) ** (np.arange(200) // 10)
SETTING = {"n": 100, "noise_sd": 1, "penalty": 0.15}


def test_the_closed_form_agrees_with_quadrature():
    model = Diagonal(np.array([0, 0.3, -2]), np.array([1, 4, 0.5]), 50)
    for j, (squared, nonzero) in enumerate(zip(*model.moments(1.3, 0.2), strict=True)):

        def mean(f, j=j):
            def at(g):
                return f(model.draw(1.3, 0.2, np.full(3, g))[j]) * norm.pdf(g)

            return quad(at, -9, 9, limit=200)[0]

        assert squared == pytest.approx(mean(lambda b, j=j: (b - model.coef[j]) ** 2), rel=1e-5)
        assert nonzero == pytest.approx(mean(lambda b: b != 0), rel=1e-5)


def test_monte_carlo_agrees_with_the_closed_form_within_its_stated_errors():
    variances = np.linspace(0.5, 2, 200)
    exact = kw.lasso_theory(COEF, variances, **SETTING)
    runs = [kw.lasso_theory(COEF, variances, **SETTING, samples=60, rng=k) for k in range(40)]
    assert all(run.converged for run in runs)
    for name in FIGURES:
        z = [(getattr(run, name) - getattr(exact, name)) / run.errors[name] for run in runs]
        assert exact.errors[name] == 0
        assert abs(np.mean(z)) < 0.6, name
        assert 0.6 < np.std(z) < 1.5, name


def test_theory_predicts_the_lasso_and_ignoring_the_correlations_does_not():
    covariance, rng, seen = 4 * autoregressive(200, 0.7), np.random.default_rng(0), []
    for _ in range(300):
        X = gaussian_rows(rng, 100, covariance)
        y = X @ COEF / 2 + rng.standard_normal(100)
        b = kw.lasso_path(X, y, penalties=0.3, intercept=False).coef[0]
        norms = np.linalg.norm(y - X @ b), np.linalg.norm(b - COEF / 2), np.abs(b).sum()
        seen.append([*norms, np.mean(b[COEF != 0] != 0), np.mean(b[COEF == 0] != 0)])

    def predicted(covariance):
        t = kw.lasso_theory(COEF / 2, covariance, n=100, noise_sd=1, penalty=0.3)
        l1 = t.expectation(lambda b, theta: np.abs(b).sum()).value
        return [t.residual_norm, t.l2_error, l1, t.true_positive_rate, t.false_positive_rate]

    np.testing.assert_allclose(predicted(covariance), np.mean(seen, axis=0), rtol=0.04)
    assert not np.allclose(predicted(np.full(200, 4)), np.mean(seen, axis=0), rtol=0.04)


@pytest.mark.parametrize("rho", [0, 0.5])
def test_samples_solve_the_fixed_point_equations(rho):
    covariance = autoregressive(200, rho)
    t = kw.lasso_theory(COEF, covariance, **SETTING)
    b = t.sample(1000, rng=5)
    risk = np.sum((b - COEF) @ covariance * (b - COEF), axis=1).mean()
    assert t.tau**2 == pytest.approx(1 + risk, rel=0.03)
    assert t.zeta == pytest.approx(1 - np.count_nonzero(b) / 1000 / 100, rel=0.02)
    stderr = t.tau * np.sqrt(np.diag(np.linalg.inv(covariance)) / 100)
    np.testing.assert_allclose(t.interval_width(0.9), 2 * norm.ppf(0.95) * stderr)
    np.testing.assert_allclose(t.power()[COEF == 0], 0.05)
    assert t.power()[COEF != 0].min() > 0.9


def test_a_grid_holds_its_best_penalty_inside_and_agrees_with_single_calls():
    path = kw.lasso_theory(COEF, autoregressive(200, 0.5), n=100, noise_sd=1, samples=50)
    assert path.converged.all()
    assert path.tau[0] > path.best.tau == path.tau.min() < path.tau[-1]
    alone = kw.lasso_theory(
        COEF, autoregressive(200, 0.5), n=100, noise_sd=1, samples=50, penalty=path.penalties[9]
    )
    assert alone.tau == pytest.approx(path[9].tau, abs=alone.errors["tau"] / 2)
    assert path.to_frame().shape == (20, 10)


@pytest.mark.parametrize("penalty", [1e-4, 0.1, 1e3])
@pytest.mark.parametrize(("n", "size"), [(10, 1), (30, 1e4), (5000, 1), (30, 0)])
def test_extreme_settings_converge(penalty, n, size):
    t = kw.lasso_theory(
        size * COEF[:40], autoregressive(40, 0.8), n=n, noise_sd=1, penalty=penalty, samples=100
    )
    assert t.converged
    assert t.tau > 0.999
    assert 0 < t.zeta < 1.001


def test_a_failure_to_converge_is_reported(monkeypatch):
    monkeypatch.setattr(_fixed_point, "_MAX_ITERATIONS", 1)
    monkeypatch.setattr(_fixed_point, "_falling_root", lambda function, low, tol: low)
    with pytest.warns(RuntimeWarning, match="wasn't found"):
        assert not kw.lasso_theory(COEF, autoregressive(200, 0.5), **SETTING).converged


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"covariance": np.eye(3)}, "200 x 200"),
        ({"covariance": np.ones((200, 200))}, "singular"),
        ({"covariance": np.tri(200)}, "symmetric"),
        ({"penalty": 0}, "penalty"),
        ({"noise_sd": -1}, "noise_sd"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        kw.lasso_theory(COEF, **SETTING | change)


def test_the_default_penalties_suit_mixed_units_and_labels_are_matched():
    names = list("abcdefghij")
    coef, variances = pd.Series([1.0] * 3 + [0] * 7, names), pd.Series([1.0] * 9 + [1e6], names)
    best = kw.lasso_theory(coef, variances[::-1], n=100, noise_sd=1).best
    assert best.prediction_risk < 0.12
    assert best.stderr[9] == pytest.approx(best.stderr[0] / 1e3)
