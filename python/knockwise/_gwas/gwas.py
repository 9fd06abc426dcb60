"""A genome-wide association study: from PLINK files to loci, through `select`."""

from collections.abc import Mapping, Sequence
from copy import replace
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._base.arguments import optional_flag, positive, positive_number, whole_number
from .._base.calls import Calls, blocks, stretches
from .._base.linalg import product, residuals
from .._base.runtime import seed_of, thread_count
from .._base.types import Floats, Mask, Rng
from .._data.repairs import usable_rows
from .._data.tails import is_heavy, ranks, robust_residual
from .._io import sumstats
from .._io.plink import File, Plink
from .._rules.rules import choose_rule
from .._selection.select import select
from ..knockoffs._haplotypes import HaplotypeModel
from ..knockoffs._hidden import HMMKnockoffs
from ..knockoffs._hmm import MAX_STATES
from .chromosomes import on_autosomes
from .loci import Loci
from .phenotypes import read_phenotypes
from .snps import ALLELE, Clusters, in_region, of_model, usable
from .structure import ancestry

if TYPE_CHECKING:
    import pandas as pd


def gwas(
    bfile: File | Sequence[File],
    pheno: Any = None,
    *,
    trait: str | None = None,
    family: str = "auto",
    covariates: Any = None,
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
    pcs: int = 10,
    states: int | None = None,
    model: HaplotypeModel | File | None = None,
    rng: Rng = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Loci:
    """Finds the groups of SNPs that a trait depends on, given all the other SNPs.

    Parameters
    ----------
    bfile
        The prefix of PLINK's .bed, .bim and .fam; or several, as a list or with a `*`.
    pheno, trait
        A file or data frame with IDs, and its column to explain. By default the .fam's phenotype.
    covariates
        Columns of `pheno`, or files or data frames with IDs.
    resolution
        The number of groups as a share of the SNPs. With several, each has its own error rate.
    family, fwer, fdr, pfer, k, draws, threshold, aggregate, confirm, rng, threads, progress
        As in `select`, but the default is `fwer=0.1`.
    candidates, p_threshold, region
        Only groups that hold a candidate are tested: SNP names or a file of them; or with
        `p_threshold`, the summary statistics of other individuals. `region` is like "7:100-900".
    side_info
        The summary statistics of other individuals: a file or data frame, or a list of them.
    columns
        Their headers, where unusual, by the keys "snp", "chromosome", "position", "p" and "log10p".
    autosomes
        How many the species has. By default the genotypes and the .fam's sexes tell.
    maf, max_missing
        The least minor allele frequency of a SNP, and its largest share of missing calls.
    pcs
        The most principal components to adjust for.
    states, model
        The haplotype model's number of states; or an earlier result's `model`, or its saved file.
    """
    rates: dict[str, Any] = {"fwer": fwer, "fdr": fdr, "pfer": pfer, "k": k, "draws": draws}
    rates |= {
        "threshold": threshold,
        "aggregate": aggregate,
        "confirm": optional_flag("confirm", confirm),
    }
    if fwer is None and fdr is None and pfer is None:
        rates["fwer"] = 0.1
    choose_rule(**rates)
    resolutions = _checked(resolution, maf, max_missing, pcs, states)
    if autosomes is not None:
        whole_number("autosomes", autosomes)
    seed, threads = seed_of(rng), thread_count(threads)
    model = HaplotypeModel.load(model) if isinstance(model, str | PathLike) else model
    if model is not None and not isinstance(model, HaplotypeModel):
        raise ValueError(f"model must be a HaplotypeModel or its file, not {model!r}")

    plink = Plink(bfile, threads)
    snps, people = plink.snps, read_phenotypes(plink.people, pheno, trait, covariates, family)
    notes = people.notes + plink.notes
    wanted = _candidates(snps, candidates, p_threshold, region, columns, notes)
    several = isinstance(side_info, list | tuple)
    studies = side_info if several else [] if side_info is None else [side_info]
    known = np.empty((len(snps), len(studies)))
    for column, study in zip(known.T, studies, strict=True):
        column[:], note = sumstats.strengths(snps, study, columns)
        notes.append(note)
    # A bad trait or covariate fails here, before the genotypes are read.
    usable_rows(np.zeros((len(people.rows), 1)), people.y, people.covariates, family)

    calls = plink.read(people.rows)
    asked = snps.chromosome.isin(snps.chromosome[wanted]).to_numpy() & (region is not None)
    autosomal, said = on_autosomes(
        snps.chromosome, calls, plink.people.sex.iloc[people.rows], autosomes
    )
    kept, filters = usable(snps, calls, maf, max_missing, asked | autosomal)
    notes += said
    chromosomes = stretches(snps.chromosome[kept].to_numpy())
    components = ancestry(
        _only(calls, kept), [part.start for part in chromosomes[1:]], pcs, threads
    )
    fixed = people.covariates.assign(**{f"ancestry {j + 1}": x for j, x in enumerate(components.T)})
    notes += [filters, _ANCESTRY.format(components.shape[1], pcs)] if pcs else [filters]
    if model is None:
        kept &= snps.chromosome.isin(snps.chromosome[wanted & kept]).to_numpy()
    else:
        kept, model = of_model(snps, model, kept)
        notes.append(f"The model's {kept.sum():,} SNPs were analysed, whatever the filters.")
    if not (wanted & kept).any():
        raise ValueError(f"none of the {wanted.sum():,} candidate SNPs is left. {filters}")
    if not wanted.all() and (lost := np.sum(wanted & ~kept)):
        notes.append(
            f"{lost:,} candidates weren't tested: the filters or the model leave them out."
        )
    snps, wanted, known = snps[kept].reset_index(drop=True), wanted[kept], known[kept]
    calls = replace(_only(calls, kept), names=snps.snp.tolist())

    if model is None:
        model = HaplotypeModel.fit(
            calls, states=states, ploidy=2, chromosomes=snps.chromosome, threads=threads
        )
        model.alleles = snps.counted.str[:ALLELE].tolist()
    clusters, selections = Clusters(calls, snps.chromosome, threads), {}
    for share in resolutions:
        groups = clusters.at(share)
        selections[share] = select(
            calls,
            people.y,
            knockoffs=HMMKnockoffs(model),
            family=family,
            groups=groups,
            candidates=wanted,
            covariates=fixed,
            clusters=False,
            side_info=_strongest(known, groups) if studies else None,
            rng=seed,
            threads=threads,
            progress=progress,
            **rates,
        )
    snps = snps.drop(columns=["file", "line"]).assign(
        z=_marginal(calls, people.y, fixed, family, threads)
    )
    return Loci(people.trait, snps, selections, model, notes)


_ANCESTRY = (
    "Adjusted for {} principal components of ancestry: those among {} on which both halves of the "
    "genome agree."
)


def _checked(
    resolution: Any, maf: float, max_missing: float, pcs: int, states: int | None
) -> list[float]:
    for name, value, most in ("maf", maf, 0.5), ("max_missing", max_missing, 1):
        if not isinstance(value, Real) or not 0 <= float(value) <= most:
            raise ValueError(f"{name} must lie between 0 and {most}, not {value!r}")
    whole_number("pcs", pcs, least=0, most=100)
    whole_number("states", 1 if states is None else states, most=MAX_STATES)
    shares = np.ravel(resolution).tolist() or [None]
    return sorted({float(positive("resolution", share, most=1)) for share in shares})


def _candidates(
    snps: pd.DataFrame,
    given: Any,
    p_threshold: float | None,
    region: str | None,
    columns: Mapping[str, str] | None,
    notes: list[str],
) -> Mask:
    wanted = np.ones(len(snps), bool) if region is None else in_region(snps, region)
    if given is None:
        if p_threshold is not None:
            raise ValueError("p_threshold needs summary statistics as the candidates")
        return wanted
    if p_threshold is None:
        chosen, note = sumstats.listed(snps, given)
    else:
        least = -np.log10(positive_number("p_threshold", p_threshold))
        strength, note = sumstats.strengths(snps, given, columns)
        chosen = strength > least
        note += f" {chosen.sum():,} have p < {p_threshold:g}."
    if not (wanted & chosen).any():
        raise ValueError(
            f"no SNP is a candidate{'' if region is None else ' in the region'}. {note}"
        )
    notes.append(note)
    return wanted & chosen


def _only(calls: Calls, kept: Mask) -> Calls:
    return calls if kept.all() else calls.sites(np.flatnonzero(kept))


def _strongest(strengths: Floats, groups: Any) -> Floats:
    """Each study's least p-value in each group, as -log10."""
    return np.fmax.reduceat(strengths, np.unique(groups, return_index=True)[1])


def _marginal(calls: Calls, y: Any, covariates: pd.DataFrame, family: str, threads: int) -> Floats:
    """Each SNP's z-score on its own. For several classes, the root of their summed squares."""
    sample = usable_rows(np.zeros((len(y), 1)), y, covariates, family)
    given = np.column_stack([np.ones(len(y)), sample.features.covariates.values])
    fixed = _core.standardize(given, False, threads)[0]
    amounts = [own.values for own in sample.response.amounts()]
    if sample.response.family == "gaussian" and is_heavy(residuals(amounts[0], fixed, threads)):
        amounts = [ranks(robust_residual(amounts[0], fixed[:, 1:]))]
    left = residuals(np.column_stack(amounts), fixed, threads)
    left /= np.maximum(np.linalg.norm(left, axis=0), np.finfo(float).tiny)
    z = np.concatenate(
        [product(calls.sites(b).standardized().T, left, threads) for b in blocks(*calls.shape)]
    )
    return np.asarray(z[:, 0] if z.shape[1] == 1 else np.linalg.norm(z, axis=1))
