"""How the studies report: a Markdown table on the terminal, and a figure for the manual."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

FIGURES = Path(__file__).parents[2] / "docs" / "figures"


def header(*titles: str) -> None:
    print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")


def line(cells: Iterable[Any]) -> None:
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def scores(table: Any, metrics: list[str], by: str = "amplitude") -> None:
    """Of a simulation, with a row for each method. A "!" marks a rate above its level."""
    titles = {"kfwer": "2-FWER", "pfer": "PFER", "fdr": "FDR"}
    header(by.capitalize(), "Method", *(titles.get(m, m.capitalize()) for m in metrics))
    for _, row in table.sort_values(by, kind="stable").iterrows():
        value = f"{row[by]:g}" if isinstance(row[by], float) else row[by]
        line([value, row.method + "!" * int(row.exceeded), *(row[m] for m in metrics)])
    print("\nLargest standard errors:", *(f"{m} {table[f'{m}_se'].max():.3f}" for m in metrics))


def save(figure: Figure, name: str) -> None:
    FIGURES.mkdir(exist_ok=True)
    figure.savefig(FIGURES / f"{name}.png", dpi=80)
