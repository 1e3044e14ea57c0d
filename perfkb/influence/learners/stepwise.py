"""Stepwise feature selection: Algorithm 1 of Siegmund, Grebhahn, Apel and Kästner (2015), vectorised.

The chosen terms are kept as an orthonormal basis. Adding a candidate then changes the residual by one projection, so
the error of every candidate's refitted model comes from matrix products, without a refit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import sympy

from perfkb.influence.learners.robust import least_squares
from perfkb.influence.learners.sample import Fit, Sample
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import ONE, Evaluator, Term, level, mentioned
from perfkb.names import natural

MARGIN = 0.01
"""A term must remove this share of the remaining error."""
THRESHOLD = 1e-9
MAX_TERMS = 70
MAX_FACTORS = 5
_SHORTLIST = 48
_NEW = 1e-10


class _Atom(NamedTuple):
    term: Term
    values: Column


def learn(sample: Sample, knowledge: Sequence[Term]) -> Fit:
    atoms = _atoms(sample, knowledge)
    # With rows weighted by 1/y, least squares minimises the relative error that the paper reports.
    weights = sample.scale
    target = sample.target * weights
    matrix = (
        np.column_stack([atom.values for atom in atoms]) if atoms else np.empty((len(target), 0))
    )
    features, design = _forward(matrix, weights, target)
    kept = _backward(design, target)
    coefficients = least_squares(design[:, kept], target)
    terms = [sympy.Mul(ONE, *(atoms[atom].term for atom in features[number])) for number in kept]
    return Fit(
        list(zip(terms, coefficients.tolist(), strict=True)),
        weights,
        len(features) * len(atoms) + 1,
    )


def _atoms(sample: Sample, knowledge: Sequence[Term]) -> list[_Atom]:
    """The terms over single options. Domain knowledge replaces the standard functions of the option it is about."""
    known = {name for term in knowledge if len(mentioned(term)) == 1 for name in mentioned(term)}
    terms = list(knowledge)
    for name in sorted(sample.columns.keys() - known, key=natural):
        option, symbol = sample.options.by_name[name], sympy.Symbol(name)
        if option.kind == "categorical":
            terms += [level(name, value) for value in option.values]
        else:
            terms += [symbol] if len(option.values) <= 2 else [symbol, symbol**2, sympy.log(symbol)]
    evaluate = Evaluator(sample.columns, len(sample.target))
    # A function must exist at every value of its option, also at those that this sample lacks.
    undefined = {
        sympy.log(sympy.Symbol(n))
        for n, o in sample.options.by_name.items()
        if o.kind == "numeric" and o.values[0] <= 0
    }
    atoms = (_Atom(term, evaluate(term)) for term in terms if term not in undefined)
    return [atom for atom in atoms if np.isfinite(atom.values).all() and np.ptp(atom.values) > 0]


def _forward(
    atoms: Column, weights: Column, target: Column
) -> tuple[list[tuple[int, ...]], Column]:
    """Features as products of atoms (rows by atoms), and their weighted values.

    The candidates are each atom, and each chosen feature times each atom: the paper's hierarchy.
    """
    features: list[tuple[int, ...]] = [()]
    design, basis = weights[:, None], _unit(weights)[:, None]
    residual = target - basis @ (basis.T @ target)
    squares = atoms**2
    norms = design.T**2 @ squares
    explained = ((design * basis).T @ atoms) ** 2
    floor = THRESHOLD * np.abs(target).mean()
    while (
        len(features) < min(MAX_TERMS, max(2, len(target) * 3 // 4))
        and (error := np.abs(residual).mean()) > floor
    ):
        fresh = norms - explained
        usable = (fresh > _NEW * norms) & (
            np.array([len(feature) for feature in features]) < MAX_FACTORS
        )[:, None]
        if not usable.any():
            break
        gains = np.where(
            usable, ((design * residual[:, None]).T @ atoms) ** 2 / np.where(usable, fresh, 1), -1
        )
        shortlist = np.argsort(-gains, axis=None, kind="stable")[: min(_SHORTLIST, usable.sum())]
        parents, factors = np.unravel_index(np.sort(shortlist), gains.shape)
        candidates = design[:, parents] * atoms[:, factors]
        directions = _unit(_orthogonal(candidates, basis))
        errors = np.abs(residual[:, None] - directions * (residual @ directions)).mean(axis=0)
        best = int(
            np.argmax(errors <= errors.min() + 1e-9 * error)
        )  # of equals, the one with the earliest parent
        if error - errors[best] < MARGIN * error:
            break
        direction, column = directions[:, best], candidates[:, best]
        features.append((*features[parents[best]], int(factors[best])))
        residual = residual - direction * (residual @ direction)
        explained += ((design * direction[:, None]).T @ atoms) ** 2
        design, basis = np.column_stack([design, column]), np.column_stack([basis, direction])
        norms = np.vstack([norms, column**2 @ squares])
        explained = np.vstack([explained, (((basis * column[:, None]).T @ atoms) ** 2).sum(axis=0)])
    return features, design


def _backward(design: Column, target: Column) -> list[int]:
    """The features that stay once those are removed that later ones made obsolete."""
    kept, design = list(range(design.shape[1])), _unit(design)
    allowed = None
    while len(kept) > 1:
        # Row j of the pseudo-inverse is the direction that feature j alone contributes.
        inverse = np.linalg.pinv(design[:, kept])
        residual, own = target - design[:, kept] @ (inverse @ target), _unit(inverse.T)
        error = np.abs(residual).mean()
        allowed = allowed or max(error * (1 + MARGIN), THRESHOLD * np.abs(target).mean())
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
    return np.asarray(columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-300))
