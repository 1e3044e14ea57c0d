"""The terms by which two measurements of the same configurations differ.

A change may add to the measurements or multiply them. Both the differences and the log ratios are
searched, and the simpler result is reported, unless it predicts clearly worse.
"""

import math
from collections import defaultdict
from decimal import Decimal
from itertools import compress
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import sympy

from perfkb.analysis.comparisons import ratio
from perfkb.influence.arrays import (
    ALPHA,
    MAX_LOG,
    Column,
    Columns,
    column_of,
    listed,
    numbered,
    present_values,
    significant,
)
from perfkb.influence.choice import Candidate, choose
from perfkb.influence.explaining.difference_search import Differences, DifferenceSearch, Supported
from perfkb.influence.learners.sample import Repetitions, Sample
from perfkb.influence.model.conditions import thresholds
from perfkb.influence.model.options import Options
from perfkb.influence.model.terms import ONE, Evaluator, Term, level, mentioned, step
from perfkb.names import natural

_MAX_STEPS = 12
"""Thresholds that are tried for a numeric option."""
_FLOAT_ERROR = 1e-11
"""A difference below this share of the measurements is an error of floating point."""
_MIN_NOISY_ROWS = 8
_MIN_LOG_RANGE = 0.1
"""Fewer noisy rows, or sizes that differ less, cannot show how noise grows with size."""


class Pairs(NamedTuple):
    """One row per shared configuration, with its mean score in each sample."""

    options: Options
    columns: Columns
    before: Column
    after: Column
    repetitions: Repetitions | None = None
    """The noise of the differences."""

    @property
    def size(self) -> int:
        return len(self.before)


class ChangedTerm(NamedTuple):
    """A term's coefficient in the difference, with its interval."""

    term: Term
    change: float
    low: float
    high: float
    effect: float
    """The size of the change times the term's range."""
    relative: float | None
    """The signed effect as a share of the first measurement, where the term applies."""
    ratio: float | None
    """The second measurement over the first, where the term applies."""


def changes_between(pairs: Pairs, alpha: float = ALPHA) -> list[ChangedTerm]:
    """Return the changes, largest first. Noise alone gives any with a chance of at most `alpha`."""
    options, columns, before, after, repetitions = pairs
    rows = pairs.size
    if rows < 2 or (before == after).all():
        return []
    terms, factors = _factors(options, columns, rows)
    names = (min(mentioned(term)) for term in terms)
    option_of = numbered(options.group_of.get(name, name) for name in names)
    both = np.append(before, after)
    is_relative = (both > 0).all() or (both < 0).all()

    def searched(differences: Differences, weights: Column) -> DifferenceSearch:
        share = alpha / 2 if is_relative else alpha
        return DifferenceSearch(factors, option_of, differences, weights, share)

    size = (np.abs(before) + np.abs(after)) / 2
    size = np.maximum(size, size[size > 0].min())
    ticks = np.full(rows, _tick(both))
    differences = Differences(after - before, _FLOAT_ERROR * size, ticks, repetitions)
    search = searched(differences, np.ones(rows))
    if power := _noise_power(search.residual(), size, differences.rounding):
        search = searched(differences, (size / size.mean()) ** -power)
    spelled = _added
    if is_relative:
        shares = repetitions and repetitions._replace(errors=repetitions.errors / size)
        ratios = Differences(
            np.log(after / before), np.full(rows, _FLOAT_ERROR), ticks / size, shares
        )
        rival = searched(ratios, np.ones(rows))
        added = Candidate(search, np.abs(search.held_out_residual()) / size, search.complexity)
        multiplied = Candidate(rival, np.abs(rival.held_out_residual()), rival.complexity)
        if choose([added, multiplied]) is multiplied:
            search, spelled = rival, _multiplied

    found = []
    for supported in search.supported():
        term = sympy.Mul(ONE, *(terms[factor] for factor in supported.feature))
        found.append(spelled(term, supported, factors[:, supported.feature].prod(axis=1), before))
    # Effects that differ only by rounding stay in the order in which they were found.
    return sorted(found, key=lambda change: -significant(change.effect, 9))


def _added(term: Term, found: Supported, values: Column, before: Column) -> ChangedTerm:
    _, coefficient, margin = found
    effect = float(coefficient * (np.ptp(values) or 1.0))
    base = float(np.abs(before[values != 0]).mean())
    level = float(before[values != 0].mean())
    relative = effect / base if base else None
    ends = (coefficient - margin, coefficient + margin)
    return ChangedTerm(
        term, coefficient, *ends, abs(effect), relative, ratio(level + effect, level)
    )


def _multiplied(term: Term, found: Supported, values: Column, before: Column) -> ChangedTerm:
    """The change is what the factor alone makes of the mean first measurement, where it applies."""
    _, coefficient, margin = found
    span = float(np.ptp(values)) or 1.0
    base = float(before[values != 0].mean())

    def effect(log_ratio: float) -> float:
        return base * math.expm1(min(log_ratio * span, MAX_LOG))

    low, high = sorted(effect(coefficient + sign * margin) / span for sign in (-1, 1))
    whole = effect(coefficient)
    return ChangedTerm(
        term, whole / span, low, high, abs(whole), whole / abs(base), 1 + whole / base
    )


def _factors(options: Options, columns: Columns, rows: int) -> tuple[list[Term], Column]:
    """Return terms over one option, and their values as rows by terms.

    Of terms that fit alike the earliest is chosen, so references, steps and curves come last.
    """
    plain: list[Term] = []
    others: list[Term] = []
    for name in sorted(columns, key=natural):
        option = options.by_name[name]
        if option.kind == "categorical":
            plain += [level(name, value) for value in option.values[1:]]
            others += [level(name, value) for value in option.values[:1]]
            continue
        if options.is_reference(name):
            others.append(sympy.Symbol(name))
        else:
            plain.append(sympy.Symbol(name))
        others += _steps_and_curves(name, columns[name])

    design = Evaluator(columns, rows).design(plain + others)
    is_usable = np.isfinite(design).all(axis=0) & (design != design[0]).any(axis=0)
    return list(compress(plain + others, is_usable)), design[:, is_usable]


def _steps_and_curves(name: str, column: Column) -> list[Term]:
    seen = np.array(present_values(column))
    if len(seen) <= 2:
        return []
    steps = [step(name, threshold) for threshold in thresholds(seen, _MAX_STEPS)]
    if len(seen) <= _MAX_STEPS:
        steps.append(level(name, float(seen[0])))
    symbol = sympy.Symbol(name)
    return [*steps, symbol**2, sympy.log(symbol), 1 / symbol]


def _tick(values: Column) -> float:
    """Return the largest step that all values are multiples of.

    With a coarse clock, a few equal ticks would otherwise look like a change without noise.
    """
    decimals = [Decimal(f"{value:.12g}") for value in np.unique(values)]
    exponent = min(int(decimal.as_tuple().exponent) for decimal in decimals)
    integers = [int(decimal.scaleb(-exponent)) for decimal in decimals]
    return float(Decimal(math.gcd(*integers)).scaleb(exponent))


def _noise_power(residual: Column, size: Column, rounding: Column) -> float:
    """Estimate the power of a measurement's size that its noise grows with: 0, 1/2 or 1."""
    noisy = np.abs(residual) > rounding
    log_sizes = np.log(size[noisy])
    if len(log_sizes) < _MIN_NOISY_ROWS or np.ptp(log_sizes) < _MIN_LOG_RANGE:
        return 0.0
    slope = np.polyfit(log_sizes, np.log(np.abs(residual[noisy])), 1)[0]
    return float(np.clip(np.round(2 * slope) / 2, 0, 1))


def paired(first: Sample, second: Sample, ignored: str | None = None) -> Pairs:
    """Pair the configurations that two samples share, apart from the `ignored` option."""
    options = first.options.merged(second.options)
    names = sorted((first.columns.keys() & second.columns.keys()) - {ignored}, key=natural)
    old = _by_configuration(first, names, ignored)
    new = _by_configuration(second, names, ignored)
    shared = sorted(old.keys() & new.keys(), key=repr)
    columns = {
        name: column_of([values[at] for values in shared], options.is_categorical(name))
        for at, name in enumerate(names)
    }
    before = np.array([fmean(first.target[old[values]]) for values in shared])
    after = np.array([fmean(second.target[new[values]]) for values in shared])
    if not (first.repetitions and second.repetitions):
        return Pairs(options, columns, before, after)
    earlier = first.repetitions.take(np.array([old[values][0] for values in shared], int))
    later = second.repetitions.take(np.array([new[values][0] for values in shared], int))
    errors = np.hypot(earlier.errors, later.errors)
    freedom = np.where(np.isnan(errors), 0, earlier.freedom + later.freedom)
    return Pairs(options, columns, before, after, Repetitions(errors, freedom))


def _by_configuration(
    sample: Sample, names: list[str], ignored: str | None
) -> dict[tuple[Any, ...], list[int]]:
    """Group the rows. An option that the other sample lacks must be off, or never vary."""
    comparable = np.ones(len(sample.target), bool)
    for name in set(sample.varying) - {*names, ignored}:
        comparable &= [not value for value in listed(sample.columns[name])]
    columns = [listed(sample.columns[name][comparable]) for name in names]
    rows = defaultdict(list)
    for row, *values in zip(np.flatnonzero(comparable).tolist(), *columns, strict=True):
        rows[tuple(values)].append(row)
    return rows
