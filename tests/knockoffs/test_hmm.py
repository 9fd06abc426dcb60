"""Hidden Markov knockoffs against their law, which is enumerated on tiny models."""

from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from cohorts import haplotype_model
from problems import excess
from scipy.signal import convolve
from scipy.stats import chi2

import knockwise as kw
from knockwise._base.cluster import Draws
from knockwise._data.features import read_features
from knockwise._data.sites import calls_of
from knockwise.knockoffs._sequence import GIVEN, PINNED, SequenceSampler

ROLES = {
    "single sites": [0, 1, 2, 3],
    "groups": [0, 0, 0, 1],
    "given": [GIVEN, 0, GIVEN, 1],
    "a mixed group": [0, GIVEN, 0, 1],
    "pinned": [PINNED, 0, GIVEN, PINNED],
    "a group across a pin": [0, PINNED, 0, 1],
}


def tiny(kind):
    """A model, and its initial law, transitions and emissions."""
    rng = np.random.default_rng(1)
    if kind in ("haplotypes", "genotypes"):
        r, alpha = np.array([9, 0.3, 0.1, 0.5]), rng.dirichlet([3, 3, 3], 4)
        theta = rng.permuted(np.tile([0.1, 0.6, 0.9], (4, 1)), axis=1)
        model = kw.HaplotypeModel(r, alpha, theta, ploidy=1 + (kind == "genotypes"))
        moves = [b * np.eye(3) + (1 - b) * a for b, a in zip(np.exp(-r), alpha, strict=True)]
        return model, alpha[0], moves[1:], np.stack([1 - theta, theta], axis=2)
    initial, moves = rng.dirichlet([3, 3, 3]), rng.dirichlet([1, 1, 1], (3, 3))
    if kind == "chain with zeros":
        moves[:, 0], moves[1, 1], moves[1, 2] = [0.5, 0.5, 0], [1, 0, 0], [0.3, 0.7, 0]
        return kw.HMM(initial, moves), initial, moves, np.tile(np.eye(3), (4, 1, 1))
    emissions = rng.dirichlet(np.ones(4 if kind == "four symbols" else 2), (4, 3))
    return kw.HMM(initial, moves, emissions), initial, moves, emissions


def joint_law(kind, roles, missing=()):
    """Of the calls and then the candidates' knockoffs, by redrawing one group after another."""
    _, law, moves, emissions = tiny(kind)
    emissions[list(missing)] = np.arange(emissions.shape[2]) == 0
    for step in moves:
        law = law[..., None] * step

    def emit(law, axis, site):
        return np.moveaxis(np.tensordot(law, emissions[site], (axis, 0)), -1, axis)

    for j in np.flatnonzero(np.array(roles) == GIVEN):
        law = emit(law, j, j)
    candidates = [j for j in range(4) if roles[j] >= 0]
    for _, group in groupby(candidates, roles.__getitem__):
        axes, new = tuple(group), law.ndim
        given_rest = law / np.maximum(law.sum(axes, keepdims=True), 1e-300)
        padding = (..., *[None] * len(axes))
        given_rest = given_rest[padding]
        for k, axis in enumerate(axes):
            given_rest = given_rest.swapaxes(axis, new + k)
        law = law[padding] * given_rest
    for axis, site in enumerate([*range(4), *candidates]):
        law = law if roles[site] == GIVEN else emit(law, axis, site)
    return convolve(law, law, method="direct") if kind == "genotypes" else law


def fit_p_value(kind, roles, law, missing):
    rng, rows = np.random.default_rng(0), 300_000
    cells = np.unravel_index(rng.choice(law.size, rows, p=law.ravel() / law.sum()), law.shape)
    X, candidates = np.column_stack(cells[:4]).astype(float), np.flatnonzero(np.array(roles) >= 0)
    X[:, missing] = np.nan
    model = tiny(kind)[0]
    calls = calls_of(read_features(X, None, missing="as given"), model._largest_call)
    tables, draw = model._tables(calls), Draws(law.size, len(missing), len(missing) + 1, 2)
    knockoffs = SequenceSampler(tables, calls, np.array(roles)).draw(draw).values()
    np.testing.assert_array_equal(np.isnan(knockoffs), np.isnan(X))
    both = np.nan_to_num(np.hstack([X, knockoffs[:, candidates]])).astype(int)
    seen = np.ravel_multi_index(both.T, law.shape)
    counts, expected = np.bincount(seen, minlength=law.size), rows * law.ravel()
    assert not counts[expected == 0].any()
    cell = np.where(expected >= 10, 1 + np.arange(law.size), 0)
    counts, expected = np.bincount(cell, counts), np.bincount(cell, expected)
    filled = expected > 0
    return chi2.sf(np.sum((counts - expected)[filled] ** 2 / expected[filled]), filled.sum() - 1)


@pytest.mark.parametrize("roles", ROLES.values(), ids=ROLES)
@pytest.mark.parametrize(
    "kind", ["haplotypes", "genotypes", "two symbols", "four symbols", "chain with zeros"]
)
def test_the_law_survives_swaps_and_the_sampler_follows_it(kind, roles):
    candidates = [j for j in range(4) if roles[j] >= 0]
    for missing in [], [1], [2]:
        law = joint_law(kind, roles, missing)
        for group in {roles[j] for j in candidates}:
            swapped = law
            for k, j in enumerate(candidates):
                swapped = swapped.swapaxes(j, 4 + k) if roles[j] == group else swapped
            np.testing.assert_allclose(swapped, law, atol=1e-14)
        assert fit_p_value(kind, roles, law, missing) > 1e-4


@pytest.mark.parametrize("kind", ["haplotypes", "genotypes"])
def test_those_checks_catch_the_wrong_law(kind):
    grouped = joint_law(kind, ROLES["groups"])
    assert np.abs(grouped.swapaxes(1, 5) - grouped).max() > 1e-4
    assert fit_p_value(kind, ROLES["single sites"], grouped, []) < 1e-10
    assert fit_p_value(kind, [PINNED, 0, PINNED, 1], joint_law(kind, ROLES["given"]), []) < 1e-10


@pytest.mark.parametrize("kind", ["haplotypes", "genotypes", "four symbols"])
def test_the_likelihood_is_that_of_enumeration(kind):
    law = joint_law(kind, [GIVEN] * 4)
    X = np.argwhere(law > 0)
    assert tiny(kind)[0].log_likelihood(X) == pytest.approx(np.log(law).sum(), rel=1e-6)


@pytest.mark.parametrize("ploidy", [1, 2])
def test_em_never_lowers_the_likelihood_and_finds_the_model(ploidy):
    truth = haplotype_model(70, ploidy=ploidy)
    X, fresh = truth.simulate(1003, rng=0).astype(float), truth.simulate(500, rng=1)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    model = kw.HaplotypeModel.fit(X, states=4, iterations=80, chromosomes=np.arange(70) // 50)
    assert model.ploidy == ploidy
    assert np.isinf(model.r[50])
    assert np.diff(model.log_likelihoods).min() > 0
    assert model.log_likelihood(fresh) > 1.04 * truth.log_likelihood(fresh)
    assert 3 <= kw.HaplotypeModel.fit(X).states <= 12
    assert (
        kw.HaplotypeModel.fit(np.random.default_rng(0).binomial(ploidy, 0.3, (300, 40))).states <= 2
    )


def test_long_chromosomes_keep_their_moments_and_threads_change_nothing():
    base = haplotype_model(150)
    truth = kw.HaplotypeModel(
        np.where(np.arange(150) == 77, np.inf, base.r), base.alpha, base.theta
    )
    X = truth.simulate(20_001, rng=0)
    model = kw.HMMKnockoffs(truth).fit(
        X, groups=np.arange(150) // 5, candidates=[0, 75, 76, 77, 120]
    )
    knockoffs = model.sample(X, rng=0, threads=1)
    np.testing.assert_array_equal(knockoffs, model.sample(X, rng=0, threads=3))
    drawn = (knockoffs != X).any(axis=0)
    assert np.flatnonzero(drawn).tolist() == [*range(5), *range(75, 80), *range(120, 125)]
    swapped = np.where(np.arange(150) // 5 == 15, knockoffs, X)
    assert np.abs(np.cov(swapped.T) - np.cov(X.T)).max() < 0.02
    fits = [kw.HaplotypeModel.fit(X[:700], states=3, threads=t).theta for t in (1, 3)]
    np.testing.assert_array_equal(*fits)


@pytest.mark.parametrize("binary", [False, True])
def test_select_keeps_the_error_rate(binary):
    truth, groups = haplotype_model(60), np.arange(60) // 2

    def counts(model):
        for seed in range(60):
            rng, X = np.random.default_rng(seed), truth.simulate(500, rng=seed)
            y = X[:, 1::6].sum(axis=1) * 0.6 + rng.standard_normal(500)
            y = y > np.median(y) if binary else y
            options = {"knockoffs": kw.HMMKnockoffs(model), "groups": groups, "draws": 1}
            found = kw.select(X, y, rng=seed, **options).selected[::2] // 2
            yield np.sum(found % 3 == 0), np.sum(found % 3 > 0)

    true, false = zip(*counts(truth), strict=True)
    assert np.mean(true) > 6
    assert excess(false, 1) < 2


def test_select_takes_frames_missing_calls_twins_and_callables():
    truth = haplotype_model(40)
    X = pd.DataFrame(truth.simulate(400, rng=0), dtype=float).add_prefix("rs")
    X["rs6"], X["rs20"] = 2 - X.rs5, 1
    y = X.rs5 - X.rs30 + np.random.default_rng(0).normal(0, 0.5, 400)
    X.iloc[::40, 30] = np.nan

    def marginal(X, Xk, y):
        return np.abs((y - y.mean()) @ X) - np.abs((y - y.mean()) @ Xk)

    for statistic, expected in ("auto", {"rs5", "rs6", "rs30"}), (marginal, {"rs30"}):
        result = kw.select(
            X.assign(y=y), "y", knockoffs=kw.HMMKnockoffs(), statistic=statistic, rng=0
        )
        assert expected <= set(result.names)
    assert "(rs5, rs6)" in result.notes[1]
    assert not result.guarantee.exact
    assert result.to_frame().sign[30] == -1


def test_the_first_draws_do_not_depend_on_how_many_follow():
    truth = haplotype_model(30)
    X, y = truth.simulate(100, rng=0), np.random.default_rng(0).standard_normal(100)
    few, many = (
        kw.select(X, y + X[:, 3], knockoffs=kw.HMMKnockoffs(truth), draws=m, rng=0)
        for m in (41, 131)
    )
    np.testing.assert_array_equal(few.W, many.W[:41])


def test_the_check_notices_two_populations():
    first, second = haplotype_model(400), haplotype_model(400, seed=1)
    second = kw.HaplotypeModel(first.r, first.alpha, 0.6 * first.theta + 0.4 * second.theta)
    for other, passes in (first, True), (second, False):
        X = np.vstack([first.simulate(300, rng=0), other.simulate(300, rng=1)])
        model = kw.HMMKnockoffs(kw.HaplotypeModel.fit(X, states=4))
        result = kw.select(
            X, X[:, 0] + np.arange(600) % 3, knockoffs=model, groups=np.arange(400) // 40, draws=1
        )
        assert result.guarantee.check.passed == passes
        assert ("FAIL" in str(result)) != passes


def test_a_model_is_saved_whole_and_version_1_keeps_opening(tmp_path):
    model, path = (
        haplotype_model(3, ploidy=2, names="abc", alleles="ACG", estimated=True),
        tmp_path / "m",
    )
    model.save(path)
    np.testing.assert_equal(vars(kw.HaplotypeModel.load(path)), vars(model))
    arrays = {"r": model.r, "alpha": model.alpha, "theta": model.theta, "estimated": False}
    np.savez(tmp_path / "1.npz", knockwise_haplotype_model=1, **arrays)
    np.testing.assert_array_equal(kw.HaplotypeModel.load(tmp_path / "1.npz").theta, model.theta)
    np.savez(tmp_path / "2.npz", knockwise_haplotype_model=2, **arrays)
    with pytest.raises(ValueError, match="upgrade"):
        kw.HaplotypeModel.load(tmp_path / "2.npz")
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match="damaged"):
        kw.HaplotypeModel.load(path)


def test_fastphase_files_are_read_with_the_right_alleles(outside_data):
    folder = outside_data / "fastphase"
    lines = (folder / "haplotypes.inp").read_text().split()[2:]
    X = np.array([list(line) for line in lines if line[0] != "#"], int)
    model = kw.HaplotypeModel.from_fastphase(folder / "haplotypes")
    assert model.log_likelihood(X) / X.size == pytest.approx(-0.35, abs=0.02)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[0, 1, 0.5, 0]] * 3, "'x2' of X holds 0.5"),
        ([[0, 1, 3, 0]] * 3, "0 to 2"),
        ([[0, -1, 1, 0]] * 3, "holds -1"),
        ([[0, 1], [1, 0], [1, 1]], "4 sites"),
        (
            [[0, 0, 0, 0], [1, 1, 0, 1], [0, 2, 0, 0]],
            "no chance to the calls of row 2 up to column 1",
        ),
    ],
)
def test_errors_name_their_cause(X, message):
    with pytest.raises(ValueError, match=message):
        kw.HMMKnockoffs(tiny("chain with zeros")[0]).fit(X).sample(X)
