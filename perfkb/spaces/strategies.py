"""The names of binary strategies and numeric designs, as users write them."""

import re
from typing import NamedTuple

from perfkb.errors import PerfkbError, nearest_name
from perfkb.spaces import plackett_burman

STRATEGIES = (
    "option-wise",
    "negative-option-wise",
    "pair-wise",
    "t-wise:T",
    "random:N",
    "distance:N",
    "all",
)
DESIGNS = (
    "plackett-burman",
    "plackett-burman:RUNS,LEVELS",
    "random:N",
    "central-composite",
    "box-behnken",
    "one-factor",
    "one-factor:LEVELS",
    "d-optimal:N",
    "all",
)
_POSITIVE = re.compile("[1-9][0-9]{0,17}")


class Strategy(NamedTuple):
    name: str
    numbers: tuple[int, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}:{','.join(map(str, self.numbers))}" if self.numbers else self.name


def parse_strategy(text: str) -> Strategy:
    return _parse(text, STRATEGIES, "binary strategy")


def parse_design(text: str) -> Strategy:
    design = _parse(text, DESIGNS, "numeric design")
    if design.name == "plackett-burman" and design.numbers:
        plackett_burman.check(*design.numbers)
    if design == ("one-factor", (1,)):
        raise PerfkbError("one-factor needs at least 2 levels")
    return design


def _parse(text: str, known: tuple[str, ...], kind: str) -> Strategy:
    name, colon, rest = text.strip().lower().partition(":")
    forms = [form for form in known if form.partition(":")[0] == name]
    if not forms:
        near = nearest_name(name, known)
        hint = f"Did you mean '{near}'?" if near else f"Known: {', '.join(known)}."
        raise PerfkbError(f"unknown {kind} '{text}'", hint=hint)
    words = [word.strip() for word in rest.split(",")] if colon else []
    fits = any(len(words) == form.count(":") + form.count(",") for form in forms)
    if not fits or not all(map(_POSITIVE.fullmatch, words)):
        numbers = ", with whole numbers from 1" if ":" in forms[-1] else ""
        hint = f"Write {' or '.join(forms)}{numbers}."
        raise PerfkbError(f"cannot read the {kind} '{text}'", hint=hint)
    return Strategy(name, tuple(map(int, words)))
