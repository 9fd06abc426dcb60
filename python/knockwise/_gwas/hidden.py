"""A study by hidden Markov knockoffs, through `select`."""

from copy import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._selection.result import Selection
from .._selection.select import select
from ..knockoffs._haplotypes import HaplotypeModel
from ..knockoffs._hidden import HMMKnockoffs
from .cohort import Cohort
from .snps import ALLELE
from .study import Study, side_of_groups

if TYPE_CHECKING:
    import pandas as pd


def hidden_selections(
    study: Study, cohort: Cohort, y: Any, covariates: pd.DataFrame, model: HaplotypeModel | None
) -> tuple[dict[float, Selection], HaplotypeModel]:
    """Returns the selection at each resolution, and the model, which is fitted if there is none."""
    snps, run, selections = cohort.snps, study.run, {}
    calls = replace(cohort.calls(np.arange(len(snps))), names=snps.snp.tolist())
    if model is None:
        options: dict[str, Any] = {
            "ploidy": 2,
            "chromosomes": snps.chromosome,
            "threads": run.threads,
        }
        model = HaplotypeModel.fit(calls, states=study.options["states"], **options)
        model.alleles = snps.counted.str[:ALLELE].tolist()
    for share in study.resolutions:
        groups = cohort.clusters.at(share)
        selections[share] = found = select(
            calls,
            y,
            knockoffs=HMMKnockoffs(model),
            family=study.options["family"],
            groups=groups,
            candidates=snps.wanted.to_numpy(),
            covariates=covariates,
            clusters=False,
            side_info=side_of_groups(snps, groups),
            rng=run.seed,
            threads=run.threads,
            progress=run.progress,
            **run.rates,
        )
        if (check := found.guarantee.check) and not check.passed:
            raise ValueError(
                f"hidden Markov knockoffs don't fit these genotypes. {check.text} The default, "
                "knockoffs='moments', allows for relatives and mixed ancestry"
            )
    return selections, model
