"""knockwise infer"""

from pathlib import Path
from typing import Any

import click

from .._debiased import METHODS, debiased_lasso
from .._tables import write_table
from .._text import wrap
from . import options
from .options import check_outputs, one_line_errors, read_data


@click.command()
@options.table
@click.option("--target", required=True, help="The continuous column to explain.")
@click.option("--method", type=click.Choice(METHODS), default="dof", help="The kind of interval.")
@click.option("--level", type=float, default=0.95, show_default=True, help="Of the intervals.")
@click.option("--penalty", type=float, help="The Lasso's. By default it is tuned.")
@click.option("--fwer", type=float, help="Also select features at this FWER, by Holm.")
@click.option("--fdr", type=float, help="Also select features at this FDR.")
@click.option("--procedure", type=click.Choice(["by", "bh"]), help="For --fdr.  [default: by]")
@options.covariate
@options.drop
@options.out
@options.threads
def infer(
    table: Path,
    target: str,
    level: float,
    fwer: float | None,
    fdr: float | None,
    procedure: str | None,
    covariate: tuple[str, ...],
    drop: tuple[str, ...],
    out: Path | None,
    **settings: Any,
) -> None:
    """Give an interval and a p-value for each coefficient of a linear model.

    \b
    Examples:
      knockwise infer table.csv --target Y
      knockwise infer table.csv --target Y --method loo --fdr 0.1 --out intervals.csv
    """
    with one_line_errors():
        if procedure and fdr is None:
            raise ValueError("--procedure needs --fdr")
        check_outputs([out], [table])
        result = debiased_lasso(**read_data(table, target, covariate, drop), **settings)
        frame, text = result.to_frame(level), result.summary(40, level)
        if fwer is not None or fdr is not None:
            selected = result.select(fwer=fwer, fdr=fdr, procedure=procedure)
            frame = frame.assign(
                loo_pvalue=result.test.pvalues, selected=frame.index.isin(selected)
            )
            rate = f"FWER {fwer:g}" if fdr is None else f"FDR {fdr:g}"
            names = ", ".join(frame.feature[frame.selected]) or "nothing"
            text += "\n\n" + wrap(f"Selected at {rate}, by leave-one-out tests: {names}.")
        if out is not None:
            write_table(frame, out)
    click.echo(text)
