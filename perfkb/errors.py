"""The one error that perfkb raises for input that it refuses."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
"""What reading a stored JSON document raises if it has another shape than perfkb gave it."""
_LONGEST_COMPARED = 200
_MOST_LISTED = 100
"""Enough for all questions, criteria, solvers or families. Only instances come in thousands."""


class Span(NamedTuple):
    """A stretch of a text that the user wrote."""

    source: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.rfind("\n", 0, self.start)

    def excerpt(self, width: int = 72) -> str:
        """The part of the line around the span, with carets under it."""
        line = self.source.split("\n")[self.line - 1].replace("\t", " ")
        first = max(0, min(self.column - 1 - width // 2, len(line) - width))
        shown = line[first : first + width]
        offset = self.column - 1 - first
        carets = max(1, min(self.end - self.start, len(shown) - offset))
        return f"{shown}\n{' ' * offset}{'^' * carets}"


class PerfkbError(Exception):
    """The input was refused, and nothing was changed.

    `place` names a file or a part of one, `span` a stretch of a query or formula, and `hint` the
    way on.
    """

    def __init__(
        self, message: str, *, span: Span | None = None, place: str = "", hint: str = ""
    ) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.place = place
        self.hint = hint

    def __str__(self) -> str:
        position = f"line {self.span.line}, column {self.span.column}" if self.span else ""
        where = ", ".join(part for part in (self.place, position) if part)
        lines = [f"{where}: {self.message}" if where else self.message]
        if self.span:
            lines += [f"  {line}" for line in self.span.excerpt().split("\n")]
        return "\n".join([*lines, self.hint] if self.hint else lines)

    def at(self, span: Span | None = None, place: str = "") -> "PerfkbError":
        """Add the position, unless the error has one already, and return the error."""
        self.span = self.span or span
        self.place = self.place or place
        return self


class Offer(NamedTuple):
    """One reading of an import's files: what it means, and how to ask for it.

    `arguments` follow `perfkb import`, and `options` are the keyword arguments of `import_` that
    differ.
    """

    meaning: str
    arguments: Sequence[str]
    options: dict[str, Any]


class Unclear(PerfkbError):
    """The data leaves points open, and each of the `offers` settles them all.

    `can_repeat` is false where the data came from a pipe, which cannot be read again.
    """

    def __init__(
        self, message: str, offers: Sequence[Offer], place: str = "", can_repeat: bool = True
    ) -> None:
        super().__init__(message, place=place)
        self.offers = offers
        self.can_repeat = can_repeat
        self.further_flags: Sequence[str] = ()

    def __str__(self) -> str:
        lines = [super().__str__()]
        for number, offer in enumerate(self.offers, 1):
            lines += ["", f"{number}. {offer.meaning}"]
            if offer.arguments:
                lines.append(f"perfkb import {shlex.join([*offer.arguments, *self.further_flags])}")
            else:
                lines.append(
                    ", ".join(f"{name}={value!r}" for name, value in offer.options.items())
                )
        return "\n".join(lines)


def unknown(kind: str, name: str, known: Iterable[str], span: Span | None = None) -> PerfkbError:
    """The error for a name that does not exist, with the nearest one that does."""
    return PerfkbError(f"unknown {kind} '{name}'", span=span, hint=suggestion(name, known))


@contextmanager
def at_place(place: str) -> Iterator[None]:
    """Give this place to an error that is raised inside without one."""
    try:
        yield
    except PerfkbError as error:
        raise error.at(place=place) from None


def nearest_name(name: str, known: Iterable[str]) -> str | None:
    """The shortest known name that begins with this one, else the most similar, ignoring case."""
    import difflib

    names = {candidate.lower(): candidate for candidate in known}
    sought = name.lower()[:_LONGEST_COMPARED]
    longer = [candidate for candidate in names if sought and candidate.startswith(sought)]
    near = sorted(longer, key=len) or difflib.get_close_matches(sought, names, n=1)
    return names[near[0]] if near else None


def suggestion(name: str, known: Iterable[str]) -> str:
    """A hint with the nearest known name, or else with the known ones."""
    names = {candidate.lower(): candidate for candidate in known}.values()
    near = nearest_name(name, names)
    if near is not None:
        return f"Did you mean '{near}'?"
    listed = some(names, _MOST_LISTED) if len(names) <= _MOST_LISTED else some(names)
    return f"Known: {listed}." if names else ""


def some(items: Iterable[object], most: int = 3) -> str:
    """The first few items, and how many more there are."""
    texts = [str(item) for item in items]
    shown = ", ".join(texts[:most])
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports of an optional extra: a missing one names its install command."""
    try:
        yield
    except ImportError as error:
        missing = error.name or "a part of it"
        message = f"{purpose} needs the extra '{extra}', but {missing} is not installed"
        hint = (
            f'Run pip install ".[{extra}]" in a clone of perfkb, '
            f'or pip install "perfkb[{extra}] @ git+URL" with its address.'
        )
        raise PerfkbError(message, hint=hint) from None
