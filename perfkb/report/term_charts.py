"""Charts of terms: those of a model, and those that changed."""

import math

from perfkb.answers.cells import cell_text
from perfkb.report import bars
from perfkb.report.bars import Rows
from perfkb.report.style import Chart

_LARGEST, _SPREAD = 30, 100


def coefficients(rows: Rows, measure: str) -> Chart:
    """The constant would dwarf the rest, so it is only named."""
    terms = [row for row in rows if row["term"] != "1"] or rows
    notes = [
        f"The constant is {cell_text(row['coefficient'])}." for row in rows if row["term"] == "1"
    ]
    if len(terms) > bars.MOST_ROWS:
        notes.append(f"Of {len(terms):,} terms, the {_LARGEST} with the largest coefficients.")
        terms = sorted(terms, key=lambda row: -abs(row["coefficient"]))[:_LARGEST]
    axis = f"coefficient: {measure} per unit of the term"
    chart = bars.intervals(
        "Terms of the model", terms, "term", ("coefficient", "low", "high"), axis
    )
    sizes = sorted(abs(row["coefficient"]) for row in terms if row["coefficient"])
    if sizes and sizes[-1] > _SPREAD * sizes[len(sizes) // 4]:
        # Terms over numeric options have units of their own, and would all lie on the line at 0.
        smallest, largest = (math.floor(math.log10(size)) for size in (sizes[0], sizes[-1]))
        powers = [
            10.0**power for power in range(largest, smallest, -math.ceil((largest - smallest) / 3))
        ]
        chart.spec["encoding"]["x"]["scale"] |= {"type": "symlog", "constant": 10.0**smallest}
        chart.spec["encoding"]["x"]["axis"] = {
            "values": [0, *powers, *(-each for each in powers)],
            "format": "~g",
        }
        notes.append("The axis is logarithmic on both sides of 0.")
    return chart._replace(notes=notes)


def changes(rows: Rows, measure: str) -> Chart:
    named = [
        {
            **row,
            "term": changed(row["term"])
            + (f" in {cell_text(row['after'])}" if "after" in row else ""),
        }
        for row in rows
    ]
    return bars.intervals(
        "Changes", named, "term", ("change", "low", "high"), f"change in {measure}"
    )


def changed(term: str) -> str:
    """What a change of this term applies to."""
    return "all configurations" if term == "1" else term
