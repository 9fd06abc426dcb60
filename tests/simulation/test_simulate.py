import importlib
import json
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from problems import autoregressive, regression
from sklearn.linear_model import Lasso

import knockwise as kw
from knockwise import _core
from knockwise._cli import main
from knockwise._simulation.fingerprint import fingerprint
from knockwise.designs import AR1, Blocks, Equicorrelated, Factors, Gaussian, Genotypes

SMALL = {"signals": 12, "amplitude": 6, "rng": 3, "threads": 1}
run = partial(kw.simulate, AR1(120, 30, 0.3), **SMALL)
same = partial(pd.testing.assert_frame_equal, check_exact=True)


@pytest.mark.parametrize(
    "design",
    [
        AR1(40_000, 7, 0.7),
        Equicorrelated(40_000, 7, 0.4),
        Blocks(40_000, 7, 0.6, size=3),
        Factors(40_000, 7, 0.5, factors=2),
        Gaussian(40_000, 1.5 * autoregressive(7, -0.5)),
    ],
    ids=repr,
)
def test_a_design_has_the_covariance_of_its_knockoffs(design):
    covariance = design.knockoffs().covariance
    assert np.abs(np.cov(design.sample(0).T) - covariance).max() < 0.04
    assert np.allclose(np.diag(covariance), design._sd**2)


def test_scores_agree_with_a_count_by_hand():
    def signals(rng, amplitude):
        return amplitude * (np.arange(30) < 4)

    picks = iter([[0, 1, 9], [], [0, 7, 8, 9], [0, 1, 2, 3]])
    table = run(signals=signals, methods=lambda X, y: next(picks), trials=4).table
    expected = {
        "power": [0.5, 0, 0.25, 1],
        "fdr": [1 / 3, 0, 0.75, 0],
        "pfer": [1, 0, 3, 0],
        "fwer": [1, 0, 1, 0],
        "kfwer": [0, 0, 1, 0],
        "selected": [3, 0, 4, 4],
    }
    for name, values in expected.items():
        assert table[name][0] == pytest.approx(np.mean(values))
        assert table[f"{name}_se"][0] == pytest.approx(np.std(values, ddof=1) / 2)
    assert table[["coverage", "stability"]].isna().all(axis=None)


def test_an_amplitude_is_in_standard_deviations_over_root_n():
    slopes = []

    def fit(X, y):
        slopes.append(np.linalg.lstsq(X - X.mean(axis=0), y)[0] * X.std(axis=0) * 100)
        return []

    own = np.random.default_rng(0).gamma(2, [1, 50], (10_000, 2))
    designs = [own, Gaussian(10_000, np.diag([1, 400])), Genotypes(10_000, 2)]
    kw.simulate(
        designs, signals=2, amplitude=80, signs="positive", methods=fit, trials=1, threads=1
    )
    assert np.abs(np.array(slopes) - 80).max() < 5


def test_rules_share_one_run_and_score_as_they_do_alone(monkeypatch):
    methods = {"a": {}, "b": {"fwer": 0.1}, "c": partial(kw.select, fdr=0.2, draws=1)}
    methods["d"] = {"rule": lambda result: kw.knockoff_filter(result.W[0], fdr=0.2)}
    alone = [run(methods={name: m}, trials=6).table for name, m in methods.items()]
    calls, statistics = [], _core.statistics
    monkeypatch.setattr(_core, "statistics", lambda *a: calls.append(a[-1].stop) or statistics(*a))
    together = run(methods=methods, trials=6).table
    same(together, pd.concat(alone, ignore_index=True), check_dtype=False)
    assert calls == [39] * 7  # One trial also has a second seed.
    assert together.power[2] == together.power[3] > 0.5


def test_a_trial_depends_on_the_seed_and_its_index_alone():
    grid = run(amplitude=[3, 6], family=["gaussian", "binomial"], trials=5, threads=2).table
    same(grid.iloc[[1]].reset_index(drop=True), run(trials=5).table)
    assert run(amplitude=3, trials=5, rng=4).table.power[0] != grid.power[0]


@pytest.mark.usefixtures("any_covariance")
def test_a_broken_method_is_flagged_and_a_sound_one_is_not():
    wrong = kw.GaussianKnockoffs(np.eye(30))
    methods = {"sound": {"knockoffs": "true"}, "broken": {"knockoffs": wrong}}

    def marginal(X, Xk, y):
        return np.abs(X.T @ y) - np.abs(Xk.T @ y)

    options = {"methods": methods, "statistic": marginal, "draws": 1, "signs": "positive"}
    result = kw.simulate(AR1(120, 30, 0.8), **SMALL, **options, trials=60)
    assert result.table.exceeded.tolist() == [False, True]
    assert "broken is more than two standard errors" in result.notes[0]


def test_stability_and_coverage():
    methods = {"many": {}, "one": {"draws": 1}, "fixed": lambda X, y, rng: [1, 2]}
    methods["dof"] = partial(kw.debiased_lasso, covariance="true")
    table = run(methods=methods, amplitude=4, trials=40, reseed_every=1).table.set_index("method")
    assert table.stability["one"] + 0.1 < table.stability["many"] < table.stability["fixed"] == 1
    assert abs(table.coverage["dof"] - 0.95) < 3 * table.coverage_se["dof"] < 0.04
    assert np.isnan(table.power["dof"])


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial", "cox"])
def test_each_family_is_recognised_and_its_signals_found(family):
    def rule(result):
        assert result.family == family
        return result

    result = kw.simulate(
        AR1(500, 20), signals=4, amplitude=20, family=family, rule=rule, trials=3, threads=1, rng=0
    )
    assert result.table.power[0] > 0.9


def test_genotypes_with_their_own_knockoffs():
    table = kw.simulate(Genotypes(400, 40), **SMALL, knockoffs="true", trials=8).table
    assert table.power[0] > 0.5
    assert table.pfer[0] < 1.5


def test_own_x_counts_groups_spares_covariates_and_builds_its_knockoffs_once(monkeypatch):
    X = pd.DataFrame(regression(200, 8, 0).X).add_prefix("x")
    X = X.assign(twin=X.x0, constant=1.0, site=np.resize(["a", "b", "c"], 200))
    options = {"signals": 8, "amplitude": 30, "covariates": ["x7"], "trials": 5, "threads": 1}
    built, construct = [], _core.construct
    monkeypatch.setattr(_core, "construct", lambda *a: built.append(1) or construct(*a))
    table = kw.simulate(X, **options, signs="positive", rng=0).table
    assert (table.power[0], len(built)) == (1, 1)
    assert table.selected[0] - table.pfer[0] == pytest.approx(7)
    methods = {"kept": {}, "anew": lambda X, y, rng: kw.select(X, y, covariates="x7", rng=rng)}
    table = kw.simulate(X, **options | {"amplitude": 3}, methods=methods, rng=0).table
    assert table.selected[0] == table.selected[1] > 0


def test_a_failing_trial_is_recorded_and_harms_no_other_method(tmp_path):
    def fragile(X, y):
        X[:] = 0
        if y[0] > 0:
            raise RuntimeError("no luck")
        return [0]

    methods = {"fragile": fragile, "odd": lambda X, y: np.ones(30, int), "select": {}}
    result = run(methods=methods, trials=10, record=tmp_path / "r")
    table = result.table
    assert 0 < table.failed[0] == 10 - table.trials[0] < 10 == table.failed[1]
    assert "RuntimeError: no luck" in result.notes[0]
    assert "distinct column positions" in result.notes[1]
    assert run(statistic=lambda X, Xk, y: 1 / 0, trials=2).table.exceeded.isna().all()
    assert table.power[2] == run(trials=10).table.power[0]
    same(kw.Simulation.load(tmp_path / "r").table, table)


def test_a_killed_run_goes_on_to_the_same_table(tmp_path):
    command = ["simulate", "--design", "ar1", "-n", "100", "-p", "30", "--amplitude", "5"]
    command += ["--trials", "150", "--threads", "1", "--out"]
    process = subprocess.Popen([sys.executable, "-m", "knockwise", *command, tmp_path / "a.csv"])
    record = tmp_path / "a.trials.jsonl"
    while process.poll() is None and not (record.exists() and record.stat().st_size > 3000):
        time.sleep(0.005)
    process.kill()
    process.wait()
    kept = record.read_bytes()
    assert 5 < kept.count(b"\n") < 150
    record.write_bytes(kept + b'{"setting":0,"tri')
    for name in "ab":
        assert CliRunner().invoke(main, [*command, str(tmp_path / f"{name}.csv")]).exit_code == 0
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    assert record.read_bytes().startswith(kept)
    assert record.read_bytes().count(b"\n") == 151


def test_a_record_takes_more_trials_but_no_other_change(tmp_path):
    path = tmp_path / "r.jsonl"
    first = run(trials=3, record=path, rng=None)
    same(run(trials=6, record=path, rng=None).table, run(trials=6, rng=first.seed).table)
    same(run(trials=3, record=path, rng=None).table, first.table)
    before = path.read_text()
    changes = {"seed": {"rng": 1}, "amplitudes": {"amplitude": 5}, "methods": {"fdr": 0.1}}
    for part, change in changes.items():
        with pytest.raises(ValueError, match=f"differs in its {part};"):
            run(record=path, **{"rng": None} | change)
    assert path.read_text() == before

    for text, message in [
        ("x,y\n1,2\n", "isn't the record"),
        (before.replace('simulation":1', 'simulation":2'), "format version 2"),
        (before + "?\n", "damaged in line 8"),
    ]:
        path.write_text(text)
        with pytest.raises(ValueError, match=message):
            run(record=path, rng=None)
        assert path.read_text() == text


def test_format_version_1_opens(tmp_path):
    setting = {"design": "d", "n": 4, "p": 9, "family": "gaussian", "signals": 2}
    header = {"knockwise_simulation": 1, "seed": 5, "specification": {}}
    header["settings"] = [setting | {"amplitude": 2.0, "effect": 1.0}]
    header["methods"] = [{"method": "m", "rate": "PFER", "level": 1.0, "k": 2}]
    scores = [{"selected": 4, "false": 3, "power": 0.5, "stability": 1.0}, {"error": "E: why"}]
    trials = [
        {"setting": 0, "trial": i, "scores": [s], "version": "0.1.0"} for i, s in enumerate(scores)
    ]
    (tmp_path / "r").write_text("".join(json.dumps(line) + "\n" for line in [header, *trials]))
    row = kw.Simulation.load(tmp_path / "r").table.iloc[0]
    assert (row.fdr, row.kfwer, row.power, row.stability, row.failed) == (0.75, 1, 0.5, 1, 1)


def test_a_fingerprint_sees_what_a_function_holds():
    def method(penalty):
        return lambda X, y: Lasso(penalty).fit(X, y).coef_ != 0

    frame = pd.DataFrame({"a": [1.0, 2.0], "b": ["u", "v"]})
    values = [method(0.1), method(0.2), lambda X, y: [], lambda X, y: [1], Lasso(1), Lasso(2)]
    values += [frame, frame.replace("v", "w"), frame.replace(2.0, 3.0), AR1(9, 9), AR1(9, 9, 0.1)]
    values += [kw.GaussianKnockoffs(np.eye(2)), kw.GaussianKnockoffs(2 * np.eye(2))]
    assert len(set(map(fingerprint, values))) == len(values)
    assert fingerprint([method(0.1), frame.copy()]) == fingerprint([values[0], frame])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fdr": 10}, "fdr must lie"),
        ({"fdrr": 0.1}, "option 'fdrr'"),
        ({"statistic": "x"}, "statistic must"),
        ({"signals": 31}, "signals in AR1.* at most 30"),
        ({"amplitude": []}, "amplitude is empty"),
        ({"amplitude": -1}, "amplitude must"),
        ({"family": "auto"}, "family must"),
        ({"methods": {"m": 3}}, "method 'm'"),
        ({"methods": kw.stability_selection, "pfer": 2}, "no method uses"),
        ({"trials": 0}, "trials must"),
    ],
)
def test_mistakes_are_refused_before_any_trial(options, message):
    with pytest.raises(ValueError, match=message):
        run(**options)


def test_the_figure_shows_the_table():
    result = run(amplitude=[6, 3], methods={"a$": {}, "_b": {"fdr": 0.2}}, trials=3)
    figure = result.plot()
    line = figure.axes[0].containers[1].lines[0]
    assert line.get_xdata().tolist() == [3, 6]
    assert line.get_ydata().tolist() == result.table.power[[3, 1]].tolist()
    assert [text.get_text().strip() for text in figure.legends[0].texts] == [r"a\$", "_b"]


def test_a_fingerprint_sees_inside_classes_and_modules():
    def method(private=1, shared=1, helper=lambda self: 1, imported=len):
        class Method:
            k, help = shared, helper

            def __init__(self):
                self._k = private

        module = type(sys)("mine")
        module.pick = imported
        return Method(), lambda X, y: module.pick(X)

    changed = [method(2), method(shared=2), method(helper=lambda self: 2), method(imported=max)]
    assert fingerprint(method()) == fingerprint(method()) not in map(fingerprint, changed)


def test_power_counts_the_candidates_and_functions_get_their_own_labels():
    families = [lambda eta, rng: eta + rng.standard_normal(120), lambda eta, rng: -eta]
    table = run(family=families, amplitude=30, candidates=list(range(10)), trials=3).table
    assert table.power.tolist() == [1, 1]
    assert table.family.is_unique


def test_a_fingerprint_follows_the_source_also_under_a_cache(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setitem(sys.modules, "edited", None)

    def after(body):
        del sys.modules["edited"]
        text = f"from functools import cache\n@cache\ndef k():\n    {body}\n"
        (tmp_path / "edited.py").write_text(text + "def method(X, y):\n    return [k()]\n")
        importlib.invalidate_caches()
        return importlib.import_module("edited").method

    first = fingerprint(after("return 1"))
    assert fingerprint(after("return (1)  # The same.")) == first != fingerprint(after("return 22"))
    # No bytecode enters it, so this digest is the same in every version of Python.
    assert first == "00e246c963625b0aaa802191"
    # Code that still runs as it was before an edit doesn't pass for the edited one.
    stale = after("return 1")
    assert fingerprint(after("return 333")) != fingerprint(stale)
