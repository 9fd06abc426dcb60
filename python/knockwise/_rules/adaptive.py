"""The adaptive knockoff filter."""

from collections.abc import Hashable, Iterator
from copy import replace
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import choice, finite_array, listing, probability
from .._base.frames import default_names, is_pandas
from .._base.runtime import seed_of
from .._base.text import wrap
from .._base.types import Floats, Positions, Rng
from .._data.side_info import Variable, for_statistics
from .._report import panels
from .._report.figures import new_figure
from .._report.page import Content, Result
from .filters import knockoff_filter
from .sign_models import MODELS, examine

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def adaptive_filter(
    W: Any, side_info: Any, *, fdr: float = 0.1, model: Any = "two_groups", rng: Rng = 0
) -> AdaptiveSelection:
    """Selects from one draw's statistics, in an order that is learnt from side information.

    The FDR holds however wrong the model is, if `side_info` wasn't computed from the same y.

    Parameters
    ----------
    W
        A statistic for each feature, positive where the feature beat its knockoff.
    side_info
        A value or a row for each feature: numbers or categories, with any missing. If W is a
        Series, a Series or data frame is matched to it by name.
    fdr
        The level. `.at()` gives other levels from the same pass.
    model
        "two_groups", "glm", "gam", "forest", "neural", or a scikit-learn classifier. "magnitude"
        ignores the side information, and is knockoff+.
    rng
        Seeds a classifier that has no seed of its own.
    """
    w, level = finite_array("W", W, 1), float(probability("fdr", fdr))
    if model not in MODELS if isinstance(model, str) else not hasattr(model, "get_params"):
        known = listing(map(repr, MODELS))
        raise ValueError(f"model must be {known} or a scikit-learn classifier, not {model!r}")
    if len(w) == 0:
        raise ValueError("W is empty")
    named = is_pandas(W) and list(W.index) != list(range(len(w)))
    names = list(W.index) if named else default_names(len(w))
    side = for_statistics(side_info, names)
    steps, effect = examine(w, side.variables, model, seed_of(rng))
    return AdaptiveSelection(
        w.copy(), steps.astype(np.intp), effect, level, names, side.notes, side.variables
    )


@dataclass(frozen=True, repr=False, eq=False)
class AdaptiveSelection(Result):
    """The result of `adaptive_filter`."""

    W: Floats
    #: When each feature was examined: 1 for the first, alike for ties, and 0 where W is 0.
    steps: Positions
    #: For each feature, what its side information alone predicts: for "two_groups" the chance of a
    #: signal, and for the other models that of a positive W. NaN if none was fitted.
    effect: Floats
    fdr: float
    feature_names: list[Hashable]
    notes: list[str]
    _side: list[Variable]

    def _filtered(self) -> Positions:
        return knockoff_filter(np.sign(self.W) * self.steps, fdr=self.fdr)

    @property
    def selected(self) -> Positions:
        """The sorted positions in W."""
        return np.asarray(self._filtered())

    @property
    def names(self) -> list[Hashable]:
        """The selected features' names."""
        return [self.feature_names[j] for j in self.selected]

    @property
    def reason(self) -> str | None:
        """Why nothing was selected; None if something was."""
        return getattr(self._filtered(), "reason", None)

    @property
    def order(self) -> Positions:
        """The features with a nonzero W, from the first examined to the last."""
        return np.argsort(self.steps, kind="stable")[np.count_nonzero(self.W == 0) :]

    @property
    def fdp_path(self) -> Floats:
        """The estimated FDP just before each feature of `order`, and its ties, were examined."""
        order = self.order
        negatives = np.cumsum(self.W[order][::-1] < 0)[::-1]
        positives = np.arange(len(order), 0, -1) - negatives
        first = np.searchsorted(self.steps[order], self.steps[order])
        return np.asarray(((1 + negatives) / np.maximum(1, positives))[first])

    def at(self, fdr: float) -> AdaptiveSelection:
        """The selection at another level, from the same pass. `fdr` is that level."""
        return replace(self, fdr=float(probability("fdr", fdr)))

    def to_frame(self) -> pd.DataFrame:
        """A row for each feature."""
        import pandas as pd

        selected = np.isin(np.arange(len(self.W)), self.selected)
        columns = {"selected": selected, "W": self.W, "step": self.steps, "effect": self.effect}
        return pd.DataFrame({"feature": self.feature_names, **columns})

    def plot(self, kind: str | None = None) -> Figure:
        """The learnt effect of the side information, or with `kind="W"` the statistics."""
        selected = np.isin(np.arange(len(self.W)), self.selected)
        kinds = ["side_info", "W"] if self._side and not np.isnan(self.effect).all() else ["W"]
        if choice("kind", kind or kinds[0], kinds) == "side_info":
            return panels.side_effects(self._side, self.effect, selected, "Learnt effect")
        figure = new_figure(6, 3)
        panels.statistics(figure.subplots(), self.W, selected, self._headline())
        return figure

    def _headline(self) -> str:
        return f"Selected {len(self.selected)} of {len(self.W)} features at FDR {self.fdr:g}"

    def _content(self) -> Content:
        table = self.to_frame().query("selected").drop(columns="selected")
        lead = [self.reason] if self.reason else []
        return Content(self._headline(), lead, table, {"Notes": self.notes})

    def _figures(self) -> Iterator[tuple[str, str, Figure]]:
        yield "Evidence", "Selected features are orange.", self.plot()

    def __repr__(self) -> str:
        names = self.names
        head = self._headline() + (f": {listing(names, 20)}." if names else f". {self.reason}")
        return "\n".join(map(wrap, [head, *(f"Note: {note}" for note in self.notes)]))
