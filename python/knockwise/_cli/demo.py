"""knockwise demo"""

import time

import click
import numpy as np

from .._base.arguments import listing
from .._selection.select import select
from .._simulation.synthetic import autoregressive_regression
from . import options


@click.command()
@options.seed
@options.threads
def demo(seed: int, threads: int | None) -> None:
    """Select from 1,000 simulated features, and compare with the truth."""
    click.echo("Simulating 2,000 rows of 1,000 correlated features, of which 60 affect y.\n")
    data = autoregressive_regression(2000, 1000, 0.5, 60, 4.5, rng=seed)
    start = time.perf_counter()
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
