"""The laws that `select` fits to the rows at hand: piecewise, and with a scale for each row."""

from dataclasses import replace

import numpy as np
import pytest

import knockwise as kw
from knockwise import _core
from knockwise._base.cluster import Draws
from knockwise._data import blocks as _blocks
from knockwise._data import design as _design
from knockwise._data import row_scales as _row_scales
from knockwise._data.features import read_features
from knockwise.designs import AR1, Blocks, Factors
from knockwise.knockoffs import _piecewise
from knockwise.knockoffs._gaussian_law import knockoff_rows


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(_design, "MAX_NARROW", 50)
    monkeypatch.setattr(_blocks, "_SIZES", (12, 12))


def asymmetry(X, tested, **options):
    """The largest z-score of what a swap changes: X'Xk and Xk'Xk against X'X, between groups."""
    features = read_features(X, options.get("covariates"))
    design = _design.build_design(features, options.get("groups"), tested, 1)
    law = _piecewise.piecewise_construction(design, "maxent", 2)
    Xk = next(knockoff_rows(features, design.layout, law, Draws(1, 0, 1, 1)))[1]
    assert np.mean([np.corrcoef(X[:, j], Xk[:, j])[0, 1] for j in tested]) < 0.85
    covariance, p = np.cov(np.hstack([X, Xk]).T), X.shape[1]
    apart = np.not_equal.outer(design.group, design.group)
    gaps = [(covariance[p:, own] - covariance[:p, :p]) for own in (slice(p), slice(p, None))]
    return max(np.abs(gaps[0][apart]).max(), np.abs(gaps[1]).max()) * np.sqrt(len(X))


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    "design",
    [AR1(20_000, 90, 0.7), Blocks(20_000, 90, 0.6, 9), Factors(20_000, 300, 0.5, 2)],
    ids=repr,
)
def test_piecewise_knockoffs_are_exchangeable_in_any_column_order(design):
    rng, everything = np.random.default_rng(0), np.arange(design.p)
    X = rng.permutation(design.sample(rng), axis=1)
    assert asymmetry(X, everything) < 6
    covariates = rng.standard_normal((len(X), 2)) + X[:, :2]
    options = {"groups": everything // 3, "covariates": covariates}
    assert asymmetry(X, everything[15:], **options) < 6


@pytest.mark.usefixtures("small_blocks")
def test_blocks_without_their_parents_are_not(monkeypatch):
    def orphans(*arguments):
        return [replace(block, parents=[]) for block in _blocks.cut_into_blocks(*arguments)]

    monkeypatch.setattr(_piecewise, "cut_into_blocks", orphans)
    assert asymmetry(AR1(20_000, 90, 0.7).sample(0), np.arange(90)) > 30


def test_strong_pairs_are_the_largest_of_the_whole_matrix():
    z = _core.standardize(Blocks(40, 2400, 0.5, 7).sample(0), True, 1)[0]
    r = np.triu(np.abs(z.T @ z / 40), 1)
    expected = {(j, k) for j, row in enumerate(r) for k in np.argsort(row)[-3:] if row[k] >= 0.6}
    assert {pair[:2] for pair in _core.strong_pairs(z, 0.6, 3, 2)} == expected


def test_a_wide_table_gives_one_result_on_any_threads_and_finds_its_twins():
    X = Factors(120, 2600).sample(0)
    X[:, 2000] = -3 * X[:, 5]
    y = X[:, 5] - X[:, 900] + 0.3 * np.random.default_rng(1).standard_normal(120)
    one, two = (kw.select(X, y, draws=3, rng=0, threads=k) for k in (1, 2))
    assert np.array_equal(one.W, two.W)
    assert {5, 900, 2000} <= set(one.selected)
    assert "5 factors, and links within and between 46 blocks" in one.guarantee.assumption


def heavy(rng, n=400, p=60):
    scale = 1 / np.sqrt(rng.chisquare(3, n))
    return AR1(n, p).sample(rng) * scale[:, None], scale


def test_row_scales_are_found_where_rows_differ_and_only_there():
    X, scale = heavy(np.random.default_rng(0))
    precision = np.linalg.inv(AR1(400, 60).knockoffs().covariance)
    assert np.corrcoef(_row_scales.row_scales(X, precision, 1), scale)[0, 1] > 0.95
    for design in (
        AR1(400, 12, 0.9),
        Factors(400, 60, factors=1),
        kw.designs.Equicorrelated(400, 60),
    ):
        assert (
            "its own scale" not in kw.select(design.sample(0), scale, draws=1).guarantee.assumption
        )


def test_y_keeps_heavy_tails_that_are_those_of_x():
    rng = np.random.default_rng(0)
    X, noise = heavy(rng)[0], rng.standard_normal(400)
    eta = X[:, :10].sum(axis=1)
    assert "ranks" not in str(kw.select(X, eta + noise, draws=1).notes)
    assert "ranks were used" in kw.select(X, eta + np.exp(2 * noise), draws=1).notes[-1]


def test_the_error_rate_holds_under_heavy_tails_and_fails_without_row_scales(monkeypatch):
    def exceeded():
        options = {"signals": 15, "amplitude": 7, "signs": "positive", "draws": 1, "fdr": 0.1}
        options["family"] = lambda eta, rng: eta + np.abs(eta) * rng.standard_normal(len(eta))
        study = kw.simulate(lambda rng: heavy(rng)[0], trials=150, rng=0, threads=1, **options)
        return study.table.exceeded[0]

    assert not exceeded()
    monkeypatch.setattr(_row_scales, "_LEAST_SPREAD", 10)
    assert exceeded()


def test_many_covariates_leave_independent_columns_unlinked():
    rng = np.random.default_rng(0)
    X, V = rng.standard_normal((150, 2600)), rng.standard_normal((150, 70))
    result = kw.select(X, X[:, 0] + 0.5 * rng.standard_normal(150), covariates=V, draws=3, rng=0)
    assert 0 in result.selected
    assert result.notes == []
    assert np.median(result._evidence.assumptions.likeness) < 0.65
