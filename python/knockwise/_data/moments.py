"""A regression as the core's Lasso takes it: by its inner products, or by its rows."""

from dataclasses import dataclass

from .._base.types import Floats


@dataclass(frozen=True)
class Moments:
    """The inner products of standardized columns and y, with the covariates projected out."""

    gram: Floats
    linear: Floats
    weights: Floats
    #: The rows, less one for the intercept and for each covariate.
    samples: int


@dataclass(frozen=True)
class Wide:
    """The columns and y themselves, where their inner products would take too much memory."""

    x: Floats
    y: Floats
    weights: Floats
    samples: int
