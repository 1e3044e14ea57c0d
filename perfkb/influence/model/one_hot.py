"""Finds the one-hot groups among binary columns, as exact covers of the rows.

A set of rows is a bit mask.
"""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from perfkb.influence.arrays import Column, Columns
from perfkb.names import common_prefix, natural
from perfkb.spaces.space import Group

_STEPS = 20_000
_STEPS_PER_PARENT = 1000


def one_hot_groups(columns: Columns) -> list[Group]:
    """Return sets of columns of which exactly one is on in every row.

    Members are in natural order, so the result does not depend on the order of rows or columns.
    """
    rows = len(next(iter(columns.values()), ()))
    masks = _masks(columns)
    everywhere = _mask(np.ones(rows, bool))
    varying = {name: mask for name, mask in masks.items() if 0 < mask < everywhere}
    constant = [name for name in columns if masks[name] == everywhere]
    covers = list(_exact_covers(everywhere, varying, _STEPS))
    # Where covers overlap, names that look alike are the best sign of a real group.
    covers.sort(key=lambda cover: (-len(common_prefix(cover)), -len(cover), cover))
    groups = [
        Group(_name(members, constant, list(columns)), members)
        for members in covers
        if _is_beyond_chance(members, rows)
    ]
    return _without_overlaps(groups)


def nested_groups(columns: Columns, grouped: Collection[str]) -> list[Group]:
    """Find sets of columns, not yet `grouped`, of which one is on exactly where a parent is."""
    rows = len(next(iter(columns.values()), ()))
    masks = _masks(columns)
    free = {name: mask for name, mask in masks.items() if mask and name not in grouped}
    covers = []
    for parent, on in masks.items():
        if 0 < on.bit_count() < rows:
            inside = {name: mask for name, mask in free.items() if mask != on and not mask & ~on}
            for members in _exact_covers(on, inside, _STEPS_PER_PARENT):
                if _is_beyond_chance(members, on.bit_count()):
                    covers.append((parent, members))

    def precedence(cover: tuple[str, tuple[str, ...]]) -> tuple[int, int]:
        """Put the narrowest parent first, so that a grandparent does not claim its members."""
        parent, members = cover
        return masks[parent].bit_count(), -len(common_prefix([*members, parent]))

    covers.sort(key=precedence)
    return _without_overlaps([Group(parent, members, parent) for parent, members in covers])


def _is_beyond_chance(members: tuple[str, ...], rows: int) -> bool:
    """In a handful of rows, columns complement each other by chance."""
    return rows >= 2 * len(members) + 2


def _without_overlaps(groups: list[Group]) -> list[Group]:
    kept = []
    taken: set[str] = set()
    for group in groups:
        if taken.isdisjoint(group.members):
            taken.update(group.members)
            kept.append(group)
    return kept


def _mask(column: Column) -> int:
    return int.from_bytes(np.packbits(column).tobytes())


def _masks(columns: Columns) -> dict[str, int]:
    return {name: _mask(columns[name]) for name in sorted(columns, key=natural)}


def _exact_covers(rows: int, masks: Mapping[str, int], steps: int) -> Iterator[tuple[str, ...]]:
    """Yield the covers that a depth-first search finds in so many steps, in the masks' order."""
    stack: list[tuple[int, tuple[str, ...], list[str]]] = [(rows, (), list(masks))]
    for _ in range(steps):
        if not stack:
            return
        left, chosen, candidates = stack.pop()
        reachable = 0
        for name in candidates:
            reachable |= masks[name]
        if not left:
            yield chosen
        elif reachable == left:
            first, *rest = candidates
            disjoint = [name for name in rest if not masks[name] & masks[first]]
            stack.append((left, chosen, rest))
            stack.append((left & ~masks[first], (*chosen, first), disjoint))


def _name(members: tuple[str, ...], constant: list[str], order: list[str]) -> str | None:
    """Name a group by its members' common start or end, or by a constant column before them."""
    prefix = common_prefix(members)
    stem = prefix.rpartition("_")[0] or prefix.rstrip("0123456789")
    if stem in constant or ("_" in prefix and stem and stem not in order):
        return stem
    for name in constant:
        if all(member.endswith(name) for member in members):
            return name
    positions = [order.index(member) for member in members]
    first = min(positions)
    are_adjacent = max(positions) - first < len(members)
    parent = order[first - 1] if first and are_adjacent else None
    return parent if parent in constant and parent != "root" else None
