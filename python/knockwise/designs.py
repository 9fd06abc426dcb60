"""Laws of X for `simulate`. Each has `n` rows, and `sample(rng)` draws them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._base.arguments import finite_array, whole_number
from ._base.linalg import contiguous, product, require_symmetric
from ._base.memory import require_memory
from ._base.types import Floats, Rng
from ._data.covariance import not_positive_definite
from ._data.response import LEAST_ROWS
from .knockoffs._gaussian import GaussianKnockoffs
from .knockoffs._haplotypes import HaplotypeModel
from .knockoffs._hidden import HMMKnockoffs

__all__ = ["AR1", "Blocks", "Design", "Equicorrelated", "Factors", "Gaussian", "Genotypes"]


@dataclass(frozen=True, eq=False, repr=False)
class Design(ABC):
    """A law of X, with `n` independent rows."""

    n: int

    def __post_init__(self) -> None:
        whole_number("n", self.n, LEAST_ROWS)
        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in given.keys() & {"p", "size", "factors"}:
            whole_number(name, given[name])
        for name in given.keys() & {"rho", "share"}:
            if not isinstance(given[name], Real) or not 0 <= float(given[name]) < 1:
                raise ValueError(f"{name} must be at least 0 and under 1, not {given[name]!r}")
        require_memory(24 * self.n * given.get("p", 1), repr(self))

    @abstractmethod
    def sample(self, rng: Rng = None) -> NDArray[Any]:
        """An X with independent rows. `rng` is the seed, as in `select`."""

    @abstractmethod
    def knockoffs(self) -> GaussianKnockoffs | HMMKnockoffs:
        """The knockoffs that are exact for this design."""

    def __repr__(self) -> str:
        given = ((field.name, getattr(self, field.name)) for field in fields(self))
        shown = (f"{name}={value:g}" for name, value in given if isinstance(value, Real))
        return f"{type(self).__name__}({', '.join(shown)})"


class Normal(Design):
    """Gaussian rows of mean 0."""

    @abstractmethod
    def _covariance(self) -> Floats: ...

    def knockoffs(self) -> GaussianKnockoffs:
        return GaussianKnockoffs(self._covariance())

    @property
    def _sd(self) -> Floats | float:
        return 1.0


def _chain(n: int, p: int, rho: float, generator: np.random.Generator) -> Floats:
    X = generator.standard_normal((p, n))
    X[1:] *= np.sqrt(1 - rho**2)
    for j in range(1, p):
        X[j] += rho * X[j - 1]
    return X.T


def _chain_covariance(p: int, rho: float) -> Floats:
    by_lag = float(rho) ** np.abs(np.arange(1 - p, p))
    return np.lib.stride_tricks.sliding_window_view(by_lag, p)[::-1]


@dataclass(frozen=True, eq=False, repr=False)
class AR1(Normal):
    """Gaussian rows in which columns j and k have the correlation `rho ** abs(j - k)`."""

    p: int
    rho: float = 0.5

    def sample(self, rng: Rng = None) -> Floats:
        return _chain(self.n, self.p, self.rho, np.random.default_rng(rng))

    def _covariance(self) -> Floats:
        return _chain_covariance(self.p, self.rho)


@dataclass(frozen=True, eq=False, repr=False)
class Equicorrelated(Normal):
    """Gaussian rows in which any two columns have the correlation `rho`."""

    p: int
    rho: float = 0.5

    @property
    def _block(self) -> NDArray[np.intp]:
        return np.zeros(self.p, np.intp)

    def sample(self, rng: Rng = None) -> Floats:
        generator = np.random.default_rng(rng)
        shared = generator.standard_normal((self._block[-1] + 1, self.n))[self._block]
        own = generator.standard_normal((self.p, self.n))
        return np.asarray(np.sqrt(self.rho) * shared + np.sqrt(1 - self.rho) * own).T

    def _covariance(self) -> Floats:
        together = np.equal.outer(self._block, self._block)
        return np.asarray(self.rho * together + (1 - self.rho) * np.eye(self.p))


@dataclass(frozen=True, eq=False, repr=False)
class Blocks(Equicorrelated):
    """Independent blocks of `size` neighbouring columns, with the correlation `rho` within each."""

    size: int = 10

    @property
    def _block(self) -> NDArray[np.intp]:
        return np.arange(self.p) // self.size


@dataclass(frozen=True, eq=False, repr=False)
class Factors(Normal):
    """Gaussian rows whose fixed factors carry a `share` of each variance. The rest is AR(1)."""

    p: int
    rho: float = 0.0
    factors: int = 5
    share: float = 0.5

    @cached_property
    def _loadings(self) -> Floats:
        loadings = np.random.default_rng(0).standard_normal((self.factors, self.p))
        return np.asarray(loadings * np.sqrt(self.share / np.sum(loadings**2, axis=0)))

    def sample(self, rng: Rng = None) -> Floats:
        generator = np.random.default_rng(rng)
        shared = product(generator.standard_normal((self.n, self.factors)), self._loadings, 1)
        rest = _chain(self.n, self.p, self.rho, generator)
        return np.asarray(shared + np.sqrt(1 - self.share) * rest)

    def _covariance(self) -> Floats:
        rest = (1 - self.share) * _chain_covariance(self.p, self.rho)
        return product(self._loadings.T, self._loadings, 1) + rest


@dataclass(frozen=True, eq=False, repr=False)
class Gaussian(Normal):
    """Gaussian rows with any positive definite `covariance`."""

    covariance: Any

    @cached_property
    def _root(self) -> Floats:
        matrix = self._covariance()
        if matrix.shape[0] != matrix.shape[1] or not matrix.size or np.diag(matrix).min() <= 0:
            raise ValueError("covariance must be square, with positive variances")
        require_symmetric(matrix)
        try:
            return _core.cholesky(contiguous(matrix), 1)
        except _core.NotPositiveDefinite:
            raise not_positive_definite(matrix, range(len(matrix))) from None

    def sample(self, rng: Rng = None) -> Floats:
        normal = np.random.default_rng(rng).standard_normal((self.n, len(self._root)))
        return product(normal, self._root.T, 1)

    def _covariance(self) -> Floats:
        return finite_array("covariance", self.covariance, 2)

    @property
    def _sd(self) -> Floats:
        return np.sqrt(np.diag(self._covariance()))


@dataclass(frozen=True, eq=False, repr=False)
class Genotypes(Design):
    """Allele counts from a `HaplotypeModel`; or at `p` sites, from a fixed random one."""

    p: int | None = None
    model: HaplotypeModel | None = None

    @cached_property
    def _model(self) -> HaplotypeModel:
        if self.p is None and isinstance(self.model, HaplotypeModel):
            return self.model
        if self.p is None or self.model is not None:
            raise ValueError("Genotypes needs either p, or model=a HaplotypeModel")
        generator, shape = np.random.default_rng(0), (self.p, 8)
        alpha, theta = generator.dirichlet(np.ones(8), self.p), generator.beta(0.3, 0.5, shape)
        return HaplotypeModel(np.full(self.p, 0.1), alpha, theta.clip(0.02, 0.98), ploidy=2)

    def sample(self, rng: Rng = None) -> NDArray[np.int8]:
        return self._model.simulate(self.n, rng=rng)

    def knockoffs(self) -> HMMKnockoffs:
        return HMMKnockoffs(self._model)
