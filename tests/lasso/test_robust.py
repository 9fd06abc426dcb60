"""Intervals and tests under uneven and skewed noise, in each family, and on wide tables."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from problems import generalised
from scipy.signal import lfilter

import knockwise as kw
from knockwise import _core
from knockwise._cli import main
from knockwise._data.response import Response
from knockwise._lasso.refits import Refits

RNG = np.random.default_rng


def covers(d, truth):
    lower, upper = d.conf_int().T
    return (lower <= truth) & (truth <= upper)


@pytest.mark.parametrize("method", ["dof", "loo"])
def test_noise_that_grows_with_a_feature_is_covered_and_one_variance_is_not(method, monkeypatch):
    def coverage():
        hits = []
        for rng in map(RNG, range(200)):
            X = rng.standard_normal((300, 30))
            y = 0.5 * X[:, 0] + np.abs(X[:, 0]) * rng.standard_normal(300)
            d = kw.debiased_lasso(X, y, method=method, coordinates=[0], threads=1)
            hits.append(covers(d, 0.5)[0])
        return np.mean(hits)

    def pooled(z, errors, common, whitening):
        return common * np.sum(z**2, axis=0), np.full(z.shape[1], 300)

    assert coverage() >= 0.93
    for module in "regression", "refits":
        monkeypatch.setattr(f"knockwise._lasso.{module}.score_variances", pooled)
    assert coverage() < 0.85


def test_lognormal_data_keep_the_fwer_and_one_variance_does_not(monkeypatch):
    def rate():
        tables = (np.exp(RNG(seed).standard_normal((300, 31))) for seed in range(200))
        tests = (kw.leave_one_out_test(x[:, 1:], x[:, 0], threads=1) for x in tables)
        return np.mean([len(test.select(fwer=0.05)) > 0 for test in tests])

    assert rate() <= 0.05
    monkeypatch.setattr(
        Refits, "statistics", lambda r: r._scores / np.sqrt(r._squares * r._lengths / 299)
    )
    assert rate() > 0.15


def test_a_rare_feature_is_still_found():
    X = RNG(0).standard_normal((400, 30))
    X[:, 3] = np.arange(400) < 8
    y = 4 * X[:, 3] + RNG(1).standard_normal(400)
    assert kw.debiased_lasso(X, y).select(fwer=0.05).tolist() == [3]


@pytest.mark.parametrize("family", ["binomial", "poisson", "cox"])
def test_each_family_covers_with_as_many_columns_as_rows(family):
    hits = []
    for seed in range(40):
        X, y, truth = generalised(family, 150, 150, seed)
        d, signal = kw.debiased_lasso(X, y, family=family, threads=1), truth != 0
        hit, shrunk = covers(d, truth), covers(d, truth + d.coef - d.lasso_coef)
        hits.append((hit.mean(), hit[signal].mean(), shrunk[signal].mean()))
    overall, signals, without_correction = np.mean(hits, axis=0)
    assert overall >= 0.93
    assert signals >= 0.9 > without_correction


@pytest.mark.parametrize("family", ["binomial", "poisson", "cox"])
def test_a_given_penalty_gives_the_familys_own_lasso(family):
    X, y, _ = generalised(family, 200, 12)
    X, options = X * np.arange(1, 13) + 2, {"family": family, "covariates": RNG(9).random(200)}
    d, path = (
        kw.debiased_lasso(X, y, penalty=0.1, **options),
        kw.lasso_path(X, y, penalties=0.1, **options),
    )
    np.testing.assert_allclose(d.lasso_coef, path.coef[0], atol=1e-5)
    assert (d.intercept, *d.covariate_coef, d.penalty) == pytest.approx(
        (path.intercept[0], *path.covariate_coef[0], 0.1), abs=1e-4
    )


def test_the_working_rows_of_coxs_model_give_its_score_and_information():
    from statsmodels.duration.hazard_regression import PHReg

    X, (times, events), truth = generalised("cox", 80, 4)
    response, model = Response(1.0 * events, "cox", times, times=times), PHReg(times, X, events)
    rows, loss, (left, _) = _core.linearize(X, response, X @ truth)
    assert loss == pytest.approx(-model.loglike(truth))
    np.testing.assert_allclose(rows.T @ left, model.score(truth), atol=1e-6)
    np.testing.assert_allclose(rows.T @ rows, -model.hessian(truth), atol=1e-4)


def test_a_binary_y_in_clusters_is_covered_and_ignoring_them_is_not():
    def coverage(declared):
        hits = []
        for rng in map(RNG, range(30)):
            ids = np.arange(600) // 10
            X = rng.standard_normal((60, 8))[ids] + 0.3 * rng.standard_normal((600, 8))
            y = 2 * rng.standard_normal(60)[ids] + rng.logistic(size=600) > 0
            hits.append(covers(kw.debiased_lasso(X, y, clusters=ids if declared else False), 0))
        return np.mean(hits)

    assert coverage(True) > 0.92 > 0.8 > coverage(False)


def test_a_row_of_codes_selects_no_null():
    X = RNG(0).standard_normal((400, 12))
    y, X[0] = X[:, :4].sum(axis=1) + RNG(1).standard_normal(400), 999
    assert kw.debiased_lasso(X, y).select().tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("related", ["series", "unequal clusters"])
def test_related_classes_and_counts_are_covered_and_ignoring_that_is_not(family, related):
    def coverage(heeded):
        hits = []
        for rng in map(RNG, range(60)):
            ids = rng.permutation(np.repeat(range(32), [150, 100] + [3] * 30))
            Z = lfilter([0.44], [1, -0.9], rng.standard_normal((340, 4)), axis=0)
            Z, ids = (Z, None) if related == "series" else (rng.standard_normal((32, 4))[ids], ids)
            y = (
                rng.poisson(np.exp(Z[:, 3]))
                if family == "poisson"
                else Z[:, 3] > rng.logistic(size=340)
            )
            X = Z[:, :3] + 0.01 * rng.standard_normal((340, 3))
            hits.append(
                covers(kw.debiased_lasso(X, y, family=family, clusters=ids if heeded else False), 0)
            )
        return np.mean(hits)

    assert coverage(True) > 0.9 > 0.85 > coverage(False)


def test_each_level_of_text_has_an_interval_and_the_column_one_test(tmp_path):
    rng = RNG(0)
    table = pd.DataFrame(
        {"age": rng.normal(50, 9, 400), "stage": rng.choice(["I", "II", "III"], 400)}
    )
    table["y"] = 2 * (table.stage == "III") + rng.standard_normal(400)
    d = kw.debiased_lasso(table, "y")
    assert (d.names, d.levels) == (["age", "stage", "stage"], [None, "II", "III"])
    assert covers(d, [0, 0, 2]).all()
    assert (d.select().tolist(), d.test.names) == ([1], ["age", "stage"])
    assert "stage: III vs I" in str(d)
    table.assign(y=table.y > 1).to_csv(path := tmp_path / "t.csv", index=False)
    arguments = ["infer", str(path), "--target", "y", "--fwer", "0.1", "--out", f"{path}.tsv"]
    assert "odds ratio" in CliRunner().invoke(main, arguments).output
    written = pd.read_csv(f"{path}.tsv", sep="\t")
    assert written.selected.tolist() == [False, True, True]
    np.testing.assert_allclose(np.log(written.ratio_lower), written.lower)


@pytest.mark.parametrize("method", ["dof", "loo"])
def test_a_wide_table_is_covered_without_any_matrix_of_all_pairs(method):
    X, truth = kw.designs.Factors(120, 2600, 0.6).sample(0), np.zeros(2600)
    truth[[5, 900, 2000]] = 1
    d = kw.debiased_lasso(X, X @ truth + RNG(1).standard_normal(120), method=method)
    assert "blocks" in d.assumption
    assert 0.93 < covers(d, truth).mean() < 0.98
    assert {*np.argsort(d.pvalues)[:3]} == {5, 900, 2000}
