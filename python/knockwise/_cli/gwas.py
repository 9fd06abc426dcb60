"""knockwise gwas, and knockwise gwas-summary"""

from pathlib import Path
from typing import Any

import click

from .._data.response import FAMILIES
from .._gwas.gwas import gwas
from .._gwas.loci import Loci
from .._gwas.summary import gwas_summary
from . import options, outputs
from .options import FILE, NEW_FILE, together
from .outputs import Outputs, facts_of

_shared = together(
    click.option(
        "--resolution",
        type=float,
        multiple=True,
        default=[0.02],
        show_default=True,
        help="Groups as a share of the SNPs. Repeatable.",
    ),
    options.error_rates,
    click.option(
        "--candidates", type=FILE, help="SNP names; or summary statistics, with the next."
    ),
    click.option("--p-threshold", type=float, help="Candidates have a p-value under this."),
    click.option("--region", help="Test only this, such as 7 or 7:80000000-95000000."),
    click.option("--side-info", type=FILE, multiple=True, help="Summary statistics. Repeatable."),
    click.option(
        "--column",
        multiple=True,
        metavar="ROLE=HEADER",
        help="Names an unusual column of summary statistics, as in p=PVAL. Repeatable.",
    ),
    click.option(
        "--autosomes", type=int, help="The species' number. By default the genotypes tell."
    ),
    click.option(
        "--maf", default=0.01, show_default=True, help="The least minor allele frequency."
    ),
    click.option("--max-missing", default=0.05, show_default=True, help="Of a SNP's calls."),
    outputs.options,
    click.option("--bed", type=NEW_FILE, help="Write the loci as a BED track."),
    options.seed,
    options.threads,
)


@click.command("gwas")
@click.argument("bfile", nargs=-1, required=True)
@click.option("--pheno", type=FILE, help="A table with IDs. By default the .fam's phenotype.")
@click.option("--trait", multiple=True, help="The column of --pheno to explain. Repeatable.")
@click.option("--family", type=click.Choice(FAMILIES), default="auto", help="The kind of trait.")
@click.option("--covariate", multiple=True, help="A column of --pheno, or a file. Repeatable.")
@click.option("--pcs", default=10, show_default=True, help="The most principal components.")
@click.option("--knockoffs", type=click.Choice(["moments", "hmm"]), help="By default moments.")
@click.option("--states", type=int, help="Of the haplotype model. It implies hmm, as do the next.")
@click.option("--model", type=FILE, help="A haplotype model from --save-model.")
@click.option("--save-model", type=NEW_FILE, help="Save the haplotype model.")
@_shared
def gwas_command(
    bfile: tuple[str, ...],
    trait: tuple[str, ...],
    covariate: tuple[str, ...],
    save_model: Path | None,
    **settings: Any,
) -> None:
    """Find the loci that a trait depends on.

    BFILE is the prefix of PLINK's .bed, .bim and .fam, or a PGEN, BGEN or VCF file; or one for each
    chromosome. The default error rate is --fwer 0.1. With several traits, each output's name gets
    the trait's number.

    \b
    Examples:
      knockwise gwas cohort --pheno traits.tsv --trait height --covariate age --plot loci.png
      knockwise gwas cohort --candidates earlier.tsv.gz --p-threshold 1e-4
      knockwise gwas chr*.bed --fdr 0.1 --side-info other.regenie --out loci.csv
    """
    if save_model is not None:
        if settings["knockoffs"] == "moments":
            raise ValueError("--save-model belongs to --knockoffs hmm")
        settings["knockoffs"] = "hmm"
    read = [*bfile, settings["pheno"], settings["model"], *covariate]
    written = _outputs(settings, read, len(trait), save_model)
    found = gwas(bfile, trait=trait or None, covariates=covariate, **settings)
    results = list(found.values()) if trait else [found]
    for result, (own, bed) in zip(results, written, strict=False):
        _write(
            result,
            own,
            {bed: result.to_bed} | ({save_model: result.model.save} if save_model else {}),
        )


@click.command("gwas-summary")
@click.argument("sumstats", type=FILE)
@click.option("--panel", multiple=True, required=True, help="Genotypes of the same ancestry.")
@click.option("--n", "-n", type=int, help="The size of the study. By default from SUMSTATS.")
@_shared
def gwas_summary_command(sumstats: Path, panel: tuple[str, ...], **settings: Any) -> None:
    """Find the loci that a trait depends on, from summary statistics.

    The panel is in any form that gwas takes; repeat the option, or use a * in quotes, for several
    files. The default error rate is --fwer 0.1.

    \b
    Examples:
      knockwise gwas-summary height.tsv.gz --panel europe --fdr 0.1 --report loci.html
    """
    ((written, bed),) = _outputs(settings, [sumstats, *panel], 1, None)
    result = gwas_summary(sumstats, panel, **settings)
    _write(result, written, {bed: result.to_bed})


def _outputs(
    settings: dict[str, Any], read: list[Any], traits: int, model: Path | None
) -> list[tuple[Outputs, Path | None]]:
    """Returns each trait's outputs, tried. It leaves in `settings` what the function takes."""
    pairs = settings.pop("column")
    if unsplit := [pair for pair in pairs if "=" not in pair]:
        raise ValueError(f"--column must be like p=PVAL, not {unsplit[0]!r}")
    settings |= {"columns": dict(pair.split("=", 1) for pair in pairs), "rng": settings.pop("seed")}
    paths, found = [settings.pop(name) for name in ("out", "plot", "report", "bed")], []
    for number in range(1, max(traits, 1) + 1):
        *own, bed = (
            [x and x.with_stem(f"{x.stem}.{number}") for x in paths] if traits > 1 else paths
        )
        written = Outputs(*own)
        written.check([*read, settings["candidates"], *settings["side_info"]], [model], bed)
        found.append((written, bed))
    return found


def _write(result: Loci, written: Outputs, others: dict[Path | None, Any]) -> None:
    facts = facts_of(result, "trait", "guarantee", "seed", "notes")
    facts["peaks"] = result.peaks.to_dict("records")
    written.write(result, result.to_frame, result.plot, facts, result.summary(None), others)
