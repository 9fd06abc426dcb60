"""Levels, the step-up rule and the bound on a list, against their definitions."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control
from sklearn.datasets import load_breast_cancer, load_diabetes

import knockwise as kw
from knockwise._rules import levels
from knockwise._rules.rules import choose_rule
from knockwise._rules.step_up import StepUpRule
from knockwise._simulation.synthetic import autoregressive_regression


def statistics(seed, draws=39, signals=12, nulls=30):
    rng = np.random.default_rng(seed)
    means = np.append(np.linspace(2, 7, signals), np.zeros(nulls))
    return means + rng.standard_normal(len(means)) + 0.7 * rng.standard_normal((draws, len(means)))


@pytest.fixture(scope="module")
def result():
    data = autoregressive_regression(300, 60, 0.5, 20, 5, rng=2)
    return kw.select(data.X, data.y, fdr=0.1, rng=1)


@given(st.integers(0, 1000), st.sampled_from([9, 31, 39]))
def test_a_level_follows_its_definition(seed, draws):
    W = statistics(seed, draws)
    V = np.array([[1 + np.sum(w <= -x) if x > 0 else np.inf for x in w] for w in W])
    expected = np.median(V, axis=0)
    assert np.array_equal(levels.pfer_levels(levels.least_v(W), False), expected)
    for j in np.flatnonzero(expected == 1):
        expected[j] = kw.bounds.gamma(draws, (np.sum(V[:, j] == 1) - 0.01) / draws)
    np.testing.assert_allclose(levels.pfer_levels(levels.least_v(W), True), expected)


@given(st.lists(st.floats(0.05, 40), min_size=50, max_size=60))
def test_q_values_are_benjamini_and_hochbergs_after_the_margin(found):
    found = np.array(found)
    pvalues = np.where(found > 10, 10 + 1.25 * (found - 10), found) / len(found)
    np.testing.assert_allclose(levels.q_values(found, 39), false_discovery_control(pvalues))


@given(st.integers(0, 1000), st.sampled_from([0.1, 0.2, 0.3]))
def test_one_draw_of_the_step_up_rule_is_knockoff_plus(seed, alpha):
    W = statistics(seed, 1, 25)
    rule = choose_rule(fdr=alpha, draws=1, confirm=True)
    assert isinstance(rule, StepUpRule)
    selected = np.flatnonzero(rule.decide(rule.votes(W), None))
    assert selected.tolist() == kw.knockoff_filter(W[0], fdr=alpha).tolist()


def test_levels_and_q_values_say_what_each_rate_selects(result):
    for pfer in 1, 2, 4:
        expected = np.flatnonzero(result.pfer_levels <= pfer)
        assert np.array_equal(result.at(pfer=pfer).selected, expected)
    for rate in 0.05, 0.1, 0.25:
        for option, values in ("fwer", result.pfer_levels), ("fdr", result.q_values):
            expected = np.flatnonzero(values <= rate)
            assert np.array_equal(result.at(**{option: rate}).selected, expected)
    table = result.to_frame()
    assert table.selected.equals(table.q_value <= 0.1)
    assert np.array_equal(table.pfer_level, result.pfer_levels)


def test_the_guarantee_says_what_it_rests_on(result):
    proven = {*result.at(fdr=0.1, aggregate="e_values").names} & {*result.names}
    assert (result.guarantee.measured, result.guarantee.proven) == (True, len(proven))
    assert "no theorem" in str(result.guarantee)
    assert not result.at(fdr=0.1, aggregate="e_values").guarantee.measured


@pytest.mark.parametrize(("fdr", "draws"), [(0.1, 39), (0.05, 39), (0.04, 49), (0.01, 199)])
def test_the_draws_suffice_for_a_lone_signal(fdr, draws):
    assert choose_rule(fdr=fdr).draws == draws


def test_a_short_list_is_found():
    table = load_diabetes(as_frame=True).frame
    found = kw.select(table, "target", fdr=0.1, rng=1)
    assert {"bmi", "bp"} <= {*found.names}
    assert "at least 10" in found.at(fdr=0.1, aggregate="e_values").reason


@pytest.mark.parametrize("signals", [0, 1, 20])
def test_the_fdr_holds_and_fails_on_one_draws_levels(signals):
    def broken(run):
        """Takes one draw for 39 that agree."""
        rule = choose_rule(fdr=0.1)
        return rule.decide(rule.votes(run.W[:1].repeat(39, axis=0)), None)

    methods = {"right": {}, "broken": {"rule": broken}}
    options = {"fdr": 0.1, "knockoffs": "true", "reseed_every": 0, "trials": 200, "rng": 0}
    design = kw.designs.AR1(150, 40, 0.3)
    right, wrong = kw.simulate(
        design, signals=signals, amplitude=6, methods=methods, **options
    ).table.fdr
    assert right <= 0.1
    assert wrong > 0.15 or signals == 20


def test_draws_that_are_alike_get_no_level_under_one():
    W = np.tile(statistics(0, 1), (39, 1))
    assert levels.pfer_levels(levels.least_v(W), True).min() == 0.05
    assert levels.pfer_levels(levels.least_v(W), False).min() == 1
    assert levels.pfer_levels(levels.least_v(W[:3]), True).min() == 1
    data = autoregressive_regression(200, 20, 0.5, 2, 9, rng=0)
    alike = kw.select(data.X, data.y, fdr=0.1, knockoffs=kw.GaussianKnockoffs(method="sdp"), rng=0)
    assert "at least 10 discoveries" in alike.reason


def test_the_bound_on_a_list_holds_over_every_pattern_of_null_signs():
    signs = 1 - 2 * (np.arange(2**11)[:, None] >> np.arange(11) & 1)
    V = levels.least_v(signs * np.arange(11, 0, -1.0))

    def failures(confidence):
        lists = ([v[None, np.isfinite(v)][:, :r] for r in range(1, 12)] for v in V)
        return np.mean(
            [any(levels.false_at_most(s, confidence) < s.size for s in own) for own in lists]
        )

    assert 0.03 < failures(0.9) <= 0.1
    assert 0.1 < failures(0.5) <= 0.5


def test_the_bound_on_a_list_follows_its_formula(result):
    W, c = result.W, np.log(20) / np.log(1.95)

    def bound(w, chosen):
        each = (np.sum(w[chosen] < t) + int(c * (1 + np.sum(w <= -t))) for t in w[w > 0])
        return min(len(chosen), *each)

    for chosen in result.selected, np.arange(30):
        assert result.false_at_most(features=chosen) == np.median([bound(w, chosen) for w in W])
    assert f"at most {result.false_at_most()} of these" in " ".join(str(result).split())
    with pytest.raises(ValueError, match="names or positions in X, not nothing"):
        result.false_at_most(features=["nothing"])


def test_borderline_marks_most_of_what_another_seed_moves():
    moved = marked = marks = 0
    for seed in range(25):
        data = autoregressive_regression(200, 50, 0.5, 15, 4, rng=seed)
        first, second = (kw.select(data.X, data.y, rng=own) for own in (1, 2))
        own = {*first.names} ^ {*second.names}
        moved, marked = moved + len(own), marked + len(own & {*first.borderline})
        marks += len(first.borderline)
    assert marked >= 0.75 * moved > 4
    assert marks < 25 * 4


def test_an_empty_result_names_a_level_that_selects():
    data = autoregressive_regression(200, 20, 0.3, 2, 2.5, rng=4)
    empty = kw.select(data.X, data.y, fwer=0.05, rng=1)
    name, option, level = re.search(r"each: (\w+) \((\w+)=([\d.]+)\)", empty.reason).groups()
    assert name in map(str, empty.at(**{option: float(level)}).names)


def test_near_copies_lead_to_groups():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    reason = kw.select(X, y, fwer=0.1, rng=1).reason
    assert reason.startswith("Near-copies")
    assert "groups='auto'" in reason
