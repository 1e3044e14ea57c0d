"""Plackett and Burman's (1946) designs: a prime number of levels, and a power of it as the runs."""

import itertools
from collections.abc import Iterator

from perfkb.errors import PerfkbError

STANDARD = ((9, 3), (25, 5), (27, 3), (49, 7), (81, 3), (125, 5))
_LEVELS = (2, 3, 5, 7, 11, 13)
_MAX_RUNS = 2500


def rows(runs: int, levels: int, options: int) -> list[list[int]]:
    """Return the seed, its right shifts and zeros, as in Figure 1 of Siegmund et al. (2015)."""
    check(runs, levels)
    most = capacity(runs, levels)
    if options > most:
        raise PerfkbError(
            f"plackett-burman:{runs},{levels} takes at most {most} numeric options, not {options}",
            hint="This one fits: plackett-burman:{},{}".format(*fitting(options, levels)),
        )
    seed = _seed(runs, levels)
    shifts = [[seed[column - shift] for column in range(options)] for shift in range(runs - 1)]
    return [*shifts, [0] * options]


def check(runs: int, levels: int) -> None:
    if levels not in _LEVELS or runs not in _sizes(levels):
        usual = "; ".join("{},{}".format(*design) for design in STANDARD)
        message = f"there is no Plackett-Burman design with {runs} runs at {levels} levels"
        raise PerfkbError(message, hint=f"The usual ones are {usual}.")


def orthogonal(runs: int, levels: int) -> int:
    """Count the columns of which any two show each pair of levels equally often.

    Later columns are multiples of these.
    """
    return (runs - 1) // (levels - 1)


def capacity(runs: int, levels: int) -> int:
    """Count the linearly independent columns. With more, even straight effects are confounded."""
    return orthogonal(runs, levels) * ((levels + 1) // 2)


def fitting(options: int, levels: int = 3) -> tuple[int, int]:
    """Return the smallest orthogonal design for so many options, at these levels if possible."""
    for count in (levels, 3, 2):
        for runs in _sizes(count):
            if orthogonal(runs, count) >= options:
                return runs, count
    message = f"no Plackett-Burman design takes {options:,} numeric options"
    raise PerfkbError(message, hint="Choose random:N.")


def _sizes(levels: int) -> Iterator[int]:
    runs = levels**2
    while runs <= _MAX_RUNS:
        yield runs
        runs *= levels


def _seed(runs: int, levels: int) -> list[int]:
    """Return the first linear recurrence modulo `levels` that visits every state but zero."""
    degree = 2 + list(_sizes(levels)).index(runs)
    start = [0] * (degree - 1) + [1]
    for weights in itertools.product(range(1, levels), *[range(levels)] * (degree - 1)):
        sequence = list(start)
        while len(sequence) == degree or sequence[-degree:] != start:
            weighted = zip(weights, sequence[-degree:], strict=True)
            sequence.append(sum(weight * value for weight, value in weighted) % levels)
        if len(sequence) - degree == runs - 1:
            return sequence[:-degree]
    raise AssertionError("every finite field has a primitive polynomial")
