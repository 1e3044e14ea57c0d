"""The question `explain`."""

import math
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from perfkb.answers.answer import Answer
from perfkb.answers.effects import Effects
from perfkb.errors import PerfkbError, counted, some
from perfkb.influence.explaining.alternatives import row_count
from perfkb.influence.explaining.cases import ALPHA
from perfkb.influence.explaining.contexts import Background
from perfkb.influence.explaining.evidence import Evidence
from perfkb.influence.explaining.explanation import Explanation, Statement, explanation_of
from perfkb.influence.explaining.wording import spelled
from perfkb.influence.learners.corners import corners_in, missed_rows
from perfkb.influence.model.model import Model
from perfkb.influence.model.support import avoided_pairs
from perfkb.questions.clauses import Named
from perfkb.questions.models.changes import better_in
from perfkb.questions.models.influence import CONSTANT
from perfkb.questions.models.model_background import averaged_over
from perfkb.questions.models.model_data import attributes_for, data_for
from perfkb.questions.models.samples import Measured, measure_of, measured_in
from perfkb.questions.selection import Selection

_DIGITS = 9
"""Further digits would show only the rounding of the arithmetic."""
_MAX_LOG = 700
_NAMED = 12
"""The caption lists so many options."""


def explain(selection: Selection, m: Model, space: Named | None = None) -> Answer:
    data = _data_of(selection, m)
    measured = _measurements(data, m) if data and not space else None
    if not (measured or m.used_options):
        return _answer(m, [], True, None, [CONSTANT])
    # Threads would make rounding, and with it a close choice, depend on the number of cores.
    with threadpool_limits(1):
        if measured:
            sample = measured.sample
            avoided, evidence = avoided_pairs(sample.columns), Evidence(m, sample)
            background = Background(m, sample.columns, avoided, sample.is_relative, evidence)
            source = f"in {counted(len(sample.target), 'measured configuration')}"
        else:
            averaged = averaged_over(selection, m, space)
            background = averaged.background_of(m)
            source = f"that the formula has over {averaged.words}"
        found = explanation_of(background)
    notes = [*_summary(found, source, bool(measured)), *_notes_on_options(found, background)]
    if measured:
        notes += _notes_on_misses(evidence, measured.labels)
    better = better_in(data) if data else None
    predicted = m.evaluate(background.columns, row_count(background.columns))
    if better and background.is_relative and np.nanmax(predicted) < 0:
        better = -better  # a larger ratio makes a negative measure lower
    return _answer(m, found.statements, background.is_relative, better, notes)


def _answer(
    m: Model, statements: list[Statement], is_relative: bool, better: int | None, notes: list[str]
) -> Answer:
    def shown(effect: float) -> float:
        return float(f"{math.exp(min(effect, _MAX_LOG)) if is_relative else effect:.{_DIGITS}g}")

    rows = []
    for option, change, when, effect, margin, *_ in statements:
        ends = (None, None) if margin is None else (shown(effect - margin), shown(effect + margin))
        direction = better and ("better" if effect * better > 0 else "worse")
        rows.append((option, change, when, shown(effect), *ends, direction))
    size = "ratio" if is_relative else "difference"
    columns = ("option", "change", "when", size, "low", "high", "direction")
    measure = m.measure if m.measure and m.is_whole else "the prediction"
    basis = replace(m.basis, notes=tuple(notes))
    return Effects.of(columns, rows, basis, measure=measure)


def _data_of(selection: Selection, m: Model) -> Selection | None:
    """Find the runs in scope, if the model was learned and predicts their score."""
    data = data_for(selection, m) if m.is_whole and m.origin.error is not None else None
    return data if data and m.measure == measure_of(data) else None


def _measurements(data: Selection, m: Model) -> Measured | None:
    """Fetch the sample as the model reads it."""
    measured = measured_in(data, attributes_for(data, m))
    sample = measured.sample
    checked = m.checked_columns(sample.columns, f"the dataset '{data.dataset.name}'")
    columns = {name: column for name, column in checked.items() if name in m.options.by_name}
    undefined = np.flatnonzero(np.isnan(m.evaluate(columns, len(sample.target))))
    if undefined.size:
        raise PerfkbError(f"the formula has no finite value for '{measured.labels[undefined[0]]}'")
    if not columns:
        return None
    return measured._replace(sample=sample._replace(options=m.options, columns=columns))


def _summary(found: Explanation, source: str, is_measured: bool) -> list[str]:
    if not found.statements:
        verdict = "No effect stands out from the noise" if found.unsure else "No option matters"
        return [f"{verdict} {source}."]
    subject = "This line covers" if len(found.statements) == 1 else "These lines cover"
    # Rounded down, so that 100% means all.
    share = math.floor(round(100 * found.covered, _DIGITS // 2))
    notes = [f"{subject} {share}% of the variation {source}."]
    if found.left_out:
        notes[0] += f" Left out: {counted(found.left_out, 'lesser effect')}."
    if any(line.margin is not None for line in found.statements):
        notes[0] += f" The intervals hold together at {1 - ALPHA:.0%}."
    elif is_measured:
        notes.append("Nothing tells these effects from noise: repeat the runs, or measure more.")
    return notes


def _notes_on_options(found: Explanation, background: Background) -> list[str]:
    """Name the options that have no line, and those that only changed together."""
    notes = []
    if found.idle:
        within = f"{found.idle_within:.2g}"
        if background.is_relative:
            within = f"{math.ceil(100 * math.expm1(found.idle_within))}%"
        names = some(found.idle, _NAMED)
        notes.append(f"These do not matter, with at most {within} on average: {names}.")
    if found.unsure:
        verdict = "Cannot tell whether these matter" if background.evidence else "Without a line"
        notes.append(f"{verdict}: {some(found.unsure, _NAMED)}.")
    if found.lone_pairs:
        notes.append("An effect that was measured at one setting of the others holds only there.")
    if found.ties:
        ties = some([" and ".join(tie) for tie in found.ties], _NAMED)
        notes.append(f"These only changed together, so an effect may be owed to either: {ties}.")
    return notes


def _notes_on_misses(evidence: Evidence, labels: list[str]) -> list[str]:
    """Each group that the model misses, and then the rest of such configurations together."""
    sample, residuals = evidence.sample, evidence.residuals

    def miss(residual: float) -> str:
        if sample.is_relative:
            return f"{math.exp(min(residual, _MAX_LOG)):,.3g} times the prediction"
        return f"{abs(residual):,.3g} {'more' if residual > 0 else 'less'} than predicted"

    notes = []
    others = missed_rows(sample, residuals)
    for corner in (own for own in corners_in(sample, residuals) if own.rows.sum() > 1):
        group = spelled([corner.conditions], sample.options)
        count = counted(int(corner.rows.sum()), "configuration")
        notes.append(f"The model misses {count} with {group}: {miss(corner.residual)}.")
        others &= ~corner.rows
    if others.any():
        worst = int(np.argmax(np.abs(residuals) * others))
        example = f"'{labels[worst]}', which has {miss(residuals[worst])}"
        if others.sum() > 1:
            example = f"{others.sum():,} scattered configurations; the worst is {example}"
        notes.append(f"The model misses {example}. See `residuals`.")
    return notes
