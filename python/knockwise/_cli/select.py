"""knockwise select"""

from pathlib import Path
from typing import Any

import click

from .._knockoffs import FixedXKnockoffs, GaussianKnockoffs
from .._response import FAMILIES
from .._select import STATISTICS, select
from .._tables import read_rows_named, write_table
from ..bounds import KNOCKOFF_METHODS
from . import options
from .options import FILE, check_output, one_line_errors, read_data


@click.command("select")
@options.table
@click.option("--target", required=True, help="The column to explain: continuous, or two classes.")
@options.error_rates
@click.option("--family", type=click.Choice(FAMILIES), default="auto", help="The kind of target.")
@click.option("--statistic", type=click.Choice(STATISTICS), default="auto", help="The statistic W.")
@click.option(
    "--side-info",
    type=FILE,
    help="A table of what was known beforehand: a row for each feature, with its name.",
)
@options.covariate
@options.drop
@click.option("--fixed-x", is_flag=True, help="Use fixed-X knockoffs, not Gaussian ones.")
@click.option(
    "--method", type=click.Choice(KNOCKOFF_METHODS), default="maxent", help="How to build them."
)
@options.out
@options.seed
@options.threads
def select_command(
    table: Path,
    target: str,
    covariate: tuple[str, ...],
    drop: tuple[str, ...],
    fixed_x: bool,
    method: str,
    side_info: Path | None,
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
        check_output(out, table, side_info)
        data = read_data(table, target, covariate, drop)
        result = select(
            **data,
            side_info=side_info and read_rows_named(side_info, list(data["X"].columns)),
            knockoffs=(FixedXKnockoffs if fixed_x else GaussianKnockoffs)(method=method),
            rng=seed,
            **settings,
        )
        if out is not None:
            write_table(result.to_frame(), out)
    click.echo(result.summary(None))
