"""Experimental designs, as points whose coordinates run from 0 (an option's least value) to 1 (its greatest)."""

import itertools
from collections.abc import Iterable
from fractions import Fraction
from random import Random
from typing import TypeAlias

from perfkb.errors import PerfkbError
from perfkb.spaces import plackett_burman
from perfkb.spaces.limits import MAX_CONFIGURATIONS, spell_count
from perfkb.spaces.strategies import Strategy

Point: TypeAlias = tuple[Fraction, ...]
MAX_D_OPTIMAL = 500
_CANDIDATES = 3**7


def points_of(design: Strategy, options: int, chance: Random) -> list[Point]:
    """The design's points for so many options. Those of `d-optimal` are the candidates that it chooses from."""
    match design:
        case Strategy("plackett-burman", (runs, levels)):
            return _scaled(plackett_burman.rows(runs, levels, options), levels)
        case Strategy("one-factor", numbers):
            return _one_factor(options, *numbers)
        case Strategy("d-optimal", (runs,)):
            return _candidates(options, runs, chance)
        case Strategy("box-behnken"):
            if options < 3:
                message = f"box-behnken needs at least 3 numeric options, not {options}"
                raise PerfkbError(message, hint="This one fits: central-composite")
            _refuse_large(design, options, 2 * options * (options - 1) + 1)
            from pydoe import bbdesign

            return _scaled((bbdesign(options, center=1) + 1).round().astype(int).tolist(), 3)
    _refuse_large(design, options, 2**options + 2 * options + 1)
    if options == 1:
        return _scaled([[0], [2], [1]], 3)
    from pydoe import ccdesign

    # The star points lie on the faces of the cube, since there are no values beyond it.
    return _scaled(
        (ccdesign(options, center=(0, 1), face="faced") + 1).round().astype(int).tolist(), 3
    )


def _scaled(rows: Iterable[Iterable[int]], levels: int) -> list[Point]:
    coordinates = [Fraction(level, levels - 1) for level in range(levels)]
    return [tuple(coordinates[level] for level in row) for row in rows]


def _refuse_large(design: Strategy, options: int, runs: int) -> None:
    if runs > MAX_CONFIGURATIONS or runs * options > 20 * MAX_CONFIGURATIONS:
        hint = "This one fits: plackett-burman:{},{}".format(*plackett_burman.fitting(options))
        raise PerfkbError(
            f"{design} would have {spell_count(runs)} runs for {options} numeric options", hint=hint
        )


def _one_factor(options: int, levels: int = 5) -> list[Point]:
    _refuse_large(Strategy("one-factor", (levels,)), options, 1 + options * levels)
    centre = (Fraction(1, 2),) * options
    steps = [Fraction(level, levels - 1) for level in range(levels)]
    return [
        centre,
        *((*centre[:at], step, *centre[at + 1 :]) for at in range(options) for step in steps),
    ]


def _candidates(options: int, runs: int, chance: Random) -> list[Point]:
    if runs <= options:
        message = f"d-optimal:{runs} takes at most {runs - 1} numeric options, not {options}"
        raise PerfkbError(message, hint=f"This one fits: d-optimal:{options + 1}")
    if runs > MAX_D_OPTIMAL:
        raise PerfkbError(
            f"d-optimal takes at most {MAX_D_OPTIMAL} runs", hint=f"This one fits: random:{runs}"
        )
    levels = next(levels for levels in itertools.count(3, 2) if levels**options >= 8 * runs)
    if levels**options <= 2 * _CANDIDATES:
        return _scaled(itertools.product(range(levels), repeat=options), levels)
    # A model with no squares is best determined at the corners.
    chosen = range(levels) if runs > 2 * options else (0, levels - 1)
    return _scaled(
        ([chance.choice(chosen) for _ in range(options)] for _ in range(_CANDIDATES)), levels
    )
