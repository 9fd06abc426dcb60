"""What the commands share."""

import re
from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import click

from .._base.arguments import listing, split_names
from .._io.tables import column_named, read_rows_named, read_table
from .._rules.rules import AGGREGATES
from .._statistics.choice import STATISTICS
from ..bounds import KNOCKOFF_METHODS
from ..knockoffs._gaussian import FixedXKnockoffs, GaussianKnockoffs

seed = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    help="The same seed gives the same result.",
)
threads = click.option("--threads", type=int, help="By default all cores.")


FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)


def together(*each: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Several options as one decorator."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(each), command)


table = click.argument("table", type=FILE)
columns = together(
    click.option("--covariate", multiple=True, help="Columns to adjust for, not test. Repeatable."),
    click.option("--drop", multiple=True, help="Columns to ignore. Repeatable."),
    click.option("--clusters", help="The column of the patient, family or site; or 'none'."),
    click.option("--id", help="The column that names the rows."),
    click.option("--sheet", help="Of a workbook."),
)
event = click.option(
    "--event", help="With survival times as the target: the column of events, or COLUMN=CODE."
)
error_rates = together(
    click.option("--pfer", type=float, help="Expected number of false selections."),
    click.option("--fdr", type=float, help="Expected share of false selections, such as 0.1."),
    click.option("--fwer", type=float, help="Chance of K or more false selections, such as 0.1."),
    click.option("--k", "-k", type=int, default=1, show_default=True, help="The K of --fwer."),
    click.option("--draws", type=int, help="Knockoff draws; 1 gives plain knockoffs."),
    click.option("--threshold", type=float, help="The share of draws that must pick a feature."),
    click.option(
        "--aggregate",
        type=click.Choice(AGGREGATES),
        default="step_up",
        help="The rule for --fdr. That of e_values is proven, and finds less.",
    ),
    click.option(
        "--confirm/--no-confirm",
        default=None,
        help="Keep only what a flexible fit of y needs too. By default unless knockoffs are exact.",
    ),
)
knockoffs = together(
    click.option(
        "--groups",
        metavar="auto|R|FILE",
        help="Test together the features correlated by R or more, or those with one label in FILE.",
    ),
    click.option(
        "--statistic", type=click.Choice(STATISTICS), default="auto", help="The statistic W."
    ),
    click.option(
        "--side-info",
        type=FILE,
        help="A table of what was known beforehand: a row for each feature, with its name.",
    ),
    click.option(
        "--reference",
        metavar="auto|none|COLUMN",
        help="Test counts or shares by their log-ratios to this column.",
    ),
    click.option("--fixed-x", is_flag=True, help="Use fixed-X knockoffs, not Gaussian ones."),
    click.option(
        "--method", type=click.Choice(KNOCKOFF_METHODS), default="maxent", help="How to build them."
    ),
)


def select_options(given: dict[str, Any], features: list[str]) -> dict[str, Any]:
    """Returns the options, with those of `knockoffs` as `select` takes them."""
    chosen = dict(given)
    kind = FixedXKnockoffs if chosen.pop("fixed_x") else GaussianKnockoffs
    chosen["knockoffs"] = kind(method=chosen.pop("method"))
    if chosen["side_info"] is not None:
        chosen["side_info"] = read_rows_named(chosen["side_info"], features)
    if (reference := chosen["reference"]) is not None:
        words = {"auto": "auto", "none": False}
        chosen["reference"] = (
            words[reference.lower()]
            if reference.lower() in words and reference not in features
            else column_named(reference, features)
        )
    if chosen["groups"] is not None:
        chosen["groups"] = _groups(chosen["groups"], features)
    return chosen


def _groups(text: str, features: list[str]) -> Any:
    if text.lower() == "auto" or re.fullmatch(r"\d*\.?\d+", text):
        return "auto" if text.isalpha() else float(text)
    if not Path(text).is_file():
        raise ValueError(f"--groups must be auto, a correlation or a file, not {text!r}")
    table = read_rows_named(Path(text), features)
    if table.shape[1] != 1:
        raise ValueError(f"{text} must have two columns: each feature's name, and its group")
    table.index = [column_named(str(name), features) for name in table.index]
    if not table.index.is_unique:
        raise ValueError(f"{text} repeats {listing(table.index[table.index.duplicated()])}")
    labels = table.iloc[:, 0].dropna().convert_dtypes().astype(str).str.strip()
    return {name: labels.get(name, f"({name})") for name in features}


def read_data(table: Path, given: dict[str, Any]) -> dict[str, Any]:
    """X, y and the covariates. It takes `target`, `event` and those of `columns` out of `given`."""
    target, event = given.pop("target"), given.pop("event", None)
    frame = read_table(table, target, id_column=given.pop("id"), sheet=given.pop("sheet"))
    names = list(frame.columns)
    if event and "=" in event and event.casefold() not in map(str.casefold, names):
        event, code = event.rsplit("=", 1)
        status = frame[event := column_named(event, names)].convert_dtypes().astype("string")
        if not (happened := status.str.casefold() == code.strip().casefold()).any():
            raise ValueError(f"the column {event!r} never holds {code!r}")
        frame[event] = happened.map({True: "event", False: "censored"})
    y = [column_named(name, names) for name in (target, event) if name is not None]
    covariates, dropped = (_columns(given.pop(option), names) for option in ("covariate", "drop"))
    if both := set(dropped) & {*y, *covariates}:
        raise ValueError(f"--drop names {listing(sorted(both))}, which another option uses")
    if (clusters := given.pop("clusters")) is not None:
        known = [*names, *map(str, filter(None, frame.index.names))]
        clusters = False if clusters.lower() == "none" else column_named(clusters, known)
    data = {"X": frame.drop(columns=dropped), "y": y[0] if len(y) == 1 else y or None}
    return data | {"covariates": covariates, "clusters": clusters}


def _columns(given: Sequence[str], names: list[str]) -> list[str]:
    """Returns the columns that are named, singly or with commas between them."""
    return list(dict.fromkeys(column_named(name, names) for name in split_names(given, names)))
