"""Charts of terms: those of a model, and those that changed."""

import math

from perfkb.answers.cells import cell_text
from perfkb.report import bars
from perfkb.report.style import Chart, Rows, Spec

_CONSTANT = "1"
_LARGEST = 30
"""How many terms are drawn of a model with too many."""
_WIDE_SPREAD = 100
"""The axis is logarithmic if the largest coefficient is this many times the lower quartile."""


def coefficients(rows: Rows, measure: str) -> Chart:
    """The constant would dwarf the rest, so it is only named."""
    terms = [row for row in rows if row["term"] != _CONSTANT] or rows
    constants = [row["coefficient"] for row in rows if row["term"] == _CONSTANT]
    notes = [f"The constant is {cell_text(constant)}." for constant in constants]
    if len(terms) > bars.MOST_ROWS:
        notes.append(f"Of {len(terms):,} terms, the {_LARGEST} with the largest coefficients.")
        terms = sorted(terms, key=lambda row: -abs(row["coefficient"]))[:_LARGEST]
    axis = f"coefficient: {measure} per unit of the term"
    chart = bars.intervals("Terms of the model", terms, "term", "coefficient", axis)
    sizes = sorted(abs(row["coefficient"]) for row in terms if row["coefficient"])
    if sizes and sizes[-1] > _WIDE_SPREAD * sizes[len(sizes) // 4]:
        # Terms over numeric options have units of their own, and would all lie on the line at 0.
        _make_symlog(chart.spec["encoding"]["x"], sizes[0], sizes[-1])
        notes.append("The axis is logarithmic on both sides of 0.")
    return chart._replace(notes=notes)


def _make_symlog(axis: Spec, smallest: float, largest: float) -> None:
    """With up to three ticks on each side."""
    lowest = math.floor(math.log10(smallest))
    highest = math.floor(math.log10(largest))
    stride = math.ceil((highest - lowest) / 3)
    ticks = [10.0**power for power in range(highest, lowest, -stride)]
    axis["scale"] |= {"type": "symlog", "constant": 10.0**lowest}
    axis["axis"] = {"values": [0, *ticks, *(-tick for tick in ticks)], "format": "~g"}


def changes(rows: Rows, measure: str) -> Chart:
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
