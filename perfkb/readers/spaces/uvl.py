"""A feature model in the Universal Variability Language, read by its own parser.

The parser's contexts are told apart by their classes' names, so that it loads only for such a file.
"""

from collections.abc import Iterator
from typing import Any

from perfkb.errors import PerfkbError, unknown
from perfkb.names import spell_name
from perfkb.spaces.feature_models import FeatureTree
from perfkb.spaces.space import Option, Space

_GROUPS = {"optional": "[0..*]", "mandatory": "[*]", "or": "[1..*]", "alternative": "[1]"}
_CONNECTIVES = {
    "AndConstraint": " and ",
    "OrConstraint": " or ",
    "ImplicationConstraint": " -> ",
    "EquivalenceConstraint": " = ",
}
_ASSOCIATIVE = ("AndConstraint", "OrConstraint")
_CARDINALITY_DIGITS = 9
"""More than any group has members, and few enough for `int` to take."""
_IN_TOML = "Describe this space in TOML, where an option has `values`, or `min` and `max`."


def read(text: str) -> Space:
    from perfkb.readers.spaces.uvl_syntax import parse, without_comments

    text = without_comments(text)
    try:
        return _Reader(text).space(parse(text))
    except RecursionError:
        raise PerfkbError("this UVL is nested too deeply") from None


def _kind(context: Any) -> str:
    return type(context).__name__.removesuffix("Context")


def _name(reference: Any) -> str:
    return ".".join(part.getText().strip('"') for part in reference.id_())


def _refusal(context: Any, message: str, hint: str = "") -> PerfkbError:
    return PerfkbError(message, place=f"line {context.start.line}", hint=hint)


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tree = FeatureTree()
        self.parents: dict[str, str | None] = {}
        self.numbers: dict[tuple[str, str], str] = {}
        self.constraints: list[Any] = []

    def space(self, model: Any) -> Space:
        if model.imports():
            hint = "Put their features into this file."
            raise _refusal(model.imports(), "this model imports others", hint)
        if not model.features():
            raise PerfkbError("this UVL has no section `features`")
        root = self.feature(model.features().feature(), None)
        self.tree.choose(None, [root], 1, 1)
        lines = model.constraints().constraintLine() if model.constraints() else []
        for constraint in (*self.constraints, *(line.constraint() for line in lines)):
            written = self.text[constraint.start.start : constraint.stop.stop + 1]
            self.tree.constrain(self.condition(constraint), written)
        return self.tree.space()

    def feature(self, feature: Any, parent: str | None) -> str:
        name = _name(feature.reference())
        if feature.featureType() and feature.featureType().getText() != "Boolean":
            message = f"UVL states no finite values for the typed feature '{name}'"
            raise _refusal(feature, message, _IN_TOML)
        if feature.featureCardinality():
            message = f"the feature '{name}' has a cardinality, but an option exists only once"
            raise _refusal(feature, message, _IN_TOML)
        self.tree.add(name, Option())
        self.parents[name] = parent
        if parent is not None:
            self.tree.imply(name, spell_name(parent))
        if feature.attributes():
            for attribute in feature.attributes().attribute():
                self.attribute(name, attribute)
        for group in feature.group():
            members = [self.feature(child, name) for child in group.groupSpec().feature()]
            cardinality = _GROUPS.get(group.start.text, group.start.text).strip("[]").split("..")
            ends = [
                len(members) if end == "*" else int(end[:_CARDINALITY_DIGITS])
                for end in cardinality
            ]
            self.tree.choose(name, members, ends[0], ends[-1])
        return name

    def attribute(self, name: str, attribute: Any) -> None:
        stated = attribute.constraintAttribute()
        if not stated:
            value = attribute.valueAttribute().value()
            if value and (value.INTEGER() or value.FLOAT()):
                key = attribute.valueAttribute().key().getText().strip('"')
                self.numbers[name, key] = value.getText()
        elif _kind(stated) == "ListConstraintAttribute":
            self.constraints += stated.constraintList().constraint()
        else:
            self.constraints.append(stated.constraint())

    def condition(self, context: Any) -> str:
        match kind := _kind(context):
            case "LiteralConstraint":
                return self.option(context.reference())
            case "ParenthesisConstraint":
                return self.condition(context.constraint())
            case "NotConstraint":
                return f"(not {self.condition(context.constraint())})"
            case "EquationConstraint":
                return f"({' '.join(self.arithmetic(context))})"
        # A chain such as `a | b | c` leans left. It is flattened, or its length would be its depth.
        left, rights = context.constraint(0), [context.constraint(1)]
        while kind in _ASSOCIATIVE and _kind(left) == kind:
            rights.append(left.constraint(1))
            left = left.constraint(0)
        return f"({_CONNECTIVES[kind].join(map(self.condition, [left, *reversed(rights)]))})"

    def arithmetic(self, context: Any) -> Iterator[str]:
        """A feature's attribute counts where the feature is on, and is 0 elsewhere."""
        match kind := _kind(context):
            case "TerminalNodeImpl":
                yield context.getText()
            case "Reference":
                feature, _, key = _name(context).rpartition(".")
                if (feature, key) in self.numbers:
                    yield self.weighted(feature, key)
                else:
                    yield self.option(context)
            case "SumAggregateFunction" | "AvgAggregateFunction":
                key, holders = self.aggregated(context)
                total = f"({' + '.join(self.weighted(name, key) for name in holders)})"
                selected = f"({' + '.join(map(spell_name, holders))})"
                yield total if kind == "SumAggregateFunction" else f"({total} / {selected})"
            case _:
                for child in context.getChildren():
                    yield from self.arithmetic(child)

    def aggregated(self, call: Any) -> tuple[str, list[str]]:
        """Return the attribute in `sum(attribute, Feature)`, and who has it from that feature down.

        Early versions of the language put the feature first. The names tell which order is meant.
        """
        attribute, *roots = call.reference()
        keys = {key for _, key in self.numbers}
        if roots and _name(attribute) not in keys and _name(roots[0]) in keys:
            attribute, roots = roots[0], [attribute]
        key = _name(attribute)
        holders = [name for name, held in self.numbers if held == key]
        for root in roots:
            self.require_feature(root)
            holders = [name for name in holders if _name(root) in self.lineage(name)]
        if not holders:
            raise _refusal(call, f"no feature there has a number called '{key}'")
        return key, holders

    def weighted(self, name: str, key: str) -> str:
        return f"({self.numbers[name, key]} * {spell_name(name)})"

    def lineage(self, name: str | None) -> Iterator[str]:
        while name is not None:
            yield name
            name = self.parents[name]

    def option(self, reference: Any) -> str:
        self.require_feature(reference)
        return spell_name(_name(reference))

    def require_feature(self, reference: Any) -> None:
        name = _name(reference)
        if name not in self.parents:
            raise unknown("feature", name, self.parents).at(place=f"line {reference.start.line}")
