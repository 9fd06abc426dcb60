"""The Gaussian and fixed-X knockoff models."""

import warnings
from abc import ABC, abstractmethod
from copy import replace
from typing import Any, ClassVar, Self, cast

import numpy as np

from .. import _core
from .._base.arguments import choice, finite_array
from .._base.frames import by_name
from .._base.runtime import thread_count
from .._base.settings import Settings
from .._base.types import Floats, Rng
from .._data.covariance import Covariance, given_covariance, not_positive_definite, with_row_scales
from .._data.design import Design, Layout, with_correlation
from .._data.features import read_features
from .._data.predictors import Predictors
from .._data.problem import checked_predictors
from .._data.repairs import Needs
from ..bounds import ALIKE, KNOCKOFF_METHODS
from ._construction import Construction, dense_construction
from ._gaussian_law import GaussianLaw, knockoff_rows
from ._piecewise import piecewise_construction
from ._protocol import first_draw


class _SecondOrder(Settings, ABC):
    """A model whose knockoffs match the first two moments of X."""

    _fixed_x: ClassVar[bool]

    def __init__(self, method: str) -> None:
        self.method = choice("method", method, KNOCKOFF_METHODS)
        self._fitted: tuple[Layout, Construction] | None = None
        #: The law of a very wide table holds for its own rows only, which are then kept.
        self._wide: GaussianLaw | None = None

    @property
    @abstractmethod
    def _needs(self) -> Needs: ...

    @abstractmethod
    def _covariance(self, design: Design) -> Covariance: ...

    def _centred(self, layout: Layout) -> Layout:
        """Returns the layout with the mean that knockoffs are drawn about."""
        return layout

    def prepare(self, predictors: Predictors) -> GaussianLaw:
        """Returns the law of the knockoffs of these predictors."""
        design = cast(Design, predictors)
        layout = self._centred(design.layout)
        if design.correlation is None and not self._needs.all_pairs:
            built = piecewise_construction(design, self.method, design.threads)
        else:
            design = with_correlation(design)
            built = self._dense(self._covariance(design), design).scaled_for(design.columns)
        return GaussianLaw(design, layout, built, self.method not in ALIKE)

    def _dense(self, covariance: Covariance, design: Design) -> Construction:
        try:
            return dense_construction(
                covariance, design.sizes, self.method, self._fixed_x, design.threads
            )
        except _core.NotPositiveDefinite:
            if self._needs.all_pairs or covariance.note:
                raise not_positive_definite(covariance.matrix, design.names) from None
        # Near-copies can leave an estimate singular up to rounding.
        matrix = covariance.matrix + np.diag(1e-7 * np.diag(covariance.matrix))
        note = "The estimated covariance was nearly singular, and was raised by 1e-7."
        return self._dense(replace(covariance, matrix=matrix, note=note), design)

    def fit(
        self,
        X: Any,
        *,
        groups: Any = None,
        candidates: Any = None,
        covariates: Any = None,
        threads: int | None = None,
    ) -> Self:
        """Builds the law that `select` would, forgetting any earlier fit.

        `X`, `groups`, `candidates`, `covariates` and `threads` are as in `select`, but X must be
        complete and numeric.
        """
        self._fitted = self._wide = None
        # Fixed-X knockoffs must reproduce the moments of all the rows that they are asked for.
        needs = Needs(all_pairs=True) if self._fixed_x else self._needs
        predictors = checked_predictors(X, needs, covariates, groups, candidates, threads)
        predictors.features.require_numeric()
        law = self.prepare(predictors)
        for note in law.construction.notes:
            warnings.warn(note, stacklevel=2)
        if law.design.correlation is None:
            self._wide = law
        else:
            self._fitted = law.layout, law.construction
        return self

    def sample(
        self, X: Any, *, rng: Rng = None, covariates: Any = None, threads: int | None = None
    ) -> Floats:
        """Returns knockoffs of X, in its units. Columns that aren't tested are copied.

        `covariates` are those of X's rows, if the fit had any. `rng` and `threads` are as in
        `select`.
        """
        layout = self._wide.layout if self._wide else self._state()[0]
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
        if self._wide and np.array_equal(features.stacked(), self._wide.design.features.stacked()):
            built = self._wide.construction
        elif (built := self._state()[1]).covariance.scaling is not None:
            built = built.scaled_for(layout.standardized(features))
        elif self._fixed_x:
            seen = _core.correlation(layout.standardized(features), threads)
            if not np.allclose(seen, built.covariance.matrix, rtol=0, atol=1e-6):
                raise ValueError("fixed-X knockoffs exist only for the X that was fitted")
        return next(knockoff_rows(features, layout, built, first_draw(rng, threads)))[1]

    def _state(self) -> tuple[Layout, Construction]:
        """Returns the law in square matrices, which suit any rows."""
        if self._fitted is None and self._wide:
            law = self.prepare(with_correlation(self._wide.design))
            self._fitted = law.layout, law.construction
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


class GaussianKnockoffs(_SecondOrder):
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
    def _needs(self) -> Needs:
        if self.covariance is None:
            return Needs(estimated=True, flexible=True)
        return Needs(all_pairs=True, complete=True)

    def _covariance(self, design: Design) -> Covariance:
        if self.covariance is None:
            return with_row_scales(design, design.threads)
        return given_covariance(self.covariance, design, design.threads)

    def _centred(self, layout: Layout) -> Layout:
        if self.mean is None:
            return layout
        width = len(layout.mean) - layout.start
        given = np.full(width, self.mean) if np.ndim(self.mean) == 0 else self.mean
        mean = finite_array("mean", by_name(given, layout.names[layout.start :], "mean"), 1)
        if len(mean) != width:
            raise ValueError(f"mean has {len(mean)} values for X's {width} columns")
        return replace(layout, mean=np.concatenate([layout.mean[: layout.start], mean]))


class FixedXKnockoffs(_SecondOrder):
    """Knockoffs that reproduce X's sample covariance exactly. They need n > 2p + covariates.

    They assume nothing of X if y is linear with Gaussian noise, and lose power when n is near 2p.

    Parameters
    ----------
    method
        How S is chosen: "maxent", "mvr", "sdp" or "equi".
    """

    _fixed_x = True
    _needs = Needs(estimated=True, all_pairs=True, linear=True, flexible=True)

    def __init__(self, method: str = "maxent") -> None:
        super().__init__(method)

    def _covariance(self, design: Design) -> Covariance:
        rows, width = design.columns.shape
        needed = 1 + width + sum(design.sizes)
        if rows < needed:
            raise ValueError(
                f"fixed-X knockoffs of these columns need at least {needed} rows, and X has "
                f"{rows}; GaussianKnockoffs works with any number"
            )
        return Covariance(design.gram, "the rows of X are independent and Gaussian", True)
