"""The pictures of the README, of the page on the idea and of the tutorials, with what those print.

python benches/studies/pictures.py FOLDER

FOLDER holds clinical/pbc.csv, hiv/PI_LPV.txt and panel/chr1.*.
"""

import re
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from report import FIGURES, save

import knockwise as kw
from knockwise._report.figures import COLOURS, new_figure


def idea() -> None:
    X, rng = kw.designs.AR1(400, 80, 0.4).sample(0), np.random.default_rng(1)
    signal = np.arange(80) % 7 == 3
    y = X @ (0.22 * signal) + rng.standard_normal(400)
    W = kw.select(X, y, statistic="lasso", draws=1, rng=2).W[0]
    line, figure = np.sort(-W)[-2] * 1.05, new_figure(8, 3.8)
    axes = figure.subplots()
    for among, colour, label in (signal, COLOURS[1], "Signals"), (~signal, "#8794a3", "Nulls"):
        axes.bar(np.flatnonzero(among), W[among], color=colour, label=label)
    notes = {
        line: "The features above\nthis line are selected",
        -line: "The losses below it\ncount the false ones",
    }
    for height, text in notes.items():
        axes.axhline(height, color="black", linestyle=":", linewidth=1)
        axes.text(1.01, height, text, transform=axes.get_yaxis_transform(), va="center")
    axes.set(xlabel="Feature", ylabel="W: its lead over its knockoff", xticks=[])
    axes.legend(frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
    save(figure, "idea")


def run(page: str) -> dict[str, Any]:
    """Runs a page's examples, and returns their variables."""
    text, names = (FIGURES.parent / page).read_text("utf-8"), dict[str, Any]()
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)), names)
    return names


if __name__ == "__main__":
    idea()
    files = list(Path(sys.argv[1]).resolve().glob("*/*"))
    with TemporaryDirectory() as folder, chdir(folder):
        for path in {path.name: path for path in files}.values():
            Path(path.name).symlink_to(path)
        save(run("tutorial-clinical.md")["result"].plot("effects"), "tutorial-clinical")
        save(run("tutorial-omics.md")["informed"].plot("side_info"), "tutorial-omics")
        save(run("tutorial-gwas.md")["result"].plot(), "tutorial-gwas")
