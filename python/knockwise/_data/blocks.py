"""Cutting thousands of columns into blocks of related ones."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .. import _core
from .._base.types import Floats, Positions

#: A block has half as many columns as there are rows, within these limits. Few rows can't show what
#: a larger one would add, and its cost grows with the cube.
_SIZES = 32, 256
#: The most links that a column starts, and the most parents for each column of a block.
_LINKS, _PARENTS = 16, 6

#: For each column, the negated strength and the other end of each link, from the strongest down.
type Links = list[list[tuple[float, int]]]


@dataclass(frozen=True)
class Block:
    #: The columns of earlier blocks that it is linked to.
    parents: list[int]
    #: Its own columns, unit after unit, and the size of each unit.
    columns: list[int]
    sizes: list[int]
    #: The columns of all other blocks that it is most linked to.
    linked: list[int]


def cut_into_blocks(z: Floats, sizes: Positions, threads: int) -> list[Block]:
    """Returns blocks of standardized columns. Consecutive units of these `sizes` stay whole."""
    links, blocks, earlier = _links(z, threads), list[Block](), set[int]()
    ends, order = np.cumsum(sizes).tolist(), iter(_linked_order(links, sizes))
    size = np.clip(len(z) // 2, *_SIZES)
    while len(earlier) < len(links):
        block = Block([], [], [], [])
        for unit in order:
            block.sizes.append(int(sizes[unit]))
            block.columns.extend(range(ends[unit] - block.sizes[-1], ends[unit]))
            if len(block.columns) >= size:
                break
        own = {*block.columns}
        block.parents.extend(_strongest(links, block, earlier.__contains__, _PARENTS))
        block.linked.extend(_strongest(links, block, lambda k, own=own: k not in own, 1))
        earlier.update(block.columns)
        blocks.append(block)
    return blocks


def _strongest(links: Links, block: Block, allowed: Callable[..., bool], each: int) -> list[int]:
    """Returns the ends of the block's links. Each column's strongest comes before any's second."""
    outward = ([k for _, k in links[j] if allowed(k)] for j in block.columns)
    ranked = sorted(pair for others in outward for pair in enumerate(others))
    return list(dict.fromkeys(k for _, k in ranked))[: each * len(block.columns)]


def _links(z: Floats, threads: int) -> Links:
    """The correlations that raise twice the log likelihood by 2 log p."""
    rows, width = z.shape
    pairs = _core.strong_pairs(z, np.sqrt(1 - width ** (-2 / rows)), _LINKS, threads)
    # Neighbours in the table are likely enough to be related that less evidence will do.
    beside = np.abs(np.einsum("ij,ij->j", z[:, 1:], z[:, :-1])) / rows
    pairs += [(j, j + 1, beside[j]) for j in np.flatnonzero(beside > 3 / np.sqrt(rows)).tolist()]
    links: Links = [[] for _ in range(width)]
    for j, k, strength in pairs:
        links[j].append((-strength, k))
        links[k].append((-strength, j))
    return [sorted(own) for own in links]


def _linked_order(links: Links, sizes: Positions) -> list[int]:
    """Returns the units in Prim's order: next comes the one most linked to any before it."""
    unit_of, ends = np.repeat(np.arange(len(sizes)), sizes).tolist(), np.cumsum(sizes).tolist()
    waiting, order = [(0.0, unit) for unit in range(len(sizes))], dict[int, None]()
    while waiting:
        if (unit := heapq.heappop(waiting)[1]) not in order:
            order[unit] = None
            for own in links[ends[unit] - sizes[unit] : ends[unit]]:
                for strength, k in own:
                    if unit_of[k] not in order:
                        heapq.heappush(waiting, (strength, unit_of[k]))
    return list(order)
