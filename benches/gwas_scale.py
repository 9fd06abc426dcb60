"""`knockwise gwas` at the size of a published second-stage study.

python benches/gwas_scale.py [ROWS]

It simulates 161,000 people at 12,000 SNPs from a haplotype model, which takes 0.5 GB of disk and a
few minutes. Then it times the command, model fit included: 4,072 preselected SNPs, a case/control
trait, resolution 2% and ten draws.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from bed_reader import create_bed

import knockwise as kw

CHROMOSOMES, SNPS, CANDIDATES, LOCI, STATES = 20, 600, 4072, 40, 20


def write_study(folder: Path, rows: int) -> np.ndarray:
    """Returns the causal SNPs. Candidates come in runs, as linked SNPs pass a threshold."""
    rng, sites = np.random.default_rng(0), np.arange(CHROMOSOMES * SNPS)
    smooth = np.convolve(rng.standard_normal(len(sites)), np.hanning(150), "same")
    candidates = np.argsort(smooth)[-CANDIDATES:]
    np.savetxt(folder / "candidates.txt", candidates, "rs%d")
    causal, risk = rng.choice(candidates, LOCI, replace=False), rng.logistic(size=rows)
    described = {
        "sid": [f"rs{j}" for j in sites],
        "chromosome": 1 + sites // SNPS,
        "bp_position": sites,
    }
    with create_bed(folder / "study.bed", rows, len(sites), described) as bed:
        for chromosome in range(CHROMOSOMES):
            theta = rng.beta(0.3, 0.3, (SNPS, STATES)).clip(0.01, 0.99)
            alpha = rng.dirichlet(np.full(STATES, 2), SNPS)
            X = kw.HaplotypeModel(rng.exponential(0.03, SNPS), alpha, theta).simulate(rows, rng=rng)
            for j, site in enumerate(X.T, chromosome * SNPS):
                bed.write(site)
                if j in causal:
                    risk += rng.choice([-0.08, 0.08]) * (site - site.mean()) / site.std()
    status = 1 + (risk > np.quantile(risk, 0.9))
    np.savetxt(folder / "study.fam", np.column_stack([np.arange(rows), status]), "0 p%d 0 0 1 %d")
    return causal


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        causal = write_study(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 161_000)
        options = "--candidates candidates.txt --draws 10 --threshold 1 --fwer 0.2 --out loci.csv"
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "knockwise", "gwas", "study", *options.split()],
            cwd=folder,
            check=True,
        )
        seconds, peak = (
            time.perf_counter() - start,
            resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss,
        )
        groups = np.genfromtxt(Path(folder, "loci.csv"), delimiter=",", names=True, dtype=None)
        loci = groups[groups["selected"]]
        true = sum(((a <= causal) & (causal <= b)).any() for a, b in loci[["start", "end"]])
        print(
            f"\n{seconds:.0f} s, {peak * 1024 / 1e9:.1f} GB; {groups['size'].sum():,} SNPs tested;"
        )
        print(f"{true} true and {len(loci) - true} false loci")
