"""The command line."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import numpy as np

from ._arguments import listing
from ._debiased import METHODS, debiased_lasso
from ._knockoffs import FixedXKnockoffs, GaussianKnockoffs
from ._response import FAMILIES
from ._rules import AGGREGATES
from ._select import STATISTICS, select
from ._synthetic import autoregressive_regression
from ._tables import column_named, read_rows_named, read_table, write_table
from ._text import wrap
from .bounds import KNOCKOFF_METHODS

_seed = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    help="The same seed gives the same result.",
)
_threads = click.option("--threads", type=int, help="By default all cores.")


_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_table = click.argument("table", type=_FILE)
_covariate = click.option(
    "--covariate", multiple=True, help="A column to adjust for, not test. Repeatable."
)
_drop = click.option("--drop", multiple=True, help="A column to ignore. Repeatable.")
_out = click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a CSV file with a row for each feature.",
)


def _check_output(out: Path | None, *inputs: Path | None) -> None:
    """Fails before any work is done."""
    if out is not None and not out.parent.is_dir():
        raise ValueError(f"the folder of --out, {out.parent}, doesn't exist")
    if out is not None and out.exists() and any(out.samefile(path) for path in inputs if path):
        raise ValueError("--out would overwrite a table that is read")


def _read(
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
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, MemoryError) as error:
        raise click.ClickException(str(error)) from None


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="knockwise")
def main() -> None:
    """Find which features really matter, with a stated error rate."""


@main.command()
@_seed
@_threads
def demo(seed: int, threads: int | None) -> None:
    """Select from 1,000 simulated features, and compare with the truth."""
    click.echo("Simulating 2,000 rows of 1,000 correlated features, of which 60 affect y.\n")
    data = autoregressive_regression(2000, 1000, 0.5, 60, 4.5, rng=seed)
    start = time.perf_counter()
    with _one_line_errors():
        result = select(data.X, data.y, rng=seed, threads=threads)
    seconds = time.perf_counter() - start
    click.echo(f"{result.summary(10)}\n")
    truth = {
        "Found": np.intersect1d(result.selected, data.signals),
        "Missed": np.setdiff1d(data.signals, result.selected),
        "False": np.setdiff1d(result.selected, data.signals),
    }
    click.echo("Against the 60 true signals:")
    for label, found in truth.items():
        click.echo(f"  {label:<6} {len(found):>3}  {listing(f'x{j}' for j in found)}".rstrip())
    click.echo(f"Time: {seconds:.2f} s for the covariance estimate and {result.draws} draws.")


@main.command("select")
@_table
@click.option("--target", required=True, help="The column to explain: continuous, or two classes.")
@click.option("--pfer", type=float, help="Expected number of false selections.  [default: 1]")
@click.option("--fdr", type=float, help="Expected share of false selections, such as 0.1.")
@click.option("--fwer", type=float, help="Chance of K or more false selections, such as 0.1.")
@click.option("--k", "-k", type=int, default=1, show_default=True, help="The K of --fwer.")
@click.option("--draws", type=int, help="Knockoff draws; 1 gives plain knockoffs.")
@click.option("--threshold", type=float, help="The share of draws that must pick a feature.")
@click.option("--aggregate", type=click.Choice(AGGREGATES), default="e_values", help="For --fdr.")
@click.option("--family", type=click.Choice(FAMILIES), default="auto", help="The kind of target.")
@click.option("--statistic", type=click.Choice(STATISTICS), default="auto", help="The statistic W.")
@click.option(
    "--side-info",
    type=_FILE,
    help="A table of what was known beforehand: a row for each feature, with its name.",
)
@_covariate
@_drop
@click.option("--fixed-x", is_flag=True, help="Use fixed-X knockoffs, not Gaussian ones.")
@click.option(
    "--method", type=click.Choice(KNOCKOFF_METHODS), default="maxent", help="How to build them."
)
@_out
@_seed
@_threads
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
    **options: Any,
) -> None:
    """Select the columns of TABLE that the target depends on.

    TABLE is text with a header, separated by commas, semicolons, tabs or spaces.

    \b
    Examples:
      knockwise select table.csv --target Y
      knockwise select table.csv --target Y --fdr 0.1 --covariate age --out found.csv
      knockwise select table.csv --target Y --fdr 0.1 --side-info earlier_study.csv
    """
    with _one_line_errors():
        _check_output(out, table, side_info)
        data = _read(table, target, covariate, drop)
        result = select(
            **data,
            side_info=side_info and read_rows_named(side_info, list(data["X"].columns)),
            knockoffs=(FixedXKnockoffs if fixed_x else GaussianKnockoffs)(method=method),
            rng=seed,
            **options,
        )
        if out is not None:
            write_table(result.to_frame(), out)
    click.echo(result.summary(None))


@main.command()
@_table
@click.option("--target", required=True, help="The continuous column to explain.")
@click.option("--method", type=click.Choice(METHODS), default="dof", help="The kind of interval.")
@click.option("--level", type=float, default=0.95, show_default=True, help="Of the intervals.")
@click.option("--penalty", type=float, help="The Lasso's. By default it is tuned.")
@click.option("--fwer", type=float, help="Also select features at this FWER, by Holm.")
@click.option("--fdr", type=float, help="Also select features at this FDR.")
@click.option("--procedure", type=click.Choice(["by", "bh"]), help="For --fdr.  [default: by]")
@_covariate
@_drop
@_out
@_threads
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
    **options: Any,
) -> None:
    """Give an interval and a p-value for each coefficient of a linear model.

    \b
    Examples:
      knockwise infer table.csv --target Y
      knockwise infer table.csv --target Y --method loo --fdr 0.1 --out intervals.csv
    """
    with _one_line_errors():
        if procedure and fdr is None:
            raise ValueError("--procedure needs --fdr")
        _check_output(out, table)
        result = debiased_lasso(**_read(table, target, covariate, drop), **options)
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
