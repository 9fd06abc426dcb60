"""The directions z_j = (X Omega)_j: what the other columns leave of each, up to a scale."""

from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.linalg import contiguous, one_blas_thread, product
from .._base.runtime import in_threads
from .._base.text import counted
from .._base.types import Floats, Positions
from .._data.blocks import Block, cut_into_blocks
from .._data.covariance import (
    ESTIMATED,
    Covariance,
    estimated_covariance,
    given_covariance,
    not_positive_definite,
)
from .._data.design import Design
from .._data.factors import conditioned, free_rows


class Directions(NamedTuple):
    z: Floats
    covariance: Covariance
    #: The diagonal of Omega, where the whole matrix is known.
    precisions: Floats


def directions(design: Design, given: Any, x: Floats, shown: Positions) -> Directions:
    """Returns those of the `shown` among x, which is the design's X off its covariates."""
    threads = design.threads
    if design.correlation is None:
        return _by_blocks(design, shown)
    covariance = (
        estimated_covariance(design.columns, design.gram, threads)
        if given is None
        else given_covariance(given, design, threads)
    )
    try:
        precision = _core.inverse(covariance.matrix, threads)
    except _core.NotPositiveDefinite:
        precision = None
    if precision is None or np.max(np.diag(precision) * np.diag(covariance.matrix)) > 1e11:
        raise not_positive_definite(covariance.matrix, design.names)
    own = precision[design.adjusted :, design.adjusted + shown]
    return Directions(product(x, own, threads), covariance, own[shown, np.arange(len(shown))])


def _by_blocks(design: Design, shown: Positions) -> Directions:
    """Each column is predicted from the factors, its block and the columns linked to that."""
    threads, (fixed, x) = design.threads, np.hsplit(design.columns, [design.adjusted])
    with one_blas_thread():
        span, rest, factors = conditioned(fixed, x, threads)
        z, _, sd = _core.standardize(free_rows(rest, span, None, threads), False, threads)
    rest = rest / np.maximum(sd, 1e-6)
    blocks = cut_into_blocks(z, np.ones(len(sd), int), threads)
    found, wanted = np.empty(rest.shape, order="F"), np.isin(range(len(sd)), shown)

    def fill(block: Block) -> None:
        own = np.asfortranarray(z[:, near := block.columns + block.linked])
        sample = _core.correlation(own, 1)
        np.fill_diagonal(sample, 1 + 1e-8)
        precision = _core.inverse(_core.estimate_correlation(own, sample, 1)[0], 1)
        columns = contiguous(precision[:, : len(block.columns)])
        found[:, block.columns] = product(rest[:, near], columns, 1)

    list(in_threads(fill, [own for own in blocks if wanted[own.columns].any()], threads))
    parts = f"{counted(factors, 'factor')}, and links within and between {len(blocks)} blocks"
    covariance = Covariance(np.empty((0, 0)), f"{ESTIMATED} ({parts})", False)
    return Directions(found[:, shown], covariance, np.empty(0))
