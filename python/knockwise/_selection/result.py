"""The result of `select`."""

from collections.abc import Iterable
from copy import replace
from typing import TYPE_CHECKING, Any

from .._base.arguments import choice, whole_number
from .._report.page import Content, Result, call_text
from .._rules.rules import choose_rule
from . import views
from .findings import Findings

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_SHOWN = 40


class Selection(Findings, Result):
    """The selected features, with the evidence for them and the guarantee. Print it to read it.

    Attributes
    ----------
    selected
        Sorted column positions in X, with every member of a selected group.
    names
        Their names.
    signs
        Their effects' directions: 1, -1, or 0 where there is no single one.
    groups
        The column positions of each group, in the order of their first members. Without `groups=`
        or dependent columns, each feature is its own group.
    W
        The statistics, draws by groups.
    frequency
        For each group, the share of draws that picked it.
    e_values
        For each group, its average e-value. None unless the error rate is the FDR.
    prior
        For each group, the chance of a signal that was learnt from `side_info`. None without it.
    guarantee
        What is bounded, by how much, and on what assumption.
    reason
        Why nothing was selected; None if something was.
    notes
        What was done to the data, such as dropped rows and merged columns.
    family
        "gaussian", "binomial", "poisson", "multinomial" or "cox".
    draws, threshold
        The number of draws, and the frequency that selects (None for the FDR).
    seed
        Pass it as `rng` to repeat the run.
    """

    def at(
        self,
        *,
        pfer: float | None = None,
        fdr: float | None = None,
        fwer: float | None = None,
        k: int = 1,
        draws: int | None = None,
        threshold: float | None = None,
        aggregate: str = "e_values",
    ) -> Selection:
        """The selection at another error rate, from the same draws or the first `draws` of them.

        The options are `select`'s.
        """
        evidence = self._evidence
        count = self.draws if draws is None else whole_number("draws", draws, most=self.draws)
        options: dict[str, Any] = {"pfer": pfer, "fdr": fdr, "fwer": fwer, "k": k}
        options |= {"threshold": threshold, "aggregate": aggregate}
        rule = choose_rule(**options, draws=count, varied=evidence.assumptions.varied)
        call = evidence.call + call_text(".at({})", options | {"draws": draws}, Selection.at)
        W, ranked = evidence.W[:count], evidence.ranked[:count]
        return Selection(replace(evidence, W=W, ranked=ranked, call=call), rule)

    def to_frame(self) -> pd.DataFrame:
        """A row for each feature, in X's order. A group's figures are repeated for its members."""
        import pandas as pd

        evidence, group = self._evidence, self._evidence.group
        columns = {
            "feature": evidence.names,
            "selected": self._chosen,
            "frequency": self.frequency[group] * evidence.testable,
            "sign": evidence.signs.astype(int),
            "mean_W": self.W.mean(axis=0)[group],
            "group": [evidence.labels[g] for g in group] if evidence.labels else group,
            "tested": evidence.testable,
        }
        if self.e_values is not None:
            columns["e_value"] = self.e_values[group]
        if self.prior is not None:
            columns["prior"] = self.prior[group]
        return pd.DataFrame(columns, index=evidence.positions)

    def summary(self, rows: int | None = _SHOWN) -> str:
        """The printed form, with at most this many selected features. None shows all."""
        return views.summary(self, rows)

    __repr__ = summary

    def plot(self, kind: str | None = None) -> Figure:
        """The selection frequencies, beside one draw's W and threshold. Needs the extra `plot`.

        `kind` draws one thing instead: "frequency", "W", "side_info" (its learnt effect), or
        "knockoffs" (how like their originals they are).
        """
        return views.plot(self, kind and choice("kind", kind, views.KINDS))

    def _content(self) -> Content:
        return views.content(self)

    def _figures(self) -> Iterable[tuple[str, str, Figure]]:
        return views.figures(self)
