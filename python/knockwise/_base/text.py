"""Printed results."""

import re
import textwrap


def wrap(text: str) -> str:
    return textwrap.fill(text, 96, break_long_words=False, break_on_hyphens=False)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(item: object, most: int = 200) -> str:
    """Returns a user's name or value on one line, cut to a length."""
    text = re.sub(r"[\x00-\x1f\x7f]", " ", str(item))
    return text if len(text) <= most else f"{text[: most - 3]}..."
