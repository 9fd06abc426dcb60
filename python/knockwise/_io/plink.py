"""PLINK's binary genotype files."""

import re
from collections.abc import Iterator, Sequence
from glob import glob
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .._base.arguments import listing
from .._base.calls import Calls, Codes, blocks
from .._base.memory import require_memory
from .._base.types import Positions
from .lines import open_text

if TYPE_CHECKING:
    import pandas as pd

type File = str | PathLike[str]


def chromosome_key(text: object) -> str:
    """Returns what the spellings of one chromosome have in common."""
    return re.sub(r"^(CHR)?0*(?=.)", "", str(text).strip().upper())


def human_key(text: object) -> str:
    """Returns that key, with names in place of PLINK's numbers for human X, Y, XY and MT."""
    key = chromosome_key(text)
    return {"23": "X", "24": "Y", "25": "XY", "26": "MT", "M": "MT"}.get(key, key)


def _natural(text: str) -> list[tuple[str, int]]:
    return [("", int(x)) if x.isdecimal() else (x, 0) for x in re.findall(r"\d{1,99}|\D+", text)]


def _columns(path: Path, *names: str) -> pd.DataFrame:
    """Returns the six columns of a .bim or .fam as they are written, indexed by line."""
    import pandas as pd

    with open_text(path) as file:
        rows = {number: cells for number, line in enumerate(file, 1) if (cells := line.split())}
    # A .bim may leave out the genetic distances.
    short = "cM" in names and all(len(cells) == 5 for cells in rows.values())
    names = tuple(name for name in names if not short or name != "cM")
    for number, cells in rows.items():
        if len(cells) < len(names):
            raise ValueError(f"{path} has {len(cells)} values in line {number}, and needs six")
    if not rows:
        raise ValueError(f"{path} is empty")
    values = [cells[: len(names)] for cells in rows.values()]
    return pd.DataFrame(values, index=list(rows), columns=list(names), dtype=str)


class _Fileset:
    def __init__(self, prefix: str, threads: int) -> None:
        import pandas as pd
        from bed_reader import open_bed

        self.prefix, bed = prefix, Path(f"{prefix}.bed")
        for suffix in "bed", "bim", "fam":
            if not (path := Path(f"{prefix}.{suffix}")).is_file() or not path.stat().st_size:
                raise ValueError(
                    f"{path} is absent or empty; PLINK data are a .bed, a .bim and a .fam"
                )
        with bed.open("rb") as file:
            if file.read(3) != b"\x6c\x1b\x01":
                raise ValueError(f"{bed} isn't a PLINK 1 .bed file in SNP-major order")
        people = _columns(Path(f"{prefix}.fam"), "FID", "IID", "father", "mother", "sex", "PHENO")
        self.people = people[["FID", "IID", "sex", "PHENO"]].reset_index(drop=True)
        bim = Path(f"{prefix}.bim")
        snps = _columns(bim, "chromosome", "snp", "cM", "position", "counted", "other")
        positions = pd.to_numeric(snps.position, errors="coerce").astype(float)
        if (wrong := ~(positions.abs() < 2**53) | (positions % 1 != 0)).any():
            line = int(snps.index[wrong][0])
            raise ValueError(f"{bim} has the position {snps.position[line]!r:.40} in line {line}")
        snps = snps.assign(position=positions.astype(int)).reset_index(drop=True)
        self.snps = snps[["snp", "chromosome", "position", "counted", "other"]]
        self._require_size(bed)
        counts = {"iid_count": len(people), "sid_count": len(snps)}
        self.reader = open_bed(bed, **counts, num_threads=threads)
        self.ids = pd.Index(self.people.FID + " " + self.people.IID)
        if not self.ids.is_unique:
            raise ValueError(f"{prefix}.fam lists {listing(self.ids[self.ids.duplicated()])} twice")

    def _require_size(self, bed: Path) -> None:
        rows, sites = len(self.people), len(self.snps)
        stride, size = -(-rows // 4), bed.stat().st_size
        if size != 3 + stride * sites:
            raise ValueError(
                f"{bed} has {size:,} bytes, but {rows:,} individuals and {sites:,} SNPs take "
                f"{3 + stride * sites:,}: it is truncated, or belongs to another .bim or .fam"
            )
        # The spare bits of a site's last byte are the same everywhere, unless they hold calls.
        spare = np.memmap(bed, np.uint8, "r", 3, (sites, stride))[:2000, -1] >> rows % 4 * 2
        if rows % 4 and spare.min() != spare.max():
            raise ValueError(f"{bed} holds more individuals than the {rows:,} of its .fam")


class Plink:
    """One set of files or several, with the SNPs in their order along the genome."""

    def __init__(self, bfile: File | Sequence[File], threads: int) -> None:
        import pandas as pd

        given = [bfile] if isinstance(bfile, str | PathLike) else bfile
        stems = [re.sub(r"\.(bed|bim|fam)$", "", str(name)) for name in given]
        found = (
            [x[:-4] for x in glob(f"{stem}.bed")] or [stem] if "*" in stem else [stem]
            for stem in stems
        )
        prefixes = sorted({prefix for part in found for prefix in part}, key=_natural)
        if not prefixes:
            raise ValueError("bfile names no files")
        self._sets = [_Fileset(prefix, threads) for prefix in prefixes]
        self.people, self.notes = self._sets[0].people, []
        snps = pd.concat([part.snps.assign(file=k) for k, part in enumerate(self._sets)])
        if excluded := int(np.sum(snps.position < 0)):
            snps = snps[snps.position >= 0]
            self.notes.append(f"{excluded:,} SNPs have a negative position, which excludes them.")
        if snps.empty:
            raise ValueError("every SNP has a negative position, which excludes it")
        spelling: dict[str, str] = {}
        same = {x: spelling.setdefault(chromosome_key(x), x) for x in snps.chromosome.unique()}
        snps["chromosome"] = snps.chromosome.map(same)
        places = snps.chromosome + ":" + snps.position.astype(str)
        snps["snp"] = snps.snp.where(snps.snp != ".", places)
        rank = {spelling[key]: k for k, key in enumerate(sorted(spelling, key=_natural))}
        order = np.lexsort((snps.position, snps.chromosome.map(rank)))
        #: With each one's `file`, and its `line` there.
        self.snps = snps.iloc[order].rename_axis("line").reset_index()
        if (self.snps.groupby("chromosome").line.diff() < 0).any():
            self.notes.append("The SNPs were sorted by position.")
        if repeated := int(snps.snp.duplicated().sum()):
            self.notes.append(
                f"{repeated:,} SNPs have the name of another. A name stands for all that bear it."
            )

    def read(self, rows: Positions) -> Calls:
        """The counts of each SNP's first allele, for these rows of `people`."""
        ids, sites = self._sets[0].ids[rows], len(self.snps)
        require_memory(0.75 * len(rows) * sites, f"{len(rows):,} individuals at {sites:,} SNPs")
        places = [part.ids.get_indexer(ids) for part in self._sets]
        for part, place in zip(self._sets, places, strict=True):
            if (place < 0).any():
                raise ValueError(
                    f"{part.prefix}.fam lacks {listing(ids[place < 0])}, "
                    f"of {self._sets[0].prefix}.fam"
                )

        def parts() -> Iterator[Codes]:
            files, lines = self.snps.file.to_numpy(), self.snps.line.to_numpy()
            for block in blocks(len(rows), sites):
                codes = np.empty((block.stop - block.start, len(rows)), np.uint8)
                for k in np.unique(files[block]):
                    own = files[block] == k
                    codes[own] = self._sets[k].reader.read((places[k], lines[block][own]), "int8").T
                yield codes

        return Calls.of(parts(), len(rows), sites)
