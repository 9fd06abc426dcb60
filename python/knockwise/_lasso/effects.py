"""How large each feature's effect is, given all the others."""

from collections.abc import Callable
from copy import deepcopy, replace
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.arguments import listing
from .._base.memory import require_memory
from .._base.types import Floats, Mask
from .._data.design import Design
from .._data.problem import Rows
from .._data.repairs import Needs
from .._data.response import Response
from .model import ENOUGH, Model
from .regression import Regression
from .terms import Terms
from .unpenalised import unpenalised
from .variances import Estimates
from .working import RATIOS, ratios

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Effects:
    terms: Terms
    #: By class, each against the others, if y has several; otherwise under None.
    estimates: dict[str | None, Estimates]
    #: What the exponential of an estimate is called, if it is a logarithm.
    ratio: str | None
    #: How they were estimated, in sentences.
    method: str

    def steps(self, features: Mask) -> Floats:
        """Returns a round step of the feature for each row of `table`."""
        return np.repeat(self.terms.steps[features[self.terms.feature]], len(self.estimates))

    def table(self, features: Mask, confidence: float) -> pd.DataFrame:
        """Returns a row for each term of these features."""
        import pandas as pd

        terms, parts = self.terms, []
        named: dict[str, Any] = {
            "feature": terms.names,
            "level": terms.levels,
            "reference": terms.references,
        }
        named |= {"logarithm": terms.logged} if any(terms.logged) else {}
        for outcome, found in self.estimates.items():
            half = found.critical(confidence) * found.stderr
            ends = found.coef, *found.opened(found.coef - half, found.coef + half)
            columns: dict[str, Any] = named | ({} if outcome is None else {"outcome": outcome})
            columns |= dict(zip(("estimate", "lower", "upper"), ends, strict=True))
            columns |= ratios(*(ends if self.ratio else np.nan * np.array(ends)))
            parts.append(pd.DataFrame(columns, terms.positions)[features[terms.feature]])
        table = pd.concat(parts).sort_index(kind="stable")
        table.attrs["method"] = self.method
        return table


class LazyEffects:
    """Holds a run's data until its effects are first asked for. A pickle never holds them."""

    def __init__(self, problem: Rows) -> None:
        self._model: Callable[[], Model] | None = _model_of(problem)
        self._found: Effects | str = ""

    def __call__(self) -> Effects | str:
        """Returns the effects, or why there are none."""
        if self._model is not None:
            try:
                self._found = _estimated(self._model())
            except (ValueError, MemoryError) as error:
                self._found = f"No effects could be estimated: {error}."
            self._model = None
        return self._found

    def __getstate__(self) -> dict[str, Any]:
        return {"_found": self(), "_model": None}


def _model_of(problem: Rows) -> Callable[[], Model]:
    """Returns what builds the model, from arrays that the caller can't change in the meantime."""
    sample, predictors, threads = problem.sample, problem.predictors, problem.predictors.threads
    sample = replace(sample, response=deepcopy(sample.response))
    if related := sample.related:
        related = replace(related, features=related.features.mapped(np.copy))
        sample = replace(sample, related=related)
    if sample.small_clusters:
        sample = replace(sample, features=sample.features.mapped(np.copy))
    if isinstance(predictors, Design):
        return lambda: Model.of(sample, predictors, Needs(), threads)
    features = predictors.features.mapped(np.copy)

    def unpacked() -> Model:
        require_memory(8 * len(sample.labels) * len(features.x.names), "unpacking X")
        x = replace(features.x, values=predictors.X, calls=None)
        return Model.of(replace(sample, features=replace(features, x=x)), None, Needs(), threads)

    return unpacked


def _estimated(model: Model) -> Effects:
    response, terms = model.response, Terms.of(model.design)
    outcomes: dict[str | None, Response] = {None: response}
    if response.family == "multinomial":
        each = (1.0 * (response.values == k) for k in range(len(response.classes)))
        outcomes = dict(
            zip(response.classes, (Response(x, "binomial", x) for x in each), strict=True)
        )
    found = {name: _fitted(replace(model, response=own), terms) for name, own in outcomes.items()}
    ratio = RATIOS.get(next(iter(outcomes.values())).family)
    text = (
        f"An estimate is the {ratio or 'change in y'} for one unit of a feature, or for a level "
        "against its reference, given all the other features"
    )
    text += ", of one class against the rest. " if len(outcomes) > 1 else ". "
    if model.design.features.x.logged:
        text += "For a feature that was taken as a logarithm, the unit is one natural logarithm. "
    if model.design.merged:
        text += "Of identical or dependent columns, the last has no estimate of its own, and the "
        text += "others' include it. "
    text += " ".join(dict.fromkeys(how for _, how in found.values()))
    text += f" The intervals allow for uneven noise{' and related rows' * bool(model.whitening)}"
    text += " (MacKinnon and White, 1985)."
    text += " Estimates that were picked for being large are too large on average."
    return Effects(terms, {name: own for name, (own, _) in found.items()}, ratio, text)


def _fitted(model: Model, terms: Terms) -> tuple[Estimates, str]:
    design, response, start = model.design, model.response, model.design.adjusted
    unit = "events" if response.family in ("binomial", "cox") else "rows"
    reason, unbounded = f"there are fewer than {ENOUGH} {unit} for each column", model.separated()
    if model.scarcity <= 1 and design.correlation is not None:
        found, reason = unpenalised(model), "the unpenalised fit has no finite estimate"
        if not found.unbounded.any():
            scale = design.layout.scale[design.layout.kept]
            units = (response.scale if response.family == "gaussian" else 1) / scale
            each = found.coef * units, found.stderr * units, found.freedom, found.unbounded
            how = "The estimates come from the unpenalised fit of all the columns."
            return Estimates(*(terms.spread(own[start:]) for own in each)), how
        unbounded = unbounded if unbounded.any() else found.unbounded
    regression = Regression(model, np.arange(len(terms.term)))
    found = replace(
        regression.debiased(regression.fit()), unbounded=terms.spread(unbounded[start:])
    )
    how = f"The estimates come from the debiased Lasso (Celentano et al., 2023), since {reason}."
    if names := listing(dict.fromkeys(design.names[j] for j in np.flatnonzero(unbounded))):
        how += f" The outcomes are separated along {names}, which leaves an interval open."
    if np.isnan(found.coef[terms.term]).any():
        how += " A feature that the data can't set apart from the others has no estimate."
    return found, how
