"""The covariance that knockoffs are built from: given, estimated, or some of each."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import finite_array, listing
from .._base.frames import by_name, is_pandas
from .._base.linalg import product, require_symmetric
from .._base.text import counted
from .._base.types import Floats
from . import row_scales
from .design import Design, Layout
from .mismatch import mismatch

ESTIMATED = "the rows of X are independent and close to Gaussian with the estimated covariance"


@dataclass(frozen=True)
class Covariance:
    #: Of the design's standardized columns.
    matrix: Floats
    #: What the error rate then rests on, in words.
    assumption: str
    #: Whether the error rate is exact under that assumption.
    exact: bool
    note: str | None = None
    #: If the rows differ in scale, the precision that measures it.
    scaling: Floats | None = None


def estimated_covariance(columns: Floats, correlation: Floats, threads: int) -> Covariance:
    matrix, factors, edges, weight = _core.estimate_correlation(columns, correlation, threads)
    parts = f"{counted(factors, 'factor')} and {counted(edges, 'link')} between columns"
    if weight > 0:
        parts = "the sample covariance" if weight == 1 else f"{parts}, {weight:.0%} unstructured"
    return Covariance(matrix, f"{ESTIMATED} ({parts})", exact=False)


def with_row_scales(design: Design, threads: int) -> Covariance:
    """Returns the estimate. If the rows' scales differ, it weighs the rows alike."""
    x, covariance = design.columns, estimated_covariance(design.columns, design.gram, threads)
    for _ in range(2 if row_scales.rows_differ(row_scales.sample_rows(x)) else 0):
        precision = _core.inverse(covariance.matrix, threads)
        if (scales := row_scales.row_scales(x, precision, threads)) is None:
            break
        weights = scales**-2
        centre = product(x.T, weights / weights.sum(), threads)
        z, _, sd = _core.standardize((x - centre) / scales[:, None], False, threads)
        fit = estimated_covariance(z, _core.correlation(z, threads), threads)
        text = fit.assumption + row_scales.ASSUMPTION
        covariance = Covariance(fit.matrix * np.outer(sd, sd), text, False, scaling=precision)
    return covariance


def given_covariance(covariance: Any, design: Design, threads: int) -> Covariance:
    """Returns the design's covariance from that of X, or of X and the covariates as passed."""
    layout = design.layout
    matrix = _checked(covariance, layout)
    joint = len(matrix) == len(layout.mean)
    known = layout.kept if joint else layout.kept[design.adjusted :]
    at = np.argsort(layout.passed)[known] if joint else known - layout.start
    if not np.array_equal(at, np.arange(len(matrix))):
        matrix = matrix[np.ix_(at, at)]
    if (np.diag(matrix) <= 0).any():
        name = layout.names[known[np.argmin(np.diag(matrix))]]
        raise ValueError(f"covariance must give {name!r} a positive variance")

    # Variances that the data contradict would make the knockoffs invalid, as when a correlation
    # matrix is passed with columns in their own units.
    scale, note = layout.scale[known], None
    misfit = np.abs(np.log(np.diag(matrix)) - 2 * np.log(scale))
    chance = np.sqrt(2 / (len(design.columns) - 1))
    if misfit.max() > 0.05 + 6 * chance + 20 * chance**2:
        note = (
            f"The variance of {layout.names[known[np.argmax(misfit)]]!r} is far from that in the "
            "given covariance, so only its correlations were used, with the data's variances."
        )
        scale = np.sqrt(np.diag(matrix))
    matrix = matrix / scale
    matrix /= scale[:, None]
    own = slice(-len(known), None)
    seen = design.columns[:, own], design.gram[own, own], design.names[own]
    note = " ".join(filter(None, [note, mismatch(matrix, *seen, threads)])) or None

    assumption = "the rows of X are independent and Gaussian with the given covariance"
    if joint or design.adjusted == 0:
        assumption += ", jointly with the covariates" if design.adjusted else ""
        return Covariance(matrix, assumption, exact=note is None, note=note)
    assumption += ", and the covariates' estimated dependence on X is right"
    return Covariance(_with_covariates(matrix, design, threads), assumption, False, note)


def covariance_by_name(covariance: Any, names: Sequence[Hashable]) -> Any:
    """`by_name` along both axes. The rows of a square frame may be left unlabelled."""
    if is_pandas(covariance) and covariance.ndim == 2:
        if len(covariance) == covariance.shape[1] and set(covariance.index) != set(covariance):
            covariance = covariance.set_axis(covariance.columns)
        covariance = by_name(covariance, names, "covariance").T
    return by_name(covariance, names, "covariance")


def _checked(covariance: Any, layout: Layout) -> Floats:
    width = len(layout.mean) - layout.start
    if is_pandas(covariance) and covariance.ndim == 2:
        names = [layout.names[j] for j in layout.passed]
        if not set(names) <= set(covariance.columns):
            names = layout.names[layout.start :]
        covariance = covariance_by_name(covariance, names)
    matrix = finite_array("covariance", covariance, 2)
    if matrix.shape not in ((width, width), (len(layout.mean),) * 2):
        raise ValueError(f"covariance must be {width} x {width} like X, not {matrix.shape}")
    require_symmetric(matrix)
    return matrix


def _with_covariates(known: Floats, design: Design, threads: int) -> Floats:
    """Joins X's known covariance to the estimated regression V = X B + noise of the covariates."""
    q, times = design.adjusted, partial(product, threads=threads)
    precision = _core.inverse(
        estimated_covariance(design.columns, design.gram, threads).matrix, threads
    )
    noise = _core.inverse(precision[:q, :q].copy(), threads)
    slopes = -times(precision[q:, :q], noise)
    cross = times(known, slopes)
    return np.block([[noise + times(slopes.T, cross), cross.T], [cross, known]])


def not_positive_definite(matrix: Floats, names: Sequence[Hashable]) -> ValueError:
    """An error that names the least eigenvalue and the columns behind it."""
    sd = np.sqrt(np.diag(matrix))
    values, vectors = np.linalg.eigh(matrix / np.outer(sd, sd))
    loadings = np.abs(vectors[:, 0])
    leading = np.argsort(-loadings)[: np.sum(loadings > 0.3 * loadings.max())]
    return ValueError(
        f"the covariance is {'indefinite' if values[0] < -1e-8 else 'singular'}: on the "
        f"correlation scale its least eigenvalue is {values[0]:.3g}, mostly along the columns "
        f"{listing(names[j] for j in leading)}. It must be positive "
        "definite: correct it, drop one of these columns, or let it be estimated"
    )
