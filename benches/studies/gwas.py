"""Error rates and power of `gwas` on coalescent genotypes, which don't come from our own model.

pip install msprime; python benches/studies/gwas.py [errors] [side] [--traits 200]

Each cohort gets one haplotype model and many traits. A rate more than two standard errors above
its level is marked with "!".
"""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from bed_reader import to_bed
from joblib import Parallel, delayed
from power import header
from scipy import special

import knockwise as kw

#: People in a cohort, and the SNPs and base pairs of a chromosome.
ROWS, SNPS, LENGTH = 1000, 200, 4e6
RESOLUTION, COHORTS = 0.1, 4


def genotypes(seed: int, chromosomes: int) -> list[np.ndarray]:
    """Our cohort, an earlier one of its population, and one that split off 500 generations ago."""
    import msprime  # As a global, it can't be sent to the workers.

    demography = msprime.Demography()
    for name in "ours", "other", "ancestral":
        demography.add_population(name=name, initial_size=10_000)
    demography.add_population_split(500, derived=["ours", "other"], ancestral="ancestral")
    rng, parts = np.random.default_rng(seed), []
    for _ in range(chromosomes):
        first, second = rng.integers(1, 2**31, 2)
        options = {"demography": demography, "sequence_length": LENGTH, "recombination_rate": 1e-8}
        trees = msprime.sim_ancestry(
            {"ours": 2 * ROWS, "other": ROWS}, random_seed=first, **options
        )
        trees = msprime.sim_mutations(trees, 3e-9, model="binary", random_seed=second)
        X = (
            trees.genotype_matrix()
            .astype(np.int8)
            .reshape(-1, 3 * ROWS, 2)
            .sum(axis=2, dtype=np.int8)
            .T
        )
        common = np.flatnonzero(np.abs(X[:ROWS].mean(axis=0) - 1) < 0.9)
        parts.append(X[:, np.sort(rng.choice(common, SNPS, replace=False))])
    return np.split(np.hstack(parts), 3)


@dataclass
class Cohort:
    prefix: Path
    X: list[np.ndarray]
    model: kw.HaplotypeModel | None = None

    def study(self, y: np.ndarray, **options: Any) -> kw.Loci:
        pheno = pd.DataFrame({"IID": range(ROWS), "y": y})
        return kw.gwas(
            self.prefix, pheno, resolution=RESOLUTION, model=self.model, threads=1, **options
        )


def cohort(folder: str, seed: int, chromosomes: int) -> Cohort:
    made, sites = (
        Cohort(Path(folder, str(seed)), genotypes(seed, chromosomes)),
        np.arange(chromosomes * SNPS),
    )
    described = {
        "iid": range(ROWS),
        "sid": sites,
        "chromosome": 1 + sites // SNPS,
        "bp_position": sites,
    }
    to_bed(f"{made.prefix}.bed", made.X[0].copy(), {name: list(x) for name, x in described.items()})
    first = made.study(np.random.default_rng(seed).standard_normal(ROWS), pfer=1, draws=1)
    print(f"{first.model.states} states. {first.guarantee.check.text}", flush=True)
    made.model = first.model
    return made


def traits(rng: np.random.Generator, made: Cohort, loci: int, size: float) -> tuple:
    """The causal SNPs, and each sample's trait. Each has a z-score of about `size` in ours."""
    causal = rng.choice(made.X[0].shape[1], loci, replace=False)
    effects = rng.choice([-size, size], loci) / np.sqrt(ROWS) / made.X[0][:, causal].std(axis=0)
    return causal, [X[:, causal] @ effects + rng.standard_normal(ROWS) for X in made.X]


def summary_statistics(X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    z = (y - y.mean()) @ X / (np.sqrt(ROWS) * y.std() * X.std(axis=0).clip(1e-9))
    return pd.DataFrame({"ID": range(len(z)), "P": 2 * special.ndtr(-np.abs(z))})


def counts(result: kw.Loci, causal: np.ndarray) -> tuple[int, int]:
    """The true and the false loci. A SNP's position is its number."""
    real = [
        ((a <= causal) & (causal <= b)).any()
        for a, b in zip(result.loci.start, result.loci.end, strict=True)
    ]
    return sum(real), len(real) - sum(real)


def first_draw(result: kw.Loci, causal: np.ndarray) -> tuple[int, int]:
    """The same for plain knockoffs, without side information."""
    found = result.selections[RESOLUTION]
    selected = kw.knockoff_filter(found.W[0], fdr=0.1)
    true = int(np.isin(selected, found.to_frame().group[result.snps.position.isin(causal)]).sum())
    return true, len(selected) - true


def share(true: int, false: int) -> tuple[float, int]:
    return false / max(1, true + false), true


def one_trait(made: Cohort, index: int, binary: bool, preselected: bool) -> list[tuple]:
    rng = np.random.default_rng([5, index])
    causal, (y, earlier, _) = traits(rng, made, 30, 10 if binary else 7)
    options = {"candidates": summary_statistics(made.X[1], earlier), "p_threshold": 1e-3}
    result = made.study(
        y > np.quantile(y, 0.6) if binary else y, rng=index, **options if preselected else {}
    )
    strict, (true, false) = counts(result, causal), counts(result.at(fdr=0.1), causal)
    return [(strict[1] > 0, strict[0]), share(true, false), share(*first_draw(result, causal))]


def cells(scores: list) -> str:
    (rate, found), error = (
        np.mean(scores, axis=0).T,
        np.std(scores, axis=0)[:, 0] / len(scores) ** 0.5,
    )
    figures = zip(rate, error, found, strict=True)
    return " | ".join(
        f"{r:.3f} ({e:.3f}){'!' * int(r > 0.1 + 2 * e)} / {n:.1f}" for r, e, n in figures
    )


def errors(folder: str, count: int) -> None:
    cohorts = Parallel(-1)(delayed(cohort)(folder, seed, 4) for seed in range(COHORTS))
    header("Trait", "Preselected", "FWER 0.1 / true loci", "FDR 0.1", "FDR 0.1, one draw")
    for binary in False, True:
        for preselected in False, True:
            runs = (
                delayed(one_trait)(cohorts[i % COHORTS], i, binary, preselected)
                for i in range(count)
            )
            label = (
                f"{'Case/control' if binary else 'Quantitative'} | {'yes' if preselected else 'no'}"
            )
            print(f"| {label} | {cells(Parallel(-1)(runs))} |", flush=True)


def informed(made: Cohort, index: int) -> list[tuple]:
    causal, (y, _, other) = traits(np.random.default_rng([6, index]), made, 50, 4.5)
    result = made.study(
        y, fdr=0.1, draws=1, side_info=summary_statistics(made.X[2], other), rng=index
    )
    return [share(*first_draw(result, causal)), share(*counts(result, causal))]


def side(folder: str, count: int) -> None:
    made = cohort(folder, COHORTS, 16)
    header("Without: FDR 0.1 / true loci", "With the other population's summary statistics")
    scores = Parallel(-1)(delayed(informed)(made, i) for i in range(count))
    print(f"| {cells(scores)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["errors", "side"])
    parser.add_argument("--traits", type=int, default=200)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for study in arguments.studies:
            globals()[study](folder, arguments.traits)
            print()
