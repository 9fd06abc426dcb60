"""A genome-wide association study of summary statistics, against a panel."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from .._base.arguments import whole_number
from .._base.linalg import one_blas_thread
from .._base.types import Positions, Rng
from .._data.linked import OfColumns
from .._data.panel import checked, contradiction_note
from .._data.scores import Chromosome, Scores
from .._io.genotypes import File, Genotypes
from .._selection.evidence import Described
from .._selection.summary import as_correlations
from .alleles import harmonised
from .cohort import Cohort
from .loci import Loci
from .study import Study, require_candidates

#: A smaller panel's correlations are too uncertain.
_LEAST_PANEL = 100
_ABSENT = (
    "A causal SNP that was dropped, or is absent, passes its signal to its neighbours. The error "
    "rate is about the SNPs at hand."
)


def gwas_summary(
    sumstats: Any,
    panel: File | Sequence[File],
    n: int | None = None,
    *,
    resolution: float | Sequence[float] = 0.02,
    fwer: float | None = None,
    fdr: float | None = None,
    pfer: float | None = None,
    k: int = 1,
    draws: int | None = None,
    threshold: float | None = None,
    aggregate: str = "step_up",
    confirm: bool | None = None,
    candidates: Any = None,
    p_threshold: float | None = None,
    region: str | None = None,
    side_info: Any = None,
    columns: Mapping[str, str] | None = None,
    autosomes: int | None = None,
    maf: float = 0.01,
    max_missing: float = 0.05,
    rng: Rng = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Loci:
    """Finds the groups of SNPs that a trait depends on, from a study's summary statistics.

    Parameters
    ----------
    sumstats
        A file or data frame with each SNP's alleles, and its z, or its effect with a standard error
        or a p-value.
    panel
        The genotypes of unrelated people of the study's ancestry, in any form that `gwas` takes.
    n
        The size of the study. By default it is read from `sumstats`.
    columns
        Unusual headers, by the keys "snp", "chromosome", "position", "allele" (that of the effect),
        "other", "z", "beta", "odds", "se", "p", "log10p", "n" and "frequency". They apply to
        `sumstats`.
    resolution, fwer, fdr, pfer, k, draws, threshold, aggregate, confirm, candidates, p_threshold
        As in `gwas`.
    region, side_info, autosomes, maf, max_missing, rng, threads, progress
        As in `gwas`. The filters apply to the panel.
    """
    from scipy.special import ndtr

    study, genotypes = Study.of(locals() | {"columns": None}), Genotypes(panel)
    if (people := len(genotypes.people)) < _LEAST_PANEL:
        raise ValueError(f"the panel has {people} individuals, and needs at least {_LEAST_PANEL}")
    if n is not None:
        whole_number("n", n, 3)
    genotypes.snps, notes = study.annotated(genotypes.snps)
    with one_blas_thread():
        whole = Cohort.of(genotypes, np.arange(people), study.run.threads, progress)
        kept, filters = study.passed(whole)
        cohort = whole.only(kept)
        rows, said = harmonised(cohort.snps, people, sumstats, columns)
        if n is None and not (rows.n > 2).any():
            raise ValueError(
                "the summary statistics have no sample sizes; give the size as n (--n)"
            )
        size = int(rows.n.median()) if n is None else n
        cohort = cohort.only(np.isin(np.arange(len(cohort.snps)), rows.index))
        z = as_correlations(rows.z.to_numpy(), size)
        found = checked(z, _chromosomes(cohort), people, cohort.threads)
        notes += [
            *genotypes.notes,
            f"The panel has {people:,} individuals. {filters[0]}",
            *filters[1:],
            said,
        ]
        notes += [*contradiction_note(cohort.snps.snp.tolist(), found), _ABSENT]
        cohort, rows, z = cohort.only(~found.dropped), rows[~found.dropped], z[~found.dropped]
        notes += require_candidates(whole.snps, np.isin(whole.sites, cohort.sites), notes)
        scores = Scores(z, _chromosomes(cohort), found.panel, found.ridge)
        selections = study.selections(
            cohort, scores, Described(size, "gaussian", "summary statistics", "", [], "")
        )
        snps = cohort.snps.assign(z=rows.z.to_numpy(), effect=rows.effect.to_numpy())
        name = Path(sumstats).name if isinstance(sumstats, str | PathLike) else "The trait"
        return Loci._of(
            name,
            snps.assign(pvalue=2 * ndtr(-snps.z.abs())),
            cohort.sample,
            selections,
            None,
            notes,
        )


def _chromosomes(cohort: Cohort) -> list[Chromosome]:
    def of(sites: Positions) -> Chromosome:
        own = OfColumns(lambda chosen: cohort.columns(sites[chosen])[0])
        return Chromosome(sites, lambda: own, cohort.rough(sites))

    return list(map(of, cohort.chromosomes))
