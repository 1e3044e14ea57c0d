"""The `compact` learner: a floating search for a short sum, judged by a criterion that charges for the search."""

import math
from collections.abc import Sequence

import numpy as np

from perfkb.influence.atoms import Atoms, Feature, readable
from perfkb.influence.options import Column
from perfkb.influence.sample import Fit, Sample
from perfkb.influence.search import Search
from perfkb.influence.terms import Term

MAX_TERMS = 30
MAX_FACTORS = 5


def learn(sample: Sample, knowledge: Sequence[Term]) -> Fit:
    atoms = Atoms(sample, readable(sample, knowledge))
    target = sample.target
    scale = 1 / np.abs(target) if sample.is_relative else np.ones(len(target))
    prices = atoms.costs + math.log(len(set(atoms.slots)) + 1)
    features: list[Feature] = []
    weights = scale
    for _ in range(2):
        search = Search(atoms, target, weights, prices, MAX_FACTORS)
        for feature in features[1:]:
            search.add(feature)
        features = _select(search, 1e-20 * float(np.sum((target * weights) ** 2)))
        design = np.column_stack([atoms.column(feature) for feature in features])
        coefficients, weights = _robust(design, target, scale)
    return Fit(
        [(atoms.term(f), c) for f, c in zip(features, coefficients.tolist(), strict=True)],
        weights,
        len(search.parents) * len(prices) + 1,
    )


def _select(search: Search, floor: float) -> list[Feature]:
    rows = len(search.residual)
    best, chosen = math.inf, list(search.features)

    def criterion() -> float:
        count = len(search.features)
        price = sum(2 + search.price(feature) for feature in search.features[1:])
        return math.log(search.loss + floor + 1e-300) + price / max(rows - count / 2 - 1, 0.5)

    def note() -> None:
        nonlocal best, chosen
        if len(search.features) <= MAX_TERMS and (value := criterion()) < best - 1e-9:
            best, chosen = value, list(search.features)

    note()
    for _ in range(3):
        before = best
        while len(search.features) < min(len(chosen) + 10, rows * 3 // 4 + 1) and search.loss > floor:
            gains, _, prices = search.candidates()
            if not gains.size:
                break
            left = np.maximum(search.loss - gains, 0) + floor + 1e-9 * search.loss
            scores = np.log(left) + prices / (rows - len(search.features))
            number = int(scores.argmin())
            if not np.isfinite(scores.flat[number]) or not search.add(search.candidate(number)):
                break
            note()
        while len(search.features) > max(1, len(chosen) - 3):
            prices = np.array([search.price(feature) for feature in search.features])
            scores = np.log(search.loss + search.losses() + floor) - prices / (rows - len(search.features) + 1)
            search.remove(int(scores[1:].argmin()) + 1)
            note()
        if best == before:
            break
    return chosen


def _robust(design: Column, target: Column, scale: Column) -> tuple[Column, Column]:
    weights = scale
    for _ in range(5):
        weighted = design * weights[:, None]
        sizes = np.linalg.norm(weighted, axis=0)
        coefficients = np.linalg.lstsq(weighted / sizes, target * weights, rcond=None)[0] / sizes
        errors = np.abs(design @ coefficients - target) * scale
        usual = 1.5 * errors.mean() + 1e-9 * np.abs(target * scale).mean() + 1e-300
        weights = scale * np.sqrt(usual / np.maximum(errors, usual))
    return coefficients, weights
