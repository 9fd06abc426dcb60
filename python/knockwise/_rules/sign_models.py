"""The models that order the adaptive filter's features."""

import warnings
from typing import Any

import numpy as np

from .. import _core
from .._base.types import Floats, Positions
from .._data.side_info import Variable
from .._statistics.basis import assemble, linear_terms, side_basis, smooth_terms
from .._statistics.importance import seeded

MODELS = ("two_groups", "glm", "gam", "forest", "neural", "magnitude")
#: The share of the unexamined features that each fit of a classifier decides on.
_SHARE = 0.15


def examine(
    w: Floats, variables: list[Variable], model: Any, seed: int
) -> tuple[Positions, Floats]:
    """The step at which each statistic is examined, and the fitted effect of `variables`."""
    size = Variable(np.abs(w), False)
    if model == "magnitude" or not w.any():
        return _core.examine(w, 0.99, lambda signs: np.zeros(len(w))), np.full(len(w), np.nan)
    if model == "two_groups":
        return _core.sign_model(w, side_basis(len(w), variables), None)
    if model in ("glm", "gam"):
        terms = linear_terms if model == "glm" else smooth_terms
        side = list(terms(variables))
        basis = assemble(len(w), [*side, *terms([size])])
        return _core.sign_model(w, basis, sum(basis.sizes[: 1 + len(side)]))
    inputs = _inputs([size, *variables])
    return _classify(w, inputs, _classifier(model, inputs.shape[1], seed))


def _inputs(variables: list[Variable]) -> Floats:
    basis = assemble(len(variables[0].values), list(linear_terms(variables)))
    dense = np.zeros((len(basis.values), len(basis.penalty)))
    np.put_along_axis(dense, basis.columns.astype(int), basis.values, axis=1)
    return dense[:, 1:]


def _classifier(model: Any, inputs: int, seed: int) -> Any:
    if model == "forest":
        from sklearn.ensemble import ExtraTreesClassifier

        # Random splits and a rise with |W| keep useless side information from costing power.
        rising = [1] + [0] * (inputs - 1)
        model = ExtraTreesClassifier(
            40, min_samples_leaf=20, max_features=None, monotonic_cst=rising
        )
    elif model == "neural":
        from sklearn.neural_network import MLPClassifier

        model = MLPClassifier((16,), solver="lbfgs", alpha=1.0, max_iter=60, warm_start=True)
    return seeded(model, seed)


def _classify(w: Floats, inputs: Floats, classifier: Any) -> tuple[Positions, Floats]:
    """The classifier learns which features are known not to be positive. Column 0 is |W|."""
    from sklearn.exceptions import ConvergenceWarning

    fitted = False

    def rate(rows: Floats) -> Floats:
        if not fitted:
            return np.full(len(rows), np.nan)
        if hasattr(classifier, "predict_proba"):
            return np.array(classifier.predict_proba(rows)[:, 1], float)
        return np.array(getattr(classifier, "decision_function", classifier.predict)(rows), float)

    def promise(signs: Floats) -> Floats:
        nonlocal fitted
        hopeful = ~(signs <= 0)
        # Until both classes have a few members, the least |W| goes first.
        if min(hopeful.sum(), (~hopeful).sum()) >= 10:
            classifier.fit(inputs, hopeful.astype(int))
            fitted = True
        return np.nan_to_num(rate(inputs))

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        steps = _core.examine(w, _SHARE, promise)
    typical = np.median(inputs[w != 0, 0])
    return steps, rate(np.column_stack([np.full(len(w), typical), inputs[:, 1:]]))


def reordered(W: Floats, variables: list[Variable]) -> tuple[Floats, Floats]:
    """Returns W's signs with the adaptive filter's order as sizes, and the mean learnt effect."""
    basis = side_basis(W.shape[1], variables)
    steps, effects = zip(*(_core.sign_model(w.copy(), basis, None) for w in W), strict=True)
    return np.sign(W) * steps, np.mean(effects, axis=0)
