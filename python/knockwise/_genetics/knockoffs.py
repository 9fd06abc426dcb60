"""Knockoffs of genotypes, and their part in `select`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core
from .._calls import Calls
from .._cluster import Share, over_draws
from .._guarantee import Premise
from .._problem import Features, read_features
from .._response import Response
from .._runtime import seed_of, stream_key, thread_count
from .._statistics import Run, Statistics
from .._tails import with_light_tails
from .._types import Floats, Rng
from .fidelity import check_knockoffs
from .haplotypes import HaplotypeModel, stretches
from .hmm import HiddenModel, calls_of
from .law import HiddenLaw, group_sites, roles_of


class HMMKnockoffs:
    """Knockoffs for genotypes, haplotypes and other sequences of small whole numbers.

    X's columns must be in their order along the sequence. NaN is a missing call.

    Parameters
    ----------
    model
        A `HaplotypeModel` or an `HMM`. By default `HaplotypeModel.fit(X)`.
    """

    #: Their draws are as varied as those of this Gaussian method, so the same bounds apply.
    method = "maxent"

    def __init__(self, model: HiddenModel | None = None) -> None:
        if model is not None and not isinstance(model, HiddenModel):
            raise ValueError(f"model must be a HaplotypeModel or an HMM, not {model!r}")
        self.model = model

    def _model_for(self, calls: Calls, threads: int) -> HiddenModel:
        return HaplotypeModel.fit(calls, threads=threads) if self.model is None else self.model

    def _calls(self, features: Features) -> Calls:
        return calls_of(features, 2) if self.model is None else self.model._read(features)[1]

    def _built_for(
        self, features: Features, groups: Any, candidates: Any, threads: int
    ) -> HMMKnockoffs:
        """With the model that a run on these features would fit."""
        calls = self._calls(features)
        group_sites(features, calls, groups, candidates)
        return HMMKnockoffs(self._model_for(calls, threads))

    def fit(
        self, X: Any, *, groups: Any = None, candidates: Any = None, threads: int | None = None
    ) -> HMMKnockoffs:
        """Sets `model_` and the groups, forgetting any earlier fit. The options are `select`'s."""
        features = read_features(X, None, missing=True)
        calls = self._calls(features)
        roles = roles_of(group_sites(features, calls, groups, candidates))
        self.model_, self._roles = self._model_for(calls, thread_count(threads)), roles
        self._tables = self.model_._read(features.with_calls(calls))[0]
        return self

    def sample(self, X: Any, *, rng: Rng = None, threads: int | None = None) -> Floats:
        """Knockoffs of X, missing where X is. Columns that aren't tested are copied."""
        if not hasattr(self, "model_"):
            raise AttributeError("this HMMKnockoffs isn't fitted yet: call fit(X) first")
        features = read_features(X, None, missing=True)
        self.model_._require_columns(features)
        law = HiddenLaw(self._tables, calls_of(features, self._tables.largest_call), self._roles)
        return law.draw(stream_key(seed_of(rng)), 0, thread_count(threads)).values()

    def __repr__(self) -> str:
        return f"HMMKnockoffs({self.model!r})"


class GenotypeRun(Run):
    """The candidates and their knockoffs stay packed. Other sites are left out of the Lasso."""

    def __init__(
        self,
        model: HMMKnockoffs,
        features: Features,
        response: Response,
        groups: Any,
        candidates: Any,
        threads: int,
    ) -> None:
        self._model, self._calls = model, model._calls(features)
        super().__init__(
            features, response, group_sites(features, self._calls, groups, candidates), threads
        )

    @cached_property
    def _law(self) -> HiddenLaw:
        features = self.features.with_calls(self._calls)
        tables = self._model._model_for(self._calls, self.threads)._read(features)[0]
        return HiddenLaw(tables, self._calls, roles_of(self.grouping))

    def lasso(self, name: str, share: Share) -> Statistics:
        covariates = self.features.covariates.values
        covariates = (
            _core.standardize(covariates, True, self.threads)[0] if covariates.size else covariates
        )
        response, notes = with_light_tails(self.response, covariates)
        # A group whose sites lie apart is drawn and fitted as several.
        group = self.grouping.group[self.grouping.testable]
        runs = stretches(group)
        starts, sizes = [run.start for run in runs], [run.stop - run.start for run in runs]
        law = self._law
        W, coef, _, converged = over_draws(
            lambda part: _core.genotype_statistics(law, sizes, response, covariates, name, part),
            share,
        )
        signs = np.zeros(len(self.grouping.group))
        signs[self.grouping.testable] = np.sign(coef.mean(axis=0))
        return self._found(W, group[starts], signs, converged, notes)

    def _pairs(self, share: Share) -> tuple[Floats, Callable[[int], Floats]]:
        def filled(calls: Calls) -> Floats:
            values = calls.values()
            return np.where(np.isnan(values), _core.site_moments(calls)[1], values)

        return filled(self._calls), lambda index: filled(
            self._law.draw(share.key, index, share.threads)
        )

    def premise(self, custom: bool) -> Premise:
        model = self._model.model
        fitted = model is None or (isinstance(model, HaplotypeModel) and model.estimated)
        states = self._law.tables.emissions.shape[2]
        text = f"the rows of X are independent and follow the {'fitted' if fitted else 'given'} "
        text += f"hidden Markov model ({states} states)"
        if (_core.site_moments(self._calls)[0] < self._calls.rows).any():
            text += ", with calls missing at random"
        if covariates := bool(self.features.covariates.names):
            text += ", and no covariate depends on a group given the other columns"
        check, likeness = check_knockoffs(self._law, self.threads)
        return Premise(
            text,
            not fitted and not covariates and (check is None or check.passed),
            check,
            (),
            likeness,
        )
