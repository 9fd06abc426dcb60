"""A regression that is known by its inner products alone."""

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
