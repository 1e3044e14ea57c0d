"""The questions `influence`, `interactions` and `explain`: what a model says of its options."""

import math
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from perfkb.answers.answer import Answer
from perfkb.answers.effects import Effects
from perfkb.errors import counted, some
from perfkb.influence.arrays import ALPHA, MAX_LOG, significant
from perfkb.influence.explaining.contexts import Background
from perfkb.influence.explaining.evidence import Evidence
from perfkb.influence.explaining.explanation import Explanation, Statement, explanation_of
from perfkb.influence.explaining.influences import Interaction, influences_in, interactions_in
from perfkb.influence.explaining.wording import spelled
from perfkb.influence.learners.corners import corners_in, missed_rows
from perfkb.influence.model.model import Model
from perfkb.names import plain
from perfkb.origin import Origin
from perfkb.questions.clauses import Named
from perfkb.questions.models.model_data import background_of, checked_sample, data_for
from perfkb.questions.models.samples import better_in, direction_of, measure_of
from perfkb.questions.selection import Selection

_CONSTANT = "The model is a constant."
_DIGITS = 9
"""Further digits would show only the rounding of the arithmetic."""
_NAMED = 12
"""The caption lists so many options."""


def influence(selection: Selection, m: Model, space: Named | None = None) -> Answer:
    columns = ("option", "influence", "share", "lowest", "highest")
    if not m.used_options:
        return Answer.of(columns, [], _only_noting(m, _CONSTANT))
    background, source = background_of(selection, m, space)
    found = influences_in(background)
    total = sum(option.influence for option in found) or 1
    rows = [
        (option, size, size / total, plain(lowest), plain(highest))
        for option, size, lowest, highest, _ in found
    ]
    notes = [
        f"Influence is the range of the prediction as one option changes, averaged over {source}."
    ]
    if tied := some([option.option for option in found if not option.free], 8):
        notes.append(
            f"The data cannot tell these from the options that they always change with: {tied}."
        )
    return Answer.of(columns, rows, _only_noting(m, *notes))


def interactions(selection: Selection, m: Model, space: Named | None = None) -> Answer:
    if not m.used_options:
        return Answer.of(Interaction._fields, [], _only_noting(m, _CONSTANT))
    background, source = background_of(selection, m, space)
    found = interactions_in(background)
    alone = "product" if m.scale == "log" else "sum"
    unit = "as a share of the prediction, " if background.is_relative else ""
    note = (
        f"Strength is how far two options together depart from the {alone} of their own effects, "
        f"{unit}averaged over {source}."
    )
    if not found:
        note = f"The model is a {alone} of the options' own effects."
    return Answer.of(Interaction._fields, found, _only_noting(m, note))


def _only_noting(m: Model, *notes: str) -> Origin:
    return replace(m.basis, notes=notes)


def explain(selection: Selection, m: Model, space: Named | None = None) -> Answer:
    data = data_for(selection, m) if m.is_whole and m.origin.error is not None else None
    if data and m.measure != measure_of(data):
        data = None
    measured = checked_sample(data, m) if data and not space else None
    given = measured.sample.columns if measured else {}
    columns = {name: column for name, column in given.items() if name in m.options.by_name}
    if not (columns or m.used_options):
        return _sentences(m, [], True, None, [_CONSTANT])
    # Threads would make rounding, and with it a close choice, depend on the number of cores.
    with threadpool_limits(1):
        if measured:
            evidence = Evidence(m, measured.sample._replace(options=m.options, columns=columns))
            background = Background(m, columns, evidence)
            source = f"in {counted(len(measured.labels), 'measured configuration')}"
        else:
            background, source = background_of(selection, m, space)
            source = f"that the formula has over {source}"
        found = explanation_of(background)
    notes = [*_summary(found, source, bool(measured)), *_notes_on_options(found, background)]
    if measured:
        notes += _notes_on_misses(evidence, measured.labels)
    better = better_in(data) if data else None
    if better and background.is_relative and np.nanmax(background.predicted) < 0:
        better = -better  # a larger ratio makes a negative measure lower
    return _sentences(m, found.statements, background.is_relative, better, notes)


def _sentences(
    m: Model, statements: list[Statement], is_relative: bool, better: int | None, notes: list[str]
) -> Answer:
    def shown(effect: float) -> float:
        return significant(math.exp(min(effect, MAX_LOG)) if is_relative else effect, _DIGITS)

    rows = []
    for option, change, when, effect, margin, *_ in statements:
        ends = (None, None) if margin is None else (shown(effect - margin), shown(effect + margin))
        rows.append((option, change, when, shown(effect), *ends, direction_of(effect, better)))
    size = "ratio" if is_relative else "difference"
    columns = ("option", "change", "when", size, "low", "high", "direction")
    measure = m.measure if m.measure and m.is_whole else "the prediction"
    return Effects.of(columns, rows, _only_noting(m, *notes), measure=measure)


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
    """Name each group that the model misses, and then the other such configurations together."""
    sample, residuals = evidence.sample, evidence.residuals

    def miss(residual: float) -> str:
        if sample.is_relative:
            return f"{math.exp(min(residual, MAX_LOG)):,.3g} times the prediction"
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
