"""Options that are given on the command line, as a space."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from perfkb.errors import PerfkbError, at_place
from perfkb.expressions.domains import Steps, Value, exact, inexact
from perfkb.names import VERSIONS
from perfkb.spaces.space import Option, Space, spell

_NUMBER = r"-?\d{1,18}(?:\.\d{1,18})?"
_RANGE = re.compile(rf"({_NUMBER})\.\.({_NUMBER})(?:([:*])({_NUMBER}))?")
_FORMS = (
    "Write fast, codec=lz4,zstd, level=1..9, level=0..1:0.25 (a step) or block=1..64*2 (a factor)."
)
_MAX_LISTED = 100_000
_MAX_POWERS = 200


class Inline(NamedTuple):
    """A space, with the numbers that the command must get as they were typed, such as 1.0."""

    space: Space
    spellings: dict[tuple[str, Value], str]


def read_options(texts: Sequence[str]) -> Inline:
    options: dict[str, Option] = {}
    spellings: dict[tuple[str, Value], str] = {}
    for text in texts:
        name, equals, values = text.partition("=")
        with at_place(f"--option {text}"):
            if not re.fullmatch(r"\w[\w.-]*", name):
                raise PerfkbError("a name is made of letters, digits, _, . and -", hint=_FORMS)
            if name in options:
                raise PerfkbError(
                    f"'{name}' is given twice", hint=f"List its values once, as in {name}=a,b."
                )
            words = _listed_words(values)
            if words:
                options[name] = _listed(name, words)
            elif equals:
                options[name] = _single(name, values)
            else:
                options[name] = _listed(name, ["0", "1"])
        if options[name].kind != "categorical":
            for word in words or [values]:
                if re.fullmatch(r"-?\d+\.0", word):
                    spellings[name, float(word)] = word
    return Inline(Space(options), spellings)


def widened(space: Space, earlier: Space) -> Space:
    """Return the space with the values that its options had in an earlier campaign too."""

    def both(new: Option, old: Option) -> Option:
        if new == old or max(new.size, old.size) > _MAX_LISTED:
            return max(new, old, key=lambda option: option.size)
        values = tuple(dict.fromkeys((*old.values, *new.values)))
        return Option(new.kind, values) if new.kind == "categorical" else _numbers(values)

    options = {
        name: both(option, earlier.options.get(name, option))
        for name, option in space.options.items()
    }
    return Space(options)


def _listed_words(values: str) -> list[str]:
    """Return the values of a list, with its ranges written out. A list has a comma."""
    if "," not in values:
        return []
    return [word for part in values.split(",") for word in _words(part.strip())]


def _single(name: str, text: str) -> Option:
    values = _range(text)
    if isinstance(values, Steps) and values.size > 2 and name not in VERSIONS:
        return Option("numeric", values)
    return _listed(name, _words(text))


def _listed(name: str, words: Sequence[str]) -> Option:
    """Return an option of numbers, unless one would lose its spelling, as 3.10 or 007 would."""
    if "" in words:
        raise PerfkbError(
            "a value is empty",
            hint="Give it a name, and leave the word out with {NAME=VALUE?TEXT}.",
        )
    numbers = [inexact(Fraction(word)) for word in words if re.fullmatch(_NUMBER, word)]
    spelled = [word.removesuffix(".0") for word in words]
    numeric = [*map(positional, numbers)] == spelled and name not in VERSIONS
    if len(set(numbers if numeric else words)) < len(words):
        raise PerfkbError("a value is listed twice")
    return _numbers(numbers) if numeric else Option("categorical", tuple(words))


def _numbers(values: Sequence[float]) -> Option:
    return Option() if set(values) == {0, 1} else Option("numeric", tuple(sorted(values)))


def _words(text: str) -> list[str]:
    values = _range(text)
    if isinstance(values, Steps) and values.size > _MAX_LISTED:
        raise PerfkbError(f"a range inside a list has at most {_MAX_LISTED:,} values")
    return [text] if values is None else [*map(positional, values)]


def _range(text: str) -> Sequence[float] | None:
    found = _RANGE.fullmatch(text)
    if not found:
        if re.match(rf"{_NUMBER}\.\.", text):
            raise PerfkbError(f"'{text}' is no range", hint=_FORMS)
        return None
    first, last, step = (Fraction(number) for number in (found[1], found[2], found[4] or 1))
    if first > last:
        raise PerfkbError("a range goes from the lower number to the higher")
    if found[3] == "*":
        return _geometric(first, last, step)
    if step <= 0 or not (found[3] or (last - first).denominator == 1):
        raise PerfkbError("this range needs a step above 0", hint=_FORMS)
    return Steps(exact(first), exact(step), (last - first) // step + 1)


def _geometric(first: Fraction, last: Fraction, factor: Fraction) -> list[float]:
    if first <= 0 or factor <= 1 or math.log(last / first) > _MAX_POWERS * math.log(factor):
        raise PerfkbError(
            "a range with a factor starts above 0, has a factor above 1, "
            f"and at most {_MAX_POWERS} values"
        )
    values = (first * factor**power for power in range(_MAX_POWERS + 1))
    return [inexact(value) for value in values if value <= last]


def positional(number: float) -> str:
    """Spell a number as programs read it: with no exponent."""
    return format(Decimal(spell(number)), "f")
