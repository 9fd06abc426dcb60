"""Null statistics have fair signs, however the draws are made."""

from dataclasses import replace

import numpy as np
import pytest
from problems import regression
from scipy.stats import ks_2samp

import knockwise as kw
from knockwise import _core


def explicit_draws(monkeypatch):
    """Without X'X the core can't compress."""
    statistics = _core.statistics

    def uncompressed(source, *arguments):
        design = replace(source.design, correlation=None)
        return statistics(replace(source, design=design), *arguments)

    monkeypatch.setattr(_core, "statistics", uncompressed)


def least_p_value(W, other):
    # W has atoms, which rounding moves by 1e-7. The KS test needs a continuous law.
    W, other = np.random.default_rng(0).normal([W, other], 1e-4)
    return min(ks_2samp(a, b, method="asymp").pvalue for a, b in zip(W.T, other.T, strict=True))


@pytest.mark.parametrize(
    ("model", "n"),
    [(kw.GaussianKnockoffs(), 15), (kw.GaussianKnockoffs(), 90), (kw.FixedXKnockoffs(), 40)],
)
@pytest.mark.parametrize("statistic", ["lasso", "spike_slab"])
def test_compressed_draws_have_the_law_of_explicit_ones(monkeypatch, model, n, statistic):
    data = regression(n, 9, 3, 4)

    def statistics(seed, model=model):
        X, V = data.X[:, 1:], data.X[:, 0]
        options = {"knockoffs": model, "statistic": statistic, "draws": 3001}
        return kw.select(X, data.y, covariates=V, rng=seed, **options).W

    compressed = statistics(1)
    explicit_draws(monkeypatch)
    assert not np.array_equal(statistics(1), compressed)
    assert least_p_value(compressed, statistics(2)) > 1e-3
    assert least_p_value(compressed, statistics(2, type(model)(method="sdp"))) < 1e-6


def marginal(X, knockoffs, y):
    return np.abs(X.T @ y) - np.abs(knockoffs.T @ y)


def test_a_callable_gets_swapped_pairs_and_its_swaps_are_undone():
    data, seen = regression(), []

    def spy(first, second, y):
        swapped = (first != data.X).any(axis=0)
        np.testing.assert_array_equal(np.where(swapped, second, first), data.X)
        seen.append((swapped, marginal(data.X, np.where(swapped, first, second), y)))
        return marginal(first, second, y)

    result = kw.select(data.X, data.y, statistic=spy, groups=np.arange(30) // 2, rng=0)
    swaps, plain = map(np.array, zip(*seen, strict=True))
    assert 0.4 < swaps.mean() < 0.6
    np.testing.assert_array_equal(swaps[:, ::2], swaps[:, 1::2])
    np.testing.assert_allclose(result.W, plain[:, ::2] + plain[:, 1::2])


def test_a_statistic_that_always_favours_its_first_argument_selects_by_chance_only():
    data = regression()
    result = kw.select(
        data.X, data.y, statistic=lambda X, Xk, y: np.arange(1.0, 31), draws=101, rng=0
    )
    assert abs(np.sign(result.W).mean()) < 0.06


@pytest.mark.parametrize("returned", [np.ones(3), np.full(30, np.nan), "text"])
def test_a_bad_statistic_is_named(returned):
    data = regression()
    with pytest.raises(ValueError, match="statistic"):
        kw.select(data.X, data.y, statistic=lambda X, Xk, y: returned)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    "options",
    [{"statistic": "lasso"}, {"statistic": "spike_slab"}, {"side_info": np.arange(8) % 2}],
)
@pytest.mark.usefixtures("any_covariance")
def test_a_null_beside_strong_signals_has_a_fair_sign(binary, options):
    def null_signs(covariance):
        signs = []
        for seed in range(300):
            data = regression(60, 8, 0, rho=0.7, rng=seed)
            y = data.X[:, ::2].sum(axis=1) + data.y
            model = kw.GaussianKnockoffs(data.covariance if covariance is None else covariance)
            y = y > 0 if binary else y
            W = kw.select(data.X, y, knockoffs=model, draws=1, rng=seed, **options).W
            signs.extend(np.sign(W[0, 1::2]))
        return np.sum(signs) / np.sqrt(np.count_nonzero(signs))

    assert abs(null_signs(None)) < 3
    assert null_signs(np.eye(8)) > 4


@pytest.mark.parametrize("statistic", ["lasso", "spike_slab"])
def test_covariates_that_explain_y_cost_no_power(statistic):
    data = regression(signals=8, amplitude=8)
    V = np.random.default_rng(1).standard_normal((300, 40))
    result = kw.select(data.X, data.y + 5 * V.sum(axis=1), covariates=V, statistic=statistic, rng=0)
    assert set(data.signals) <= set(result.selected)


@pytest.mark.parametrize(("n", "p"), [(300, 30), (60, 300)], ids=["gram", "rows"])
def test_spike_and_slab_orders_overwhelming_signals_without_overflow(n, p):
    X = regression(n, p).X
    for noise in 1e-2, 0:
        y = X[:, [3, 9, 20]] @ [9, -3, 1] + noise * regression(n, p, rng=1).y
        result = kw.select(X, y, statistic="spike_slab", rng=0)
        strength = result.W.mean(axis=0)
        assert np.isfinite(result.W).all()
        assert np.argsort(-strength)[:3].tolist() == [3, 9, 20]
        assert result.to_frame().sign[[3, 9, 20]].tolist() == [1, -1, 1]


def test_the_default_finds_effects_of_one_sign_under_a_strong_shared_factor():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 300)) + 2 * rng.standard_normal((200, 1))
    result = kw.select(X, X[:, ::10].sum(axis=1) + rng.standard_normal(200), draws=5, rng=0)
    assert np.sum(result.selected % 10 == 0) >= 28


def test_a_dominant_effect_costs_the_weak_ones_no_power():
    data = regression(500, 200, 40, 4.5, rho=0)
    dominant = data.y + 100 * data.X[:, data.signals[0]]
    found = [
        np.isin(kw.select(data.X, y, rng=0).selected, data.signals).sum()
        for y in (data.y, dominant)
    ]
    assert found[1] >= found[0] - 2 > 25
