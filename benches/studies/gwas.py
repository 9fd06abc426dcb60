"""Error rates and power of `gwas` and `gwas_summary`, on coalescent and on real genotypes.

pip install msprime; python benches/studies/gwas.py [--traits 50] [--only REGEX] [--data FOLDER]

FOLDER holds mice/mice.bed and human/reference.vcf.gz. A locus is true if it holds a causal SNP. A
rate more than two standard errors above its level gets a "!", and fails the run.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from bed_reader import open_bed
from coalescent import admixed, haplotypes, paired, siblings, write_plink
from report import header, line

import knockwise as kw
from knockwise._io.genotypes import Genotypes

Generator = np.random.Generator
SPARSE, STRONG = [6] * 10, [30] + [6] * 8


@dataclass
class Setting:
    X: np.ndarray
    #: Each causal SNP's expected z-score.
    sizes: list[float]
    #: What else the trait holds, beside noise.
    shared: Callable[[Generator], Any] = lambda _: 0
    cases: float | None = None
    missing: float = 0
    panel: np.ndarray | None = None
    #: Files that hold X already.
    files: Path | None = None
    options: dict[str, Any] = field(default_factory=dict)


def trait(setting: Setting, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    X = setting.X
    common = np.flatnonzero(np.abs(X.mean(axis=0) - 1) < 0.88)
    causal = rng.choice(common, len(setting.sizes), replace=False)
    effects = rng.choice([-1, 1], len(causal)) * setting.sizes / np.sqrt(len(X))
    y = X[:, causal] @ (effects / X[:, causal].std(axis=0)) + setting.shared(rng)
    y += rng.standard_normal(len(X))
    return causal, y if setting.cases is None else y > np.quantile(y, 1 - setting.cases)


def results(setting: Setting, traits: list[np.ndarray], folder: Path) -> Iterator[kw.Loci]:
    options, X = {"fdr": 0.1, "rng": 1} | setting.options, setting.X
    if setting.panel is None:
        gaps = np.random.default_rng(0).random(X.shape, np.float32) < setting.missing
        files = setting.files or write_plink(folder / "study", np.where(gaps, np.nan, X))
        table = pd.DataFrame(np.transpose(traits)).add_prefix("y")
        pheno = table.assign(IID=Genotypes(files).people.IID)
        yield from kw.gwas(files, pheno, trait=list(table), max_missing=0.1, **options).values()
        return
    files, z = write_plink(folder / "panel", setting.panel), (X - X.mean(axis=0)) / X.std(axis=0)
    for y in traits:
        r = (y - y.mean()) @ z / (len(y) * y.std())
        table = pd.DataFrame({"Z": r * np.sqrt((len(y) - 2) / (1 - r**2)), "A1": "A", "A2": "G"})
        yield kw.gwas_summary(
            table.assign(SNP=table.index.map("rs{}".format)), files, len(y), **options
        )


def scores(result: kw.Loci, causal: pd.DataFrame) -> list[float]:
    groups = result.to_frame()
    holds = np.array(
        [
            (groups.chromosome == c) & (groups.start <= x) & (x <= groups.end)
            for c, x in causal.to_numpy()
        ]
    )
    true, (once, strict) = holds.any(axis=0), (groups.pfer_level <= level for level in (1, 0.1))
    errors = [
        np.sum(once & ~true),
        np.any(strict & ~true),
        np.sum(groups.selected & ~true) / max(groups.selected.sum(), 1),
    ]
    found = (
        np.any(holds & own.to_numpy(), axis=1).mean()
        for own in (groups.selected, strict, groups.pvalue < 5e-8)
    )
    return [*errors, *found]


def settings(data: Path | None) -> Iterator[tuple[str, Callable[[], Setting]]]:
    rng = np.random.default_rng(0)
    one = cache(lambda: haplotypes([15_000], 4, 1))
    two = cache(lambda: haplotypes([1000, 1000], 4, 2))
    people = cache(lambda: paired(one()))
    for name, sizes in ("10 loci", SPARSE), ("one strong locus", STRONG):
        yield f"10,000 unrelated, {name}", lambda sizes=sizes: Setting(people()[:10_000], sizes)
        for count in 500, 5000:
            yield (
                f"Panel of {count:,}, {name}",
                lambda sizes=sizes, count=count: Setting(
                    people()[:10_000], sizes, panel=people()[-count:]
                ),
            )
    yield "5% missing calls", lambda: Setting(people()[:4000], STRONG, missing=0.05)
    yield "50% cases", lambda: Setting(people()[:4000], [8] * 10, cases=0.5)
    yield "2% cases", lambda: Setting(people()[:10_000], [16] * 10, cases=0.02)
    for families in 300, 1000:

        def shared(rng: Generator, families: int = families) -> np.ndarray:
            return rng.standard_normal(families).repeat(4)

        yield (
            f"{families:,} families of 4",
            lambda families=families, shared=shared: Setting(
                siblings(one()[: 4 * families], 4, rng), [9] * 10, shared
            ),
        )
    yield (
        "Two populations",
        lambda: Setting(paired(two()), [7] * 10, lambda _: np.arange(2000) >= 1000),
    )

    def mosaics() -> Setting:
        X, shares = admixed(two(), rng)
        return Setting(X, [7] * 10, lambda _: 3 * shares)

    yield "Admixed", mosaics
    if data is None:
        return

    def mice() -> Setting:
        X = open_bed(data / "mice" / "mice.bed").read()
        z = np.nan_to_num((X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0))
        # Families are clusters of the most alike animals.
        from scipy.cluster.hierarchy import fcluster, linkage

        family = fcluster(linkage(z, "ward"), 170, "maxclust")
        X = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
        return Setting(
            X,
            [9] * 10,
            lambda rng: 0.7 * rng.standard_normal(171)[family],
            files=data / "mice" / "mice",
            options={"resolution": 0.05},
        )

    def humans() -> Setting:
        files = Genotypes(path := data / "human" / "reference.vcf.gz")
        X = files.dosages(np.arange(len(files.people)), np.arange(len(files.snps)))
        return Setting(X, [9] * 5, files=path, options={"maf": 0.05})

    yield "1,814 related mice", mice
    yield "300 people, real", humans


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traits", type=int, default=50)
    parser.add_argument("--only", default="", help="run the rows whose name matches")
    parser.add_argument("--data", type=Path)
    arguments, failed = parser.parse_args(), False
    header(
        "Study", "PFER 1", "FWER 0.1", "FDR 0.1", "Found at FDR 0.1", "At FWER 0.1", "At p < 5e-8"
    )
    for name, make in settings(arguments.data):
        if not re.search(arguments.only, name):
            continue
        setting = make()
        causal, traits = zip(
            *(trait(setting, np.random.default_rng([5, k])) for k in range(arguments.traits)),
            strict=True,
        )
        with tempfile.TemporaryDirectory() as folder:
            found = list(results(setting, list(traits), Path(folder)))
            snps = Genotypes(setting.files or next(Path(folder).glob("*.bed"))).snps
        places = snps[["chromosome", "position"]]
        table = np.array(
            [scores(own, places.iloc[sites]) for own, sites in zip(found, causal, strict=True)]
        )
        means, errors = table.mean(axis=0), table.std(axis=0)[:3] / np.sqrt(len(table))
        over = means[:3] > np.array([1, 0.1, 0.1]) + 2 * errors
        rates = (
            f"{m:.2f} ({e:.2f}){'!' * int(o)}" for m, e, o in zip(means, errors, over, strict=False)
        )
        line([name, *rates, *(f"{m:.2f}" for m in means[3:])])
        failed |= over.any()
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
