"""Means and Monte Carlo errors, in memory that doesn't grow with the trials."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

METRICS = (
    *("power", "fdr", "pfer", "fwer", "kfwer", "selected"),
    *("coverage", "signal_coverage", "stability"),
)
#: What tells the settings apart.
AXES = ("design", "shape", "family", "signals", "amplitude")
MAX_TRIALS = 10**9
#: Sums are whole multiples of its inverse, so that the order of the trials can't round them.
_UNIT = 2**60


@dataclass
class Mean:
    count: int = 0
    total: int = 0
    squares: int = 0

    def add(self, value: float) -> None:
        whole = round(value * _UNIT)
        self.count, self.total = self.count + 1, self.total + whole
        self.squares += whole * whole

    def with_error(self) -> tuple[float, float]:
        n = self.count
        if n < 2:
            return self.total / _UNIT if n else math.nan, math.nan
        spread = (n * self.squares - self.total**2) / (_UNIT**2 * n * n * (n - 1))
        return self.total / (n * _UNIT), math.sqrt(spread)


@dataclass
class Cell:
    """One method in one setting."""

    means: dict[str, Mean] = field(default_factory=lambda: defaultdict(Mean))
    trials: int = 0
    failed: int = 0
    #: The first trial that failed, and why.
    failure: tuple[int, str] = (MAX_TRIALS, "")

    def add(self, index: int, scores: dict[str, Any], k: int) -> None:
        if "error" in scores:
            self.failed += 1
            self.failure = min(self.failure, (index, str(scores["error"])))
            return
        self.trials += 1
        if "false" in scores:
            false = scores["false"]
            rates = {"fdr": false / max(1, scores["selected"]), "pfer": false}
            scores = scores | rates | {"fwer": false >= 1, "kfwer": false >= k}
        for name in scores.keys() & METRICS:
            self.means[name].add(scores[name])


class Tally:
    """The scores of the trials under `limit`, each counted once."""

    def __init__(self, header: dict[str, Any], limit: int = MAX_TRIALS) -> None:
        self.header, self.limit, self.count = header, limit, 0
        self.versions: set[str] = set()
        self._cells = [[Cell() for _ in header["methods"]] for _ in header["settings"]]
        self._done = [bytearray() for _ in header["settings"]]

    def has(self, setting: int, index: int) -> bool:
        return any(self._done[setting][index : index + 1])

    def add(self, trial: dict[str, Any]) -> None:
        setting, index = trial["setting"], trial["trial"]
        if not 0 <= index < self.limit or self.has(setting, index):
            return
        done = self._done[setting]
        done.extend(bytes(max(0, index + 1 - len(done))))
        done[index], self.count = 1, self.count + 1
        self.versions.add(str(trial["version"]))
        each = zip(self._cells[setting], trial["scores"], self.header["methods"], strict=True)
        for cell, scores, method in each:
            cell.add(index, scores, method["k"])

    def cells(self) -> Iterator[tuple[dict[str, Any], Cell]]:
        """Yields each cell with its setting's and method's labels. Early records name no shape."""
        for setting, cells in zip(self.header["settings"], self._cells, strict=True):
            for method, cell in zip(self.header["methods"], cells, strict=True):
                yield setting | {"shape": setting.get("shape", "linear")} | method, cell


def metric_of(rate: Any) -> str | None:
    """The column that measures an error rate such as "2-FWER"."""
    return ("kfwer" if "-" in rate else rate.lower()) if isinstance(rate, str) else None
