"""The grid of a simulation, and one trial's data."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from copy import replace
from dataclasses import dataclass
from functools import partial
from itertools import product
from numbers import Real
from typing import Any, Self

import numpy as np

from .._base.arguments import choice, finite_array, whole_number
from .._base.frames import as_table, is_pandas
from .._base.types import Floats, Mask
from .._data.composition import log_ratios
from .._data.features import read_features
from .._data.missing import conditional_means
from .._data.response import FAMILIES
from ..designs import Design, Normal
from .shapes import SHAPES, shaped
from .synthetic import Family, place_signals, respond

type Signals = int | Callable[[np.random.Generator, float], Any]


@dataclass(frozen=True)
class Plantable:
    """X's features as numbers of mean 0. Text, constants and covariates can't be signals."""

    values: Floats
    mean: Floats
    sd: Floats
    eligible: Mask
    names: list[Hashable]

    @classmethod
    def of(cls, X: Any, spared: set[str], reference: Any) -> Self:
        """Takes the features as `select` tests them: shares as log-ratios, and gaps filled."""
        x = read_features(X, None, missing="keep").x
        apart = [j for j, name in enumerate(x.names) if name in spared]
        x = log_ratios(replace(x, identifiers=x.identifiers + apart), reference)[0]
        values = conditional_means(x.values, 1) if np.isnan(x.values).any() else x.values
        values = values[:, np.unique(x.feature, return_index=True)[1]]
        eligible = (np.ptp(values, axis=0) > 0) & ~x.rare()
        eligible[x.categorical + apart] = False
        mean, sd = values.mean(axis=0), np.where(eligible, values.std(axis=0), 1)
        return cls(values - mean, mean, sd, eligible, x.names)


class Source:
    """Where X comes from: a design, a function of a Generator, or the user's own table."""

    def __init__(self, design: Any, label: str | None, plant: Callable[[Any], Plantable]) -> None:
        self.is_fixed = not isinstance(design, Design) and not callable(design)
        self.design = as_table(design, "design") if self.is_fixed else design
        self.label = label or (
            repr(design) if isinstance(design, Design) else name_of(design, "own X")
        )
        self._plant = plant
        self._fixed = plant(self.design) if self.is_fixed else None
        first = self.draw(np.random.default_rng(0))[1]
        self.shape, self.room = first.values.shape, int(first.eligible.sum())

    def draw(self, generator: np.random.Generator) -> tuple[Any, Plantable]:
        design = self.design
        if self._fixed is not None:
            return design, self._fixed
        X = design.sample(generator) if isinstance(design, Design) else design(generator)
        if isinstance(design, Normal):
            ones = np.ones(X.shape[1])
            return X, Plantable(X, 0 * ones, design._sd * ones, ones > 0, [])
        return X, self._plant(X)


@dataclass(frozen=True)
class Dataset:
    X: Any
    y: Any
    #: In X's units.
    coef: Floats
    names: list[Hashable]
    #: If not, `coef` only tells the signals from the nulls.
    linear: bool

    def copies(self) -> tuple[Any, Any]:
        """X and y for a function that might change them."""
        return self.X.copy() if is_pandas(self.X) else np.array(self.X), self.y.copy()


@dataclass(frozen=True)
class Setting:
    source: Source
    shape: str
    family: Family
    signals: Signals
    amplitude: float
    signed: bool
    #: Those of the family and of the signals.
    names: tuple[Any, Any]

    def labels(self) -> dict[str, Any]:
        n, p = self.source.shape
        return {
            "design": self.source.label,
            "n": n,
            "p": p,
            "shape": self.shape,
            "family": self.names[0],
            "signals": self.names[1],
            "amplitude": self.amplitude,
            "effect": self.amplitude / n**0.5,
        }

    def draw(self, generator: np.random.Generator) -> Dataset:
        X, plantable = self.source.draw(generator)
        n, p = plantable.values.shape
        if callable(self.signals):
            sizes = finite_array("signals' result", self.signals(generator, self.amplitude), 1)
            if len(sizes) != p or sizes[~plantable.eligible].any():
                raise ValueError(
                    f"signals must return a size for each of the {p} features, with 0 for text, "
                    "constants and covariates"
                )
            where = np.flatnonzero(sizes)
            sizes = sizes[where]
        else:
            eligible = np.flatnonzero(plantable.eligible)
            where, signs = place_signals(eligible, self.signals, self.signed, generator)
            sizes = self.amplitude * signs
        effects = sizes / np.sqrt(n) / plantable.sd[where]
        values = plantable.values[:, where]
        terms = shaped(self.shape, values * effects, values, plantable.mean[where], generator)
        y = respond(terms, self.family, generator)
        coef = np.bincount(where, effects, p).astype(float)
        y = y if is_pandas(y) else np.asarray(y)
        return Dataset(X, y, coef, plantable.names, self.shape == "linear")


def name_of(value: Any, otherwise: Any) -> Any:
    return getattr(value, "__name__", "function") if callable(value) else otherwise


def sources(design: Any, spared: set[str], reference: Any) -> list[Source]:
    """Returns the sources of one design, a list of them, or a mapping from labels."""
    plant = partial(Plantable.of, spared=spared, reference=reference)
    if isinstance(design, str):
        raise ValueError(f"design must be from knockwise.designs, or a table, not {design!r}")
    if isinstance(design, Mapping):
        return [Source(each, str(label), plant) for label, each in design.items()]
    several = isinstance(design, list | tuple) and all(np.ndim(each) != 1 for each in design)
    found = [Source(each, None, plant) for each in (design if several else [design])]
    for source, label in zip(found, _distinct([source.label for source in found]), strict=True):
        source.label = label
    return found


def _distinct(labels: list[Any]) -> list[Any]:
    return [f"{x} {k}" if labels.count(x) > 1 else x for k, x in enumerate(labels, 1)]


def _named(values: list[Any]) -> list[tuple[Any, Any]]:
    return list(zip(values, _distinct([name_of(value, value) for value in values]), strict=True))


def grid(
    designs: list[Source], shape: Any, family: Any, signals: Any, amplitude: Any, signs: str
) -> Iterator[Setting]:
    signed = choice("signs", signs, ("random", "positive")) == "random"
    families, counts = _named(_axis("family", family)), _named(_axis("signals", signals))
    shapes = [choice("shape", each, SHAPES) for each in _axis("shape", shape)]
    each = product(
        _axis("design", designs), shapes, families, counts, _axis("amplitude", amplitude)
    )
    for source, form, (kind, kind_name), (count, count_name), size in each:
        if not callable(kind):
            choice("family", kind, FAMILIES[1:])
        if count is None:
            count = min(25, max(1, source.room // 4))
        if not callable(count):
            count = whole_number(f"signals in {source.label}", count, 0, source.room)
        if isinstance(size, bool) or not isinstance(size, Real) or not 0 <= float(size) <= 1e6:
            raise ValueError(f"amplitude must be a number from 0 to 1e6, not {size!r}")
        names = kind_name, count_name if callable(count) else count
        yield Setting(source, form, kind, count, float(size), signed, names)


def _axis(name: str, values: Any) -> list[Any]:
    several = isinstance(values, list | tuple | range) or np.ndim(values) == 1
    if not (found := list(values) if several else [values]):
        raise ValueError(f"{name} is empty")
    return found
