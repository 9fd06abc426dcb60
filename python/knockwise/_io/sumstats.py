"""What other studies say of our SNPs: lists of names, and summary statistics."""

import re
from collections.abc import Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import choice, listing
from .._base.frames import is_pandas, native
from .._base.types import Floats, Mask
from .lines import read_lines
from .plink import human_key
from .stream import picked_columns, stream_columns

if TYPE_CHECKING:
    import pandas as pd

#: The headers of GWAS-SSF, PLINK 2, regenie, FinnGen, SAIGE, BOLT-LMM, GEMMA and METAL,
#: without punctuation and by preference.
HEADERS = {
    "snp": ("rsid", "rsids", "id", "snp", "markername", "markerid", "snpid", "rs", "variantid"),
    "chromosome": ("chromosome", "chrom", "chr"),
    "position": ("basepairlocation", "bp", "pos", "position", "ps", "genpos"),
    "p": ("pvalue", "p", "pval", "pboltlmm", "pboltlmminf", "plinreg", "pwald", "plrt", "pscore"),
    "log10p": ("neglog10pvalue", "log10p", "neglog10p", "mlogp", "logp"),
    "test": ("test",),
    "allele": ("effectallele", "a1", "allele1", "ea", "alt", "testedallele"),
    "other": (
        "otherallele",
        "a2",
        "allele0",
        "allele2",
        "nea",
        "noneffectallele",
        "omitted",
        "ax",
        "ref",
    ),
    "z": ("z", "zscore", "zstat"),
    "beta": ("beta", "b", "effect"),
    "odds": ("oddsratio", "or"),
    "se": ("standarderror", "se", "stderr", "sebeta", "logorse"),
    "n": ("n", "obsct", "nmiss", "totalsamplesize", "samplesize", "weight"),
    "frequency": (
        "effectallelefrequency",
        "eaf",
        "a1freq",
        "afallele2",
        "afalt",
        "freq1",
        "af",
        "frq",
    ),
    "alternative": ("alt",),
}

#: The other tests in PLINK's and regenie's output are of covariates and interactions.
_OF_THE_SNP = r"(ADD|DOM|REC|HET|HOM|GENO(_2DF)?|ALLELIC|TREND)(-(?!INT).*)?"
#: As in chr1:1000:A:G and 1_1000_A_G.
_PLACE_IN_NAME = r"^(?:chr)?(\d+|[xyzw]|mt?)[:_](\d+)(?:[:_]|$)"


def listed(snps: pd.DataFrame, given: Any) -> tuple[Mask, str]:
    """The SNPs that a list or a file names, and a note."""
    if isinstance(given := native(given), str) and not Path(given).exists():
        if not snps.snp.str.casefold().eq(given.casefold()).any():
            raise FileNotFoundError(f"candidates: {given} is neither a file nor a SNP's name")
        given = [given]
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
    ours, theirs, source, total = matching_rows(snps, given, columns, scored=False)
    theirs = theirs.assign(strength=strength(theirs, source).to_numpy())
    found, way = _matched(ours, theirs.dropna(subset="strength"))
    if way == "position" and 100 * np.sum(found >= 0) < min(len(snps), total):
        found[:] = np.nan  # So few match by chance on another genome build.
    if np.isnan(found).all():
        raise no_match(source, snps)
    matched = f"{np.sum(found >= 0):,} of our {len(snps):,} SNPs matched by {way}"
    return found.astype(float), f"{source}: {matched}, among {total:,} rows."


def no_match(source: str, snps: pd.DataFrame) -> ValueError:
    return ValueError(
        f"{source}: no SNP with a p-value matches ours ({listing(snps.snp, 3)}), "
        "by name or position. Positions must be of the same genome build"
    )


def matching_rows(
    snps: pd.DataFrame, given: Any, columns: Mapping[str, str] | None, scored: bool
) -> tuple[pd.DataFrame, pd.DataFrame, str, int]:
    """Returns our SNPs' keys; the study's rows that share one, with theirs; its name and length.

    `scored` asks for the columns that give a z-score, and not only for a p-value.
    """
    import pandas as pd

    if not is_pandas(given := native(given)) and not isinstance(given, str | PathLike):
        raise ValueError(f"summary statistics must be a file or a data frame, not {given!r:.40}")
    source = "The summary statistics" if is_pandas(given) else Path(given).name
    named = {choice("a key of columns", k, list(HEADERS)): v for k, v in (columns or {}).items()}
    pick, needed = partial(_pick, named=named, scored=scored), _NEEDED[scored]
    needed += (
        ", and one of SNP names or two of chromosome and position. Name unusual ones with columns "
        f"(--column), by the keys {listing(HEADERS, 20)}; those that you name must be there"
    )
    chunks = (
        [picked_columns(given, pick, f"the table of summary statistics {needed}")]
        if is_pandas(given)
        else stream_columns(Path(given), pick, needed)
    )
    ours, kept, total = _keys(snps[["snp", "chromosome", "position"]]), [], 0
    names, places = pd.Index(ours.name.dropna().unique()), pd.Index(ours.place.unique())
    for chunk in chunks:
        if "test" in chunk and (additive := chunk.test.str.fullmatch(_OF_THE_SNP, na=False)).any():
            chunk = chunk[additive]
        total, keys = total + len(chunk), _keys(chunk := chunk.reset_index(drop=True))
        keys = keys[(names.get_indexer(keys.name) >= 0) | (places.get_indexer(keys.place) >= 0)]
        kept.append(
            keys.join(chunk.drop(columns=["snp", "chromosome", "position"], errors="ignore"))
        )
    if not kept:
        raise ValueError(f"{source} has no rows")
    return ours, pd.concat(kept, ignore_index=True), source, total


_NEEDED = (
    "must have a column of p-values",
    "must have columns of the effect allele, and of z, or of an effect with its standard error or "
    "p-value",
)
#: A column that the caller names wins over one that gives the same figure in another way.
_REPLACED_BY = {"z": {"beta", "odds", "se"}, "beta": {"odds"}, "odds": {"beta"}, "p": {"log10p"}}
_P_ROLES = {"snp", "chromosome", "position", "p", "log10p", "test"}


def _pick(names: list[str], named: Mapping[str, str], scored: bool) -> dict[str, int]:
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
    # GEMMA's n_miss counts the missing calls, and PLINK's NMISS the others.
    free = {plain[j]: j for j in reversed(range(len(names))) if exact[j] != "n_miss"}
    free = {name: j for name, j in free.items() if j not in picked.values()}
    for role, known in HEADERS.items():
        if role in picked or named.keys() & _REPLACED_BY.get(role, set()):
            continue
        if role in ("allele", "other") and named.keys() & {"allele", "other"}:
            known = HEADERS["other"] + HEADERS["allele"]
        if found := [free[name] for name in known if name in free]:
            picked[role] = found[0]
    if "p" in picked:
        picked.pop("log10p", None)
    alleles = {"allele", "other"}
    if "afallele2" in plain and alleles <= picked.keys() and not alleles & named.keys():
        picked["allele"], picked["other"] = picked["other"], picked["allele"]  # SAIGE's is second.
    roles = set(picked)
    placed, tested = "snp" in roles or {"chromosome", "position"} <= roles, roles & {"p", "log10p"}
    if not scored:
        return (
            {role: picked[role] for role in picked if role in _P_ROLES} if placed and tested else {}
        )
    sized = "z" in roles or (roles & {"beta", "odds"} and ("se" in roles or tested))
    return picked if placed and sized and "allele" in roles else {}


def _keys(table: pd.DataFrame) -> pd.DataFrame:
    """Returns each SNP's `name` and `place`, in a row for each of its names."""
    import pandas as pd

    table = table.reindex(columns=["snp", "chromosome", "position"]).astype("string")
    names = table.snp.str.strip().str.lower()
    if table.position.isna().all() or table.chromosome.isna().all():
        table[["chromosome", "position"]] = names.str.extract(_PLACE_IN_NAME)
    plain = {name: human_key(name) for name in table.chromosome.dropna().unique()}
    positions = table.position.str.strip()
    if (odd := positions.str.contains("[.eE]", na=False)).any():  # R writes 100000 as 1e+05.
        numbers = pd.to_numeric(positions[odd], errors="coerce").astype(float)
        positions[odd] = numbers.map("{:.0f}".format)
    keys = table.assign(
        name=names, place=table.chromosome.map(plain).astype("string") + ":" + positions
    )
    if names.str.contains(",rs", regex=False).any():
        keys = keys.assign(name=names.str.split(",")).explode("name").astype("string")
    return keys[["name", "place"]]


def placeable(ours: pd.DataFrame, theirs: pd.DataFrame) -> Mask:
    """Marks their rows that may match by position.

    Positions differ between genome builds, which shows in the SNPs that both tables name.
    """
    import pandas as pd

    named = ours.merge(theirs[["name", "place"]].dropna(), on="name")
    same_build = 2 * np.sum(named.place_x == named.place_y) >= len(named)
    numbered = [own.name.str.fullmatch(r"rs\d+", na=False) for own in (ours, theirs)]
    known = pd.Index(ours.place[numbered[0]].unique())
    others = numbered[1] & (known.get_indexer(pd.Index(theirs.place)) >= 0)
    return np.asarray(~others & bool(same_build) & theirs.place.notna(), bool)


def _matched(ours: pd.DataFrame, theirs: pd.DataFrame) -> tuple[Floats, str]:
    """Returns each of our SNPs' strength by its name, or else by its place; and which did more."""

    def by(key: str, rows: pd.DataFrame) -> Floats:
        found = ours[key].map(rows.groupby(key).strength.max()).astype(float)
        return np.array(found.groupby(level=0).max(), float)

    by_name, by_place = by("name", theirs), by("place", theirs[placeable(ours, theirs)])
    found = np.where(np.isnan(by_name), by_place, by_name)
    return found, "name" if 2 * np.sum(by_name >= 0) >= np.sum(found >= 0) else "position"


def strength(table: pd.DataFrame, source: str) -> pd.Series[float]:
    """Returns each row's -log10 p."""
    import pandas as pd

    role = "p" if "p" in table else "log10p"
    text = table[role].str.strip().str.replace(",", ".")
    values = pd.to_numeric(text, errors="coerce").astype(float)
    if role == "log10p" and (values <= 0).sum() == values.count():
        values = -values  # METAL writes log10 p itself.
    wrong = text.notna() & ~values.between(0, 1 if role == "p" else np.inf)
    if wrong.any():
        meaning = "p-value" if role == "p" else "-log10 p"
        raise ValueError(f"{source}: {text[wrong].iloc[0]!r} is no {meaning}")
    with np.errstate(divide="ignore"):
        return pd.Series(np.abs(np.log10(values.to_numpy()))) if role == "p" else values
