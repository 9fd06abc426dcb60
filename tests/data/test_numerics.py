"""Extreme data end in a right result or a clear error."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import regression

import knockwise as kw
from knockwise._simulation.synthetic import respond

DATA = regression(80, 6, 2, 12)
FAMILIES = "gaussian", "binomial", "poisson", "multinomial", "cox"
CALLS = {
    "select": lambda X, y: kw.select(X, y, draws=3, rng=0).W,
    "lasso": lambda X, y: kw.select(X, y, statistic="lasso", draws=1, rng=0).W,
    "lasso_cv": lambda X, y: kw.select(X, y, statistic="lasso_cv", draws=1, rng=0).W,
    "lasso_entry": lambda X, y: kw.select(X, y, statistic="lasso_entry", draws=1, rng=0).W,
    "fixed-X": lambda X, y: kw.select(X, y, knockoffs=kw.FixedXKnockoffs(), draws=1, rng=0).W,
    "groups": lambda X, y: kw.select(X, y, groups="auto", draws=1, rng=0).W,
    "stability": lambda X, y: kw.stability_selection(X, y, pfer=2, subsamples=4, rng=0).frequency,
    "intervals": lambda X, y: np.nan_to_num(kw.debiased_lasso(X, y).pvalues),
    "test": lambda X, y: np.nan_to_num(kw.leave_one_out_test(X, y).pvalues),
}
powers = st.integers(-130, 130).map(lambda k: 10.0**k)


@settings(max_examples=15)
@given(st.lists(powers, min_size=7, max_size=7), st.sampled_from([0, 1e3, -1e8]))
def test_units_and_offsets_change_nothing(units, offset):
    X, y = (DATA.X + offset) * units[:6], (DATA.y + offset) * units[6]
    for name in "lasso", "stability", "intervals":
        assert np.allclose(CALLS[name](X, y), CALLS[name](DATA.X, DATA.y), atol=1e-3), name
    assert set(kw.select(X, y, rng=0).selected) >= set(DATA.signals)


def test_coefficients_beyond_floating_point_are_refused_but_can_be_selected():
    X, y = DATA.X * 1e-250, DATA.y * 1e250
    assert np.allclose(CALLS["lasso"](X, y), CALLS["lasso"](DATA.X, DATA.y), atol=1e-3)
    with pytest.raises(ValueError, match="units of y and X"):
        kw.debiased_lasso(X, y)


@st.composite
def awkward(draw):
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    shape = draw(st.sampled_from([3, 4, 7, 16, 40])), draw(st.sampled_from([1, 2, 5, 12, 30]))
    normal = rng.standard_normal(shape)
    X = draw(
        st.sampled_from(
            [
                normal,
                1.0 * (normal > 1.2),
                normal[:, :1] + 1e-4 * normal,
                np.exp(4 * normal),
                normal * np.exp(4 * normal[:, :1]),
                normal[:, np.arange(shape[1]) // 2],
            ]
        )
    )
    strength = draw(st.sampled_from([0, 1, 1e3]))
    y = respond(strength * normal[:, :1].clip(-1, 1), draw(st.sampled_from(FAMILIES)), rng)
    return X, X[:, 0] if draw(st.integers(0, 5)) == 0 else y


@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=150)
@given(awkward())
def test_tiny_and_degenerate_data_give_finite_figures_or_name_the_cause(name, data):
    try:
        figures = CALLS[name](*data)
    except ValueError as error:
        causes = "constant|rows|classes|no feature|continuous|two values|survival|event|pfer"
        with pytest.raises(ValueError, match=f"{causes}|one value for each"):
            raise error from None
    else:
        assert np.isfinite(figures).all()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_y_without_noise_selects_its_features(family):
    X = kw.designs.AR1(150, 12).sample(0)
    eta = X[:, 2] - X[:, 7]
    y = {
        "gaussian": eta,
        "binomial": eta > 0,
        "poisson": np.floor(np.exp(eta)),
        "multinomial": np.digitize(eta, [-0.5, 0.5]),
        "cox": np.exp(-eta),
    }[family]
    result = kw.select(X, y, family=family, rng=0)
    assert {2, 7} <= set(result.selected)
    assert set(np.argsort(result.W.mean(axis=0))[-2:]) == {2, 7}


@pytest.mark.parametrize(("family", "exact"), [("poisson", np.exp), ("binomial", np.sign)])
def test_a_y_without_noise_keeps_the_error_rate(family, exact):
    options = {"signals": 2, "amplitude": 12, "trials": 40, "draws": 5, "rng": 0, "threads": 1}
    options |= {"methods": {"m": {"family": family}}, "family": lambda eta, rng: exact(eta) // 1}
    row = kw.simulate(kw.designs.AR1(150, 12), **options).table.iloc[0]
    assert row.pfer < 1 == row.power


def test_a_single_feature():
    x = DATA.X[:, DATA.signals[:1]]
    assert kw.select(x, x[:, 0] + 0.1 * DATA.X[:, 0], rng=0).selected.tolist() == [0]
    slope = np.polyfit(x[:, 0], DATA.y, 1)[0]
    assert kw.debiased_lasso(x, DATA.y).coef[0] == pytest.approx(slope, rel=0.03)


def small_problem(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((200, 20))
    return X, X[:, :3].sum(axis=1) + rng.standard_normal(200), rng.standard_normal((200, 2))


@pytest.mark.parametrize("knockoffs", [kw.GaussianKnockoffs(), kw.FixedXKnockoffs()], ids=repr)
def test_a_row_of_codes_for_missing_hides_no_signal(knockoffs, monkeypatch):
    X, y, _ = small_problem(0)
    X[7] = -999
    result = kw.select(X, y, knockoffs=knockoffs, fwer=0.1, rng=0)
    assert "less weight: row 7." in result.notes[0]
    assert result.selected.tolist() == [0, 1, 2]
    assert not kw.simulate(X, trials=1, amplitude=5, threads=1).table.failed.any()
    monkeypatch.setattr("knockwise._data.outliers._FAR", np.inf)
    assert kw.select(X, y, knockoffs=knockoffs, fwer=0.1, rng=0).selected.tolist() != [0, 1, 2]


def test_a_few_cases_with_a_strong_signature_stay():
    X = np.random.default_rng(0).standard_normal((200, 10))
    X[:8, :4] += 15
    result = kw.select(X, np.arange(200) < 8, groups=[0, 0, 0, 0, 1, 2, 3, 4, 5, 6], rng=0)
    assert "less weight" in result.notes[0]
    assert {0, 1, 2, 3} <= {*result.selected}


def test_an_outlier_in_y_spreads_through_no_covariate():
    X, y, V = small_problem(0)
    y[0] = 9999
    assert {0, 1, 2} <= set(kw.select(X, y, covariates=V, rng=0).selected)


@pytest.mark.parametrize("knockoffs", [kw.GaussianKnockoffs(), kw.FixedXKnockoffs()], ids=repr)
def test_covariates_may_explain_nearly_all_of_y(knockoffs):
    X, y, V = small_problem(1)
    plain, swamped = (
        kw.select(X, y + k * V[:, 0], covariates=V, knockoffs=knockoffs, rng=0) for k in (0, 1e9)
    )
    assert swamped.names == plain.names
    with pytest.raises(ValueError, match="explain y exactly"):
        kw.select(X, V.sum(axis=1), covariates=V, knockoffs=knockoffs)
