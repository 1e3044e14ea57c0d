"""A model as JSON. Its expression is a tree that is rebuilt through SymPy's constructors, never parsed as Python."""

import json
from typing import Any

import sympy
from sympy.core.symbol import Str

from perfkb.errors import PerfkbError
from perfkb.influence.model import Model
from perfkb.influence.options import Group, Option, Options
from perfkb.influence.terms import NUMPY, number

_CONSTRUCTORS = {constructor.__name__: constructor for constructor in NUMPY}


def to_json(model: Model) -> str:
    return json.dumps(
        {
            "terms": sorted(([_tree(term), coefficient] for term, coefficient in model.terms.items()), key=repr),
            "intervals": sorted(([_tree(term), *ends] for term, ends in model.intervals.items()), key=repr),
            "measured": model.measured,
            "scale": model.scale,
            "measure": model.measure,
            "options": {name: option._asdict() for name, option in model.options.by_name.items()},
            "groups": [group._asdict() for group in model.options.groups],
            "origin": model.origin,
        }
    )


def from_json(text: str) -> Model:
    try:
        data = json.loads(text)
        options = Options(
            {name: Option(o["kind"], tuple(o["values"]), o["may_be_absent"]) for name, o in data["options"].items()},
            tuple(Group(tuple(group["members"]), group["name"], group["parent"]) for group in data["groups"]),
        )
        terms = {_expression(tree): float(coefficient) for tree, coefficient in data["terms"]}
        intervals = {_expression(tree): (float(low), float(high)) for tree, low, high in data.get("intervals", ())}
        measured = {name: tuple(values) for name, values in data.get("measured", {}).items()}
        return Model(terms, options, data["scale"], data["measure"], dict(data["origin"]), intervals, measured)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise PerfkbError("the stored model is damaged") from None


def _tree(part: Any) -> Any:
    if isinstance(part, Str) or part.is_Symbol:
        return [type(part).__name__, part.name]
    if part.is_Rational and not part.is_Integer:
        return ["Rational", part.p, part.q]
    return float(part) if part.is_number else [part.func.__name__, *map(_tree, part.args)]


def _expression(tree: Any) -> Any:
    match tree:
        case float() | int():
            return number(tree)
        case ["Symbol", str(name)]:
            return sympy.Symbol(name)
        case ["Str", str(text)]:
            return Str(text)
        case ["Rational", int(above), int(below)]:
            return sympy.Rational(above, below)
    arguments = [_expression(argument) for argument in tree[1:]]
    if not any(argument.free_symbols for argument in arguments):
        raise ValueError("numbers are stored evaluated")
    return _CONSTRUCTORS[tree[0]](*arguments)
