"""The figures of an association study."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._report.figures import COLOURS, new_figure, plain
from .peaks import SIGNIFICANT

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SELECTED, _GREYS = COLOURS[1], ("#4a5a6a", "#9aa7b4")
#: The loci that a panel names, and the SNPs that it draws of those far from significant.
_NAMED, _WEAK = 8, 30_000
_AXIS = r"$-\log_{10}$ p"


def _heights(snps: pd.DataFrame) -> Any:
    """-log10 p, which comes from z where p is too small to hold."""
    from scipy.special import log_ndtr

    far = -(log_ndtr(-snps.z.abs()) + np.log(2)) / np.log(10)
    return np.where(snps.pvalue > 1e-300, -np.log10(snps.pvalue.clip(1e-300)), far)


def along_genome(
    snps: pd.DataFrame, panels: list[tuple[str, Any, pd.DataFrame]], frequency: bool
) -> Figure:
    """Draws a panel for each title, with each SNP's row of its selection, and its loci."""
    figure = new_figure(10, 0.8 + 2.8 * len(panels))
    ends = snps.groupby("chromosome", sort=False).position.agg(["min", "max"])
    lengths = ends["max"] - ends["min"]
    lengths += max(1, lengths.sum() // 100)
    offsets = lengths.cumsum() - lengths - ends["min"]
    x, odd = (
        (snps.position + snps.chromosome.map(offsets)).to_numpy(),
        snps.chromosome.factorize()[0] % 2,
    )
    grid = figure.subplots(len(panels), squeeze=False, sharex=True)[:, 0]
    for axes, (title, rows, loci) in zip(grid, panels, strict=True):
        y, chosen = (
            rows.frequency.to_numpy() if frequency else _heights(snps),
            rows.selected.to_numpy(),
        )
        shown = (y > (0.2 if frequency else 2)) | (np.arange(len(y)) % (len(y) // _WEAK + 1) == 0)
        for parity, grey in enumerate(_GREYS):
            own = shown & ~chosen & (odd == parity)
            axes.plot(x[own], y[own], ".", color=grey, markersize=3, rasterized=True)
        axes.plot(
            x[chosen],
            y[chosen],
            ".",
            color=_SELECTED,
            markersize=4,
            label="In a selected locus",
            rasterized=True,
        )
        if not frequency:
            _threshold(axes)
            named: list[float] = []
            leads = loci.sort_values("pvalue").lead_snp
            for site, name in zip(leads.index.tolist(), leads, strict=True):
                if len(named) < _NAMED and all(
                    abs(x[site] - own) > lengths.sum() / 12 for own in named
                ):
                    named.append(x[site])
                    axes.annotate(
                        plain(name, 20),
                        (x[site], y[site]),
                        (0, 4),
                        textcoords="offset points",
                        ha="center",
                        fontsize=7,
                    )
        axes.set(
            ylabel="Share of draws" if frequency else _AXIS,
            ylim=(0, 1.25 * max(y.max(), 1 if frequency else 8)),
        )
        axes.set_title(plain(title, 110), loc="left", fontsize=10)
        axes.legend(frameon=False, fontsize=8, loc="upper right", ncols=2)
    if len(ends) > 1:
        grid[-1].set_xticks(
            offsets + ends.mean(axis=1), [plain(name, 8) for name in ends.index], fontsize=8
        )
        grid[-1].set_xlabel("Chromosome")
    else:
        grid[-1].xaxis.set_major_formatter(lambda at, _: f"{(at - offsets.iloc[0]) / 1e6:.4g}")
        grid[-1].set_xlabel(f"Chromosome {plain(ends.index[0])} (Mb)")
    return figure


def _threshold(axes: Axes) -> None:
    axes.axhline(
        -np.log10(SIGNIFICANT),
        color="black",
        linestyle=":",
        linewidth=1,
        label=r"p = 5 $\times 10^{-8}$",
    )


def around(snps: pd.DataFrame, site: int, groups: pd.DataFrame) -> Figure:
    """Draws the SNPs near one, above the groups of each resolution."""
    centre, resolutions = snps.iloc[site], groups.resolution.unique()
    groups = groups[groups.chromosome == centre.chromosome]
    own = groups[(groups.start <= centre.position) & (centre.position <= groups.end)]
    reach = max(250_000, 1.5 * (own.end - own.start).to_numpy().max(initial=0))
    near = snps[
        (snps.chromosome == centre.chromosome) & ((snps.position - centre.position).abs() <= reach)
    ]
    figure = new_figure(8, 3.6 + 0.35 * len(resolutions))
    above, below = figure.subplots(2, sharex=True, height_ratios=[3, 0.2 + 0.35 * len(resolutions)])
    above.plot(near.position / 1e6, _heights(near), ".", color=_GREYS[0])
    above.plot(
        centre.position / 1e6,
        _heights(snps.iloc[[site]]),
        "D",
        color=_SELECTED,
        label=plain(centre.snp),
    )
    _threshold(above)
    above.set(ylabel=_AXIS)
    above.legend(frameon=False, fontsize=8)
    limits = above.get_xlim()
    for level, share in enumerate(resolutions):
        rows = groups[groups.resolution == share]
        spans = list(
            zip(rows.start / 1e6, (rows.end - rows.start).clip(reach / 200) / 1e6, strict=True)
        )
        colours = np.where(rows.selected, _SELECTED, _GREYS[1]).tolist()
        below.broken_barh(spans, (level - 0.35, 0.7), facecolors=colours, edgecolors="white")
    below.set_yticks(range(len(resolutions)), [f"{share:g}" for share in resolutions])
    below.set(
        xlim=limits,
        ylabel="Resolution",
        xlabel=f"Chromosome {plain(centre.chromosome)} (Mb); selected groups are orange",
    )
    return figure
