"""`select` as a scikit-learn transformer."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._base.arguments import split_names
from .._base.frames import is_pandas, native
from .._base.types import Mask
from .._data.response import LEAST_ROWS
from ..knockoffs._gaussian import GaussianKnockoffs
from .select import select


class KnockoffSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the features that `select` finds, and the covariates.

    Parameters
    ----------
    covariates
        Names or positions of columns of X.
    random_state
        An int, a Generator, a RandomState, or None for a fresh seed.
    pfer, fdr, fwer, k, knockoffs, statistic, family, draws, threshold, aggregate, confirm
        As in `select`.
    groups, candidates, clusters, reference, side_info, threads
        As in `select`.

    Attributes
    ----------
    selection_
        The `Selection`, with its guarantee and its plot.
    support_
        For each column of X, whether it is kept.
    """

    def __init__(
        self,
        *,
        pfer: float | None = None,
        fdr: float | None = None,
        fwer: float | None = None,
        k: int = 1,
        knockoffs: Any = None,
        statistic: Any = "auto",
        family: str = "auto",
        draws: int | None = None,
        threshold: float | None = None,
        aggregate: str = "step_up",
        confirm: bool | None = None,
        groups: Any = None,
        candidates: Any = None,
        covariates: Any = None,
        clusters: Any = None,
        reference: Any = None,
        side_info: Any = None,
        random_state: Any = None,
        threads: int | None = None,
    ) -> None:
        self.pfer, self.fdr, self.fwer, self.k = pfer, fdr, fwer, k
        self.knockoffs, self.statistic, self.family = knockoffs, statistic, family
        self.draws, self.threshold, self.aggregate = draws, threshold, aggregate
        self.confirm, self.clusters, self.reference = confirm, clusters, reference
        self.groups, self.candidates, self.covariates = groups, candidates, covariates
        self.side_info, self.random_state, self.threads = side_info, random_state, threads

    def fit(self, X: Any, y: Any) -> KnockoffSelector:
        """Runs `select`. `X` and `y` are as there."""
        import pandas as pd

        if y is None:
            raise ValueError("KnockoffSelector requires y to be passed, but the target y is None")
        # A data frame may hold text, and `select` checks it by name.
        X, options = X if hasattr(X, "toarray") else native(X), self.get_params(deep=False)
        framed = is_pandas(X) and X.ndim == 2
        checks = {"ensure_min_samples": LEAST_ROWS, "ensure_all_finite": False}
        X = native(validate_data(self, X, skip_check_array=framed, accept_sparse=True, **checks))
        kept = np.zeros(X.shape[1], bool)
        if self.covariates is not None:
            X = X if framed else pd.DataFrame(X).add_prefix("x")
            kept = _named(list(X.columns), self.covariates)
            X = X.rename(columns={name: str(name) for name in X.columns[kept]})
            options["covariates"] = list(X.columns[kept])
        rng = options.pop("random_state")
        if isinstance(rng, np.random.RandomState):
            rng = int(rng.randint(2**31))
        self.selection_ = select(X, y, **options, rng=rng)
        kept[self.selection_.selected] = True
        self.support_ = kept
        return self

    def set_params(self, **changes: Any) -> KnockoffSelector:
        """Changes options. `knockoffs__method` and the like also reach the default model.

        The `changes` are given as keywords.
        """
        nested = any(key.startswith("knockoffs__") for key in changes)
        if nested and changes.get("knockoffs", self.knockoffs) is None:
            changes["knockoffs"] = GaussianKnockoffs()
        super().set_params(**changes)
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _named(names: list[str], covariates: Any) -> Mask:
    mask = np.zeros(len(names), bool)
    covariates = split_names(covariates, names)
    for given in [covariates] if np.ndim(covariates) == 0 else covariates:
        if isinstance(given, str) and given in names:
            mask[names.index(given)] = True
        elif (
            np.ndim(given) == 0 and np.asarray(given).dtype.kind in "iu" and 0 <= given < len(names)
        ):
            mask[given] = True
        else:
            raise ValueError(f"covariates must be names or positions of X's columns, not {given!r}")
    return mask
