"""A genome-wide association study of genotypes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from .._base.arguments import choice, whole_number
from .._base.linalg import one_blas_thread
from .._base.types import Floats, Mask, Rng
from .._data.covariates import expanded
from .._data.repairs import usable_rows
from .._data.sample import Sample
from .._data.scores import Scores
from .._io.genotypes import File, Genotypes
from .._selection.evidence import Described
from ..knockoffs._haplotypes import HaplotypeModel
from ..knockoffs._hmm import MAX_STATES
from .cohort import Cohort
from .hidden import hidden_selections
from .loci import Loci
from .phenotypes import Phenotypes, read_phenotypes
from .relatives import Kinship, kinship
from .scan import null_model, scan
from .snps import of_model
from .structure import ancestry, halves
from .study import Study, require_candidates


def gwas(
    bfile: File | Sequence[File],
    pheno: Any = None,
    *,
    trait: str | Sequence[str] | None = None,
    knockoffs: str | None = None,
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
) -> Any:
    """Finds the groups of SNPs that a trait depends on, given all the other SNPs.

    Returns `Loci`; for a list of traits, a dict of them by name.

    Parameters
    ----------
    bfile
        A PLINK 1 prefix, or a PGEN, BGEN or VCF file; or several, as a list or with a `*`.
    pheno, trait
        A file or data frame with IDs, and its column or columns to explain. By default
        the .fam's phenotype.
    knockoffs
        "moments", which allows for relatives and mixed ancestry; or "hmm", the hidden Markov
        knockoffs of unrelated people. The default is "moments"; `states` and `model` imply "hmm".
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
    study = Study.of(locals())
    whole_number("pcs", pcs, least=0, most=100)
    whole_number("states", 1 if states is None else states, most=MAX_STATES)
    model = HaplotypeModel.load(model) if isinstance(model, str | PathLike) else model
    if model is not None and not isinstance(model, HaplotypeModel):
        raise ValueError(f"model must be a HaplotypeModel or its file, not {model!r}")
    implied = "moments" if states is None and model is None else "hmm"
    hidden = choice("knockoffs", knockoffs or implied, ("moments", "hmm")) == "hmm"
    if implied == "hmm" and not hidden:
        raise ValueError("states and model belong to knockoffs='hmm'")

    genotypes, several = Genotypes(bfile), not (trait is None or isinstance(trait, str))
    names: list[Any] = np.ravel(np.array(trait, object)).tolist()
    if not names:
        raise ValueError("trait must name a column, or be a list of names that isn't empty")
    traits = [read_phenotypes(genotypes.people, pheno, x, covariates, family) for x in names]
    # A bad trait or covariate fails here, before the genotypes are read.
    samples = [_sample(own, family, hidden) for own in traits]
    genotypes.snps, notes = study.annotated(genotypes.snps)
    found: dict[str, Loci] = {}
    with one_blas_thread():
        for key in dict.fromkeys(own.rows.tobytes() for own in traits):
            shared = _Shared(
                study,
                Cohort.of(genotypes, np.frombuffer(key, np.intp), study.run.threads, progress),
                model,
            )
            for own, sample in zip(traits, samples, strict=True):
                if own.rows.tobytes() == key:
                    found[own.trait] = shared.loci(own, sample, hidden, genotypes.notes + notes)
    return {own.trait: found[own.trait] for own in traits} if several else found[traits[0].trait]


def _sample(people: Phenotypes, family: str, hidden: bool) -> Sample:
    sample = usable_rows(np.zeros((len(people.rows), 1)), people.y, people.covariates, family)
    if sample.response.family == "multinomial" and not hidden:
        raise ValueError(
            f"{people.trait} has {len(sample.response.classes)} classes, which only "
            "knockoffs='hmm' takes; or study each class against the others"
        )
    return sample


class _Shared:
    """The work on the genotypes, which the traits of the same individuals share."""

    def __init__(self, study: Study, whole: Cohort, model: HaplotypeModel | None) -> None:
        self._study, self._whole, self._model = study, whole, model
        self._passed = whole.only(study.passed(whole)[0])
        self._halves, self._cohorts = halves(self._passed.snps), dict[bytes, Cohort]()

    @cached_property
    def _components(self) -> Floats:
        cohort, most = self._passed, self._study.options["pcs"]
        return ancestry(cohort.calls, len(cohort.rows), self._halves, most, cohort.threads)

    @cached_property
    def _kinship(self) -> Kinship:
        return kinship(self._passed, self._halves, self._components)

    def _structure_note(self) -> list[str]:
        if not self._halves:
            return [
                "The SNPs lie in one region, which can't show ancestry or relatives. The "
                "individuals are taken to be unrelated; pass components from the whole genome as "
                "covariates."
            ]
        note = (
            f"Adjusted for {self._components.shape[1]} principal components of ancestry: those "
            f"among {self._study.options['pcs']} on which both halves of the genome agree."
        )
        return [note] if self._study.options["pcs"] else []

    def _cohort(self, kept: Mask) -> Cohort:
        return self._cohorts.setdefault(kept.tobytes(), self._whole.only(kept))

    def loci(self, people: Phenotypes, sample: Sample, hidden: bool, notes: list[str]) -> Loci:
        study, whole, response = self._study, self._whole, sample.response
        rarer = (
            int(np.bincount(response.values.astype(int)).min())
            if response.family == "binomial"
            else None
        )
        kept, filters = study.passed(whole, None if hidden else rarer)
        notes, model = [*people.notes, *notes, *filters, *self._structure_note()], self._model
        if model is not None:
            kept, model = of_model(whole.snps, model, kept)
            notes.append(f"The model's {kept.sum():,} SNPs were analysed, whatever the filters.")
        notes += require_candidates(whole.snps, kept, filters)
        if model is None:
            chromosome = whole.snps.chromosome
            kept = kept & chromosome.isin(chromosome[kept & whole.snps.wanted].unique()).to_numpy()
        cohort, sample = self._cohort(kept), expanded(sample, whole.threads)
        null = null_model(
            response, np.hstack([sample.features.covariates.values, self._components])
        )
        if hidden:
            fixed = people.covariates.assign(
                **{f"ancestry {j + 1}": x for j, x in enumerate(self._components.T)}
            )
            selections, model = hidden_selections(study, cohort, people.y, fixed, model)
            scanned = scan(cohort, null, lambda _: np.asarray, study.run.progress)
        else:
            whitening, said = self._kinship.fitted(null.residuals[:, 0])
            # The kinship has a part for each chromosome that passed, and only some may be tested.
            order = self._passed.snps.chromosome.unique().tolist()
            numbers = [order.index(name) for name in cohort.snps.chromosome.unique()]
            scanned = scan(cohort, null, lambda k: whitening(numbers[k]), study.run.progress)
            described = Described.of(response, [*sample.notes, *null.notes, *said], "")
            selections = study.selections(cohort, Scores(scanned.z, scanned.chromosomes), described)
        snps = cohort.snps.assign(z=scanned.z, effect=scanned.effect, pvalue=scanned.pvalue)
        return Loci._of(people.trait, snps, cohort.sample, selections, model, notes)
