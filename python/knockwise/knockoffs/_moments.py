"""Knockoffs of z-scores, drawn from their correlations with no rows.

These are fixed-X knockoffs in the form of He et al. (GhostKnockoffs, 2022) and Chen et al. (2024).
"""

from dataclasses import dataclass

import numpy as np

from .._base.linalg import contiguous
from .._base.types import Floats, Positions
from .._data.covariance import Covariance
from .._data.linked import Correlations
from ._construction import Dense, dense_construction

#: A block has about so many features. A cut is judged by so many on each side.
_BLOCK, _FLANK = 300, 30


def cut_between_groups(
    starts: Positions, count: int, correlations: Correlations
) -> list[Positions]:
    """Returns blocks of the features. Each is cut where a group starts and r^2 across is least."""
    cuts = [0]
    while count - cuts[-1] > 1.4 * _BLOCK:
        later = starts[(starts > cuts[-1] + 0.6 * _BLOCK) & (starts < count - _FLANK)]
        if not later.size:
            break
        options = later[later <= max(cuts[-1] + 1.2 * _BLOCK, later[0])]
        near = np.arange(options[0] - _FLANK, options[-1] + _FLANK)
        squares = correlations.between(near, near) ** 2
        across = [
            squares[k : k + _FLANK, k + _FLANK : k + 2 * _FLANK].sum() for k in options - options[0]
        ]
        cuts.append(int(options[np.argmin(across)]))
    return np.split(np.arange(count), cuts[1:])


@dataclass(frozen=True)
class BlockLaw:
    """The law of the knockoff scores of a block's last features."""

    covariance: Floats
    S: Floats
    form: Dense

    @classmethod
    def of(cls, covariance: Floats, sizes: list[int]) -> BlockLaw:
        built = dense_construction(
            Covariance(contiguous(covariance), "", False), sizes, "ascent", True, 1
        )
        assert isinstance(built.form, Dense)
        return cls(covariance, built.S(), built.form)

    def draw(self, z: Floats, noise: Floats) -> Floats:
        """Returns knockoff scores for each column of z, from as many of standard normal noise."""
        mean = z[-len(self.S) :] - self.form.shift.T @ z
        return np.asarray(mean + self.form.noise_factor @ noise)

    def joint(self) -> Floats:
        """Returns the covariance of the scores, followed by their knockoffs."""
        size = len(self.S)
        across = self.covariance[:, -size:].copy()
        across[-size:] -= self.S
        return np.block([[self.covariance, across], [across.T, self.covariance[-size:, -size:]]])
