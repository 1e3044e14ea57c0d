"""A model as JSON. A term is a tree that SymPy's constructors rebuild; it is never evaluated."""

import json
import math
from dataclasses import replace
from functools import cache
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
import sympy
from sympy.core.symbol import Str

from perfkb.errors import MALFORMED, PerfkbError
from perfkb.influence.arrays import column_of, listed
from perfkb.influence.model.held_out import MAX_KEPT, HeldOut
from perfkb.influence.model.model import KeptSpace, Model
from perfkb.influence.model.options import Options
from perfkb.influence.model.support import Setting
from perfkb.influence.model.terms import (
    MAX_POWER,
    NUMPY,
    ONE,
    Above,
    Is,
    Term,
    check_size,
    factors,
    inert,
    number,
)
from perfkb.origin import Origin
from perfkb.spaces.space import KINDS, Group, Option

_CONSTRUCTORS = {constructor.__name__: constructor for constructor in NUMPY}
_ARITY = {"Add": None, "Mul": None, "Min": None, "Max": None, "Pow": 2}
"""None is any number of arguments. The other constructors take one."""


def to_json(model: Model) -> str:
    return json.dumps(to_document(model))


def to_document(model: Model) -> dict[str, Any]:
    @cache
    def tree(part: Any) -> Any:
        if isinstance(part, Str) or part.is_Symbol:
            return [type(part).__name__, part.name]
        if part.is_Rational and not part.is_Integer:
            return ["Rational", part.p, part.q]
        return float(part) if part.is_number else [part.func.__name__, *map(tree, part.args)]

    return {
        "terms": [[tree(term), model.terms[term]] for term in model.ordered_terms],
        "intervals": [
            [tree(term), *model.intervals[term]]
            for term in model.ordered_terms
            if term in model.intervals
        ],
        "measured": model.measured,
        "avoided": model.avoided,
        "scale": model.scale,
        "floor": model.floor,
        "typical_error": model.typical_error,
        "held_out": model.held_out and _held_out_document(model.held_out),
        "measure": model.measure,
        "options": {
            name: {
                "kind": option.kind,
                "values": option.values,
                "may_be_absent": option.may_be_absent,
            }
            for name, option in model.options.by_name.items()
        },
        "groups": [
            {"members": group.members, "name": group.name, "parent": group.parent}
            for group in model.options.groups
        ],
        "origin": model.origin.as_dict(),
        "spaces": [{"name": name, "space": json.loads(text)} for name, text in model.spaces],
    }


def _held_out_document(held_out: HeldOut) -> dict[str, Any]:
    return {
        "columns": {name: listed(column) for name, column in held_out.columns.items()},
        "measured": held_out.measured.tolist(),
        "predicted": held_out.predicted.tolist(),
        "is_relative": held_out.is_relative,
    }


def from_json(text: str) -> Model:
    try:
        return _from_document(json.loads(text))
    except (PerfkbError, *MALFORMED):
        raise damaged() from None


def _from_document(data: Any) -> Model:
    options = _options(data)
    reader = _Terms(options)
    _require(data["scale"] in ("linear", "log") and isinstance(data["measure"], str | None))
    model = Model(
        {reader.read(tree): _finite(coefficient) for tree, coefficient in data["terms"]},
        options,
        data["scale"],
        data["measure"],
        Origin.from_dict(data["origin"]),
        intervals={
            reader.read(tree): (float(low), float(high))
            for tree, low, high in data.get("intervals", ())
        },
        measured=dict(_setting(options, *entry) for entry in data.get("measured", {}).items()),
        avoided=tuple(
            (_setting(options, *first), _setting(options, *second))
            for first, second in data.get("avoided", ())
        ),
        spaces=tuple(
            KeptSpace(str(kept["name"]), json.dumps(kept["space"]))
            for kept in data.get("spaces", ())
        ),
        floor=_optional(data.get("floor")),
        typical_error=_optional(data.get("typical_error")),
    )
    held_out = data.get("held_out")
    return replace(model, held_out=_held_out(held_out, model)) if held_out else model


def _held_out(data: Any, model: Model) -> HeldOut:
    measured, predicted = (
        np.array([*map(_finite, data[key])]) for key in ("measured", "predicted")
    )
    _require(0 < len(measured) == len(predicted) <= MAX_KEPT)
    columns = {}
    for name in model.used_options:
        values, kind = data["columns"][name], model.options.by_name[name].kind
        _require(len(values) == len(measured))
        _values(kind, list(set(values)), with_none=True)
        columns[name] = column_of(values, kind == "categorical")
    return HeldOut(columns, measured, predicted, bool(data["is_relative"]))


def damaged() -> PerfkbError:
    hint = "Learn or add it again with --replace, or drop it."
    return PerfkbError("the stored model is damaged", hint=hint)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _finite(value: Any) -> float:
    _require(math.isfinite(value))
    return float(value)


def _optional(value: Any) -> float | None:
    return None if value is None else _finite(value)


def _values(kind: str, values: Any, with_none: bool = False) -> tuple[Any, ...]:
    _require(isinstance(values, list) and kind in KINDS)
    _require(len(set(values)) == len(values))
    for value in values:
        if value is None:
            _require(with_none)
        elif kind == "categorical":
            _require(isinstance(value, str))
        else:
            _require(value in (0, 1) if kind == "binary" else math.isfinite(value))
    return tuple(values)


def _setting(options: Options, name: str, values: Any) -> Setting:
    return Setting(name, _values(options.by_name[name].kind, values, with_none=True))


def _options(data: Any) -> Options:
    by_name = {}
    for name, option in data["options"].items():
        values = _values(option["kind"], option["values"])
        by_name[name] = Option(option["kind"], values, has_gaps=bool(option["may_be_absent"]))
    groups = [
        Group(group["name"], tuple(group["members"]), group["parent"]) for group in data["groups"]
    ]
    options = Options(by_name, tuple(groups))
    for group in groups:
        _require(isinstance(group.name, str | None))
        _require(group.members and all(map(options.is_binary, group.members)))
        _require(group.parent is None or options.is_binary(group.parent))
    parents = {member: [group.parent] for group in groups for member in group.members}
    TopologicalSorter(parents).prepare()  # raises a ValueError if they form a circle
    return options


class _Terms:
    """Reads trees. A long model has few distinct factors, so each is built once."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._factors: dict[str, Term] = {}

    def read(self, tree: Any) -> Term:
        if tree == 1:
            return ONE
        parts = tree[1:] if tree[0] == "Mul" else [tree]
        for part in parts:
            if repr(part) not in self._factors:
                factor = self._expression(part)
                _require(factors(factor) == (factor,) and not factor.is_number)
                check_size(factor)
                self._factors[repr(part)] = factor
        return inert(sympy.Mul, *(self._factors[repr(part)] for part in parts))

    def _expression(self, tree: Any) -> Any:
        match tree:
            case float() | int():
                return number(_finite(tree))
            case ["Rational", int(above), int(below)]:
                return sympy.Rational(above, below) if math.isfinite(above / below) else None
            case ["Symbol", str(name)]:
                _require(self._options.by_name[name].kind != "categorical")
                return sympy.Symbol(name)
            case ["Is", ["Symbol", str(name)], ["Str", str(text)]]:
                _require(self._options.by_name[name].kind == "categorical")
                return Is(sympy.Symbol(name), Str(text))
            case ["Is" | "Above" as test, ["Symbol", _] as option, float() | int() as value]:
                return _CONSTRUCTORS[test](self._expression(option), self._expression(value))
        constructor = _CONSTRUCTORS[tree[0]]
        arguments = [self._expression(argument) for argument in tree[1:]]
        _require(constructor not in (Is, Above))
        _require(_ARITY.get(tree[0], 1) in (None, len(arguments)))
        _require(not all(argument.is_number for argument in arguments))
        if constructor is sympy.Pow and arguments[1].is_number:
            _require(abs(arguments[1]) <= MAX_POWER)
        return inert(constructor, *arguments)
