"""Any scikit-learn estimator as a statistic."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import choice
from .._base.linalg import contiguous
from .._base.settings import Settings
from .._base.types import Floats

KINDS = ("auto", "coefficients", "importances", "swap")
_ATTRIBUTES = {"coefficients": "coef_", "importances": "feature_importances_"}


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and hasattr(value, "fit") and not isinstance(value, type)


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with this seed wherever it has none."""
    from sklearn.base import clone

    model = clone(estimator)
    given = model.get_params().items()
    for _, value in given:  # A splitter has a seed, but no parameters to set it by.
        if hasattr(value, "split") and getattr(value, "random_state", 0) is None:
            value.random_state = seed % 2**32
    unseeded = [name for name, value in given if name.endswith("random_state") and value is None]
    return model.set_params(**dict.fromkeys(unseeded, seed % 2**32))


@dataclass(frozen=True)
class Importance(Settings):
    """A statistic: how much more an estimator leans on each column than on its knockoff.

    The estimator is fitted to the standardized columns, their knockoffs and the covariates.

    Parameters
    ----------
    estimator
        A scikit-learn estimator, pipeline or search. It is copied, and seeded if it has no seed.
    kind
        "coefficients": the size of `coef_`. "importances": `feature_importances_`. "swap": how much
        worse the predictions get when a column takes its counterpart's values. "auto" is the first
        of these that the estimator has.
    """

    estimator: Any
    kind: str = "auto"

    def __post_init__(self) -> None:
        choice("kind", self.kind, KINDS)
        if not is_estimator(self.estimator):
            raise ValueError(f"estimator must be a scikit-learn estimator, not {self.estimator!r}")

    def __call__(
        self,
        X: Floats,
        Xk: Floats,
        y: Any,
        covariates: Floats | None = None,
        classes: Sequence[str] = (),
    ) -> Floats:
        from sklearn.base import is_classifier
        from sklearn.exceptions import ConvergenceWarning
        from threadpoolctl import threadpool_limits

        parts, width = [X, Xk] if covariates is None else [X, Xk, covariates], X.shape[1]
        columns = _core.standardize(contiguous(np.hstack(parts).astype(float)), True, 1)[0]
        model = seeded(self.estimator, 0)
        for name, weights in model.get_params().items():
            if name.endswith("class_weight") and isinstance(weights, dict) and classes:
                by_label = {str(label): weight for label, weight in weights.items()}
                own = {k: by_label[x] for k, x in enumerate(classes) if x in by_label}
                model.set_params(**{name: own or weights})
        if np.ndim(y) == 2:  # As scikit-survival takes it.
            y = np.array([(event, time) for time, event in y], [("event", bool), ("time", float)])
        elif is_classifier(model):
            y = y.astype(int) if (y % 1 == 0).all() else y
        # An unfinished fit costs power only. One thread keeps the rounding the same everywhere.
        with warnings.catch_warnings(), threadpool_limits(1):
            warnings.simplefilter("ignore", ConvergenceWarning)
            try:
                model.fit(columns, y)
            except TypeError as error:
                if y.dtype.names:
                    raise ValueError(f"{type(model).__name__} fits no survival times") from error
                raise
            scores = self._own(model, columns.shape[1])
            scores = _swapped_losses(model, columns, y, width) if scores is None else scores
        return np.asarray(scores[:width] - scores[width : 2 * width])

    def _own(self, model: Any, columns: int) -> Floats | None:
        """What the fitted model says of each column, unless swaps are to tell."""
        last, mixed = getattr(model, "best_estimator_", model), False
        if hasattr(last, "steps"):
            from sklearn.base import OneToOneFeatureMixin

            mixed = not all(isinstance(step, OneToOneFeatureMixin) for _, step in last.steps[:-1])
            last = last.steps[-1][1]
        for kind, attribute in _ATTRIBUTES.items():
            if self.kind in ("auto", kind) and not mixed and hasattr(last, attribute):
                return np.asarray(np.abs(getattr(last, attribute)).reshape(-1, columns).sum(axis=0))
        if self.kind in _ATTRIBUTES:
            raise ValueError(
                f"{type(model).__name__} has no {_ATTRIBUTES[self.kind]} for each column; "
                "use kind='swap'"
            )
        return None


def _swapped_losses(model: Any, columns: Floats, y: Any, width: int) -> Floats:
    """For each column and each knockoff, the loss when it takes the other's values."""

    def loss() -> float:
        if hasattr(model, "predict_proba"):
            return float(
                np.mean((model.predict_proba(columns) - (y[:, None] == model.classes_)) ** 2)
            )
        return -float(model.score(columns, y))

    losses = np.zeros(2 * width)
    for j in range(2 * width):
        own = columns[:, j].copy()
        columns[:, j] = columns[:, (j + width) % (2 * width)]
        losses[j], columns[:, j] = loss(), own
    return losses
