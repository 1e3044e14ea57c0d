"""The circuit, its clauses and the counter, against trying every configuration."""

import itertools
import math

import pytest

from perfkb.expressions.domains import Steps
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.values import value_of
from perfkb.spaces.counting import count
from perfkb.spaces.encoding import Encoding, Solver
from perfkb.spaces.sampling import sample
from perfkb.spaces.space import Constraint, Option, Space

OPTIONS = {
    "a": Option(),
    "b": Option(),
    "codec": Option("categorical", ("none", "lz4", "zstd")),
    "level": Option("numeric", Steps(-2, 1, 7), "codec = 'zstd'"),
    "size": Option("numeric", (1, 2, 4, 8)),
}
CONSTRAINTS = [
    "a -> codec != 'none'",
    "level * size <= 4",
    "level is null or level % 2 = 0",
    "a + b + (size > 2) = 1",
    "a + b + (level > 0) >= 2",
    "not (level between -1 and size)",
    "codec like 'z%' or size in (1, 8)",
    "abs(level) + a < log2(size)",
    "3 * a - 0.5 * b + 1 >= 1",
    "2 * a + 3 * b != 3",
    "a + b + (a and b) > 2",
    "level ^ 2 > size / 2 - b",
    "min(level, size) = max(a, b)",
    "(codec = 'lz4') = a",
    "size * (level > 1) != 4",
    "-level * level + 3 * a * size > -2",
]


@pytest.mark.parametrize("text", CONSTRAINTS)
def test_every_back_end_agrees_with_brute_force(text):
    space = Space.from_json(Space(OPTIONS, (Constraint(text),)).to_json())
    encoding, condition, valid = Encoding(space), parse_expression(text), []
    solver = Solver(encoding)
    for values in itertools.product(*(option.settings for option in OPTIONS.values())):
        each = dict(zip(OPTIONS, values, strict=True))
        keeps_when = (each["level"] is not None) == (each["codec"] == "zstd")
        expected = keeps_when and value_of(condition, each) is not False
        assert (space.broken(each) is None) == expected
        assert solver.solve([encoding.literal(*item) for item in each.items()]) == expected
        if expected:
            assert encoding.decode(solver.model()) == each
            valid.append(values)
    assert count(space) == (len(valid), len(valid))
    listed = [tuple(each.values()) for each in sample(space, ["all"])]
    assert sorted(listed, key=str) == sorted(valid, key=str)


def switches(number, constraint):
    return Space({f"b{n}": Option() for n in range(number)}, (Constraint(constraint),))


def test_choices_and_budgets_are_counted_exactly():
    chosen = " + ".join(f"b{n}" for n in range(100))
    assert count(switches(100, f"{chosen} = 5")).low == math.comb(100, 5)
    ways = [1] + [0] * 100
    for weight in range(1, 41):
        for total in range(100, weight - 1, -1):
            ways[total] += ways[total - weight]
    spent = " + ".join(f"{n + 1} * b{n}" for n in range(40))
    assert count(switches(40, f"{spent} <= 100")).low == sum(ways)


def test_a_space_of_the_papers_kind_is_counted_exactly():
    """Like its garbage collector: 12 binary and 23 numeric options, and few constraints."""
    options = {f"b{n}": Option() for n in range(12)}
    options |= {f"x{n}": Option("numeric", Steps(1, 1, 20)) for n in range(23)}
    constraints = ["b0 -> b1", "b2 + b3 + b4 = 1", "x0 <= x1", "b5 -> x2 > 15"]
    space = Space(options, tuple(map(Constraint, constraints)))
    expected = 3 * 3 * 210 * 25 * 2**6 * 20**20
    assert count(space) == (expected, expected)
