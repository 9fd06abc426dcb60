"""knockwise gwas"""

from pathlib import Path
from typing import Any

import click

from .._data.response import FAMILIES
from .._gwas.gwas import gwas
from . import options, outputs
from .options import FILE, NEW_FILE
from .outputs import Outputs, facts_of


@click.command("gwas")
@click.argument("bfile", nargs=-1, required=True)
@click.option("--pheno", type=FILE, help="A table with IDs. By default the .fam's phenotype.")
@click.option("--trait", help="The column of --pheno to explain.")
@click.option("--covariate", multiple=True, help="A column of --pheno, or a file. Repeatable.")
@click.option(
    "--resolution",
    type=float,
    multiple=True,
    default=[0.02],
    show_default=True,
    help="Groups as a share of the SNPs. Repeatable.",
)
@options.error_rates
@click.option("--candidates", type=FILE, help="SNP names; or summary statistics, with the next.")
@click.option("--p-threshold", type=float, help="Candidates have a p-value under this.")
@click.option("--region", help="Test only this, such as 7 or 7:80000000-95000000.")
@click.option("--side-info", type=FILE, multiple=True, help="Summary statistics. Repeatable.")
@click.option(
    "--column",
    multiple=True,
    metavar="ROLE=HEADER",
    help="Names an unusual column of summary statistics: snp, chromosome, position, p or log10p.",
)
@click.option("--family", type=click.Choice(FAMILIES), default="auto", help="The kind of trait.")
@click.option("--autosomes", type=int, help="The species' number. By default the genotypes tell.")
@click.option("--maf", default=0.01, show_default=True, help="The least minor allele frequency.")
@click.option("--max-missing", default=0.05, show_default=True, help="Of a SNP's calls.")
@click.option("--pcs", default=10, show_default=True, help="The most principal components.")
@click.option("--states", type=int, help="Of the haplotype model. By default they are chosen.")
@click.option("--model", type=FILE, help="A haplotype model from --save-model.")
@click.option("--save-model", type=NEW_FILE, help="Save the haplotype model.")
@outputs.options
@options.seed
@options.threads
def gwas_command(
    bfile: tuple[str, ...],
    covariate: tuple[str, ...],
    column: tuple[str, ...],
    save_model: Path | None,
    seed: int,
    **settings: Any,
) -> None:
    """Find the loci that a trait depends on.

    BFILE is the prefix of PLINK's .bed, .bim and .fam, or one for each chromosome. The default
    error rate is --fwer 0.1.

    \b
    Examples:
      knockwise gwas cohort --pheno traits.tsv --trait height --covariate age --plot loci.png
      knockwise gwas cohort --candidates earlier.tsv.gz --p-threshold 1e-4
      knockwise gwas chr*.bed --fdr 0.1 --side-info other.regenie --out loci.csv
    """
    written, read = Outputs.of(settings), map(settings.get, ("pheno", "candidates", "model"))
    written.check([*read, *settings["side_info"], *covariate], [save_model])
    if unsplit := [pair for pair in column if "=" not in pair]:
        raise ValueError(f"--column must be like p=PVAL, not {unsplit[0]!r}")
    columns = dict(pair.split("=", 1) for pair in column)
    result = gwas(bfile, covariates=covariate, columns=columns, rng=seed, **settings)
    facts = facts_of(result, "trait", "guarantee", "seed", "notes")
    written.write(
        result,
        result.to_frame,
        result.plot,
        facts,
        result.summary(None),
        {save_model: result.model.save},
    )
