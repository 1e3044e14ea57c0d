"""Every question: the files in `queries/`, and those that the user has added."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.documents import check_keys, check_name, read_toml
from perfkb.expressions.scripts import definitions_in
from perfkb.questions.declared_columns import COLUMN_KEYS, DeclaredColumns, declared_columns
from perfkb.questions.performances import READS
from perfkb.store.dependents import is_sql, question_header
from perfkb.store.store import Store

SQL_KINDS = ("algorithm", "instance", "number", "text")
"""A Python question may also take these kinds: algorithms, attribute, attributes, criterion, model,
models, numbers, word, words, value, expression, expressions, requirement and figure.
"""
VIEWS = ("runs", "instances", "algorithms", "ordered", "quantified", "ranking", "best")
VALUES = ("cutoff", "measured_cutoff", "repeated", "narrowed")
HIDDEN_BY_PARAMETERS = ("linear", "top")
"""Further `$values`, whose names a parameter may take."""
_OF_BARS = ("label", "value", "inner", "title", "axis", "note")
_KEYS: dict[str, type] = {
    "name": str,
    "description": str,
    "example": str,
    "parameters": dict,
    "reads": str,
    "gaps": bool,
    "grouped": bool,
    "checks_ranks": bool,
    "omit": dict,
    "sorted_by": object,
    "options": bool,
    "charts": list,
    "bars": dict,
    **COLUMN_KEYS,
}


class Parameter(NamedTuple):
    """A question's parameter.

    `mark` is `?` if it is optional, `...` for the other arguments, `=...` for the keywords.

    With `*`, it takes all arguments, whether they have a name or not.
    """

    name: str
    kind: str
    mark: str


class Question(NamedTuple):
    """A question of the catalogue.

    Its `text` is SQL or a script, unless it has a `function`: `module:name` in this package.

    docs/sql.md has the keys of its header. A function that says what it `reads` is called with each
    `Stack` of groups, and may read `only_named` algorithms. One that is `grouped` takes the
    selection and the arguments of all groups. Any other is called with each group's selection.
    Unless it `reads_runs`, it takes no clause on runs but `from`.
    """

    name: str
    description: str
    parameters: tuple[Parameter, ...]
    text: str
    example: str = ""
    reads: str | None = None
    gaps: bool = False
    grouped: bool = False
    checks_ranks: bool = False
    only_named: bool = False
    reads_runs: bool = True
    omit: Mapping[str, Any] = {}
    sorted_by: tuple[str, ...] = ()
    columns: DeclaredColumns = DeclaredColumns()
    options: bool = False
    charts: Sequence[str] = ()
    bars: Mapping[str, Any] = {}
    function: str | None = None
    is_built_in: bool = False

    @property
    def signature(self) -> str:
        return signature(self.name, self.parameters)


def signature(name: str, parameters: Sequence[Parameter]) -> str:
    shown = {"": "{}", "?": "[{}]", "...": "{}...", "*": "{}...", "=...": "NAME = VALUE, ..."}
    listed = ", ".join(shown[parameter.mark].format(parameter.name) for parameter in parameters)
    return f"{name}({listed})" if listed else name


@lru_cache(64)
def parse_question(text: str) -> Question:
    """A question in SQL: a header of TOML in `--` comments, then one SELECT."""
    header = question_header(text)
    check_keys(header, _KEYS, ("name",))
    question = _question(header, text)
    check_name("question", question.name)
    if question.reads not in READS:
        raise unknown("value of 'reads'", str(question.reads), READS)
    check_keys(dict(question.bars), dict.fromkeys(_OF_BARS, str))
    if question.bars and not question.bars.keys() >= {"label", "value"}:
        raise PerfkbError("'bars' needs a 'label' and a 'value'")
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
    fields = {key: value for key, value in header.items() if key not in COLUMN_KEYS}
    if "function" not in fields:
        fields.setdefault("reads", "quantifications")
    fields.setdefault("description", "")
    fields["parameters"] = tuple(_parameter(name, str(kind)) for name, kind in stated.items())
    fields["sorted_by"] = tuple(map(str, sorted_by if isinstance(sorted_by, list) else [sorted_by]))
    return Question(**fields, text=text, columns=declared_columns(header))


def _of_script(name: str, script: str) -> Question:
    """Return the question that a script's last statement defines, with its comment as help."""
    try:
        definition = definitions_in(script)[name]
    except KeyError:
        raise PerfkbError(f"the stored question {name} is damaged") from None
    parameters = tuple(
        Parameter(parameter, "expression", "") for parameter in definition.parameters
    )
    return Question(name, definition.comment, parameters, script)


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
        if name in self.built_in:
            return built_in_question(name)
        script = self.script_of(name)
        return parse_question(self.stored[name]) if script is None else _of_script(name, script)

    def script_of(self, name: str) -> str | None:
        """The text of a stored question that is written in the language."""
        text = None if name in self.built_in else self.stored.get(name)
        return None if text is None or is_sql(text) else text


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
    in_sql = file.name.endswith(".sql")
    question = parse_question(text) if in_sql else _question(read_toml(text), text)
    return question._replace(is_built_in=True)
