"""The panels that the results' figures are made of."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from .._base.types import Floats, Mask, Positions
from .._data.side_info import Variable
from .figures import COLOURS, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: The features that a figure names.
NAMED = 30
_SELECTED, _OTHER = COLOURS[1], "#8794a3"
_MOST_VARIABLES, _ACROSS = 24, 3
#: More points than this are drawn as an image inside a PDF or an SVG.
_MOST_MARKS = 3000


def height_for(count: int) -> float:
    """Returns the height in inches of a panel that names up to this many features."""
    return max(2.8, 1.2 + 0.17 * min(count, NAMED))


def _colours(selected: Mask) -> list[str]:
    return [_SELECTED if chosen else _OTHER for chosen in selected]


def _name_rows(axes: Axes, labels: Sequence[str], title: str) -> None:
    axes.set_yticks(range(len(labels)), labels, fontsize=8)
    axes.set_ylim(max(len(labels), 1) - 0.3, -0.7)
    axes.set_title(title, loc="left", fontsize=10)


def frequencies(
    axes: Axes,
    names: Sequence[Hashable],
    order: Positions,
    frequency: Floats,
    selected: Mask,
    threshold: float | None,
    unit: str,
) -> None:
    shown = order[:NAMED]
    axes.barh(range(len(shown)), frequency[shown], color=_colours(selected[shown]))
    part = f", first {len(shown)} of {len(names):,}" if len(shown) < len(names) else ""
    title = f"{selected.sum():,} selected (orange){part}"
    _name_rows(axes, [plain(names[j], 48) for j in shown], title)
    axes.set(xlim=(0, 1.02), xlabel=f"Share of {unit} that picked it")
    if threshold is not None:
        axes.axvline(threshold, color="black", linestyle=":", linewidth=1)


def _points(axes: Axes, x: Floats, y: Floats, selected: Mask) -> None:
    size, many = (22 if len(x) < 200 else 7), len(x) > _MOST_MARKS
    for among, colour, own in (~selected, _OTHER, size), (selected, _SELECTED, max(size, 14)):
        axes.scatter(x[among], y[among], own, colour, linewidths=0, rasterized=many)


def statistics(axes: Axes, w: Floats, picked: Mask, title: str) -> None:
    """Draws W, with the threshold where one parts the picked from the others."""
    # A few strong effects would otherwise flatten the rest.
    if (typical := np.abs(w[~picked]).max(initial=0)) and np.abs(w).max() > 12 * typical:
        axes.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(typical)))
    _points(axes, np.arange(len(w), dtype=float), w, picked)
    axes.axhline(0, color="0.8", linewidth=0.8, zorder=0)
    if picked.any() and (cut := w[picked].min()) >= w[~picked].max(initial=0):
        for level in cut, -cut:
            axes.axhline(level, color="black", linestyle=":", linewidth=1)
        title += f", threshold {cut:.3g}"
    axes.set(xlabel="Position", ylabel="W")
    axes.locator_params("x", integer=True)
    axes.set_title(title, loc="left", fontsize=10)


def side_effects(variables: list[Variable], effect: Floats, selected: Mask, label: str) -> Figure:
    """A panel for each variable."""
    shown = variables[:_MOST_VARIABLES]
    across, down = min(len(shown), _ACROSS), -(-len(shown) // _ACROSS)
    figure = new_figure(2 + 2.4 * across, 0.6 + 2.6 * down)
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for unused in panels[len(shown) :]:
        unused.remove()
    for number, (axes, variable) in enumerate(zip(panels, shown, strict=False), 1):
        x = variable.values
        name = f"Side information {number}" if variable.name is None else plain(variable.name)
        if variable.categorical:
            x = x + np.random.default_rng(0).uniform(-0.2, 0.2, len(x))
            if len(variable.levels) <= NAMED:
                labels = [plain(level, 16) for level in variable.levels]
                axes.set_xticks(range(len(labels)), labels, rotation=45, ha="right", fontsize=8)
        elif not np.isfinite(x[~np.isnan(x)]).all() or variable.is_averaged:
            x, name = variable.ranks(), f"{name} (rank)"
        _points(axes, x, effect, selected)
        axes.set_xlabel(name)
    figure.supylabel(label, fontsize=10)
    return figure


def discoveries(
    levels: Floats, most: float, here: tuple[float, int] | None, label: str, unit: str
) -> Figure:
    """Draws how many of the `levels` lie under each level up to `most`."""
    figure, steps = new_figure(6, 3), np.sort(levels[levels <= most])
    axes, counts = figure.subplots(), np.arange(len(steps) + 2).clip(max=len(steps))
    axes.step([0, *steps, most], counts, where="post", color=COLOURS[0])
    if here is not None:
        axes.scatter(*here, 40, _SELECTED, zorder=3, clip_on=False, label="This result")
        axes.legend(frameon=False, loc="lower right")
    axes.set(xlabel=label, ylabel=f"{unit.capitalize()}s selected", xlim=(0, most))
    axes.set_ylim(0, 1.08 * max(len(steps), 1))
    axes.locator_params("y", integer=True)
    return figure


def knockoff_likeness(correlation: Floats) -> Figure:
    figure = new_figure(6, 2.6)
    axes = figure.subplots()
    axes.hist(correlation.clip(-1, 1), np.linspace(-0.2, 1, 49).tolist(), color=COLOURS[0])
    axes.set(xlabel="Correlation of a column with its knockoff", ylabel="Columns")
    axes.locator_params("y", integer=True)
    return figure


def forest(
    labels: Sequence[str],
    figures: Floats,
    steps: Floats,
    ratio: str | None,
    level: float,
    title: str,
) -> Figure:
    """Draws rows of an estimate and its two ends, each for a step of its feature.

    With the name of a `ratio`, they are its logarithms.
    """
    from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

    figure = new_figure(7, 1.5 + 0.22 * len(labels))
    axes, rows, figures = figure.subplots(), np.arange(len(labels)), figures * steps[:, None]
    clear = (figures[:, 1] > 0) | (figures[:, 2] < 0)
    # One vast interval must not squeeze the others, so it runs off the edge.
    sizes = np.abs(figures[np.isfinite(figures)]) if len(labels) else np.ones(1)
    reach = min(max(6 * np.median(sizes), 2 * np.abs(figures[:, 0]).max(initial=0)), sizes.max())
    reach = np.minimum(reach, 50 if ratio else np.inf)
    lower, upper = max(figures.min(initial=0), -reach), min(figures.max(initial=0), reach)
    limits = np.array([lower, upper]) + np.array([-0.04, 0.04]) * (upper - lower or 1)
    figures, nothing = figures.clip(*limits), int(bool(ratio))
    figures, edges = (np.exp(figures), np.exp(limits)) if ratio else (figures, limits)
    for among, colour, verb in (clear, _SELECTED, "leaves out"), (~clear, _OTHER, "includes"):
        if among.any():
            axes.hlines(rows[among], figures[among, 1], figures[among, 2], colour)
            label = f"The interval {verb} {nothing}"
            axes.scatter(figures[among, 0], rows[among], 18, colour, label=label)
    axes.axvline(nothing, color="black", linestyle=":", linewidth=1)
    if ratio:
        axes.set_xscale("log")
        span = limits[1] - limits[0]
        marks = (
            [1, 1.2, 1.5, 2, 3, 5, 7, 8]
            if span < 1.5
            else [1, 2, 3, 5, 7]
            if span < 3
            else [1, 2, 5]
            if span < 6
            else [1]
        )
        axes.xaxis.set_major_locator(LogLocator(subs=marks))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set(
        xlim=edges,
        xlabel=f"{(ratio or 'change in y').capitalize()}, with its {100 * level:g}% interval",
    )
    each = zip(labels, steps, strict=True)
    _name_rows(
        axes, [plain(x, 40) + f" (per {step:g})" * int(step != 1) for x, step in each], title
    )
    if len(labels):
        figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    return figure


def curves(penalties: Floats, panels: dict[str, Floats], best: float | None) -> Figure:
    """Draws values against the penalty. Each column of a panel's values is a line."""
    columns = min(3, len(panels))
    rows = -(-len(panels) // columns)
    figure, order = new_figure(max(6, 3.1 * columns), 1 + 2.3 * rows), np.argsort(penalties)
    for number, (label, values) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set_prop_cycle(color=COLOURS)
        axes.semilogx(penalties[order], values[order], "." if len(order) == 1 else "-")
        axes.set(xlabel="Penalty", ylabel=label)
        axes.tick_params("x", which="minor", labelbottom=False)
        if best is not None:
            axes.axvline(best, color="black", linestyle=":", linewidth=1)
    return figure


def quantiles(pvalues: Floats) -> Figure:
    figure = new_figure(4.5, 3.5)
    axes, expected = figure.subplots(), -np.log10((np.arange(len(pvalues)) + 0.5) / len(pvalues))
    axes.scatter(expected, -np.log10(np.sort(pvalues).clip(1e-300)), 10, COLOURS[0])
    axes.axline((0, 0), slope=1, color="black", linestyle=":", linewidth=1)
    axes.set(xlabel="Expected -log10 p of nulls", ylabel="Observed -log10 p")
    return figure
