"""A `Selection` as text, as a page and as figures."""

from collections.abc import Callable, Hashable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from .._base.arguments import listing
from .._base.text import counted, shortened, wrap
from .._base.types import Mask, Positions
from .._report import panels
from .._report.figures import new_figure
from .._report.page import Content
from .findings import Findings
from .reasons import why_empty

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

KINDS = ("frequency", "W", "side_info", "knockoffs")


def headline(result: Findings) -> str:
    evidence, guarantee = result._evidence, result.guarantee
    count = f"{len(result.names)} of {evidence.testable.sum()} features"
    if result._grouped and result.names:
        count += f" in {counted(int(result._kept.sum()), 'group')}"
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
    keys = -strength[group], result.pfer_levels[group], -result.frequency[group]
    return features[np.lexsort((group, *keys, ~result._chosen[features]))]


def _rows(result: Findings) -> tuple[list[str], list[list[str]]]:
    """Returns the titles of the printed table, and a row for each selected feature."""
    evidence, strength = result._evidence, result.W.mean(axis=0)
    sizes, rows = np.bincount(evidence.group), []
    titles = ["feature", "effect", "frequency", "mean W", "q-value"]
    titles += ["group"] if result._grouped else []
    for j in _ranking(result, np.flatnonzero(result._chosen)):
        g, sign = evidence.group[j], "-.+"[int(evidence.signs[j]) + 1]
        label = evidence.labels[g] if evidence.labels else g if sizes[g] > 1 else ""
        figures = f"{result.frequency[g]:.2f}", f"{strength[g]:.3f}", f"{result.q_values[g]:.3f}"
        rows.append([shortened(evidence.names[j], 80), sign, *figures, str(label)][: len(titles)])
    return titles, rows


def remarks(result: Findings, named: Callable[[Mask], str] | None = None) -> list[str]:
    """Returns what a reader should know of this list. `named` lists the marked groups."""
    named = named or (lambda groups: listing(result._names(groups), 12))
    kept, found = result._kept, []
    if (false := result._false_at_most(0.9, kept)) < kept.sum():
        found.append(
            f"With 90% confidence, at most {false} of these {kept.sum()} {result._unit}s are false."
        )
    if result.draws > 1 and result._borderline.any():
        moves = {"drop": result._borderline & kept, "add": result._borderline & ~kept}
        each = (f"{verb} {named(groups)}" for verb, groups in moves.items() if groups.any())
        found.append(f"Borderline: another seed could {'; or '.join(each)}.")
    if result._unconfirmed.any():
        found.append(
            f"Not confirmed: {named(result._unconfirmed)}. Each beat its knockoffs, but y is "
            "fitted about as well without it. It may only follow the effects of others, or rest on "
            "a few rows."
        )
    if (leads := result._leads).any():
        found.append(
            f"Leads, with no guarantee: {named(leads)}. y seems to depend on each through a curve "
            "or a product, which a linear statistic misses."
        )
    return found


def summary(result: Findings, most: int | None) -> str:
    titles, rows = _rows(result)
    if rows:
        width = max(len(row[0]) for row in [titles, *rows[:most]])
        lines = [
            f"  {name:<{width}}  {sign:^6}  {share:>9}  {w:>7}  {q:>7}  {''.join(group)}".rstrip()
            for name, sign, share, w, q, *group in [titles, *rows[:most]]
        ]
        if more := len(rows) + 1 - len(lines):
            lines.append(f"  ... and {more} more: see .names or .to_frame()")
    else:
        lines = [wrap(f"Nothing was selected. {why_empty(result)}")]
    blocks = [
        f"{headline(result)}.\n{wrap(run(result))}",
        "\n".join(lines),
        "\n".join(map(wrap, remarks(result))),
        wrap(f"Guarantee: {result.guarantee}"),
        "\n".join(wrap(f"Note: {note}") for note in result.notes),
    ]
    return "\n\n".join(filter(None, blocks))


def content(result: Findings) -> Content:
    import pandas as pd

    titles, rows = _rows(result)
    table = pd.DataFrame(rows, columns=[title[0].upper() + title[1:] for title in titles])
    lead = [run(result), *([] if rows else [f"Nothing was selected. {why_empty(result)}"])]
    sections = {"Remarks": remarks(result), "Guarantee": [str(result.guarantee)]}
    return Content(headline(result), lead, table, sections | {"Notes": result.notes})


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
    picked = result._picks[0]
    panels.statistics(axes, result.W[0], picked, f"Draw 1 of {result.draws} picked {picked.sum()}")
