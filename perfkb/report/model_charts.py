"""Charts of models: their terms, what each option does, and laws of growth."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from perfkb.answers.answer import Row
from perfkb.answers.cells import cell_text
from perfkb.answers.effects import subject_of
from perfkb.answers.models import ModelRows, ModelTerms
from perfkb.errors import PerfkbError, counted
from perfkb.names import plain, spell_number
from perfkb.report import axes, layout, rows, style
from perfkb.report.drawing import Drawing
from perfkb.report.plot import Axis, Band, Labels, Layer, Line, Panel, Plot, Points, Segments
from perfkb.report.wording import CONSTANT, only_first, term_subject

if TYPE_CHECKING:
    from perfkb.influence.explaining.profiles import Profile

_MAX_LOG = 300
_LARGEST_TERMS = 30
"""How many terms are drawn of a model with too many."""
_WIDEST = 2
"""No interval is drawn beyond so many times the largest effect."""
_MAX_PANELS = 12
_MAX_LAWS, _MAX_RUNS, _STEPS = 10, 300, 97
_REACH = 30
"""An interval reaches at most this factor beyond its prediction."""
_BAR_GAP = 0.008
"""As a share of the axis. The intervals stand side by side, to the right of the predictions."""


def _factor(logarithms: Any) -> Any:
    return np.exp(np.clip(logarithms, -_MAX_LOG, _MAX_LOG))


def _effect_axis(measure: str, is_relative: bool) -> Axis:
    return Axis(f"{'factor on' if is_relative else 'change in'} {measure}", log=is_relative)


def ratios(drawing: Drawing) -> Plot:
    def name(row: Row) -> str:
        when = f", when {row['when']}" if row["when"] else ""
        return subject_of(row["option"], row["change"]) + when

    answer, measure = drawing.answer, drawing.measure
    size = next((column for column in answer.columns if answer.type_of(column).interval), "ratio")
    x = _effect_axis(measure, answer.type_of(size).scale == "log")
    return rows.intervals(f"What moves {measure}", rows.items_of(answer, size, name), x)


def terms(drawing: Drawing) -> Plot:
    """Draw the terms of a model, or those that changed."""
    if isinstance(drawing.answer, ModelTerms):
        return _whole_effects(drawing.answer, drawing.measure)

    def name(row: Row) -> str:
        release = f" in {cell_text(row['after'])}" if drawing.arguments.get("along") else ""
        return term_subject(row["term"]) + release

    items = rows.items_of(drawing.answer, "change", name)
    return rows.intervals("Changes", items, _effect_axis(drawing.measure, is_relative=False))


def _whole_effects(answer: ModelTerms, measure: str) -> Plot:
    """Draw each coefficient times its term's range, so that terms of any unit compare.

    The constant would dwarf the rest, so it is only named.
    """
    from perfkb.influence.explaining.profiles import span_of

    model, is_product = answer.whole, answer.whole.scale == "log"
    spelled = zip(model.spelled_terms(), model.ordered_terms, strict=True)
    spans = {text: span_of(model, term) for (text, _), term in spelled}
    effects = {
        row["term"]: np.array([row["coefficient"], row.get("low"), row.get("high")], float)
        for row in answer
    }
    notes = ["A term's whole effect is its coefficient times its range."]
    if CONSTANT in effects:
        constant, *_ = effects.pop(CONSTANT) if len(effects) > 1 else effects[CONSTANT]
        constant = float(_factor(constant) if is_product else constant)
        notes[0] += f" The constant is {cell_text(constant)}."
    if unknown := sum(spans.get(term) is None for term in effects):
        notes.append(f"Drawn per unit, since no range is known: {counted(unknown, 'term')}.")
    effects = {term: numbers * (spans.get(term) or 1) for term, numbers in effects.items()}
    largest = sorted(effects, key=lambda term: -abs(effects[term][0]))
    if len(largest) > rows.MAX_BARS:
        notes += only_first(_LARGEST_TERMS, largest, "terms", "largest")
        del largest[_LARGEST_TERMS:]

    # Long intervals would crowd all effects into the middle.
    limit = _WIDEST * abs(effects[largest[0]][0])
    too_wide = [term for term in largest if (abs(effects[term]) > limit).any()]
    if too_wide:
        notes.append("A term with ? has an interval too wide to draw: others can stand in for it.")
    items = []
    for term in largest:
        value, *ends = (_factor(effects[term]) if is_product else effects[term]).tolist()
        name, ends = (f"{term} ?", []) if term in too_wide else (term, ends)
        items.append(rows.Item(name, value, *ends))
    x = Axis(f"whole effect{': factor' if is_product else ''} on {measure}", log=is_product)
    return rows.intervals("Terms of the model", items, x, notes)


def effects(drawing: Drawing) -> Plot:
    """Draw a panel for each option. All share the vertical axis, so that they can be compared."""
    from perfkb.influence.explaining.profiles import SPREAD, profiles_of
    from perfkb.questions.models.model_data import background_of

    answer = drawing.answer
    model = answer.whole if isinstance(answer, ModelTerms) else drawing.arguments["m"]
    if not model.used_options:
        raise PerfkbError("the model is a constant, so there is nothing to draw")
    background, _ = background_of(drawing.selection, model, drawing.arguments.get("space"))
    profiles = profiles_of(background)
    if not profiles:
        raise PerfkbError("no option has an effect, so there is nothing to draw")
    y = _effect_axis(drawing.measure, background.is_relative)
    panels = [_effect_of(profile, y) for profile in profiles[:_MAX_PANELS]]
    layers = [layer for panel in panels for layer in panel.layers]
    scale = axes.scale_of(y, layout.values_on("y", layers))
    y = replace(y, low=scale.low, high=scale.high, ticks=list(scale.ticks))
    notes = [
        "Each value is compared with the option's first. The point is the mean over the other "
        f"options' settings, and {SPREAD:.0%} of those lie in the shaded range.",
        *only_first(_MAX_PANELS, profiles, "options", "largest"),
    ]
    shared = [replace(panel, y=y) for panel in panels]
    return Plot("The effect of each option", shared, notes, columns=3)


def _effect_of(profile: "Profile", y: Axis) -> Panel:
    values = [plain(point.value) for point in profile.points]
    names = [f"{value:.3g}" if isinstance(value, float) else cell_text(value) for value in values]
    if values == [0, 1] and not profile.is_number:
        names = ["off", "on"]
    labels = style.labels((name.removeprefix(f"{profile.option}_") for name in names), 16)
    numbers = np.array([(point.mean, point.low, point.high) for point in profile.points]).T
    mean, low, high = _factor(numbers) if y.log else numbers
    places = range(len(labels))
    tips = {"value": names, "mean": [cell_text(effect) for effect in mean.tolist()]}
    layers: list[Layer] = [Points(places, mean, tips=tips)]
    if profile.is_number:
        layers += [Line(places, mean), Band(places, low, style.SKY_BLUE, y2=high, opacity=0.4)]
    else:
        layers.append(Segments(places, low, style.SKY_BLUE, y2=high, width=10, opacity=0.4))
    layers.append(Segments(-math.inf, 1 if y.log else 0, style.MID_GREY, x2=math.inf, width=1))
    x, (title,) = Axis(names=labels, sparse=profile.is_number), style.labels([profile.option], 30)
    return Panel(x, y, layers, title=title, width=190, height=130)


class _Law(NamedTuple):
    """One algorithm's runs, its law as a model, and its row of the answer.

    `sizes` is runs by parameters. A second parameter is `fixed` before the runs are drawn.
    """

    sizes: Any
    values: Any
    is_bound: Any
    model: Any
    row: Row
    fixed: dict[str, float]


def growth(drawing: Drawing) -> Plot:
    """Draw the runs and their laws, on logarithmic axes."""
    every, size = _laws(drawing), drawing.arguments["n"][0].name
    if not every:
        raise PerfkbError("the answer has no law to draw")
    at, *_ = drawing.arguments.get("at") or [None]
    laws = dict(zip(style.looks(every)[:_MAX_LAWS], every.values(), strict=False))
    layers = [layer for look, law in laws.items() for layer in _law(law, look, size, at)]
    notes = ["Both axes are logarithmic, so a power is a straight line."]
    if predicted := {look: law.row for look, law in laws.items() if law.row.get("prediction")}:
        sizes = np.concatenate([[at], *(law.sizes[:, 0] for law in laws.values())])
        gap = (sizes.max() / sizes.min()) ** _BAR_GAP
        notes[0] += " The bars are the predictions' intervals."
        for place, (look, row) in enumerate(predicted.items(), 2):
            ends: Any = [row.get(end, row["prediction"]) for end in ("low", "high")]
            low, high = np.clip(ends, row["prediction"] / _REACH, row["prediction"] * _REACH)
            layers.append(Segments(at * gap**place, low, look, y2=high, width=2))
            if [low, high] != ends:
                notes.append(f"That of {look.label} goes on beyond a factor of {_REACH}.")
    if any(law.is_bound.any() for law in laws.values()):
        notes[0] += " A ^ is a timeout."
    panel = Panel(Axis(size, log=True), Axis(drawing.measure, log=True), layers)
    return Plot(f"Growth with {size}", [panel], notes + only_first(_MAX_LAWS, every, "laws"))


def _laws(drawing: Drawing) -> dict[str, _Law]:
    """With a second size, a law is drawn at a few values of that, and at the one asked for."""
    from perfkb.influence.growth.runs import pooled
    from perfkb.questions.models.growth_runs import growth_runs

    answer, sizes = drawing.answer, drawing.arguments["n"]
    assert isinstance(answer, ModelRows)
    series, of_instances, *_ = growth_runs(drawing.selection, sizes)
    names = dict(zip(drawing.shown.display_names(answer.models), answer.models, strict=True))
    laws = {}
    for row in answer:
        if name := names.get(row["algorithm"]):
            runs = pooled(series[name].runs, bool(of_instances))
            laws[row["algorithm"]] = _Law(*runs[:3], answer.models[name], row, {})
    if len(sizes) == 1:
        return laws
    second, (*_, at) = sizes[1].name, drawing.arguments.get("at") or [None]
    lines = {}
    for label, law in laws.items():
        values = np.unique(law.sizes[~law.is_bound, 1]).tolist()
        shown = style.evenly_spaced(values, max(_MAX_LAWS // len(laws) - 1, 2))
        for value in sorted({*shown, at or shown[0]}, reverse=True):
            own = law.sizes[:, 1] == value
            # A line without runs still spans the measured values of the first size.
            part = (law.sizes, np.where(own, law.values, np.nan), law.is_bound & own)
            title = f"{label}, " * (len(laws) > 1) + f"{second} = {spell_number(value)}"
            lines[title] = _Law(*part, law.model, law.row if value == at else {}, {second: value})
    return lines


def _law(law: _Law, look: style.Look, size: str, at: Any) -> list[Layer]:
    def curve(start: float, end: float, dashed: bool) -> Line:
        columns = {name: np.full(_STEPS, value) for name, value in law.fixed.items()}
        columns[size] = np.geomspace(start, end, _STEPS)
        return Line(columns[size], law.model.evaluate(columns, _STEPS), look, dashed=dashed)

    sizes = law.sizes[:, 0]
    kept = np.array(style.evenly_spaced(np.flatnonzero(law.values > 0).tolist(), _MAX_RUNS), int)
    solved, cut_off = kept[~law.is_bound[kept]], kept[law.is_bound[kept]]
    first, last = sizes[~law.is_bound].min(), sizes[~law.is_bound].max()
    layers = [
        Points(sizes[solved], law.values[solved], look, opacity=0.8, tips={"name": look.label}),
        Labels(sizes[cut_off], law.values[cut_off], look, text="^", bold=True),
        curve(first, last, dashed=not len(kept)),
    ]
    if law.row.get("prediction"):
        layers.append(Points(at, law.row["prediction"], look))
        if not first <= at <= last:
            layers.append(curve(last if at > last else first, at, dashed=True))
    return layers
