"""A study's summary statistics, brought to the alleles of a panel. One wrong sign makes a locus."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.types import Floats
from .._io import sumstats

if TYPE_CHECKING:
    import pandas as pd

#: A SNP that fewer than this share of the study have doesn't follow the panel's correlations.
_LEAST_SHARE = 0.8
#: An A/T or C/G SNP's strand is settled by frequencies that are this far from one half.
_SETTLED, _CONSISTENT = 0.1, 0.98
#: Populations whose frequencies differ by a larger Fst have other correlations.
_OTHER_ANCESTRY = 0.04
_COMPLEMENT = {"A": "T", "T": "A", "C": "G", "G": "C"}


def harmonised(
    snps: pd.DataFrame, people: int, given: Any, columns: Mapping[str, str] | None
) -> tuple[pd.DataFrame, str]:
    """Returns `z`, `effect` and `n` by row of the panel's SNPs, where known; and a note."""
    import pandas as pd

    ours, theirs, source, total = sumstats.matching_rows(snps, given, columns, scored=True)
    keys = ours.rename_axis("site").reset_index()
    by_name = keys[["site", "name"]].dropna().merge(theirs, on="name")
    rest = keys[~keys.site.isin(by_name.site)][["site", "place"]]
    by_place = rest.merge(theirs[sumstats.placeable(ours, theirs)], on="place")
    rows = pd.concat([by_name, by_place], ignore_index=True)
    if by_name.empty and 100 * len(rows) < max(min(len(snps), total), 1):
        raise sumstats.no_match(source, snps)

    panel = snps.iloc[rows.site].reset_index(drop=True)
    z, effect = _scores(rows, source), _effects(rows, source)
    frequency = _numbers(rows, "frequency", source)
    sign, complemented, ambiguous = _orientation(rows, panel)
    stated = np.where(sign > 0, frequency, 1 - frequency) - 0.5
    seen = panel.frequency.to_numpy() - 0.5
    settled = np.minimum(np.abs(stated), np.abs(seen)) > _SETTLED
    if (compared := (sign != 0) & ~ambiguous & np.isfinite(stated)).sum() >= 50:
        _require_same_ancestry(stated[compared], seen[compared], people, source)
    # The other SNPs show whose frequency it is: the effect allele's, the other's, or the rarer's.
    agreement = np.sign(stated * seen)
    whose = agreement[compared & settled].sum() / (np.sum(compared & settled) or np.inf)
    settled &= abs(whose) >= _CONSISTENT
    sign = np.where(ambiguous & settled & (agreement * whose < 0), -sign, sign)
    if len(unfit := {*rows.site} - {*rows.site[sign != 0]}) > 0.3 * rows.site.nunique() + 3:
        raise ValueError(
            f"{source}: {len(unfit):,} of the {rows.site.nunique():,} SNPs that match the panel "
            "have other alleles; the two must be of one genome build"
        )

    n, kept, counts = _numbers(rows, "n", source), np.ones(len(rows), bool), []
    usual = np.nanquantile(n, 0.9) if np.isfinite(n).any() else 0
    for reason, faulty in {
        "without a score": ~np.isfinite(z),
        "with other alleles": sign == 0,
        "A/T or C/G on an unknown strand": ambiguous & ~settled,
        f"with under {_LEAST_SHARE:.0%} of the usual sample size": n < _LEAST_SHARE * usual,
        "listed twice": rows.site.where(sign != 0).duplicated(keep=False).to_numpy(),
    }.items():
        counts.append(f"{np.sum(kept & faulty):,} {reason}")
        kept &= ~faulty
    note = (
        f"{source}: of {total:,} rows, {len(by_name):,} match the panel by name and "
        f"{len(by_place):,} by position. Dropped: {'; '.join(counts)}. Of the {kept.sum():,} left, "
        f"{np.sum(kept & (sign < 0)):,} had swapped alleles and {np.sum(kept & complemented):,} "
        "were on the other strand."
    )
    if not kept.any():
        raise ValueError(f"no SNP is left. {note}")
    found = pd.DataFrame({"z": sign * z, "effect": sign * effect, "n": n}, rows.site.to_numpy())
    return found[kept].sort_index(), note


def _numbers(rows: pd.DataFrame, role: str, source: str) -> Floats:
    if role not in rows:
        return np.full(len(rows), np.nan)
    text = rows[role].str.strip()
    if role == "n":
        text = text.str.replace(r"[,.](\d{3})\b", r"\1", regex=True).where(
            text.str.fullmatch(r"\d{1,3}([,.]\d{3})+", na=False), text
        )
    try:
        numbers = text.str.replace(",", ".").astype("float64[pyarrow]")
    except ValueError as error:
        raise ValueError(f"{source}: the column of {role} must hold numbers: {error}") from None
    return np.asarray(numbers.to_numpy(float, na_value=np.nan))


def _effects(rows: pd.DataFrame, source: str) -> Floats:
    beta = _numbers(rows, "beta", source)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.isnan(beta), np.log(_numbers(rows, "odds", source)), beta)


def _scores(rows: pd.DataFrame, source: str) -> Floats:
    """Each row's z; or else its effect over the standard error; or else what its p-value gives."""
    from scipy.special import ndtri_exp

    z, effect = _numbers(rows, "z", source), _effects(rows, source)
    with np.errstate(divide="ignore", invalid="ignore"):
        z = np.where(np.isnan(z), effect / _numbers(rows, "se", source), z)
    if (lacking := np.isnan(z) & ~np.isnan(effect)).any() and {"p", "log10p"} & {*rows}:
        logs = -np.log(10) * sumstats.strength(rows[lacking], source).to_numpy().clip(max=323)
        z[lacking] = -np.sign(effect[lacking]) * ndtri_exp(logs - np.log(2))
    return z


def _orientation(rows: pd.DataFrame, panel: pd.DataFrame) -> tuple[Any, Any, Any]:
    """Returns 1 where the effect allele is the counted one, -1 where it is the other, or else 0.

    Then it marks the SNPs on the other strand, and those whose alleles can't show the strand.
    """
    counted, other = (panel[x].astype("string").str.upper() for x in ("counted", "other"))
    first = rows.allele.str.strip().str.upper()
    second = rows.other.str.strip().str.upper() if "other" in rows else None
    if second is not None and "alternative" in rows:  # PLINK 2 may test either of REF and ALT.
        second = second.mask(second == first, rows.alternative.str.upper())

    def signs(a: Any, b: Any) -> Any:
        same, swapped = (
            (first == x) & (second is None or second == y) for x, y in ((a, b), (b, a))
        )
        return 1 * same.to_numpy(bool, na_value=False) - swapped.to_numpy(bool, na_value=False)

    turned = [own.map(_COMPLEMENT).astype("string") for own in (counted, other)]
    direct, opposite = signs(counted, other), signs(*turned)
    ambiguous = (turned[0] == other).to_numpy(bool, na_value=False)
    return np.where(direct != 0, direct, opposite), (direct == 0) & (opposite != 0), ambiguous


def _require_same_ancestry(stated: Floats, seen: Floats, people: int, source: str) -> None:
    """Compares the sizes of frequencies less one half, as either allele's may be given."""
    first, second = np.abs(stated), np.abs(seen)
    fst = np.sum((first - second) ** 2) / np.sum(0.5 - 2 * first * second) - 0.25 / people
    if fst > _OTHER_ANCESTRY:
        raise ValueError(
            f"{source}: the allele frequencies differ from the panel's (Fst {fst:.2f}), so the "
            "panel is of another ancestry; use one that is like the study"
        )
