"""knockwise select"""

from pathlib import Path
from typing import Any

import click

from .._data.response import FAMILIES
from .._selection.select import select
from . import options, outputs
from .options import read_data, select_options
from .outputs import Outputs, facts_of


@click.command("select")
@options.table
@click.option("--target", required=True, help="The column to explain.")
@options.event
@click.option("--family", type=click.Choice(FAMILIES), default="auto", help="The kind of target.")
@options.columns
@options.error_rates
@options.knockoffs
@outputs.options
@options.seed
@options.threads
def select_command(table: Path, seed: int, **given: Any) -> None:
    """Select the columns of TABLE that the target depends on.

    TABLE is delimited text with a header, an Excel workbook, or Parquet. The target holds amounts,
    counts, classes or survival times. The default error rate is --pfer 1.

    \b
    Examples:
      knockwise select table.csv --target Y --report found.html
      knockwise select table.xlsx --target Y --id patient --covariate age,sex --out found.csv
      knockwise select table.csv --target months --event died --groups auto --plot found.pdf
      knockwise select table.csv --target Y --fdr 0.1 --side-info earlier_study.csv
    """
    written = Outputs.of(given)
    written.check([table, given["side_info"], given["groups"]])
    data = read_data(table, given)
    result = select(**data, **select_options(given, list(data["X"].columns)), rng=seed)
    facts = facts_of(result, "names", "guarantee", "reason", "family", "draws", "seed", "notes")
    facts |= facts_of(result, "borderline", "unconfirmed", "leads")
    facts["false_at_most"] = result.false_at_most()
    written.write(result, result.to_frame, result.plot, facts, result.summary(None))
