"""Finds the one-hot groups among binary columns."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from perfkb.names import common_prefix, natural

_STEPS = 20_000


def one_hot_groups(
    columns: Mapping[str, np.ndarray[Any, Any]],
) -> list[tuple[tuple[str, ...], str | None]]:
    """Sets of columns of which exactly one is on in every row, each with its name if it has one.

    Members are in natural order, so the result does not depend on the order of rows or columns.
    """
    rows = len(next(iter(columns.values()), ()))
    masks = _masks(columns)
    everywhere = int.from_bytes(np.packbits(np.ones(rows, bool)).tobytes())
    varying = {name: mask for name, mask in masks.items() if 0 < mask < everywhere}
    constant = [name for name in columns if masks[name] == everywhere]
    covers = [tuple(sorted(cover, key=natural)) for cover in _exact_covers(everywhere, varying)]
    groups: list[tuple[tuple[str, ...], str | None]] = []
    taken: set[str] = set()
    for members in sorted(
        covers, key=lambda cover: (-len(common_prefix(cover)), -len(cover), cover)
    ):
        # In a handful of rows, columns complement each other by chance.
        if rows >= 2 * len(members) + 2 and taken.isdisjoint(members):
            taken.update(members)
            groups.append((members, _name(members, constant, list(columns))))
    return groups


def nested_groups(
    columns: Mapping[str, np.ndarray[Any, Any]], grouped: Collection[str]
) -> list[tuple[tuple[str, ...], str]]:
    """Sets of columns, not yet `grouped`, of which one is on where another column is and none elsewhere.

    Each comes with that other column, its parent.
    """
    rows, masks = len(next(iter(columns.values()), ())), _masks(columns)
    free = {name: mask for name, mask in masks.items() if mask and name not in grouped}
    covers = [
        (tuple(sorted(cover, key=natural)), parent)
        for parent, on in masks.items()
        if 0 < on.bit_count() < rows
        for cover in _exact_covers(
            on, {n: m for n, m in free.items() if m != on and not m & ~on}, _STEPS // 20
        )
        if on.bit_count() >= 2 * len(cover) + 2
    ]
    # The narrowest parent first, so that a grandparent does not claim its members.
    covers.sort(
        key=lambda each: (masks[each[1]].bit_count(), -len(common_prefix([*each[0], each[1]])))
    )
    groups, taken = [], set[str]()
    for members, parent in covers:
        if taken.isdisjoint(members):
            taken.update(members)
            groups.append((members, parent))
    return groups


def _masks(columns: Mapping[str, np.ndarray[Any, Any]]) -> dict[str, int]:
    return {
        name: int.from_bytes(np.packbits(columns[name]).tobytes())
        for name in sorted(columns, key=natural)
    }


def _exact_covers(
    rows: int, masks: Mapping[str, int], steps: int = _STEPS
) -> Iterator[tuple[str, ...]]:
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
            stack.append((left, chosen, rest))
            stack.append(
                (
                    left & ~masks[first],
                    (*chosen, first),
                    [n for n in rest if not masks[n] & masks[first]],
                )
            )


def _name(members: tuple[str, ...], constant: list[str], order: list[str]) -> str | None:
    """What the members' names start or end with, or else the constant column that stands just before them all."""
    prefix = common_prefix(members)
    stem = prefix.rpartition("_")[0] or prefix.rstrip("0123456789")
    if stem in constant or ("_" in prefix and stem and stem not in order):
        return stem
    for name in constant:
        if all(member.endswith(name) for member in members):
            return name
    first, last = min(map(order.index, members)), max(map(order.index, members))
    parent = order[first - 1] if first and last - first < len(members) else None
    return parent if parent in constant and parent != "root" else None
