"""PGEN, BGEN and VCF files, each through its own library."""

import importlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.types import Positions, Singles
from .lines import open_text
from .plink import FileSet

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["snp", "chromosome", "position", "counted", "other"]


def _library(name: str, extra: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise ImportError(
            f"{extra.upper()} files need {name}: pip install 'knockwise[{extra}]'"
        ) from None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Names the file in its library's errors, which are of many kinds."""
    try:
        yield
    except ImportError, MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"{path} is damaged, or can't be read: {error}") from None


def _people(ids: Any, sex: Any = "0", family: Any = "0") -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame({"FID": family, "IID": list(ids), "sex": sex, "PHENO": "NA"}, dtype=str)


def _snps(rows: Any) -> pd.DataFrame:
    """A SNP with several other alleles has them with commas between."""
    import pandas as pd

    return pd.DataFrame(rows, columns=_COLUMNS).astype(
        dict.fromkeys(_COLUMNS, str) | {"position": int}
    )


class Pgen(FileSet):
    def __init__(self, path: Path) -> None:
        pgenlib, self._lock = _library("pgenlib", "pgen"), Lock()
        described = next(
            (own for end in (".pvar", ".pvar.zst") if (own := path.with_suffix(end)).is_file()),
            None,
        )
        if described is None or not path.with_suffix(".psam").is_file():
            raise ValueError(f"{path} needs its .pvar and .psam beside it")
        with open_text(path.with_suffix(".psam")) as file:
            header, *rows = [
                line.split() for line in file if line.strip() and line[:2] != "##"
            ] or [[""]]
        if not header[0].startswith("#"):
            header, rows = ["FID", "IID", "PAT", "MAT", "SEX", "PHENO1"], [header, *rows]
        with _reading(path):
            known = dict(
                zip([x.lstrip("#") for x in header], zip(*rows, strict=True), strict=False)
            )
            self.people = _people(known["IID"], known.get("SEX", "0"), known.get("FID", "0"))
            self.people["PHENO"] = known.get("PHENO1", "NA")
            self._pvar = pvar = pgenlib.PvarReader(bytes(described))
            self.snps = _snps([_variant(pvar, k) for k in range(pvar.get_variant_ct())])
            self._reader = pgenlib.PgenReader(bytes(path), len(rows), pvar=pvar)
        super().__init__(path)

    def read(self, rows: Positions, lines: Positions) -> Singles:
        found = np.empty((len(lines), len(self.people)), np.float32)
        with self._lock, _reading(self.path):
            self._reader.read_dosages_list(lines.astype(np.uint32), found)
        found = found.take(rows, axis=1)
        found[found < 0] = np.nan
        return found.T


def _variant(pvar: Any, k: int) -> tuple[Any, ...]:
    first, *others = (pvar.get_allele_code(k, j).decode() for j in range(pvar.get_allele_ct(k)))
    place = pvar.get_variant_chrom(k).decode(), pvar.get_variant_pos(k)
    return pvar.get_variant_id(k).decode(), *place, ",".join(others), first


class Bgen(FileSet):
    def __init__(self, path: Path) -> None:
        bgen, self._lock, sample = _library("bgen", "bgen"), Lock(), path.with_suffix(".sample")
        with _reading(path):
            self._reader = bgen.BgenReader(path)
            self.people = _people(self._reader.samples)
            self._variants = list(self._reader)
            self.snps = _snps(
                [
                    (v.rsid, v.chrom, v.pos, ",".join(v.alleles[:-1]), v.alleles[-1])
                    for v in self._variants
                ]
            )
        if sample.is_file():
            with open_text(sample) as file:
                header, _, *rows = [line.split() for line in file if line.strip()]
            if len(rows) != len(self.people) or any(len(row) != len(header) for row in rows):
                raise ValueError(
                    f"{sample} must have a full row for each of {len(self.people):,} samples"
                )
            known = dict(zip(header, zip(*rows, strict=True), strict=True))
            self.people = _people(
                known[header[len(header) > 1 and header[1] == "ID_2"]],
                known.get("sex", "0"),
                known[header[0]],
            )
        super().__init__(path)

    def read(self, rows: Positions, lines: Positions) -> Singles:
        found = np.empty((len(lines), len(rows)), np.float32)
        with self._lock, _reading(self.path):
            for out, line in zip(found, lines, strict=True):
                # A fresh variant doesn't keep what it has unpacked.
                out[:] = 2 - self._reader[int(line)].alt_dosage[rows]
        return found.T


class Vcf(FileSet):
    """A VCF can only be read in order, so its dosages are first copied to a temporary file."""

    #: A dosage is kept as a byte, in these steps; and 255 is missing.
    _STEPS = 127

    def __init__(self, path: Path) -> None:
        cyvcf2, described = _library("cyvcf2", "vcf"), []
        with _reading(path), tempfile.TemporaryFile() as file:
            reader = cyvcf2.VCF(str(path), gts012=True, strict_gt=True)
            self.people = _people(reader.samples)
            for variant in reader:
                if "DS" in variant.FORMAT:
                    dosages = variant.format("DS")[:, 0]
                else:
                    dosages = np.where(variant.gt_types == 3, np.nan, variant.gt_types)
                steps = np.where(dosages >= 0, np.rint(np.minimum(dosages, 2) * self._STEPS), 255)
                file.write(steps.astype(np.uint8).tobytes())
                alleles = ",".join(variant.ALT) or ".", variant.REF
                described.append((variant.ID or ".", variant.CHROM, variant.POS, *alleles))
            reader.close()
            file.flush()
            self._steps = np.memmap(file, np.uint8, "r", shape=(len(described), len(self.people)))
        self.snps = _snps(described)
        super().__init__(path)

    def read(self, rows: Positions, lines: Positions) -> Singles:
        values = np.append(np.arange(255) / self._STEPS, np.nan).astype(np.float32)
        return np.asarray(values[self._steps[lines].take(rows, axis=1)].T)
