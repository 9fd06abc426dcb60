"""Which chromosomes are autosomes, in any species."""

from typing import TYPE_CHECKING

import numpy as np

from .._base.calls import MISSING, Calls, spread
from .._base.types import Mask, Positions
from .._io.plink import chromosome_key

if TYPE_CHECKING:
    import pandas as pd

_NAMED = ["0", "X", "Y", "XY", "Z", "W", "M", "MT", "PAR1", "PAR2"]
#: PLINK numbers X, Y, XY and MT after the autosomes, of which humans have 22.
_AFTER, _HUMAN = 4, 22


def on_autosomes(
    chromosomes: pd.Series[str], calls: Calls, sex: pd.Series[str], count: int | None
) -> tuple[Mask, list[str]]:
    """Marks the SNPs on autosomes, of which there are `count` if that is known; and adds notes."""
    keys = chromosomes.map({name: chromosome_key(name) for name in chromosomes.unique()})
    numbered = {key: int(key) for key in keys.unique() if key.isdecimal() and len(key) < 9}
    numbers, notes = keys.map(numbered).fillna(0).to_numpy(int), list[str]()
    if count is None:
        sexes = [sex.str.upper().isin(codes).to_numpy() for codes in (["1", "M"], ["2", "F"])]
        count, notes = _decided(numbers, calls, sexes, bool(keys.isin(["X", "Z"]).any()))
    return ~keys.isin(_NAMED).to_numpy() & (numbers <= count), notes


def _decided(
    numbers: Positions, calls: Calls, sexes: list[Mask], named: bool
) -> tuple[int, list[str]]:
    last, how = int(numbers.max()), "; autosomes= sets their number."
    if named:
        return last, []
    own = np.unique(numbers[numbers > max(last - _AFTER, 1)]).tolist()
    copies = {k: _single_in_one_sex(calls.sites(np.flatnonzero(numbers == k)), sexes) for k in own}
    if first := next((k for k in own if copies[k]), None):
        note = f"One sex has a single copy of chromosome {first}, so the autosomes end before it"
        return first - 1, [note + how]
    if _HUMAN < last <= _HUMAN + _AFTER and copies.get(_HUMAN + 1) is not False:
        return _HUMAN, [f"Chromosomes 23 to 26 were taken for the human X, Y, XY and MT{how}"]
    if last > 2 and last != _HUMAN and copies[last] is None:
        return last, [
            f"The sexes aren't known, so chromosome {last} was taken for an autosome{how}"
        ]
    return last, []


def _single_in_one_sex(calls: Calls, sexes: list[Mask]) -> bool | None:
    """Says whether one sex is hardly ever heterozygous. None if the calls can't tell."""
    codes = calls.sites(spread(calls.shape[1], 1000)).codes()
    counts = np.array(
        [[np.sum(codes[:, sex] == 1), np.sum(codes[:, sex] != MISSING)] for sex in sexes]
    )
    if min(sex.sum() for sex in sexes) < 5 or counts[:, 0].max() < 30:
        return None
    rates = counts[:, 0] / np.maximum(counts[:, 1], 1)
    return bool(rates.min() < rates.max() / 5)
