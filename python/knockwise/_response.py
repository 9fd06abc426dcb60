"""The response and its family."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _core
from ._arguments import choice, listing
from ._columns import decode, is_pandas, unmasked
from ._ranks import midranks
from ._types import Floats, Mask

FAMILIES = ("auto", "gaussian", "binomial")
LEAST_ROWS = 3
_CONTROLS = ("control", "ctrl", "unaffected", "healthy", "normal")


@dataclass(frozen=True)
class Response:
    #: Standardized if continuous, else zeros and ones.
    values: Floats
    family: str
    #: As given, or zeros and ones.
    original: Floats
    mean: float = 0.0
    scale: float = 1.0
    #: The label of the class that is coded 1.
    event: str | None = None


def read_response(y: Any, rows: int, family: str, centre: bool = True) -> tuple[Response, Mask]:
    """The response without its missing values, and which rows have one."""
    choice("family", family, FAMILIES)
    numbers, levels = _numbers(y, rows)
    present = ~np.isnan(numbers)
    if np.isinf(numbers).any():
        row = int(np.argmax(np.isinf(numbers)))
        raise ValueError(f"y has an infinite value in row {y.index[row] if is_pandas(y) else row}")
    numbers = numbers[present]
    if len(numbers) < LEAST_ROWS:
        raise ValueError(f"at least {LEAST_ROWS} rows with a y are needed, not {len(numbers)}")
    distinct = np.unique(numbers)
    labels = [f"{value:g}" for value in distinct[:20]] if levels is None else list(map(str, levels))

    if len(distinct) > 2 and (levels is not None or family == "binomial"):
        raise ValueError(
            f"y has {len(distinct)} classes ({listing(labels[:8])}); "
            f"it must be continuous{' or have two classes' * (family != 'gaussian')}"
        )
    if len(distinct) == 2 and family != "gaussian":
        event = 0 if labels[1].casefold() in _CONTROLS else 1
        coded = 1.0 * (numbers == distinct[event])
        return Response(coded, "binomial", coded, event=labels[event]), present
    values, mean, scale = _core.standardize(numbers[:, None], centre, 1)
    if scale[0] == 0:
        raise ValueError(f"y is constant ({labels[0]}), so no feature can explain it")
    return Response(values[:, 0], "gaussian", numbers, mean[0], scale[0]), present


def with_light_tails(response: Response, covariates: Floats) -> tuple[Response, list[str]]:
    """A continuous y with heavy tails becomes its normal scores, given the standardized covariates.

    Model-X knockoffs allow any function of y and the covariates. Where a few rows hold most of y's
    variance, a rare feature that meets one by chance beats its Gaussian knockoff in every draw.
    """
    if response.family != "gaussian":
        return response, []
    y = response.values
    if covariates.size:
        y = y - covariates @ np.linalg.lstsq(covariates, y)[0]
    squares = y * y
    # A normal sample's kurtosis is 3, with a variance of 24 / n.
    if np.mean(squares**2) <= (3.5 + 3 * np.sqrt(24 / len(y))) * np.mean(squares) ** 2:
        return response, []
    from scipy.special import ndtri

    scores = ndtri(midranks(y.round(12)))
    values = _core.standardize(scores[:, None], True, 1)[0][:, 0]
    return replace(response, values=values), ["y has heavy tails, so its ranks were used."]


def _numbers(y: Any, rows: int) -> tuple[Floats, list[Any] | None]:
    if not is_pandas(y):
        y = unmasked(y)
    if y.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"y must have one value for each of X's {rows} rows, not shape {y.shape}")
    if is_pandas(y):
        return decode(y if y.ndim == 1 else y.iloc[:, 0], "y")
    if y.dtype.kind in "biuf":
        return y.astype(float).ravel(), None
    import pandas as pd

    return decode(pd.Series(y.ravel()), "y")
