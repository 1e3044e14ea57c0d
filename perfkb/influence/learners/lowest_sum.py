"""Whether a sum reaches zero in some combination of the measured values, and how to lift it."""

from collections.abc import Mapping

import numpy as np

from perfkb.influence.learners.atoms import knots
from perfkb.influence.learners.coordinates import variables
from perfkb.influence.learners.robust import least_squares
from perfkb.influence.learners.sample import Sample
from perfkb.influence.learners.validation import predicted_by
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import Pair, avoided_pairs, listed
from perfkb.influence.model.terms import Evaluator, Term, factors, mentioned

_STARTS = 48
_SWEEPS = 3
_LIFTS = 8
_LIFTED_SHARE = 0.5
"""Where a sum is too low, it is drawn to this share of the lowest measurement."""


def reaches_zero(terms: Mapping[Term, float], sample: Sample) -> bool:
    if _lower_bound(terms, sample) > 0:
        return False
    return bool(_lowest_points(terms, sample).target.min() <= 0)


def lifted(
    terms: Mapping[Term, float], weights: Column, sample: Sample
) -> dict[Term, float] | None:
    """The same terms, with coefficients that keep the sum above zero. None if none are found.

    Each round finds where the sum is too low, and fits again as if those had been measured.
    """
    lowest = _LIFTED_SHARE * sample.target.min()
    design = _design(terms, sample) * weights[:, None]
    start = np.array(list(terms.values()))
    wanted = np.zeros(len(design))
    for _ in range(_LIFTS):
        points = _lowest_points(terms, sample)
        if points.target.min() > 0:
            return dict(terms)
        too_low = np.unique(_design(terms, points.take(points.target <= 0)), axis=0)
        design = np.vstack([design, too_low / lowest])
        wanted = np.append(wanted, 1 - too_low @ start / lowest)
        terms = dict(zip(terms, (start + least_squares(design, wanted)).tolist(), strict=True))
    return None


def _design(terms: Mapping[Term, float], sample: Sample) -> Column:
    evaluate = Evaluator(sample.columns, len(sample.target))
    return np.column_stack([evaluate(term) for term in terms])


def _lowest_points(terms: Mapping[Term, float], sample: Sample) -> Sample:
    """With their sums. They are found by descent in one variable at a time, from some of the rows.

    It keeps one-hot groups, and off the pairs of values that the sample avoids.
    """
    fitted = predicted_by(terms.items(), sample)
    order = np.argsort(fitted, kind="stable")
    spread = order[np.linspace(0, len(order) - 1, _STARTS // 2).astype(int)]
    starts = np.unique([*order[: _STARTS // 2], *spread])
    points = {name: column[starts] for name, column in sample.columns.items()}
    totals = fitted[starts]
    avoided = avoided_pairs(sample.columns)
    used = {name for term in terms for name in mentioned(term)}
    choices = [_settings(names, sample) for names in variables(sample.options) if used & {*names}]
    for _ in range(_SWEEPS):
        before = totals.sum()
        for settings in choices:
            totals = totals + _descend(points, settings, terms, avoided)
        if totals.min() <= 0 or totals.sum() >= before:
            break
    return Sample(sample.options, points, totals)


def _lower_bound(terms: Mapping[Term, float], sample: Sample) -> float:
    """As if each factor could take its extremes whatever the others do."""
    evaluate = Evaluator(sample.columns, len(sample.target))
    bound = 0.0
    for term, coefficient in terms.items():
        ends = np.array([coefficient])
        for factor in factors(term):
            values = evaluate.product([factor])
            products = np.outer(ends, [values.min(), values.max()])
            ends = np.array([products.min(), products.max()])
        bound += ends.min()
    return bound


def _settings(names: tuple[str, ...], sample: Sample) -> dict[str, Column]:
    """The measured values of a variable, as a column for each of its options."""
    rows = zip(*(listed(sample.columns[name]) for name in names), strict=True)
    examples = np.array(list({values: row for row, values in enumerate(rows)}.values()))
    settings = {name: sample.columns[name][examples] for name in names}
    if names[0] in sample.numeric_values:
        column = settings[names[0]]
        tried = np.isin(column, knots(sample.numeric_values[names[0]])) | np.isnan(column)
        settings[names[0]] = column[tried]
    return settings


def _descend(
    points: dict[str, Column],
    settings: Mapping[str, Column],
    terms: Mapping[Term, float],
    avoided: list[Pair],
) -> Column:
    """Moves each point to its best setting, and returns how its sum changed."""
    count = len(next(iter(points.values())))
    choices = 1 + len(next(iter(settings.values())))
    # The first choice is to stay.
    tried = {name: np.tile(column, choices) for name, column in points.items()}
    for name, values in settings.items():
        tried[name][count:] = np.repeat(values, count)
    evaluate = Evaluator(tried, choices * count)
    sums = np.zeros(choices * count)
    for term, coefficient in terms.items():
        if mentioned(term) & settings.keys():
            sums += coefficient * evaluate(term)
    for first, second in avoided:
        if (first.option in settings) != (second.option in settings):
            both = first.holds(tried[first.option]) & second.holds(tried[second.option])
            sums[both] = np.inf
    best = sums.reshape(choices, count).argmin(axis=0) * count + np.arange(count)
    for name in settings:
        points[name] = tried[name][best]
    return np.asarray(sums[best] - sums[:count])
