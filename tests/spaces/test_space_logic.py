"""The circuit, its clauses and the counter, against trying every configuration."""

import itertools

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
    for values in itertools.product(*([*o.values, *[None] * bool(o.when)] for o in OPTIONS.values())):
        each = dict(zip(OPTIONS, values, strict=True))
        expected = (each["level"] is not None) == (each["codec"] == "zstd") and value_of(condition, each) is not False
        valid += [values] * expected
        assert (space.broken(each) is None) == expected
        assert solver.solve([encoding.literal(*item) for item in each.items()]) == expected
        assert not expected or encoding.decode(solver.model()) == each
    assert count(space) == (len(valid), len(valid))
    assert sorted((tuple(each.values()) for each in sample(space, ["all"])), key=str) == sorted(valid, key=str)
