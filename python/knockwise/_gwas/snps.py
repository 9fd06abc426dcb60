"""Which SNPs are analysed, and in which groups."""

import re
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from .._base.arguments import listing
from .._base.calls import Calls, stretches
from .._base.types import Mask, Positions
from .._io.plink import chromosome_key, human_key
from ..knockoffs._haplotypes import HaplotypeModel

if TYPE_CHECKING:
    import pandas as pd

_LEAST_COPIES = 10
#: A model knows an allele by so many of its bases, as its file pads all to the longest.
ALLELE = 50


def in_region(snps: pd.DataFrame, region: object) -> Mask:
    found = re.fullmatch(r"([^:]+)(?::(\d[\d,_]*)-(\d[\d,_]*))?", re.sub(r"\s", "", str(region)))
    if found is None:
        raise ValueError(f"region must be like '7' or '7:80000000-95000000', not {region!r}")
    names = snps.chromosome.unique()
    same = [name for name in names if chromosome_key(name) == chromosome_key(found[1])]
    inside = snps.chromosome.isin(same or [x for x in names if human_key(x) == human_key(found[1])])
    if found[2]:
        start, end = (int(re.sub("[,_]", "", x)) for x in found.group(2, 3))
        inside &= snps.position.between(start, end)
    if not inside.any():
        ends = snps.groupby("chromosome", sort=False).position.agg(["min", "max"])
        spans = listing(f"{name}:{first}-{last}" for name, first, last in ends.itertuples())
        raise ValueError(f"the region {region} holds no SNPs; they lie in {spans}")
    return inside.to_numpy()


def usable(
    snps: pd.DataFrame, rows: int, maf: float, max_missing: float, allowed: Mask, rarer: int | None
) -> tuple[Mask, str]:
    """The SNPs that pass the filters, and a note. Only the `allowed` are on a usable chromosome."""
    minor = 0.5 - np.abs(snps.frequency.to_numpy() - 0.5) + 1e-9
    faults = {
        "not on an autosome": ~allowed,
        f"with over {max_missing:.3g} of calls missing": rows - snps.called.to_numpy()
        > max_missing * rows,
        f"constant or with a minor allele frequency under {maf:.3g}": ~snps.varies.to_numpy()
        | (minor < maf),
    }
    if rarer is not None and 4 * rarer < rows:
        # The scores of such SNPs are skewed.
        faults[f"with under {_LEAST_COPIES} copies expected in the rarer class"] = (
            2 * minor * rarer < _LEAST_COPIES
        )
    kept, counts = np.ones(len(snps), bool), []
    for reason, faulty in faults.items():
        counts.append(f"{np.sum(kept & faulty):,} {reason}")
        kept &= ~faulty
    note = (
        f"Of {len(snps):,} SNPs, {kept.sum():,} passed the filters. Dropped: {'; '.join(counts)}."
    )
    if not kept.any():
        raise ValueError(f"no SNP is left. {note}")
    return kept, note


def of_model(
    snps: pd.DataFrame, model: HaplotypeModel, passed: Mask
) -> tuple[Mask, HaplotypeModel]:
    """The SNPs of a model from an earlier study, and that model for the alleles that we count."""
    if model.names is None or model.alleles is None:
        raise ValueError(
            "model must come from an earlier gwas, so that it knows its SNPs and alleles"
        )
    kept = snps.snp.isin(model.names).to_numpy()
    # Of SNPs that share a name, the filters may have dropped some.
    kept = (
        kept & (passed | ~snps.snp.isin(snps.snp[passed]).to_numpy())
        if kept.sum() > len(model.names)
        else kept
    )
    if snps.snp[kept].tolist() != model.names:
        absent = listing(sorted(set(model.names) - set(snps.snp))) or "their order"
        raise ValueError(f"the genotypes lack the model's SNPs: {absent}")
    known = np.array([allele[:ALLELE] for allele in model.alleles], object)
    same, flipped = (snps[x][kept].str[:ALLELE].to_numpy() == known for x in ("counted", "other"))
    if not (same | flipped).all():
        raise ValueError(
            f"the model has other alleles at {listing(snps.snp[kept][~(same | flipped)])}"
        )
    theta = np.where(same[:, None], model.theta, 1 - model.theta)
    return kept, HaplotypeModel(
        model.r,
        model.alpha,
        theta,
        ploidy=2,
        names=model.names,
        alleles=list(snps.counted[kept].str[:ALLELE]),
        estimated=True,
    )


class Clusters:
    """Each chromosome's tree of adjacent merges."""

    def __init__(self, calls: Calls, chromosomes: pd.Series[str], threads: int) -> None:
        self._parts = stretches(chromosomes.factorize()[0])
        self._orders = [_core.merge_order(calls.sites(part), threads) for part in self._parts]

    def at(self, resolution: float) -> Positions:
        """Each SNP's group, where a chromosome of p SNPs has round(resolution p), or one."""
        starts = np.zeros(self._parts[-1].stop, int)
        for part, order in zip(self._parts, self._orders, strict=True):
            count = max(1, round(resolution * (len(order) + 1)))
            starts[part][[0, *order[len(order) + 1 - count :]]] = 1
        return np.asarray(np.cumsum(starts) - 1)
