"""A space in perfkb's own TOML."""

from collections.abc import Mapping, Sequence
from typing import Any

from perfkb.errors import PerfkbError, at_place, unknown
from perfkb.expressions.documents import check_keys, expression_at, read_toml
from perfkb.spaces.feature_models import FeatureTree
from perfkb.spaces.ranges import listed, stepped
from perfkb.spaces.space import KINDS, Constraint, Option, Space, spell

_LARGEST = 1e300
_TOP_KEYS = {"name": str, "description": str, "options": dict, "constraints": list}
_KEYS = {
    "type": str,
    "values": list,
    "min": object,
    "max": object,
    "step": object,
    "when": str,
    "description": str,
}


def read(text: str) -> Space:
    document = read_toml(text)
    check_keys(document, _TOP_KEYS, ("options",))
    tree = FeatureTree()
    for name, table in document["options"].items():
        if isinstance(table, list) and name == "constraints":
            hint = "Move it above the line [options]."
            raise PerfkbError("`constraints` stands among the options", hint=hint)
        with at_place(f"option '{name}'"):
            option = _option(name, table)
        tree.add(name, option)
    constraints = document.get("constraints", [])
    if not all(isinstance(constraint, str) for constraint in constraints):
        raise PerfkbError("each constraint must be text in quotes")
    return Space(tree.options, tuple(map(Constraint, constraints)))


def _option(name: str, table: Any) -> Option:
    if not isinstance(table, dict):
        hint = 'Write { type = "binary" }, { values = [...] } or { min = 1, max = 9 }.'
        raise PerfkbError("an option is described by a table", hint=hint)
    if "constraints" in table:
        hint = "Move it to the top of the file."
        raise PerfkbError("`constraints` stands inside an option", hint=hint)
    check_keys(table, _KEYS)
    stated = table.get("type")
    ranged = not table.keys().isdisjoint({"min", "max", "step"})
    if stated not in (None, *KINDS):
        raise unknown("type", stated, KINDS)
    if ranged and "values" in table:
        raise PerfkbError("give either `values`, or `min` and `max`")
    if ranged:
        kind, values = "numeric", _range(name, table)
    elif "values" in table:
        kind, values = _values(table["values"], stated)
    elif stated == "binary":
        kind, values = "binary", (0, 1)
    else:
        raise PerfkbError('give it `values`, or `min` and `max`, or `type = "binary"`')
    if stated not in (None, kind):
        raise PerfkbError(f"these are the values of a {kind} option, not of a {stated} one")
    return Option(kind, values, table.get("when"))


def _range(name: str, table: Mapping[str, Any]) -> Sequence[float]:
    check_keys(table, _KEYS, ("min", "max"))
    low, high = _number(table["min"]), _number(table["max"])
    step = table.get("step", 1)
    if "step" not in table and (isinstance(low, float) or isinstance(high, float)):
        raise PerfkbError("a range of decimal numbers needs a `step`")
    formula = expression_at(table, "step") if isinstance(step, str) else None
    return stepped(low, high, formula or _number(step), name)


def _values(values: list[Any], stated: str | None) -> tuple[str, Sequence[Any]]:
    if not values:
        raise PerfkbError("`values` is empty")
    if values in ([0, 1], [1, 0]):
        switches = any(isinstance(value, bool) for value in values)
        if stated == "binary" or (switches and not stated):
            return "binary", (0, 1)
    if stated != "categorical" and not any(isinstance(value, str) for value in values):
        return "numeric", listed([_number(value) for value in values])
    texts = [value if isinstance(value, str) else spell(_number(value)) for value in values]
    for text in texts:
        if not text or text != text.strip():
            raise PerfkbError(
                f"the value {spell(text)} is empty, or starts or ends with a space",
                hint="A table could not hold it. Use a word, such as 'none'.",
            )
    return "categorical", tuple(dict.fromkeys(texts))


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < _LARGEST:
        raise PerfkbError(f"expected a finite number, not {value!r}")
    return value
