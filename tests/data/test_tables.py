"""Tables with the faults of real ones. Each repair holds the rate, which fails without it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter

import knockwise as kw
from knockwise import _core
from knockwise._data.copies import originals
from knockwise._data.missing import conditional_means
from knockwise._data.whitening import Whitening
from knockwise._simulation.synthetic import respond
from knockwise.designs import AR1

SIGNALS = [3, 9, 15]
RNG = np.random.default_rng


def rates(make, trials=15):
    """The PFER and the power, for a function that gives the arguments of select."""
    found = [kw.select(**make(RNG(seed)), rng=seed).selected for seed in range(trials)]
    true = np.array([np.isin(own, SIGNALS).sum() for own in found])
    return np.mean([len(own) for own in found] - true), true.mean() / len(SIGNALS)


def assert_mended(make, broken, trials=15):
    (false, power), wrong = rates(make, trials), rates(broken, trials)[0]
    assert false <= 1 < 1.5 < wrong
    assert power > 0.9


def plain(rng, n=400, p=20, rho=0.3, size=0.5):
    X = AR1(n, p, rho).sample(rng)
    return X, size * X[:, SIGNALS].sum(axis=1) + rng.standard_normal(n)


def noted(result, words):
    return any(words in note for note in result.notes)


def test_conditional_means_and_draws_follow_the_formulas():
    rng, covariance = RNG(0), AR1(5, 4, 0.7).knockoffs().covariance
    row, gaps = np.array([np.nan, 1, np.nan, -2]), np.array([True, False, True, False])
    rows, noise = np.tile(row, 20_000), rng.standard_normal(40_000)
    means, draws = _core.conditional(rows, np.linalg.inv(covariance), noise, 2).T.reshape(2, -1, 2)
    slopes = covariance[gaps][:, ~gaps] @ np.linalg.inv(covariance[~gaps][:, ~gaps])
    np.testing.assert_allclose(means[0], slopes @ row[~gaps])
    left = covariance[gaps][:, gaps] - slopes @ covariance[~gaps][:, gaps]
    np.testing.assert_allclose(np.cov(draws.T), left, atol=0.02)


@pytest.mark.parametrize(("n", "p"), [(500, 12), (120, 2600)])
def test_a_filling_is_nearly_as_good_as_that_of_the_true_law(n, p):
    X = AR1(n, p, 0.8).sample(0)
    gaps = RNG(1).random(X.shape) < 0.1
    given = np.where(gaps, np.nan, 5 + 3 * X)
    filled = conditional_means(given, 1)
    assert np.array_equal(filled[~gaps], given[~gaps])
    assert np.mean(((filled - 5) / 3 - X)[gaps] ** 2) < 0.33  # The true law leaves about 0.26.
    assert p > 12 or np.array_equal(filled, conditional_means(given, 3))


def test_missing_cells_keep_the_rate_and_column_means_do_not():
    def make(rng, filling=np.nan):
        X, y = plain(rng, 800, rho=0.8, size=1)
        return {"X": np.where(rng.random(X.shape) < 0.2, filling, X), "y": y}

    assert_mended(make, lambda rng: make(rng, 0))


def test_missing_genotypes_keep_the_rate_by_confirmation():
    design = kw.designs.Genotypes(3000, 24)

    def make(rng, confirm=None):
        X = design.sample(rng).astype(float)
        y = 2 * X[:, SIGNALS].sum(axis=1) + rng.standard_normal(3000)
        X[rng.random(X.shape) < 0.25] = np.nan
        return {"X": X, "y": y, "knockoffs": design.knockoffs(), "confirm": confirm}

    assert_mended(make, lambda rng: make(rng, False))


def test_gaps_of_every_kind_are_filled_and_counted():
    X, y = plain(RNG(0))
    X = pd.DataFrame(X).add_prefix("g").assign(text=np.where(X[:, 9] > 0, "a", "b"), empty=np.nan)
    X["copy"] = X.g5
    X.loc[:9, ["g3", "text", "g0"]] = None
    X.loc[100:, "g1"] = np.nan
    found = kw.select(X, y, covariates=["g0"], rng=0)
    assert {"g3", "g15"} <= {*found.names}
    assert noted(found, "Filled 730 missing cells, in 5 columns and 400 rows")
    assert noted(found, "Mostly missing, so not tested: g1, empty.")
    assert not found.to_frame().set_index("feature").tested.g1
    numbers = X.drop(columns=["text", "empty"])
    assert "g15" in kw.stability_selection(numbers, y, pfer=3, rng=0).names
    assert kw.debiased_lasso(numbers, y).coef[15] == pytest.approx(0.5, abs=0.15)
    assert not kw.simulate(numbers, trials=2, threads=1).table.failed.any()
    selector = kw.KnockoffSelector(fwer=0.1, random_state=0)
    assert selector.fit(numbers.to_numpy(), y).transform(numbers.to_numpy()).shape == (400, 3)
    with pytest.raises(ValueError, match=r"missing value .* estimated covariance"):
        kw.select(numbers, y, knockoffs=kw.GaussianKnockoffs(np.eye(21)))


def test_curved_covariates_keep_the_rate_and_straight_ones_do_not(monkeypatch):
    def make(rng):
        (X, y), age, batch = plain(rng), rng.uniform(-2, 2, 400), rng.integers(1, 9, 400)
        hidden = age**2 + 1.5 * rng.standard_normal(9)[batch]
        X[:, 4:8] += hidden[:, None]
        return {"X": X, "y": y + hidden, "covariates": np.column_stack([age, batch])}

    false, power = rates(make)
    assert false <= 1 == power
    monkeypatch.setattr("knockwise._data.repairs.expanded", lambda sample, _: sample)
    assert rates(make)[0] > 1.5


def test_a_straight_covariate_is_left_alone():
    X, y = plain(RNG(0))
    assert kw.select(X[:, 1:], y + X[:, 0], covariates=X[:, 0], rng=0).notes == []


def visits(rng, family="gaussian", count=60):
    ids = rng.integers(0, count, 600)
    X = AR1(count, 20, 0.3).sample(rng)[ids] + 0.6 * AR1(600, 20, 0.3).sample(rng)
    shared = rng.standard_normal((count, 3))[ids] * (1.5 if family == "multinomial" else 0.8)
    size = {"gaussian": 0.6, "poisson": 0.5, "cox": 0.8}.get(family, 1.6)
    y = respond(np.hstack([size * X[:, SIGNALS], shared]), family, rng)
    return {"X": X, "y": y, "family": family, "clusters": ids}


@pytest.mark.parametrize(
    ("family", "count"),
    [*((name, 60) for name in kw._data.response.FAMILIES[1:]), ("gaussian", 25), ("cox", 25)],
)
def test_clusters_keep_the_rate_and_ignoring_them_does_not(family, count):
    def make(rng):
        return visits(rng, family, count)

    assert_mended(make, lambda rng: make(rng) | {"clusters": None}, 10)


def test_whitening_is_that_of_a_mixed_model():
    given = visits(RNG(0))
    ids, y = given["clusters"], given["y"] - 0.6 * given["X"][:, SIGNALS].sum(axis=1)
    fit = sm.MixedLM(y, np.ones(600), ids).fit(reml=False)
    whitening, ratio = Whitening.of_clusters(ids, y[:, None]), fit.cov_re[0, 0] / fit.scale
    assert whitening.correlation == pytest.approx(ratio / (1 + ratio), abs=0.02)
    W, rho = whitening(np.eye(600)), whitening.correlation
    covariance = np.eye(600) + rho / (1 - rho) * (ids[:, None] == ids)
    np.testing.assert_allclose(W @ covariance @ W.T, np.eye(600), atol=1e-9)


def test_a_repeating_identifier_is_found_however_it_comes():
    given = visits(RNG(0))
    X, y, ids = pd.DataFrame(given["X"]).add_prefix("g"), given["y"], given["clusters"]
    expected = kw.select(X, y, clusters=ids, rng=0)
    assert noted(expected, "60 clusters")
    for table, option in [
        (X.assign(ward=ids), "ward"),
        (X.assign(patient_id=ids), None),
        (X.assign(animal=[f"mouse {k}" for k in ids]).rename(columns={"animal": "ID"}), None),
        (X.set_axis(pd.Index(ids, name="mouse")), None),
    ]:
        found = kw.select(table, y, clusters=option, rng=0)
        assert found.names == expected.names
        np.testing.assert_allclose(found.W[:, :20], expected.W, atol=0.05, rtol=0.05)
    assert not noted(kw.select(X.assign(id=ids), y, clusters=False, rng=0), "clusters")
    with pytest.raises(ValueError, match="a label for each of its 600 rows"):
        kw.select(X, y, clusters=ids[1:])


def test_intervals_cover_in_clusters():
    def coverage(declared):
        covered = []
        for seed in range(15):
            given = visits(RNG(seed))
            ends = kw.debiased_lasso(
                given["X"], given["y"], clusters=given["clusters"] if declared else None
            ).conf_int(0.95)
            truth = 0.6 * np.isin(range(20), SIGNALS)
            covered.append((ends[:, 0] < truth) & (truth < ends[:, 1]))
        return np.mean(covered)

    assert coverage(True) > 0.92 > 0.85 > coverage(False)


def test_a_y_that_is_constant_in_clusters_uses_one_row_of_each():
    X, y = plain(RNG(0), 100)
    ids = np.repeat(np.arange(100), 3)
    noisy = X[ids] + RNG(1).standard_normal((300, 20))
    found = kw.select(noisy, y[ids], clusters=ids, rng=0)
    assert np.array_equal(found.W, kw.select(noisy[::3], y, rng=0).W)


def test_a_series_keeps_the_rate_and_ignoring_it_does_not():
    def make(rng):
        X = lfilter([0.5], [1, -0.85], AR1(400, 20, 0.3).sample(rng), axis=0)
        noise = lfilter([0.5], [1, -0.85], rng.standard_normal(400))
        return {"X": X, "y": 0.5 * X[:, SIGNALS].sum(axis=1) + noise}

    assert_mended(make, lambda rng: make(rng) | {"clusters": False})


def test_moving_averages_are_refused():
    X, y = (lfilter(np.ones(10), 1, own, axis=0) for own in plain(RNG(0), 600))
    with pytest.raises(ValueError, match="moving average; pass the unsmoothed"):
        kw.select(X, y)


@pytest.mark.parametrize("by", ["y", "class", "feature"])
def test_a_sorted_table_is_no_series(by):
    X, y = plain(RNG(0))
    order = np.argsort(X[:, 3] if by == "feature" else y)
    assert kw.select(X[order], y[order] > 0 if by == "class" else y[order], rng=0).notes == []


@pytest.mark.parametrize("binary", [False, True])
def test_copied_rows_count_once(binary):
    X, y = plain(RNG(0))
    y, rows = y > 0 if binary else y, np.append(np.arange(400), RNG(1).integers(0, 400, 300))
    found = kw.select(X[rows], y[rows], rng=0)
    assert found.notes == ["300 of 700 rows are copies of others, and were counted once."]
    assert np.array_equal(found.W, kw.select(X, y, rng=0).W)


def test_rows_that_agree_by_chance_are_no_copies():
    rng = RNG(0)
    y = 1.0 * (rng.random(500) < 0.3)
    sparse, few = rng.random((500, 60)) < 0.01, rng.integers(0, 3, (500, 4))
    for X in sparse, few, AR1(500, 12, 0.9).sample(rng) > 0, np.repeat(rng.random((100, 5)), 5, 0):
        assert originals(1.0 * X, y) is None


def parts(rng):
    logs = AR1(300, 20, 0.3).sample(rng) + rng.standard_normal(20)
    y = logs[:, SIGNALS] @ [1, -0.5, -0.5] + rng.standard_normal(300)
    return np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True), y


def test_a_composition_is_tested_against_a_reference():
    false, power = rates(lambda rng: dict(zip("Xy", parts(rng), strict=True)))
    assert false <= 1
    assert power > 0.9
    X, y = parts(RNG(0))
    assert len(kw.select(X, y, reference=False, rng=0).groups) == 1
    expected = kw.select(np.log(X[:, 1:] / X[:, :1]), y, rng=0).selected + 1
    centred, depths = (
        np.log(X) - np.log(X).mean(axis=1, keepdims=True),
        RNG(1).uniform(1, 9, (300, 1)),
    )
    for table in X, 100 * X, centred, X * depths:
        assert np.array_equal(kw.select(table, y, reference="x0", rng=0).selected, expected)
    with pytest.raises(ValueError, match="reference must be 'auto' or one of x0"):
        kw.select(X, y, reference="other")


def test_a_rounded_composition_is_found_among_other_columns():
    X, y = parts(RNG(0))
    table = pd.DataFrame(X.round(4)).add_prefix("g")
    table.insert(0, "age", RNG(1).uniform(20, 80, 300))
    found = kw.select(table.assign(dose=RNG(2).random(300)), y, rng=0)
    assert noted(found, "The 20 columns from 'g0' to 'g19' were taken as parts")
    assert "g3" in found.names
    assert not kw.simulate(table, trials=5, shape="linear", threads=1, rng=0).table.exceeded.any()


def test_indicators_that_sum_to_one_stay_a_group():
    X, y = plain(RNG(0))
    found = kw.select(np.hstack([X, np.eye(8)[RNG(1).integers(0, 8, 400)]]), y, rng=0)
    assert found.groups[-1].tolist() == list(range(20, 28))


def test_counts_become_logarithms_only_if_y_follows_those():
    counts = np.round(np.exp(5 + 2 * AR1(300, 25, 0.3).sample(0)))
    for signal, logged in (np.log1p(counts[:, 3]), True), (counts[:, 3], False):
        y = signal / signal.std() + 0.5 * RNG(1).standard_normal(300)
        assert noted(kw.select(counts, y, rng=0), "logarithms") == logged


def test_one_or_two_rows_select_nothing():
    X, y = plain(RNG(0))
    text = RNG(1).choice(["a", "b"], 400).astype(object)
    text[:2], y[:2], X[:2, 7] = "c", 12, 30
    table = pd.DataFrame(X).assign(pool=1.0 * (np.arange(400) < 2), text=text)
    found = kw.select(table, y, fwer=0.1, rng=0)
    assert found.selected.tolist() == SIGNALS
    assert noted(found, "so not tested: pool.")
    assert noted(found, "pooled in text.")


def test_text_of_thousands_of_levels_is_no_feature():
    X, y = plain(RNG(0), 20_000)
    table = pd.DataFrame(X).assign(place=[f"p{k}" for k in RNG(1).integers(0, 8000, 20_000)])
    found = kw.select(table, y, draws=3, rng=0)
    assert noted(found, "never selected: place")
    assert {*SIGNALS} <= {*found.selected}


def test_a_score_is_ordinal_and_has_signs():
    X, y = plain(RNG(0))
    score = 1 + np.digitize(-y, [-1.5, -0.5, 0.5, 1.5])
    found = kw.select(X, score, fwer=0.1, rng=0)
    assert (found.family, found.selected.tolist(), {*found.signs}) == ("ordinal", SIGNALS, {-1})
    words = np.array(["none", "mild", "fair", "bad", "worst"])
    ordered = pd.Categorical(words[score - 1], words, ordered=True)
    assert np.array_equal(kw.select(X, ordered, fwer=0.1, rng=0).W, found.W)
    assert np.array_equal(kw.select(X, score**3, family="ordinal", fwer=0.1, rng=0).W, found.W)
    with pytest.raises(ValueError, match="give their order"):
        kw.select(X, words[score - 1], family="ordinal")


def test_competing_events_count_as_censored():
    X, y = plain(RNG(0))
    times, status = np.exp(-y), RNG(1).choice(3, 400, p=[0.4, 0.1, 0.5])
    found = kw.select(X, (times, status), rng=0)
    assert noted(found, "The commonest event, 2,")
    assert np.array_equal(found.W, kw.select(X, (times, status == 2), rng=0).W)


def test_a_given_covariance_is_tested():
    (X, y), covariance = plain(RNG(0), rho=0.6), AR1(400, 20, 0.6).knockoffs().covariance
    flips, order = np.where(np.arange(20) == 4, -1, 1), RNG(0).permutation(20)
    with pytest.raises(ValueError, match=r"contradict the covariance.*'x4'"):
        kw.select(X * flips, y, knockoffs=kw.GaussianKnockoffs(covariance))
    with pytest.raises(ValueError, match="contradict the covariance"):
        kw.debiased_lasso(X[:, order], y, covariance=covariance)
    mild = kw.select(X, y, knockoffs=AR1(400, 20, 0.45).knockoffs(), rng=0).guarantee
    assert (mild.exact, mild.confirmed) == (False, True)


@pytest.mark.parametrize(("n", "p"), [(12, 5), (30, 100), (100, 3), (200, 60), (3000, 10)])
def test_a_right_covariance_stays_exact(n, p):
    design = AR1(n, p, 0.8)
    runs = (
        kw.select(
            design.sample(seed),
            RNG(seed + 99).standard_normal(n),
            knockoffs=design.knockoffs(),
            draws=1,
            rng=0,
        )
        for seed in range(60)
    )
    assert sum(not run.guarantee.exact for run in runs) <= 1


def test_clusters_keep_the_rate_with_a_skewed_y():
    def make(rng):
        given = visits(rng)
        return given | {"y": np.exp(given["y"])}

    assert_mended(make, lambda rng: make(rng) | {"clusters": None}, 30)


def test_visits_within_patients_within_sites_are_all_allowed_for():
    given = visits(RNG(0))
    X, y, ids = pd.DataFrame(given["X"]).add_prefix("g"), given["y"], given["clusters"]
    table = X.assign(patient_id=ids, site=ids % 4)
    for option in "site", ["site", "patient_id"]:
        found = kw.select(table, y, clusters=option, rng=0)
        assert noted(found, "60 clusters, by 'patient_id'")
        assert noted(found, "4 clusters of rows, by 'site'")
    indexed = X.set_axis(pd.MultiIndex.from_arrays([ids, range(600)], names=["mouse", "visit"]))
    assert noted(kw.select(indexed, y, rng=0), "60 clusters")
    assert noted(kw.select(X.assign(id=ids), y, covariates=["id"], rng=0), "60 clusters")


def test_rows_that_share_their_features_are_clusters():
    X, y = plain(RNG(0), 100)
    ids = np.repeat(np.arange(100), 4)
    found = kw.select(X[ids], y[ids] + 0.3 * RNG(1).standard_normal(400), rng=0)
    assert noted(found, "100 clusters, by their equal features")


def test_copies_with_gaps_count_once():
    X, y = plain(RNG(0))
    X[RNG(1).random(X.shape) < 0.1] = np.nan
    assert noted(kw.select(np.vstack([X, X]), np.tile(y, 2), rng=0), "400 of 800 rows are copies")


def test_a_table_that_is_sorted_within_groups_is_no_series():
    X, y = plain(RNG(0))
    order = np.lexsort((y, np.arange(400) % 5))
    assert kw.select(X[order], y[order], rng=0).notes == []


def test_shares_with_a_gap_and_an_empty_row_are_still_a_composition():
    X, y = parts(RNG(0))
    X[0], X[1, 5] = 0, np.nan
    assert noted(kw.select(X, y, rng=0), "taken as parts")
