"""Knockoff models. They know the law of X and never see y."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from . import _core, _covariance
from ._arguments import choice, finite_array
from ._columns import by_name
from ._covariance import Covariance
from ._design import Design, Layout, build_design
from ._law import Law, dense_law
from ._linalg import contiguous
from ._piecewise import piecewise_law
from ._problem import Features, read_features
from ._runtime import seed_of, stream_key, thread_count
from ._settings import Settings
from ._types import Floats, Rng
from .bounds import KNOCKOFF_METHODS

_Model = TypeVar("_Model", bound="KnockoffModel")


class Draws:
    """Explicit knockoffs of one data set, in its units."""

    def __init__(self, features: Features, layout: Layout, law: Law, threads: int) -> None:
        kept = layout.kept
        z = np.subtract(features.stacked(), layout.mean)
        z = contiguous(z if np.array_equal(kept, range(len(layout.mean))) else z[:, kept])
        z /= layout.scale[kept]
        self.standardized = z
        self._x, self._layout, self._threads = features.x.values, layout, threads
        self._sampler = _core.Sampler(z, law, threads)

    def draw(self, key: int, index: int) -> Floats:
        change = self._sampler.draw(key, index, self._threads)
        change -= self.standardized[:, -change.shape[1] :]
        knockoffs = self._layout.expand(change)
        knockoffs += self._x
        return knockoffs


class KnockoffModel(Settings, ABC):
    """What the knockoff models share."""

    _fixed_x: ClassVar[bool]

    def __init__(self, method: str) -> None:
        self.method = choice("method", method, KNOCKOFF_METHODS)
        self._fitted: tuple[Layout, Law] | None = None
        self._built: Law | None = None

    @abstractmethod
    def _covariance(self, design: Design, threads: int) -> Covariance: ...

    def _centred(self, layout: Layout) -> Layout:
        """The layout, with the mean that knockoffs are drawn about."""
        return layout

    @property
    def _adapts(self) -> bool:
        """Whether `select` may fit the law to the very rows that it has."""
        return False

    def _design(self, features: Features, groups: Any, candidates: Any, threads: int) -> Design:
        return build_design(features, groups, candidates, threads, may_be_wide=self._adapts)

    def _built_for(
        self: _Model, features: Features, groups: Any, candidates: Any, threads: int
    ) -> _Model:
        """A copy that keeps its law, for runs that differ only in y and the seed."""
        built = copy(self)
        built._built = self._law(self._design(features, groups, candidates, threads), threads)
        return built

    def _law(self, design: Design, threads: int) -> Law:
        """For `select`."""
        if self._built is not None:
            return self._built
        if not self._adapts:
            return self._dense_law(self._covariance(design, threads), design, threads)
        if design.correlation is None:
            return piecewise_law(design, self.method, threads)
        covariance, row_scale = _covariance.with_row_scales(design, threads)
        return replace(self._dense_law(covariance, design, threads), row_scale=row_scale)

    def _dense_law(self, covariance: Covariance, design: Design, threads: int) -> Law:
        try:
            return dense_law(covariance, design.sizes, self.method, self._fixed_x, threads)
        except _core.NotPositiveDefinite:
            if self._adapts and not covariance.note:
                # Near-copies can leave an estimate singular up to rounding.
                matrix = covariance.matrix + np.diag(1e-7 * np.diag(covariance.matrix))
                note = "The estimated covariance was nearly singular, and was raised by 1e-7."
                return self._dense_law(
                    replace(covariance, matrix=matrix, note=note), design, threads
                )
            raise _covariance.not_positive_definite(covariance.matrix, design.names) from None

    def fit(
        self: _Model,
        X: Any,
        *,
        groups: Any = None,
        candidates: Any = None,
        covariates: Any = None,
        threads: int | None = None,
    ) -> _Model:
        """Builds the model for X, forgetting any earlier fit. The options are those of `select`."""
        self._fitted = None
        features, threads = read_features(X, covariates), thread_count(threads)
        features.require_numeric()
        design = build_design(features, groups, candidates, threads)
        layout = self._centred(design.layout)
        law = self._dense_law(self._covariance(design, threads), design, threads)
        for note in law.notes:
            warnings.warn(note, stacklevel=2)
        self._fitted = layout, law
        return self

    def sample(
        self, X: Any, *, rng: Rng = None, covariates: Any = None, threads: int | None = None
    ) -> Floats:
        """Knockoffs of X, in its units. Columns that aren't tested are copied."""
        layout, law = self._state()
        features, threads = read_features(X, covariates), thread_count(threads)
        features.require_numeric()
        names, start = features.column_names(), features.covariates.values.shape[1]
        if (start, len(names)) != (layout.start, len(layout.names)):
            raise ValueError(
                f"the model was fitted to {len(layout.names) - layout.start} columns and "
                f"{layout.start} covariates, not {len(names) - start} and {start}"
            )
        fitted = set(layout.names)
        if any(a != b and a in fitted for a, b in zip(names, layout.names, strict=True)):
            raise ValueError("X has the fitted columns in another order")
        draws = Draws(features, layout, law, threads)
        if self._fixed_x:
            seen = _core.correlation(draws.standardized, threads)
            if not np.allclose(seen, law.covariance.matrix, rtol=0, atol=1e-6):
                raise ValueError("fixed-X knockoffs exist only for the X that was fitted")
        return draws.draw(stream_key(seed_of(rng)), 0)

    def _state(self) -> tuple[Layout, Law]:
        if self._fitted is None:
            raise AttributeError(f"this {type(self).__name__} isn't fitted yet: call fit(X) first")
        return self._fitted

    @property
    def covariance_(self) -> Floats:
        """The covariance of X that the knockoffs reproduce, in X's units."""
        layout, law = self._state()
        return layout.expand(layout.expand(law.covariance.matrix).T)

    @property
    def S_(self) -> Floats:
        """The covariance of X with its knockoffs is `covariance_ - S_`. Block diagonal by group."""
        layout, law = self._state()
        return layout.expand(layout.expand(law.S()).T)

    @property
    def s_(self) -> Floats:
        """The diagonal of `S_`."""
        return np.diag(self.S_).copy()

    def __repr__(self) -> str:
        given = [f"{x}={x}" for x in ("covariance", "mean") if getattr(self, x, None) is not None]
        return f"{type(self).__name__}({', '.join([*given, f'method={self.method!r}'])})"


class GaussianKnockoffs(KnockoffModel):
    """Model-X knockoffs for Gaussian rows. y may depend on X in any way.

    Parameters
    ----------
    covariance
        The covariance of X in X's units, or of X followed by the covariates. By default it is
        estimated, as a few factors plus a sparse graph.
    mean
        The mean of X. By default the sample mean.
    method
        How S is chosen: "maxent", "mvr", "sdp" or "equi".
    """

    _fixed_x = False

    def __init__(self, covariance: Any = None, mean: Any = None, method: str = "maxent") -> None:
        if isinstance(covariance, str):
            raise ValueError(f"covariance must be a matrix; did you mean method={covariance!r}?")
        super().__init__(method)
        self.covariance = covariance
        self.mean = mean

    @property
    def _adapts(self) -> bool:
        return self.covariance is None

    def _covariance(self, design: Design, threads: int) -> Covariance:
        if self.covariance is None:
            return _covariance.estimated(design.columns, design.gram, threads)
        return _covariance.given(self.covariance, design, threads)

    def _centred(self, layout: Layout) -> Layout:
        if self.mean is None:
            return layout
        width = len(layout.mean) - layout.start
        given = np.full(width, self.mean) if np.ndim(self.mean) == 0 else self.mean
        mean = finite_array("mean", by_name(given, layout.names[layout.start :], "mean"), 1)
        if len(mean) != width:
            raise ValueError(f"mean has {len(mean)} values for X's {width} columns")
        return replace(layout, mean=np.concatenate([layout.mean[: layout.start], mean]))


class FixedXKnockoffs(KnockoffModel):
    """Knockoffs that reproduce X's sample covariance exactly. They need n > 2p + covariates.

    They assume nothing of X if y is linear with Gaussian noise, and lose power when n is near 2p.

    Parameters
    ----------
    method
        How S is chosen: "maxent", "mvr", "sdp" or "equi".
    """

    _fixed_x = True

    def __init__(self, method: str = "maxent") -> None:
        super().__init__(method)

    def _covariance(self, design: Design, threads: int) -> Covariance:
        rows, width = design.columns.shape
        needed = 1 + width + sum(design.sizes)
        if rows < needed:
            raise ValueError(
                f"fixed-X knockoffs of these columns need at least {needed} rows, and X has "
                f"{rows}; GaussianKnockoffs works with any number"
            )
        return Covariance(design.gram, "the rows of X are independent and Gaussian", True)
