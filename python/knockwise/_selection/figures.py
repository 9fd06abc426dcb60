"""The figures of a `Selection`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from .._base.types import Positions
from .._report import panels
from .._report.figures import new_figure
from .findings import Findings
from .views import headline, ranking, term_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

KINDS = ("effects", "frequency", "W", "levels", "side_info", "knockoffs")


def for_page(result: Findings) -> Iterator[tuple[str, str, Figure]]:
    if result._effects:
        caption = "The selected features' effects. A line that reaches the edge goes on beyond it."
        caption += " A group is shown by its clearest member." * result._grouped
        yield "Effects", caption, plot(result, "effects")
    caption = (
        "How often the knockoff draws picked each. A dotted line marks the share that selects."
    )
    yield "Evidence", caption, plot(result, "frequency")
    caption = "How many would be selected at each level, from these draws. The dot is this result."
    yield "Evidence", caption, plot(result, "levels")
    if result._evidence.side:
        caption = "What the side information was found to say. Selected features are orange."
        yield "Evidence", caption, plot(result, "side_info")
    caption = (
        "One draw's statistics. W is positive where a feature beat its knockoff, and a null's W is "
        "as often negative."
    )
    yield "Knockoff diagnostics", caption, plot(result, "W")
    if (likeness := result._evidence.assumptions.likeness) is not None:
        caption = (
            f"The median is {np.median(likeness):.2f}, and the largest {likeness.max():.2f}. "
            "Near 1, a feature can hardly beat its knockoff. Groups restore the power."
        )
        yield "Knockoff diagnostics", caption, plot(result, "knockoffs")


def plot(result: Findings, kind: str | None) -> Figure:
    evidence = result._evidence
    tested = np.unique(evidence.group[evidence.testable])
    match kind:
        case "effects":
            return _forest(result)
        case "levels":
            return _levels(result)
        case "side_info":
            if evidence.prior is None or not evidence.side:
                raise ValueError("this selection has no side information to draw")
            prior, selected = evidence.prior[tested], result._kept[tested]
            return panels.side_effects(evidence.side, prior, selected, "Learnt chance of a signal")
        case "knockoffs":
            if evidence.assumptions.likeness is None:
                raise ValueError("these knockoffs have no diagnostics to draw")
            return panels.knockoff_likeness(evidence.assumptions.likeness)
    drawn = {"frequency": [_frequencies], "W": [_statistics]}.get(kind or "")
    drawn = drawn or [_frequencies, _statistics]
    figure = new_figure(3.5 + 3 * len(drawn), panels.height_for(0 if kind == "W" else len(tested)))
    for panel, axes in zip(drawn, figure.subplots(1, len(drawn), squeeze=False)[0], strict=True):
        panel(result, axes)
    figure.suptitle(headline(result), fontsize=11)
    return figure


def _leading(result: Findings, features: Positions) -> Positions:
    """Returns the first of these features in each group, from the strongest group down."""
    ranked = ranking(result, features)
    return ranked[np.sort(np.unique(result._evidence.group[ranked], return_index=True)[1])]


def _group_label(result: Findings, member: int) -> str:
    """Returns the user's label for its group, or else its name and how many others there are."""
    evidence = result._evidence
    group = evidence.group[member]
    size = int(np.sum(evidence.testable[evidence.group == group]))
    if evidence.labels and size > 1:
        return f"{evidence.labels[group]!s:.28} ({size} features)"
    return (
        f"{evidence.names[member]!s:.28} and {size - 1} more"
        if size > 1
        else str(evidence.names[member])
    )


def _frequencies(result: Findings, axes: Axes) -> None:
    leading = _leading(result, np.flatnonzero(result._evidence.testable))
    groups = result._evidence.group[leading]
    names = [_group_label(result, j) if k < panels.NAMED else "" for k, j in enumerate(leading)]
    names = [
        f"{x} (not confirmed)" if lost else x
        for x, lost in zip(names, result._unconfirmed[groups], strict=True)
    ]
    figures = result.frequency[groups], result._kept[groups], result.threshold
    panels.frequencies(axes, names, np.arange(len(groups)), *figures, "draws")


def _statistics(result: Findings, axes: Axes) -> None:
    picked = result._picks[0]
    panels.statistics(axes, result.W[0], picked, f"Draw 1 of {result.draws} picked {picked.sum()}")
    axes.set_xlabel(f"{result._unit.capitalize()}, in the order of the columns")


def _forest(result: Findings) -> Figure:
    """A group is shown by its member with the clearest effect."""
    effects, evidence = result._required_effects(), result._evidence
    table = effects.table(result._chosen, 0.95).assign(step=effects.steps(result._chosen))
    table = table.assign(
        term=term_names(table), feature=np.searchsorted(evidence.positions, table.index)
    ).dropna(subset="estimate")
    table = table.assign(
        group=evidence.group[table.feature],
        clarity=table.estimate.abs() / (table.upper - table.lower),
    )
    clearest = table.sort_values("clarity", ascending=False).drop_duplicates("group").feature
    shown = _leading(result, clearest.to_numpy())
    rows = table.set_index("feature").loc[shown][: 2 * panels.NAMED]
    labels, sizes = [], np.bincount(evidence.group)
    for j, term in zip(rows.index, rows.term, strict=True):
        group, name = evidence.group[j], f"{evidence.names[j]}{': ' * bool(term)}{term}"
        if sizes[group] > 1:
            name += (
                f" in {evidence.labels[group]}" if evidence.labels else f", one of {sizes[group]}"
            )
        labels.append(name + " (log)" * (j in effects.terms.feature[effects.terms.logged]))
    title = headline(result) + f", first {rows.index.nunique()}" * (
        rows.index.nunique() < len(shown)
    )
    figures = rows[["estimate", "lower", "upper"]].to_numpy()
    return panels.forest(labels, figures, rows.step.to_numpy(), effects.ratio, 0.95, title)


def _levels(result: Findings) -> Figure:
    guarantee = result.guarantee
    by_fdr = guarantee.rate == "FDR"
    levels, most = (result.q_values, 0.5) if by_fdr else (result.pfer_levels, 5)
    label = "FDR" if by_fdr else "PFER (under 1, also the FWER)"
    plain = guarantee.rate in ("FDR", "PFER", "FWER")
    here = (guarantee.level, int(result._kept.sum())) if plain else None
    most = max(most, guarantee.level * 1.2)
    return panels.discoveries(
        levels, min(most, 0.99) if by_fdr else most, here, label, result._unit
    )
