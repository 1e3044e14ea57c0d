"""The section on the best configuration, with its settings in a sentence."""

from collections.abc import Mapping
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text, setting_text
from perfkb.answers.column_types import SETTING
from perfkb.basis import Basis
from perfkb.errors import counted
from perfkb.influence.model.options import Options, describe
from perfkb.language.top import TIED
from perfkb.names import spell_name
from perfkb.questions.models.samples import configurations_in, measure_of
from perfkb.questions.selection import Selection
from perfkb.report.inquiry import Inquiry
from perfkb.report.sections import Part, Section
from perfkb.report.wording import listed

_TITLE = "Best configuration"
_MOST_NAMED = 15
"""Of a configuration's settings. The table has all."""

Settings = Mapping[str, Any]


def predicted(inquiry: Inquiry, selection: Selection, of: str) -> Section:
    """By the model, beside the best that was measured."""
    part = inquiry.part("optimize(learn)")
    if part.table is None or not part.table.rows[0]["best_measured"]:
        return measured(inquiry, selection, of)
    row = part.table.rows[0]
    options = describe(configurations_in(selection))
    best, choice = row["best_measured"], row["try_next"] or row["configuration"]
    result = _result(selection, row["best_score"])
    findings = [f"The best measured configuration{of}, with {result}, has {_told(best, options)}."]
    differing = {name: choice.get(name) for name in best if choice.get(name) != best[name]}
    if differing:
        advice = "The evidence does not show it to be better."
        if not row["try_next"]:
            advice = f"It is predicted at {cell_text(row['prediction'])}, and was not measured."
        findings.append(
            f"The model's best differs in having {_differences(differing, options)}. {advice}"
        )
    else:
        findings.append("It is also the model's best.")

    sides = {"best measured": best, "model's best": choice}
    settings = ("configuration", "best_measured", "try_next")
    numbers = {name: value for name, value in row.items() if name not in settings}
    parts = [Part(part.query, Answer.one(numbers, Basis())), _side_by_side(sides, part.caption)]
    return Section(_TITLE, findings, parts)


def measured(inquiry: Inquiry, selection: Selection, of: str) -> Section:
    """By the measurements alone. Without a direction, both ends are named, and neither is best."""
    measure = measure_of(selection)
    ends = {"best": inquiry}
    findings = []
    if not selection.judging.is_directed:
        ends = {
            end: inquiry.with_clause("using", f"{criterion}({spell_name(measure)})")
            for end, criterion in (("lowest", "minimize"), ("highest", "maximize"))
        }
    parts, sides = [], {}
    for end, asking in ends.items():
        part = asking.part("rank", "top 1")
        if part.table is None:
            return Section(_TITLE, ["No configuration is called best.", part.remark], [part])
        row = part.table.rows[0]
        settings = sides[f"{end} measured"] = part.table.options.get(row["algorithm"], {})
        told = _told(settings, describe(configurations_in(selection)))
        result = _result(selection, row["score"])
        findings.append(f"The {end} measured configuration{of}, with {result}, has {told}.")
        if row.get(TIED):
            findings.append(f"It ties with {counted(len(row[TIED]), 'other')}.")
        parts.append(Part(part.query))
    return Section(_TITLE, findings, [*parts, _side_by_side(sides, "")])


def _result(selection: Selection, score: float) -> str:
    return f"{measure_of(selection)} at {cell_text(score)}"


def _told(settings: Settings, options: Options) -> str:
    """Options that never vary, and those that this configuration lacks, are left out."""
    varying = {
        name: value
        for name, value in settings.items()
        if value is not None and name in options.by_name and _varies(name, options)
    }
    switches = {name: value for name, value in varying.items() if options.is_binary(name)}
    others = [_setting(name, value) for name, value in varying.items() if name not in switches]
    on = [name for name, value in switches.items() if value]
    parts = [listed(others, _MOST_NAMED)] if others else []
    if on:
        rest = ", and the other switches off" if len(on) < len(switches) else ""
        parts.append(f"{listed(on, _MOST_NAMED)} on{rest}")
    elif switches:
        parts.append(f"{next(iter(switches)) if len(switches) == 1 else 'all switches'} off")
    return ", with ".join(parts) or "the same settings as all"


def _varies(name: str, options: Options) -> bool:
    option = options.by_name[name]
    return len(option.values) > 1 or option.may_be_absent


def _differences(settings: Settings, options: Options) -> str:
    told = []
    for name, value in settings.items():
        if value is None:
            told.append(f"no {name}")
        elif options.is_binary(name):
            told.append(f"{name} {'on' if value else 'off'}")
        else:
            told.append(_setting(name, value))
    return listed(told, _MOST_NAMED)


def _setting(name: str, value: Any) -> str:
    return f"{name} = {setting_text(value)}"


def _side_by_side(sides: Mapping[str, Settings], caption: str) -> Part:
    """A row for each option. Settings are never rounded."""
    names = dict.fromkeys(name for settings in sides.values() for name in settings)
    rows = [[name, *(settings.get(name) for settings in sides.values())] for name in names]
    table = Answer.of(["option", *sides], rows, Basis(), types=dict.fromkeys(sides, SETTING))
    return Part(table=table, caption=caption)
