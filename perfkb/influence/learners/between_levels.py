"""What a model does between the measured values of a numeric option, where no row can check it."""

from collections.abc import Sequence

import numpy as np
import sympy

from perfkb.influence.arrays import Column, row_count, take_rows
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.terms import Above, Evaluator, Is, Term, factors, mentioned

_MIN_LEVELS = 3
_MAX_LEVELS = 24
"""More values lie so close that single rows test what is between them."""
_MAX_TESTED = 3
_CONTEXTS = 32
_PLACES = (0.25, 0.5, 0.75)
_BULGE = 0.15
"""Between even levels, a parabola leaves their range by at most an eighth of the next change."""
_SLACK = 0.005
_FEW_CURVES = 2
"""So many smooth functions of an option can turn only once."""


def sparse_levels(sample: Sample) -> dict[str, Column]:
    """Return the values of each numeric option that has a few, with gaps between them."""
    found = {}
    for name, seen in sample.numeric_values.items():
        are_consecutive = (seen % 1 == 0).all() and (np.diff(seen) == 1).all()
        if _MIN_LEVELS <= len(seen) <= _MAX_LEVELS and not are_consecutive:
            found[name] = seen
    return found


def held_out_levels(sample: Sample, terms: Sequence[Term]) -> dict[str, Column]:
    """Return the rows with every second inner value, for the options in which the terms bend.

    Where each value has a row or two, cross-validation has held values out already.
    """
    held_out = {}
    for name, seen in sparse_levels(sample).items():
        bends = _functions_of(name, terms) - {sympy.Symbol(name)}
        if bends and 2 * len(seen) <= len(sample.target):
            held_out[name] = np.isin(sample.columns[name], seen[1:-1:2])
    most_bent = sorted(held_out, key=lambda name: -len(_functions_of(name, terms)))
    return {name: held_out[name] for name in most_bent[:_MAX_TESTED]}


def overshooting(sample: Sample, terms: Sequence[tuple[Term, float]]) -> set[str]:
    """Find the options in which the sum leaves the range of two neighbouring values."""
    found = set()
    for name, seen in sparse_levels(sample).items():
        functions = _functions_of(name, [term for term, _ in terms])
        is_smooth = not any(function.has(Above, Is) for function in functions)
        is_plain_curve = is_smooth and len(functions) <= min(_FEW_CURVES, len(seen) - 2)
        if len(functions) > 1 and not is_plain_curve and _overshoots(sample, terms, name, seen):
            found.add(name)
    return found


def _functions_of(name: str, terms: Sequence[Term]) -> set[Term]:
    return {factor for term in terms for factor in factors(term) if mentioned(factor) == {name}}


def _overshoots(
    sample: Sample, terms: Sequence[tuple[Term, float]], name: str, seen: Column
) -> bool:
    present = np.flatnonzero(~np.isnan(sample.columns[name]))
    contexts = present[np.linspace(0, len(present) - 1, _CONTEXTS).astype(int)]

    def profile(values: Column) -> Column:
        """Return the sum by value and context."""
        columns = take_rows(sample.columns, np.tile(contexts, len(values)))
        columns[name] = np.repeat(values, _CONTEXTS)
        return Evaluator(columns, row_count(columns)).total(terms).reshape(-1, _CONTEXTS)

    between = seen[:-1] + np.outer(_PLACES, np.diff(seen))
    if (seen % 1 == 0).all():
        between = between.round()
    inside = profile(between.ravel()).reshape(len(_PLACES), len(seen) - 1, _CONTEXTS)
    at_levels = profile(seen)
    lower = np.minimum(at_levels[:-1], at_levels[1:])
    upper = np.maximum(at_levels[:-1], at_levels[1:])
    changes = np.pad(upper - lower, ((1, 1), (0, 0)))
    nearby_change = np.max([changes[:-2], changes[1:-1], changes[2:]], axis=0)
    size = 1 if sample.is_logarithm else np.abs(lower)
    allowed = _BULGE * nearby_change + _SLACK * size
    return bool((np.maximum(lower - inside, inside - upper) > allowed).any())
