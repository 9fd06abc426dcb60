"""The figure of a simulation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .._base.arguments import choice
from .._report.figures import COLOURS, new_figure, plain
from .tally import AXES, METRICS, metric_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_TITLES = {"fdr": "FDR", "pfer": "PFER", "fwer": "FWER", "kfwer": "k-FWER"}
_MAX_ROWS = 40


def draw(table: pd.DataFrame, varying: list[str], x: str | None, metrics: Sequence[str]) -> Figure:
    """A row of panels for each combination of the other settings, and a line for each method."""
    along = x or (varying or ["method"])[-1]
    choice("x", along, [*AXES, "n", "p", "effect", "method"])
    metrics = [choice("a metric", name, METRICS) for name in metrics or ["power"]]
    if along in ("n", "p"):
        table = table.assign(design=table.design.str.replace(rf"\b{along}=\d+", along, regex=True))
    others = [name for name in varying if name != along.replace("effect", "amplitude")]
    rows = [rows for _, rows in table.groupby(others, sort=False)] if others else [table]
    if len(rows) > _MAX_ROWS:
        raise ValueError(f"a figure holds at most {_MAX_ROWS} rows of panels, not {len(rows)}")
    methods, places = list(table.method.unique()), list(table[along].unique())
    numeric = table[along].dtype.kind in "iuf"
    figure = new_figure(max(5, 3.1 * len(metrics)), 0.7 + 2.5 * len(rows))
    parts = figure.subfigures(len(rows), squeeze=False)[:, 0]
    for part, own in zip(parts, rows, strict=True):
        if others:
            part.suptitle(plain(", ".join(f"{o} {own[o].iloc[0]}" for o in others)), fontsize=10)
        panels = part.subplots(1, len(metrics), squeeze=False)[0]
        for axes, metric in zip(panels, metrics, strict=True):
            for k, method in enumerate(methods):
                line = own[own.method == method]
                line = line.sort_values(along) if numeric else line
                at = line[along] if numeric else line[along].map(places.index) + 0.04 * k
                colour = COLOURS[k % len(COLOURS)]
                style = "os^Dv"[k % 5] + ("-" if numeric else "")
                errors = 1.96 * np.nan_to_num(line[f"{metric}_se"])
                axes.errorbar(at, line[metric], errors, fmt=style, color=colour, markersize=4)
                for level in line.level[line.rate.map(metric_of) == metric].unique():
                    axes.axhline(level, color="0.3", linestyle=":", linewidth=1)
            if not numeric:
                labels = [plain(place) for place in places]
                axes.set_xticks(range(len(places)), labels, rotation=25, ha="right", fontsize=8)
            title = _TITLES.get(metric, metric.replace("_", " ").capitalize())
            if numeric:
                axes.set_xlabel(along.capitalize() if along[1:] else along)
            axes.set_ylabel(title)
            if "coverage" not in metric:
                axes.set_ylim(bottom=0)
    handles, names = panels[0].containers, list(map(plain, methods))
    figure.legend(handles, names, loc="outside lower center", ncols=4, frameon=False)
    return figure
