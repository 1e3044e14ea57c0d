"""A product, which is the exponential of a sum, written exactly as a sum of terms."""

import math
from collections.abc import Mapping

import sympy

from perfkb.errors import PerfkbError
from perfkb.influence.arrays import MAX_LOG
from perfkb.influence.model.canonical import Algebra, as_expression, constant, exact, rounded
from perfkb.influence.model.options import Options
from perfkb.influence.model.terms import ONE, Above, Is, Term, check_size, factors, inert, mentioned

MAX_EXPANDED = 256


def as_sum(exponent: Mapping[Term, float], options: Options) -> dict[Term, float]:
    """Multiply a product of indicators out if the result is short. Else make it one term, `exp`."""
    varying = {term: value for term, value in exponent.items() if term is not ONE}
    if any(abs(value) > MAX_LOG for value in exponent.values()):
        raise PerfkbError("a coefficient of this formula is too large")
    size = math.exp(exponent.get(ONE, 0))
    # A factor is 0 where an option is absent, so a term of such an option cannot be inside `exp`.
    apart = {term: value for term, value in varying.items() if _may_be_absent(term, options)}
    inside = {term: value for term, value in varying.items() if term not in apart}
    expanded = _multiplied_out(varying, options)
    if expanded is not None:
        return {term: size * value for term, value in expanded.items()}
    outside = _multiplied_out(apart, options)
    rest = inert(sympy.exp, as_expression(inside))
    try:
        check_size(rest)
    except PerfkbError:
        outside = None
    if outside is None:
        raise PerfkbError(
            "a model on the log scale is too long to be written as a sum",
            hint="Learn all the models with the same `scale`.",
        )
    multiplier = [rest] if inside else []
    return {
        inert(sympy.Mul, *factors(term), *multiplier): size * value
        for term, value in outside.items()
    }


def _multiplied_out(exponent: Mapping[Term, float], options: Options) -> dict[Term, float] | None:
    """Return None if the sum has too many terms, or the product one that is not 0 or 1."""
    algebra = Algebra(options)
    total = constant(1)
    for term, value in exponent.items():
        if all(_is_indicator(factor, options) for factor in factors(term)):
            excess = algebra.scale(algebra.expand(term), exact(math.expm1(value)))
        elif _may_be_absent(term, options):
            # `max` keeps this one factor, which is 0 where the option is absent.
            power = inert(sympy.exp, as_expression({term: value}))
            excess = algebra.expand(inert(sympy.Max, inert(sympy.Add, power, -ONE), -ONE))
        else:
            return None
        total = algebra.multiply([total, algebra.add([constant(1), excess])])
        if len(total) > MAX_EXPANDED:
            return None
    return rounded(total)


def _may_be_absent(term: Term, options: Options) -> bool:
    """A categorical option that is absent only equals no value."""
    kinds = [options.by_name[name] for name in mentioned(term)]
    return any(option.may_be_absent and option.kind != "categorical" for option in kinds)


def _is_indicator(factor: Term, options: Options) -> bool:
    return isinstance(factor, Is | Above) or (factor.is_Symbol and options.is_binary(factor.name))
