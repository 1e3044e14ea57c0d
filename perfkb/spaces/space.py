"""A configuration space: options, and the constraints among them."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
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


class Option(NamedTuple):
    """`kind` is binary, numeric or categorical. The option exists only where the condition `when` is true.

    Numeric `values` ascend, and may be `Steps` that are too many to list: look at `size` first.
    """

    kind: str = "binary"
    values: Sequence[Any] = (0, 1)
    when: str | None = None

    @property
    def size(self) -> int:
        return Domain(self.values).size

    def spell_values(self) -> str:
        if isinstance(self.values, Steps) and self.size > 3:
            return f"{self.values[0]}, {self.values[1]}, ..., {self.values[-1]}"
        return some(map(spell, self.values), 12)


class Constraint(NamedTuple):
    """A condition that no configuration makes false. `written` is how its file put it, if in other words."""

    text: str
    written: str = ""

    def __str__(self) -> str:
        return self.written or self.text


class Group(NamedTuple):
    """Binary options of which the constraints allow exactly one if the `parent` is on, and otherwise none.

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
            name: Domain(option.values, option.when is not None)
            for name, option in self.options.items()
        }

    def names(self, *kinds: str) -> list[str]:
        return [name for name, option in self.options.items() if option.kind in kinds]

    @cached_property
    def conditions(self) -> dict[str, Node]:
        """The `when` of each option that has one, after those of the options that it names."""
        parsed = {
            name: self._parse(o.when, f"the `when` of '{name}'")
            for name, o in self.options.items()
            if o.when
        }
        try:
            order = list(
                TopologicalSorter(
                    {name: sorted(names(node)) for name, node in parsed.items()}
                ).static_order()
            )
        except CycleError as error:
            raise PerfkbError(
                f"the `when` conditions form a circle: {' -> '.join(error.args[1])}"
            ) from None
        return {name: parsed[name] for name in order if name in parsed}

    @cached_property
    def rules(self) -> list[Rule]:
        rules = []
        for name, when in self.conditions.items():
            span = when.span
            true = Operation(
                "and", (when, Operation("not", (Operation("is null", (when,), span),), span)), span
            )
            condition = Operation(
                "!=", (true, Operation("is null", (Name(name, span),), span)), span
            )
            rules.append(
                Rule(
                    f"{spell_name(name)} has a value exactly when {self.options[name].when}",
                    condition,
                )
            )
        return rules + [
            Rule(str(each), self._parse(each.text, "in a constraint")) for each in self.constraints
        ]

    def resolve(self, condition: Node) -> Node:
        """A condition over the options, checked for unknown names and values. An absent binary option is off."""
        for node in walk(condition):
            match node:
                case Name(name) if name not in self.options:
                    raise unknown("option", name, self.options, node.span)
                case Operation("=" | "!=" | "in", operands):
                    for each in operands:
                        if isinstance(each, Name) and each.name in self.options:
                            self._refuse_unknown_text(each.name, operands)
        return self._absent_as_off(condition)

    def broken(self, configuration: Mapping[str, Value]) -> str | None:
        """The first rule that a configuration breaks, in words, or None if it is valid."""
        rules = (label for label, key, breaks in self._checks if breaks(key(configuration)))
        return self.stray(configuration) or next(rules, None)

    def stray(self, configuration: Mapping[str, Value]) -> str | None:
        """The first value that its option never takes, in words."""
        for name, value in configuration.items():
            if self.domains[name].position(value) is None:
                found = "has no value" if value is None else f"is {spell(value)}"
                return f"{spell_name(name)} is one of {self.options[name].spell_values()}, but here it {found}"
        return None

    def to_json(self) -> str:
        def values(listed: Sequence[Any]) -> Any:
            steps = isinstance(listed, Steps) and {
                "first": str(listed.first),
                "step": str(listed.step),
            }
            return {**steps, "size": Domain(listed).size} if steps else list(listed)

        options = {
            name: (option.kind, values(option.values), option.when)
            for name, option in self.options.items()
        }
        return json.dumps(
            {"options": options, "constraints": self.constraints, "groups": self.groups}
        )

    @classmethod
    def from_json(cls, text: str) -> "Space":
        def values(stored: Any) -> Sequence[Any]:
            if isinstance(stored, list):
                return tuple(stored)
            return Steps(
                exact(Fraction(stored["first"])), exact(Fraction(stored["step"])), stored["size"]
            )

        try:
            stored = json.loads(text)
            return cls(
                {
                    name: Option(kind, values(listed), when)
                    for name, (kind, listed, when) in stored["options"].items()
                },
                tuple(Constraint(*each) for each in stored["constraints"]),
                tuple(
                    Group(name, tuple(members), parent)
                    for name, members, parent in stored["groups"]
                ),
            )
        except MALFORMED:
            raise PerfkbError(
                "a stored space is damaged", hint="Add it again with --replace, or drop it."
            ) from None

    @cached_property
    def _checks(self) -> list[tuple[str, Callable[[Any], Any], Callable[[Any], bool]]]:
        return list(_remembering(self.rules))

    def _parse(self, text: str, place: str) -> Node:
        try:
            return self.resolve(parse_expression(text))
        except PerfkbError as error:
            raise error.at(place=place) from None

    def _refuse_unknown_text(self, name: str, compared: Sequence[Node]) -> None:
        option = self.options[name]
        for node in compared if option.kind == "categorical" else ():
            if (
                isinstance(node, Literal)
                and isinstance(node.value, str)
                and node.value not in option.values
            ):
                hint = suggestion(node.value, option.values)
                raise PerfkbError(
                    f"'{name}' is never {spell(node.value)}", span=node.span, hint=hint
                )

    def _absent_as_off(self, node: Node) -> Node:
        match node:
            case Name(name, span) if (
                self.options[name].kind == "binary" and self.options[name].when
            ):
                return Operation(
                    "and",
                    (node, Operation("not", (Operation("is null", (node,), span),), span)),
                    span,
                )
            case Operation(operator, operands) if operator != "is null":
                return node._replace(operands=tuple(map(self._absent_as_off, operands)))
            case Call():
                return node._replace(arguments=tuple(map(self._absent_as_off, node.arguments)))
        return node


def spell(value: Value) -> str:
    return str(value) if isinstance(value, int) else spell_value(value)


def _remembering(
    rules: list[Rule],
) -> Iterator[tuple[str, Callable[[Any], Any], Callable[[Any], bool]]]:
    """A rule names few options, so its verdict on their values serves many configurations."""
    for label, condition in rules:
        named = sorted(names(condition))

        def breaks(values: Any, condition: Node = condition, named: list[str] = named) -> bool:
            return bool(exact_value(condition, dict(zip(named, values, strict=False))) == 0)

        # With a name repeated, `itemgetter` gives a tuple even for one option.
        yield (
            label,
            itemgetter(*named, named[0]) if named else lambda _: (),
            lru_cache(4096)(breaks),
        )
