"""The manual's examples run, each page from top to bottom."""

import inspect
import re
import shlex
import shutil
from annotationlib import Format
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from cohorts import write_cohort
from problems import regression

import knockwise as kw
from knockwise._cli import main

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = regression()
    table = pd.DataFrame(data.X).add_prefix("x").rename(columns={"x0": "age"})
    table.assign(Y=data.y, id=np.arange(300)).to_csv("table.csv", index=False)
    known = {"feature": table.columns, "pvalue": np.linspace(0.001, 1, 30)}
    pd.DataFrame(known).to_csv("earlier.csv", index=False)
    study = write_cohort(tmp_path / "cohort")
    study.people.to_csv("traits.tsv", sep="\t", index=False)
    study.scan().to_csv("scan.tsv", sep="\t", index=False)
    study.earlier.to_csv("earlier.tsv.gz", sep="\t", index=False)


def test_the_overview_and_the_reference_name_all_that_is_public():
    overview, reference = (
        (ROOT / "docs" / x).read_text("utf-8") for x in ("api.md", "reference.md")
    )
    assert [name for name in kw.__all__ if f"`{name}" not in overview] == []
    assert sorted(re.findall(r"::: knockwise\.(\w+)", reference)) == sorted(kw.__all__)


def test_each_public_parameter_is_in_its_docstring():
    public = [getattr(kw, name) for name in kw.__all__]
    public += [getattr(x, name) for x in public if inspect.ismodule(x) for name in x.__all__]
    # Nobody makes a result, but its methods are public.
    callables = [x for x in public if inspect.isfunction(x) or hasattr(x, "get_params")]
    for owner in filter(inspect.isclass, public):
        own = (x for name, x in inspect.getmembers(owner, callable) if name[0] != "_")
        callables += [
            x for x in own if (getattr(x, "__module__", "") or "").startswith("knockwise")
        ]
    absent = {
        f"{x.__qualname__}({name})"
        for x in callables
        for name in inspect.signature(x, annotation_format=Format.STRING).parameters
        if name != "self" and not re.search(rf"\b{name}\b", inspect.getdoc(x) or "")
    }
    assert absent == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.usefixtures("example_files")
def test_examples_run_and_links_lead_somewhere(page, request):
    if page.name.startswith("tutorial"):
        data = request.getfixturevalue("outside_data")
        for path in data / "clinical/pbc.csv", data / "hiv/PI_LPV.txt", *data.glob("panel/chr1.*"):
            shutil.copy(path, ".")
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {})
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("knockwise "):
            result = CliRunner().invoke(main, shlex.split(line, comments=True)[1:])
            assert result.exit_code == 0, result.output
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
