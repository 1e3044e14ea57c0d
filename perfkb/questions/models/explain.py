"""The question `explain`."""

import math
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from perfkb.answers.answer import Answer
from perfkb.answers.models import Effects
from perfkb.answers.sentences import Sentences
from perfkb.errors import PerfkbError, counted
from perfkb.influence.explaining.cases import ALPHA
from perfkb.influence.explaining.contexts import Background
from perfkb.influence.explaining.evidence import Evidence
from perfkb.influence.explaining.explanation import Explanation, Statement, explanation_of
from perfkb.influence.learners.corners import missed_rows
from perfkb.influence.model.conditions import spelled_conjunction
from perfkb.influence.model.model import Model
from perfkb.influence.model.support import avoided_pairs
from perfkb.questions.clauses import Named
from perfkb.questions.models.influence import CONSTANT, notes_on_ties
from perfkb.questions.models.model_background import averaged_over
from perfkb.questions.models.model_data import attributes_for, data_for
from perfkb.questions.models.samples import Measured, measure_of, measured_in
from perfkb.questions.selection import Selection

_DIGITS = 9
"""Further digits would show only the rounding of the arithmetic."""
_MAX_LOG = 700


def explain(selection: Selection, m: Model, space: Named | None = None) -> Answer:
    measured = None if space else _measurements(selection, m)
    if not (measured or m.used_options):
        return _answer(m, [], True, [CONSTANT])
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
    notes = [*_summary(found, source, bool(measured)), *notes_on_ties(found.tied)]
    if measured:
        notes += _notes_on_misses(evidence, measured.labels)
    return _answer(m, found.statements, background.is_relative, notes)


def _answer(m: Model, statements: list[Statement], is_relative: bool, notes: list[str]) -> Answer:
    def shown(effect: float) -> float:
        return float(f"{math.exp(min(effect, _MAX_LOG)) if is_relative else effect:.{_DIGITS}g}")

    rows = []
    for option, change, when, effect, margin, *_ in statements:
        ends = (None, None) if margin is None else (shown(effect - margin), shown(effect + margin))
        rows.append((option, change, when, shown(effect), *ends))
    columns = ("option", "change", "when", "ratio" if is_relative else "difference", "low", "high")
    measure = m.measure if m.measure and m.is_whole else "the prediction"
    basis = replace(m.basis, notes=tuple(notes))
    return Effects.of(columns, rows, basis, sentences=Sentences(measure))


def _measurements(selection: Selection, m: Model) -> Measured | None:
    """Those in scope, as the model reads them, if it was learned and predicts them."""
    data = data_for(selection, m) if m.is_whole and m.origin.error is not None else None
    if data is None or m.measure != measure_of(data):
        return None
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
        beyond = " beyond noise" if is_measured else ""
        return [f"No option has an effect{beyond} {source}."]
    subject = "This line covers" if len(found.statements) == 1 else "These lines cover"
    # Rounded down, so that 100% means all.
    share = math.floor(round(100 * found.covered, _DIGITS // 2))
    notes = [f"{subject} {share}% of the variation {source}."]
    if found.left_out:
        notes[0] += f" Left out: {counted(found.left_out, 'lesser effect')}."
    if any(each.margin is not None for each in found.statements):
        notes[0] += f" The intervals hold together at {1 - ALPHA:.0%}."
    elif is_measured:
        notes.append("Nothing tells these effects from noise: repeat the runs, or measure more.")
    return notes


def _notes_on_misses(evidence: Evidence, labels: list[str]) -> list[str]:
    """Each group that the model misses, and then the rest of such configurations together."""
    sample, residuals = evidence.sample, evidence.raw_residuals

    def miss(residual: float) -> str:
        if sample.is_relative:
            return f"{math.exp(min(residual, _MAX_LOG)):,.3g} times the prediction"
        return f"{abs(residual):,.3g} {'more' if residual > 0 else 'less'} than predicted"

    notes = []
    others = missed_rows(sample, residuals)
    for corner in (each for each in evidence.corners if each.rows.sum() > 1):
        group = spelled_conjunction(corner.conditions, sample.options)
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
