"""knockwise select"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .._data.response import FAMILIES
from .._io.results import check_table, records, write_table
from .._selection.result import Selection
from .._selection.select import select
from . import options, outputs
from .options import read_data, select_options
from .outputs import Outputs, facts_of

if TYPE_CHECKING:
    import pandas as pd


@click.command("select")
@options.table
@click.option("--target", required=True, help="The column to explain.")
@options.event
@click.option("--family", type=click.Choice(FAMILIES), default="auto", help="The kind of target.")
@options.columns
@options.error_rates
@options.knockoffs
@outputs.options
@click.option("--effects", type=options.NEW_FILE, help="Write the effects, a row for each level.")
@options.seed
@options.threads
def select_command(table: Path, seed: int, effects: Path | None, **given: Any) -> None:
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
    written.check([table, given["side_info"], given["groups"]], [effects])
    if effects:
        check_table(effects)
    data = read_data(table, given)
    result = select(**data, **select_options(given, list(data["X"].columns)), rng=seed)
    facts = facts_of(result, "names", "guarantee", "reason", "family", "draws", "seed", "notes")
    facts |= facts_of(result, "borderline", "unconfirmed", "leads")
    facts["false_at_most"] = result.false_at_most()
    sizes = result.effects() if result._effects else None
    if sizes is not None:
        facts |= {"effects": records(sizes), "effects_method": sizes.attrs["method"]}

    def write_effects(path: Path) -> None:
        each = result.effects()
        write_table(each, path, {"method": each.attrs["method"]})

    text, frame = result.summary(None), partial(_with_effects, result, sizes)
    written.write(result, frame, result.plot, facts, text, {effects: write_effects})


def _with_effects(result: Selection, sizes: pd.DataFrame | None) -> pd.DataFrame:
    """Returns a row for each feature, with the effect of each selected one that has only one."""
    frame, names = result.to_frame(), ["level", "reference", "estimate", "lower", "upper"]
    names += ["ratio", "ratio_lower", "ratio_upper"]
    if sizes is None:
        return frame.reindex(columns=[*frame, *names])
    return frame.join(sizes.loc[~sizes.index.duplicated(keep=False), names])
