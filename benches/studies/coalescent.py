"""Coalescent genotypes, which come from none of our own models, and PLINK files of them."""

from pathlib import Path

import numpy as np
from bed_reader import to_bed

#: The SNPs and the base pairs of a chromosome.
SNPS, LENGTH = 600, 2.25e6


def haplotypes(people: list[int], chromosomes: int, seed: int) -> np.ndarray:
    """Returns two rows for each person. Several populations split 2,000 generations ago."""
    import msprime

    demography, names = msprime.Demography(), [f"p{k}" for k in range(len(people))]
    for name in [*names, "ancestral"]:
        demography.add_population(name=name, initial_size=10_000)
    demography.add_population_split(2000, derived=names, ancestral="ancestral")
    options = {"demography": demography, "sequence_length": LENGTH, "recombination_rate": 1e-8}
    rng, parts = np.random.default_rng(seed), []
    for first, second in rng.integers(1, 2**31, (chromosomes, 2)):
        trees = msprime.sim_ancestry(
            dict(zip(names, people, strict=True)), random_seed=first, **options
        )
        trees = msprime.sim_mutations(trees, 6e-9, model="binary", random_seed=second)
        common = [
            v.genotypes.astype(np.int8)
            for v in trees.variants()
            if 0.05 < v.genotypes.mean() < 0.95
        ]
        parts.append(np.array(common)[np.sort(rng.choice(len(common), SNPS, replace=False))].T)
    return np.hstack(parts)


def paired(haploid: np.ndarray) -> np.ndarray:
    return haploid[::2] + haploid[1::2]


def siblings(haploid: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each two people have `count` children, who take one of each parent's chromosomes."""
    parents = np.repeat(np.arange(len(haploid) // 2).reshape(-1, 2), count, axis=0)
    sides = rng.integers(0, 2, (*parents.shape, haploid.shape[1] // SNPS)).repeat(SNPS, axis=2)
    return haploid[2 * parents[..., None] + sides, np.arange(haploid.shape[1])].sum(axis=1)


def admixed(haploid: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Returns mosaics of two populations of one size, and each person's share of the second."""
    half, width = len(haploid) // 2, haploid.shape[1]
    shares = rng.beta(1, 1, half // 2)
    second = rng.random((half, 2 * width // SNPS)) < shares.repeat(2)[:, None]
    return paired(
        np.where(second.repeat(SNPS // 2, axis=1), haploid[half:], haploid[:half])
    ), shares


def write_plink(prefix: Path, X: np.ndarray, per_chromosome: int = SNPS) -> Path:
    sites = np.arange(X.shape[1])
    described = {
        "iid": range(len(X)),
        "sid": [f"rs{j}" for j in sites],
        "chromosome": 1 + sites // per_chromosome,
        "bp_position": 3750 * (1 + sites),
        "allele_1": "A" * len(sites),
        "allele_2": "G" * len(sites),
    }
    to_bed(f"{prefix}.bed", X.astype(np.float32), {name: list(x) for name, x in described.items()})
    return prefix
