"""Counts, classes and survival times; and the statistics that aren't defaults."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from problems import regression
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, Ridge, lars_path
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import knockwise as kw
from knockwise._simulation.synthetic import respond

X = regression(300, 12, 0).X
TERMS = X[:, :3] * [0.8, -0.6, 0.7]


def response(family):
    return respond(TERMS, family, np.random.default_rng(1))


def slopes(family, y, path, k):
    """The log likelihood's gradient over n, by statsmodels or by its formula."""
    if family == "poisson":
        model = sm.GLM(y, sm.add_constant(X), sm.families.Poisson())
        return model.score(np.append(path.intercept[k], path.coef[k]))[1:] / len(X)
    if family == "cox":
        return sm.PHReg(y[:, 0], X, y[:, 1], ties="breslow").score(path.coef[k]) / len(X)
    fitted = softmax(X @ path.coef[k] + path.intercept[k], axis=1)
    return X.T @ ((y[:, None] == np.array(path.classes)) - fitted) / len(X)


@pytest.mark.parametrize("family", ["poisson", "multinomial", "cox"])
def test_each_loss_meets_its_optimality_conditions(family):
    y, penalties = response(family), [0.1, 0.02, 0.004]
    y = y.round(1) if family == "cox" else y  # Ties.
    path = kw.lasso_path(X, y, family=family, penalties=penalties)
    for k, penalty in enumerate(penalties):
        slope, coef = slopes(family, y, path, k), path.coef[k]
        assert 0 < np.count_nonzero(coef) < coef.size or k == 2
        assert np.abs(slope).max() < 1.0001 * penalty
        assert np.allclose(slope[coef != 0], penalty * np.sign(coef[coef != 0]), rtol=1e-4)


@pytest.mark.parametrize(
    ("y", "family"),
    [
        (response("poisson"), "poisson"),
        (np.random.default_rng(0).poisson(0.3, 300), "poisson"),
        (response("multinomial"), "multinomial"),
        (np.arange(300) % 3, "multinomial"),
        (pd.Categorical(np.arange(300) % 4 * 10), "multinomial"),
        (np.arange(300) % 40 + 20, "gaussian"),
        (response("cox"), "cox"),
    ],
    ids=range(7),
)
def test_the_family_is_recognised_and_reported(y, family):
    result = kw.select(X, pd.DataFrame(y), draws=1, rng=0)
    assert result.family == family
    assert f"({family})" in str(result)


def test_survival_times_may_come_in_any_usual_form():
    time, event = response("cox").T
    expected = kw.select(X, np.column_stack([time, event]), rng=0)
    assert expected.signs[:3].tolist() == [1, -1, 1]
    records = np.array(list(zip(event, time, strict=True)), [("event", bool), ("time", float)])
    labelled = pd.DataFrame({"t": time, "e": np.where(event, "Dead", "Alive")})
    for y in (time, event), (time, event + 1), records, labelled:
        assert np.array_equal(kw.select(X, y, rng=0).W, expected.W)
    table = pd.DataFrame(X).add_prefix("x").assign(time=time, event=event)
    assert kw.select(table, ("time", "event"), rng=0).names == expected.names


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (X[:, :2], {}, "must hold survival times"),
        ((X[:, 0] ** 2, np.zeros(300)), {}, "at least one event"),
        ((X[:, 0] ** 2, np.resize(["a", "b"], 300)), {}, "holds a, b; code an event"),
        (response("cox"), {"family": "gaussian"}, "family must be one of 'auto', 'cox'"),
        (response("cox"), {"statistic": "spike_slab"}, "fits no cox model"),
        (X[:, 0], {"family": "poisson"}, "needs counts"),
        (X[:, 0], {"family": "multinomial"}, "300 classes"),
        (X[:, 0], {"statistic": Ridge}, r"Ridge\(\), with brackets"),
        (X[:, 0], {"statistic": kw.Importance(Ridge(), "importances")}, "Ridge has no feature_imp"),
    ],
    ids=range(9),
)
def test_what_cannot_be_meant_is_refused(y, options, message):
    with pytest.raises(ValueError, match=message):
        kw.select(X, y, draws=1, **options)


def test_strong_effects_on_counts_are_found():
    options = {"signals": 25, "amplitude": 12, "draws": 3, "trials": 6, "rng": 1, "threads": 1}
    assert kw.simulate(kw.designs.AR1(300, 100), family="poisson", **options).table.power[0] > 0.9


def test_entry_statistics_follow_the_exact_path():
    def exact(X, Xk, y):
        both = np.hstack([X, Xk])
        both, y = (both - both.mean(axis=0)) / both.std(axis=0), (y - y.mean()) / y.std()
        penalties, _, path = lars_path(both, y, method="lasso")
        own, copy = np.split(penalties[np.argmax(path != 0, axis=1) - 1], 2)
        return np.maximum(own, copy) * np.sign(own - copy) * 60 / 59  # Centring takes a row.

    # With no more rows than columns, both see the same explicit knockoffs.
    data = regression(60, 64, 4, 12)
    ours, theirs = (
        kw.select(data.X, data.y, statistic=s, draws=1, rng=0).W[0] for s in ("lasso_entry", exact)
    )
    assert np.count_nonzero(ours) > 10
    errors = np.abs(ours[ours != 0] / theirs[ours != 0] - 1)
    assert np.median(errors) < 0.005
    assert errors.max() < 0.054  # The step between two solutions.


#: A signal acts on one class of three.
AMPLITUDES = {"multinomial": 20}
CASES = [
    *((family, "auto") for family in ("poisson", "multinomial", "cox")),
    ("gaussian", "lasso_cv"),
    ("gaussian", "lasso_entry"),
    ("cox", "lasso_cv"),
    ("multinomial", "lasso_entry"),
    ("gaussian", Ridge()),
    ("multinomial", LogisticRegression()),
]


def one_draw_at_fdr_of_a_fifth(family, statistic, rho, **options):
    options |= {"family": family, "statistic": statistic, "fdr": 0.2, "draws": 1, "threads": 1}
    options |= {"signals": 12, "amplitude": AMPLITUDES.get(family, 9), "signs": "positive"}
    return kw.simulate(kw.designs.AR1(250, 40, rho), rng=0, **options).table.iloc[0]


@pytest.mark.parametrize(("family", "statistic"), CASES, ids=str)
def test_the_fdr_holds(family, statistic):
    row = one_draw_at_fdr_of_a_fifth(family, statistic, rho=0.5, knockoffs="true", trials=80)
    assert (row.failed, row.exceeded) == (0, False)
    assert row.power > 0.4


@pytest.mark.parametrize(
    ("family", "statistic"),
    [
        ("poisson", "lasso_entry"),
        ("cox", "lasso_entry"),
        ("multinomial", LogisticRegression(alpha=100)),
    ],
    ids=str,
)
@pytest.mark.usefixtures("any_covariance")
def test_the_fdr_fails_with_knockoffs_that_ignore_the_correlations(family, statistic):
    wrong = kw.GaussianKnockoffs(np.eye(40))
    assert one_draw_at_fdr_of_a_fifth(
        family, statistic, rho=0.7, knockoffs=wrong, trials=40
    ).exceeded


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), Ridge()),
        GridSearchCV(Ridge(), {"alpha": [1, 10]}),
        ExtraTreesRegressor(10),
        SVR(),
        kw.Importance(Ridge(), "swap"),
    ],
    ids=range(5),
)
def test_an_estimator_ranks_the_signals_first_in_any_units(estimator):
    W = kw.select(
        X * np.geomspace(100, 0.01, 12),
        response("gaussian"),
        statistic=estimator,
        draws=3,
        rng=0,
        threads=1,
    ).W
    assert set(np.argsort(-W.mean(axis=0))[:3]) == {0, 1, 2}


def test_an_estimator_gives_one_result_on_any_number_of_threads():
    options = {"statistic": ExtraTreesRegressor(5), "draws": 5, "rng": 0}
    one, two = (kw.select(X, response("gaussian"), threads=k, **options).W for k in (1, 2))
    assert np.array_equal(one, two)


def test_survival_that_could_be_misread_is_refused():
    table = pd.DataFrame(response("cox"), columns=["time", "event"])
    frame, moved = pd.DataFrame(X), table.sort_values("time")
    with pytest.raises(ValueError, match="another order"):
        kw.select(frame, (moved.time, moved.event))
    with pytest.raises(ValueError, match="'is_alive' may mark"):
        kw.select(frame, table.rename(columns={"event": "is_alive"}))
    with pytest.raises(ValueError, match="Ridge fits no survival"):
        kw.select(frame, table, statistic=Ridge(), draws=1)
    status = table.event.map({0: "0:LIVING", 1: "1:DECEASED"})
    assert kw.select(frame, [table.time, status], draws=1, rng=0).signs[:3].tolist() == [1, -1, 1]


@pytest.mark.parametrize(
    "labels",
    [("controls", "cases"), ("non-case", "case"), ("Healthy_donor", "AD"), ("low", "high")],
    ids=str,
)
def test_the_control_is_the_reference_class(labels):
    y = np.array(labels)[response("binomial").astype(int)]
    result = kw.select(X, pd.Categorical(y, labels) if "low" in labels else y, draws=1, rng=0)
    assert f"y = {labels[1]} likelier" in " ".join(str(result).split())


def test_class_weights_go_by_label_and_labels_that_differ_in_case_are_one():
    coded = response("binomial").astype(int)
    y = np.array(["control", "case"])[coded]
    runs = (y, {"case": 5, "control": 1}), (coded, {1: 5, 0: 1}), (coded, None)
    options = {"draws": 1, "rng": 0}
    a, b, c = (
        kw.select(X, y, statistic=LogisticRegression(class_weight=w), **options).W for y, w in runs
    )
    assert np.array_equal(a, b)
    assert not np.allclose(a, c)
    mixed = [y[0].upper(), *y[1:]]
    assert np.array_equal(kw.select(X, mixed, **options).W, kw.select(X, y, **options).W)
