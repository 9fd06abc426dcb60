"""knockwise select"""

from pathlib import Path
from typing import Any

import click

from .._response import FAMILIES
from .._select import select
from .._tables import write_table
from . import options
from .options import check_outputs, one_line_errors, read_data, select_options


@click.command("select")
@options.table
@click.option("--target", required=True, help="The column to explain: continuous, or two classes.")
@options.error_rates
@click.option("--family", type=click.Choice(FAMILIES), default="auto", help="The kind of target.")
@options.knockoffs
@options.covariate
@options.drop
@options.out
@options.seed
@options.threads
def select_command(
    table: Path,
    target: str,
    covariate: tuple[str, ...],
    drop: tuple[str, ...],
    out: Path | None,
    seed: int,
    **settings: Any,
) -> None:
    """Select the columns of TABLE that the target depends on.

    TABLE is text with a header, separated by commas, semicolons, tabs or spaces. The default
    error rate is --pfer 1.

    \b
    Examples:
      knockwise select table.csv --target Y
      knockwise select table.csv --target Y --fdr 0.1 --covariate age --out found.csv
      knockwise select table.csv --target Y --fdr 0.1 --side-info earlier_study.csv
    """
    with one_line_errors():
        check_outputs([out], [table, settings["side_info"]])
        data = read_data(table, target, covariate, drop)
        result = select(**data, **select_options(settings, list(data["X"].columns)), rng=seed)
        if out is not None:
            write_table(result.to_frame(), out)
    click.echo(result.summary(None))
