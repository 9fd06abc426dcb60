"""Stability selection."""

import math
from collections.abc import Hashable, Iterator
from copy import replace
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from .. import _core
from .._base.arguments import listing, positive, whole_number
from .._base.cluster import Draws
from .._base.progress import progress_bar
from .._base.runtime import seed_of, stream_key, thread_count
from .._base.text import wrap
from .._base.types import Floats, Mask, Positions, Rng
from .._data.design import Design
from .._data.groups import members
from .._data.problem import checked_problem
from .._data.repairs import Needs
from .._data.response import LEAST_ROWS
from .._report import panels
from .._report.figures import new_figure
from .._report.guarantee import Assumptions, Guarantee
from .._report.page import Content, Result
from ..bounds import MAX_DRAWS
from .regression import critical_value

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_ASSUMPTION = "the Lasso picks all nulls equally often, and no more often than a random guess would"


def stability_selection(
    X: Any,
    y: Any,
    *,
    pfer: float = 1,
    threshold: float = 0.75,
    subsamples: int = 100,
    complementary: bool = False,
    family: str = "auto",
    groups: Any = None,
    covariates: Any = None,
    clusters: Any = None,
    reference: Any = None,
    rng: Rng = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> StabilitySelection:
    """Selects the features that enter the Lasso early on most random halves of the rows.

    Each half picks the first q of p features, with the largest q for which Meinshausen and
    Buhlmann's bound, `q^2 / ((2 threshold - 1) p)`, is at most `pfer`.

    Parameters
    ----------
    pfer
        The expected number of false selections.
    threshold
        The share of halves that must pick a feature. Above 1/2.
    subsamples
        The number of halves.
    complementary
        Whether each half is followed by the other rows, after Shah and Samworth. The bound then
        holds for any even number of halves, and not only for many.
    X, y, family, groups, covariates, clusters, reference, rng, threads, progress
        As in `select`.
    """
    level, eta = positive("pfer", pfer), positive("threshold", threshold, 1)
    subsamples = whole_number("subsamples", subsamples, 2, MAX_DRAWS)
    if 2 * eta <= 1:
        raise ValueError(f"threshold must be above 0.5, not {threshold!r}")
    if complementary and subsamples % 2:
        raise ValueError(f"complementary pairs need an even number of subsamples, not {subsamples}")
    seed, threads = seed_of(rng), thread_count(threads)
    options = {"family": family, "covariates": covariates, "groups": groups}
    options |= {"clusters": clusters, "reference": reference}
    problem = checked_problem(X, y, Needs(flexible=True), threads, **options)
    if len(problem.sample.fitted) > 1:
        raise ValueError(
            "stability selection can't take several classes in related rows; select can"
        )
    design, response = cast(Design, problem.predictors), problem.response
    if len(response.values) < 2 * LEAST_ROWS:
        raise ValueError(f"halves need at least {2 * LEAST_ROWS} rows, not {len(response.values)}")
    room = (2 * eta - 1) * len(design.tested)
    if (picks := math.isqrt(int(level * room))) == 0:
        raise ValueError(
            f"with {len(design.tested)} features and this threshold, the least pfer that "
            f"stability selection can bound is {float(1 / room):.3g}"
        )
    picks, counts = min(picks, len(design.tested)), np.zeros(design.count, int)
    used = np.r_[: design.adjusted, -sum(design.sizes) : 0]
    if len(used) < design.columns.shape[1]:
        design = replace(
            design, columns=np.asfortranarray(design.columns[:, used]), correlation=None
        )
    with progress_bar(subsamples, progress, "subsample") as report:
        draws = Draws(stream_key(seed), 0, subsamples, threads, report)
        counts[design.tested] = _core.stability_counts(
            design, response, _weights(design.sizes, picks), picks, bool(complementary), draws
        )
    bound = float(picks**2 / room)
    meaning = "the expected number of false selections"
    return StabilitySelection(
        frequency=counts / subsamples,
        threshold=float(eta),
        picks=picks,
        guarantee=Assumptions(_ASSUMPTION, False).guarantee(
            "PFER", meaning, float(level), bound, bound
        ),
        family=problem.sample.response.kind,
        seed=seed,
        notes=problem.notes,
        feature_names=design.features.x.names,
        _positions=design.features.positions,
        _group=design.group,
        _chosen=(counts >= math.ceil(eta * subsamples))[design.group] & design.testable,
    )


def _weights(sizes: list[int], picks: int) -> Floats:
    """Returns penalties that even out the groups' chances, as each enters with its first column."""
    share = min(0.5, picks / len(sizes))
    cuts = {size: critical_value((1 - share) ** (1 / size)) for size in {1, *sizes}}
    return np.repeat([cuts[size] / cuts[1] for size in sizes], sizes)


@dataclass(frozen=True, repr=False, eq=False)
class StabilitySelection(Result):
    """The result of `stability_selection`."""

    #: For each group, the share of halves that picked it. By default each feature is a group.
    frequency: Floats
    threshold: float
    #: The q of the bound: how many groups each half picked.
    picks: int
    guarantee: Guarantee
    family: str
    seed: int
    notes: list[str]
    feature_names: list[Hashable]
    _positions: Positions
    _group: Positions
    _chosen: Mask

    @property
    def selected(self) -> Positions:
        """Sorted column positions in X, with every member of a selected group."""
        return self._positions[self._chosen]

    @property
    def names(self) -> list[Hashable]:
        """The selected features' names."""
        return [self.feature_names[j] for j in np.flatnonzero(self._chosen)]

    @property
    def groups(self) -> list[Positions]:
        """The column positions of each group."""
        return members(self._group, self._positions)

    def to_frame(self) -> pd.DataFrame:
        """A row for each feature, in X's order."""
        import pandas as pd

        columns = {"selected": self._chosen, "frequency": self.frequency[self._group]}
        named = {"feature": self.feature_names, **columns, "group": self._group}
        return pd.DataFrame(named, index=self._positions)

    def plot(self) -> Figure:
        """The highest selection frequencies. It needs the extra `plot`."""
        frequency, names = self.frequency[self._group], self.feature_names
        figure = new_figure(6, panels.height_for(len(names)))
        bars = names, np.argsort(-frequency, kind="stable"), frequency, self._chosen
        panels.frequencies(figure.subplots(), *bars, self.threshold, "halves")
        return figure

    def _words(self) -> tuple[str, str]:
        count, level = f"{len(self.names)} of {len(self._group)}", self.guarantee.level
        run = f"Each half picked {self.picks}, and a frequency of {self.threshold:g} selects."
        return f"Selected {count} features at PFER {level:g}", f"{run} Seed {self.seed}."

    def _content(self) -> Content:
        (head, run), table = self._words(), self.to_frame()[self._chosen][["feature", "frequency"]]
        sections = {"Guarantee": [str(self.guarantee)], "Notes": self.notes}
        return Content(head, [run], table.sort_values("frequency", ascending=False), sections)

    def _figures(self) -> Iterator[tuple[str, str, Figure]]:
        yield "Evidence", "How often the halves of the rows picked each feature.", self.plot()

    def __repr__(self) -> str:
        head, run = self._words()
        head += f": {listing(self.names, 20)}." if self.names else "."
        lines = [head, run, f"Guarantee: {self.guarantee}"]
        return "\n".join(map(wrap, lines + [f"Note: {note}" for note in self.notes]))
