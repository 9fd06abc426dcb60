"""Printed results."""

import re
import textwrap

import numpy as np


def wrap(text: str) -> str:
    return textwrap.fill(text, 96, break_long_words=False, break_on_hyphens=False)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(item: object, most: int = 200) -> str:
    """Returns a user's name or value on one line, cut to a length."""
    text = re.sub(r"[\x00-\x1f\x7f]", " ", str(item))
    return text if len(text) <= most else f"{text[: most - 3]}..."


def interval_text(estimate: float, lower: float, upper: float, ratio: bool = False) -> str:
    """Returns an estimate and its interval, or their exponentials, with enough digits to differ."""
    values = np.array([estimate, lower, upper])
    if np.isnan(values).any():
        return ""
    with np.errstate(over="ignore"):
        values = np.exp(values) if ratio else values
    width = max(min(values[2] - values[1], 1e300), 1e-300)
    digits = int(np.clip(2.5 + np.log10(abs(values[0]) / width + 1e-9), 3, 8))
    return "{} ({} to {})".format(*(f"{x:#.{digits}g}".rstrip(".") for x in values))
