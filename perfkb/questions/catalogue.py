"""Every question: the files in `queries/`, and those that the user has added."""

import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.documents import check_keys, check_name, read_toml
from perfkb.questions.performances import READS
from perfkb.store.selects import check_select
from perfkb.store.store import Store

SQL_KINDS = ("algorithm", "instance", "number", "text")
"""A Python question may also take: algorithms, attribute, model, word, words, value, expression, expressions."""
VIEWS = ("runs", "instances", "algorithms", "ordered", "quantified", "ranking", "best")
VALUES = ("cutoff", "measured_cutoff", "repeated", "narrowed")
_KEYS: dict[str, type] = {
    "name": str,
    "description": str,
    "example": str,
    "parameters": dict,
    "reads": str,
    "gaps": bool,
    "omit": dict,
    "sorted_by": str,
}


class Parameter(NamedTuple):
    """`mark` is `?` for an optional one, `...` for the remaining arguments, `=...` for the remaining keywords."""

    name: str
    kind: str
    mark: str


class Question(NamedTuple):
    """Its `text` is SQL, unless it has a `function`: `module:name` in this package.

    A column in `omit` is left out while every row has the value given there. Rows tie if equal in `sorted_by`.
    """

    name: str
    description: str
    parameters: tuple[Parameter, ...]
    example: str
    reads: str
    gaps: bool
    omit: Mapping[str, Any]
    sorted_by: str
    text: str
    function: str | None

    @property
    def signature(self) -> str:
        shown = {"": "{}", "?": "[{}]", "...": "{}...", "=...": "NAME = VALUE, ..."}
        listed = ", ".join(shown[parameter.mark].format(parameter.name) for parameter in self.parameters)
        return f"{self.name}({listed})" if listed else self.name


@lru_cache(64)
def parse_question(text: str) -> Question:
    """A named query: a header of TOML in `--` comments, then one SELECT."""
    lines = re.findall(r"^--(.*)", re.split(r"^(?![ \t]*(?:--|\r?$))", text, maxsplit=1, flags=re.M)[0], re.M)
    header = read_toml("\n".join(line.rstrip("\r") for line in lines))
    check_keys(header, _KEYS, ("name",))
    question = _question(header, text)
    check_name("question", question.name)
    if question.reads not in READS:
        raise unknown("value of 'reads'", question.reads, READS)
    for name, kind, mark in question.parameters:
        check_name("parameter", name)
        if kind not in SQL_KINDS or mark not in ("", "?"):
            raise unknown("kind of parameter", kind + mark, SQL_KINDS)
        if name.lower() in (*VIEWS, *VALUES):
            raise PerfkbError(f"'{name}' cannot name a parameter: every question has it already")
    return question


def _question(header: Mapping[str, Any], text: str) -> Question:
    kinds = {name: str(kind) for name, kind in header.get("parameters", {}).items()}
    return Question(
        header["name"],
        header.get("description", ""),
        tuple(Parameter(name, kind.rstrip("?.="), kind[len(kind.rstrip("?.=")) :]) for name, kind in kinds.items()),
        header.get("example", ""),
        header.get("reads", "quantifications"),
        header.get("gaps", False),
        header.get("omit", {}),
        header.get("sorted_by", "rank"),
        text,
        header.get("function"),
    )


class Catalogue:
    """A stored question never hides a built-in one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        found = (file for file in files("perfkb.queries").iterdir() if file.name.endswith((".sql", ".toml")))
        self.built_in = {file.name.partition(".")[0]: file for file in found}

    @cached_property
    def stored(self) -> dict[str, str]:
        return self._store.definitions("question")

    def names(self) -> list[str]:
        return sorted({*self.built_in, *self.stored}, key=str.lower)

    def __contains__(self, name: str) -> bool:
        return name in self.built_in or name in self.stored

    def __getitem__(self, name: str) -> Question:
        if name not in self:
            raise unknown("question", name, self.names())
        if name not in self.built_in:
            check_select(self._store.workspace, self.stored[name])
            return parse_question(self.stored[name])
        text = self.built_in[name].read_text("utf-8")
        return parse_question(text) if self.built_in[name].name.endswith(".sql") else _question(read_toml(text), text)
