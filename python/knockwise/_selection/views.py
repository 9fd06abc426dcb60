"""A `Selection` as text and as a page."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

import numpy as np

from .._base.arguments import listing
from .._base.text import counted, interval_text, shortened, wrap
from .._base.types import Mask, Positions
from .._report.page import Content
from .._report.references import cited
from .findings import Findings
from .methods import methods
from .reasons import why_empty

if TYPE_CHECKING:
    import pandas as pd


def headline(result: Findings) -> str:
    evidence, guarantee = result._evidence, result.guarantee
    count = f"{len(result.names)} of {evidence.testable.sum()} features"
    if result._kept.sum() < len(result.names):
        count += f" in {counted(int(result._kept.sum()), 'group')}"
    return f"Selected {count} at {guarantee.rate} {guarantee.level:g}"


def run(result: Findings) -> str:
    evidence = result._evidence
    text = f"{evidence.rows} rows, {evidence.response}, "
    text += f"{counted(result.draws, 'draw')}, seed {result.seed}."
    if result.threshold is not None and result.draws > 1:
        text += f" Winning {result.threshold:.0%} of them selects."
    return f"{text} {evidence.direction}".strip()


def ranking(result: Findings, features: Positions) -> Positions:
    """Returns the features from the strongest down, with a group's members together."""
    group, strength = result._evidence.group[features], result.W.mean(axis=0)
    keys = -strength[group], result.pfer_levels[group], -result.frequency[group]
    return features[np.lexsort((group, *keys, ~result._chosen[features]))]


def term_names(table: pd.DataFrame) -> list[str]:
    """Returns what each row of a table of effects compares, beyond its feature's name."""
    levels = (
        (table.level + " vs " + table.reference).fillna("")
        if table.level.any()
        else [""] * len(table)
    )
    outcomes = (f"for {x}" for x in table.outcome) if "outcome" in table else [""] * len(table)
    return [f"{a} {b}".strip() for a, b in zip(levels, outcomes, strict=True)]


def _rows(result: Findings) -> tuple[list[str], list[list[str]]]:
    """Returns the titles of the printed table, and a row for each selected feature or level."""
    evidence, effects = result._evidence, result._effects
    sizes, rows = np.bincount(evidence.group), []
    titles = ["feature", "effect", "frequency", "q-value", *(["group"] * result._grouped)]
    estimates: dict[int, list[tuple[str, str]]] = {}
    sums, logged = dict[Hashable, float](), set[int]()
    if effects:
        titles.insert(2, f"{effects.ratio or 'change in y'} (95% interval)")
        table = effects.table(result._chosen, 0.95)
        sums, logged = table.estimate.to_dict(), {*effects.terms.feature[effects.terms.logged]}
        figures = table[["estimate", "lower", "upper"]].to_numpy()
        for place, name, own in zip(table.index, term_names(table), figures, strict=True):
            text = interval_text(own[0], own[1], own[2], bool(effects.ratio))
            estimates.setdefault(place, []).append((name, text))
    for j in ranking(result, np.flatnonzero(result._chosen)):
        g, sign = evidence.group[j], "-.+"[int(evidence.signs[j]) + 1]
        label = evidence.labels[g] if evidence.labels else g if sizes[g] > 1 else ""
        terms, name = estimates.get(evidence.positions[j], []), shortened(evidence.names[j], 80)
        # Within a group, the fit of all the columns may share an effect out in another way.
        sign = "." if evidence.signs[j] * sums.get(evidence.positions[j], 0) < 0 else sign
        name += " (log)" * (j in logged)
        cells = [text * (not term) for term, text in terms[:1]]
        cells += [f"{result.frequency[g]:.2f}", f"{result.q_values[g]:.3f}", shortened(label, 40)]
        rows.append([name, sign, *cells][: len(titles)])
        empty = [""] * (len(titles) - 3)
        rows += [[f"  {shortened(term, 60)}", "", text, *empty] for term, text in terms if term]
    return titles, rows


def _on_effects(result: Findings) -> list[str]:
    """Returns how the effects were estimated, or why they weren't."""
    if not result.names or (lazy := result._evidence.effects) is None:
        return []
    return [found if isinstance(found := lazy(), str) else found.method]


def remarks(result: Findings, named: Callable[[Mask], str] | None = None) -> list[str]:
    """Returns what a reader should know of this list. `named` lists the marked groups."""
    named = named or (lambda groups: listing(result._names(groups), 12))
    kept, found = result._kept, []
    if (false := result._false_at_most(0.9, kept)) < kept.sum():
        found.append(
            f"With 90% confidence, at most {false} of these {kept.sum()} {result._unit}s are false."
        )
    if result.draws > 1 and (result._borderline & ~result._unconfirmed).any():
        moves = {
            "drop": result._borderline & kept,
            "add": result._borderline & ~kept & ~result._unconfirmed,
        }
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
        features = [k for k, row in enumerate(rows) if row[1]]
        shown = [
            titles,
            *rows[: features[most] if most is not None and most < len(features) else None],
        ]
        widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
        aligns = [
            "^" if x == "effect" else ">" if x in ("frequency", "q-value") else "<" for x in titles
        ]
        lines = [
            "".join(f"  {x:{a}{w}}" for x, a, w in zip(row, aligns, widths, strict=True)).rstrip()
            for row in shown
        ]
        if most is not None and len(features) > most:
            lines.append(f"  ... and {len(features) - most} more: see .names or .to_frame()")
    else:
        lines = [wrap(f"Nothing was selected. {why_empty(result)}")]
    blocks = [
        f"{headline(result)}.\n{wrap(run(result))}",
        "\n".join(lines),
        "\n".join(map(wrap, remarks(result))),
        "".join(wrap(f"Effects: {text}") for text in _on_effects(result)),
        wrap(f"Guarantee: {result.guarantee}"),
        "\n".join(wrap(f"Note: {note}") for note in result.notes),
    ]
    return "\n\n".join(filter(None, blocks))


def paper(result: Findings) -> dict[str, list[str]]:
    return cited(" ".join([methods(result, result.notes), *_on_effects(result)]))


def content(result: Findings) -> Content:
    import pandas as pd

    titles, rows = _rows(result)
    table = pd.DataFrame(rows, columns=[title[0].upper() + title[1:] for title in titles])
    if result._effects:
        features = table.Feature.where(table.Effect != "").ffill()
        table["Feature"] = features.where(
            table.Effect != "", features + ":" + table.Feature.str[1:]
        )
        table = table.drop(columns="Effect")
    lead = [run(result), *([] if rows else [f"Nothing was selected. {why_empty(result)}"])]
    sections = {"Effects": _on_effects(result), "Remarks": remarks(result)}
    sections |= {"Guarantee": [str(result.guarantee)], "Notes": result.notes}
    return Content(headline(result), lead, table, sections, paper(result))
