"""knockwise simulate"""

from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

from .. import designs
from .._base.arguments import listing
from .._data.repairs import usable_rows
from .._data.response import FAMILIES
from .._lasso.stability import stability_selection
from .._simulation.shapes import SHAPES
from .._simulation.simulate import simulate
from . import options, outputs
from .options import NEW_FILE, read_data, select_options
from .outputs import Outputs, facts_of

_DESIGNS: dict[str, type[designs.Design]] = {
    "ar1": designs.AR1,
    "equicorrelated": designs.Equicorrelated,
    "blocks": designs.Blocks,
    "factors": designs.Factors,
    "genotypes": designs.Genotypes,
}


@click.command("simulate")
@click.option(
    "--design",
    required=True,
    multiple=True,
    metavar="TABLE|NAME",
    help=f"Your own table, or {listing(_DESIGNS)}. Repeatable.",
)
@click.option("--n", "-n", type=int, help="Rows of a named design.  [default: 300]")
@click.option("--p", "-p", type=int, help="Its features.  [default: 100]")
@click.option("--rho", type=float, help="Their correlation.")
@click.option("--target", help="The table's own response, which is left out. It sets the family.")
@options.event
@options.columns
@click.option("--signals", type=int, multiple=True, help="How many to plant. Repeatable.")
@click.option(
    "--amplitude",
    type=float,
    multiple=True,
    default=[3, 5, 8, 12],
    show_default=True,
    help="Their size times sqrt(n). Repeatable.",
)
@click.option("--signs", type=click.Choice(["random", "positive"]), default="random")
@click.option("--family", type=click.Choice(FAMILIES[1:]), multiple=True, help="Repeatable.")
@click.option(
    "--shape",
    type=click.Choice(SHAPES),
    multiple=True,
    help="How the signals act. Repeatable.  [default: linear, and on a table curved too]",
)
@options.error_rates
@options.knockoffs
@click.option("--true-knockoffs", is_flag=True, help="Use a named design's exact knockoffs.")
@click.option(
    "--compare",
    type=click.Choice(["one-draw", "stability"]),
    multiple=True,
    help="Also run plain knockoffs, or stability selection. Repeatable.",
)
@click.option("--trials", default=100, show_default=True, help="Data sets in each setting.")
@click.option(
    "--record",
    type=NEW_FILE,
    help="Keep each trial here, and resume from it.  [default: beside --out, as .trials.jsonl]",
)
@outputs.options
@options.seed
@options.threads
def simulate_command(**given: Any) -> None:
    """Measure power and error rates, with signals planted in your own table or a made-up one.

    The selection options are those of select. A run that was killed goes on when you repeat it.

    \b
    Examples:
      knockwise simulate --design table.csv --target Y --fdr 0.1 --plot power.png
      knockwise simulate --design ar1 -n 200 -p 100 --signals 30 --compare one-draw --out study.csv
    """
    written = Outputs.of(given)
    record = given.pop("record") or (written.out and written.out.with_suffix(".trials.jsonl"))
    written.check([*given["design"], given["side_info"], given["groups"]], [record])
    result = simulate(**_study(given), record=record)
    if not result.table.trials.any():
        raise ValueError(result.notes[0])
    facts = facts_of(result, "seed", "notes")
    written.write(result, result.to_frame, result.plot, facts, str(result))


def _study(given: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `simulate`."""
    names, families = given.pop("design"), given.pop("family")
    size = {name: value for name in ("n", "p", "rho") if (value := given.pop(name)) is not None}
    columns = {
        name: given.pop(name)
        for name in ("target", "event", "covariate", "drop", "id", "sheet", "clusters")
    }
    covariates, clusters, features = None, None, list[str]()
    if all(name.lower() in _DESIGNS for name in names):
        if any(columns.values()):
            raise ValueError("the options that name columns need a table as the design")
        design: Any = [_named(_DESIGNS[name.lower()], size) for name in names]
    elif len(names) > 1 or size:
        raise ValueError("a table must be the only --design, without -n, -p or --rho")
    elif not Path(names[0]).is_file():
        raise ValueError(f"--design must be a file or {listing(_DESIGNS)}, not {names[0]!r}")
    else:
        data = read_data(Path(names[0]), columns)
        X, covariates, clusters = data["X"], data["covariates"], data["clusters"]
        if data["y"] is not None:
            families = families or _family(X[data["y"]])
            X = X.dropna(subset=data["y"]).drop(columns=data["y"])
        design, features = {Path(names[0]).name: X}, list(X.columns)

    study = {name: given.pop(name) for name in ("amplitude", "signs", "trials", "threads")}
    study |= {"signals": given.pop("signals") or None, "rng": given.pop("seed")}
    study["shape"] = given.pop("shape") or None
    compared, exact = given.pop("compare"), given.pop("true_knockoffs")
    if exact and (given["fixed_x"] or given["method"] != "maxent"):
        raise ValueError("--true-knockoffs doesn't go with --fixed-x or --method")
    chosen = select_options(given, features) | {"covariates": covariates, "clusters": clusters}
    chosen |= {"knockoffs": "true"} if exact else {}
    methods: dict[str, Any] = {"select": chosen}
    if "one-draw" in compared:
        # One draw reaches no level under PFER 1.
        least = {} if chosen["fdr"] else {"pfer": max(1, chosen["pfer"] or 1), "fwer": None, "k": 1}
        methods["one draw"] = chosen | least | {"draws": 1, "threshold": None}
    if "stability" in compared:
        own: dict[str, Any] = {"pfer": chosen["pfer"] or 1, "covariates": covariates}
        methods["stability selection"] = partial(stability_selection, **own)
    return study | {"design": design, "family": families or "gaussian", "methods": methods}


def _family(y: Any) -> str:
    return usable_rows(np.zeros((len(y), 1)), y, None, "auto", guess=True).response.kind


def _named(kind: type[designs.Design], size: dict[str, Any]) -> designs.Design:
    if "rho" in size.keys() - {field.name for field in fields(kind)}:
        raise ValueError("--rho has no meaning for genotypes")
    return kind(**{"n": 300, "p": 100} | size)
