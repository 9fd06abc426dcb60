"""Knockoffs of thousands of columns, without any matrix of all their pairs.

The covariates and the factors that reach many columns are conditioned on. The rest is cut into
blocks of related columns, each modelled given its *parents*: the earlier columns that it is
correlated with. The precision is then a sum of small pieces P. Each gets its own D with 2D - P
positive definite, and inv(S) is the sum of the D. So the noise, of covariance S (2 inv(S) -
precision) S, is a sum of pieces.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._base.linalg import contiguous, one_blas_thread, product
from .._base.text import counted
from .._base.types import Floats, Positions
from .._data import row_scales
from .._data.blocks import Block, cut_into_blocks
from .._data.covariance import ESTIMATED, Covariance
from .._data.design import Design
from .._data.factors import conditioned, free_rows
from ._construction import Construction, Piecewise, dense_construction

#: A piece says nothing of its parents' own law. This much precision makes it invertible.
_PARENTS_PRECISION = 0.1


@dataclass(frozen=True)
class _Piece:
    #: Among the candidates.
    columns: Positions
    #: D, as a sparse matrix over all candidates; the data times P; and the root of 2D - P.
    diagonal: Any
    score: Floats
    root: Floats
    notes: list[str]


def piecewise_construction(design: Design, method: str, threads: int) -> Construction:
    with one_blas_thread():
        fixed, x = np.hsplit(design.columns, [design.adjusted])
        span, rest, factors = conditioned(fixed, x, threads)
        row_scale = row_scales.row_scales(rest, None, threads)
        z, _, sd = _core.standardize(free_rows(rest, span, row_scale, threads), False, threads)
        sd, given = np.maximum(sd, 1e-6), rest.shape[1] - sum(design.sizes)
        blocks = cut_into_blocks(z, np.concatenate([np.ones(given, int), design.sizes]), threads)
        with ThreadPoolExecutor(threads) as pool:
            found = pool.map(partial(_piece, z, rest, sd, given, method), blocks)
            pieces = [piece for piece in found if piece is not None]
        S = _inverse_blocks(sum(piece.diagonal for piece in pieces), design.sizes)

    sd, noise = sd[given:], []
    shared = 1 - np.einsum("ij,ij->j", rest, rest)[given:] / len(z)
    mean = np.array(design.columns[:, -len(sd) :], order="F")
    for piece in pieces:
        rows = S[piece.columns]
        reached = np.array(list(dict.fromkeys(rows.indices.tolist())))
        own = rows[:, reached] * sd[reached]
        mean[:, reached] -= piece.score @ own
        noise.append((reached.tolist(), contiguous(piece.root.T @ own)))
    parts = f"{counted(factors, 'factor')}, and links within and between {len(blocks)} blocks"
    text = f"{ESTIMATED} ({parts})"
    return Construction(
        form=Piecewise(mean, noise, span),
        s=S.diagonal() * sd**2 / (sd**2 + shared.clip(0)),
        blocks=[],
        covariance=Covariance(
            np.empty((0, 0)), text if row_scale is None else text + row_scales.ASSUMPTION, False
        ),
        notes=list(dict.fromkeys(note for piece in pieces for note in piece.notes)),
        row_scale=np.empty(0) if row_scale is None else row_scale,
    )


def _inverse_blocks(matrix: Any, sizes: list[int]) -> Any:
    """Inverts a sparse matrix with these diagonal blocks, those of one size together."""
    from scipy.sparse import csr_array

    starts, entries = np.cumsum(sizes) - sizes, []
    for size in sorted(set(sizes)):
        own = starts[np.equal(sizes, size), None] + np.arange(size)
        rows, columns = (part.ravel() for part in np.broadcast_arrays(own[..., None], own[:, None]))
        inverse = np.linalg.inv(np.reshape(matrix[rows, columns], (-1, size, size)))
        entries.append((inverse.ravel(), rows, columns))
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    return csr_array((values, (rows, columns)), shape=matrix.shape)


def _piece(
    z: Floats, rest: Floats, sd: Floats, given: int, method: str, block: Block
) -> _Piece | None:
    """Returns a block's piece, if it has candidates. `z` is the free rows of `rest`, over `sd`."""
    from scipy.sparse import csr_array

    columns, parents = np.array(block.parents + block.columns), len(block.parents)
    if not len(tested := np.flatnonzero(columns >= given)):
        return None
    own_z = np.asfortranarray(z[:, columns])
    sample = _core.correlation(own_z, 1)
    np.fill_diagonal(sample, 1 + 1e-8)
    covariance = _core.estimate_correlation(own_z, sample, 1)[0]
    precision = _core.inverse(covariance, 1)
    if parents:
        precision[:parents, :parents] -= _core.inverse(covariance[:parents, :parents].copy(), 1)

    all_sizes = np.array([1] * parents + block.sizes)
    sizes = all_sizes[columns[np.cumsum(all_sizes) - 1] >= given].tolist()
    own, places = contiguous(precision[np.ix_(tested, tested)]), columns[tested] - given
    padded = own + np.diag(np.where(tested < parents, _PARENTS_PRECISION, 0))
    law = dense_construction(
        Covariance(_core.inverse(padded, 1), "", False), sizes, method, False, 1
    )
    D = _core.inverse(law.S(), 1)
    score = product(rest[:, columns] / sd[columns], precision[:, tested], 1)
    rows, others = np.nonzero(D)
    shape = (z.shape[1] - given,) * 2
    diagonal = csr_array((D[rows, others], (places[rows], places[others])), shape=shape)
    return _Piece(places, diagonal, score, _core.cholesky(2 * D - own, 1), law.notes)
