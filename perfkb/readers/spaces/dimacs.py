"""A space in DIMACS CNF. A comment `c 7 NAME` names variable 7; one without a name is `x7`."""

import re

from perfkb.errors import PerfkbError, counted
from perfkb.names import spell_name
from perfkb.spaces.limits import refuse_long, refuse_oversized
from perfkb.spaces.space import Constraint, Option, Space

_HEADER = re.compile(r"p\s+cnf\s+([0-9]{1,18})\s+([0-9]{1,18})")
_NAMING = re.compile(r"c\s+([0-9]{1,18})\$?\s+(.+)")
_LITERAL = re.compile(r"-?[0-9]{1,18}")
_QUOTED = 40
"""The most characters of a word that a message repeats."""


def read(text: str) -> Space:
    lines = [line.strip() for line in text.split("\n")]
    header = next(filter(None, map(_HEADER.fullmatch, lines)), None)
    if header is None:
        raise PerfkbError("this DIMACS file has no line `p cnf VARIABLES CLAUSES`")
    variables, stated = map(int, header.groups())
    refuse_oversized("options", variables)
    refuse_oversized("constraints", stated)
    refuse_long(line for line in lines if not line.startswith("c"))
    names, clauses = _names(lines, variables), _clauses(lines, variables)
    if len(clauses) != stated:
        message = (
            f"the header states {counted(stated, 'clause')}, but the file has {len(clauses):,}"
        )
        raise PerfkbError(message)
    spelled = {number: spell_name(name) for number, name in names.items()}
    spelled |= {-number: f"not {name}" for number, name in spelled.items()}
    texts = (" or ".join(spelled[literal] for literal in clause) or "false" for clause in clauses)
    return Space(dict.fromkeys(names.values(), Option()), tuple(map(Constraint, texts)))


def _names(lines: list[str], variables: int) -> dict[int, str]:
    names = {number: f"x{number}" for number in range(1, variables + 1)}
    matches = filter(None, map(_NAMING.fullmatch, lines))
    given = [(int(found[1]), found[2]) for found in matches if int(found[1]) in names]
    # A comment such as `c 20 variables in all` only happens to start with a number.
    most_are_named = len(dict(given)) > variables / 2
    if most_are_named or not any(" " in name for _, name in given):
        names |= given
    numbers: dict[str, int] = {}
    for number, name in names.items():
        if name in numbers:
            raise PerfkbError(
                f"the variables {numbers[name]} and {number} are both called '{name}'"
            )
        numbers[name] = number
    return names


def _clauses(lines: list[str], variables: int) -> list[list[int]]:
    clauses: list[list[int]] = [[]]
    for number, line in enumerate(lines, 1):
        if line == "%":
            break
        if line.startswith("c") or _HEADER.fullmatch(line):
            continue
        for word in line.split():
            if not _LITERAL.fullmatch(word) or abs(int(word)) > variables:
                raise PerfkbError(
                    f"expected a literal from -{variables} to {variables}, not '{word[:_QUOTED]}'",
                    place=f"line {number}",
                )
            if int(word):
                clauses[-1].append(int(word))
            else:
                clauses.append([])
    return clauses if clauses[-1] else clauses[:-1]
