import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import excess
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import knockwise as kw

IN_RUST = ["two_groups", "glm", "gam"]
PIPELINE = make_pipeline(StandardScaler(), LogisticRegression())
statistics = st.lists(st.integers(-6, 9), min_size=1, max_size=80).map(lambda w: np.array(w, float))


def simulated(seed, signals=60, p=300):
    """Fair signs for the nulls, some zeros, and the signals first."""
    rng = np.random.default_rng(seed)
    W = rng.standard_normal(p) + 1.7 * (np.arange(p) < signals)
    return np.where(np.abs(W) < 0.3, 0, W)


def power(model, U, seeds=30):
    found = (kw.adaptive_filter(simulated(seed), U, model=model).selected for seed in range(seeds))
    return np.mean([np.sum(selected < 60) / 60 for selected in found])


@given(statistics, st.sampled_from([0.1, 0.25, 0.5]))
def test_picking_the_least_magnitude_is_knockoff_plus(W, fdr):
    result = kw.adaptive_filter(W, np.arange(len(W)), fdr=fdr, model="magnitude")
    assert result.selected.tolist() == kw.knockoff_filter(W, fdr=fdr).tolist()


@given(statistics, st.sampled_from(IN_RUST), st.sampled_from([0.1, 0.25, 0.5]))
def test_the_selection_is_where_the_path_first_meets_the_level(W, model, fdr):
    result = kw.adaptive_filter(W, np.arange(len(W)) % 7, model=model).at(fdr)
    assert sorted(result.order) == np.flatnonzero(W).tolist()
    expected = None
    for j, estimate in zip(result.order, result.fdp_path, strict=True):
        left = result.steps >= result.steps[j]
        assert estimate == (1 + np.sum(W[left] < 0)) / max(1, np.sum(W[left] > 0))
        if expected is None and estimate <= fdr:
            expected = np.flatnonzero(left & (W > 0)).tolist()
    assert result.selected.tolist() == (expected or [])


def earlier_picks_change(order_of, W, cut, rng):
    order = order_of(W)
    cut = int(cut * len(order))
    other = W.copy()
    other[order[cut:]] = np.abs(W[order[cut:]]) * rng.permutation(np.sign(W[order[cut:]]))
    return order_of(other)[: cut + 1].tolist() != order[: cut + 1].tolist()


@pytest.mark.parametrize("model", [*IN_RUST, "forest", "neural", PIPELINE, LinearSVC()])
@settings(max_examples=4)
@given(seed=st.integers(0, 99), cut=st.floats(0.1, 0.8))
def test_exchanging_unexamined_signs_changes_no_earlier_pick(model, seed, cut):
    W, rng = simulated(seed, 30, 120), np.random.default_rng(seed)
    U = np.column_stack([np.arange(120), rng.random(120)])
    assert not earlier_picks_change(
        lambda w: kw.adaptive_filter(w, U, model=model).order, W, cut, rng
    )


def test_a_model_that_peeks_at_the_signs_is_caught():
    W, rng = simulated(0), np.random.default_rng(0)
    assert earlier_picks_change(lambda w: kw.adaptive_filter(w, np.sign(w)).order, W, 0.1, rng)


@pytest.mark.parametrize("model", IN_RUST)
def test_the_fdr_holds_whatever_the_side_information(model):
    def false_share(signals, side):
        for seed in range(200):
            W = simulated(seed, signals)
            selected = kw.adaptive_filter(W, side(W), model=model).selected
            yield np.sum(selected >= signals) / max(1, len(selected))

    place, rng = np.arange(300), np.random.default_rng(0)
    for U in place, rng.permutation(300), np.roll(place, 30):
        assert excess(list(false_share(60, lambda W, U=U: U)), 0.1) < 2
    assert excess(list(false_share(0, lambda W: place)), 0.1) < 2
    if model == "two_groups":
        assert excess(list(false_share(60, np.sign)), 0.1) > 5


def test_every_form_of_side_information_adds_power():
    place, rng = np.arange(300), np.random.default_rng(0)
    plain = power("magnitude", place)
    forms = {
        "a list": list(place),
        "a hump": (place + 120) % 300,
        "p-values near 0": 10.0 ** -(300.0 - place),
        "infinite scores": np.where(place < 50, np.inf, rng.random(300)),
        "a mask": place < 70,
        "categories": [f"set {j // 20}" if j % 9 else None for j in place],
        "known for a few": np.where(place < 70, rng.random(300), np.nan),
        "one of many": np.column_stack([rng.random((300, 4)), place]),
        "a frame": pd.DataFrame({"kind": rng.choice(["a", "b"], 300), "place": place}),
    }
    for name, U in forms.items():
        assert power("two_groups", U) > plain + 0.2, name
    for model in IN_RUST:
        assert power(model, rng.permutation(300), 100) > power("magnitude", place, 100) - 0.03


def test_a_position_in_two_dimensions_is_more_than_its_margins():
    U = np.argwhere(np.ones((30, 30)))
    signal = np.abs(U[:, 0] - U[:, 1]) < 3
    W = np.random.default_rng(0).standard_normal(900) + 2 * signal
    effect = kw.adaptive_filter(W, U).effect
    assert effect[signal].mean() > 5 * effect[~signal].mean()


def test_a_series_is_matched_by_name():
    names = [f"g{j}" for j in range(300)]
    W, U = pd.Series(simulated(0), names), pd.Series(np.arange(300), names)
    expected = kw.adaptive_filter(W.to_numpy(), U.to_numpy())
    result = kw.adaptive_filter(W, U.sample(frac=1, random_state=0))
    assert result.names == [names[j] for j in expected.selected] != []
    assert result.to_frame().query("selected").feature.tolist() == result.names


def test_an_empty_result_says_why():
    assert "Every statistic W is 0" in str(kw.adaptive_filter(np.zeros(5), np.arange(5)))
    assert "at least 10" in kw.adaptive_filter([3, 2, 1], [1, 2, 3], model="forest").reason


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"side_info": [1, 2]}, "2 rows for 3"),
        ({"side_info": None}, "side_info must have a row for each feature"),
        ({"side_info": ["a", "b", "c"]}, "another label in each row"),
        ({"side_info": pd.Series([1, 2, 3], [2, 0, 1])}, "out of order"),
        ({"W": [1, np.nan, 2]}, "W holds NaN"),
        ({"W": []}, "W is empty"),
        ({"model": "em"}, "model must"),
        ({"fdr": 10}, "fdr must"),
    ],
)
def test_errors_name_their_cause(change, message):
    with pytest.raises(ValueError, match=message):
        kw.adaptive_filter(**{"W": [1, -2, 3], "side_info": [1, 2, 3]} | change)


def test_it_finds_more_than_the_published_filters(outside_data):
    data = np.load(outside_data / "adaptive" / "adaptive_W.npz")
    pairs = zip(data["W"], data["nonnull"], strict=True)
    found = [
        real[kw.adaptive_filter(W, data["U"]).selected].sum() / real.sum() for W, real in pairs
    ]
    assert np.mean(found) >= 0.42
