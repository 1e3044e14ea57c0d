"""Learns a model beside earlier ones, and keeps it only if they help on unseen rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from perfkb.errors import PerfkbError, counted, some
from perfkb.influence.learners import accurate, methods
from perfkb.influence.learners.sample import Learned, Sample, mean_error
from perfkb.influence.learners.validation import are_exact, fitted_by, lead
from perfkb.influence.model.model import Model
from perfkb.influence.model.support import values_in
from perfkb.influence.model.terms import Term
from perfkb.influence.transfer.earlier_models import (
    check_earlier,
    lacking_options,
)
from perfkb.influence.transfer.informed_formula import (
    LEAD,
    NEGLIGIBLE_ERROR,
    Informed,
    informed_formula,
)

MIN_ROWS = 4
"""Fewer rows agree with some blend of models by chance."""
_SPARE_ROWS = 3
"""A formula that meets so many more measurements than it has terms does not do so by chance."""
_FAR_WORSE = 1.2
"""So many times the error is no tie, even where few rows leave the lead uncertain."""
_CONTRADICTION = 2
"""Two formulas disagree if they are so many errors apart."""
_NOTABLY_LOWER = 0.7
_NEGLIGIBLE_SHARE = 0.05
_MOST_NAMED = 10


def learn_beside(
    sample: Sample,
    earlier: Mapping[str, Model],
    method: str = methods.DEFAULT,
    knowledge: Sequence[Term] = (),
    scale: str | None = None,
) -> Model:
    """As `methods.learn`. The result does not refer to the `earlier` models, which have labels."""
    if method == "stepwise":
        hint = "Use `compact` or `accurate`."
        raise PerfkbError("the method stepwise cannot learn from earlier models", hint=hint)
    check_earlier(earlier, sample.options)
    alone = methods.search(sample, method, knowledge, scale)
    own = methods.model_of(alone, sample, method)
    ignored = f"Learned without {some(earlier, _MOST_NAMED)}"
    if reason := _reason_against(sample):
        return _noting(own, f"{ignored}: {reason}.")
    with threadpool_limits(1):
        ordered = methods.in_order(sample)
        informed = informed_formula(ordered, earlier, method, sorted(knowledge, key=str), scale)
    if informed is None or not _is_as_good(informed, alone, sample):
        return _noting(own, f"{ignored}, which did not help on unseen configurations.")

    wider = sample._replace(options=informed.points.options)
    model = methods.model_of(informed.found, wider, method)
    notes = [*_notes_on_shares(informed.shares, own), *_warnings(model, informed, earlier, sample)]
    shares = {label: round(share, 3) for label, share in informed.shares.items()}
    origin = replace(model.origin, like=tuple(_notable(informed.shares)))
    return replace(model, origin=origin.noting(*notes).with_details(shares=shares))


def _reason_against(sample: Sample) -> str | None:
    rows = len(sample.target)
    if rows < MIN_ROWS:
        return f"it takes {MIN_ROWS} configurations to tell whether a model helps"
    if not np.ptp(sample.target):
        return "all the measurements are equal"
    if rows > accurate.MAX_ROWS:
        return f"{counted(rows, 'configuration')} need no help"
    return None


def _is_as_good(informed: Informed, alone: Learned, sample: Sample) -> bool:
    """Models that help win a tie: they also know what no held-out row can show."""
    found, points = informed.found, informed.points
    missed = np.abs(fitted_by(alone, sample) - sample.target) * sample.scale
    if len(missed) >= len(alone.terms) + _SPARE_ROWS and are_exact(missed, sample):
        # An exact formula is the better one, unless the earlier models contradict it elsewhere.
        mine, theirs = fitted_by(alone, points), fitted_by(found, points)
        apart = mean_error(mine, theirs, sample.is_relative)
        if apart <= _CONTRADICTION * np.nanmean(found.errors) + NEGLIGIBLE_ERROR:
            return False
    is_far_worse = (
        np.nanmean(found.errors) > _FAR_WORSE * np.nanmean(alone.errors) + NEGLIGIBLE_ERROR
    )
    return not is_far_worse and lead(found.errors, alone.errors) > -LEAD


def _notes_on_shares(shares: Mapping[str, float], alone: Model) -> Iterator[str]:
    used = _notable(shares)
    named = [f"{label} ({shares[label]:.0%})" for label in used] if len(used) > 1 else used
    error = alone.origin.spelled_error
    yield f"Learned beside {some(named, _MOST_NAMED)}. Alone, the error would be {error}."
    if idle := [label for label in shares if label not in used]:
        yield f"Next to nothing is taken from {some(idle, _MOST_NAMED)}."


def _warnings(
    model: Model, informed: Informed, earlier: Mapping[str, Model], sample: Sample
) -> Iterator[str]:
    for label in _notable(informed.shares):
        if lacking := lacking_options(earlier[label], sample.options):
            yield f"{label} was averaged over {some(lacking)}, which the data lacks."
    borrowed = [name for name in model.used_options if len(values_in(sample.columns[name])) < 2]
    if borrowed:
        yield f"Never varied here, so taken on trust: {some(borrowed, 5)}."
    notably_lower = _NOTABLY_LOWER * np.nanmean(informed.found.errors) - NEGLIGIBLE_ERROR
    if model.origin.method == "compact" and informed.least_error < notably_lower:
        least = replace(model.origin, error=informed.least_error).spelled_error
        yield f"A short formula loses much here: the method accurate has about {least}."


def _notable(shares: Mapping[str, float]) -> list[str]:
    return [label for label, share in shares.items() if share >= _NEGLIGIBLE_SHARE] or list(shares)


def _noting(model: Model, *notes: str) -> Model:
    return replace(model, origin=model.origin.noting(*notes))
