"""What to run: a formula's optimum, or for a learned model what the evidence supports.

A search seeks out the very places where a learned formula is too hopeful. So a configuration that
was not measured is recommended only if it beats the best measurement by a margin.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.errors import PerfkbError
from perfkb.influence.model.model import Model
from perfkb.influence.optimizing.best_configuration import (
    AT_LIMIT,
    Best,
    OutOfBounds,
    SearchEnded,
    best_configuration,
)
from perfkb.influence.optimizing.regions import Region
from perfkb.spaces.space import Configuration

_MARGIN = 0.5
"""A share of the way to the worse end of the 95% interval. It makes a gain five in six likely."""


class Measurement(NamedTuple):
    configuration: Configuration
    score: float


class Recommendation(NamedTuple):
    """The `configuration` to run, with its own mean score if it has been `measured`.

    Where that is not the formula's optimum, `try_next` is, and `objection` says what speaks against
    it. `doubts` say why the search for that optimum proves nothing.
    """

    configuration: Configuration
    measured: float | None
    best_measured: Measurement | None
    try_next: Configuration | None
    objection: str | None
    doubts: list[str]


def recommend(
    model: Model, sign: int, region: Region, measurements: Sequence[Measurement]
) -> Recommendation:
    """Minimise `sign` times the measure. Ties go to the best measured configuration."""
    ranked = sorted(measurements, key=lambda one: (sign * one.score, repr(one.configuration)))
    best = next((one for one in ranked if region.admits(one.configuration)), None)
    optimum, doubts = _optimum(model, sign, region, best)
    chosen, objection = optimum, None
    if model.is_learned and best and _changes(best.configuration, optimum):
        objection = _objection(optimum, model, sign, region, ranked, best)
        if objection:
            chosen = {name: best.configuration.get(name, value) for name, value in optimum.items()}
    try_next = optimum if objection else None
    return Recommendation(chosen, _score_of(chosen, ranked), best, try_next, objection, doubts)


def _optimum(model: Model, sign: int, region: Region, best: Measurement | None) -> Best:
    preferred = best.configuration if best else {}
    try:
        found = best_configuration(model, sign, region.encoding, preferred, region.bounds)
    except OutOfBounds:
        raise region.unmet(*_reach_of_bounded(region)) from None
    except SearchEnded:
        if not best:
            raise
        found = Best(preferred, [AT_LIMIT])
    prediction = model.predict(found.configuration)
    if found.doubts and best and sign * model.predict(preferred) < sign * prediction:
        return Best(preferred, found.doubts)
    if np.isnan(prediction):
        raise PerfkbError("the formula's values are too large to compare")
    return found


def _reach_of_bounded(region: Region) -> Iterator[str]:
    """Say what each bounded model predicts without the bounds, as far as that is proven."""
    for name, model in region.bounded.items():
        ends = [best_configuration(model, sign, region.encoding, {}) for sign in (1, -1)]
        if not any(end.doubts for end in ends):
            low, high = (model.predict(end.configuration) for end in ends)
            yield f"The predictions of {name} go from {low:,.7g} to {high:,.7g}."


def _objection(
    optimum: Configuration,
    model: Model,
    sign: int,
    region: Region,
    measurements: Sequence[Measurement],
    best: Measurement,
) -> str | None:
    """Say why the optimum cannot be trusted to beat the best measurement, if it cannot."""
    if _score_of(optimum, measurements) is not None:
        return "it was measured, and was no better"
    interval = model.interval(optimum)
    if interval is None:
        return "this model has no intervals to judge it by; learn it again to get them"
    prediction = sign * model.predict(optimum)
    margin = _MARGIN * (max(sign * end for end in interval) - prediction)
    if prediction + margin >= sign * best.score:
        return "its lead over the best measurement is within the model's error"
    if unmet := region.unmet_pairs(optimum):
        return f"{unmet[0]} was never measured, and only a space can say that it is valid"
    to_success = min(_changes(optimum, one.configuration) for one in measurements)
    if any(_changes(optimum, failure) <= to_success for failure in region.failures):
        return "it is as close to a configuration that failed as to one that ran"
    return None


def _score_of(configuration: Configuration, measurements: Sequence[Measurement]) -> float | None:
    scores = [one.score for one in measurements if not _changes(one.configuration, configuration)]
    return float(np.mean(scores)) if scores else None


def _changes(first: Configuration, second: Configuration) -> int:
    return sum(first[name] != value for name, value in second.items() if name in first)
