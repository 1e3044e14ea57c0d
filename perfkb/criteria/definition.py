"""A criterion as its TOML file defines it, and as a `using` clause applies it."""

from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.documents import check_keys, check_name, expression_at, read_toml
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.tree import Call, Name, Node, names, substitute, word

REPETITIONS = ("median", "mean", "best", "worst")
CUTOFFS = {"cutoff", "measured_cutoff"}
MAX_CLASSES = 50
MAX_ALIASES = 8
_KEYS: dict[str, type] = {
    "name": str,
    "description": str,
    "parameters": dict,
    "score": str,
    "repetitions": str,
    "class": list,
    "is": str,
}
_CLASS_KEYS: dict[str, type] = {
    "name": str,
    "solved": bool,
    "when": str,
    "value": str,
    "better": str,
    "quantify": object,
}


class PerformanceClass(NamedTuple):
    """`sign` is 1 where higher values are better, -1 where lower ones are, and 0 without values."""

    name: str
    solved: bool
    when: Node | None
    value: Node | None
    sign: int
    quantify: Node | None


class Criterion(NamedTuple):
    """A parameter without a default maps to None. An `alias` is a call of another criterion."""

    name: str
    description: str
    parameters: Mapping[str, Node | None]
    classes: tuple[PerformanceClass, ...]
    score: Node
    repetitions: str
    alias: Node | None

    @property
    def heeds_cutoff(self) -> bool:
        return any(c.when and "cutoff" in names(c.when) for c in self.classes)

    @property
    def measure(self) -> str:
        """What the best class orders its runs by."""
        value = self.classes[0].value
        return "" if value is None else word(value) or value.span.text


@cache
def built_in() -> dict[str, str]:
    """The text of each built-in criterion, by name."""
    texts = {
        file.name.removesuffix(".toml"): file.read_text("utf-8")
        for file in files("perfkb.schemas.criteria").iterdir()
        if file.name.endswith(".toml")
    }
    return dict(sorted(texts.items()))


@lru_cache(64)
def parse_criterion(text: str) -> Criterion:
    document = read_toml(text)
    check_keys(document, _KEYS, ("name",) if "is" in document else ("name", "class"))
    check_name("criterion", document["name"])
    if "is" in document and (extra := document.keys() - {"name", "description", "is"}):
        raise PerfkbError(f"a criterion that 'is' another cannot have '{min(extra)}'")
    tables = document.get("class", [])
    if "class" in document and not 1 <= len(tables) <= MAX_CLASSES:
        raise PerfkbError(f"a criterion has 1 to {MAX_CLASSES} classes")
    classes = tuple(
        _parse_class(table, number, len(tables)) for number, table in enumerate(tables, 1)
    )
    if len({c.name for c in classes}) < len(classes):
        raise PerfkbError("two classes have the same name")
    defaults = document.get("parameters", {})
    if reserved := defaults.keys() & {*CUTOFFS, "value", "q", "status", "repetitions"}:
        raise PerfkbError(f"'{min(reserved)}' cannot name a parameter")
    parameters = {
        name: None if default == "" else expression_at(defaults, name)
        for name, default in defaults.items()
    }
    return Criterion(
        name=document["name"],
        description=document.get("description", ""),
        parameters=parameters,
        classes=classes,
        score=expression_at(document, "score") or parse_expression("q"),
        repetitions=_repetitions(document.get("repetitions", "median")),
        alias=expression_at(document, "is"),
    )


def _parse_class(table: Any, number: int, count: int) -> PerformanceClass:
    try:
        check_keys(table, _CLASS_KEYS, ("name",))
        is_last = number == count
        if ("when" in table) == is_last:
            raise PerfkbError(
                "every class but the last has a 'when'; the last takes all other runs"
            )
        directions = ("lower", "higher") if "value" in table else (None,)
        if table.get("better") not in directions:
            raise PerfkbError('\'value\' goes with better = "lower" or better = "higher"')
        when, value, quantify = (expression_at(table, key) for key in ("when", "value", "quantify"))
        if quantify and not value and "value" in names(quantify):
            raise PerfkbError("'quantify' uses the value, but the class has none")
    except PerfkbError as error:
        error.place = f"class {number} {error.place}".strip()
        raise
    sign = {"lower": -1, "higher": 1, None: 0}[table.get("better")]
    return PerformanceClass(table["name"], table.get("solved", False), when, value, sign, quantify)


def _repetitions(rule: str) -> str:
    if rule not in REPETITIONS:
        raise unknown("rule for repetitions", rule, REPETITIONS)
    return rule


def apply(using: Node, texts: Mapping[str, str], aliases: int = 0) -> Criterion:
    """The criterion among the `texts` that a clause such as `par(2)` names, with its arguments."""
    if isinstance(using, Call):
        call = using
    else:
        call = Call(word(using) or using.span.text, (), {}, using.span)
    if call.name not in texts:
        raise unknown("criterion", call.name, texts, using.span)
    criterion = parse_criterion(texts[call.name])
    keywords = dict(call.keywords)
    rule = keywords.pop("repetitions", None)
    values = _arguments(criterion, call, keywords)
    if criterion.alias:
        if aliases == MAX_ALIASES:
            raise PerfkbError(
                f"'{call.name}' stands for itself, "
                f"or for a chain of more than {MAX_ALIASES} criteria"
            )
        criterion = apply(criterion.alias, texts, aliases + 1)

    def filled(node: Node | None) -> Node | None:
        return node and substitute(node, values)

    return criterion._replace(
        name=" ".join(using.span.text.split()),
        parameters={},
        classes=tuple(
            c._replace(when=filled(c.when), value=filled(c.value), quantify=filled(c.quantify))
            for c in criterion.classes
        ),
        score=substitute(criterion.score, values),
        repetitions=_repetitions(word(rule) or rule.span.text) if rule else criterion.repetitions,
    )


def _arguments(criterion: Criterion, call: Call, keywords: Mapping[str, Node]) -> dict[str, Node]:
    signature = f"{criterion.name}({', '.join(criterion.parameters)})"
    if len(call.arguments) > len(criterion.parameters):
        raise PerfkbError(f"too many arguments for {signature}", span=call.span)
    given = dict(zip(criterion.parameters, call.arguments, strict=False))
    for name, node in keywords.items():
        if name not in criterion.parameters:
            known = [*criterion.parameters, "repetitions"]
            raise unknown(f"parameter of {criterion.name}", name, known, node.span)
        if name in given:
            raise PerfkbError(f"'{name}' is given twice", span=node.span)
        given[name] = node
    values = {}
    for name, default in criterion.parameters.items():
        value = given.get(name, default)
        if value is None:
            raise PerfkbError(f"{signature} needs its '{name}'", span=call.span)
        # minimize('cpu time') can only mean the column.
        quoted = default is None and value.span.text.startswith("'")
        values[name] = Name(word(value) or "", value.span) if quoted else value
    return values
