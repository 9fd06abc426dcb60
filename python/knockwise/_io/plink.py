"""PLINK's binary genotype files."""

import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .._base.arguments import listing
from .._base.types import Positions, Singles
from .lines import open_text

if TYPE_CHECKING:
    import pandas as pd


def chromosome_key(text: object) -> str:
    """Returns what the spellings of one chromosome have in common."""
    return re.sub(r"^(CHR)?0*(?=.)", "", str(text).strip().upper())


def human_key(text: object) -> str:
    """Returns that key, with names in place of PLINK's numbers for human X, Y, XY and MT."""
    key = chromosome_key(text)
    return {"23": "X", "24": "Y", "25": "XY", "26": "MT", "M": "MT"}.get(key, key)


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


class FileSet(ABC):
    """The genotypes of one file, with its companions."""

    #: FID, IID, sex and PHENO, as text.
    people: pd.DataFrame
    #: snp, chromosome, position, and the alleles `counted` and `other`.
    snps: pd.DataFrame

    def __init__(self, path: Path) -> None:
        import pandas as pd

        self.path, self.ids = path, pd.Index(self.people.FID + " " + self.people.IID)
        if self.people.empty or self.snps.empty:
            raise ValueError(f"{path} holds no genotypes")
        if not self.ids.is_unique:
            raise ValueError(f"{path} lists {listing(self.ids[self.ids.duplicated()])} twice")

    @abstractmethod
    def read(self, rows: Positions, lines: Positions) -> Singles:
        """Returns a column for each of these SNPs, with the counted allele's dosages or NaN."""


class Bed(FileSet):
    def __init__(self, bed: Path) -> None:
        import pandas as pd
        from bed_reader import open_bed

        prefix = str(bed).removesuffix(".bed")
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
        self._reader = open_bed(bed, **counts, num_threads=1)
        super().__init__(Path(f"{prefix}.fam"))

    def read(self, rows: Positions, lines: Positions) -> Singles:
        return np.asarray(self._reader.read((rows, lines), "float32"))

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
