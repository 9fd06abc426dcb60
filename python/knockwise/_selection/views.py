"""A `Selection` as text, as a page and as figures."""

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from .._base.text import counted, wrap
from .._base.types import Positions
from .._report import panels
from .._report.figures import new_figure
from .._report.page import Content
from .findings import Findings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

KINDS = ("frequency", "W", "side_info", "knockoffs")


def headline(result: Findings) -> str:
    evidence, guarantee = result._evidence, result.guarantee
    count = f"{len(result.names)} of {evidence.testable.sum()} features"
    if result._grouped and result.names:
        count += f" in {len(set(evidence.group[result._chosen]))} groups"
    return f"Selected {count} at {guarantee.rate} {guarantee.level:g}"


def run(result: Findings) -> str:
    evidence = result._evidence
    text = f"{evidence.rows} rows, {evidence.response}, "
    text += f"{counted(result.draws, 'draw')}, seed {result.seed}."
    if result.threshold is not None and result.draws > 1:
        text += f" A frequency of {result.threshold:.2f} selects."
    return f"{text} {evidence.direction}".strip()


def _ranking(result: Findings, features: Positions) -> Positions:
    """Returns the features from the strongest down, with a group's members together."""
    group, strength = result._evidence.group[features], result.W.mean(axis=0)
    keys = group, -strength[group], -result.frequency[group], ~result._chosen[features]
    return features[np.lexsort(keys)]


def _rows(result: Findings) -> list[tuple[str, str, str, str, str]]:
    """Returns each selected feature's name, effect, frequency, mean W and group."""
    evidence, strength = result._evidence, result.W.mean(axis=0)
    sizes, rows = np.bincount(evidence.group), []
    for j in _ranking(result, np.flatnonzero(result._chosen)):
        g, sign = evidence.group[j], "-.+"[int(evidence.signs[j]) + 1]
        label = evidence.labels[g] if evidence.labels else g if sizes[g] > 1 else ""
        figures = f"{result.frequency[g]:.2f}", f"{strength[g]:.3f}"
        rows.append((str(evidence.names[j]), sign, *figures, str(label) if result._grouped else ""))
    return rows


def summary(result: Findings, most: int | None) -> str:
    if rows := _rows(result):
        width = max(len(row[0]) for row in [("feature",), *rows[:most]])
        titles = "feature", "effect", "frequency", "mean W", "group" if result._grouped else ""
        lines = [
            f"  {name:<{width}}  {sign:^6}  {frequency:>9}  {w:>6}  {group}".rstrip()
            for name, sign, frequency, w, group in [titles, *rows[:most]]
        ]
        if more := len(rows) + 1 - len(lines):
            lines.append(f"  ... and {more} more: see .names or .to_frame()")
    else:
        lines = [wrap(f"Nothing was selected. {result.reason}")]
    blocks = [
        f"{headline(result)}.\n{wrap(run(result))}",
        "\n".join(lines),
        wrap(f"Guarantee: {result.guarantee}"),
        "\n".join(wrap(f"Note: {note}") for note in result.notes),
    ]
    return "\n\n".join(filter(None, blocks))


def content(result: Findings) -> Content:
    import pandas as pd

    titles = ["Feature", "Effect", "Frequency", "Mean W", "Group"]
    table = pd.DataFrame(_rows(result), columns=titles).iloc[:, : 5 if result._grouped else 4]
    lead = [run(result), *([] if result.names else [f"Nothing was selected. {result.reason}"])]
    sections = {"Guarantee": [str(result.guarantee)], "Notes": result.notes}
    return Content(headline(result), lead, table, sections)


def figures(result: Findings) -> Iterator[tuple[str, str, Figure]]:
    caption = (
        "Left: how often the knockoff draws picked each feature. Right: one draw's statistics. "
        "W is positive where a feature beat its knockoff, and a null's W is as often negative."
    )
    yield "Evidence", caption, plot(result, None)
    if result._evidence.side:
        caption = "What the side information was found to say. Selected features are orange."
        yield "Evidence", caption, plot(result, "side_info")
    if (likeness := result._evidence.assumptions.likeness) is not None:
        caption = (
            f"The median is {np.median(likeness):.2f}, and the largest {likeness.max():.2f}. "
            "Near 1, a feature can hardly beat its knockoff. Groups restore the power."
        )
        yield "Knockoff diagnostics", caption, plot(result, "knockoffs")


def plot(result: Findings, kind: str | None) -> Figure:
    evidence = result._evidence
    if kind == "side_info":
        if evidence.prior is None or not evidence.side:
            raise ValueError("this selection has no side information to draw")
        tested = np.unique(evidence.group[evidence.testable])
        selected = np.isin(tested, evidence.group[result._chosen])
        prior = evidence.prior[tested]
        return panels.side_effects(evidence.side, prior, selected, "Learnt chance of a signal")
    if kind == "knockoffs":
        if evidence.assumptions.likeness is None:
            raise ValueError("these knockoffs have no diagnostics to draw")
        return panels.knockoff_likeness(evidence.assumptions.likeness)
    drawn = {"frequency": [_frequencies], "W": [_statistics]}.get(kind or "")
    drawn = drawn or [_frequencies, _statistics]
    height = panels.height_for(0 if kind == "W" else int(evidence.testable.sum()))
    figure = new_figure(2.5 + 3.5 * len(drawn), height)
    for panel, axes in zip(drawn, figure.subplots(1, len(drawn), squeeze=False)[0], strict=True):
        panel(result, axes)
    figure.suptitle(headline(result), fontsize=11)
    return figure


def _frequencies(result: Findings, axes: Axes) -> None:
    evidence = result._evidence
    tested = np.flatnonzero(evidence.testable)
    names: list[Hashable] = [evidence.names[j] for j in tested]
    order = np.searchsorted(tested, _ranking(result, tested))
    frequency, chosen = result.frequency[evidence.group[tested]], result._chosen[tested]
    panels.frequencies(axes, names, order, frequency, chosen, result.threshold, "draws")


def _statistics(result: Findings, axes: Axes) -> None:
    picked = np.isin(range(result.W.shape[1]), result._rule.picks(result._evidence.ranked[0]))
    panels.statistics(axes, result.W[0], picked, f"Draw 1 of {result.draws} picked {picked.sum()}")
