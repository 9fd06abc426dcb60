"""Checks of options. Each error names the argument and what it may be."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np

from .text import shortened
from .types import Floats

_FINEST = 10**12


def choice(name: str, value: object, allowed: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be one of {listing(map(repr, allowed))}, not {value!r}")
    return value


def whole_number(name: str, value: object, least: int = 1, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if most is not None and int(value) > most:
        raise ValueError(f"{name} must be at most {most:,}, not {value!r}")
    return int(value)


def positive(name: str, value: object, most: float = 1e6) -> Fraction:
    """The fraction that was meant: 0.1 is 1/10, so that rounding never decides a comparison."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= most:
        raise ValueError(f"{name} must be a number above 0 and at most {most:g}, not {value!r}")
    # A float32 stands for the decimal that it prints as.
    exact = Fraction(str(value)).limit_denominator(_FINEST)
    if exact == 0:
        raise ValueError(f"{name} must be at least {1 / _FINEST:g}, not {value!r}")
    return exact


def positive_number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


def probability(name: str, value: object) -> Fraction:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ValueError(f"{name} must lie between 0 and 1 (it is no percentage), not {value!r}")
    return positive(name, value)


def only_one(**given: object) -> None:
    names = [name for name, value in given.items() if value is not None]
    if len(names) > 1:
        raise ValueError(f"give one error rate, not {' and '.join(names)} together")


def finite_array(name: str, value: object, dimensions: int) -> Floats:
    """A contiguous array of finite numbers."""
    try:
        array = np.asarray(value)
        array = np.require(array.astype(float, casting="same_kind", copy=False), None, ["A", "C"])
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None
    if array.ndim != dimensions:
        raise ValueError(f"{name} must have {dimensions} dimension(s), not the shape {array.shape}")
    if not np.isfinite(array).all():
        where = ", ".join(map(str, np.argwhere(~np.isfinite(array))[0]))
        raise ValueError(f"{name} holds NaN or infinity at position {where}")
    return array


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, and how many more there are."""
    texts = [shortened(item) for item in items]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def split_names(given: Any, names: Iterable[Any]) -> Any:
    """Returns a name, or a list of them, as a list in which commas part names. All else is kept."""
    given = [given] if isinstance(given, str) else given
    if not isinstance(given, list | tuple) or not all(isinstance(own, str) for own in given):
        return given
    if not any("," in own for own in given):
        return given
    known = {str(name).casefold() for name in names}

    def parts(text: str) -> list[str]:
        each = [part.strip() for part in text.split(",")]
        whole = text.casefold() in known or known.isdisjoint(map(str.casefold, each))
        return [text] if whole else each

    return [part for text in given for part in parts(text)]


def optional_flag(name: str, value: object) -> bool | None:
    if value is not None and not isinstance(value, bool | np.bool):
        raise ValueError(f"{name} must be True, False or None, not {value!r}")
    return value if value is None else bool(value)
