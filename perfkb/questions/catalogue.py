"""Every question: the files in `queries/`, and those that the user has added."""

from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.documents import check_keys, check_name, read_toml
from perfkb.questions.performances import READS
from perfkb.store.dependents import question_header
from perfkb.store.store import Store

SQL_KINDS = ("algorithm", "instance", "number", "text")
"""A Python question may also take these kinds: algorithms, attribute, model, models, word, words,
value, expression, expressions, requirement and figure.
"""
VIEWS = ("runs", "instances", "algorithms", "ordered", "quantified", "ranking", "best")
VALUES = ("cutoff", "measured_cutoff", "repeated", "narrowed")
_KEYS: dict[str, type] = {
    "name": str,
    "description": str,
    "example": str,
    "parameters": dict,
    "reads": str,
    "gaps": bool,
    "grouped": bool,
    "omit": dict,
    "sorted_by": object,
    "units": dict,
    "options": bool,
}


class Parameter(NamedTuple):
    """`mark` is `?` if it is optional, `...` for the other arguments, `=...` for the keywords.

    With `*`, it takes all arguments, whether they have a name or not.
    """

    name: str
    kind: str
    mark: str


class Question(NamedTuple):
    """Its `text` is SQL, unless it has a `function`: `module:name` in this package.

    A column in `omit` is left out while every row has the value given there. Rows tie if equal in
    `sorted_by`. A `grouped` query answers for all the groups of `by` at once, and says in the
    column `group_id` whose row it is. `units` says which columns hold a `score` or a `q`. With
    `options`, the data of a row includes those of its algorithm.
    """

    name: str
    description: str
    parameters: tuple[Parameter, ...]
    example: str
    reads: str
    gaps: bool
    grouped: bool
    omit: Mapping[str, Any]
    sorted_by: tuple[str, ...]
    units: Mapping[str, str]
    options: bool
    text: str
    function: str | None

    @property
    def signature(self) -> str:
        shown = {"": "{}", "?": "[{}]", "...": "{}...", "*": "{}...", "=...": "NAME = VALUE, ..."}
        listed = ", ".join(
            shown[parameter.mark].format(parameter.name) for parameter in self.parameters
        )
        return f"{self.name}({listed})" if listed else self.name


@lru_cache(64)
def parse_question(text: str) -> Question:
    """A named query: a header of TOML in `--` comments, then one SELECT."""
    header = question_header(text)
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
    stated = header.get("parameters", {})
    sorted_by = header.get("sorted_by", "rank")
    return Question(
        header["name"],
        header.get("description", ""),
        tuple(_parameter(name, str(kind)) for name, kind in stated.items()),
        header.get("example", ""),
        header.get("reads", "quantifications"),
        header.get("gaps", False),
        header.get("grouped", False),
        header.get("omit", {}),
        tuple(map(str, sorted_by)) if isinstance(sorted_by, list) else (str(sorted_by),),
        header.get("units", {}),
        header.get("options", False),
        text,
        header.get("function"),
    )


def _parameter(name: str, marked_kind: str) -> Parameter:
    kind = marked_kind.rstrip("?.=*")
    return Parameter(name, kind, marked_kind.removeprefix(kind))


class Catalogue:
    """A stored question never hides a built-in one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.built_in = _built_in_files()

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
            return parse_question(self.stored[name])
        return built_in_question(name)


@cache
def _built_in_files() -> dict[str, Traversable]:
    return {
        file.name.partition(".")[0]: file
        for file in files("perfkb.queries").iterdir()
        if file.name.endswith((".sql", ".toml"))
    }


@cache
def built_in_question(name: str) -> Question:
    file = _built_in_files()[name]
    text = file.read_text("utf-8")
    return parse_question(text) if file.name.endswith(".sql") else _question(read_toml(text), text)
