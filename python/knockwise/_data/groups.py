"""The `groups` and `candidates` options."""

from collections.abc import Hashable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from .._base.arguments import listing, split_names
from .._base.frames import by_name, is_pandas, native
from .._base.types import Mask, Positions
from .features import Features
from .linkage import connected, least_correlation


def are_labels(groups: Any) -> bool:
    return groups is not None and least_correlation(groups) is None


def group_labels(groups: Any, features: Features) -> list[Hashable]:
    """A label for each feature."""
    names = features.x.names
    if not are_labels(groups):
        return list(range(len(names)))
    groups = by_name(groups, names, "groups")
    if isinstance(groups, Mapping):
        if absent := [name for name in names if name not in groups]:
            raise ValueError(f"groups has no label for {listing(absent)}")
        return _present([groups[name] for name in names], names)
    labels = np.asarray(groups, dtype=object)
    if labels.shape == (features.width,):
        labels = labels[features.positions]
    if labels.shape != (len(names),) or not all(isinstance(x, Hashable) for x in labels):
        raise ValueError(f"groups must hold one label for each of the {len(names)} features")
    return _present(list(labels), names)


def _present(labels: list[Hashable], names: list[Hashable]) -> list[Hashable]:
    for label, name in zip(labels, names, strict=True):
        # Only a missing value fails to equal itself.
        if label is None or str(label == label) != "True":
            raise ValueError(f"groups has no label for {name!r}")
    return labels


def candidate_mask(candidates: Any, features: Features, argument: str = "candidates") -> Mask:
    """Which features are candidates, from positions in X, names or a mask."""
    names = features.x.names
    if candidates is None:
        return np.ones(len(names), bool)
    candidates = split_names(native(candidates), names)
    if is_pandas(candidates) and np.asarray(candidates).dtype == bool:
        candidates = by_name(candidates, names, argument)
    chosen = np.ravel(list(candidates) if isinstance(candidates, set) else candidates)
    if chosen.dtype == bool:
        if len(chosen) not in (len(names), features.width):
            raise ValueError(f"{argument} is a mask of {len(chosen)} for {len(names)} features")
        chosen = features.positions[chosen] if len(chosen) == len(names) else np.flatnonzero(chosen)
    if len(chosen) == 0:
        raise ValueError(f"{argument} is empty, so there is nothing to test")
    keys = features.positions.tolist() if chosen.dtype.kind in "iu" else names
    wanted = set(chosen.tolist())
    if wanted <= set(names) and any(
        k != n and k in wanted for k, n in zip(keys, names, strict=True)
    ):
        raise ValueError(f"{argument} could mean positions or X's numeric names; pass a mask")
    if unknown := wanted - set(keys):
        raise ValueError(f"{argument} holds {listing(sorted(unknown, key=str))}: no such feature")
    return np.array([key in wanted for key in keys])


def number_groups(labels: list[Hashable], links: list[list[int]]) -> Positions:
    """Each feature's group, numbered by first member. The features of a link share a group."""
    numbers: dict[Hashable, int] = {}
    group = np.array([numbers.setdefault(label, len(numbers)) for label in labels])
    if not links:
        return group
    firsts = [link[0] for link in links for _ in link]
    return connected(len(numbers), group[firsts], group[np.concatenate(links)]).take(group)


def first_labels(groups: Any, labels: list[Hashable], group: Positions) -> list[Hashable] | None:
    """Each group's label, which is that of its first member, if `groups` gave any."""
    if not are_labels(groups):
        return None
    return [labels[j] for j in np.unique(group, return_index=True)[1]]


def members(group: Positions, positions: Positions) -> list[Positions]:
    """Each group's column positions."""
    ordered, ends = positions[np.argsort(group, kind="stable")], np.bincount(group).cumsum()
    return [ordered[start:end] for start, end in pairwise([0, *ends.tolist()])]
