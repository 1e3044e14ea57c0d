"""The terms by which two measurements of the same configurations differ, as far as the data supports them.

A forward search proposes terms for the paired differences. A term stays only if its interval excludes zero, and
intervals are widened for every candidate that was looked at (Bonferroni). Standard errors are the larger of the
classical and the HC3 estimate, with Satterthwaite's degrees of freedom, so neither uneven noise nor an outlier
passes for a change. They are never below what rounding to the measurements' last digit would cause.
"""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import sympy
from scipy.special import stdtrit

from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.terms import ONE, Evaluator, Term, level, mentioned, step
from perfkb.names import natural

ALPHA = 0.05
MAX_TERMS = 24
MAX_FACTORS = 3
_PATIENCE = 5
"""Several large changes hide each other, so the search goes on for so many steps without support."""
_MOST_STEPS = 12
_NEW = 1e-9

_Product = tuple[int, ...]


class Change(NamedTuple):
    """`effect` is the change times the term's range. `relative` compares it with the first measurement, where the
    term applies.
    """

    term: Term
    change: float
    low: float
    high: float
    effect: float
    relative: float | None


class _Differences(NamedTuple):
    """`rounding` is the error of floating point in each, and `tick` the resolution of the measurements."""

    values: Column
    rounding: Column
    tick: float


class _Estimate(NamedTuple):
    coefficients: Column
    errors: Column
    freedom: Column
    residual: Column

    def margins(self, alpha: float) -> Column:
        return np.asarray(-stdtrit(self.freedom, alpha / 2) * self.errors)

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
    differences = _Differences(after - before, 1e-11 * size, _tick(np.append(before, after)))
    search = _Search(terms, atoms, differences, np.ones(len(size)), alpha)
    if power := _noise_power(search.residual(), size, differences.rounding):
        search = _Search(terms, atoms, differences, (size / size.mean()) ** -power, alpha)
    found = []
    for product, change, margin in search.result():
        values = atoms[:, product].prod(axis=1)
        spread, base = np.ptp(values) or 1.0, np.abs(before[values != 0]).mean()
        relative = float(change * spread / base) if base else None
        term = sympy.Mul(ONE, *(terms[atom] for atom in product))
        found.append(
            Change(
                term,
                change,
                change - margin,
                change + margin,
                float(abs(change) * spread),
                relative,
            )
        )
    return sorted(found, key=lambda each: -float(f"{each.effect:.9g}"))


def _atoms(options: Options, columns: Mapping[str, Column], rows: int) -> tuple[list[Term], Column]:
    """Terms over one option, and their values (rows by terms). Of terms that fit alike, the earliest is chosen."""
    plain: list[Term] = []
    others: list[Term] = []
    for name in sorted(columns, key=natural):
        option, symbol, column = options.by_name[name], sympy.Symbol(name), columns[name]
        if option.kind == "categorical":
            plain += [level(name, value) for value in option.values[1:]]
            others += [level(name, value) for value in option.values[:1]]
            continue
        group = options.group_of.get(name)
        (others if group and group.members[0] == name else plain).append(symbol)
        values = np.unique(column[~np.isnan(column)])
        if len(values) > 2:
            thresholds = values[
                np.unique(np.linspace(0, len(values) - 2, _MOST_STEPS).round().astype(int))
            ]
            others += [
                *(step(name, float(each)) for each in thresholds),
                symbol**2,
                sympy.log(symbol),
                1 / symbol,
            ]
    evaluate = Evaluator(columns, rows)
    usable = {
        t: v for t in (*plain, *others) if np.isfinite(v := evaluate(t)).all() and np.ptp(v) > 0
    }
    return list(usable), np.array(list(usable.values())).reshape(len(usable), rows).T


def _tick(values: Column) -> float:
    """The largest step that all values are multiples of. With a coarse clock, a few equal ticks look like no noise."""
    decimals = [Decimal(f"{value:.12g}") for value in np.unique(values)]
    unit = min(int(each.as_tuple().exponent) for each in decimals)
    return float(Decimal(math.gcd(*(int(each.scaleb(-unit)) for each in decimals))).scaleb(unit))


def _noise_power(residual: Column, size: Column, rounding: Column) -> float:
    """The power of a measurement's size that its noise grows with: 0 for even noise, 1 for a percentage."""
    noisy = np.abs(residual) > rounding
    if noisy.sum() < 8 or np.ptp(np.log(size[noisy])) < 0.1:
        return 0.0
    slope = np.polyfit(np.log(size[noisy]), np.log(np.abs(residual[noisy])), 1)[0]
    return float(np.clip(np.round(2 * slope) / 2, 0, 1))


class _Search:
    """Products are tuples of columns of `atoms`; the empty one is the constant."""

    def __init__(
        self,
        terms: list[Term],
        atoms: Column,
        differences: _Differences,
        weights: Column,
        alpha: float,
    ) -> None:
        self._atoms, self._weights, self._target = atoms, weights, differences.values * weights
        self._floor, self._alpha = float(np.mean(differences.rounding * weights)), alpha
        self._tick_variance = (differences.tick * weights) ** 2 / 6  # of two uniform errors
        self._option = np.unique([min(mentioned(term)) for term in terms], return_inverse=True)[1]
        self._seen: set[_Product] = {()}
        self._chosen = self._backward(self._forward())

    @property
    def _level(self) -> float:
        return self._alpha / len(self._seen)

    def residual(self) -> Column:
        return np.asarray(self._estimate(self._with_constant()).residual / self._weights)

    def result(self) -> list[tuple[_Product, float, float]]:
        """Each supported product with its coefficient and margin.

        A drift of all configurations is fitted even where it has no support, so that it is not laid on a term.
        """
        while True:
            products = self._with_constant()
            estimate = self._estimate(products)
            strength = estimate.strength(self._level)
            weak = [
                (strength[at], product)
                for at, product in enumerate(products)
                if product and strength[at] <= 1
            ]
            if not weak:
                found = zip(
                    products,
                    estimate.coefficients.tolist(),
                    estimate.margins(self._level),
                    strict=True,
                )
                return [
                    (product, value, float(margin))
                    for product, value, margin in found
                    if abs(value) > margin
                ]
            self._chosen.remove(min(weak)[1])

    def _with_constant(self) -> list[_Product]:
        products = list(dict.fromkeys([*self._chosen, ()]))
        design = self._design(products)
        independent = np.linalg.matrix_rank(design / np.linalg.norm(design, axis=0), 1e-7) == len(
            products
        )
        return products if independent and len(products) < len(design) else self._chosen

    def _forward(self) -> list[_Product]:
        chosen: list[_Product] = []
        supported, residual = 0, self._target
        while len(chosen) < min(MAX_TERMS, len(residual) // 2, supported + _PATIENCE):
            best = self._best(chosen, residual) if np.abs(residual).mean() > self._floor else None
            if best is None:
                break
            chosen.append(best)
            estimate = self._estimate(chosen)
            residual = estimate.residual
            # Each step past the last supported one is a further chance to be wrong, and has half as much to spend.
            if estimate.strength(self._level / 2 ** (len(chosen) - supported))[-1] > 1:
                supported = len(chosen)
        return chosen[:supported]

    def _best(self, chosen: list[_Product], residual: Column) -> _Product | None:
        """The product that explains most of the residual, of those that add one factor to a part of a chosen one."""
        parts = [(), *chosen, *(p[:at] + p[at + 1 :] for p in chosen for at in range(len(p)))]
        parents = sorted(
            {part for part in parts if len(part) < MAX_FACTORS}, key=lambda part: (len(part), part)
        )
        basis = np.linalg.qr(self._design(chosen))[0]
        factors = np.column_stack([np.ones(len(residual)), self._atoms])
        gains: dict[_Product, float] = {}
        for parent in parents:
            candidates = self._design([parent]) * factors
            norms = (candidates**2).sum(axis=0)
            fresh = norms - ((basis.T @ candidates) ** 2).sum(axis=0)
            usable = (fresh > _NEW * norms) & (np.count_nonzero(candidates, axis=0) > 1)
            usable[1:] &= ~np.isin(self._option, self._option[list(parent)])
            gain = (residual @ candidates)[usable] ** 2 / fresh[usable]
            for at, value in zip(np.flatnonzero(usable).tolist(), gain.tolist(), strict=True):
                gains.setdefault(tuple(sorted((*parent, at - 1))) if at else parent, value)
        self._seen |= gains.keys()
        most = max(gains.values(), default=0)
        ties = [product for product, gain in gains.items() if gain >= most * (1 - 1e-9)]
        return min(ties, key=lambda product: (len(product), product), default=None)

    def _backward(self, chosen: list[_Product]) -> list[_Product]:
        while chosen and (strength := self._estimate(chosen).strength(self._level)).min() <= 1:
            del chosen[int(strength.argmin())]
        return chosen

    def _design(self, products: list[_Product]) -> Column:
        columns = [self._atoms[:, product].prod(axis=1) * self._weights for product in products]
        return np.array(columns).reshape(len(products), len(self._weights)).T

    def _estimate(self, products: list[_Product]) -> _Estimate:
        basis, triangle = np.linalg.qr(self._design(products))
        shares = np.linalg.solve(triangle, basis.T)  # of each row in each coefficient
        residual = self._target - basis @ (basis.T @ self._target)
        freedom, squares = len(residual) - len(products), shares**2
        classical = max(residual @ residual / freedom, self._floor**2) * squares.sum(axis=1)
        robust = squares @ (residual / np.maximum(1 - (basis**2).sum(axis=1), 1e-6)) ** 2
        errors = np.sqrt(np.max([classical, robust, squares @ self._tick_variance], axis=0))
        effective = np.minimum(squares.sum(axis=1) ** 2 / (squares**2).sum(axis=1), freedom)
        return _Estimate(shares @ self._target, errors, effective, residual)
