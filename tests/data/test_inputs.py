"""Inputs that are easy to get wrong, each with its right result."""

import numpy as np
import pandas as pd
import pytest
from problems import excess, regression

import knockwise as kw

DATA = regression()
X, y = DATA.X, DATA.y
FRAME = pd.DataFrame(X).add_prefix("g")
BASE = kw.select(X, y, rng=0)
SIGNAL, NULL = DATA.signals[0], np.setdiff1d(range(30), DATA.signals)[0]


def assert_same(result):
    np.testing.assert_array_equal(result.selected, BASE.selected)
    np.testing.assert_allclose(result.W, BASE.W, atol=1e-3)


def test_the_base_case_finds_the_signals():
    assert set(DATA.signals) <= set(BASE.selected)
    assert len(BASE.selected) <= len(DATA.signals) + 2


def test_units_and_offsets_of_the_columns_change_nothing():
    scales = np.geomspace(0.01, 100, 30)
    assert_same(kw.select(X * scales + 1e4, y, rng=0))
    plain, scaled = (
        kw.select(X * s, y, knockoffs=kw.GaussianKnockoffs(DATA.covariance * np.outer(s, s)), rng=0)
        for s in (np.ones(30), scales)
    )
    np.testing.assert_allclose(scaled.W, plain.W, atol=1e-3)


def test_a_correlation_matrix_for_columns_in_their_own_units_is_rescaled():
    model = kw.GaussianKnockoffs(DATA.covariance)
    result = kw.select(X * np.geomspace(0.01, 100, 30), y, knockoffs=model, rng=0)
    assert set(DATA.signals) <= set(result.selected)
    assert "only its correlations were used" in result.notes[0]


@pytest.mark.parametrize("unit", [1e-4, 1e-150, 1e150])
def test_the_unit_of_y_changes_nothing(unit):
    assert_same(kw.select(X, y * unit, rng=0))


@pytest.mark.parametrize("kind", [kw.GaussianKnockoffs, kw.FixedXKnockoffs])
def test_a_model_forgets_its_first_data_set(kind):
    used = kind().fit(regression(100, 12, rho=0.9, rng=1).X)
    np.testing.assert_array_equal(
        kw.select(X, y, knockoffs=used, rng=0).W, kw.select(X, y, knockoffs=kind(), rng=0).W
    )
    np.testing.assert_array_equal(used.fit(X).sample(X, rng=0), kind().fit(X).sample(X, rng=0))


@pytest.mark.parametrize("rng", [lambda: 3, lambda: np.random.default_rng(3)])
def test_the_seed_that_made_x_does_no_harm(rng):
    X = np.random.default_rng(3).standard_normal((2000, 10))
    knockoffs = kw.GaussianKnockoffs(np.eye(10)).fit(X).sample(X, rng=rng())
    assert np.abs(np.corrcoef(X.T, knockoffs.T)[:10, 10:]).max() < 0.1


def test_five_signals_are_found_at_fdr_10_percent():
    data = regression(signals=5, amplitude=15)
    result = kw.select(data.X, data.y, fdr=0.1, rng=0)
    assert set(data.signals) <= set(result.selected)
    proven = result.at(fdr=0.1, aggregate="e_values")
    assert proven.names == []
    assert "at least 10" in proven.reason
    assert f"The default rule selects {len(result.names)} here" in proven.reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fdr": 10}, "fdr must lie between 0 and 1"),
        ({"fwer": 0}, "fwer must"),
        ({"pfer": -1}, "pfer must"),
        ({"pfer": float("nan")}, "pfer must"),
        ({"fdr": 0.1, "pfer": 1}, "pfer and fdr"),
        ({"fdr": 0.1, "threshold": 0.5}, "threshold"),
        ({"draws": 2.5}, "draws must"),
        ({"aggregate": "mean"}, "aggregate must"),
        ({"statistic": "ridge"}, "statistic must"),
        ({"knockoffs": "gaussian"}, "knockoffs must"),
        ({"family": "binomial"}, "classes"),
        ({"rng": "seed"}, "rng must"),
        ({"threads": 0}, "threads must"),
        ({"groups": [1, 2]}, "groups must"),
        ({"candidates": []}, "candidates is empty"),
        ({"candidates": [30]}, "candidates holds 30"),
        ({"covariates": np.ones((7, 1))}, "covariates has 7 rows"),
        ({"knockoffs": kw.GaussianKnockoffs(np.eye(3))}, "covariance must be 30 x 30"),
        ({"knockoffs": kw.GaussianKnockoffs(np.tri(30))}, "symmetric"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        kw.select(X, y, **options)


@pytest.mark.parametrize("model", [kw.GaussianKnockoffs(), kw.FixedXKnockoffs()])
def test_columns_identical_up_to_sign_and_scale_are_one_group(model):
    result = kw.select(FRAME.assign(twin=3 - 2 * X[:, SIGNAL]), y, knockoffs=model, rng=0)
    signs = dict(zip(result.names, result.signs, strict=True))
    assert signs["twin"] == -signs[f"g{SIGNAL}"] != 0
    assert [SIGNAL, 30] in [members.tolist() for members in result.groups]
    assert result.W.shape == (31, 30)
    assert f"(g{SIGNAL}, twin)" in result.notes[0]
    assert "groups" in result.guarantee.meaning


@pytest.mark.parametrize("rows", [300, 30])
def test_a_full_one_hot_set_is_one_group(rows):
    level = np.arange(rows) % 3
    frame = FRAME[:rows].assign(a=level == 0, b=level == 1, c=level == 2)
    result = kw.select(frame, y[:rows] + 20 * (level == 2), rng=0)
    assert result.groups[-1].tolist() == [30, 31, 32]
    assert {"a", "b", "c"} <= set(result.names)


@pytest.mark.parametrize(("entry", "word"), [(1.5, "indefinite"), (1, "singular")])
def test_a_bad_covariance_names_its_columns_and_eigenvalue(entry, word):
    covariance = np.eye(30)
    covariance[3, 7] = covariance[7, 3] = entry
    with pytest.raises(ValueError, match=f"{word}.*least eigenvalue.*g[37], g[37]"):
        kw.select(FRAME, y, knockoffs=kw.GaussianKnockoffs(covariance))


def test_a_near_copy_leaves_the_other_features_their_power():
    copy = X[:, NULL] + 1e-4 * np.random.default_rng(1).standard_normal(300)
    assert set(DATA.signals) <= set(kw.select(np.column_stack([X, copy]), y, rng=0).selected)


def test_constant_and_identifier_columns_are_named_and_never_selected():
    result = kw.select(FRAME.assign(flat=0.1, who=[f"s{i}" for i in range(300)]), y, rng=0)
    np.testing.assert_array_equal(result.selected, BASE.selected)
    assert result.notes == [
        "Identifier columns, never selected: who.",
        "Constant, never selected: flat.",
    ]


def test_y_may_be_a_series_a_column_name_or_a_column_vector():
    for table, response in (FRAME, pd.Series(y)), (FRAME.assign(Y=y), "Y"), (FRAME, y[:, None]):
        result = kw.select(table, response, rng=0)
        assert_same(result)
        assert result.names == [f"g{j}" for j in BASE.selected]


def test_positions_count_the_columns_of_x_as_it_was_passed():
    frame = pd.concat([pd.Series(y, name="Y"), FRAME], axis=1)
    result = kw.select(frame, "Y", covariates=[f"g{NULL}"], rng=0)
    assert list(frame.columns[result.selected]) == result.names
    assert set(DATA.signals + 1) <= set(result.selected)


def test_a_y_in_another_row_order_is_refused():
    with pytest.raises(ValueError, match="another order"):
        kw.select(FRAME, pd.Series(y)[::-1])


def test_case_and_control_give_a_binomial_y_with_case_as_the_event():
    labelled = kw.select(X, np.where(y > 0, "case", "control"), rng=0)
    assert labelled.family == "binomial"
    np.testing.assert_array_equal(labelled.W, kw.select(X, y > 0, rng=0).W)


def test_a_text_column_is_tested_as_one_feature():
    site = np.array(["north", "south", "east"])[np.arange(300) % 3]
    assert "site" in kw.select(FRAME.assign(site=site), y + 2 * (site == "south"), rng=0).names


@pytest.mark.parametrize(("value", "word"), [(np.nan, "missing"), (np.inf, "infinite")])
def test_a_value_that_is_not_finite_is_located(value, word):
    frame = FRAME.copy()
    frame.loc[17, "g4"] = value
    with pytest.raises(ValueError, match=f"'g4'.*{word}.*row 17"):
        (kw.select if word == "infinite" else kw.lasso_path)(frame, y)


def test_rows_without_y_are_dropped_and_counted():
    result = kw.select(np.vstack([X, np.full((2, 30), np.nan)]), np.append(y, [np.nan] * 2), rng=0)
    assert_same(result)
    assert result.notes == ["2 of 302 rows have no y and were dropped."]


@pytest.mark.parametrize(("n", "p"), [(3, 1), (3, 5), (4, 40), (20, 1)])
def test_tiny_problems_end_in_a_result(n, p):
    result = kw.select(X.ravel()[: n * p].reshape(n, p), y[:n], rng=0)
    assert np.isfinite(result.W).all()
    assert "Guarantee" in str(result)


def labelled():
    data = regression(signals=8)
    X = pd.DataFrame(data.X, index=[f"s{i}" for i in range(300)]).add_prefix("g")
    return X, pd.Series(data.y, X.index), data


def test_labels_that_almost_match_never_fall_back_to_position():
    X, y, _ = labelled()
    with pytest.raises(ValueError, match="another order"):
        kw.select(X, y.rename({"s0": "S0"})[::-1])
    with pytest.raises(ValueError, match="groups has no entry for g0"):
        kw.select(X, y, groups=pd.Series(np.arange(30) // 2, X.columns).rename({"g0": "G0"}))
    with pytest.raises(ValueError, match="another order"):
        kw.GaussianKnockoffs().fit(X).sample(X.rename(columns={"g0": "z"}).iloc[:, ::-1])
    with pytest.raises(ValueError, match="pass a mask"):
        kw.select(X.set_axis(range(1, 31), axis=1), y, candidates=[1, 2])


def test_labelled_options_are_matched_by_name():
    X, y, _ = labelled()
    mask = pd.Series(np.arange(30) < 5, X.columns)[::-1]
    assert kw.select(X, y, candidates=mask).to_frame().tested.tolist() == [True] * 5 + [False] * 25
    X += 10 * np.arange(30)
    model = kw.GaussianKnockoffs(X.cov().iloc[::-1, ::-1], X.mean()[::-1]).fit(X)
    np.testing.assert_allclose(model.sample(X, rng=0).mean(axis=0), X.mean(), atol=0.3)


def test_a_covariance_follows_the_columns_of_x_when_a_covariate_is_among_them():
    X, _, data = labelled()
    model = kw.GaussianKnockoffs(data.covariance).fit(X, covariates=["g3"])
    rest = np.delete(np.arange(30), 3)
    np.testing.assert_allclose(model.covariance_, data.covariance[np.ix_(rest, rest)], atol=1e-12)


def test_a_near_copy_is_noted_even_when_something_is_selected():
    X, y, data = labelled()
    result = kw.select(X.assign(twin=X.iloc[:, data.signals[0]].round(2)), y, pfer=3, rng=0)
    assert result.names
    assert "twin" in result.notes[0]


def test_rare_features_keep_the_error_rate_when_y_is_skewed(monkeypatch):
    def any_selected(seed, confirm=None):
        rng = np.random.default_rng(seed)
        X, y = rng.random((200, 60)) < 0.03, np.exp(1.5 * rng.standard_normal(200))
        return len(kw.select(X, y, fwer=0.1, confirm=confirm, rng=seed).selected) > 0

    assert excess([any_selected(seed) for seed in range(100)], 0.1) < 2
    monkeypatch.setattr("knockwise._data.problem.normal_if_heavy", lambda *_: None)
    assert excess([any_selected(seed, False) for seed in range(40)], 0.1) > 3
