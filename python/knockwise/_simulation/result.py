"""The result of `simulate`."""

import math
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._base.arguments import listing
from .._base.text import wrap
from .._report.page import Content, Result
from . import record
from .figure import draw
from .tally import AXES, METRICS, Cell, Tally, metric_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Simulation(Result):
    """Each method's scores in each setting. Print it to read it.

    Attributes
    ----------
    table
        A data frame with a row for each setting and method. Each score has its Monte Carlo standard
        error in a column that ends in `_se`, and is NaN where it doesn't apply.
    seed
        Pass it as `rng` to repeat the run.
    notes
        Failed trials, and error rates that weren't kept.
    """

    def __init__(self, tally: Tally) -> None:
        import pandas as pd

        cells = list(tally.cells())
        self.table: pd.DataFrame = pd.DataFrame([_row(labels, cell) for labels, cell in cells])
        self.table["exceeded"] = self.table.exceeded.astype("boolean")
        self.seed: int = tally.header["seed"]
        self.notes = _failures(cells)
        if len(over := self.table[self.table.exceeded]):
            self.notes.append(
                f"The error rate of {listing(over.method.unique())} is more than two standard "
                f"errors above its level in {len(over)} rows, marked with !."
            )
        if len(tally.versions) > 1:
            self.notes.append(f"The trials come from knockwise {listing(sorted(tally.versions))}.")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Simulation:
        """Reads the `record` of a run, finished or not. `path` is its file."""
        tally = Tally(record.read_header(Path(path)))
        record.replay(Path(path), tally.add)
        return cls(tally)

    def to_frame(self) -> pd.DataFrame:
        """A copy of `table`."""
        return self.table.copy()

    def plot(self, x: str | None = None, metrics: Sequence[str] | None = None) -> Figure:
        """A panel for each of the table's `metrics` against its column `x`, with 95% intervals.

        By default, power and the error rates against the last setting that varies.
        """
        shown = [metrics] if isinstance(metrics, str) else metrics
        return draw(self.table, self._varying(), x, shown or self._metrics())

    def _varying(self) -> list[str]:
        return [name for name in AXES if self.table[name].nunique() > 1]

    def _metrics(self) -> list[str]:
        rates = {"fdr", "pfer", *map(metric_of, self.table.rate)}
        hidden = {"fwer", "kfwer", "selected"} - rates
        return [m for m in METRICS if m not in hidden and self.table[m].notna().any()]

    def _shown(self) -> tuple[str, pd.DataFrame]:
        """What all rows share, and the rest as text."""
        table, varying = self.table, self._varying()
        first, shown = table.iloc[0], table[[*varying, "method"]].astype(str)
        if "amplitude" in varying:
            shown["amplitude"] = table.amplitude.map("{:g}".format)
            shown.insert(len(varying), "effect", table.effect.map("{:.3g}".format))
        if table.rate.notna().any():
            pairs = zip(table.rate, table.level, strict=True)
            shown["level"] = [f"{r} {level:g}" if isinstance(r, str) else "" for r, level in pairs]
        for name in self._metrics():
            marked = table.exceeded.fillna(False) & (table.rate.map(metric_of) == name)
            cells = zip(table[name], table[f"{name}_se"], marked, strict=True)
            shown[name] = [_figure(*cell) for cell in cells]
        own_shape = "design" not in varying and f"p={first.p}" not in first.design
        shared = [f"{name} {first[name]}" for name in AXES if name not in varying]
        if own_shape:
            shared.insert(1, f"{first.n} rows, {first.p} features")
        counts = (table.trials + table.failed).agg(["min", "max"]).unique()
        head = f"{' to '.join(map(str, counts))} trials for each row, seed {self.seed}"
        return "; ".join([head, *shared]) + ". Standard errors are in brackets.", shown

    def _content(self) -> Content:
        head, shown = self._shown()
        return Content("Power and error rates by simulation", [head], shown, {"Notes": self.notes})

    def _figures(self) -> Iterator[tuple[str, str, Figure]]:
        yield "Figure", "Means with 95% intervals. A dotted line is a promised level.", self.plot()

    def __repr__(self) -> str:
        head, shown = self._shown()
        notes = [wrap(f"Note: {note}") for note in self.notes]
        return "\n\n".join([wrap(head), shown.to_string(index=False), *notes])


def _figure(mean: float, error: float, marked: bool) -> str:
    text = "" if math.isnan(mean) else f"{mean:.3f}"
    return ("!" if marked else "") + text + ("" if math.isnan(error) else f" ({error:.3f})")


def _row(labels: dict[str, Any], cell: Cell) -> dict[str, Any]:
    row = labels | {"trials": cell.trials, "failed": cell.failed}
    for name in METRICS:
        row[name], row[f"{name}_se"] = cell.means[name].with_error()
    rate = metric_of(labels["rate"])
    exceeded: bool | None = rate is not None and row[rate] > labels["level"] + 2 * row[f"{rate}_se"]
    if rate is not None and math.isnan(row[rate]):
        exceeded = None
    return row | {"level": labels["level"] or math.nan, "exceeded": exceeded}


def _failures(cells: list[tuple[dict[str, Any], Cell]]) -> list[str]:
    by_method: dict[str, list[Cell]] = {}
    for labels, cell in cells:
        by_method.setdefault(labels["method"], []).append(cell)
    notes = []
    for method, own in by_method.items():
        if failed := sum(cell.failed for cell in own):
            index, error = min(cell.failure for cell in own)
            notes.append(f"{method} failed in {failed} trials, left out. In trial {index}: {error}")
    return notes
