"""The second test, against statsmodels and on tables where the knockoffs alone fail."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import kstest
from sklearn.datasets import load_digits

import knockwise as kw
from knockwise import _core
from knockwise._data.problem import checked_problem
from knockwise._data.repairs import Needs
from knockwise._simulation.shapes import CURVES, shaped
from knockwise._simulation.synthetic import autoregressive_regression, respond


def pvalues(X, y, start):
    problem = checked_problem(X, y, Needs(), 1)
    groups = [[j] for j in range(X.shape[1])]
    return np.array(
        _core.confirm(
            problem.predictors.table(np.array(start)), problem.response, start, groups, 1
        )[0]
    )


def followers(rng, n=600):
    """Three positive measurements, and nine nulls that are curved functions of them."""
    a, b, c = np.exp(0.4 * rng.standard_normal((3, n)))
    curves = [a / b, a * b, b / c, a * a / b, np.log(b), 1 / b, a * c / b, (a - b) ** 2, a / c]
    nulls = [x + 0.5 * x.std() * rng.standard_normal(n) for x in curves]
    return np.column_stack([a, b, c, *nulls])


def ratio(X, rng):
    curve = X[:, 0] / X[:, 1]
    return 2 * curve / curve.std() + rng.standard_normal(len(X))


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "cox"])
def test_it_agrees_with_a_likelihood_fit_where_y_is_linear(family):
    rng = np.random.default_rng(6)
    X = rng.standard_normal((4000, 6))
    y = respond(X[:, :3] * [0.5, 0.05, 0.03], family, rng)
    if family == "cox":
        expected = sm.PHReg(y[:, 0], X, y[:, 1]).fit().pvalues
    else:
        law = getattr(sm.families, family.title())()
        expected = sm.GLM(y, sm.add_constant(X), law).fit().pvalues[1:]
    found = pvalues(X, y, list(range(6)))
    assert found[0] < 1e-20
    np.testing.assert_allclose(np.log(found[1:]), np.log(expected[1:]), rtol=0.15, atol=0.03)


def test_a_nulls_p_value_is_no_smaller_than_uniform_under_uneven_noise():
    found = []
    for rng in map(np.random.default_rng, range(150)):
        X = rng.standard_normal((300, 5))
        found.append(pvalues(X, X[:, 0] + X[:, 1] * rng.standard_normal(300), [0, 1])[1:])
    assert all(
        kstest(own, "uniform", alternative="greater").pvalue > 0.002 for own in np.transpose(found)
    )


@pytest.mark.parametrize("kind", ["amounts", "two classes", "survival", "groups", "covariates"])
def test_a_ratio_breaks_the_knockoffs_but_not_the_confirmed_rate(kind):
    false, found = np.zeros(2), 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = followers(rng)
        y, options = ratio(X, rng), {}
        if kind == "two classes":
            y = respond(-(3 * (X[:, :1] - X[:, 1:2]) ** 2 - 1) + X[:, :1], "binomial", rng)
        elif kind == "survival":
            y = respond(X[:, :1] / X[:, 1:2], "cox", rng)
        elif kind == "groups":
            options = {"groups": [0, 1, 2, 3, 3, 4, 4, 5, 5, 6, 7, 7]}
        elif kind == "covariates":
            options = {"covariates": X[:, 1] + 0.1 * rng.standard_normal(len(X))}
        runs = [kw.select(X, y, confirm=on, rng=seed, **options) for on in (None, False)]
        false += [sum(g[0] > 1 and g[0] in run.selected for g in run.groups) for run in runs]
        found += 0 in runs[0].selected
    assert false[0] <= 20 < 25 < false[1]
    assert found >= (5 if kind in ("two classes", "survival") else 10)


@pytest.mark.parametrize("shape", CURVES)
def test_pixels_keep_their_rate_without_any_noise(shape):
    X, false = load_digits().data[:800, 8:40], np.zeros(2)
    for rng in map(np.random.default_rng, range(6)):
        where = np.sort(rng.choice(np.flatnonzero(X.std(axis=0) > 2), 4, replace=False))
        means = X[:, where].mean(axis=0)
        values = X[:, where] - means
        y = shaped(shape, values / values.std(axis=0), values, means, rng).sum(axis=1)
        run = kw.select(X, y, rng=0)
        extra = {*run.selected} - {*where}
        false += len(extra), len(extra) + len({*run.unconfirmed} - {f"x{j}" for j in where})
    assert false[0] <= 6 < false[1]


def test_the_result_names_what_was_not_confirmed():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(followers(rng), columns=list("abcdefghijkl"))
    y = ratio(X.to_numpy(), rng)
    found, plain = (kw.select(X, y, confirm=on, rng=0) for on in (None, False))
    assert {*found.unconfirmed} == {*plain.names} - {*found.names} != set()
    assert "Not confirmed: " in str(found)
    assert np.array_equal(found.to_frame().confirmation_pvalue, found.confirmation_pvalues)
    assert (plain.confirmation_pvalues, plain.unconfirmed) == (None, [])
    fresh = kw.select(X, y, fwer=0.1, rng=0)
    assert fresh.at(pfer=1).names == kw.select(X, y, draws=39, rng=0).names


def test_a_feature_that_acts_only_through_a_curve_is_a_lead():
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.standard_normal((800, 30))).add_prefix("g")
    X[["g4", "g9"]] = np.tile([[1, 1], [1, -1], [-1, 1], [-1, -1]], (200, 1))
    found = kw.select(X, X.g0 + X.g4 * X.g9 + 0.5 * rng.standard_normal(800), fwer=0.1, rng=0)
    assert (found.names, found.leads) == (["g0"], ["g4", "g9"])


def test_it_is_on_for_approximate_knockoffs_and_several_draws():
    data = autoregressive_regression(150, 20, 0.3, 4, 6, rng=0)
    exact = {"knockoffs": kw.GaussianKnockoffs(data.covariance)}
    for options, on in [({}, True), ({"draws": 1}, False), (exact, False)]:
        assert kw.select(data.X, data.y, rng=0, **options).guarantee.confirmed == on
        assert kw.select(data.X, data.y, rng=0, confirm=not on, **options).guarantee.confirmed != on


def test_threads_change_no_p_value():
    rng = np.random.default_rng(2)
    X = np.hstack([followers(rng), rng.standard_normal((600, 300))])
    y = ratio(X, rng)
    one, three = (kw.select(X, y, rng=0, threads=k).confirmation_pvalues for k in (1, 3))
    assert np.array_equal(one, three)


def test_wide_data_is_confirmed():
    rng = np.random.default_rng(0)
    X = np.hstack([followers(rng, 300), rng.standard_normal((300, 2600))])
    found = kw.select(X, ratio(X, rng), draws=9, rng=0)
    assert found.unconfirmed
    assert not {*found.selected} & {*range(2, 12)}
