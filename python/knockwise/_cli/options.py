"""What the commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from .._rules import AGGREGATES
from .._tables import column_named, read_table

seed = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    help="The same seed gives the same result.",
)
threads = click.option("--threads", type=int, help="By default all cores.")


FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
table = click.argument("table", type=FILE)
covariate = click.option(
    "--covariate", multiple=True, help="A column to adjust for, not test. Repeatable."
)
drop = click.option("--drop", multiple=True, help="A column to ignore. Repeatable.")
out = click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a CSV file with a row for each feature.",
)


def error_rates(command: Callable[..., None]) -> Callable[..., None]:
    """The options that choose a rule."""
    each = [
        click.option("--pfer", type=float, help="Expected number of false selections."),
        click.option("--fdr", type=float, help="Expected share of false selections, such as 0.1."),
        click.option(
            "--fwer", type=float, help="Chance of K or more false selections, such as 0.1."
        ),
        click.option("--k", "-k", type=int, default=1, show_default=True, help="The K of --fwer."),
        click.option("--draws", type=int, help="Knockoff draws; 1 gives plain knockoffs."),
        click.option(
            "--threshold", type=float, help="The share of draws that must pick a feature."
        ),
        click.option(
            "--aggregate", type=click.Choice(AGGREGATES), default="e_values", help="For --fdr."
        ),
    ]
    for option in reversed(each):
        command = option(command)
    return command


def check_output(out: Path | None, *inputs: Path | None) -> None:
    """Fails before any work is done."""
    if out is not None and not out.parent.is_dir():
        raise ValueError(f"the folder of {out} doesn't exist")
    if (
        out is not None
        and out.exists()
        and any(out.samefile(path) for path in inputs if path and path.exists())
    ):
        raise ValueError(f"writing {out} would overwrite a file that is read")


def read_data(
    table: Path, target: str, covariate: tuple[str, ...], drop: tuple[str, ...]
) -> dict[str, Any]:
    """X, y and the covariates."""
    frame = read_table(table, target)
    names = list(frame.columns)
    return {
        "X": frame.drop(columns=[column_named(name, names) for name in drop]),
        "y": column_named(target, names),
        "covariates": [column_named(name, names) for name in covariate],
    }


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, MemoryError, ImportError) as error:
        raise click.ClickException(str(error)) from None
