"""The steps that a study of genotypes shares with one of summary statistics."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import optional_flag, positive, positive_number, whole_number
from .._base.runtime import seed_of, thread_count
from .._base.types import Floats, Mask
from .._data.scores import Scores, features_named, grouping
from .._io import sumstats
from .._rules.rules import RATE_OPTIONS, choose_rule
from .._selection.evidence import Described
from .._selection.moments import Run, select_scores
from .._selection.result import Selection
from .chromosomes import on_autosomes
from .cohort import Cohort
from .snps import in_region, usable

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Study:
    """The checked options."""

    run: Run
    #: From the coarsest on.
    resolutions: list[float]
    options: Mapping[str, Any]

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Study:
        rates = {name: options[name] for name in RATE_OPTIONS}
        rates["confirm"] = optional_flag("confirm", options["confirm"])
        if all(rates[name] is None for name in ("fwer", "fdr", "pfer")):
            rates["fwer"] = 0.1
        choose_rule(**rates)
        for name, most in ("maf", 0.5), ("max_missing", 1):
            if not isinstance(value := options[name], Real) or not 0 <= float(value) <= most:
                raise ValueError(f"{name} must lie between 0 and {most}, not {value!r}")
        if options["autosomes"] is not None:
            whole_number("autosomes", options["autosomes"])
        shares = np.ravel(options["resolution"]).tolist() or [None]
        run = Run(
            rates, seed_of(options["rng"]), thread_count(options["threads"]), options["progress"]
        )
        return cls(run, sorted({float(positive("resolution", x, most=1)) for x in shares}), options)

    def annotated(self, snps: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """Returns the SNPs with `wanted`, and with each side study's -log10 p; and notes."""
        given, notes = self.options["side_info"], list[str]()
        snps = snps.assign(wanted=self._candidates(snps, notes))
        several = isinstance(given, list | tuple)
        for k, study in enumerate(given if several else [] if given is None else [given]):
            snps[f"side {k}"], note = sumstats.strengths(snps, study, self.options["columns"])
            notes.append(note)
        return snps, notes

    def _candidates(self, snps: pd.DataFrame, notes: list[str]) -> Mask:
        given, threshold, region = map(self.options.get, ("candidates", "p_threshold", "region"))
        wanted = np.ones(len(snps), bool) if region is None else in_region(snps, region)
        if given is None:
            if threshold is not None:
                raise ValueError("p_threshold needs summary statistics as the candidates")
            return wanted
        if threshold is None:
            chosen, note = sumstats.listed(snps, given)
        else:
            least = -np.log10(positive_number("p_threshold", threshold))
            strength, note = sumstats.strengths(snps, given, self.options["columns"])
            chosen = strength > least
            note += f" {chosen.sum():,} have p < {threshold:g}."
        if not (wanted & chosen).any():
            where = "" if region is None else " in the region"
            raise ValueError(f"no SNP is a candidate{where}. {note}")
        notes.append(note)
        return wanted & chosen

    def passed(self, cohort: Cohort, rarer: int | None = None) -> tuple[Mask, list[str]]:
        """Marks the SNPs that pass the filters. `rarer` is the size of the smaller class."""
        snps, options = cohort.snps, self.options
        sex = cohort.genotypes.people.sex.iloc[cohort.rows[cohort.sampled]]
        allowed, notes = on_autosomes(snps.chromosome, cohort.sample, sex, options["autosomes"])
        if options["region"] is not None:
            allowed = (
                allowed | snps.chromosome.isin(snps.chromosome[snps.wanted].unique()).to_numpy()
            )
        limits = options["maf"], options["max_missing"]
        kept, note = usable(snps, len(cohort.rows), *limits, allowed, rarer)
        return kept, [note, *notes]

    def selections(
        self, cohort: Cohort, scores: Scores, described: Described
    ) -> dict[float, Selection]:
        """Runs moment knockoffs at each resolution."""
        features, wanted = features_named(cohort.snps.snp.tolist()), cohort.snps.wanted.to_numpy()
        each = [cohort.clusters.at(share) for share in self.resolutions]
        groupings = [
            grouping(features, own.tolist(), own, wanted, np.ones_like(wanted)) for own in each
        ]
        sides = [side_of_groups(cohort.snps, own) for own in each]
        found = select_scores(scores, groupings, sides, described, self.run)
        return dict(zip(self.resolutions, found, strict=True))


def require_candidates(snps: pd.DataFrame, kept: Mask, notes: list[str]) -> list[str]:
    """Refuses a study that has no candidate left, and counts those that are lost."""
    wanted = snps.wanted.to_numpy()
    if not (wanted & kept).any():
        raise ValueError(
            " ".join([f"none of the {wanted.sum():,} candidate SNPs is left.", *notes])
        )
    if wanted.all() or not (lost := np.sum(wanted & ~kept)):
        return []
    return [f"{lost:,} candidates weren't tested: the filters or the model leave them out."]


def side_of_groups(snps: pd.DataFrame, groups: Any) -> Floats | None:
    """Returns each study's least p-value in each group, as -log10."""
    known = snps.filter(regex="^side ").to_numpy(float)
    return np.fmax.reduceat(known, np.unique(groups, return_index=True)[1]) if known.size else None
