"""Options that are declared once, as the annotated fields of a frozen dataclass.

A field's name is the library's keyword, and its type and its `Flag` give the command line's flag.
"""

import dataclasses
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from perfkb.errors import unknown
from perfkb.names import spell_number

File = str | os.PathLike[str]
Record = TypeVar("Record")


class Flag(NamedTuple):
    """How an option appears on the command line.

    The `metavar` is by default a Literal's words, and `names` by default the keyword with dashes.
    A reading plan remembers the options that are `in_plan`.
    """

    help: str
    metavar: str = ""
    names: str = ""
    in_plan: bool = False


class Option(NamedTuple):
    """A field with a `Flag`.

    `kind` is bool, int, float or str for one value, and list or dict for a repeatable flag.
    `words` are those of its Literal.
    """

    keyword: str
    flag: Flag
    kind: type
    words: tuple[str, ...]
    default: object

    @property
    def names(self) -> list[str]:
        return self.flag.names.split() or ["--" + self.keyword.replace("_", "-")]

    @property
    def metavar(self) -> str:
        return self.flag.metavar or "|".join(self.words)


@cache
def options_of(record: type) -> Mapping[str, Option]:
    """Return the record's options by keyword, in the order of their declaration."""
    options = {}
    for field in dataclasses.fields(record):
        if get_origin(field.type) is Annotated:
            annotation, flag = get_args(field.type)
            options[field.name] = Option(field.name, flag, *_kind_of(annotation), field.default)
    return options


def _kind_of(annotation: object) -> tuple[type, tuple[str, ...]]:
    is_union = get_origin(annotation) in (Union, UnionType)
    members = get_args(annotation) if is_union else (annotation,)
    types = {get_origin(member) or member for member in members} - {NoneType}
    literals = [member for member in members if get_origin(member) is Literal]
    words = tuple(word for literal in literals for word in get_args(literal))
    if Mapping in types:
        return dict, words
    if types & {Sequence, Iterable}:
        return list, words
    return next((kind for kind in (str, bool, float, int) if kind in types), str), words


def normalised(options: Record) -> Record:
    """Return the options with a tuple or a dict for each repeatable one. Refuse unknown words."""
    changes: dict[str, Any] = {}
    record: type = type(options)
    for keyword, option in options_of(record).items():
        value = getattr(options, keyword)
        check_word(option, value)
        if option.kind is dict:
            changes[keyword] = dict(value or {})
        elif option.kind is list:
            changes[keyword] = several(value)
    return dataclasses.replace(options, **changes)  # type: ignore[type-var]


def several(value: object) -> tuple[Any, ...]:
    """A text and a DataFrame can be iterated over, but each is one value."""
    if isinstance(value, Iterable) and not isinstance(value, str) and not hasattr(value, "columns"):
        return tuple(value)
    return () if value is None else (value,)


def check_word(option: Option, value: object) -> None:
    is_number = option.kind in (int, float) and not isinstance(value, str)
    if option.words and value is not None and not is_number:
        require_known(f"value of {option.names[0]}", value, option.words)


def require_known(what: str, value: object, known: Collection[str]) -> None:
    if value not in known:
        raise unknown(what, str(value), (word for word in known if len(word) > 1))


def flags_of(record: type, values: Mapping[str, object]) -> list[str]:
    """Return the words that give these values, by their keywords, on the command line."""
    options = options_of(record)
    words = []
    for keyword, given in values.items():
        flag = options[keyword].names[0]
        if isinstance(given, bool):
            words += [flag] if given else []
            continue
        if isinstance(given, Mapping):
            given = [f"{name}={meaning}" for name, meaning in given.items()]
        for value in several(given):
            words += [flag, spell_number(value) if isinstance(value, float) else str(value)]
    return words
