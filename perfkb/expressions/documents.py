"""TOML documents that hold expressions: criteria, headers of questions, spaces."""

import re
import tomllib
from collections.abc import Mapping
from typing import Any

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.parser import check_text, parse_expression
from perfkb.expressions.tree import Node
from perfkb.names import spell_name

_MAX_DOTS = 1000
_KINDS = {str: "text in quotes", bool: "true or false", dict: "a table", list: "a list"}


def read_toml(text: str) -> dict[str, Any]:
    check_text(text)
    # A dotted key costs tomllib the square of its length.
    if any(part.count(".") > _MAX_DOTS for part in re.split(r"[\n,=]", text)):
        raise PerfkbError("this TOML is nested too deeply")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise PerfkbError(f"this is not valid TOML: {error}") from None
    except ValueError:
        raise PerfkbError("this TOML has a number with too many digits") from None
    except RecursionError:
        raise PerfkbError("this TOML is nested too deeply") from None


def check_keys(table: object, types: Mapping[str, type], required: tuple[str, ...] = ()) -> None:
    """Refuses unknown keys, missing keys and values of the wrong type. `object` admits any."""
    if not isinstance(table, dict):
        raise PerfkbError(f"expected a table with the keys {', '.join(types)}")
    for key, value in table.items():
        if key not in types:
            raise unknown("key", key, types)
        if not isinstance(value, types[key]):
            raise PerfkbError(f"'{key}' must be {_KINDS[types[key]]}")
    for key in required:
        if key not in table:
            raise PerfkbError(f"the key '{key}' is missing")


def check_name(kind: str, name: str) -> None:
    """Refuses a name that could not be written bare in a query."""
    if spell_name(name) != name:
        hint = "Use letters, digits and underscores, and start with a letter."
        raise PerfkbError(f"'{name}' cannot name a {kind}", hint=hint)


def expression_at(table: Mapping[str, Any], key: str) -> Node | None:
    try:
        return parse_expression(str(table[key])) if key in table else None
    except PerfkbError as error:
        raise error.at(place=f"in '{key}'") from None
