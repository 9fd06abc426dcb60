"""The Lasso statistic of one block of z-scores."""

from dataclasses import dataclass

import numpy as np

from .. import _core
from .._base.types import Floats
from .._data.panel import definite
from ..knockoffs._moments import BlockLaw

NAME = "the sizes of their Lasso coefficients"


def penalty_for(features: int) -> float:
    return float(0.6 * np.sqrt(2 * np.log(2 * features)))


@dataclass(frozen=True)
class Block:
    """All that a block's draws need, so that any thread or worker can make them."""

    z: Floats
    correlation: Floats
    ridge: float
    #: Whether the scores lack the ridge's share of their variance, as a sample's own do.
    own: bool
    #: The tested groups are its last features.
    sizes: list[int]
    penalty: float
    draws: int
    #: Names the block's own random streams.
    stream: list[int]


def compare_block(block: Block) -> tuple[Floats, Floats]:
    """Returns W, with a row for each draw; and each tested feature's likeness to its knockoff."""
    law = BlockLaw.of(definite(block.correlation, block.ridge), block.sizes)
    width, tested, groups = len(block.z), sum(block.sizes), len(block.sizes)
    # The first draws of a longer run are those of a shorter one.
    normal = np.random.default_rng(block.stream).standard_normal(
        (block.draws, width + tested + groups)
    )
    extra, noise, coins = np.split(normal.T, [width, width + tested])
    z = block.z[:, None] + block.own * np.sqrt(block.ridge) * extra
    knockoffs = law.draw(z, noise)

    # A swap leaves the joint covariance as it is, so only the scores trade places.
    swapped = np.repeat(coins < 0, block.sizes, axis=0)
    first, second = (
        np.where(swapped, knockoffs, z[-tested:]),
        np.where(swapped, z[-tested:], knockoffs),
    )
    linear = np.asfortranarray(np.vstack([z[:-tested], first, second]))
    coef = np.zeros_like(linear)
    if np.abs(linear).max() > block.penalty:
        coef = _core.lasso_batch(law.joint(), linear, np.ones(len(linear)), block.penalty, coef, 1)[
            0
        ]
    gains = np.abs(coef[width - tested : width]) - np.abs(coef[width:])
    starts = np.cumsum(block.sizes) - block.sizes
    W = np.add.reduceat(gains, starts) * np.where(coins < 0, -1, 1)
    return W.T, 1 - np.repeat(np.maximum.reduceat(np.diag(law.S), starts), block.sizes)
