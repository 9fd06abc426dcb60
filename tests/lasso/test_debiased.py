import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from problems import autoregressive, excess, gaussian_rows, regression
from scipy.stats import false_discovery_control, kstest, t
from sklearn.linear_model import Lasso

import knockwise as kw
from knockwise._cli import main


def residual(X, y, penalty):
    fit = Lasso(penalty, tol=1e-12, max_iter=10**6).fit(X, y)
    return fit, y - fit.predict(X), np.count_nonzero(fit.coef_)


def variance(z, errors):
    """The sandwich, or its blend with the common variance as ten more rows."""
    own, rows = errors**2 @ z**2, np.sum(z**2, axis=0) ** 2 / np.sum(z**4, axis=0)
    common = np.mean(errors**2) * np.sum(z**2, axis=0)
    return np.maximum(own, (rows * own + 10 * common) / (rows + 10))


def test_each_method_equals_its_formula_on_scikit_learns_lasso():
    data, units = regression(60, 80, 6, 8), np.linspace(0.5, 3, 80)
    X, y, covariance = data.X * units + 3, 2 * data.y + 1, data.covariance * np.outer(units, units)
    omega = np.linalg.inv(covariance)
    fit, r, df = residual(X, y, 0.4)

    def ours(method):
        return kw.debiased_lasso(X, y, covariance=covariance, penalty=0.4, method=method)

    z = (X - X.mean(axis=0)) @ omega
    for method, room in ("dof", 59 - df), ("classical", 59):
        d = ours(method)
        np.testing.assert_allclose(d.coef, fit.coef_ + omega @ X.T @ r / room, atol=1e-6)
        used = X[:, (fit.coef_ != 0) & (method == "dof")]
        leverage = np.sum(np.linalg.qr(np.c_[np.ones(60), used])[0] ** 2, axis=1)
        errors = r / (1 - leverage)
        errors *= np.sqrt(r @ r * 59 / room**2 / np.mean(errors**2))
        np.testing.assert_allclose(d.stderr, np.sqrt(variance(z, errors)) / 59, rtol=1e-5)
    assert (d.df, d.penalty, d.intercept) == pytest.approx((df, 0.4, fit.intercept_), abs=1e-5)
    assert d.tau == pytest.approx(np.sqrt(r @ r / 59) / (1 - df / 59))
    d = ours("loo")
    for j in range(80):
        _, r, df = residual(np.delete(X, j, axis=1), y, 0.4)
        assert d.coef[j] == pytest.approx(omega[j] @ X.T @ r / (59 - df), abs=0.01 * d.stderr[j])
        own, length = z[:, j], z[:, j] @ z[:, j]
        errors = (r - own * (own @ r) / length) / np.sqrt(1 - own**2 / length)
        total = (60 * variance(z[:, [j]], errors)[0] + (own @ r) ** 2) / 59
        assert d.stderr[j] == pytest.approx(np.sqrt(total) / (59 - df), rel=3e-3)
        ends = d.conf_int(0.9)[j]
        deviation = np.sqrt(d.stderr[j] ** 2 + ends**2 / (59 - df))
        assert (ends - d.coef[j]) / deviation == pytest.approx(
            t.interval(0.9, d.freedom[j]), rel=1e-2
        )


@pytest.mark.parametrize("given", [True, False])
def test_intervals_cover_and_classical_ones_do_not(given):
    hits = {"dof": [], "loo": [], "classical": []}
    for seed in range(60):
        data = regression(100, 200, 20, 10, rho=0.5, rng=seed)
        for method, found in hits.items():
            options = {"covariance": data.covariance if given else None, "method": method}
            lower, upper = kw.debiased_lasso(data.X, data.y, **options).conf_int().T
            hit = (lower <= data.coef) & (data.coef <= upper)
            found.append((hit.mean(), hit[data.signals].mean()))
    for method in "dof", "loo":
        overall, signals = np.mean(hits[method], axis=0)
        assert 0.935 < overall < 0.965
        assert signals > 0.91
    assert np.mean(hits["classical"], axis=0)[1] < 0.8


@pytest.mark.parametrize("penalty", [0.2, None])
@pytest.mark.usefixtures("any_covariance")
def test_a_nulls_p_values_are_uniform_at_30_rows(penalty):
    covariance, rng = autoregressive(41, 0.9), np.random.default_rng(0)
    pvalues = {True: [], False: []}
    for _ in range(600):
        X = gaussian_rows(rng, 30, covariance)
        y = X[:, [4, 6]].sum(axis=1) ** 3 / 4 + rng.standard_normal(30)
        for right, found in pvalues.items():
            options = {"covariates": X[:, 40], "penalty": penalty, "coordinates": [5]}
            given = covariance if right else np.eye(41)
            test = kw.leave_one_out_test(X[:, :40], y, covariance=given, **options)
            found.append(test.pvalues[5])
    assert test.exact
    assert kstest(pvalues[True], "uniform").pvalue > 0.01
    assert kstest(pvalues[False], "uniform").pvalue < 1e-4


def test_the_tuned_test_never_reads_its_own_column():
    """With an identity covariance the statistic is x_j'r / |r|, so linear in x_j if r is fixed."""
    data = regression(80, 40, 6, rho=0)
    j, other = data.signals[0], np.random.default_rng(1).standard_normal(80)

    def statistic(column):
        X = data.X.copy()
        X[:, j] = column
        return kw.leave_one_out_test(X, data.y, covariance=np.eye(40)).statistic[j]

    mixed = statistic(0.6 * data.X[:, j] + 0.8 * other)
    assert mixed == pytest.approx(0.6 * statistic(data.X[:, j]) + 0.8 * statistic(other), abs=2e-3)


def test_exact_is_claimed_only_with_a_covariance_for_every_column():
    data = regression()
    assert not kw.leave_one_out_test(data.X, data.y).exact
    options = {"covariance": data.covariance[1:, 1:], "covariates": data.X[:, 0]}
    assert not kw.leave_one_out_test(data.X[:, 1:], data.y, **options).exact


def test_selections_come_from_the_exact_test_and_keep_their_rate():
    false = []
    for seed in range(150):
        data = regression(60, 80, 5, 12, rng=seed)
        d = kw.debiased_lasso(data.X, data.y, covariance=data.covariance)
        false.append(data.coef[d.select(fwer=0.1)].tolist().count(0) > 0)
    assert excess(false, 0.1) < 2
    for procedure in "bh", "by":
        expected = np.flatnonzero(false_discovery_control(d.test.pvalues, method=procedure) <= 0.2)
        assert len(expected) >= 3
        np.testing.assert_array_equal(d.select(fdr=0.2, procedure=procedure), expected)


def test_units_covariates_and_threads_change_nothing_else():
    data, units = regression(150, 200), np.geomspace(0.01, 100, 200)
    V = np.random.default_rng(1).standard_normal((150, 2))
    plain = kw.debiased_lasso(data.X, data.y, covariates=V, method="loo", threads=1)
    y = (data.y + V @ [50, -3]) * 1e-4 + 7
    other = kw.debiased_lasso(data.X * units + 5, y, covariates=V, method="loo", threads=1)
    np.testing.assert_allclose(other.conf_int() * units[:, None] * 1e4, plain.conf_int(), atol=5e-3)
    np.testing.assert_allclose(
        other.covariate_coef * 1e4, plain.covariate_coef + np.array([50, -3])
    )
    threaded = kw.debiased_lasso(data.X, data.y, covariates=V, method="loo", threads=3)
    np.testing.assert_array_equal(threaded.conf_int(), plain.conf_int())


def test_identical_and_constant_columns_are_named_and_the_rest_goes_on():
    data = regression()
    X = pd.DataFrame(data.X).add_prefix("g").assign(twin=-2 * data.X[:, 3], one=1)
    d = kw.debiased_lasso(X, data.y, coordinates=["g0", "g3", "g4", "twin", "one"])
    assert d.to_frame().dropna().feature.tolist() == ["g0", "g4"]
    assert "g3, twin, one" in d.notes[0]
    np.testing.assert_allclose(d.coef[[0, 4]], kw.debiased_lasso(data.X, data.y).coef[[0, 4]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"penalty": 1e-5}, "degrees of freedom"),
        ({"covariance": np.ones((40, 40))}, "singular"),
        ({"covariance": np.eye(5)}, "40 x 40"),
        ({"y": np.resize(["a", "b", "c"], 20)}, "one class against"),
        ({"method": "ols"}, "method"),
        ({"coordinates": [40]}, "coordinates"),
    ],
)
def test_errors_name_their_cause(change, message):
    data = regression(20, 40)
    with pytest.raises(ValueError, match=message):
        kw.debiased_lasso(**{"X": data.X, "y": data.y} | change)


def test_infer_writes_what_python_returns(tmp_path):
    data, table, out = regression(), tmp_path / "t.csv", tmp_path / "out.csv"
    pd.DataFrame(data.X).add_prefix("g").assign(Y=data.y).to_csv(table, index=False)
    arguments = [str(table), "--target", "y", "--level", "0.9", "--fdr", "0.1", "--out", str(out)]
    result = CliRunner().invoke(main, ["infer", *arguments])
    assert "Selected at FDR 0.1" in result.output
    written, d = pd.read_csv(out), kw.debiased_lasso(data.X, data.y)
    np.testing.assert_allclose(written[["lower", "upper"]], d.conf_int(0.9), atol=1e-6)
    np.testing.assert_array_equal(np.flatnonzero(written.selected), d.select(fdr=0.1))


def test_the_tuned_penalty_waits_for_correlated_columns_of_opposite_sign():
    for seed in range(10):
        X, noise = np.split(np.random.default_rng(seed).standard_normal((300, 51)), [50], axis=1)
        X[:, 1] = 0.99 * X[:, 0] + 0.14 * X[:, 1]
        assert kw.debiased_lasso(X, 20 * (X[:, 0] - X[:, 1]) + noise[:, 0]).tau < 1.3


def test_holm_by_and_bh_agree_with_statsmodels():
    from statsmodels.stats.multitest import multipletests

    data = regression(200, 40, 25, 4)
    test = kw.leave_one_out_test(data.X, data.y)
    for level in 0.01, 0.1, 0.4:
        asked = {"holm": {"fwer": level}, "fdr_by": {"fdr": level}}
        for name, options in (asked | {"fdr_bh": {"fdr": level, "procedure": "bh"}}).items():
            expected = np.flatnonzero(multipletests(test.pvalues, level, name)[0])
            assert test.select(**options).tolist() == expected.tolist()
