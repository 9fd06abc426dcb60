"""Hidden Markov knockoffs: the model, and its law."""

from collections.abc import Iterator
from copy import replace
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from .. import _core
from .._base.calls import Calls
from .._base.cluster import Draws
from .._base.runtime import thread_count
from .._base.settings import Settings
from .._base.types import Floats, Rng
from .._data.features import read_features
from .._data.predictors import Predictors
from .._data.problem import checked_predictors
from .._data.repairs import Needs
from .._data.sites import Sites, calls_of
from .._report.guarantee import Assumptions
from ._fidelity import check_fidelity
from ._haplotypes import HaplotypeModel
from ._hmm import HiddenModel
from ._protocol import Law, first_draw
from ._sequence import SequenceSampler, roles_of

#: The draws that share a pass of the filter take at most this many bytes, and are at most so many.
_HELD, _MOST_DRAWS = 2_500_000_000, 64


class HMMKnockoffs(Settings):
    """Knockoffs for genotypes, haplotypes and other sequences of small whole numbers.

    X's columns must be in their order along the sequence. NaN is a missing call.

    Parameters
    ----------
    model
        A `HaplotypeModel` or an `HMM`. By default `HaplotypeModel.fit(X)`.
    """

    def __init__(self, model: HiddenModel | None = None) -> None:
        if model is not None and not isinstance(model, HiddenModel):
            raise ValueError(f"model must be a HaplotypeModel or an HMM, not {model!r}")
        self.model = model

    @property
    def _needs(self) -> Needs:
        largest = 2 if self.model is None else self.model._largest_call
        return Needs(largest_call=largest, flexible=True)

    def prepare(self, predictors: Predictors) -> HiddenLaw:
        """Returns the law of the knockoffs of these predictors."""
        sites = cast(Sites, predictors)
        return HiddenLaw(
            self.model or HaplotypeModel.fit(sites.calls, threads=sites.threads), sites
        )

    def fit(
        self, X: Any, *, groups: Any = None, candidates: Any = None, threads: int | None = None
    ) -> Self:
        """Sets `model_` and the groups, forgetting any earlier fit.

        `X`, `groups`, `candidates` and `threads` are as in `select`.
        """
        law = self.prepare(checked_predictors(X, self._needs, None, groups, candidates, threads))
        self.model_, self._tables, self._roles = law.model, law.sampler.tables, law.sampler.roles
        return self

    def sample(self, X: Any, *, rng: Rng = None, threads: int | None = None) -> Floats:
        """Returns knockoffs of X, missing where X is. Columns that aren't tested are copied.

        `rng` and `threads` are as in `select`.
        """
        if not hasattr(self, "model_"):
            raise AttributeError("this HMMKnockoffs isn't fitted yet: call fit(X) first")
        largest = 2 if self._tables.diploid else self._tables.emissions.shape[1] - 1
        calls = calls_of(read_features(X, None, missing="as given"), largest)
        self.model_._tables(calls)
        sampler = SequenceSampler(self._tables, calls, self._roles)
        return sampler.draw(first_draw(rng, thread_count(threads))).values()

    def __repr__(self) -> str:
        return f"HMMKnockoffs({self.model!r})"


@dataclass(frozen=True)
class Packed:
    """The candidates, and their knockoffs in each draw. Other sites are left out of the fit."""

    calls: Calls
    covariates: Floats
    knockoffs: list[Calls]


class HiddenLaw(Law):
    varied, _name = True, "hidden Markov knockoffs (Sesia et al., 2019)"

    def __init__(self, model: HiddenModel, sites: Sites) -> None:
        self.model, self._threads, calls = model, sites.threads, sites.calls
        self.sampler = SequenceSampler(model._tables(calls), calls, roles_of(sites))
        fitted = getattr(model, "estimated", False)
        text = f"the rows of X are independent and follow the {'fitted' if fitted else 'given'} "
        text += f"hidden Markov model ({self.sampler.tables.emissions.shape[2]} states)"
        if (_core.site_moments(calls)[0] < calls.rows).any():
            text += ", with calls missing at random"
        if sites.covariates.size:
            text += ", and no covariate depends on a group given the other columns"
        self.assumption, self.exact = text, not fitted and not sites.covariates.size

    def draw(self, rng: Rng) -> Floats:
        return self.sampler.draw(first_draw(rng, self._threads)).filled()

    def _rows(self, predictors: Predictors, draws: Draws) -> Iterator[tuple[Draws, Floats]]:
        return ((one, self.sampler.draw(one).filled()) for one in draws.batches(1))

    def _sources(self, predictors: Sites, draws: Draws) -> Iterator[tuple[Draws, object]]:
        own = predictors.calls.sites(np.flatnonzero(predictors.testable))
        for batch in draws.batches(min(_MOST_DRAWS, _HELD // own.packed.nbytes)):
            drawn = _core.hmm_knockoffs(self.sampler, batch)
            copies = [replace(own, packed=x.reshape(own.packed.shape)) for x in drawn]
            yield batch, Packed(own, predictors.fixed, copies)
            del drawn, copies

    def _assumptions(self, linear: bool) -> Assumptions:
        check, likeness = check_fidelity(self.sampler, self._threads)
        exact = self.exact and (check is None or check.passed)
        return Assumptions(self.assumption, exact, True, (), check, likeness)
