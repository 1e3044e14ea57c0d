"""Experimental designs, as points from 0 (an option's least value) to 1 (its greatest)."""

import itertools
from collections.abc import Iterable
from fractions import Fraction
from random import Random
from typing import TypeAlias

from perfkb.errors import PerfkbError
from perfkb.spaces import box_behnken, plackett_burman
from perfkb.spaces.limits import MAX_CONFIGURATIONS, spell_count
from perfkb.spaces.strategies import Strategy

Point: TypeAlias = tuple[Fraction, ...]
MAX_D_OPTIMAL = 500
_CANDIDATES = 3**7
"""A D-optimal design chooses from a full grid of up to twice this, or from so many drawn points."""
_CANDIDATES_PER_RUN = 8
_MAX_COORDINATES = 20 * MAX_CONFIGURATIONS
_LOW, _CENTRE, _HIGH = Fraction(0), Fraction(1, 2), Fraction(1)


def points_of(design: Strategy, options: int, chance: Random) -> list[Point]:
    """Return the design's points for so many options. Those of `d-optimal` are its candidates."""
    match design:
        case Strategy("plackett-burman", (runs, levels)):
            return _scaled(plackett_burman.rows(runs, levels, options), levels)
        case Strategy("one-factor", numbers):
            return _one_factor(options, *numbers)
        case Strategy("d-optimal", (runs,)):
            return _candidates(options, runs, chance)
        case Strategy("box-behnken"):
            return _box_behnken(options)
    return _central_composite(options)


def _box_behnken(options: int) -> list[Point]:
    if options < 3:
        message = f"box-behnken needs at least 3 numeric options, not {options}"
        raise PerfkbError(message, hint="This one fits: central-composite")
    _refuse_large(Strategy("box-behnken"), options, 2 * options * (options - 1) + 1)
    return _scaled(box_behnken.rows(options), 3)


def _central_composite(options: int) -> list[Point]:
    """Return the cube's corners, the star points and the centre.

    The star points lie on the faces of the cube, since there are no values beyond it.
    """
    _refuse_large(Strategy("central-composite"), options, 2**options + 2 * options + 1)
    corners = itertools.product((_LOW, _HIGH), repeat=options)
    star = [_off_centre(options, at, end) for at in range(options) for end in (_LOW, _HIGH)]
    # With one option, the star points are the corners.
    return list(dict.fromkeys([*corners, *star, (_CENTRE,) * options]))


def _one_factor(options: int, levels: int = 5) -> list[Point]:
    _refuse_large(Strategy("one-factor", (levels,)), options, 1 + options * levels)
    steps = [Fraction(level, levels - 1) for level in range(levels)]
    varied = [_off_centre(options, at, step) for at in range(options) for step in steps]
    return [(_CENTRE,) * options, *varied]


def _candidates(options: int, runs: int, chance: Random) -> list[Point]:
    if runs <= options:
        message = f"d-optimal:{runs} takes at most {runs - 1} numeric options, not {options}"
        raise PerfkbError(message, hint=f"This one fits: d-optimal:{options + 1}")
    if runs > MAX_D_OPTIMAL:
        message = f"d-optimal takes at most {MAX_D_OPTIMAL} runs"
        raise PerfkbError(message, hint=f"This one fits: random:{runs}")
    levels = 3
    while levels**options < _CANDIDATES_PER_RUN * runs:
        levels += 2  # an odd number has the centre
    if levels**options <= 2 * _CANDIDATES:
        return _scaled(itertools.product(range(levels), repeat=options), levels)
    # A model with no squares is best determined at the corners.
    chosen = range(levels) if runs > 2 * options else (0, levels - 1)
    drawn = ([chance.choice(chosen) for _ in range(options)] for _ in range(_CANDIDATES))
    return _scaled(drawn, levels)


def _off_centre(options: int, at: int, coordinate: Fraction) -> Point:
    point = [_CENTRE] * options
    point[at] = coordinate
    return tuple(point)


def _scaled(rows: Iterable[Iterable[int]], levels: int) -> list[Point]:
    coordinates = [Fraction(level, levels - 1) for level in range(levels)]
    return [tuple(coordinates[level] for level in row) for row in rows]


def _refuse_large(design: Strategy, options: int, runs: int) -> None:
    if runs > MAX_CONFIGURATIONS or runs * options > _MAX_COORDINATES:
        smaller = Strategy("plackett-burman", plackett_burman.fitting(options))
        message = f"{design} would have {spell_count(runs)} runs for {options} numeric options"
        raise PerfkbError(message, hint=f"This one fits: {smaller}")
