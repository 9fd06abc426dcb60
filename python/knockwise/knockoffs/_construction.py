"""The law of Gaussian and fixed-X knockoffs given X, as the core reads it."""

from copy import replace
from dataclasses import dataclass, field

import numpy as np

from .. import _core
from .._base.types import Floats
from .._data.covariance import Covariance
from .._data.row_scales import row_scales


@dataclass(frozen=True)
class Dense:
    """Knockoffs of a design's candidates are `X_C - X shift + N noise_factor'`."""

    shift: Floats
    noise_factor: Floats
    #: Whether N is an orthonormal frame instead of normal.
    fixed_x: bool


@dataclass(frozen=True)
class Piecewise:
    """They are `mean`, plus normals times each piece's factor on its columns, off the `span`."""

    mean: Floats
    pieces: list[tuple[list[int], Floats]]
    span: Floats


@dataclass(frozen=True)
class Construction:
    """All that is needed to draw knockoffs of a design."""

    form: Dense | Piecewise
    #: The diagonal of S, over each column's variance.
    s: Floats
    #: The blocks of S, one for each tested group. A piecewise law has none, and no matrix below.
    blocks: list[Floats]
    covariance: Covariance
    notes: list[str]
    #: Multiplies each row's noise. It is empty if all rows are alike.
    row_scale: Floats = field(default_factory=lambda: np.empty(0))

    def scaled_for(self, columns: Floats) -> Construction:
        """Returns it with a scale for each of these rows, if the estimate calls for one."""
        if self.covariance.scaling is None:
            return self
        scales = row_scales(columns, self.covariance.scaling, 1)
        return replace(self, row_scale=np.empty(0) if scales is None else scales)

    def S(self) -> Floats:
        matrix, start = np.zeros((len(self.s),) * 2, order="F"), 0
        for block in self.blocks:
            matrix[start : start + len(block), start : start + len(block)] = block
            start += len(block)
        return matrix


def dense_construction(
    covariance: Covariance, sizes: list[int], method: str, fixed_x: bool, threads: int
) -> Construction:
    """Returns the construction for the last columns, in groups of these sizes."""
    s, shift, factor, converged = _core.construct(covariance.matrix, sizes, method, threads)
    ends = np.cumsum(np.square(sizes)).tolist()
    blocks = [s[end - k * k : end].reshape(k, k) for end, k in zip(ends, sizes, strict=True)]
    notes = [covariance.note] if covariance.note else []
    if not converged:
        notes.append(
            f"The {method} solver stopped short of its optimum. "
            "The knockoffs are valid, but may have less power."
        )
    diagonal = s if len(s) == len(sizes) else np.concatenate([block.diagonal() for block in blocks])
    diagonal = diagonal / np.diag(covariance.matrix)[-len(diagonal) :]
    return Construction(Dense(shift, factor, fixed_x), diagonal, blocks, covariance, notes)
