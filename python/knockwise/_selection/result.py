"""The result of `select`."""

from collections.abc import Iterable
from copy import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import choice, listing, probability, whole_number
from .._base.types import Mask
from .._report.page import Content, Result, call_text
from .._rules.confirmation import confirms
from .._rules.rules import choose_rule
from . import figures, views
from .findings import Findings
from .reasons import why_empty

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
    q_values, pfer_levels
        For each group, the least FDR and the least PFER that select it with these draws. A level
        under 1 is also the least FWER. They are 1 and infinity where nothing would.
    confirmation_pvalues
        For each group, the p-value of being needed in a flexible fit of y. None without that test.
    borderline
        The names of the features, selected or not, that another seed could move across the line.
    unconfirmed
        The names of those that beat their knockoffs but weren't needed in that fit.
    leads
        The names of unselected features that y seems to depend on through a curve or a product.
        No error rate covers them.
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
        "gaussian", "binomial", "poisson", "ordinal", "multinomial" or "cox".
    draws, threshold
        The number of draws, and the frequency that selects (None for the FDR).
    seed
        Pass it as `rng` to repeat the run.
    """

    @property
    def reason(self) -> str | None:
        return None if self.names else why_empty(self)

    def false_at_most(self, confidence: float = 0.9, features: Any = None) -> int:
        """Returns how many of the selections may be false, with this confidence.

        Unlike an error rate, this speaks of the list in hand. It counts groups, and says something
        only of lists longer than about five. Where confirmation shows that the knockoffs failed,
        it is the whole length of the list.

        Parameters
        ----------
        confidence
            The chance that the bound holds, for all lists at once.
        features
            Names, positions in X or a mask, in place of the selection. They may be picked after
            looking at the result.
        """
        share = float(probability("confidence", confidence))
        return self._false_at_most(
            share, self._kept if features is None else self._groups_of(features)
        )

    def effects(self, features: Any = None, confidence: float = 0.95) -> pd.DataFrame:
        """Returns the size of each selected feature's effect, given all the others.

        There is a row for each feature, or for each `level` of a text column beside its
        `reference`. `estimate`, `lower` and `upper` are for one unit of the feature: in y's units,
        or as the logarithm of an odds, rate or hazard ratio. `ratio`, `ratio_lower` and
        `ratio_upper` hold that ratio itself. `logarithm` marks a feature whose unit is its natural
        logarithm, if there is any. With several classes, each `outcome` is set against
        the others. `.attrs["method"]` says how they were estimated.

        Parameters
        ----------
        features
            Names, positions in X or a mask, in place of the selection.
        confidence
            Of each interval. It doesn't allow for the selection: estimates that were picked for
            being large are too large on average.
        """
        share = float(probability("confidence", confidence))
        chosen = self._chosen if features is None else self._marked(features)
        return self._required_effects().table(chosen, share)

    def methods(self) -> str:
        """Returns a paragraph for the methods of a paper, followed by its references."""
        return "\n\n".join(text for part in views.paper(self).values() for text in part)

    def _groups_of(self, features: Any) -> Mask:
        return np.isin(range(self.W.shape[1]), self._evidence.group[self._marked(features)])

    def _marked(self, features: Any) -> Mask:
        evidence = self._evidence
        given: list[Any] = [features] if np.isscalar(features) else [*features]
        if given and all(isinstance(own, bool | np.bool) for own in given):
            if len(given) == len(evidence.names):
                given = evidence.positions[given].tolist()
            else:
                given = np.flatnonzero(given).tolist()
        places = {name: j for j, name in enumerate(evidence.names)}
        places |= {position: j for j, position in enumerate(evidence.positions.tolist())}
        if unknown := [own for own in given if own not in places]:
            raise ValueError(f"features must be names or positions in X, not {listing(unknown)}")
        return np.isin(range(len(evidence.names)), [places[own] for own in given])

    def at(
        self,
        *,
        pfer: float | None = None,
        fdr: float | None = None,
        fwer: float | None = None,
        k: int = 1,
        draws: int | None = None,
        threshold: float | None = None,
        aggregate: str = "step_up",
    ) -> Selection:
        """The selection at another error rate, from the same draws or the first `draws` of them.

        `pfer`, `fdr`, `fwer`, `k`, `threshold` and `aggregate` are as in `select`.
        """
        evidence = self._evidence
        count = self.draws if draws is None else whole_number("draws", draws, most=self.draws)
        options: dict[str, Any] = {"pfer": pfer, "fdr": fdr, "fwer": fwer, "k": k}
        options |= {"threshold": threshold, "aggregate": aggregate}
        assumptions, confirm = evidence.assumptions, evidence.confirm
        rule = choose_rule(**options, draws=count, varied=assumptions.varied, confirm=confirm)
        call = evidence.call + call_text(".at({})", options | {"draws": draws}, Selection.at)
        confirmed = evidence.confirmed if confirms(confirm, assumptions.exact, count) else None
        W, ranked = evidence.W[:count], evidence.ranked[:count]
        return Selection(
            replace(evidence, W=W, ranked=ranked, confirmed=confirmed, call=call), rule
        )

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
        columns |= {
            "q_value": np.where(evidence.testable, self.q_values[group], 1),
            "pfer_level": np.where(evidence.testable, self.pfer_levels[group], np.inf),
            "borderline": self._features(self._borderline),
        }
        if (pvalues := self.confirmation_pvalues) is not None:
            columns["confirmation_pvalue"] = np.where(evidence.testable, pvalues[group], np.nan)
        return pd.DataFrame(columns, index=evidence.positions)

    def summary(self, rows: int | None = _SHOWN) -> str:
        """The printed form, with at most this many selected features. None shows all.

        `rows` is that number.
        """
        return views.summary(self, rows)

    __repr__ = summary

    def plot(self, kind: str | None = None) -> Figure:
        """The selection frequencies, beside one draw's W and threshold. Needs the extra `plot`.

        `kind` draws one thing instead: "effects" (a forest plot), "frequency", "W", "levels" (the
        number selected at each level), "side_info" (its learnt effect), or "knockoffs" (how like
        their originals they are).
        """
        return figures.plot(self, kind and choice("kind", kind, figures.KINDS))

    def _content(self) -> Content:
        return views.content(self)

    def _figures(self) -> Iterable[tuple[str, str, Figure]]:
        return figures.for_page(self)
