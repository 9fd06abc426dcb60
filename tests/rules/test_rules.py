"""Each rule against its definition, written naively in exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import knockwise as kw
from knockwise._rules.e_values import EValueRule
from knockwise._rules.frequency import FrequencyRule

# Few distinct values, so that ties and zeros are common. Mostly positive, so that rules select.
entries = st.sampled_from([-4, -2, -1, -0.0, 0, 0.5, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6])
vectors = st.lists(entries, min_size=1, max_size=40).map(lambda w: np.array(w, float))
matrices = (
    st.integers(1, 25)
    .flatmap(lambda p: st.lists(st.lists(entries, min_size=p, max_size=p), min_size=1, max_size=7))
    .map(lambda W: np.array(W, float))
)
levels = st.sampled_from(["0.05", "0.1", "0.2", "0.25", "0.3", "0.4", "0.5", "0.7"]).map(Fraction)


def decided(rule, W):
    return rule.decide(rule.votes(W), None)


def threshold(w, q, early_stop=False):
    for t in sorted(set(np.abs(w[w != 0]))):
        positives, negatives = int(np.sum(w >= t)), int(np.sum(w <= -t))
        if Fraction(1 + negatives, max(1, positives)) <= q or (early_stop and not negatives):
            return t
    return np.inf


def naive_v_knockoffs(w, v):
    selected = []
    for j in sorted(range(len(w)), key=lambda j: (-abs(w[j]), j)):
        v -= w[j] < 0
        if v == 0:
            break
        if w[j] > 0:
            selected.append(j)
    return sorted(selected)


def naive_e_bh(W, q, level):
    p, e = W.shape[1], [Fraction(0)] * W.shape[1]
    for w in W:
        t = threshold(w, q, early_stop=True)
        e = [
            e[j] + Fraction(p * int(w[j] >= t), len(W) * (1 + int(np.sum(w <= -t))))
            for j in range(p)
        ]
    ranked = sorted(e, reverse=True)
    count = max((r for r in range(1, p + 1) if ranked[r - 1] >= p / (level * r)), default=0)
    return [count > 0 and value >= ranked[count - 1] for value in e], np.array(e, float)


@given(vectors, levels)
def test_knockoff_plus(w, q):
    expected = np.flatnonzero(w >= threshold(w, q)).tolist()
    assert kw.knockoff_filter(w, fdr=float(q)).tolist() == expected
    assert np.flatnonzero(decided(EValueRule(q, 1), w[None])).tolist() == expected


@given(vectors, st.integers(1, 5))
def test_v_knockoffs(w, v):
    assert kw.knockoff_filter(w, v=v).tolist() == naive_v_knockoffs(w, v)


@given(matrices, levels, st.booleans())
def test_e_values(W, alpha, majority):
    q, level = (alpha, 2 * alpha) if majority else (alpha / 2, alpha)
    selected, e_values = naive_e_bh(W, *((alpha, alpha) if len(W) == 1 else (q, level)))
    rule = EValueRule(alpha, len(W), majority)
    assert decided(rule, W).tolist() == selected
    np.testing.assert_allclose(rule.e_values(rule.votes(W), None), e_values)


@given(matrices, st.sampled_from([2, 2.5, 3]), st.sampled_from([0.5, 0.6, 1]))
def test_frequencies(W, pfer, eta):
    plan = kw.bounds.plan(pfer=pfer, draws=len(W), threshold=eta)
    assert sum(plan.v_of_draws) <= pfer * len(W)
    picks = [naive_v_knockoffs(w, v) for w, v in zip(W, plan.v_of_draws, strict=True)]
    counts = [sum(j in pick for pick in picks) for j in range(W.shape[1])]
    rule = FrequencyRule(plan, pfer)
    assert decided(rule, W).tolist() == [c >= Fraction(str(eta)) * len(W) for c in counts]
    assert rule.picks(rule.votes(W)).sum(axis=0).tolist() == counts


def test_error_rates_hold_over_every_pattern_of_null_signs():
    magnitudes = np.array([9, 8, 8, 7, 5, 5, 5, 3, 2, 1.0])
    signs = 1 - 2 * (np.arange(2**10)[:, None] >> np.arange(10) & 1)
    vectors = [np.concatenate([magnitudes * row, [10, 6, 4]]) for row in signs]

    def false_share(selected):
        return np.sum(selected < 10) / max(1, len(selected))

    assert np.mean([false_share(kw.knockoff_filter(w, fdr=0.3)) for w in vectors]) <= 0.3
    assert 1.9 < np.mean([np.sum(kw.knockoff_filter(w, v=2) < 10) for w in vectors]) <= 2
    # One more sure signal has the effect of dropping the 1 from knockoff+'s numerator.
    lenient = [kw.knockoff_filter(np.append(w, [99] * 4), fdr=0.3) for w in vectors]
    assert np.mean([false_share(selected[selected < 13]) for selected in lenient]) > 0.3


@pytest.mark.parametrize(("W", "why"), [([1, 0, 0], "at least 10 discoveries"), ([0, 0], "is 0")])
def test_an_empty_answer_gives_its_reason(W, why):
    selected = kw.knockoff_filter(W, fdr=0.1)
    assert len(selected) == 0
    assert why in selected.reason
    assert why in repr(selected)
