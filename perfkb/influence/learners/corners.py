"""Corners: groups of configurations that a fit misses by far, and that share a few settings.

A robust fit takes such rows for outliers. Outliers fall anywhere, though, and do not repeat. So the
rows that a fit misses are searched for a conjunction of conditions that holds for them and for few
others. It counts if chance would not make one so good, or if repetitions confirm its rows.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import sympy

from perfkb.influence.arrays import ALPHA, TINY, Column
from perfkb.influence.learners.factors import Factors, switches
from perfkb.influence.learners.robust import main_effects, typical_error
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.conditions import Condition, conditions_in
from perfkb.influence.model.terms import ONE, Term, inert

MAX_CORNERS = 4
MAX_CONDITIONS = 6
_FAR = 5
"""A row is missed if its residual is so many times the typical one."""
_LEAST_MISS = math.log(1.15)
"""Where errors are relative, a smaller one is not worth a corner."""
_CONFIRMED = 5
"""Repetitions confirm a residual of so many of their standard errors."""
_PURITY = 0.75
"""So much of a corner must be missed."""
_CHANCE_IF_CONFIRMED = 1.0
_DENSE = 0.5
"""In a sample with this share of the grid, a conjunction says little about unmeasured rows."""
_BEAM = 4
_MAX_EXPANDED = 2
"""Each negation doubles the terms that a corner expands to, so more are written with `max`."""
_FEW_SWITCHES_ON = 4
"""An option-wise or pair-wise sample has at most so many on in its average row."""
_LEAST_SPIKE = 4
"""To predict a lower spike in vain costs little."""
_FAR_SPIKE = 8
"""A spike is also so many times the typical residual."""


class Corner(NamedTuple):
    """`rows` marks those that meet the conditions, and `residual` is their median."""

    conditions: tuple[Condition, ...]
    rows: Column
    residual: float

    @property
    def term(self) -> Term:
        """The factor that is 1 in the corner, and 0 elsewhere."""
        met = [condition.indicator for condition in self.conditions if not condition.negated]
        unmet = [condition.indicator for condition in self.conditions if condition.negated]
        if len(unmet) > _MAX_EXPANDED:
            any_met = unmet[0]
            for indicator in unmet[1:]:
                any_met = inert(sympy.Max, any_met, indicator)
            unmet = [any_met]
        negations = [inert(sympy.Add, ONE, inert(sympy.Mul, -ONE, factor)) for factor in unmet]
        return inert(sympy.Mul, *met, *negations)


def missed_rows(sample: Sample, residuals: Column) -> Column:
    """Mark the rows far from their prediction. `residuals` are on the scale of `log_target`."""
    sizes = np.abs(residuals)
    least = _LEAST_MISS if sample.has_log_target else _LEAST_MISS * sample.target.std()
    return np.asarray(sizes > max(_FAR * typical_error(sizes), least))


def _confirmed_rows(sample: Sample, residuals: Column) -> Column:
    """Mark the rows whose repetitions agree far better with each other than with the fit."""
    if sample.repetitions is None:
        return np.zeros(len(residuals), bool)
    errors = sample.repetitions.errors * sample.scale
    if not np.isnan(errors).all():  # a few runs may agree by chance
        errors = np.maximum(errors, np.nanmedian(errors))
    return np.asarray(np.abs(residuals) > _CONFIRMED * errors)


def corners_in(sample: Sample, residuals: Column) -> list[Corner]:
    """Return the corners, most evident first. `residuals` are on the scale of `log_target`."""
    missed = missed_rows(sample, residuals)
    if not missed.any():
        return []
    search = _Search(sample, _confirmed_rows(sample, residuals))
    corners: list[Corner] = []
    while missed.any() and len(corners) < MAX_CORNERS:
        found = [search.best(marked) for marked in _markings(missed, residuals)]
        evident = list(filter(None, found))
        if not evident:
            break
        best = min(evident, key=lambda conjunction: conjunction.log_chance)
        conditions = tuple(search.conditions[number] for number in best.numbers)
        residual = float(np.median(residuals[best.rows]))
        corners.append(Corner(conditions, best.rows, residual))
        missed = missed & ~best.rows
    return corners


def _markings(missed: Column, residuals: Column) -> list[Column]:
    """Return the rows missed in each direction, and those of them that are missed most."""
    distinct: dict[bytes, Column] = {}
    for signed in (residuals, -residuals):
        marked = missed & (signed > 0)
        if marked.any():
            worst = marked & (signed > signed[marked].max() / 2)
            distinct |= {marked.tobytes(): marked, worst.tobytes(): worst}
    return list(distinct.values())


class _Conjunction(NamedTuple):
    """`log_chance` is that of finding so good a one among outliers that fall anywhere."""

    numbers: tuple[int, ...]
    rows: Column
    log_chance: float


class _Search:
    """A beam search among conjunctions of the sample's conditions."""

    def __init__(self, sample: Sample, confirmed: Column) -> None:
        self.conditions = conditions_in(sample.options, sample.columns)
        self._rows = len(sample.target)
        met = [condition.holds(sample.columns) for condition in self.conditions]
        self._met = np.array(met).reshape(len(met), self._rows)
        self._confirmed = confirmed
        self._is_dense = bool(confirmed.any()) and sample.share_of_grid >= _DENSE

    def best(self, marked: Column) -> _Conjunction | None:
        """Return the least likely of the conjunctions that count."""
        beam = [_Conjunction((), np.ones(self._rows, bool), 0.0)]
        counting = []
        for _ in range(MAX_CONDITIONS):
            beam = self._narrowed(beam, marked)
            counting += [found for found in beam if self._counts(found, marked)]
        return min(counting, key=lambda conjunction: conjunction.log_chance, default=None)

    def _counts(self, conjunction: _Conjunction, marked: Column) -> bool:
        rows = conjunction.rows
        if marked[rows].mean() < _PURITY:
            return False
        if not self._confirmed[rows & marked].all():
            return conjunction.log_chance < math.log(ALPHA)
        return self._is_dense or conjunction.log_chance < math.log(_CHANCE_IF_CONFIRMED)

    def _narrowed(self, beam: Sequence[_Conjunction], marked: Column) -> list[_Conjunction]:
        """Return the best conjunctions with one more condition."""
        total = int(marked.sum())
        offers = []
        for parent in beam:
            sizes = np.count_nonzero(self._met[:, parent.rows], axis=1)
            hits = np.count_nonzero(self._met[:, parent.rows & marked], axis=1)
            gains = _likelihood_ratio(hits, sizes, total, self._rows)
            usable = (sizes < parent.rows.sum()) & (hits * self._rows > sizes * total)
            for number in np.argsort(-gains * usable, kind="stable")[:_BEAM].tolist():
                if usable[number]:
                    offers.append((-gains[number], (*parent.numbers, number), parent))
        distinct: dict[bytes, _Conjunction] = {}
        for _, numbers, parent in sorted(offers, key=lambda offer: offer[:2]):
            rows = parent.rows & self._met[numbers[-1]]
            if len(distinct) < _BEAM and rows.tobytes() not in distinct:
                log_chance = self._log_chance(len(numbers), rows, marked)
                distinct[rows.tobytes()] = _Conjunction(numbers, rows, log_chance)
        return list(distinct.values())

    def _log_chance(self, length: int, rows: Column, marked: Column) -> float:
        """Return the hypergeometric probability, times the number of conjunctions that long."""
        size, total, hits = int(rows.sum()), int(marked.sum()), int(marked[rows].sum())
        ways = _log_choose(size, hits) + _log_choose(self._rows - size, total - hits)
        return ways - _log_choose(self._rows, total) + _log_choose(len(self.conditions), length)


def _likelihood_ratio(hits: Column, sizes: Column, total: int, rows: int) -> Column:
    """Return the log likelihood ratio for one rate of marks inside each set and one outside."""

    def log_likelihood(marked: Column, among: Column) -> Column:
        rate = marked / np.maximum(among, 1)
        unmarked = (among - marked) * np.log(1 - rate + TINY)
        return np.asarray(marked * np.log(rate + TINY) + unmarked)

    constant = log_likelihood(np.array(total), np.array(rows))
    inside = log_likelihood(hits, sizes)
    return np.asarray(inside + log_likelihood(total - hits, rows - sizes) - constant)


def _log_choose(count: int, chosen: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)


def stray_spikes(sample: Sample, factors: Factors) -> Column:
    """Mark the few rows that are many times too high, and whose cause the sample cannot show.

    A row with many switches on fits any product of them. A search would pick one, and predict the
    spike for all that share it. To miss a spike is an error of 100%, but to predict a factor of 300
    in vain is one of 30,000%. So the higher a spike is, the more certain its cause must be.
    A designed or a dense sample has no such rows, since it leaves no choice of causes.
    """
    rows = len(sample.target)
    none = np.zeros(rows, bool)
    if not sample.has_log_target or np.ptp(sample.log_target) < math.log(_LEAST_SPIKE):
        return none
    switched_on = sample.design(factor.term for factor in switches(sample)).sum()
    if switched_on <= _FEW_SWITCHES_ON * rows or sample.share_of_grid >= _DENSE:
        return none
    residuals = sample.log_target - main_effects(factors.plain, sample.log_target)
    typical = typical_error(np.abs(residuals))
    spikes = residuals > max(math.log(_LEAST_SPIKE), _FAR_SPIKE * typical)
    # A cause that fits k spikes is wrong for about one in k further rows.
    spikes &= residuals > math.log(spikes.sum() or 1)
    for corner in corners_in(sample, np.where(spikes, residuals, 0)):
        if _doubtful_share(corner, sample) * math.exp(corner.residual) < _LEAST_SPIKE:
            spikes &= ~corner.rows
    return np.asarray(spikes)


def _doubtful_share(corner: Corner, sample: Sample) -> float:
    """Return the share of a corner that would be lost, if its cause had one more condition.

    That can be any condition that its rows all meet, and that its own conditions do not imply.
    """
    columns = sample.columns
    conditions = conditions_in(sample.options, columns)
    met = np.array([condition.holds(columns) for condition in conditions])
    shared = met[met[:, corner.rows].all(axis=1)]
    unmet = [1 - shared[:, own.holds(columns)].mean(axis=1) for own in corner.conditions]
    return float(np.min(unmet, axis=0).max())
