import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from problems import regression

import knockwise as kw
from knockwise._cli import main

DATA = regression(120, 8, 4)
TABLE = pd.DataFrame(DATA.X).add_prefix("g").assign(Y=DATA.y).round(4)
CLEAN = TABLE.to_csv(index=False)


def knockwise(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def select(tmp_path):
    def run(text, *options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return knockwise("select", path, "--target", "Y", *options)

    return run


def test_the_demo_finds_most_signals():
    output = knockwise("demo").output
    found, false = (int(re.search(rf"{word} +(\d+)", output)[1]) for word in ("Found", "False"))
    assert found >= 30
    assert false <= 2


def test_the_command_gives_the_library_s_result(select, tmp_path):
    out = tmp_path / "found.csv"
    result = select(
        CLEAN, "--pfer", 2, "--covariate", "G0", "--drop", "g1", "--seed", 4, "--out", out
    )
    expected = kw.select(TABLE.drop(columns="g1"), "Y", pfer=2, covariates="g0", rng=4)
    assert result.output == f"{expected}\n"
    pd.testing.assert_frame_equal(pd.read_csv(out), expected.to_frame().reset_index(drop=True))


@pytest.mark.parametrize(
    "text",
    [
        TABLE.to_csv(index=False, sep="\t"),
        TABLE.to_csv(index=False, sep=";", decimal=","),
        TABLE.to_string(index=False),
        TABLE.to_csv(),
        TABLE.to_csv(sep=" ", index_label=False),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Yield, Y, by plot\n\n" + CLEAN,
        CLEAN.replace("\n", "\n,,,,,,,,\n\n", 3),
        CLEAN.replace(",", ", "),
        CLEAN.replace("Y", "y"),
    ],
    ids=range(10),
)
def test_a_table_as_people_save_it_gives_the_same_result(select, text):
    assert select(text).output == select(CLEAN).output


def with_cell(value):
    table = TABLE.astype(object)
    table.loc[5, "g2"] = value
    return table.to_csv(index=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no table"),
        (CLEAN.replace("Y", "Z"), "no column 'Y'"),
        (CLEAN.replace("g1", "g0"), "more than one column named g0"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN + "1," * 12 + "1\n", "line 122"),
        (with_cell(""), "'g2' of X has a missing value (NaN) in row 7"),
        (with_cell("<0.1"), "'<0.1' in row 7"),
    ],
    ids=range(7),
)
def test_a_bad_table_gets_one_line_and_writes_nothing(select, tmp_path, text, message):
    result = select(text, "--out", tmp_path / "found.csv")
    assert result.exit_code == 1
    assert message in result.output
    assert result.output.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]


def test_the_table_is_never_overwritten(select, tmp_path):
    assert "overwrite" in select(CLEAN, "--out", tmp_path / "table.csv").output
    assert (tmp_path / "table.csv").read_text() == CLEAN


def test_a_name_like_a_formula_stays_text(select, tmp_path):
    select(CLEAN.replace("g0", "=1+1"), "--out", tmp_path / "found.csv")
    assert pd.read_csv(tmp_path / "found.csv").feature[0] == "'=1+1"


def test_hiv_resistance_positions_are_found_stably(outside_data, tmp_path):
    found = []
    for seed in 1, 2:
        table, out = outside_data / "hiv" / "PI_LPV.txt", tmp_path / "found.csv"
        assert (
            "(X.10I, X.10I.1)"
            in knockwise("select", table, "--target", "Y", "--seed", seed, "--out", out).output
        )
        found.append(set(pd.read_csv(out).query("selected").feature))
        positions = {int(re.search(r"\d+", name)[0]) for name in found[-1]}
        assert positions >= {10, 46, 47, 50, 54, 76, 82, 84}
    assert np.divide(len(found[0] & found[1]), len(found[0] | found[1])) >= 0.9
