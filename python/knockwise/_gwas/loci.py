"""The result of `gwas`."""

from collections.abc import Iterator
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import listing
from .._base.calls import Calls
from .._base.text import counted, shortened, wrap
from .._base.types import Mask, Positions
from .._io.writing import written_whole
from .._report.page import Content, Result
from .._report.references import cited
from .._selection.methods import methods
from .._selection.reasons import why_empty
from .._selection.result import Selection
from .._selection.views import remarks, run
from ..knockoffs._haplotypes import HaplotypeModel
from . import figures
from .peaks import EXPLAINED, IN_LOCUS, UNPLACED, UNTESTED, Peaks

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_FIRST = ["chromosome", "start", "end", "lead_snp", "lead_position", "size", "frequency"]
_LEVELS = ["q_value", "pfer_level", "borderline", "confirmation_pvalue"]
_PRINTED = [
    "chromosome",
    "start",
    "end",
    "size",
    "lead_snp",
    "raising_allele",
    "effect",
    "pvalue",
    "q_value",
]
_FORMATS = {"effect": "{:.3g}".format, "pvalue": "{:.1e}".format, "q_value": "{:.3f}".format}


class Loci(Result):
    """The groups of SNPs that a trait depends on. Print it to read it.

    Attributes
    ----------
    loci
        A row for each selected group: `chromosome`, `start` and `end` in base pairs, `size` in
        SNPs, `resolution`, `lead_snp` (the strongest on its own) with `lead_position`,
        `raising_allele`, that allele's `effect` and its `pvalue`; and `frequency`, `q_value` and
        the other figures of `Selection.to_frame`.
    peaks
        A row for each clump of SNPs with p < 5e-8. Its `status` says whether it is in a locus of
        the coarsest resolution, is explained by one, is not localised, or wasn't tested.
    snps
        A row for each analysed SNP, with the `z`, `effect` and `pvalue` of its `counted` allele on
        its own. An effect is in the trait's units, or in log odds.
    selections
        The `Selection` at each resolution. Its columns are the rows of `snps`.
    guarantee
        That of the coarsest resolution, with any check of its knockoffs.
    model
        With `knockoffs="hmm"`, the `HaplotypeModel`. Pass it to `gwas` to save a new fit.
    trait, notes, seed
        The trait's name, what was done to the data, and the `rng` that repeats the run.
    """

    def __init__(
        self,
        trait: str,
        snps: pd.DataFrame,
        peaks: Peaks,
        selections: dict[float, Selection],
        model: HaplotypeModel | None,
        notes: list[str],
    ) -> None:
        self.trait, self.snps, self.selections, self.model = trait, snps, selections, model
        self._peaks, first = peaks, next(iter(selections.values()))
        self.guarantee, self.seed = first.guarantee, first.seed
        self.notes = list(dict.fromkeys(notes + first.notes))

    @classmethod
    def _of(
        cls,
        trait: str,
        snps: pd.DataFrame,
        sample: Calls,
        selections: dict[float, Selection],
        model: HaplotypeModel | None,
        notes: list[str],
    ) -> Loci:
        """Finds the peaks too, by the calls of some individuals."""
        snps = snps[["snp", "chromosome", "position", "counted", "other", "z", "effect", "pvalue"]]
        peaks = Peaks.of(snps, sample, _leads(snps, next(iter(selections.values()))))
        return cls(trait, snps, peaks, selections, model, notes)

    def at(self, **rate: Any) -> Loci:
        """The loci at another error rate, from the same draws. The options are `Selection.at`'s."""
        selections = {share: found.at(**rate) for share, found in self.selections.items()}
        return Loci(self.trait, self.snps, self._peaks, selections, self.model, self.notes)

    def to_frame(self) -> pd.DataFrame:
        """Returns a row like those of `loci` for every tested group, with the column `selected`."""
        import pandas as pd

        return pd.concat(self._groups.values(), ignore_index=True)

    @cached_property
    def loci(self) -> pd.DataFrame:
        return self.to_frame().query("selected").drop(columns="selected").reset_index(drop=True)

    @cached_property
    def peaks(self) -> pd.DataFrame:
        share = next(iter(self.selections))
        leads = self._groups[share].query("selected").index.to_numpy()
        return self._peaks.table(self.snps, self._rows[share], leads)

    @cached_property
    def _rows(self) -> dict[float, pd.DataFrame]:
        return {share: found.to_frame() for share, found in self.selections.items()}

    @cached_property
    def _groups(self) -> dict[float, pd.DataFrame]:
        """Each resolution's tested groups, indexed by their leads' rows."""
        return {share: self._tested(share) for share in self.selections}

    def _tested(self, resolution: float) -> pd.DataFrame:
        found, rows = self.selections[resolution], self._rows[resolution]
        levels, leads = [name for name in _LEVELS if name in rows], _leads(self.snps, found)
        lead = self.snps.iloc[leads].join(rows[["frequency", "selected", *levels]])
        spans = self.snps.position[rows.tested].groupby(rows.group).agg(["min", "max", "size"])
        signed = found.family != "multinomial"
        table = lead.assign(
            start=spans["min"].to_numpy(),
            end=spans["max"].to_numpy(),
            size=spans["size"].to_numpy(),
            lead_snp=lead.snp,
            lead_position=lead.position,
            raising_allele=lead.counted.where(lead.z >= 0, lead.other) if signed else None,
            effect=lead.effect.abs(),
            resolution=resolution,
        )
        return table[
            [*_FIRST, "raising_allele", "resolution", "selected", "effect", "pvalue", *levels]
        ]

    def to_bed(self, path: str | PathLike[str]) -> None:
        """Writes the loci as a BED track for a genome browser, named by lead SNP and resolution.

        `path` is the file to write.
        """
        if Path(path).with_suffix(".bim").exists():
            raise ValueError(f"{path} would take the place of a PLINK file; write to another")
        lines = (
            f"{row.chromosome}\t{max(row.start - 1, 0)}\t{row.end}\t"
            f"{row.lead_snp}@{row.resolution:g}\n"
            for _, row in self.loci.iterrows()
        )
        with written_whole(Path(path)) as partial:
            partial.write_text("".join(lines), "utf-8")

    def _headline(self, resolution: float) -> str:
        groups, guarantee = self._groups[resolution], self.selections[resolution].guarantee
        return (
            f"{shortened(self.trait, 60)}: {groups.selected.sum()} of {len(groups):,} groups "
            f"of SNPs at {guarantee.rate} {guarantee.level:g}, resolution {resolution:g}"
        )

    def _run(self, resolution: float) -> str:
        found = self.selections[resolution]
        strict, loose = (
            counted(int(np.sum(x <= 0.1)), "group") for x in (found.pfer_levels, found.q_values)
        )
        return f"{run(found)} FWER 0.1 selects {strict}, and FDR 0.1 {loose}."

    def _named(self, resolution: float, groups: Mask) -> str:
        leads = self._groups[resolution].lead_snp
        return listing(leads[groups[self._rows[resolution].group[leads.index]]], 12)

    def _remarks(self, resolution: float) -> list[str]:
        return remarks(self.selections[resolution], partial(self._named, resolution))

    def _of_peaks(self, most: int | None) -> list[str]:
        peaks = self.peaks.sort_values("pvalue")
        if peaks.empty:
            return ["No SNP has p < 5e-8 on its own."]
        inside, explained = (np.sum(peaks.status == own) for own in (IN_LOCUS, EXPLAINED))
        said = [
            f"Of {counted(len(peaks), 'peak')} with p < 5e-8, {inside} lie in a locus"
            + (f", and {explained} more only echo one." if explained else ".")
        ]
        for status, words in (UNPLACED, "Associated, but not localised"), (UNTESTED, "Not tested"):
            if not (own := peaks[peaks.status == status]).empty:
                each = (f"{row.snp} ({row.chromosome}:{row.position})" for row in own.itertuples())
                said.append(f"{words}: {listing(each, most or len(own))}.")
        return said

    def summary(self, rows: int | None = 40) -> str:
        """The printed form, with at most this many loci a resolution. None shows all.

        `rows` is that number.
        """
        blocks = []
        for resolution, found in self.selections.items():
            loci = self._groups[resolution].query("selected")[_PRINTED]
            shown = loci[:rows].rename(columns={"raising_allele": "allele"})
            table = shown.to_string(index=False, formatters=_FORMATS, max_colwidth=30, na_rep="")
            table += f"\n... and {len(loci) - len(shown)} more: see .loci" * (
                len(loci) > len(shown)
            )
            body = table if len(loci) else wrap(f"Nothing was selected. {self._reason(resolution)}")
            blocks += [f"{self._headline(resolution)}.\n{wrap(self._run(resolution))}", body]
            blocks += [
                "\n".join(map(wrap, self._remarks(resolution))),
                wrap(f"Guarantee: {found.guarantee}"),
            ]
        blocks += ["\n".join(map(wrap, self._of_peaks(rows)))]
        blocks += ["\n".join(wrap(f"Note: {note}") for note in self.notes)]
        return "\n\n".join(filter(None, blocks))

    __repr__ = summary

    def _reason(self, resolution: float) -> str:
        found, named = self.selections[resolution], partial(self._named, resolution)
        return "" if found.names else why_empty(found, named, "A lower resolution")

    def _content(self) -> Content:
        shares = list(self.selections)
        lead = [f"Resolution {x:g}: {self._run(x)} {self._reason(x)}".strip() for x in shares]
        sections = {
            "Peaks": self._of_peaks(None),
            "Remarks": [remark for share in shares for remark in self._remarks(share)],
            "Guarantee": [f"Resolution {x:g}: {self.selections[x].guarantee}" for x in shares],
            "Notes": self.notes,
        }
        said = methods(self.selections[shares[0]], self.notes, "SNP", "individual")
        said += f" Groups were clusters of adjacent SNPs, at the resolution {listing(shares)}."
        rate = f"{self.guarantee.rate} {self.guarantee.level:g}"
        head = f"{self.trait}: {len(self.loci)} selected groups of SNPs at {rate}"
        return Content(head, lead, self.loci[[*_PRINTED, "resolution"]], sections, cited(said))

    def _figures(self) -> Iterator[tuple[str, str, Figure]]:
        yield (
            "Evidence",
            "Each SNP's p-value on its own. The selected loci are orange.",
            self.plot(),
        )
        for name in self.loci.sort_values("pvalue").lead_snp[:1]:
            yield "Evidence", "The strongest locus, at each resolution.", self.plot(name)

    def plot(self, kind: str | None = None) -> Figure:
        """A Manhattan plot with the loci marked. It needs the extra `plot`.

        A SNP's name draws its surroundings at each resolution, and "frequency" draws how often the
        draws picked each group. Pass either as `kind`.
        """
        if kind in (None, "frequency"):
            panels = [
                (self._headline(x), self._rows[x], self._groups[x].query("selected"))
                for x in self.selections
            ]
            return figures.along_genome(self.snps, panels, kind is not None)
        if not (sites := np.flatnonzero(self.snps.snp == kind)).size:
            raise ValueError(f"kind must be 'frequency' or an analysed SNP's name, not {kind!r}")
        return figures.around(self.snps, int(sites[0]), self.to_frame())


def _leads(snps: pd.DataFrame, found: Selection) -> Positions:
    """Returns the row of each tested group's strongest SNP."""
    evidence = found._evidence
    return (
        snps.z.abs()[evidence.testable]
        .groupby(evidence.group[evidence.testable])
        .idxmax()
        .to_numpy()
    )
