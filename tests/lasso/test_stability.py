from functools import partial

import numpy as np
import pandas as pd
import pytest
from problems import regression
from sklearn.linear_model import lars_path

import knockwise as kw


def test_frequencies_agree_with_the_exact_path_on_other_halves():
    data, rng = regression(120, 60, 8, 5, rho=0.6), np.random.default_rng(0)
    result = kw.stability_selection(data.X, data.y, pfer=3, subsamples=2000, rng=0)
    assert result.picks == 9  # 9^2 <= 3 * 0.5 * 60 < 10^2
    expected = np.zeros(60)
    for _ in range(500):
        rows = rng.permutation(120)[:60]
        X, y = data.X[rows], data.y[rows] - data.y[rows].mean()
        path = lars_path((X - X.mean(axis=0)) / X.std(axis=0), y, method="lasso", max_iter=16)[2]
        entry = np.where(path.any(axis=1), np.argmax(path != 0, axis=1), 99)
        expected[np.argsort(entry)[:9]] += 1 / 500
    error = np.sqrt(np.maximum(expected * (1 - expected), 0.01) * (1 / 500 + 1 / 2000))
    assert np.abs((result.frequency - expected) / error).max() < 3.5
    assert result.frequency.sum() == pytest.approx(9)


def test_a_half_and_its_complement_share_no_row(monkeypatch):
    """Only the first row tells of feature 0, so exactly one half of each pair picks it."""
    X = np.random.default_rng(0).standard_normal((40, 6))
    X[:, 0] = np.arange(40) == 0
    monkeypatch.setattr("knockwise._data.columns._LEAST_IN_LEVEL", 1)
    run = partial(kw.stability_selection, X, 1000 * X[:, 0] + X[:, 1], subsamples=50)
    assert {run(complementary=True, rng=seed).frequency[0] for seed in range(8)} == {0.5}
    assert len({run(rng=seed).frequency[0] for seed in range(8)}) > 2


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_the_pfer_holds_and_fails_when_the_halves_pick_too_many(family):
    methods = {"plain": kw.stability_selection, "loose": partial(kw.stability_selection, pfer=30)}
    methods["pairs"] = partial(kw.stability_selection, complementary=True, subsamples=30)
    options = {"signals": 3, "amplitude": 12, "trials": 25, "reseed_every": 0, "threads": 1}
    design = kw.designs.AR1(150, 60, 0.3)
    table = kw.simulate(design, family=family, methods=methods, rng=0, **options).table
    assert max(table.pfer[[0, 2]]) < 1 < table.pfer[1]
    assert table.power.min() > 0.7


def test_names_twins_covariates_and_threads():
    data = regression(200, 40, 3, 15)
    X = pd.DataFrame(data.X).add_prefix("x").assign(twin=data.X[:, data.signals[0]], y=data.y)
    first, second, third = (f"x{j}" for j in data.signals)
    one, two = (
        kw.stability_selection(X, "y", covariates=[second], rng=1, threads=k) for k in (1, 2)
    )
    assert {first, third, "twin"} <= set(one.names) == set(X.columns[one.selected]) - {second}
    pd.testing.assert_frame_equal(one.to_frame(), two.to_frame())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 0.5}, "above 0.5"),
        ({"pfer": 0.01}, "least pfer .* 0.0667"),
        ({"complementary": True, "subsamples": 5}, "even number"),
    ],
)
def test_settings_without_a_bound_are_refused(options, message):
    data = regression()
    with pytest.raises(ValueError, match=message):
        kw.stability_selection(data.X, data.y, **options)


def test_a_text_column_with_many_levels_is_picked_no_more_often_than_a_number():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((400, 45))).add_prefix("x")
    X = X.assign(**{f"c{j}": rng.choice([f"level {k}" for k in range(30)], 400) for j in range(5)})
    options = {"signals": 0, "amplitude": 0, "trials": 20, "rng": 1, "threads": 1}
    assert kw.simulate(X, methods=kw.stability_selection, **options).table.pfer[0] < 0.7
