"""A model for use elsewhere: as LaTeX, as a Python module and as JSON."""

import json
from collections.abc import Callable
from typing import Any

import sympy
from sympy.core.symbol import Str

from perfkb.influence.model.model import Model
from perfkb.influence.model.storage import to_document
from perfkb.influence.model.terms import Above, Is, Term, mentioned, ordered_factors
from perfkb.influence.model.typesetting import display

_FUNCTIONS = {
    sympy.Abs: "abs",
    sympy.Min: "min",
    sympy.Max: "max",
    sympy.ceiling: "math.ceil",
    sympy.Pow: "math.pow",
}
_OPERATORS = {sympy.Add: " + ", sympy.Mul: " * ", Is: " == ", Above: " > "}
_MODULE = '''"""A performance-influence model, exported by perfkb."""

import math

MEASURE = {measure!r}
OPTIONS = {options!r}
LEVELS = {levels!r}


def predict(c):
    """The prediction for one configuration: a mapping from each option's name to its value."""
    for option, levels in LEVELS.items():
        if c.get(option) not in levels:
            raise ValueError(f"{{option}} must be one of {{levels}}, not {{c.get(option)!r}}")
    terms = [
{terms}    ]
    return {total}
'''


def as_python(model: Model) -> str:
    """Write a module for the standard library alone. Names and values are string literals."""
    used = {name: model.options.by_name[name] for name in model.used_options}
    levels = {
        name: list(option.settings)
        for name, option in used.items()
        if option.kind == "categorical" and option.values
    }
    total = "math.exp(math.fsum(terms))" if model.scale == "log" else "math.fsum(terms)"
    return _MODULE.format(
        measure=model.measure,
        options=list(used),
        levels=levels,
        terms="".join(f"        {_summand(model, term)},\n" for term in model.ordered_terms),
        total=total if model.floor is None else f"max({total}, {model.floor!r})",
    )


def _summand(model: Model, term: Term) -> str:
    factors = [_factor(model, factor) for factor in ordered_factors(term, model.options)]
    return " * ".join([repr(model.terms[term]), *factors])


def _factor(model: Model, factor: Term) -> str:
    optional = [name for name in mentioned(factor) if model.options.by_name[name].may_be_absent]
    if not optional:
        return _python(factor)
    absent = " or ".join(f"c.get({name!r}) is None" for name in sorted(optional))
    return f"(0 if {absent} else {_python(factor)})"


def _python(part: Any) -> str:
    if isinstance(part, Str):
        return repr(part.name)
    if part.is_Symbol:
        return f"c[{part.name!r}]"
    if part.is_number:
        return repr(float(part))
    inner = [_python(argument) for argument in part.args]
    if part.func in _OPERATORS:
        return f"({_OPERATORS[part.func].join(inner)})"
    function = _FUNCTIONS.get(part.func, f"math.{part.func.__name__}")
    return f"{function}({', '.join(inner)})"


def as_json(model: Model) -> str:
    """Write each term in the language, and as a tree that needs no parser."""
    document = to_document(model)
    forms = zip(model.ordered_terms, model.spelled_terms(), document.pop("terms"), strict=True)
    terms = []
    for term, (text, coefficient), (tree, _) in forms:
        interval = model.intervals.get(term)
        terms.append({"term": text, "coefficient": coefficient, "interval": interval, "tree": tree})
    del document["intervals"]
    return json.dumps({"expression": str(model), "terms": terms, **document}) + "\n"


FORMATS: dict[str, Callable[[Model], str]] = {
    "latex": display,
    "python": as_python,
    "json": as_json,
}
