import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import regression
from scipy.special import expit
from sklearn.linear_model import Lasso, LogisticRegression

import knockwise as kw


def kkt_violation(path, X, y, weights=1.0, covariates=None, intercept=True):
    """The worst violation on the path, as a share of its penalty."""
    V = np.empty((len(y), 0)) if covariates is None else covariates
    eta = path.coef @ X.T + path.covariate_coef @ V.T + path.intercept[:, None]
    residuals = (y - (expit(eta) if path.family == "binomial" else eta)) / len(y)
    slope, bound = residuals @ X, path.penalties[:, None] * weights
    off = np.where(
        path.coef == 0, np.abs(slope) - bound, np.abs(slope - bound * np.sign(path.coef))
    )
    free = np.abs(residuals @ np.column_stack([V, np.full(len(y), float(intercept))]))
    return np.max(np.hstack([off, free]) / path.penalties[:, None])


@pytest.mark.parametrize(("n", "p"), [(200, 30), (60, 150)])
@pytest.mark.parametrize("intercept", [True, False])
def test_squared_loss_agrees_with_scikit_learn(n, p, intercept):
    data = regression(n, p)
    X, y = data.X * np.linspace(0.2, 5, p) + 1, 3 * data.y + 2
    path = kw.lasso_path(X, y, penalties=[0.3, 2, 0.1], tol=1e-12, intercept=intercept)
    for penalty, coef, offset in zip(path.penalties, path.coef, path.intercept, strict=True):
        oracle = Lasso(penalty, fit_intercept=intercept, tol=1e-13, max_iter=10**6).fit(X, y)
        np.testing.assert_allclose(coef, oracle.coef_, atol=1e-6)
        assert offset == pytest.approx(oracle.intercept_, abs=1e-5)
    assert np.count_nonzero(path.coef[2]) > 10


def test_logistic_loss_agrees_with_scikit_learn():
    data = regression(binary=True)
    path = kw.lasso_path(data.X, data.y, penalties=0.01, tol=1e-10)
    options = {"l1_ratio": 1, "solver": "saga", "tol": 1e-10, "max_iter": 10**5, "random_state": 0}
    oracle = LogisticRegression(alpha=0.01 * 300, **options).fit(data.X, data.y)
    np.testing.assert_allclose(path.coef, oracle.coef_, atol=1e-6)
    np.testing.assert_allclose(path.intercept, oracle.intercept_, atol=1e-6)


@settings(max_examples=60)
@given(
    n=st.integers(20, 90),
    p=st.integers(1, 120),
    rho=st.sampled_from([0, 0.5, 0.95]),
    binary=st.booleans(),
    covariates=st.integers(0, 2),
    tol=st.sampled_from([1e-3, 1e-8]),
    seed=st.integers(0, 99),
)
def test_every_solution_meets_its_kkt_conditions(n, p, rho, binary, covariates, tol, seed):
    data = regression(n, p, min(p, 3), 3, rho=rho, binary=binary, rng=seed)
    rng = np.random.default_rng([seed, 1])
    V, weights = rng.standard_normal((n, covariates)), rng.uniform(0.5, 2, p)
    path = kw.lasso_path(data.X, data.y, tol=tol, covariates=V, penalty_weights=weights)
    assert path.converged.all()
    assert kkt_violation(path, data.X, data.y, weights, V) <= 20 * tol * 2


def test_the_kkt_check_notices_a_wrong_solution():
    data = regression()
    path = kw.lasso_path(data.X, data.y)
    assert kkt_violation(path, data.X, data.y) < 1e-5
    path.coef[50] *= 1.001
    assert kkt_violation(path, data.X, data.y) > 1e-3


@pytest.mark.parametrize("tol", [2e-2, 2e-4, 1e-7])
def test_tol_bounds_the_duality_gap(tol):
    data = regression(100, 200)
    X, y = data.X - data.X.mean(axis=0), data.y - data.y.mean()
    path = kw.lasso_path(X, y, tol=tol)
    residuals, bound = y - path.coef @ X.T, len(y) * path.penalties
    primal = np.sum(residuals**2, axis=1) / 2 + bound * np.abs(path.coef).sum(axis=1)
    feasible = residuals * np.minimum(1, bound / np.abs(residuals @ X).max(axis=1))[:, None]
    dual = feasible @ y - np.sum(feasible**2, axis=1) / 2
    assert np.max(primal - dual) <= tol * (y @ y) / 2


def test_the_default_path_starts_where_the_fit_is_just_empty():
    data = regression()
    path = kw.lasso_path(data.X, data.y)
    assert path.penalties[0] == pytest.approx(
        np.abs(data.X.T @ (data.y - data.y.mean())).max() / 300
    )
    assert path.penalties[-1] == pytest.approx(path.penalties[0] / 100)
    assert path.coef.shape == (100, 30)
    assert not path.coef[0].any()
    assert path.coef[1].any()


def test_a_weight_of_zero_leaves_a_column_unpenalised():
    data = regression()
    weighted = kw.lasso_path(data.X, data.y, penalties=0.2, penalty_weights=np.arange(30) > 1)
    apart = kw.lasso_path(data.X[:, 2:], data.y, penalties=0.2, covariates=data.X[:, :2])
    np.testing.assert_allclose(
        weighted.coef, np.hstack([apart.covariate_coef, apart.coef]), atol=1e-6
    )


def test_identical_and_constant_columns_end():
    data = regression()
    X = np.column_stack([data.X, data.X[:, data.signals[0]], np.ones(300)])
    path = kw.lasso_path(X, data.y)
    assert kkt_violation(path, X, data.y) < 1e-5
    assert not path.coef[:, -1].any()


@pytest.mark.parametrize(
    "options", [{"penalties": [0.1, -1]}, {"tol": 0}, {"penalty_weights": [1, 2]}, {"family": "x"}]
)
def test_a_bad_option_is_named(options):
    data = regression()
    with pytest.raises(ValueError, match=next(iter(options))):
        kw.lasso_path(data.X, data.y, **options)
