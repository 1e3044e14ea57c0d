"""A point that the data leaves open, with the ways to settle it."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError
from perfkb.options import flags_of, options_of
from perfkb.readers.options import ImportOptions

MOST_OFFERS = 4
Options = Mapping[str, Any]
"""Keyword arguments of `import_`."""


class Choice(NamedTuple):
    """One way to settle a point.

    Its `cost` is the logarithm of the odds against it, beside the likeliest. One that is `always`
    offered is so even where likelier ones fill the list.
    """

    meaning: str
    options: Options
    cost: float = 1
    always: bool = False


class Doubt(PerfkbError):
    """A point that is open, with its `choices`, likeliest first.

    An import tries each, and offers those that lead to the end.
    """

    def __init__(self, message: str, choices: Sequence[Choice], place: str = "") -> None:
        ways = [shlex.join(flags_of(ImportOptions, choice.options)) for choice in choices]
        super().__init__(message, place=place, hint=f"Say {', or '.join(ways)}." if choices else "")
        self.choices = choices


def as_role(columns: Sequence[str], role: str, meaning: str, cost: float = 1) -> Choice:
    return Choice(meaning, {"columns": dict.fromkeys(columns, role)}, cost)


def merged(options: Options, further: Options) -> dict[str, Any]:
    """Join two sets of options. Repeatable flags add up, and of the others the later holds."""
    both = {**options, **further}
    for key in options.keys() & further.keys():
        if isinstance(further[key], Mapping):
            both[key] = {**(options[key] or {}), **further[key]}
        elif options_of(ImportOptions)[key].kind is list:
            both[key] = tuple(dict.fromkeys([*options[key], *further[key]]))
    return both
