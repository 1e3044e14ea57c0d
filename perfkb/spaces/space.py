"""A configuration space: options, and the constraints among them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from perfkb.errors import MALFORMED, PerfkbError, some, suggestion, unknown
from perfkb.expressions.domains import Domain, Steps, Value, exact
from perfkb.expressions.exact import exact_value
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.tree import Call, Literal, Name, Node, Operation, names, walk
from perfkb.names import spell_name, spell_value

Configuration: TypeAlias = dict[str, Value]
"""Each option's value: 0 or 1 for a binary one, and None for one that is absent."""
KINDS = ("binary", "categorical", "numeric")
_REMEMBERED_VERDICTS = 4096


class Option(NamedTuple):
    """An option of a space, a sample or a model. Its `kind` is one of `KINDS`.

    Numeric `values` ascend, and may be `Steps` that are too many to list: look at `size` first.

    A stated space says with the condition `when` where the option exists. Samples and models know
    no conditions, only whether the option `has_gaps`: configurations in which it is absent.
    """

    kind: str = "binary"
    values: Sequence[Any] = (0, 1)
    when: str | None = None
    has_gaps: bool = False

    @property
    def may_be_absent(self) -> bool:
        return self.has_gaps or self.when is not None

    @property
    def size(self) -> int:
        return Domain(self.values).size

    @property
    def settings(self) -> tuple[Any, ...]:
        """The values, and None if it may be absent."""
        return (*self.values, None) if self.may_be_absent else tuple(self.values)

    def spell_values(self) -> str:
        if isinstance(self.values, Steps) and self.size > 3:
            return f"{self.values[0]}, {self.values[1]}, ..., {self.values[-1]}"
        return some(map(spell, self.values), 12)


class Constraint(NamedTuple):
    """A condition that no configuration makes false. `written` is its file's own wording."""

    text: str
    written: str = ""

    def __str__(self) -> str:
        return self.written or self.text


class Group(NamedTuple):
    """Binary options of which exactly one is on if the `parent` is, and otherwise none.

    The parent is None where it is always on.
    """

    name: str | None
    members: tuple[str, ...]
    parent: str | None = None


class Rule(NamedTuple):
    """A constraint, or an option's `when`, as a condition that must not be false."""

    label: str
    condition: Node


@dataclass(frozen=True)
class Space:
    options: Mapping[str, Option]
    constraints: tuple[Constraint, ...] = ()
    groups: tuple[Group, ...] = ()

    @cached_property
    def domains(self) -> dict[str, Domain]:
        return {
            name: Domain(option.values, option.may_be_absent)
            for name, option in self.options.items()
        }

    def names(self, *kinds: str) -> list[str]:
        return [name for name, option in self.options.items() if option.kind in kinds]

    @cached_property
    def conditions(self) -> dict[str, Node]:
        """The `when` of each option that has one, after those of the options that it names."""
        parsed = {
            name: self._parse(option.when, f"the `when` of '{name}'")
            for name, option in self.options.items()
            if option.when
        }
        needs = {name: sorted(names(node)) for name, node in parsed.items()}
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            circle = " -> ".join(error.args[1])
            raise PerfkbError(f"the `when` conditions form a circle: {circle}") from None
        return {name: parsed[name] for name in order if name in parsed}

    @cached_property
    def rules(self) -> list[Rule]:
        rules = []
        for name, when in self.conditions.items():
            label = f"{spell_name(name)} has a value exactly when {self.options[name].when}"
            is_absent = _is_null(Name(name, when.span))
            rules.append(Rule(label, Operation("!=", (_is_true(when), is_absent), when.span)))
        for constraint in self.constraints:
            rules.append(Rule(str(constraint), self._parse(constraint.text, "in a constraint")))
        return rules

    def resolve(self, condition: Node) -> Node:
        """Check a condition for unknown names and values, and read absent binary options as off."""
        for node in walk(condition):
            match node:
                case Name(name) if name not in self.options:
                    raise unknown("option", name, self.options, node.span)
                case Operation("=" | "!=" | "in", operands):
                    for operand in operands:
                        if isinstance(operand, Name) and operand.name in self.options:
                            self._refuse_unknown_text(operand.name, operands)
        return self._absent_as_off(condition)

    def broken(self, configuration: Mapping[str, Value]) -> str | None:
        """Return the first rule that a configuration breaks, in words, or None if it is valid."""
        if stray := self.stray(configuration):
            return stray
        for check in self._checks:
            if check.is_broken_by(check.values_in(configuration)):
                return check.rule.label
        return None

    def stray(self, configuration: Mapping[str, Value]) -> str | None:
        """Return the first value that its option never takes, in words."""
        for name, value in configuration.items():
            if self.domains[name].position(value) is None:
                allowed = self.options[name].spell_values()
                found = "has no value" if value is None else f"is {spell(value)}"
                return f"{spell_name(name)} is one of {allowed}, but here it {found}"
        return None

    def to_json(self) -> str:
        options = {
            name: (option.kind, _stored_values(option.values), option.when)
            for name, option in self.options.items()
        }
        document = {"options": options, "constraints": self.constraints, "groups": self.groups}
        return json.dumps(document)

    @classmethod
    def from_json(cls, text: str) -> "Space":
        try:
            stored = json.loads(text)
            options = {
                name: Option(kind, _read_values(values), when)
                for name, (kind, values, when) in stored["options"].items()
            }
            constraints = [Constraint(*fields) for fields in stored["constraints"]]
            groups = [
                Group(name, tuple(members), parent) for name, members, parent in stored["groups"]
            ]
        except MALFORMED:
            hint = "Add it again with --replace, or drop it."
            raise PerfkbError("a stored space is damaged", hint=hint) from None
        return cls(options, tuple(constraints), tuple(groups))

    @cached_property
    def _checks(self) -> list["_Check"]:
        return [_Check(rule) for rule in self.rules]

    def _parse(self, text: str, place: str) -> Node:
        try:
            return self.resolve(parse_expression(text))
        except PerfkbError as error:
            raise error.at(place=place) from None

    def _refuse_unknown_text(self, name: str, compared: Sequence[Node]) -> None:
        option = self.options[name]
        if option.kind != "categorical":
            return
        for node in compared:
            match node:
                case Literal(str(text)) if text not in option.values:
                    message = f"'{name}' is never {spell(text)}"
                    raise PerfkbError(message, span=node.span, hint=suggestion(text, option.values))

    def _absent_as_off(self, node: Node) -> Node:
        match node:
            case Name(name):
                option = self.options[name]
                if option.kind == "binary" and (option.when or option.has_gaps):
                    return _is_true(node)
            case Operation(operator, operands) if operator != "is null":
                return node._replace(operands=tuple(map(self._absent_as_off, operands)))
            case Call():
                return node._replace(arguments=tuple(map(self._absent_as_off, node.arguments)))
        return node


class _Check:
    """A rule names few options, so its verdict on their values serves many configurations."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._names = sorted(names(rule.condition))
        self.values_in = _getter(self._names)
        self.is_broken_by = lru_cache(_REMEMBERED_VERDICTS)(self._is_false)

    def _is_false(self, values: tuple[Value, ...]) -> bool:
        known = dict(zip(self._names, values, strict=True))
        return bool(exact_value(self.rule.condition, known) == 0)


def _getter(keys: list[str]) -> Callable[[Mapping[str, Value]], tuple[Value, ...]]:
    """`itemgetter` is the fastest, but gives a tuple only for two keys or more."""
    if len(keys) > 1:
        return itemgetter(*keys)
    return lambda configuration: (configuration[keys[0]],) if keys else ()


def spell(value: Value) -> str:
    return str(value) if isinstance(value, int) else spell_value(value)


def _is_null(node: Node) -> Node:
    return Operation("is null", (node,), node.span)


def _is_true(node: Node) -> Node:
    """False where the node is null."""
    is_known = Operation("not", (_is_null(node),), node.span)
    return Operation("and", (node, is_known), node.span)


def _stored_values(values: Sequence[Any]) -> Any:
    if isinstance(values, Steps):
        return {"first": str(values.first), "step": str(values.step), "size": values.size}
    return list(values)


def _read_values(stored: Any) -> Sequence[Any]:
    if isinstance(stored, list):
        return tuple(stored)
    return Steps(exact(Fraction(stored["first"])), exact(Fraction(stored["step"])), stored["size"])
