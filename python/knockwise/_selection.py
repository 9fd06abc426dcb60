"""The result of `select`."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ._arguments import whole_number
from ._explain import why_empty
from ._groups import members
from ._guarantee import Premise
from ._rules import FrequencyRule, Rule, choose_rule
from ._text import wrap
from ._types import Floats, Mask, Positions

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 40


@dataclass(frozen=True)
class Evidence:
    """All that a run found before any rule was applied."""

    #: Draws by groups: the statistics, and their signs in the order that the rules follow.
    W: Floats
    ranked: Floats
    #: For each group, if there was side information.
    prior: Floats | None
    #: For each feature.
    names: list[Hashable]
    positions: Positions
    group: Positions
    testable: Mask
    signs: Floats
    #: The user's label for each group, if groups were given.
    labels: list[Hashable] | None
    rows: int
    family: str
    #: The response in words, and what an effect's sign means.
    response: str
    direction: str
    method: str
    premise: Premise
    seed: int
    notes: list[str]


class Selection:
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

    def __init__(self, evidence: Evidence, rule: Rule) -> None:
        outcome = rule.apply(evidence.ranked)
        self._evidence, self._rule = evidence, rule
        self._chosen = outcome.selected[evidence.group] & evidence.testable
        self._grouped = evidence.W.shape[1] < len(evidence.names)
        self.selected: Positions = evidence.positions[self._chosen]
        self.names = [evidence.names[j] for j in np.flatnonzero(self._chosen)]
        self.signs = evidence.signs[self._chosen].astype(int)
        self.W, self.frequency, self.e_values = evidence.W, outcome.frequency, outcome.e_values
        unit = "group" if self._grouped else "feature"
        self.guarantee = rule.guarantee(unit, evidence.premise)
        self.notes, self.family, self.seed = evidence.notes, evidence.family, evidence.seed
        self.draws, self.prior = rule.draws, evidence.prior
        self.threshold = rule.plan.threshold if isinstance(rule, FrequencyRule) else None

    @property
    def groups(self) -> list[Positions]:
        return members(self._evidence.group, self._evidence.positions)

    @property
    def reason(self) -> str | None:
        return None if self.names else why_empty(self._rule, self._evidence.ranked)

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
        rule = choose_rule(
            pfer=pfer,
            fdr=fdr,
            fwer=fwer,
            k=k,
            draws=count,
            threshold=threshold,
            aggregate=aggregate,
            method=evidence.method,
        )
        first = replace(evidence, W=evidence.W[:count], ranked=evidence.ranked[:count])
        return Selection(first, rule)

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
        evidence, guarantee = self._evidence, self.guarantee
        count = f"{len(self.names)} of {evidence.testable.sum()} features"
        if self._grouped and self.names:
            count += f" in {len(set(evidence.group[self._chosen]))} groups"
        blocks = [
            f"Selected {count} at {guarantee.rate} {guarantee.level:g}.\n{self._run()}",
            self._table(rows) if self.names else wrap(f"Nothing was selected. {self.reason}"),
            wrap(f"Guarantee: {guarantee}"),
        ]
        if self.notes:
            blocks.append("\n".join(wrap(f"Note: {note}") for note in self.notes))
        return "\n\n".join(blocks)

    __repr__ = summary

    def _run(self) -> str:
        evidence = self._evidence
        run = f"{evidence.rows} rows, {evidence.response}, "
        run += f"{self.draws} draw{'s' * (self.draws > 1)}, seed {self.seed}."
        if self.threshold is not None and self.draws > 1:
            run += f" A frequency of {self.threshold:.2f} selects."
        return wrap(f"{run} {evidence.direction}")

    def _table(self, rows: int | None) -> str:
        evidence, strength = self._evidence, self.W.mean(axis=0)
        chosen = np.flatnonzero(self._chosen)
        group = evidence.group[chosen]
        chosen = chosen[np.lexsort((group, -strength[group], -self.frequency[group]))]
        width = max(len("feature"), *(len(str(evidence.names[j])) for j in chosen[:rows]))
        lines = [f"  {'feature':<{width}}  effect  frequency  mean W" + "  group" * self._grouped]
        sizes = np.bincount(evidence.group)
        for j in chosen[:rows]:
            g, sign = evidence.group[j], "-.+"[int(evidence.signs[j]) + 1]
            line = f"  {evidence.names[j]!s:<{width}}  {sign:^6}  {self.frequency[g]:9.2f}"
            label = evidence.labels[g] if evidence.labels else g if sizes[g] > 1 else ""
            lines.append(f"{line}  {strength[g]:6.3f}  {label if self._grouped else ''}".rstrip())
        if rows is not None and len(chosen) > rows:
            lines.append(f"  ... and {len(chosen) - rows} more: see .names or .to_frame()")
        return "\n".join(lines)
