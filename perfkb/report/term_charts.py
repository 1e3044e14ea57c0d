"""Charts of terms: those of a model, and those that changed."""

from typing import TYPE_CHECKING, Any

from perfkb.answers.cells import cell_text
from perfkb.errors import counted
from perfkb.report import bars
from perfkb.report.effect_charts import factor
from perfkb.report.plot import Plot
from perfkb.report.style import Rows

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model

_CONSTANT = "1"
_LARGEST = 30
"""How many terms are drawn of a model with too many."""
_WIDEST = 2
"""No interval is drawn beyond so many times the largest effect."""
_NUMBERS = ("coefficient", "low", "high")


def whole_effects(rows: Rows, model: "Model | None", measure: str, is_product: bool) -> Plot:
    """Each coefficient times its term's range, so that terms of any unit compare.

    The constant would dwarf the rest, so it is only named.
    """
    spans = _spans(model)
    terms = [row for row in rows if row["term"] != _CONSTANT] or rows
    scaled = []
    for row in terms:
        span = spans.get(row["term"]) or 1
        numbers = {name: row[name] * span for name in _NUMBERS if row.get(name) is not None}
        scaled.append({"term": row["term"], **numbers})
    scaled.sort(key=lambda row: -abs(row["coefficient"]))

    notes = ["A term's whole effect is its coefficient times its range."]
    for constant in (row["coefficient"] for row in rows if row["term"] == _CONSTANT):
        notes[0] += f" The constant is {cell_text(factor(constant) if is_product else constant)}."
    if unknown := sum(spans.get(row["term"]) is None for row in terms):
        notes.append(f"Drawn per unit, since no range is known: {counted(unknown, 'term')}.")
    if len(scaled) > bars.MAX_ROWS:
        notes.append(f"Of {len(scaled):,} terms, the {_LARGEST} with the largest effects.")
        scaled = scaled[:_LARGEST]
    if _drop_wide_intervals(scaled):
        notes.append("A term with ? has an interval too wide to draw: others can stand in for it.")
    title = "Terms of the model"
    if is_product:
        for point in scaled:
            point |= {name: factor(point[name]) for name in _NUMBERS if name in point}
        axis = f"whole effect: factor on {measure}"
        chart = bars.intervals(title, scaled, "term", "coefficient", axis, log=True)
    else:
        chart = bars.intervals(title, scaled, "term", "coefficient", f"whole effect on {measure}")
    return chart._replace(notes=notes)


def _drop_wide_intervals(points: list[dict[str, Any]]) -> bool:
    """Keeps long intervals from crowding all effects into the middle. Whether there were any."""
    limit = _WIDEST * max(abs(point["coefficient"]) for point in points)
    any_dropped = False
    for point in points:
        if "low" in point and max(-point["low"], point["high"]) > limit:
            del point["low"], point["high"]
            point["term"] += " ?"
            any_dropped = True
    return any_dropped


def _spans(model: "Model | None") -> dict[str, float | None]:
    """By the terms' spellings."""
    from perfkb.influence.explaining.profiles import span_of

    if model is None:
        return {}
    spelled = zip(model.spelled_terms(), model.ordered_terms, strict=True)
    return {text: span_of(model, term) for (text, _), term in spelled}


def changes(rows: Rows, measure: str) -> Plot:
    named = []
    for row in rows:
        label = changed(row["term"])
        if "after" in row:
            label += f" in {cell_text(row['after'])}"
        named.append({**row, "term": label})
    return bars.intervals("Changes", named, "term", "change", axis=f"change in {measure}")


def changed(term: str) -> str:
    """What a change of this term applies to."""
    return "all configurations" if term == _CONSTANT else term
