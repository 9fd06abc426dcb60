import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.stats import nbinom

from knockwise import bounds


def linear_program(draws, count, decay):
    m = np.arange(draws + 1)
    falling = np.eye(draws, draws + 1, 1) - decay * np.eye(draws, draws + 1)
    return -linprog(-1.0 * (m >= count), falling, np.zeros(draws), [m / draws], [1]).fun


@given(st.integers(1, 40), st.integers(1, 100), st.sampled_from([None, 1, 0.9, 0.7]))
def test_gamma_is_the_value_of_its_linear_program(draws, percent, decay):
    expected = linear_program(draws, -(-draws * percent // 100), decay or 1)
    assert bounds.gamma(draws, percent / 100, decay=decay) == pytest.approx(expected, abs=1e-6)


def test_known_values_of_gamma():
    settings = [(31, 0.5), (30, 0.5), (30, 0.81), (31, 0.9), (10, 1), (19, 1)]
    values = [bounds.gamma(*setting) for setting in settings]
    np.testing.assert_allclose(values, [1, 1.0345, 0.3871, 0.25, 0.1818, 0.1], atol=5e-5)
    assert bounds.gamma(31, 0.8, condition="always") == 1.25


def test_known_values_of_the_unconditional_bound():
    assert bounds.kfwer(1, 5) == pytest.approx(1 / 3)
    assert bounds.kfwer(1, 10) == pytest.approx(0.0625)


@pytest.mark.parametrize(("v", "k"), [(1, 1), (1, 4), (2, 9), (3, 20), (5, 3)])
def test_k_fwer_bounds_against_a_search(v, k):
    z = np.arange(1500.0)
    mass = nbinom.pmf(z, v, 0.5)
    convex = min(mass @ np.maximum(2 * z - t, 0) / (k - t) for t in np.arange(0, k, 0.25))
    moment = min(mass @ (2 * z / k) ** a for a in np.linspace(1, 21, 4000)) / 2
    rates = np.linspace(1e-6, 0.3, 4000)
    exponential = min(mass[:900] @ np.exp(rate * (2 * z[:900] - k)) for rate in rates) / 2
    assert bounds.kfwer(v, k) == pytest.approx(min(1, convex))
    assert bounds.kfwer_paper(v, k) == min(1, v / (2 * k))
    assert bounds.kfwer_paper(v, k, form="moment") == pytest.approx(min(1, moment), rel=1e-4)
    assert bounds.kfwer_paper(v, k, form="exponential") == pytest.approx(exponential, rel=1e-4)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ({}, (31, 16, 1)),
        ({"pfer": 3}, (31, 16, 3)),
        ({"fwer": 0.1}, (39, 38, 1)),
        ({"fwer": 0.05}, (39, 39, 1)),
        ({"fwer": 0.01}, (199, 199, 1)),
        ({"fwer": 0.5, "k": 6}, (31, 16, 3)),
    ],
)
def test_default_plans(target, expected):
    plan = bounds.plan(**target)
    assert (plan.draws, plan.count, plan.v) == expected


@given(
    st.sampled_from([0.05, 0.3, 0.99, 1, 1.5, 2, 5]),
    st.none() | st.integers(1, 80),
    st.none() | st.sampled_from([0.3, 0.5, 0.9, 1]),
)
def test_a_plan_reaches_its_target_safely_or_is_refused(pfer, draws, threshold):
    try:
        plan = bounds.plan(pfer=pfer, draws=draws, threshold=threshold)
    except ValueError:
        assert draws is not None or threshold is not None
        return
    gamma = linear_program(plan.draws, plan.count, 1)
    assert min(plan.v_of_draws) >= 1
    assert np.mean(plan.v_of_draws) * (gamma if plan.v == 1 else max(gamma, 1)) <= pfer + 1e-9
    assert plan.bound <= pfer
    assert draws in (None, plan.draws)
    assert threshold is None or plan.count == math.ceil(round(threshold * plan.draws, 9))


def test_one_draw_uses_the_exact_tail():
    plan = bounds.plan(fwer=0.1, k=8, draws=1)
    assert plan.bound == pytest.approx(nbinom.sf(7, int(plan.v), 0.5))
    assert plan.bound <= 0.1 < nbinom.sf(7, int(plan.v) + 1, 0.5)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"fwer": 0.05, "draws": 10}, "needs 39 draws"),
        ({"pfer": 1, "draws": 30, "threshold": 0.5}, "needs 31 draws"),
        ({"fwer": 0.1, "threshold": 0.5}, "no number of draws"),
        ({"fwer": 0.1, "method": "sdp"}, "too alike"),
        ({"pfer": 0.5, "method": "equi"}, "too alike"),
        ({"fwer": 1e-6}, "limit"),
        ({"pfer": 1, "k": 2}, "needs fwer"),
    ],
)
def test_unsafe_settings_are_refused(target, message):
    with pytest.raises(ValueError, match=message):
        bounds.plan(**target)


def test_no_bound_relies_on_a_small_gamma_where_draws_are_alike():
    assert bounds.plan(threshold=1).bound < 0.1
    assert bounds.plan(threshold=1, method="equi").bound == 1
    with pytest.raises(ValueError, match="method must be"):
        bounds.plan(fwer=0.1, method="SDP")
