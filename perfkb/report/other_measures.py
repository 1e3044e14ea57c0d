"""The measures that a report looks at besides the one that it is about."""

from typing import NamedTuple

from perfkb.names import spell_name
from perfkb.questions.directions import measure_signs
from perfkb.questions.selection import Selection


class Measure(NamedTuple):
    """Where nobody has said which way is better, it `is_assumed` that lower is."""

    name: str
    criterion: str
    is_assumed: bool


def other_measures(selection: Selection) -> list[Measure]:
    """Return them in the dataset's order, but those with a known direction first."""
    first = selection.criterion.criterion.measure
    signs = measure_signs(selection.dataset)
    measures = []
    for name in selection.dataset.fields_of("run", "measure"):
        if name != first:
            criterion = f"{'maximize' if signs[name] > 0 else 'minimize'}({spell_name(name)})"
            measures.append(Measure(name, criterion, not signs[name]))
    return sorted(measures, key=lambda measure: measure.is_assumed)
