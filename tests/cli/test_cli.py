import html
import json
import re
import shlex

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
    table = expected.to_frame().join(expected.effects()[["estimate", "lower", "upper"]])
    pd.testing.assert_frame_equal(pd.read_csv(out)[list(table)], table.reset_index(drop=True))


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
        (with_cell("inf"), "'g2' of X has an infinite value in row 7"),
        (with_cell("<0.1"), "'<0.1' in row 7"),
        (pd.concat([TABLE, TABLE.agg(["sum"])]).to_csv(index=False), "line 122 of"),
        (pd.concat([TABLE, TABLE.agg(["mean"])]).to_csv(), "sums up the rows"),
    ],
    ids=range(9),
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


@pytest.mark.parametrize("confirm", ["--no-confirm", "--confirm"])
def test_hiv_resistance_positions_are_found_stably(confirm, outside_data, tmp_path):
    found, marked = [], set()
    for seed in 1, 2:
        table, out = outside_data / "hiv" / "PI_LPV.txt", tmp_path / "found.csv"
        assert (
            "(X.10I, X.10I.1)"
            in knockwise(
                "select", table, "--target", "Y", "--seed", seed, "--out", out, confirm
            ).output
        )
        found.append(set(pd.read_csv(out).query("selected").feature))
        positions = {int(re.search(r"\d+", name)[0]) for name in found[-1]}
        assert positions >= {10, 46, 47, 50, 54, 76, 82, 84}
        marked |= set(pd.read_csv(out).query("borderline").feature)
    assert found[0] ^ found[1] <= marked
    overlap = len(found[0] & found[1]) / len(found[0] | found[1])
    assert overlap >= (0.85 if confirm == "--confirm" else 0.9)


def test_workbooks_parquet_and_gzip_give_the_same_result(select, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["a study"]}).to_excel(book, sheet_name="notes")
        TABLE.to_excel(book, sheet_name="data", startrow=3, startcol=2, index=False)
        book.sheets["data"]["C1"] = "Yields, 2019"
    TABLE.to_parquet(tmp_path / "t.parquet")
    TABLE.to_csv(tmp_path / "t.csv.gz")
    for name in "t.xlsx", "t.parquet", "t.csv.gz":
        path = tmp_path / name
        assert knockwise("select", path, "--target", "y").output == select(CLEAN).output
        path.write_bytes(path.read_bytes()[:300])
        assert "damaged" in knockwise("select", path, "--target", "y").output


def test_a_workbook_with_two_tables_needs_a_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        TABLE.to_excel(book, sheet_name="first")
        TABLE[:50].to_excel(book, sheet_name="second")
    command = "select", tmp_path / "t.xlsx", "--target", "Y"
    assert "it has first, second" in knockwise(*command).output
    assert "50 rows" in knockwise(*command, "--sheet", "Second").output


def test_an_id_column_names_the_rows(select):
    named = TABLE.assign(who=[f"{k:03}" for k in range(120)])
    assert select(named.to_csv(), "--id", "who").output == select(CLEAN).output
    assert (
        "in row 005"
        in select(named.mask(named == named.g2[5], np.inf).to_csv(), "--id", "who").output
    )
    assert (
        "119 clusters, by 'who'"
        in select(named.replace("002", "001").to_csv(), "--id", "who").output
    )


def test_survival_groups_and_lists_of_columns(select, tmp_path):
    table = TABLE.assign(Y=np.exp(-DATA.y), died=np.arange(120) % 4 > 0)
    (tmp_path / "groups.csv").write_text("feature;set\nG2;a\ng3;a\ng4;b\n")
    options = "--event", "died", "--covariate", "g0,g1", "--groups", tmp_path / "groups.csv"
    groups = {name: f"({name})" for name in table} | {"g2": "a", "g3": "a", "g4": "b"}
    expected = kw.select(table, ["Y", "died"], covariates=["g0", "g1"], groups=groups, rng=0)
    assert select(table.to_csv(), *options).output == f"{expected}\n"


def test_json_holds_the_guarantee_and_a_command_that_repeats_the_run(select, tmp_path):
    out, page = tmp_path / "found.json", tmp_path / "found.html"
    first = select(CLEAN, "--pfer", 2, "--fixed-x", "--drop", "g1", "--out", out, "--report", page)
    saved = json.loads(out.read_text())
    assert (saved["format"], saved["guarantee"]["level"], len(saved["rows"])) == (1, 2, 7)
    assert [row["feature"] for row in saved["rows"] if row["selected"]] == saved["names"] != []
    assert knockwise(*shlex.split(saved["command"])[1:]).output == first.output
    assert html.escape(saved["command"]) in page.read_text("utf-8")


@pytest.mark.parametrize(
    "options",
    [
        ("--fdr", "ten"),
        ("--nonsense",),
        ("--out", "x.xlsx"),
        ("--report", "x.csv"),
        ("--groups", "x"),
    ],
    ids=str,
)
def test_a_bad_option_gets_one_line(select, options):
    result = select(CLEAN, *options)
    assert result.exit_code > 0
    assert result.output.count("\n") == 1
