"""A small made-up association study."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from bed_reader import to_bed

import knockwise as kw

CAUSAL = [15, 60, 130, 170]


def haplotype_model(sites, states=3, seed=0, **options):
    rng = np.random.default_rng(seed)
    theta = rng.beta(0.4, 0.4, (sites, states)).clip(0.03, 0.97)
    alpha = rng.dirichlet(np.full(states, 5), sites)
    return kw.HaplotypeModel(rng.uniform(0.02, 0.2, sites), alpha, theta, **options)


@dataclass
class Cohort:
    X: np.ndarray
    snps: pd.DataFrame
    people: pd.DataFrame
    earlier: pd.DataFrame

    def scan(self):
        """Its own summary statistics, with the alleles that `write` gives."""
        X = np.where(np.isnan(self.X), np.nanmean(self.X, axis=0), self.X)
        r = np.corrcoef(X.T, self.people.height)[-1, :-1]
        z = r * np.sqrt((len(X) - 2) / (1 - r**2))
        return self.snps.assign(A1="A1", A2="A2", Z=z, N=len(X))

    def write(self, prefix, rows=slice(None), columns=slice(None)):
        people, snps = self.people.iloc[rows], self.snps.iloc[columns]
        described = {"fid": people.FID, "iid": people.IID, "pheno": 1 + (people.height > 0)}
        described |= {"sid": snps.ID, "chromosome": snps.CHROM, "bp_position": snps.POS}
        to_bed(
            f"{prefix}.bed",
            self.X[rows][:, columns].copy(),
            {k: list(v) for k, v in described.items()},
        )
        return self


def write_cohort(prefix, rows=402):
    rng, X = np.random.default_rng(0), haplotype_model(200).simulate(rows, rng=0).astype(float)
    effects = (X[:, CAUSAL] - X[:, CAUSAL].mean(axis=0)) / X[:, CAUSAL].std(axis=0)
    people = pd.DataFrame({"FID": "0", "IID": [f"{i:04}" for i in range(rows)]})
    people["height"] = (effects.sum(axis=1) + rng.standard_normal(rows)).round(3)
    people["age"], people["sex"] = rng.integers(20, 70, rows), rng.choice(["F", "M"], rows)
    X[rng.random(X.shape) < 0.005] = np.nan
    sites = np.arange(200)
    snps = pd.DataFrame({"CHROM": 1 + sites // 100, "POS": 1000 * (1 + sites % 100)})
    snps["ID"] = [f"rs{j}" for j in sites]
    earlier = snps.assign(
        P=np.where(np.isin(sites, [*CAUSAL, 90]), 1e-6, rng.uniform(0.01, 1, 200))
    )
    return Cohort(X, snps, people, earlier).write(prefix)
