"""A criterion as its TOML file defines it, and as a `using` clause applies it."""

from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from perfkb.criteria.measures import SIGNS, counts, direction
from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.documents import check_keys, check_name, expression_at, read_toml
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.tree import (
    Call,
    Literal,
    Name,
    Node,
    names,
    rewritten,
    substitute,
    word,
)

REPETITIONS = ("median", "mean", "best", "worst")
CUTOFFS = {"cutoff", "measured_cutoff", "trace_cutoff"}
MAX_CLASSES = 50
MAX_ALIASES = 8
_AS_MEASURED = "as measured"
_SIGNS: dict[str | None, int] = {"lower": -1, "higher": 1, _AS_MEASURED: 0, None: 0}
_KEYS: dict[str, type] = {
    "name": str,
    "description": str,
    "parameters": dict,
    "score": str,
    "repetitions": str,
    "ties": bool,
    "hit": str,
    "whole_seconds": bool,
    "class": list,
    "is": str,
}
_CLASS_KEYS: dict[str, type] = {
    "name": str,
    "solved": bool,
    "when": str,
    "value": str,
    "called": str,
    "better": str,
    "quantify": object,
}


class PerformanceClass(NamedTuple):
    """One way in which a run can end, such as solved or TIMEOUT.

    `sign` is 1 where higher values are better, -1 where lower ones are, and 0 without values.

    Values that are better "as measured" have their sign only once the criterion is applied.
    """

    name: str
    solved: bool
    when: Node | None
    value: Node | None
    sign: int
    quantify: Node | None
    called: str


class Criterion(NamedTuple):
    """A parameter without a default maps to None. An `alias` is a call of another criterion.

    With `ties`, different performances may have the same quantification. With `whole_seconds`,
    `borda` cuts times to those before it shares a point. `rank` counts the scores that are a `hit`.
    """

    name: str
    description: str
    parameters: Mapping[str, Node | None]
    classes: tuple[PerformanceClass, ...]
    score: Node
    repetitions: str
    alias: Node | None
    ties: bool
    whole_seconds: bool
    hit: Node | None

    @property
    def heeds_cutoff(self) -> bool:
        return any(c.when and "cutoff" in names(c.when) for c in self.classes)

    def reads(self, column: str) -> bool:
        return any(c.value and column in names(c.value) for c in self.classes)

    @property
    def measure(self) -> str:
        """What the best class orders its runs by."""
        best = self.classes[0]
        if best.value is None:
            return ""
        return best.called or word(best.value) or best.value.span.text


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
        ties=document.get("ties", False),
        whole_seconds=document.get("whole_seconds", False),
        hit=expression_at(document, "hit"),
    )


def _parse_class(table: Any, number: int, count: int) -> PerformanceClass:
    try:
        check_keys(table, _CLASS_KEYS, ("name",))
        is_last = number == count
        if ("when" in table) == is_last:
            raise PerfkbError(
                "every class but the last has a 'when'; the last takes all other runs"
            )
        directions = ("lower", "higher", _AS_MEASURED) if "value" in table else (None,)
        if table.get("better") not in directions:
            raise PerfkbError('\'value\' goes with better = "lower" or better = "higher"')
        when, value, quantify = (expression_at(table, key) for key in ("when", "value", "quantify"))
        if quantify and not value and "value" in names(quantify):
            raise PerfkbError("'quantify' uses the value, but the class has none")
    except PerfkbError as error:
        error.place = f"class {number} {error.place}".strip()
        raise
    solved, sign = table.get("solved", False), _SIGNS[table.get("better")]
    called = table.get("called", "")
    return PerformanceClass(table["name"], solved, when, value, sign, quantify, called)


def _repetitions(rule: str) -> str:
    if rule not in REPETITIONS:
        raise unknown("rule for repetitions", rule, REPETITIONS)
    return rule


def apply(
    using: Node, texts: Mapping[str, str], signs: Mapping[str, int] | None = None, aliases: int = 0
) -> Criterion:
    """The criterion among the `texts` that a clause such as `par(2)` names, with its arguments.

    `signs` has the directions of a dataset's measures. Without a dataset the criterion judges no
    run and can only be checked, for which lower values are taken to be better.
    """
    if isinstance(using, Call):
        call = using
    else:
        call = Call(word(using) or using.span.text, (), {}, using.span)
    if call.name not in texts:
        raise unknown("criterion", call.name, texts, using.span)
    criterion = parse_criterion(texts[call.name])
    keywords = dict(call.keywords)
    rule = keywords.pop("repetitions", None)
    better = None if "better" in criterion.parameters else keywords.pop("better", None)
    values = _arguments(criterion, call, keywords)
    if criterion.alias:
        if aliases == MAX_ALIASES:
            raise PerfkbError(
                f"'{call.name}' stands for itself, "
                f"or for a chain of more than {MAX_ALIASES} criteria"
            )
        alias = criterion.alias
        if better and isinstance(alias, Call):
            alias = alias._replace(keywords={**alias.keywords, "better": better})
        criterion = apply(alias, texts, signs, aliases + 1)
    else:
        criterion = _filled(criterion, values, signs, better)
    return criterion._replace(
        name=" ".join(using.span.text.split()),
        repetitions=_repetitions(word(rule) or rule.span.text) if rule else criterion.repetitions,
    )


def _filled(
    criterion: Criterion,
    values: Mapping[str, Node],
    signs: Mapping[str, int] | None,
    better: Node | None,
) -> Criterion:
    """Fill in the arguments and all that follows from a measure. `best(x)` gains x's direction."""
    directed = []

    def sign_of(measure: Node) -> int:
        directed.append(measure)
        if better is None:
            return SIGNS["lower"] if signs is None else direction(measure, signs)
        stated = word(better) or better.span.text
        if stated not in SIGNS:
            raise unknown("direction", stated, SIGNS, better.span)
        return SIGNS[stated]

    def resolved(part: Node) -> Node | None:
        match part:
            case Call(name="direction", arguments=[measure]):
                return Literal(float(sign_of(measure)), part.span)
            case Call(name="best", arguments=[measure, *_]):
                sign = Literal(float(sign_of(measure)), part.span)
                return part._replace(keywords={"direction": sign})
            case Call(name="counts", arguments=[measure]):
                return counts(rewritten(measure, resolved))
        return None

    def filled(node: Node) -> Node:
        return rewritten(substitute(node, values), resolved)

    def applied(group: PerformanceClass) -> PerformanceClass:
        when, value, quantify = (
            node and filled(node) for node in (group.when, group.value, group.quantify)
        )
        sign = group.sign or (sign_of(value) if value else 0)
        return group._replace(when=when, value=value, sign=sign, quantify=quantify)

    classes, score = tuple(map(applied, criterion.classes)), filled(criterion.score)
    if better and not directed:
        raise PerfkbError(f"{criterion.name} itself says which way is better", span=better.span)
    return criterion._replace(parameters={}, classes=classes, score=score)


def _arguments(criterion: Criterion, call: Call, keywords: Mapping[str, Node]) -> dict[str, Node]:
    signature = f"{criterion.name}({', '.join(criterion.parameters)})"
    if len(call.arguments) > len(criterion.parameters):
        raise PerfkbError(f"too many arguments for {signature}", span=call.span)
    given = dict(zip(criterion.parameters, call.arguments, strict=False))
    for name, node in keywords.items():
        if name not in criterion.parameters:
            known = [*criterion.parameters, "repetitions", "better"]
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
