"""The parameter files of the program fastPHASE."""

from itertools import takewhile
from pathlib import Path

import numpy as np

from .._base.types import Floats


def read(prefix: str) -> tuple[Floats, Floats, Floats]:
    """r, alpha and theta of the first start."""
    r, alpha, theta = (
        _numbers(Path(f"{prefix}_{name}hat.txt")) for name in ("r", "alpha", "theta")
    )
    # The file's theta is of the allele that came second in the input.
    characters = Path(f"{prefix}_origchars").read_text().split()[2::2]
    if not len(r) == len(alpha) == len(theta) == len(characters):
        counts = f"{len(r)}, {len(alpha)}, {len(theta)} and {len(characters)}"
        raise ValueError(f"the four files of {prefix} differ in their numbers of sites: {counts}")
    if other := set("".join(characters)) - set("01?"):
        raise ValueError(f"{prefix}_origchars must have the alleles 0 and 1, not {min(other)!r}")
    flipped = np.array([pair.startswith("1") for pair in characters])
    return r[:, 0], alpha, np.where(flipped[:, None], 1 - theta, theta)


def _numbers(path: Path) -> Floats:
    lines = [line for line in path.read_text().splitlines() if line.strip()]
    rows = list(takewhile(lambda line: not line.startswith(">"), lines[1:]))
    if not rows or not lines[0].startswith(">"):
        raise ValueError(f"{path} must hold a line '> start 0', then a row for each site")
    try:
        return np.loadtxt(rows, ndmin=2)
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
