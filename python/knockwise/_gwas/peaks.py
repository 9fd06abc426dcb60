"""The genome-wide significant peaks, and what the selected loci make of each."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._base.calls import Calls
from .._base.types import Positions
from .._data.leads import believed
from .cohort import rough_correlations

if TYPE_CHECKING:
    import pandas as pd

SIGNIFICANT = 5e-8
#: A peak takes in the significant SNPs with this r^2, within so many base pairs.
_CLUMP, _REACH = 0.1, 1_000_000
IN_LOCUS, EXPLAINED, UNTESTED, UNPLACED = (
    "in a locus",
    "explained by a locus",
    "not tested",
    "not localised",
)


@dataclass(frozen=True)
class Peaks:
    #: Among the SNPs.
    places: Positions
    #: Some individuals' calls at the SNPs `known`: the peaks and the groups' leads.
    calls: Calls
    known: Positions

    @classmethod
    def of(cls, snps: pd.DataFrame, sample: Calls, leads: Positions) -> Peaks:
        found = []
        for _, own in snps[snps.pvalue < SIGNIFICANT].groupby("chromosome", sort=False):
            correlations = rough_correlations(sample.sites(sites := own.index.to_numpy()))
            positions, free = own.position.to_numpy(), np.ones(len(own), bool)
            for k in np.argsort(-own.z.abs().to_numpy(), kind="stable"):
                if free[k]:
                    near = np.flatnonzero(free & (np.abs(positions - positions[k]) <= _REACH))
                    free[near[correlations.between(near, np.array([k]))[:, 0] ** 2 > _CLUMP]] = (
                        False
                    )
                    found.append(sites[k])
        places = np.sort(np.array(found, np.intp))
        known = np.union1d(places, leads)
        return cls(places, sample.sites(known), known)

    def table(self, snps: pd.DataFrame, groups: pd.DataFrame, leads: Positions) -> pd.DataFrame:
        """Returns a row for each peak, given each SNP's group and the selected groups' leads."""
        from scipy.special import ndtr

        table = snps.iloc[self.places][["snp", "chromosome", "position", "pvalue"]]
        table = table.assign(
            status=np.where(groups.tested.iloc[self.places], UNPLACED, UNTESTED), locus=None
        )
        correlations, z = rough_correlations(self.calls), snps.z.to_numpy()
        for name, own in table.groupby("chromosome", sort=False):
            if not (here := leads[snps.chromosome.iloc[leads] == name]).size:
                continue
            peaks, given = (np.searchsorted(self.known, sites) for sites in (own.index, here))
            r, among = (
                believed(correlations.between(x, given), self.calls.rows) for x in (peaks, given)
            )
            slopes = r @ np.linalg.pinv(among + 0.01 * np.eye(len(here)), hermitian=True)
            # Beside a strong locus, an error in r moves a score by this variance.
            variance = (1 - np.sum(slopes * r, axis=1)).clip(0.1) + (r != 0) @ z[
                here
            ] ** 2 / self.calls.rows
            explained = (
                2 * ndtr(-np.abs(z[own.index] - slopes @ z[here]) / np.sqrt(variance))
                >= SIGNIFICANT
            )
            same = groups.group.to_numpy()[own.index, None] == groups.group.to_numpy()[here]
            inside, nearest = same.any(axis=1), np.argmax(np.abs(r * z[here]) + 1e9 * same, axis=1)
            placed = inside | (explained & r.any(axis=1))
            table.loc[own.index[placed], "status"] = np.where(inside, IN_LOCUS, EXPLAINED)[placed]
            table.loc[own.index[placed], "locus"] = snps.snp.iloc[here[nearest[placed]]].to_numpy()
        return table.reset_index(drop=True)
