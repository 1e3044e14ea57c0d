"""Stepwise feature selection: Algorithm 1 of Siegmund, Grebhahn, Apel and Kästner (2015).

The chosen terms are kept as an orthonormal basis. Adding a candidate then changes the residual by
one projection, so the error of every candidate's model comes from matrix products, without a refit.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import sympy

from perfkb.influence.arrays import ROUNDING, TINY, Column
from perfkb.influence.learners.factors import Factor, Factors, Feature, described_by
from perfkb.influence.learners.robust import least_squares
from perfkb.influence.learners.sample import Fit, Sample, Task
from perfkb.influence.learners.validation import CrossValidation, Regression
from perfkb.influence.model.terms import Term, level
from perfkb.names import natural

MARGIN = 0.01
"""A term must remove this share of the remaining error."""
MAX_TERMS = 70
MAX_FACTORS = 5
_SHORTLIST = 48
"""So many candidates, those that lower the squared error most, are compared by absolute error."""
_COLLINEAR = 1e-10
"""A candidate adds nothing if less than this share of its square lies outside the chosen terms."""


def stepwise_sum(task: Task) -> Fit:
    """The paper's models are sums, so only the `scale` log gives a product."""
    return CrossValidation(_search, task, task.scale or "linear").fit()


def _search(sample: Sample, knowledge: Sequence[Term]) -> Regression:
    factors = Factors(sample, (Factor(term, term) for term in _functions(sample, knowledge)))
    # With rows weighted by 1/y, least squares minimises the relative error that the paper reports.
    weights = sample.scale
    target = sample.target * weights
    features, design = _forward(factors.values.T, weights, target)
    kept = _backward(design, target)
    coefficients = least_squares(design[:, kept], target).tolist()
    products = factors.weighted([features[number] for number in kept], coefficients)
    terms = [(term.doit(), value) for term, value in products]  # x*x becomes one factor, x^2
    return Regression(terms, weights, candidates=len(features) * len(factors.terms) + 1)


def _functions(sample: Sample, knowledge: Sequence[Term]) -> Iterator[Term]:
    """Yield the paper's functions of single options."""
    yield from knowledge
    for name in sorted(sample.columns.keys() - described_by(knowledge), key=natural):
        option, symbol = sample.options.by_name[name], sympy.Symbol(name)
        if option.kind == "categorical":
            yield from (level(name, value) for value in option.values)
            continue
        yield symbol
        if len(option.values) > 2:
            yield symbol**2
            if option.values[0] > 0:  # also at the values that this sample lacks
                yield sympy.log(symbol)


def _forward(factors: Column, weights: Column, target: Column) -> tuple[list[Feature], Column]:
    """Select products of the factors (rows by factors). Return them and their weighted values.

    The candidates are each factor, alone or times a chosen feature: the paper's hierarchy.
    """
    features: list[Feature] = [()]
    design = weights[:, None]
    basis = _unit(weights)[:, None]
    residual = target - basis @ (basis.T @ target)
    factor_squares = factors**2
    # By feature and factor: the candidate's square, and the part of it that lies in the basis.
    squares = design.T**2 @ factor_squares
    inside = ((design * basis).T @ factors) ** 2
    exact = ROUNDING * np.abs(target).mean()
    max_terms = min(MAX_TERMS, max(2, len(target) * 3 // 4))
    while len(features) < max_terms:
        error = np.abs(residual).mean()
        outside = squares - inside
        may_grow = np.array([len(feature) < MAX_FACTORS for feature in features])
        usable = (outside > _COLLINEAR * squares) & may_grow[:, None]
        if error <= exact or not usable.any():
            break

        overlap = (design * residual[:, None]).T @ factors
        parents, added = _shortlist(overlap, outside, usable)
        candidates = design[:, parents] * factors[:, added]
        directions = _unit(_orthogonal(candidates, basis))
        errors = np.abs(residual[:, None] - directions * (residual @ directions)).mean(axis=0)
        best = int(np.argmax(errors <= errors.min() + ROUNDING * error))
        if error - errors[best] < MARGIN * error:
            break

        features.append((*features[parents[best]], int(added[best])))
        column = candidates[:, best]
        direction = directions[:, best]
        residual = residual - direction * (residual @ direction)
        inside += ((design * direction[:, None]).T @ factors) ** 2
        design = np.column_stack([design, column])
        basis = np.column_stack([basis, direction])
        squares = np.vstack([squares, column**2 @ factor_squares])
        inside = np.vstack([inside, (((basis * column[:, None]).T @ factors) ** 2).sum(axis=0)])
    return features, design


def _shortlist(overlap: Column, outside: Column, usable: Column) -> tuple[Column, ...]:
    """Return the numbers of the best candidates' features and of their factors, earliest first."""
    gains = np.where(usable, overlap**2 / np.where(usable, outside, 1), -1)
    best = np.argsort(-gains, axis=None, kind="stable")[: min(_SHORTLIST, usable.sum())]
    return np.unravel_index(np.sort(best), gains.shape)


def _backward(design: Column, target: Column) -> list[int]:
    """Return the features that stay once those are removed that later ones made obsolete."""
    kept = list(range(design.shape[1]))
    design = _unit(design)
    allowed = None
    while len(kept) > 1:
        inverse = np.linalg.pinv(design[:, kept])
        residual = target - design[:, kept] @ (inverse @ target)
        if allowed is None:
            error = np.abs(residual).mean()
            allowed = max(error * (1 + MARGIN), ROUNDING * np.abs(target).mean())
        # Row j of the pseudo-inverse is the direction that feature j alone contributes.
        own = _unit(inverse.T)
        errors = np.abs(residual[:, None] + own * (target @ own)).mean(axis=0)
        weakest = int(np.argmin(errors))
        if errors[weakest] > allowed:
            break
        del kept[weakest]
    return kept


def _orthogonal(columns: Column, basis: Column) -> Column:
    for _ in range(2):  # once is not enough for a column that nearly lies in the basis
        columns = columns - basis @ (basis.T @ columns)
    return columns


def _unit(columns: Column) -> Column:
    return np.asarray(columns / np.maximum(np.linalg.norm(columns, axis=0), TINY))
