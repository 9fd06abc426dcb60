"""The law of the knockoffs."""

from dataclasses import replace

import numpy as np
import pytest
from problems import autoregressive, gaussian_rows, regression
from scipy.optimize import minimize

import knockwise as kw

METHODS = ["maxent", "mvr", "sdp", "equi"]
SCALES = np.array([1, 30, 0.1, 2, 1, 5])
CORRELATION = 0.8 * autoregressive(6, 0.7) + 0.2
COVARIANCE = CORRELATION * np.outer(SCALES, SCALES)
ROWS = gaussian_rows(np.random.default_rng(0), 200_000, COVARIANCE) + 7


def joint_error(model, knockoffs):
    """The largest error in the joint covariance, on the correlation scale. Chance gives 0.01."""
    cross = COVARIANCE - model.S_
    expected = np.block([[COVARIANCE, cross], [cross, COVARIANCE]])
    scales = np.tile(SCALES, 2)
    return np.abs((np.cov(ROWS.T, knockoffs.T) - expected) / np.outer(scales, scales)).max()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"groups": list("abacca")},
        {"candidates": [1, 4, 5]},
        {"groups": list("aabbcc"), "candidates": [0, 5]},
    ],
)
def test_features_and_knockoffs_have_the_joint_covariance(method, options):
    model = kw.GaussianKnockoffs(COVARIANCE, method=method).fit(ROWS, **options)
    knockoffs = model.sample(ROWS, rng=1)
    assert joint_error(model, knockoffs) < 0.012
    assert np.abs((knockoffs.mean(axis=0) - 7) / SCALES).max() < 0.012

    labels = np.array(options.get("groups", range(6)))
    tested = np.isin(labels, labels[options.get("candidates", slice(None))])
    assert not model.S_[labels[:, None] != labels].any()
    assert (model.s_[tested] > 0).all()
    assert (model.s_ / SCALES**2).max() > 0.2
    np.testing.assert_array_equal(knockoffs[:, ~tested], ROWS[:, ~tested])


def test_the_other_cholesky_factor_fails_that_test():
    model = kw.GaussianKnockoffs(COVARIANCE).fit(ROWS)
    layout, law = model._fitted
    model._fitted = (
        layout,
        replace(law, form=replace(law.form, noise_factor=law.form.noise_factor.T)),
    )
    assert joint_error(model, model.sample(ROWS, rng=1)) > 0.04


@pytest.mark.parametrize("covariance", [None, COVARIANCE[:4, :4], COVARIANCE])
def test_knockoffs_relate_to_covariates_as_their_originals_do(covariance):
    X, V = ROWS[:, :4], ROWS[:, 4:]
    knockoffs = kw.GaussianKnockoffs(covariance).fit(X, covariates=V).sample(X, covariates=V, rng=1)
    np.testing.assert_allclose(np.corrcoef(knockoffs.T, V.T), CORRELATION, atol=0.012)
    blind = kw.GaussianKnockoffs().fit(X).sample(X, rng=1)
    assert np.abs(np.corrcoef(blind.T, V.T) - CORRELATION).max() > 0.1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [15, 80])
def test_fixed_x_knockoffs_reproduce_the_sample_moments(method, n):
    X, V = ROWS[:n], np.random.default_rng(1).standard_normal((n, 2)) + ROWS[:n, [0, 4]]
    model = kw.FixedXKnockoffs(method).fit(X, covariates=V, groups=list("abccde"))
    knockoffs = model.sample(X, covariates=V, rng=2)
    np.testing.assert_allclose(knockoffs.mean(axis=0), X.mean(axis=0))
    np.testing.assert_allclose(np.cov(knockoffs.T, V.T), np.cov(X.T, V.T), atol=1e-7)
    cross = np.cov(X.T, knockoffs.T, bias=True)[:6, 6:]
    np.testing.assert_allclose(cross, np.cov(X.T, bias=True) - model.S_, atol=1e-7)


def test_fixed_x_knockoffs_refuse_too_few_rows_and_other_rows():
    with pytest.raises(ValueError, match="at least 13 rows"):
        kw.FixedXKnockoffs().fit(ROWS[:12])
    with pytest.raises(ValueError, match="X that was fitted"):
        kw.FixedXKnockoffs().fit(ROWS[:50]).sample(ROWS[50:100])


def loss(method, s, correlation=CORRELATION):
    values = np.concatenate([s, np.linalg.eigvalsh(2 * correlation - np.diag(s))])
    if values.min() <= 0:
        return 1e9
    return -np.log(values).sum() if method == "maxent" else np.sum(1 / values)


@pytest.mark.parametrize("method", ["maxent", "mvr"])
def test_s_is_the_optimum_that_a_general_solver_finds(method):
    s = kw.GaussianKnockoffs(COVARIANCE, method=method).fit(ROWS).s_ / SCALES**2
    oracle = minimize(lambda s: loss(method, s), np.full(6, 0.1), method="Powell", tol=1e-12)
    np.testing.assert_allclose(s, oracle.x, atol=1e-3)


def test_s_reaches_the_known_optima_of_a_long_chain():
    data = regression(1200, 1000, rho=0.5)
    s = {m: kw.GaussianKnockoffs(data.covariance, method=m).fit(data.X).s_ for m in METHODS}
    assert loss("maxent", s["maxent"], data.covariance) == pytest.approx(918.548, abs=1e-3)
    assert loss("mvr", s["mvr"], data.covariance) == pytest.approx(4047.07, abs=1e-2)
    assert s["sdp"].mean() == pytest.approx(0.999 * 0.6673, abs=3e-4)
    least = np.linalg.eigvalsh(data.covariance)[0]
    np.testing.assert_allclose(s["equi"], 0.999 * 2 * least, rtol=1e-4)


@pytest.mark.parametrize(
    "covariance",
    [
        autoregressive(80, 0.8),
        np.kron(np.eye(8), 0.6 + 0.4 * np.eye(10)),
        0.5 + 0.5 * autoregressive(80, 0.4),
    ],
)
def test_the_estimated_covariance_beats_the_sample_one_in_any_column_order(covariance):
    rng = np.random.default_rng(3)
    order = rng.permutation(80)
    truth = covariance[np.ix_(order, order)]
    X = gaussian_rows(rng, 200, truth)

    def divergence(estimate):
        ratios = np.linalg.eigvals(np.linalg.solve(estimate, truth)).real
        return np.sum(ratios - np.log(ratios) - 1)

    assert divergence(kw.GaussianKnockoffs().fit(X).covariance_) < 0.2 * divergence(np.cov(X.T))
