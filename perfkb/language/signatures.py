"""Matches the arguments of a call with the parameters of its question."""

from collections.abc import Sequence
from typing import Any

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.tree import Call
from perfkb.questions.catalogue import Parameter, signature


def match_arguments(call: Call, parameters: Sequence[Parameter]) -> dict[Parameter, Any]:
    """The node for each given parameter. One that takes the rest gets a list or a mapping.

    One that takes all gets pairs of a name, or None, and a node.
    """
    single = {parameter.name: parameter for parameter in parameters if parameter.mark in ("", "?")}
    rest = {parameter.mark: parameter for parameter in parameters if parameter.name not in single}
    if "*" in rest:
        given = [*((None, node) for node in call.arguments), *call.keywords.items()]
        return {rest["*"]: sorted(given, key=lambda pair: pair[1].span.start)}
    usage = f"Usage: {signature(call.name, parameters)}"
    matched: dict[Parameter, Any] = dict(zip(single.values(), call.arguments, strict=False))
    surplus = list(call.arguments[len(single) :])
    if "..." in rest:
        matched[rest["..."]] = surplus
    elif surplus:
        raise PerfkbError(f"too many arguments for {call.name}", span=surplus[0].span, hint=usage)
    if "=..." in rest:
        matched[rest["=..."]] = call.keywords
    else:
        for name, node in call.keywords.items():
            if name not in single:
                error = unknown(f"parameter of {call.name}", name, single, node.span)
                if any(parameter.kind == "expression" for parameter in parameters):
                    error.hint += f" A condition needs parentheses here: ({name} = ...)."
                raise error
            if single[name] in matched:
                raise PerfkbError(f"'{name}' is given twice", span=node.span, hint=usage)
            matched[single[name]] = node
    for parameter in single.values():
        if not parameter.mark and parameter not in matched:
            raise PerfkbError(
                f"{call.name} needs its argument '{parameter.name}'", span=call.span, hint=usage
            )
    return matched
