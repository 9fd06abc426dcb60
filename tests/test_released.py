"""Files that version 0.1.0 wrote still open whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import knockwise as kw
from knockwise._cli import main

RELEASED = Path(__file__).parent / "released"


def test_a_haplotype_model():
    model = kw.HaplotypeModel.load(RELEASED / "haplotype-model.npz")
    assert (model.ploidy, model.estimated, model.alleles) == (2, True, list("ACGTAC"))
    assert model.names == [f"rs{j}" for j in range(6)]
    with np.load(RELEASED / "haplotype-model.npz") as saved:
        assert all(np.array_equal(getattr(model, x), saved[x]) for x in ("r", "alpha", "theta"))
    X = kw.designs.Genotypes(80, 6).sample(0)
    assert model.log_likelihood(X) == pytest.approx(-439.58785)


def test_a_record_opens_but_is_not_continued_by_another_method(tmp_path):
    path = shutil.copy(RELEASED / "simulation.jsonl", tmp_path)
    with pytest.raises(ValueError, match="whose results differ"):
        kw.simulate(kw.designs.AR1(60, 8), signals=2, amplitude=5, trials=5, rng=1, record=path)
    assert Path(path).read_bytes() == (RELEASED / "simulation.jsonl").read_bytes()
    study = kw.Simulation.load(path)
    row = study.table.iloc[0]
    assert (study.seed, row.trials, row.power, row.selected, row.stability) == (1, 3, 1, 2, 1)
    assert (row.design, row.rate, row.level) == ("AR1(n=60, p=8, rho=0.5)", "PFER", 1)


def test_json_output_keeps_every_field(tmp_path):
    old = json.loads((RELEASED / "selection.json").read_text())
    table = np.random.default_rng(0).standard_normal((80, 5))
    np.savetxt(tmp_path / "t.csv", table, delimiter=",", header="a,b,c,d,Y", comments="")
    command = f"select {tmp_path}/t.csv --target Y --fdr 0.5 --out {tmp_path}/new.json"
    assert CliRunner().invoke(main, [*command.split(), "--aggregate", "e_values"]).exit_code == 0
    new = json.loads((tmp_path / "new.json").read_text())
    assert new["format"] == old["format"]
    assert old.keys() <= new.keys()
    assert old["guarantee"].keys() <= new["guarantee"].keys()
    assert all(type(new["rows"][0][key]) is type(value) for key, value in old["rows"][0].items())
