"""knockwise infer"""

from pathlib import Path
from typing import Any

import click
import numpy as np

from .._base.text import wrap
from .._lasso.debiased import METHODS, debiased_lasso
from .._lasso.model import FAMILIES
from . import options, outputs
from .options import read_data
from .outputs import Outputs, facts_of


@click.command()
@options.table
@click.option("--target", required=True, help="The column to explain.")
@options.event
@click.option("--family", type=click.Choice(FAMILIES), default="auto", help="The kind of target.")
@click.option("--method", type=click.Choice(METHODS), default="dof", help="The kind of interval.")
@click.option("--level", type=float, default=0.95, show_default=True, help="Of the intervals.")
@click.option("--penalty", type=float, help="The Lasso's. By default it is tuned.")
@click.option("--fwer", type=float, help="Also select features at this FWER, by Holm.")
@click.option("--fdr", type=float, help="Also select features at this FDR.")
@click.option("--procedure", type=click.Choice(["by", "bh"]), help="For --fdr.  [default: by]")
@options.columns
@outputs.options
@options.threads
def infer(
    table: Path,
    level: float,
    fwer: float | None,
    fdr: float | None,
    procedure: str | None,
    **given: Any,
) -> None:
    """Give an interval and a p-value for each coefficient of a regression.

    \b
    Examples:
      knockwise infer table.csv --target Y --plot intervals.pdf
      knockwise infer table.csv --target months --event died --report intervals.html
      knockwise infer table.csv --target Y --method loo --fdr 0.1 --out intervals.csv
    """
    if procedure and fdr is None:
        raise ValueError("--procedure needs --fdr")
    written = Outputs.of(given)
    written.check([table])
    data = read_data(table, given)
    result = debiased_lasso(**data, **given)
    frame, text, result._level = result.to_frame(level), result.summary(40, level), level
    if fwer is not None or fdr is not None:
        selected = result.select(fwer=fwer, fdr=fdr, procedure=procedure)
        pvalues = result.test.pvalues[np.searchsorted(result.test.positions, frame.index)]
        frame = frame.assign(loo_pvalue=pvalues, selected=frame.index.isin(selected))
        rate = f"FWER {fwer:g}" if fdr is None else f"FDR {fdr:g}"
        names = ", ".join(frame.feature[frame.selected].unique()) or "nothing"
        result.notes.append(f"Selected at {rate}, by leave-one-out tests: {names}.")
        text += "\n\n" + wrap(result.notes[-1])
    facts = facts_of(result, "method", "family", "assumption", "penalty", "notes") | {
        "level": level
    }
    written.write(result, lambda: frame, lambda: result.plot(level), facts, text)
