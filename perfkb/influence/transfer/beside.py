"""Learns a model beside earlier ones, and keeps it only if they help on unseen rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from perfkb.errors import PerfkbError, counted, some
from perfkb.influence.learners import methods
from perfkb.influence.learners.proposals import MAX_ROWS
from perfkb.influence.learners.sample import Sample, first_adequate
from perfkb.influence.model.model import Model
from perfkb.influence.model.support import values_in
from perfkb.influence.model.terms import Term
from perfkb.influence.transfer.earlier_models import check_earlier, lacking_options
from perfkb.influence.transfer.informed_formula import Informed, informed_formulas

MIN_ROWS = 4
"""Fewer rows agree with some blend of models by chance."""
_RELIED_ON = 1.5
"""Predictions must owe earlier models so many typical errors. Unrelated ones seldom get there."""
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
    task = methods.checked_task(sample, method, knowledge, scale)
    sample = task.sample
    alone = methods.fitted(task, methods.METHODS[method])
    own = methods.model_of(alone, sample, method)
    ignored = f"Learned without {some(earlier, _MOST_NAMED)}"
    if reason := _reason_against(sample):
        return _noting(own, f"{ignored}: {reason}.")
    with threadpool_limits(1):
        informed = informed_formulas(task, earlier, is_long=method == "accurate")
    # To lean on earlier models is simpler than to learn all anew, and they know more values.
    beside = informed.fits if informed and informed.reliance > _RELIED_ON else []
    chosen = first_adequate([*beside, alone], sample)
    if informed is None or chosen is alone:
        return _noting(own, f"{ignored}, which did not help on unseen configurations.")

    wider = sample._replace(options=informed.blend.points.options)
    model = methods.model_of(chosen, wider, method)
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
    if rows > MAX_ROWS:
        return f"{counted(rows, 'configuration')} need no help"
    return None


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
    assert model.origin.error is not None
    least_error = float(np.nanmean(sample.errors(informed.blend.held_out)))
    notably_lower = _NOTABLY_LOWER * model.origin.error - methods.NEGLIGIBLE_ERROR
    if model.origin.method == "compact" and least_error < notably_lower:
        least = model.origin.spell_error(least_error)
        yield f"A short formula loses much here: the method accurate has about {least}."


def _notable(shares: Mapping[str, float]) -> list[str]:
    return [label for label, share in shares.items() if share >= _NEGLIGIBLE_SHARE] or list(shares)


def _noting(model: Model, *notes: str) -> Model:
    return replace(model, origin=model.origin.noting(*notes))
