"""What other studies say of our SNPs: lists of names, and summary statistics."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import choice, listing
from .._base.frames import is_pandas
from .._base.types import Floats, Mask
from .lines import read_lines
from .plink import chromosome_name
from .stream import stream_columns

if TYPE_CHECKING:
    import pandas as pd

#: The headers of GWAS-SSF, PLINK 2, regenie and others, without punctuation and by preference.
HEADERS = {
    "snp": ("rsid", "id", "snp", "markername", "snpid", "rs", "variantid"),
    "chromosome": ("chromosome", "chrom", "chr"),
    "position": ("basepairlocation", "bp", "pos", "position", "genpos"),
    "p": ("pvalue", "p", "pval"),
    "log10p": ("neglog10pvalue", "log10p", "neglog10p"),
    "test": ("test",),
}

#: The other tests in PLINK's and regenie's output are of covariates and interactions.
_OF_THE_SNP = r"(ADD|DOM|REC|HET|HOM|GENO(_2DF)?|ALLELIC|TREND)(-(?!INT).*)?"


def listed(snps: pd.DataFrame, given: Any) -> tuple[Mask, str]:
    """The SNPs that a list or a file names, and a note."""
    if isinstance(given, str | PathLike):
        lines = [re.findall(r"[^\s,;\"']+", line) for line in read_lines(Path(given))]
        if 2 * sum(len(line) > 1 for line in lines) > max(2, sum(map(bool, lines))):
            raise ValueError(
                f"{given} must list one SNP a line; summary statistics need a p-value threshold"
            )
        given = [name for line in lines for name in line]
    names = {
        str(name).strip().casefold() for name in (np.ravel(given) if is_pandas(given) else given)
    }
    found = snps.snp.str.casefold().isin(names).to_numpy()
    return found, f"Candidates: {snps.snp[found].nunique():,} of {len(names):,} names matched."


def strengths(
    snps: pd.DataFrame, given: Any, columns: Mapping[str, str] | None
) -> tuple[Floats, str]:
    """Each SNP's -log10 p in a study, or NaN; and a note."""
    import pandas as pd

    if not is_pandas(given) and not isinstance(given, str | PathLike):
        raise ValueError(f"summary statistics must be a file or a data frame, not {given!r:.40}")
    source = "The summary statistics" if is_pandas(given) else Path(given).name
    named = {choice("a key of columns", k, list(HEADERS)): v for k, v in (columns or {}).items()}
    if is_pandas(given):
        if not (picked := _pick(list(map(str, given.columns)), named)):
            raise ValueError(f"{source} {_NEEDED}; their columns are {listing(given.columns)}")
        chunks = iter(
            [given.iloc[:, list(picked.values())].set_axis(list(picked), axis=1).astype("string")]
        )
    else:
        chunks = stream_columns(Path(given), lambda names: _pick(names, named), _NEEDED)
    keys = {"name": _names(snps), "position": _places(snps.astype(str))}
    best: dict[str, list[pd.Series[float]]] = {"name": [], "position": []}
    total = 0
    for chunk in chunks:
        if "test" in chunk and (additive := chunk.test.str.fullmatch(_OF_THE_SNP, na=False)).any():
            chunk = chunk[additive]
        total += len(chunk)
        for way, theirs in ("name", _names(chunk)), ("position", _places(chunk)):
            ours = theirs.isin(keys[way].dropna())
            best[way].append(_strength(chunk[ours], source).set_axis(theirs[ours]))
    by_name, by_place = (
        keys[way].map(pd.concat(best[way]).groupby(level=0).max()).to_numpy(float, na_value=np.nan)
        for way in best
    )
    # Positions differ between genome builds, so they serve only where names hardly match.
    way = "name" if 2 * np.sum(by_name >= 0) >= np.sum(by_place >= 0) else "position"
    found = by_name if way == "name" else by_place
    if np.isnan(found).all():
        raise ValueError(
            f"{source}: no SNP with a p-value matches ours ({listing(snps.snp, 3)}), "
            "by name or position"
        )
    matched = f"{np.sum(found >= 0):,} of our {len(snps):,} SNPs matched by {way}"
    return found.astype(float), f"{source}: {matched}, among {total:,} rows."


_NEEDED = (
    "must have a column of p-values, and one of SNP names or two of chromosome and position. "
    "Name unusual ones with columns (--column), by the keys snp, chromosome, position, p or "
    "log10p; those that you name must be there"
)


def _pick(names: list[str], named: Mapping[str, str]) -> dict[str, int]:
    """The position of each role's column, or nothing if some that are needed are absent."""
    plain = [re.sub(r"[\W_]", "", name).casefold() for name in names]
    exact = [name.casefold() for name in names]
    picked = {
        role: exact.index(name.casefold())
        for role, name in named.items()
        if name.casefold() in exact
    }
    if len(picked) < len(named):
        return {}
    for role, known in HEADERS.items():
        taken = role in picked or (role in ("p", "log10p") and {"p", "log10p"} & set(picked))
        if not taken and (found := [plain.index(name) for name in known if name in plain]):
            picked[role] = found[0]
    placed = "snp" in picked or {"chromosome", "position"} <= set(picked)
    return picked if placed and {"p", "log10p"} & set(picked) else {}


def _names(table: pd.DataFrame) -> pd.Series[Any]:
    return table.reindex(columns=["snp"]).snp.astype("string").str.strip().str.casefold()


def _places(table: pd.DataFrame) -> pd.Series[Any]:
    table = table.reindex(columns=["chromosome", "position"]).astype("string")
    plain = {name: chromosome_name(name) for name in table.chromosome.dropna().unique()}
    return (
        table.chromosome.map(plain).astype("string")
        + ":"
        + table.position.str.strip().str.removesuffix(".0")
    )


def _strength(table: pd.DataFrame, source: str) -> pd.Series[float]:
    import pandas as pd

    role = "p" if "p" in table else "log10p"
    text = table[role].str.strip().str.replace(",", ".")
    values = pd.to_numeric(text, errors="coerce").astype(float)
    wrong = text.notna() & ~values.between(0, 1 if role == "p" else np.inf)
    if wrong.any():
        meaning = "p-value" if role == "p" else "-log10 p"
        raise ValueError(f"{source}: {text[wrong].iloc[0]!r} is no {meaning}")
    with np.errstate(divide="ignore"):
        return pd.Series(np.abs(np.log10(values.to_numpy()))) if role == "p" else values
