"""What the commands share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

import click

from .._knockoffs import FixedXKnockoffs, GaussianKnockoffs
from .._rules import AGGREGATES
from .._select import STATISTICS
from .._tables import column_named, read_rows_named, read_table
from ..bounds import KNOCKOFF_METHODS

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
table = click.argument("table", type=FILE)
covariate = click.option(
    "--covariate", multiple=True, help="A column to adjust for, not test. Repeatable."
)
drop = click.option("--drop", multiple=True, help="A column to ignore. Repeatable.")
out = click.option(
    "--out",
    type=NEW_FILE,
    help="Write a CSV file with a row for each feature.",
)
plot = click.option("--plot", type=NEW_FILE, help="Draw the result, as .png, .pdf or .svg.")


def together(*each: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Several options as one decorator."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(each), command)


error_rates = together(
    click.option("--pfer", type=float, help="Expected number of false selections."),
    click.option("--fdr", type=float, help="Expected share of false selections, such as 0.1."),
    click.option("--fwer", type=float, help="Chance of K or more false selections, such as 0.1."),
    click.option("--k", "-k", type=int, default=1, show_default=True, help="The K of --fwer."),
    click.option("--draws", type=int, help="Knockoff draws; 1 gives plain knockoffs."),
    click.option("--threshold", type=float, help="The share of draws that must pick a feature."),
    click.option(
        "--aggregate", type=click.Choice(AGGREGATES), default="e_values", help="For --fdr."
    ),
)
knockoffs = together(
    click.option(
        "--statistic", type=click.Choice(STATISTICS), default="auto", help="The statistic W."
    ),
    click.option(
        "--side-info",
        type=FILE,
        help="A table of what was known beforehand: a row for each feature, with its name.",
    ),
    click.option("--fixed-x", is_flag=True, help="Use fixed-X knockoffs, not Gaussian ones."),
    click.option(
        "--method", type=click.Choice(KNOCKOFF_METHODS), default="maxent", help="How to build them."
    ),
)


def select_options(given: dict[str, Any], features: list[str]) -> dict[str, Any]:
    """With those of `knockoffs` as `select` takes them."""
    chosen = dict(given)
    kind = FixedXKnockoffs if chosen.pop("fixed_x") else GaussianKnockoffs
    chosen["knockoffs"] = kind(method=chosen.pop("method"))
    if chosen["side_info"] is not None:
        chosen["side_info"] = read_rows_named(chosen["side_info"], features)
    return chosen


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Fails before any work is done."""
    written = [path for path in outputs if path is not None]
    if len({path.resolve() for path in written}) < len(written):
        raise ValueError("the outputs must name different files")
    for out in written:
        if not out.parent.is_dir():
            raise ValueError(f"the folder of {out} doesn't exist")
        if out.exists() and any(out.samefile(path) for path in inputs if path and path.exists()):
            raise ValueError(f"writing {out} would overwrite a file that is read")


def read_data(
    table: Path, target: str | None, covariate: tuple[str, ...], drop: tuple[str, ...]
) -> dict[str, Any]:
    """X, y and the covariates."""
    frame = read_table(table, target)
    names = list(frame.columns)
    return {
        "X": frame.drop(columns=[column_named(name, names) for name in drop]),
        "y": target and column_named(target, names),
        "covariates": [column_named(name, names) for name in covariate],
    }


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, MemoryError, ImportError) as error:
        raise click.ClickException(str(error)) from None
