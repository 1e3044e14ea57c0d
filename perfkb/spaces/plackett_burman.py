"""Plackett and Burman's (1946) designs with a prime number of levels, and a power of it as the number of runs."""

import itertools
from collections.abc import Iterator

from perfkb.errors import PerfkbError

STANDARD = ((9, 3), (25, 5), (27, 3), (49, 7), (81, 3), (125, 5))
_LEVELS = (2, 3, 5, 7, 11, 13)
_MAX_RUNS = 2500


def rows(runs: int, levels: int, options: int) -> list[list[int]]:
    """As Figure 1 of Siegmund et al. (2015): the seed, each of its right shifts, and a row of zeros."""
    check(runs, levels)
    if options > capacity(runs, levels):
        raise PerfkbError(
            f"plackett-burman:{runs},{levels} takes at most {capacity(runs, levels)} numeric options, not {options}",
            hint="This one fits: plackett-burman:{},{}".format(*fitting(options, levels)),
        )
    seed = _seed(runs, levels)
    return [
        *([seed[column - shift] for column in range(options)] for shift in range(runs - 1)),
        [0] * options,
    ]


def check(runs: int, levels: int) -> None:
    if levels not in _LEVELS or runs not in _sizes(levels):
        hint = f"The usual ones are {'; '.join(f'{runs},{levels}' for runs, levels in STANDARD)}."
        raise PerfkbError(
            f"there is no Plackett-Burman design with {runs} runs at {levels} levels", hint=hint
        )


def orthogonal(runs: int, levels: int) -> int:
    """In so many columns, any two show each pair of levels equally often. Later ones are multiples of these."""
    return (runs - 1) // (levels - 1)


def capacity(runs: int, levels: int) -> int:
    """So many columns are linearly independent. With more, even straight effects could not be told apart."""
    return orthogonal(runs, levels) * ((levels + 1) // 2)


def fitting(options: int, levels: int = 3) -> tuple[int, int]:
    """The smallest design that is orthogonal for so many options, at these levels if there is one."""
    for each in (levels, 3, 2):
        for runs in _sizes(each):
            if orthogonal(runs, each) >= options:
                return runs, each
    raise PerfkbError(
        f"no Plackett-Burman design takes {options:,} numeric options", hint="Choose random:N."
    )


def _sizes(levels: int) -> Iterator[int]:
    return itertools.takewhile(
        lambda runs: runs <= _MAX_RUNS, (levels**power for power in itertools.count(2))
    )


def _seed(runs: int, levels: int) -> list[int]:
    """The first linear recurrence modulo `levels` that passes through every state but zero, from 0 ... 0 1."""
    degree = 2 + list(_sizes(levels)).index(runs)
    start = [0] * (degree - 1) + [1]
    for weights in itertools.product(range(1, levels), *[range(levels)] * (degree - 1)):
        sequence = list(start)
        while len(sequence) == degree or sequence[-degree:] != start:
            sequence.append(
                sum(w * each for w, each in zip(weights, sequence[-degree:], strict=True)) % levels
            )
        if len(sequence) - degree == runs - 1:
            return sequence[:-degree]
    raise AssertionError("every finite field has a primitive polynomial")
