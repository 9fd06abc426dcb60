"""The result of `gwas`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import listing
from .._base.text import wrap
from .._base.types import Mask
from .._report.figures import new_figure, plain
from .._report.page import Content, Result
from .._selection.result import Selection
from .._selection.views import remarks, run
from ..knockoffs._haplotypes import HaplotypeModel

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_SHOWN = ["chromosome", "start", "end", "lead_snp", "lead_position", "size", "frequency"]
_LEVELS = ["q_value", "pfer_level", "borderline", "confirmation_pvalue"]


class Loci(Result):
    """The groups of SNPs that a trait depends on. Print it to read it.

    Attributes
    ----------
    loci
        A row for each selected group: `chromosome`, `start` and `end` in base pairs, `lead_snp`
        (the strongest on its own) with `lead_position` and `raising_allele`, `size` in SNPs,
        `frequency`, `resolution`, and the figures of `Selection.to_frame` from `q_value` on.
    snps
        A row for each analysed SNP, with the `z` of its `counted` allele on its own.
    selections
        The `Selection` at each resolution. Its columns are the rows of `snps`.
    guarantee
        That of the coarsest resolution, with the check of its knockoffs.
    model
        The `HaplotypeModel`. Pass it to `gwas` to study another trait without a new fit.
    trait, notes, seed
        The trait's name, what was done to the data, and the `rng` that repeats the run.
    """

    def __init__(
        self,
        trait: str,
        snps: pd.DataFrame,
        selections: dict[float, Selection],
        model: HaplotypeModel,
        notes: list[str],
    ) -> None:
        self.trait, self.snps, self.selections, self.model = trait, snps, selections, model
        first = next(iter(selections.values()))
        self.guarantee, self.seed, self.notes = (
            first.guarantee,
            first.seed,
            list(dict.fromkeys(notes + first.notes)),
        )
        self.loci = (
            self.to_frame().query("selected").drop(columns="selected").reset_index(drop=True)
        )

    def at(self, **rate: Any) -> Loci:
        """The loci at another error rate, from the same draws. The options are `Selection.at`'s."""
        selections = {share: found.at(**rate) for share, found in self.selections.items()}
        return Loci(self.trait, self.snps, selections, self.model, self.notes)

    def to_frame(self) -> pd.DataFrame:
        """Returns a row like those of `loci` for every tested group, with the column `selected`."""
        import pandas as pd

        return pd.concat([self._groups(share) for share in self.selections], ignore_index=True)

    def _groups(self, resolution: float) -> pd.DataFrame:
        found = self.selections[resolution].to_frame()
        levels = [name for name in _LEVELS if name in found]
        snps = self.snps.join(found[["group", "frequency", "selected", *levels]])[found.tested]
        groups = snps.groupby("group")
        lead = snps.loc[snps.z.abs().groupby(snps.group).idxmax()].set_index("group")
        signed = self.selections[resolution].family != "multinomial"
        table = lead.assign(
            start=groups.position.min(),
            end=groups.position.max(),
            lead_snp=lead.snp,
            lead_position=lead.position,
            raising_allele=lead.counted.where(lead.z >= 0, lead.other) if signed else None,
            size=groups.size(),
            resolution=resolution,
        )
        return table[[*_SHOWN, "raising_allele", "resolution", "selected", *levels]]

    def _remarks(self, resolution: float) -> list[str]:
        leads = self._groups(resolution).lead_snp

        def named(groups: Mask) -> str:
            return listing(leads[groups[leads.index]], 12)

        return remarks(self.selections[resolution], named)

    def summary(self, rows: int | None = 40) -> str:
        """The printed form, with at most this many loci a resolution. None shows all."""
        blocks = []
        for resolution, found in self.selections.items():
            groups = self._groups(resolution)
            loci, rate = (
                groups[groups.selected],
                f"{found.guarantee.rate} {found.guarantee.level:g}",
            )
            head = f"{self.trait}: {len(loci)} of {len(groups):,} groups of SNPs at {rate}, "
            head += f"resolution {resolution:g}."
            table = loci[_SHOWN][:rows].to_string(index=False, float_format="{:.2f}".format)
            more = len(loci) - len(loci[:rows])
            table += f"\n... and {more} more: see .loci" if more else ""
            body = table if len(loci) else wrap(f"Nothing was selected. {found.reason}")
            blocks += [f"{head}\n{wrap(run(found))}", body, *map(wrap, self._remarks(resolution))]
            blocks.append(wrap(f"Guarantee: {found.guarantee}"))
        return "\n\n".join([*blocks, "\n".join(wrap(f"Note: {note}") for note in self.notes)])

    __repr__ = summary

    def _content(self) -> Content:
        lead, guarantees = [], []
        for resolution, found in self.selections.items():
            lead.append(f"Resolution {resolution:g}: {run(found)} {found.reason or ''}".strip())
            guarantees.append(f"Resolution {resolution:g}: {found.guarantee}")
        rate = f"{self.guarantee.rate} {self.guarantee.level:g}"
        head = f"{self.trait}: {len(self.loci)} selected groups of SNPs at {rate}"
        said = [remark for resolution in self.selections for remark in self._remarks(resolution)]
        sections = {"Remarks": said, "Guarantee": guarantees, "Notes": self.notes}
        return Content(head, lead, self.loci, sections)

    def _figures(self) -> Iterator[tuple[str, str, Figure]]:
        yield "Evidence", "How often the knockoff draws picked each group of SNPs.", self.plot()

    def plot(self) -> Figure:
        """Each group's selection frequency along the genome. It needs the extra `plot`."""
        figure = new_figure(10, 1 + 2.2 * len(self.selections))
        ends = self.snps.groupby("chromosome", sort=False).position.agg(["min", "max"])
        lengths = ends["max"] - ends["min"]
        lengths += max(1, lengths.sum() // 100)
        offsets = lengths.cumsum() - lengths - ends["min"]
        panels = figure.subplots(len(self.selections), squeeze=False, sharex=True)[:, 0]
        for axes, (resolution, found) in zip(panels, self.selections.items(), strict=True):
            groups = self._groups(resolution)
            shift, odd = (
                groups.chromosome.map(offsets),
                ends.index.get_indexer(groups.set_index("chromosome").index) % 2,
            )
            colours = np.where(groups.selected, "#c0392b", np.where(odd, "#9aa7b4", "#4a5a6a"))
            axes.hlines(
                groups.frequency, groups.start + shift, groups.end + shift, colours.tolist()
            )
            axes.scatter(
                groups.lead_position + shift,
                groups.frequency,
                np.where(groups.selected, 30, 12),
                colours,
            )
            if found.threshold is not None:
                axes.axhline(found.threshold, color="#c0392b", linestyle=":", linewidth=1)
            rate = f"{found.guarantee.rate} {found.guarantee.level:g}"
            title = f"{plain(self.trait)}, resolution {resolution:g}: "
            title += f"{groups.selected.sum()} selected (red) at {rate}"
            axes.set(ylabel="Share of draws", ylim=(-0.05, 1.05))
            axes.set_title(title, loc="left")
        if len(ends) > 1:
            panels[-1].set_xticks(offsets + ends.mean(axis=1), ends.index, parse_math=False)
            panels[-1].set_xlabel("Chromosome")
        else:
            panels[-1].xaxis.set_major_formatter(lambda x, _: f"{(x - offsets.iloc[0]) / 1e6:.3g}")
            panels[-1].set_xlabel(f"Chromosome {ends.index[0]} (Mb)", parse_math=False)
        return figure
