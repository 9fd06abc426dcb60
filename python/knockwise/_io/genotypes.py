"""Genotypes in one set of files or several, in any of the formats."""

import re
from collections.abc import Callable, Sequence
from glob import glob
from os import PathLike
from pathlib import Path

import numpy as np

from .._base.arguments import listing
from .._base.calls import MISSING, Calls, Codes, blocks
from .._base.memory import require_memory
from .._base.types import Positions, Singles
from .dosages import Bgen, Pgen, Vcf
from .plink import Bed, FileSet, chromosome_key

type File = str | PathLike[str]
#: A prefix stands for the first of these that exists.
_FORMATS: dict[str, Callable[[Path], FileSet]] = {".bed": Bed, ".pgen": Pgen, ".bgen": Bgen}
_FORMATS |= dict.fromkeys((".vcf", ".vcf.gz", ".vcf.bgz", ".bcf"), Vcf)


def _natural(text: str) -> list[tuple[str, int]]:
    return [("", int(x)) if x.isdecimal() else (x, 0) for x in re.findall(r"\d{1,99}|\D+", text)]


def _files(name: str) -> list[str]:
    name = re.sub(r"\.(pvar(\.zst)?|psam)$", ".pgen", re.sub(r"\.(bim|fam)$", ".bed", name))
    options = [name] if name.endswith(tuple(_FORMATS)) else [name + end for end in _FORMATS]
    found = (glob(own) if "*" in own else [own] * Path(own).is_file() for own in options)
    return next(filter(None, found), options[:1])


def _opened(name: str) -> FileSet:
    kind = next(kind for end, kind in _FORMATS.items() if name.endswith(end))
    if kind is not Bed and not Path(name).is_file():
        raise ValueError(f"{name} is absent")
    return kind(Path(name))


class Genotypes:
    """The individuals of the first set, and the SNPs of all in their order along the genome."""

    def __init__(self, files: File | Sequence[File]) -> None:
        import pandas as pd

        given = [files] if isinstance(files, str | PathLike) else files
        names = sorted({own for name in given for own in _files(str(name))}, key=_natural)
        if not names:
            raise ValueError("no genotype files are named")
        self._sets = [_opened(name) for name in names]
        self.people, self.notes = self._sets[0].people, list[str]()
        self._places = [part.ids.get_indexer(self._sets[0].ids) for part in self._sets]
        snps = pd.concat([part.snps.assign(file=k) for k, part in enumerate(self._sets)])
        for reason, excluded in (
            ("a negative position", snps.position < 0),
            ("more than two alleles", snps.counted.str.contains(",", regex=False)),
        ):
            if excluded.any():
                self.notes.append(f"{excluded.sum():,} SNPs have {reason}, which excludes them.")
        snps = snps[(snps.position >= 0) & ~snps.counted.str.contains(",", regex=False)]
        if snps.empty:
            raise ValueError(" ".join(["no SNP is left.", *self.notes]))
        spelling: dict[str, str] = {}
        same = {x: spelling.setdefault(chromosome_key(x), x) for x in snps.chromosome.unique()}
        snps["chromosome"] = snps.chromosome.map(same)
        places = snps.chromosome + ":" + snps.position.astype(str)
        snps["snp"] = snps.snp.where(snps.snp != ".", places)
        rank = {spelling[key]: k for k, key in enumerate(sorted(spelling, key=_natural))}
        order = np.lexsort((snps.position, snps.chromosome.map(rank)))
        self.snps = snps.iloc[order].rename_axis("line").reset_index()
        if (self.snps.groupby("chromosome").line.diff() < 0).any():
            self.notes.append("The SNPs were sorted by position.")
        if repeated := int(snps.snp.duplicated().sum()):
            self.notes.append(
                f"{repeated:,} SNPs have the name of another. A name stands for all that bear it."
            )
        self._files, self._lines = (
            self.snps.pop("file").to_numpy(),
            self.snps.pop("line").to_numpy(),
        )

    def dosages(self, rows: Positions, sites: Positions) -> Singles:
        """Returns a column for each site, with its counted allele's dosages. NaN is missing."""
        parts, files = [], self._files[sites]
        for k in np.unique(files):
            if (absent := self._places[k][rows] < 0).any():
                first, other = self._sets[0], self._sets[k]
                raise ValueError(
                    f"{other.path} lacks {listing(first.ids[rows[absent]])}, of {first.path}"
                )
            parts.append(self._sets[k].read(self._places[k][rows], self._lines[sites[files == k]]))
        if len(parts) == 1:
            return np.asarray(parts[0])
        found = np.empty((len(rows), len(sites)), np.float32, "F")
        found[:, np.argsort(files, kind="stable")] = np.hstack(parts) if parts else 0
        return found

    def calls(self, rows: Positions, sites: Positions) -> Calls:
        """Returns the nearest whole dosages, packed."""
        require_memory(
            0.75 * len(rows) * len(sites), f"{len(rows):,} individuals at {len(sites):,} SNPs"
        )
        parts = (rounded(self.dosages(rows, sites[own])) for own in blocks(len(rows), len(sites)))
        return Calls.of(parts, len(rows), len(sites))


def rounded(dosages: Singles) -> Codes:
    """Returns the nearest calls, with a row for each site."""
    raised = dosages.T + 0.5
    return np.fmin(raised, MISSING, out=raised).astype(np.uint8)
