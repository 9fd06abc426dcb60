"""The sizes of a selection's effects, and how results show them."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from click.testing import CliRunner
from problems import generalised

import knockwise as kw
from knockwise._cli import main

RNG = np.random.default_rng
UNITS = np.array([1, 10, 0.1, 1, 300, 1])


def clinic(rows=600):
    rng = RNG(0)
    table = pd.DataFrame({"age": rng.normal(60, 10, rows), "noise": rng.random(rows)})
    table["stage"] = rng.choice(["I", "II", "III"], rows)
    eta = 0.08 * (table.age - 60) + table.stage.map({"I": -1, "II": 0, "III": 1})
    return table.assign(ill=eta + rng.logistic(size=rows) > 0)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_estimates_and_robust_intervals_agree_with_statsmodels(family):
    X, y, _ = generalised(family, 1500, 6)
    X = (X * UNITS + 5)[:, [1, 0, 2, 3, 4, 5]]
    found = kw.select(X[:, 1:], y, family=family, covariates=X[:, 0], rng=0).effects(range(5))
    if family == "gaussian":
        fit = sm.OLS(y, sm.add_constant(X)).fit(cov_type="HC3")
    else:
        law = sm.families.Binomial() if family == "binomial" else sm.families.Poisson()
        fit = sm.GLM(1.0 * y, sm.add_constant(X), law).fit(cov_type="HC0")
    np.testing.assert_allclose(found.estimate, fit.params[2:], rtol=1e-4)
    widths = (found.upper - found.lower) / np.ptp(fit.conf_int()[2:], axis=1)
    assert widths.between(1, 1.08 if family == "poisson" else 1.03).all()
    expected = np.nan * found.lower if family == "gaussian" else np.exp(found.lower)
    np.testing.assert_allclose(found.ratio_lower, expected)
    assert "unpenalised" in found.attrs["method"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning:lifelines")
def test_hazard_ratios_of_tied_times_agree_with_lifelines():
    from lifelines import CoxPHFitter

    X, (times, events), _ = generalised("cox", 1000, 6)
    table = pd.DataFrame(X * UNITS).add_prefix("g").assign(time=np.ceil(5 * times), event=events)
    found = kw.select(table, ["time", "event"], rng=0).effects(range(6))
    fit = CoxPHFitter().fit(table, "time", "event")
    np.testing.assert_allclose(found.estimate * UNITS, fit.params_ * UNITS, atol=1e-4)
    np.testing.assert_allclose(found.upper - found.lower, 3.92 * fit.standard_errors_, rtol=0.12)


def test_the_hazard_ratio_of_sex_in_lung_cancer(outside_data):
    table = pd.read_csv(outside_data / "clinical" / "lung.csv")
    found = kw.select(
        table[["age", "sex", "ph.ecog", "time", "status"]].dropna(), ["time", "status"], rng=0
    )
    assert found.effects("sex").ratio.item() == pytest.approx(0.575, abs=5e-4)
    assert "0.575 (0.41" in str(found)


def test_clusters_widen_the_intervals_as_in_statsmodels():
    rng, ids = RNG(0), np.arange(2000) // 10
    X = rng.standard_normal((200, 4))[ids] + 0.3 * rng.standard_normal((2000, 4))
    y = X[:, 0] + 2 * rng.standard_normal(200)[ids] + rng.logistic(size=2000) > 0
    found = kw.select(X, y, clusters=ids, rng=0).effects(range(4))
    fit = sm.GEE(
        1.0 * y,
        sm.add_constant(X),
        ids,
        family=sm.families.Binomial(),
        cov_struct=sm.cov_struct.Exchangeable(),
    ).fit()
    np.testing.assert_allclose(found[["lower", "upper"]], fit.conf_int()[1:], atol=0.015)


def test_small_clusters_do_not_inflate_a_ratio():
    ids, found = np.arange(84) // 3, []
    for seed in range(30):
        X, y, _ = generalised("cox", 84, 3, seed)
        found.append(kw.select(X, y, clusters=ids, draws=1, rng=0).effects(0).estimate.item())
    assert np.mean(found) == pytest.approx(0.8, abs=0.1)


def test_a_feature_in_logarithms_is_marked():
    counts = np.round(np.exp(5 + 2 * RNG(0).standard_normal((300, 25))))
    X = np.column_stack([counts, RNG(1).random(300)])
    found = kw.select(X, np.log1p(X[:, 3]) + 4 * X[:, 25] + RNG(2).standard_normal(300), rng=0)
    assert found.effects([3, 25]).logarithm.tolist() == [True, False]
    assert "x3 (log)" in str(found)


def test_each_level_is_compared_with_the_first():
    table = clinic()
    found = kw.select(table, "ill", fwer=0.1, rng=0)
    fit = sm.formula.logit("ill ~ age + noise + stage", table.assign(ill=1 * table.ill)).fit(disp=0)
    effects = found.effects()
    assert effects.level.fillna("").tolist() == ["", "II", "III"]
    assert effects.reference.dropna().tolist() == ["I", "I"]
    expected = fit.params[["age", "stage[T.II]", "stage[T.III]"]]
    np.testing.assert_allclose(effects.estimate, expected, rtol=1e-4)
    assert all(words in str(found) for words in ("odds ratio (95%", "III vs I", "too large on"))
    assert (found.effects(confidence=0.5).upper < effects.upper).all()


def test_few_events_give_the_debiased_fit():
    X, y, _ = generalised("binomial", 300, 40)
    effects = kw.select(X, y, rng=0).effects(range(40))
    assert "fewer than 10 events" in effects.attrs["method"]
    np.testing.assert_allclose(effects[["lower", "upper"]], kw.debiased_lasso(X, y).conf_int())


@pytest.mark.parametrize("whole", [False, True])
def test_separation_is_named_and_gives_finite_estimates(whole):
    table = clinic()
    table["ill"] = table.age > 60 if whole else table.ill | (table.stage == "III")
    effects = kw.select(table, "ill", rng=0).effects(["age", "stage"])
    assert np.isfinite(effects[["estimate", "lower"]]).all(axis=None)
    assert np.isinf(effects.upper).tolist() == [whole, False, not whole]
    assert np.isinf(kw.debiased_lasso(table, "ill").conf_int()).sum() == 1
    assert f"separated along {'age' if whole else 'stage'}" in effects.attrs["method"]
    assert effects.lower.iloc[0] > 0


def test_classes_scores_and_genotypes_have_effects():
    X, y, _ = generalised("gaussian", 600, 6)
    classes = np.array(["a", "b", "c"])[np.digitize(y, [-1, 1])]
    found = kw.select(X, classes, rng=0).effects("x0")
    fit = sm.Logit(classes == "c", sm.add_constant(X)).fit(disp=0)
    assert found.outcome.tolist() == ["a", "b", "c"]
    assert found.estimate.iloc[2] == pytest.approx(fit.params[1], rel=1e-4)
    score, design = 1 + np.digitize(y, [-2, -1, 0, 1]), kw.designs.Genotypes(600, 6)
    for table, options in (X, {}), (design.sample(0), {"knockoffs": design.knockoffs()}):
        found = kw.select(table, score, rng=0, **options).effects(range(6))
        np.testing.assert_allclose(
            found.estimate, sm.OLS(score, sm.add_constant(table)).fit().params[1:]
        )


def test_later_changes_to_the_data_reach_no_effect_and_no_pickle_holds_them():
    X, y, _ = generalised("gaussian", 20_000, 6)
    expected, found = kw.select(X, y, rng=0).effects(), kw.select(X, y, rng=0)
    X[:], y[:] = 0, 0
    saved = pickle.dumps(found)
    assert len(saved) < 20_000
    pd.testing.assert_frame_equal(pickle.loads(saved).effects(), expected)


def test_z_scores_have_no_effects():
    found = kw.select_summary(np.r_[9.0, np.zeros(9)], np.eye(10), n=900, rng=0)
    assert "z-scores (He et al., 2022)" in found.methods()
    with pytest.raises(ValueError, match="need the rows"):
        found.effects()


def test_the_methods_paragraph_has_the_settings_the_repairs_and_its_references():
    table = clinic()
    table.loc[3, "age"] = np.nan
    text = kw.select(table, "ill", fdr=0.2, rng=7).methods()
    wanted = (
        "600 rows",
        "seed 7",
        "39 draws",
        "set at 0.2",
        "We filled 1 missing",
        "Panning for gold",
    )
    assert all(words in text for words in wanted)
    assert "Gene hunting" not in text
    score = kw.select(table.drop(columns="ill"), 1 + np.arange(600) % 5, rng=0).methods()
    assert "were taken as ordered classes. " in score


def test_the_files_and_the_page_hold_the_effects(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clinic().to_csv("t.csv", index=False)
    line = "select t.csv --target ill --fwer 0.1 --out a.json --effects b.csv --report c.html"
    assert CliRunner().invoke(main, line.split()).exit_code == 0
    written, each = json.loads((tmp_path / "a.json").read_text()), pd.read_csv("b.csv")
    assert [row["ratio"] for row in written["effects"]] == pytest.approx(each.ratio.tolist())
    assert [row["ratio"] for row in written["rows"]] == [pytest.approx(each.ratio[0]), None, None]
    page = (tmp_path / "c.html").read_text()
    assert (
        page.index("III vs I")
        < page.index("<img")
        < page.index("Methods")
        < page.index("References")
    )


def test_figures_have_a_row_for_each_group_a_log_axis_and_a_panel_for_each_variable():
    X, y, _ = generalised("binomial", 900, 12)
    side = pd.DataFrame(RNG(0).random((12, 5)), [f"x{j}" for j in range(12)])
    found = kw.select(X, y, groups=[f"set {j // 3}" for j in range(12)], side_info=side, rng=0)
    labels = [own.get_text() for own in found.plot("frequency").axes[0].get_yticklabels()]
    assert sorted(labels) == [f"set {k} (3 features)" for k in range(4)]
    forest = found.plot("effects")
    assert len(forest.axes[0].get_yticks()) == len(found.names) / 3
    assert (forest.axes[0].get_xscale(), len(forest.legends)) == ("log", 1)
    assert len(found.plot("side_info").axes) == 5
    levels, counts = found.plot("levels").axes[0].lines[0].get_data()
    assert counts[np.searchsorted(levels, 1, "right") - 1] == len(found.names) / 3
