"""`knockwise gwas` and `gwas-summary` on a whole array, and beside plink2, BOLT-LMM and GEMMA.

pip install msprime; python benches/gwas_scale.py [summary] [genotypes] [candidates] [mice] [peers]

A coalescent stretch of 2,400 SNPs is repeated along the genome, each time with the haplotypes dealt
to the people anew. The peers run if they are installed. The largest files take 3 GB of disk.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy.stats import norm

sys.path.insert(0, str(Path(__file__).parent / "studies"))
from coalescent import haplotypes

OURS = f"{sys.executable} -m knockwise"
HAPLOID = haplotypes([5000], 4, 1)


def write(people: int, snps: int, loci: int, size: float, family: int = 1) -> np.ndarray:
    """Writes study.bed and its kin, and the scores of a larger study. Returns the causal SNPs."""
    rng, width, sites = np.random.default_rng(0), HAPLOID.shape[1], np.arange(snps)
    causal = np.sort(rng.choice(snps, loci, replace=False))
    y, z = rng.standard_normal(people), np.empty(snps)
    y += (family > 1) * rng.standard_normal(people // family).repeat(family)
    standard = np.asfortranarray(
        (HAPLOID - HAPLOID.mean(axis=0)) / HAPLOID.std(axis=0) / 100, np.float32
    )
    by_site = np.ascontiguousarray(HAPLOID.T, np.uint8)
    with open("study.bed", "wb") as bed:
        bed.write(b"\x6c\x1b\x01")
        for start in range(0, snps, width):
            parents = rng.integers(0, len(HAPLOID), (2, people // family, 2)).repeat(family, axis=1)
            first, second = np.where(
                rng.random((2, people)) < 0.5, parents[..., 0], parents[..., 1]
            )
            X = (by_site.take(first, axis=1) + by_site.take(second, axis=1))[: snps - start]
            codes = np.array([3, 2, 0], np.uint8)[X].reshape(len(X), -1, 4)
            bed.write(
                (
                    codes[..., 0] | codes[..., 1] << 2 | codes[..., 2] << 4 | codes[..., 3] << 6
                ).tobytes()
            )
            signal = rng.standard_normal(len(standard), np.float32)
            for j in causal[(start <= causal) & (causal < start + width)] - start:
                effect = rng.choice([-size, size])
                y += effect / np.sqrt(people) * (X[j] - X[j].mean()) / X[j].std()
                signal += effect * standard[:, j]
            z[start : start + width] = (signal @ standard)[: len(X)]
    chromosome = 1 + sites // (width * -(-snps // (22 * width)))
    bim = pd.DataFrame(
        {
            "CHR": chromosome,
            "SNP": [f"rs{j}" for j in sites],
            "CM": 0,
            "BP": 3750 * (1 + sites - np.searchsorted(chromosome, chromosome)),
            "A1": "A",
            "A2": "G",
        }
    )
    bim.to_csv("study.bim", sep="\t", header=False, index=False)
    bim.assign(Z=z.round(4), N=100_000).to_csv("scores.tsv.gz", sep="\t", index=False)
    np.savetxt("study.fam", np.column_stack([np.arange(people)] * 2 + [y]), "f%d p%d 0 0 0 %.4f")
    return bim.iloc[causal][["CHR", "BP"]].to_numpy()


def timed(*lines: str) -> str:
    start, peak = time.perf_counter(), 0
    for command in lines:
        process = psutil.Popen(command.split(), stdout=subprocess.DEVNULL)
        # A child's own record of its peak starts at the size of its parent.
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        assert process.returncode == 0, command
    return f"{time.perf_counter() - start:.1f} s | {peak / 1e9:.2f} GB"


def row(name: str, cost: str, loci: pd.DataFrame, causal: np.ndarray) -> None:
    holds = np.array(
        [(loci.chromosome == c) & (loci.start <= x) & (x <= loci.end) for c, x in causal]
    )
    found, false = holds.any(axis=1).sum(), np.sum(~holds.any(axis=0))
    print(f"| {name} | {cost} | {found} of {len(causal)} | {false} |", flush=True)


def ours(name: str, arguments: str, causal: np.ndarray) -> None:
    cost, groups = timed(f"{OURS} {arguments} --fdr 0.1 --out loci.csv"), pd.read_csv("loci.csv")
    row(f"{name}, FDR 0.1", cost, groups[groups.selected], causal)
    row("The same at FWER 0.1", " | ", groups[groups.pfer_level <= 0.1], causal)
    row("The same groups at p < 5e-8", " | ", groups[groups.pvalue < 5e-8], causal)


def peer(name: str, lines: list[str], output: str, columns: str, causal: np.ndarray) -> None:
    """Its SNPs with p < 5e-8 are clumped. A locus reaches 100 kb to each side of the lead."""
    if shutil.which(lines[0].split()[0]) and shutil.which("plink1.9"):
        snp, p = columns.split()
        clump = (
            f"plink1.9 --bfile study --clump {output} --clump-snp-field {snp} --clump-field "
            f"{p} --clump-p1 5e-8 --clump-r2 0.1 --clump-kb 1000 --allow-no-sex --out top"
        )
        Path("top.clumped").write_text("CHR BP\n")
        cost, top = timed(*lines, clump), pd.read_csv("top.clumped", sep=r"\s+")
        row(
            name,
            cost,
            pd.DataFrame({"chromosome": top.CHR, "start": top.BP - 1e5, "end": top.BP + 1e5}),
            causal,
        )
        leads = pd.read_csv("loci.csv").set_index("lead_snp").pvalue
        theirs = pd.read_csv(output, sep=r"\s+", index_col=snp)[p][leads.index]
        z = norm.isf(np.array([leads, theirs]).clip(1e-300) / 2)
        agreement, gap = np.corrcoef(z)[0, 1], np.ptp(z, axis=0).max()
        print(f"Leads' scores: correlation {agreement:.4f}, largest gap {gap:.3f}", file=sys.stderr)


def summary() -> None:
    ours(
        "Summary statistics, 600,000 SNPs, panel of 2,000",
        "gwas-summary scores.tsv.gz --panel study",
        write(2000, 600_000, 200, 5),
    )


def genotypes() -> None:
    causal = write(20_000, 600_000, 200, 4.7)
    ours("20,000 people, 600,000 SNPs", "gwas study", causal)
    peer(
        "plink2 and clumps",
        ["plink2 --bfile study --glm allow-no-covars --out scan"],
        "scan.PHENO1.glm.linear",
        "ID P",
        causal,
    )


def candidates() -> None:
    causal = write(161_000, 4072, 20, 8)
    ours("161,000 people, 4,072 SNPs", "gwas study", causal)


def mice() -> None:
    causal = write(1800, 10_000, 10, 8, family=10)
    ours("1,800 siblings in tens, 10,000 SNPs", "gwas study", causal)
    lines = [
        "gemma -bfile study -gk -silence",
        "gemma -bfile study -k output/result.cXX.txt -lmm -silence",
    ]
    peer("GEMMA and clumps", lines, "output/result.assoc.txt", "rs p_wald", causal)


def peers() -> None:
    causal = write(5000, 52_800, 60, 5.5)
    ours("5,000 people, 52,800 SNPs", "gwas study", causal)
    peer(
        "plink2 and clumps",
        ["plink2 --bfile study --glm allow-no-covars --out scan"],
        "scan.PHENO1.glm.linear",
        "ID P",
        causal,
    )
    bolt = (
        "bolt --bfile study --phenoUseFam --lmmInfOnly --LDscoresUseChip --numThreads 2 "
        "--statsFile bolt.tsv"
    )
    peer("BOLT-LMM and clumps", [bolt], "bolt.tsv", "SNP P_BOLT_LMM_INF", causal)


if __name__ == "__main__":
    print("| Job | Time | Memory | Causal SNPs found | False loci |\n|---|---|---|---|---|")
    for job in sys.argv[1:] or ["summary", "genotypes", "candidates", "mice", "peers"]:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            globals()[job]()
