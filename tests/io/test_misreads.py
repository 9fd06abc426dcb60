"""Tables, names and outputs as users have them give the clean result, or a clear error."""

import gzip
import os
import signal
import stat
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LassoCV
from sklearn.model_selection import KFold

import knockwise as kw
from knockwise._base import memory
from knockwise._cli import main

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.standard_normal((150, 8)).round(3)).add_prefix("g")
TABLE["Y"] = (TABLE.g0 + TABLE.g1 + RNG.standard_normal(150)).round(3)
TIMES, EVENTS = np.exp(-TABLE.Y), 1 * (RNG.random(150) < 0.7)
X = TABLE.drop(columns="Y")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("table.csv", index=False)
    return lambda *more: CliRunner().invoke(main, ["select", "table.csv", "--target", "Y", *more])


def same(first, second):
    return np.array_equal(first.W, second.W)


@pytest.mark.parametrize("name", ["Censorship", "isCensored", "STILL_ALIVE", "eventFree", "cens"])
def test_a_column_that_may_mark_the_censored_is_refused(name):
    with pytest.raises(ValueError, match=name):
        kw.select(X.assign(time=TIMES, **{name: EVENTS}), ["time", name])


@pytest.mark.parametrize(
    "labels", [("DiseaseFree", "Recurred"), ("censored", "uncensored"), ("0:LIVING", "1:DECEASED")]
)
def test_labels_of_events_are_read_the_right_way_round(labels):
    expected = kw.select(X, (TIMES, EVENTS), rng=0)
    assert same(kw.select(X, (TIMES, np.array(labels)[EVENTS]), rng=0), expected)


def test_impossible_survival_data_are_refused():
    with pytest.raises(ValueError, match="negative, such as -9"):
        kw.select(X, (TIMES.mask(TIMES.index == 3, -9), EVENTS))
    with pytest.raises(ValueError, match="two for survival"):
        kw.select(X.assign(start=0, time=TIMES, event=EVENTS), ["start", "time", "event"])


@pytest.mark.parametrize("separator", ",;\t| ")
def test_a_short_row_is_refused_by_its_line(separator, tmp_path):
    lines = TABLE.to_csv(sep=separator, index=False).splitlines()
    lines[70] = lines[70].partition(separator)[2]
    (tmp_path / "table.txt").write_text("\n".join(lines))
    with pytest.raises(ValueError, match="too few values in line 71"):
        kw.read_table(tmp_path / "table.txt", "Y")


def test_line_breaks_in_quoted_cells_are_spaces_and_keep_the_line_numbers(tmp_path):
    table = TABLE.rename(columns={"g0": 'dose\r\n("mg")'}).assign(remark="5' tall")
    table.loc[4, "remark"] = "seen\ntwice"
    table.to_csv(tmp_path / "table.csv", index=False)
    found = kw.read_table(tmp_path / "table.csv", "Y")
    assert (found.columns[0], found.remark.iloc[4]) == ('dose ("mg")', "seen twice")
    assert np.array_equal(found.Y, TABLE.Y)
    assert found.index[[0, -1]].tolist() == [3, 153]


@pytest.mark.parametrize("suffix", ["gz", "zst", "zip", "bz2", "xz"])
def test_compressed_tables_are_read_or_called_damaged(suffix, tmp_path):
    path = tmp_path / f"table.csv.{suffix}"
    if suffix == "zst":
        from compression import zstd

        path.write_bytes(zstd.compress(TABLE.to_csv(index=False).encode()))
    else:
        TABLE.to_csv(path, index=False)
    assert np.array_equal(kw.read_table(path), TABLE)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ValueError, match="is damaged"):
        kw.read_table(path)


def test_spellings_of_a_level_are_one_but_genotypes_are_not():
    towns = np.resize(["Zürich", "New York", "Hull"], 150).astype(object)
    typed = towns.copy()
    typed[:6] = ["Zu\u0308rich", "new  york", "HULL ", "ZÜRICH", "New\u00a0York", "hull"]
    expected = kw.select(TABLE.assign(town=towns), "Y", rng=0)
    for column in typed, pd.Categorical(typed):
        assert same(kw.select(TABLE.assign(town=column), "Y", rng=0), expected)
    calls = np.resize(["AA", "Aa", "aa"], 150)
    assert "snp" in kw.select(X.assign(snp=calls), TABLE.Y + 3 * (calls == "Aa"), rng=0).names


@pytest.mark.parametrize(("name", "first"), [("year", 1871), ("t", 1871), ("day", 1)])
def test_a_sorted_measure_is_no_identifier(name, first):
    table = TABLE.assign(**{name: first + np.arange(150)}, Y=TABLE.Y + np.arange(150) / 20)
    assert name in kw.select(table, "Y", rng=0).names


def test_features_named_like_missing_values_are_found_in_side_files(run):
    TABLE.rename(columns={"g0": "NA", "g1": "null"}).to_csv("table.csv", index=False)
    names = ["NA", "null", *X.columns[2:]]
    pd.DataFrame({"name": names, "set": np.arange(8) // 2}).to_csv("sets.csv", index=False)
    assert "no row" not in run("--side-info", "sets.csv").output
    assert "2 of 8 features in 1 group " in run("--groups", "sets.csv", "--fwer", "0.1").output


def test_names_may_come_in_a_list_with_commas_or_from_polars():
    expected = kw.select(TABLE, "Y", covariates=["g6", "g7"], candidates=["g0", "g2"], rng=0)
    for own, tested in ("g6, g7", "g0,g2"), (("g6", "g7"), pl.Series(["g0", "g2"])):
        assert same(kw.select(TABLE, ["Y"], covariates=own, candidates=tested, rng=0), expected)
    assert kw.KnockoffSelector(covariates="g6,g7").fit(X, TABLE.Y).support_[6:].all()


def test_nested_options_reach_every_model():
    assert kw.KnockoffSelector().set_params(knockoffs__method="mvr").knockoffs.method == "mvr"
    model = kw.HaplotypeModel(np.full(3, 0.1), np.full((3, 2), 0.5), np.full((3, 2), 0.3))
    selector = kw.KnockoffSelector(knockoffs=kw.HMMKnockoffs())
    assert selector.set_params(knockoffs__model=model).knockoffs.model is model


def test_a_shuffled_splitter_is_seeded_and_left_unchanged():
    estimator = LassoCV(cv=KFold(3, shuffle=True))
    assert same(*(kw.select(TABLE, "Y", statistic=estimator, draws=2, rng=0) for _ in range(2)))
    assert estimator.cv.random_state is None


@pytest.mark.parametrize("entry", [kw.select, kw.stability_selection, kw.lasso_path])
def test_more_covariates_than_rows_are_refused(entry):
    with pytest.raises(ValueError, match="covariates leave nothing of 20 rows"):
        entry(X[:20], TABLE.Y[:20] > 0, covariates=RNG.standard_normal((20, 25)))


def test_one_enormous_count_hides_no_signal():
    counts = RNG.poisson(np.exp(1 + X.g0))
    counts[0] = 2e9
    found = kw.select(X, counts, family="poisson", fwer=0.1, rng=0)
    assert (found.names, len(found.notes)) == (["g0"], 1)


def test_an_output_keeps_its_link_and_its_mode(run, tmp_path):
    (kept := tmp_path / "kept.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(kept)
    assert run("--out", "link.csv").exit_code == 0
    assert link.is_symlink()
    assert (stat.S_IMODE(kept.stat().st_mode), kept.read_text()[:7]) == (0o600, "feature")


def test_an_unwritable_output_fails_before_the_work(run, tmp_path):
    (tmp_path / "found.csv").symlink_to(tmp_path / "absent" / "found.csv")
    result = run("--out", "found.csv")
    assert result.output == "Error: can't write found.csv: No such file or directory\n"


def test_a_failed_write_loses_neither_the_summary_nor_the_other_files(run, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", full)
    result = run("--out", "found.csv", "--plot", "found.png")
    assert result.output.startswith("Selected ")
    assert result.output.endswith("Error: can't write found.csv: No space left on device\n")
    assert {path.name for path in tmp_path.iterdir()} == {"table.csv", "found.png"}


def test_foreign_and_endless_names_break_no_output(run):
    TABLE.rename(columns={"g0": "年齢", "g1": "x" * 3000}).to_csv("table.csv", index=False)
    line = "-W error -m knockwise select table.csv --target Y --plot a.png --report a.html"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, *line.split()], env=environment, capture_output=True)
    assert (done.returncode, rb"\u5e74" in done.stdout) == (0, True)
    assert max(map(len, done.stdout.splitlines())) < 200


def test_jobs_beyond_a_containers_memory_are_refused(tmp_path, monkeypatch):
    (tmp_path / "limit").write_text("200000000\n")
    monkeypatch.setattr(memory, "_CGROUP_LIMITS", [tmp_path / "absent", tmp_path / "limit"])
    with pytest.raises(MemoryError, match="20,000 draws of 500 features"):
        kw.select(RNG.standard_normal((30, 500)), RNG.standard_normal(30), draws=20_000)
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(b"a,Y\n" + b"1,2\n" * 10**7, 1))
    with pytest.raises(MemoryError, match="reading the first 32 MB"):
        kw.read_table(tmp_path / "table.csv.gz")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_a_cap_on_the_address_space_gives_a_refusal():
    line = f"ulimit -v 3000000; {sys.executable} -m knockwise simulate --design ar1 -n 9000 -p 9000"
    done = subprocess.run(
        f"{line} --threads 1 --trials 1", shell=True, capture_output=True, text=True
    )
    assert "this machine allows" in done.stdout + done.stderr


def test_a_million_columns_are_refused(tmp_path):
    (tmp_path / "wide.csv").write_text(f"{','.join(map(str, range(10**6)))},Y\n" * 2)
    with pytest.raises(ValueError, match="at most 250,000 columns"):
        kw.read_table(tmp_path / "wide.csv", "Y")


def test_a_record_that_is_cut_at_its_headers_end_is_continued(tmp_path):
    options = {"amplitude": 3, "trials": 2, "rng": 0, "threads": 1, "record": tmp_path / "run"}
    expected = kw.simulate(kw.designs.AR1(30, 4), **options).table
    (tmp_path / "run").write_bytes((tmp_path / "run").read_bytes().partition(b"\n")[0])
    kw.simulate(kw.designs.AR1(30, 4), **options)
    assert kw.Simulation.load(tmp_path / "run").table.equals(expected)


@pytest.mark.parametrize("victim", ["worker", "command"])
def test_a_killed_simulation_leaves_no_workers_and_no_traceback(victim, tmp_path):
    line = "-m knockwise simulate --design ar1 --amplitude 4 --trials 99999 --threads 2 --out a.csv"
    command = psutil.Popen([sys.executable, *line.split()], cwd=tmp_path, stderr=subprocess.PIPE)
    record = tmp_path / "a.trials.jsonl"
    while command.poll() is None and (not record.exists() or record.read_text().count("\n") < 60):
        time.sleep(0.1)
    workers = [own for own in command.children() if "popen_loky" in " ".join(own.cmdline())]
    (workers[0] if victim == "worker" else command).send_signal(signal.SIGTERM)
    said = command.communicate(timeout=60)[1].decode()
    assert "Traceback" not in said
    assert victim == "command" or said.startswith("Error: a worker process died")
    left = psutil.wait_procs(workers, 2)[1]
    assert all(own.status() == psutil.STATUS_ZOMBIE for own in left)
