"""Genotypes that have passed the filters. They are read again as needed, and never held whole."""

from copy import replace
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from .._base.calls import Calls, blocks, spread, stretches
from .._base.progress import progress_bar
from .._base.runtime import in_threads
from .._base.types import Floats, Mask, Positions, Singles
from .._data.linked import OfColumns
from .._io.genotypes import Genotypes, rounded
from .snps import Clusters

if TYPE_CHECKING:
    import pandas as pd

#: Groups come from the calls of some individuals: so many calls, within these numbers of them.
_CALLS, _INDIVIDUALS = 300_000_000, (500, 5000)


def unit_columns(x: Singles, centre: bool = True) -> Floats:
    """Scales each column to length 1 in place. Returns rows of counts, means and old lengths."""
    return _core.unit_columns(x.T, centre)


@dataclass(frozen=True)
class Cohort:
    genotypes: Genotypes
    #: Positions among the files' individuals, and among their SNPs.
    rows: Positions
    sites: Positions
    #: For each SNP, the individuals with a call, and the counted allele's `frequency`.
    snps: pd.DataFrame
    #: The calls of some of the individuals, and which those are among `rows`.
    sample: Calls
    sampled: Positions
    threads: int

    @classmethod
    def of(
        cls, genotypes: Genotypes, rows: Positions, threads: int, progress: bool | None
    ) -> Cohort:
        """Reads every SNP once."""
        sites = np.arange(len(genotypes.snps))
        sampled = spread(len(rows), int(np.clip(_CALLS // len(sites), *_INDIVIDUALS)))
        moments = np.empty((3, len(sites)))

        def read(block: slice) -> Calls:
            x = genotypes.dosages(rows, sites[block])
            some = Calls.of(
                [rounded(x if len(sampled) == len(rows) else x.T.take(sampled, axis=1).T)],
                len(sampled),
                x.shape[1],
            )
            moments[:, block] = unit_columns(np.asfortranarray(x))
            report(block.stop)
            return some

        with progress_bar(len(sites), progress, "SNP", stage="Reading genotypes") as report:
            packed = [
                own.packed for own in in_threads(read, blocks(len(rows), len(sites)), threads)
            ]
        known = {"called": moments[0], "frequency": moments[1] / 2, "varies": moments[2] > 0}
        sample = Calls(np.vstack(packed), len(sampled))
        return cls(genotypes, rows, sites, genotypes.snps.assign(**known), sample, sampled, threads)

    def only(self, kept: Mask) -> Cohort:
        if kept.all():
            return self
        snps, sample = (
            self.snps[kept].reset_index(drop=True),
            self.sample.sites(np.flatnonzero(kept)),
        )
        return replace(self, sites=self.sites[kept], snps=snps, sample=sample)

    @cached_property
    def chromosomes(self) -> list[Positions]:
        return [
            np.arange(own.start, own.stop) for own in stretches(self.snps.chromosome.factorize()[0])
        ]

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self.sample, self.snps.chromosome, self.threads)

    def calls(self, chosen: Positions) -> Calls:
        return self.genotypes.calls(self.rows, self.sites[chosen])

    def columns(self, chosen: Positions) -> tuple[Singles, Floats]:
        """Returns centred columns of length 1, with 0 for a missing call; and their old lengths."""
        x = np.asfortranarray(self.genotypes.dosages(self.rows, self.sites[chosen]))
        return x, unit_columns(x)[2]

    def rough(self, sites: Positions) -> OfColumns:
        """Returns the correlations of these SNPs in the sample."""
        return rough_correlations(self.sample.sites(sites))


def rough_correlations(calls: Calls) -> OfColumns:
    def read(chosen: Positions) -> Singles:
        return np.asarray(calls.sites(chosen).standardized() / np.sqrt(calls.rows), np.float32)

    return OfColumns(read)
