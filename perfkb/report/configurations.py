"""The sections of a report on the configurations of one system."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text, setting_text
from perfkb.answers.column_types import SETTING
from perfkb.answers.effects import Effects, sentence
from perfkb.basis import Basis
from perfkb.errors import counted
from perfkb.influence.model.options import Options, describe
from perfkb.language.top import TIED
from perfkb.names import spell_name
from perfkb.origin import Origin
from perfkb.questions.models.samples import configurations_in, measure_of, measured_in
from perfkb.report.inquiry import Inquiry
from perfkb.report.page import Part, Section
from perfkb.report.wording import agreeing, listed, term_subject

_BEST = "Best configuration"
_LEADING = 3
"""So many sentences of `explain` open the report."""
_PAIRS = 5
_NAMED = 15
"""So many of a configuration's settings are named. The table has all."""
_LARGE_ERROR = 0.2
"""A model with a larger relative error may mistake which of two configurations is better."""
_LARGE_SHARE_OF_SPREAD = 0.5
"""An absolute error is large beyond this share of what the median alone would be off by."""

Settings = Mapping[str, Any]


def sections(inquiry: Inquiry) -> Iterator[Section]:
    selection = inquiry.selection
    if not selection.judging.is_directed:  # a measure called `performance` may well be a time
        measure = selection.criterion.criterion.measure
        clauses = [f"`using {way}({spell_name(measure)})`" for way in ("minimize", "maximize")]
        findings = [
            f"Nothing says whether lower or higher values of {measure} are better: "
            f"add {' or '.join(clauses)}.",
            "Until then, higher and lower say nothing about better or worse.",
        ]
        yield Section("Direction", findings)
    # Where a failed run has no score, the model is of the configurations that never failed.
    if not ("among" in inquiry.clauses or selection.criterion.quantifications[-1]):
        failed = selection.workspace.column(
            f"""select name from {selection.groups.chosen("algorithm")}
            where id in (select algorithm from {selection.runs()} where status != 'solved')
            order by name"""
        )
        sound = inquiry.with_clause("among", f"solved = {len(selection.described('instance'))}")
        if failed and not sound.part("check").remark:
            subject = f"{counted(len(failed), 'configuration')} failed{inquiry.of}"
            yield Section("Failures", [f"{subject}: {listed(failed)}. The model is of the others."])
            inquiry = sound
    yield from _of_the_model(inquiry)


def _of_the_model(inquiry: Inquiry) -> Iterator[Section]:
    learned = inquiry.part("learn", "terms")
    model = learned.table
    if not model:
        yield Section("Model", ["There is no model.", learned.remark], [Part(learned.query)])
        yield _best_measured(inquiry)
        return
    inquiry.known.names["learn"] = model
    origin = model.as_model().basis
    size = counted(len(model), "term")
    findings = [f"A model with {size} describes {origin.measure}{inquiry.of}."]
    if origin.error is not None:
        error = origin.spelled_error
        findings.append(f"On configurations that it has not seen, it is off by {error} on average.")
    if origin.error_at_values is not None:
        error = origin.spell_error(origin.error_at_values)
        findings.append(f"At the values of its options that were measured, it is off by {error}.")
    terms = [row | {"term": term_subject(row["term"])} for row in model]
    learned = learned._replace(table=replace(model, rows=terms))

    if doubt := _doubt(origin, inquiry):
        findings[0] = f"No reliable model of {origin.measure} was found{inquiry.of}."
        findings.append(f"{doubt}, so no conclusion is drawn from it.")
        learned = learned._replace(charts=[], title="The model's terms", role="folded")
        yield _best_measured(inquiry)
    else:
        yield from (_explanation(inquiry), _best_predicted(inquiry), _influences(inquiry))
    yield Section("Model", findings, [learned])
    yield Section("Fit", parts=[inquiry.part("evaluate(learn)", "fit")])


def _doubt(origin: Origin, inquiry: Inquiry) -> str:
    """Return why the model cannot be trusted, if it cannot."""
    if origin.error is None:
        return "There are too few configurations to test it"
    limit = _LARGE_ERROR
    if origin.error_kind != "relative":
        values = measured_in(inquiry.selection).sample.target
        limit = _LARGE_SHARE_OF_SPREAD * float(np.abs(values - np.median(values)).mean())
    # The report speaks only of values that were measured.
    error = origin.error if origin.error_at_values is None else origin.error_at_values
    return "That error is large" if error > limit else ""


def _explanation(inquiry: Inquiry) -> Section:
    part = inquiry.part("explain(learn)", "ratios", "effects")
    effects, findings = part.table, []
    if isinstance(effects, Effects):
        leading = "; ".join(sentence(row, effects.measure) for row in effects.rows[:_LEADING])
        findings = [f"No option has an effect beyond noise{inquiry.of}."]
        if leading:
            findings = [f"The largest effects{inquiry.of}: {leading}."]
    return Section("What the options do", findings, [part])


def _influences(inquiry: Inquiry) -> Section:
    part, measure = inquiry.part("influence(learn)", "bars"), measure_of(inquiry.selection)
    findings = [] if part.remark else [f"The model finds no option that moves {measure}."]
    moving = {row["option"]: cell_text(row["influence"]) for row in part.table if row["influence"]}
    if moving:
        most = next(iter(moving.values()))
        first = [option for option in moving if moving[option] == most]
        verb = agreeing(first, "moves", "each move")
        findings = [f"{listed(first)} {verb} {measure} most, by {most} on average."]
        if following := list(moving)[len(first) :]:
            findings.append(f"Next: {listed(following[:2])}.")
    pairs = inquiry.part("interactions(learn)", more=f"top {_PAIRS}")
    return Section("Influences", findings, [part, pairs])


def _best_predicted(inquiry: Inquiry) -> Section:
    """Set the model's best configuration beside the best that was measured."""
    part = inquiry.part("optimize(learn)")
    if not (part.table and part.table[0]["best_measured"]):
        return _best_measured(inquiry)
    row, options = part.table[0], describe(configurations_in(inquiry.selection))
    best, choice = row["best_measured"], row["try_next"] or row["configuration"]
    findings = [_told("best", best, row["best_score"], inquiry), "It is also the model's best."]
    if differing := [name for name in best if choice.get(name) != best[name]]:
        told = listed([_setting(name, choice.get(name), options) for name in differing], _NAMED)
        advice = "The evidence does not show it to be better."
        if not row["try_next"]:
            advice = f"It is predicted at {cell_text(row['prediction'])}, and was not measured."
        findings[1] = f"The model's best differs in having {told}. {advice}"
    settings = ("configuration", "best_measured", "try_next")
    numbers = Answer.one({name: row[name] for name in row if name not in settings}, Basis())
    column = "try_next" if row["try_next"] else "model's best"  # as the caption calls it
    sides = _side_by_side({"best measured": best, column: choice})
    parts = [Part(part.query, numbers), Part(table=sides, caption=part.caption)]
    return Section(_BEST, findings, parts)


def _best_measured(inquiry: Inquiry) -> Section:
    """Without a direction, both ends are named, and neither is called best."""
    ends = {"best": inquiry}
    if not inquiry.selection.judging.is_directed:
        measure = spell_name(measure_of(inquiry.selection))
        ends = {
            "lowest": inquiry.with_clause("using", f"minimize({measure})"),
            "highest": inquiry.with_clause("using", f"maximize({measure})"),
        }
    findings, parts, sides = [], [], {}
    for end, asking in ends.items():
        part = asking.part("rank", more="top 1")
        if not part.table:
            return Section(_BEST, ["No configuration is called best.", part.remark], [part])
        row = part.table[0]
        settings = sides[f"{end} measured"] = part.table.options.get(row["algorithm"], {})
        findings.append(_told(end, settings, row["score"], inquiry))
        if row.get(TIED):
            findings.append(f"It ties with {counted(len(row[TIED]), 'other')}.")
        parts.append(Part(part.query))
    return Section(_BEST, findings, [*parts, Part(table=_side_by_side(sides))])


def _told(end: str, settings: Settings, score: float, inquiry: Inquiry) -> str:
    """Options that never vary, and those that this configuration lacks, are left out."""
    options = describe(configurations_in(inquiry.selection))
    known = options.by_name
    varying = [name for name in known if len(known[name].values) > 1 or known[name].may_be_absent]
    given = [name for name in settings if name in varying and settings[name] is not None]
    switches = [name for name in given if options.is_binary(name)]
    others = [_setting(name, settings[name], options) for name in given if name not in switches]
    phrases = [listed(others, _NAMED)] if others else []
    if on := [name for name in switches if settings[name]]:
        rest = ", and the other switches off" if len(on) < len(switches) else ""
        phrases.append(f"{listed(on, _NAMED)} on{rest}")
    elif switches:
        phrases.append(f"{agreeing(switches, switches[0], 'all switches')} off")
    result = f"{measure_of(inquiry.selection)} at {cell_text(score)}"
    told = ", with ".join(phrases) or "the same settings as all"
    return f"The {end} measured configuration{inquiry.of}, with {result}, has {told}."


def _setting(name: str, value: Any, options: Options) -> str:
    if value is None:
        return f"no {name}"
    if options.is_binary(name):
        return f"{name} {'on' if value else 'off'}"
    return f"{name} = {setting_text(value)}"


def _side_by_side(sides: Mapping[str, Settings]) -> Answer:
    names = dict.fromkeys(name for settings in sides.values() for name in settings)
    rows = [[name, *(settings.get(name) for settings in sides.values())] for name in names]
    return Answer.of(["option", *sides], rows, Basis(), types=dict.fromkeys(sides, SETTING))
