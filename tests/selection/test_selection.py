"""What a result says, and that it is true."""

import numpy as np
import pytest
from problems import autoregressive, excess, gaussian_rows, regression

import knockwise as kw

DATA = regression(signals=22)
RESULT = kw.select(DATA.X, DATA.y, rng=0)


@pytest.mark.parametrize(
    "target",
    [{"pfer": 2.5}, {"fdr": 0.2}, {"fdr": 0.1, "aggregate": "majority"}, {"fwer": 0.1, "k": 2}],
)
def test_at_equals_a_new_run(target):
    fresh = kw.select(DATA.X, DATA.y, draws=31, rng=0, **target)
    assert len(fresh.selected) >= 20
    assert str(RESULT.at(**target)) == str(fresh)


def test_at_names_the_draws_that_a_stricter_level_needs():
    with pytest.raises(ValueError, match="needs 199 draws"):
        RESULT.at(fwer=0.01)


def test_one_draw_is_plain_knockoffs():
    result = kw.select(DATA.X, DATA.y, fdr=0.1, draws=1, rng=0)
    np.testing.assert_array_equal(result.W, RESULT.W[:1])
    np.testing.assert_array_equal(result.selected, kw.knockoff_filter(result.W[0], fdr=0.1))


def test_signs_are_those_of_least_squares():
    slopes = np.linalg.lstsq(DATA.X, DATA.y)[0]
    frame = RESULT.to_frame()
    np.testing.assert_array_equal(frame["sign"][DATA.signals], np.sign(slopes[DATA.signals]))
    assert frame.feature[frame.selected].tolist() == RESULT.names
    np.testing.assert_array_equal(frame.frequency, RESULT.frequency)


def test_the_guarantee_states_both_bounds_and_its_assumption():
    guarantee = RESULT.guarantee
    assert (guarantee.rate, guarantee.bound, guarantee.unconditional_bound) == ("PFER", 1, 31 / 16)
    assert "monotone" in str(guarantee)
    assert "approximate" in str(guarantee)
    known = kw.select(DATA.X, DATA.y, fdr=0.1, knockoffs=kw.GaussianKnockoffs(DATA.covariance))
    proven = known.at(fdr=0.1, aggregate="e_values").guarantee
    assert (proven.exact, proven.condition) == (True, None)
    assert known.at(fdr=0.1, aggregate="majority").guarantee.bound == 0.2


def test_groups_are_selected_whole_and_only_candidates_are_tested():
    labels = np.arange(30) % 10
    result = kw.select(DATA.X, DATA.y, groups=labels, candidates=[0, 11, 22], rng=0)
    assert set(labels[result.selected]) == {0, 1, 2}
    assert len(result.selected) == 9
    assert not result.W[:, 3:].any()


def false_selections(signals, binary, adjust):
    """For each rule, its error on each data set. Two covariates are each a signal plus a null."""
    errors = []
    for seed in range(150):
        rng = np.random.default_rng([1, seed])
        X = gaussian_rows(rng, 150, autoregressive(30, 0.5))
        V = X[:, [0, 2, 4, 6]] + X[:, [25, 26, 27, 28]] + 0.3 * rng.standard_normal((150, 4))
        y = 0.6 * X[:, : 2 * signals : 2].sum(axis=1) + V.sum(axis=1) + rng.standard_normal(150)
        run = kw.select(
            X, y > 0 if binary else y, covariates=V if adjust else None, fwer=0.1, rng=seed
        )
        results = run.at(pfer=1), run, run.at(fwer=0.1, k=2), run.at(fdr=0.2)
        false = [np.sum((r.selected % 2 == 1) | (r.selected >= 2 * signals)) for r in results]
        errors.append(
            [false[0], false[1] > 0, false[2] > 1, false[3] / max(1, len(results[3].names))]
        )
    return np.transpose(errors)


@pytest.mark.parametrize(("signals", "binary"), [(0, False), (12, False), (12, True)])
def test_error_rates_hold(signals, binary):
    errors = false_selections(signals, binary, adjust=True)
    assert max(map(excess, errors, [1, 0.1, 0.1, 0.2], strict=True)) < 2


def test_they_fail_if_the_covariates_are_ignored():
    assert (
        min(map(excess, false_selections(12, False, adjust=False), [1, 0.1, 0.1, 0.2], strict=True))
        > 2
    )
