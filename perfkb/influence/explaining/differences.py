"""The terms by which two measurements of the same configurations differ.

A forward search proposes terms for the paired differences. A term stays only if its interval
excludes zero, and intervals are widened for every candidate that was looked at (Bonferroni).
Standard errors are the larger of the classical and the HC3 estimate, with Satterthwaite's degrees
of freedom, so neither uneven noise nor an outlier passes for a change. They are never below what
rounding to the measurements' last digit would cause.
"""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import sympy

from perfkb.expressions.student import critical_value
from perfkb.influence.learners.atoms import Feature, without_one_factor
from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.terms import ONE, Evaluator, Term, level, mentioned, step
from perfkb.names import natural

ALPHA = 0.05
MAX_TERMS = 24
MAX_FACTORS = 3
_PATIENCE = 5
"""Large changes hide each other, so the search goes on for so many steps without support."""
_MAX_STEPS = 12
"""Thresholds that are tried for a numeric option."""
_COLLINEAR = 1e-9
"""A candidate adds nothing if less than this share of its square lies outside the chosen terms."""
_AS_GOOD = 1e-9
"""Candidates whose gains differ by this share fit alike, and the shortest is chosen."""
_ROUNDING = 1e-11
"""A difference below this share of the measurements is an error of floating point."""
_RANK_TOLERANCE = 1e-7
_MIN_FREE_SHARE = 1e-6
"""HC3 divides by one minus a row's leverage, which is 0 for a row with a term of its own."""
_MIN_NOISY_ROWS = 8
_MIN_LOG_RANGE = 0.1
"""Fewer noisy rows, or sizes that differ less, cannot show how noise grows with size."""


class Change(NamedTuple):
    """A term's coefficient in the difference, with its interval."""

    term: Term
    change: float
    low: float
    high: float
    effect: float
    """The size of the change times the term's range."""
    relative: float | None
    """The signed effect as a share of the first measurement, where the term applies."""


class _Differences(NamedTuple):
    values: Column
    rounding: Column
    """The error of floating point in each."""
    tick: float
    """The resolution of the measurements."""


class _Supported(NamedTuple):
    feature: Feature
    coefficient: float
    margin: float


class _Estimate(NamedTuple):
    coefficients: Column
    standard_errors: Column
    freedom: Column
    residual: Column

    def margins(self, alpha: float) -> Column:
        critical = [critical_value(freedom, alpha) for freedom in self.freedom.tolist()]
        return np.asarray(critical * self.standard_errors)

    def strength(self, alpha: float) -> Column:
        """Above 1 where the interval excludes zero."""
        return np.asarray(np.abs(self.coefficients) / self.margins(alpha))


def changes_between(
    options: Options,
    columns: Mapping[str, Column],
    before: Column,
    after: Column,
    alpha: float = ALPHA,
) -> list[Change]:
    """Largest effect first. Where nothing changed, the chance of any result is at most `alpha`."""
    if len(before) < 2 or (before == after).all():
        return []
    terms, atoms = _atoms(options, columns, len(before))
    size = (np.abs(before) + np.abs(after)) / 2
    size = np.maximum(size, size[size > 0].min())
    differences = _Differences(after - before, _ROUNDING * size, _tick(np.append(before, after)))
    search = _Search(terms, atoms, differences, np.ones(len(size)), alpha)
    if power := _noise_power(search.residual(), size, differences.rounding):
        search = _Search(terms, atoms, differences, (size / size.mean()) ** -power, alpha)

    found = []
    for feature, coefficient, margin in search.supported():
        values = atoms[:, feature].prod(axis=1)
        effect = float(coefficient * (np.ptp(values) or 1.0))
        base = float(np.abs(before[values != 0]).mean())
        change = Change(
            term=sympy.Mul(ONE, *(terms[atom] for atom in feature)),
            change=coefficient,
            low=coefficient - margin,
            high=coefficient + margin,
            effect=abs(effect),
            relative=effect / base if base else None,
        )
        found.append(change)
    # Effects that differ only by rounding stay in the order in which they were found.
    return sorted(found, key=lambda change: -float(f"{change.effect:.9g}"))


def _atoms(options: Options, columns: Mapping[str, Column], rows: int) -> tuple[list[Term], Column]:
    """Terms over one option, and their values as rows by terms.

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
        group = options.group_of.get(name)
        if group and group.members[0] == name:
            others.append(sympy.Symbol(name))
        else:
            plain.append(sympy.Symbol(name))
        others += _steps_and_curves(name, columns[name])

    evaluate = Evaluator(columns, rows)
    usable = {}
    for term in plain + others:
        values = evaluate(term)
        if np.isfinite(values).all() and np.ptp(values) > 0:
            usable[term] = values
    return list(usable), np.array(list(usable.values())).reshape(len(usable), rows).T


def _steps_and_curves(name: str, column: Column) -> list[Term]:
    seen = np.unique(column[~np.isnan(column)])
    if len(seen) <= 2:
        return []
    places = np.unique(np.linspace(0, len(seen) - 2, _MAX_STEPS).round().astype(int))
    steps = [step(name, float(threshold)) for threshold in seen[places]]
    symbol = sympy.Symbol(name)
    return [*steps, symbol**2, sympy.log(symbol), 1 / symbol]


def _tick(values: Column) -> float:
    """The largest step that all values are multiples of.

    With a coarse clock, a few equal ticks would otherwise look like a change without noise.
    """
    decimals = [Decimal(f"{value:.12g}") for value in np.unique(values)]
    exponent = min(int(each.as_tuple().exponent) for each in decimals)
    integers = [int(each.scaleb(-exponent)) for each in decimals]
    return float(Decimal(math.gcd(*integers)).scaleb(exponent))


def _noise_power(residual: Column, size: Column, rounding: Column) -> float:
    """The power of a measurement's size that its noise grows with: 0, 1/2, or 1 for a share."""
    noisy = np.abs(residual) > rounding
    log_sizes = np.log(size[noisy])
    if len(log_sizes) < _MIN_NOISY_ROWS or np.ptp(log_sizes) < _MIN_LOG_RANGE:
        return 0.0
    slope = np.polyfit(log_sizes, np.log(np.abs(residual[noisy])), 1)[0]
    return float(np.clip(np.round(2 * slope) / 2, 0, 1))


class _Search:
    """Forward selection and backward elimination, among products of the columns of `atoms`."""

    def __init__(
        self,
        terms: list[Term],
        atoms: Column,
        differences: _Differences,
        weights: Column,
        alpha: float,
    ) -> None:
        self._atoms = atoms
        self._weights = weights
        self._alpha = alpha
        self._target = differences.values * weights
        self._floor = float(np.mean(differences.rounding * weights))
        self._tick_variance = (differences.tick * weights) ** 2 / 6  # of two uniform errors
        names = [min(mentioned(term)) for term in terms]
        _, self._option_of = np.unique(names, return_inverse=True)
        self._compared: set[Feature] = {()}
        self._chosen = self._backward(self._forward())

    @property
    def _corrected_alpha(self) -> float:
        return self._alpha / len(self._compared)

    def residual(self) -> Column:
        return np.asarray(self._estimate(self._with_constant()).residual / self._weights)

    def supported(self) -> list[_Supported]:
        """The features whose intervals exclude zero.

        A drift of all configurations is fitted even where it has no support, so that it is not laid
        on a term.
        """
        while True:
            features = self._with_constant()
            estimate = self._estimate(features)
            strengths = zip(estimate.strength(self._corrected_alpha), features, strict=True)
            weak = [(strength, each) for strength, each in strengths if each and strength <= 1]
            if not weak:
                break
            _, weakest = min(weak)
            self._chosen.remove(weakest)
        margins = estimate.margins(self._corrected_alpha).tolist()
        found = map(_Supported, features, estimate.coefficients.tolist(), margins)
        return [each for each in found if abs(each.coefficient) > each.margin]

    def _with_constant(self) -> list[Feature]:
        """The chosen features, and the constant if the rows can tell it from them."""
        features = list(dict.fromkeys([*self._chosen, ()]))
        design = self._design(features)
        rank = np.linalg.matrix_rank(design / np.linalg.norm(design, axis=0), _RANK_TOLERANCE)
        return features if rank == len(features) < len(design) else self._chosen

    def _forward(self) -> list[Feature]:
        chosen: list[Feature] = []
        supported = 0
        residual = self._target
        while len(chosen) < min(MAX_TERMS, len(residual) // 2, supported + _PATIENCE):
            if np.abs(residual).mean() <= self._floor:
                break
            best = self._best(chosen, residual)
            if best is None:
                break
            chosen.append(best)
            estimate = self._estimate(chosen)
            residual = estimate.residual
            # Each step past the last supported one is a further chance to be wrong, so it has half
            # as much to spend.
            alpha = self._corrected_alpha / 2 ** (len(chosen) - supported)
            if estimate.strength(alpha)[-1] > 1:
                supported = len(chosen)
        return chosen[:supported]

    def _best(self, chosen: list[Feature], residual: Column) -> Feature | None:
        """The candidate that explains most of the residual: a parent, alone or times an atom."""
        basis = np.linalg.qr(self._design(chosen)).Q
        factors = np.column_stack([np.ones(len(residual)), self._atoms])
        gains: dict[Feature, float] = {}
        for parent in _parents(chosen):
            candidates = self._design([parent]) * factors
            squares = (candidates**2).sum(axis=0)
            outside = squares - ((basis.T @ candidates) ** 2).sum(axis=0)
            usable = (outside > _COLLINEAR * squares) & (np.count_nonzero(candidates, axis=0) > 1)
            usable[1:] &= ~np.isin(self._option_of, self._option_of[list(parent)])
            found = (residual @ candidates)[usable] ** 2 / outside[usable]
            for factor, gain in zip(np.flatnonzero(usable).tolist(), found.tolist(), strict=True):
                feature = tuple(sorted((*parent, factor - 1))) if factor else parent
                gains.setdefault(feature, gain)
        self._compared |= gains.keys()
        most = max(gains.values(), default=0)
        ties = [feature for feature, gain in gains.items() if gain >= most * (1 - _AS_GOOD)]
        return min(ties, key=_shortest_first, default=None)

    def _backward(self, chosen: list[Feature]) -> list[Feature]:
        while chosen:
            strength = self._estimate(chosen).strength(self._corrected_alpha)
            if not strength.min() <= 1:
                break
            del chosen[int(strength.argmin())]
        return chosen

    def _design(self, features: list[Feature]) -> Column:
        columns = [self._atoms[:, feature].prod(axis=1) * self._weights for feature in features]
        return np.array(columns).reshape(len(features), len(self._weights)).T

    def _estimate(self, features: list[Feature]) -> _Estimate:
        basis, triangle = np.linalg.qr(self._design(features))
        shares = np.linalg.solve(triangle, basis.T)  # of each row in each coefficient
        squares = shares**2
        residual = self._target - basis @ (basis.T @ self._target)
        freedom = len(residual) - len(features)
        leverage = (basis**2).sum(axis=1)

        classical = max(residual @ residual / freedom, self._floor**2) * squares.sum(axis=1)
        hc3 = squares @ (residual / np.maximum(1 - leverage, _MIN_FREE_SHARE)) ** 2
        from_ticks = squares @ self._tick_variance
        errors = np.sqrt(np.max([classical, hc3, from_ticks], axis=0))
        satterthwaite = squares.sum(axis=1) ** 2 / (squares**2).sum(axis=1)
        coefficients = shares @ self._target
        return _Estimate(coefficients, errors, np.minimum(satterthwaite, freedom), residual)


def _parents(chosen: list[Feature]) -> list[Feature]:
    """The constant, the chosen features, and what is left of those without one factor."""
    parents = {(), *chosen}
    for feature in chosen:
        parents.update(without_one_factor(feature))
    return sorted((each for each in parents if len(each) < MAX_FACTORS), key=_shortest_first)


def _shortest_first(feature: Feature) -> tuple[int, Feature]:
    return len(feature), feature
