"""The changes of an option that are worth a sentence: off to on, one value to another, doubled."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perfkb.influence.arrays import Column
from perfkb.influence.explaining.alternatives import Value
from perfkb.influence.model.conditions import is_plain
from perfkb.names import DOUBLED, OFF, SWITCHED, spell_number

_MIN_DOUBLINGS = 2
_STRAIGHT = 0.08
"""A profile is a power law if it stays within this share of its range from one."""
_TURN = 0.15
"""A profile turns if it comes back by this share of its range."""
_FLAT = 0.06
"""So much of a stretch's change may lie beyond each of the values that are named as its ends."""
_NUMBERED = re.compile(r"([^0-9]*)([0-9]{1,15})")
_MIN_NUMBERED = 6
_MIN_FOR_BASELINE = 4
_ALIKE = 0.06
"""Values are alike if they differ by less than this share of the range."""


class Contrast(NamedTuple):
    """`weights` are those of the option's values, and add up to 0.

    `doses` says how much of the change each value has, with NaN for one that has no part in it.
    The change fits `times` into the range.
    """

    change: str
    weights: Column
    doses: Column
    times: float = 1.0


SWITCH = Contrast(SWITCHED, np.array([-1.0, 1.0]), np.array([0.0, 1.0]))


def numbers_in(names: list[str]) -> Column | None:
    """Read many names that differ only in a rising number, such as `level_1` to `level_9`."""
    parts = [part for name in names if (part := _NUMBERED.fullmatch(name))]
    if len(parts) < max(len(names), _MIN_NUMBERED) or len({part[1] for part in parts}) > 1:
        return None
    numbers = np.array([float(part[2]) for part in parts])
    return numbers if (np.diff(numbers) > 0).all() else None


def of_alternatives(values: list[Value], table: Column) -> list[Contrast]:
    """Contrast one value with each other. `table` is values by contexts, with NaN for gaps."""
    names = list(map(str, values))
    if (numbers := numbers_in(names)) is not None:
        return of_numbers(numbers, table, names)
    baseline = values.index(OFF) if OFF in values else _baseline(_profile(table))
    weights = np.eye(len(values)) - np.eye(len(values))[baseline]
    doses = np.where(weights == 0, np.nan, weights > 0)
    return [
        Contrast(f"{values[baseline]} to {value}", weights[number], doses[number])
        for number, value in enumerate(values)
        if number != baseline
    ]


def of_numbers(values: Column, table: Column, names: list[str] | None = None) -> list[Contrast]:
    """Return one contrast for a power law, or else one for each rise or fall of the measure."""
    steps = np.ma.masked_invalid(np.diff(table, axis=0))
    profile = np.append(0, np.cumsum(steps.mean(axis=1).filled(0)))
    if np.isfinite(table).all(axis=0).any() and (doubling := _doubling(values, profile)):
        return [doubling]
    # An effect that is opposite in two contexts would vanish from the mean.
    sizes = np.sqrt((steps**2).mean(axis=1)).filled(0)
    typical = np.abs(np.diff(profile))
    activity = typical if typical.sum() > sizes.sum() / 2 else sizes
    ends = [0, *_turns(profile), len(values) - 1]
    names = names or _spelled(values.tolist())
    return [_stretch(names, *_trimmed(activity, *span)) for span in pairwise(ends)]


def _profile(table: Column) -> Column:
    known = np.ma.masked_invalid(table)
    return np.asarray((known - known.mean(axis=0)).mean(axis=1).filled(0))


def _baseline(profile: Column) -> int:
    """Take the first value, unless most others are alike and would all get the same sentence."""
    if len(profile) < _MIN_FOR_BASELINE:
        return 0
    alike = (np.abs(profile[:, None] - profile) <= _ALIKE * np.ptp(profile)).sum(axis=1)
    return int(alike.argmax()) if alike[0] <= len(profile) / 2 < alike.max() else 0


def _doubling(values: Column, profile: Column) -> Contrast | None:
    if len(values) < 3 or values[0] <= 0 or values[-1] < 2**_MIN_DOUBLINGS * values[0]:
        return None
    doublings = np.log2(values)
    centred = doublings - doublings.mean()
    weights = centred / (centred @ centred)
    line = profile.mean() + centred * (weights @ profile)
    if np.abs(profile - line).max() > _STRAIGHT * np.ptp(profile):
        return None
    return Contrast(DOUBLED, weights, doublings, times=float(np.ptp(doublings)))


def _turns(profile: Column) -> list[int]:
    """Return the places of the lowest and of the highest value, where they lie well inside."""
    least = _TURN * np.ptp(profile)
    turns = []
    for signed in (profile, -profile):
        peak = int(signed.argmax())
        before, after = signed[: peak + 1].min(), signed[peak:].min()
        if signed[peak] - max(before, after) > least:
            turns.append(peak)
    return sorted(turns)


def _trimmed(activity: Column, first: int, last: int) -> tuple[int, int]:
    """Cut off the ends of a stretch in which next to nothing changes."""
    allowed = _FLAT * activity[first:last].sum()
    start, end = first, last
    while end - start > 1 and activity[first : start + 1].sum() < allowed:
        start += 1
    while end - start > 1 and activity[end - 1 : last].sum() < allowed:
        end -= 1
    return start, end


def _spelled(values: list[float]) -> list[str]:
    """Spell the values to three digits, if that tells them apart."""
    short = [spell_number(value) if is_plain(value) else f"{value:.3g}" for value in values]
    return short if len(set(short)) == len(short) else list(map(spell_number, values))


def _stretch(names: list[str], first: int, last: int) -> Contrast:
    unit = np.eye(len(names))
    doses = np.clip((np.arange(len(names)) - first) / (last - first), 0, 1)
    return Contrast(f"{names[first]} to {names[last]}", unit[last] - unit[first], doses)
