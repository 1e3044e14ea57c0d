"""What an import prints. It leads with what a person can check at a glance."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from perfkb.answers.answer import Answer
from perfkb.api.contents import first_names
from perfkb.errors import some
from perfkb.names import EXACT_DIGITS
from perfkb.readers.tables.cells.units import split_unit
from perfkb.readers.tables.plan import Plan
from perfkb.store.batch import Batch
from perfkb.store.records import Dataset
from perfkb.store.store import Store

_LEADING = ("algorithms", "instances")
_FIRST_ALGORITHMS = 3


class Summary(NamedTuple):
    """The `answer` to print, and the facts by which an offer describes the import.

    `statuses` counts the dataset's runs. Imports that store the same have the same `effect`.
    """

    answer: Answer
    first_algorithms: list[str]
    measure: str
    statuses: Mapping[str, int]
    effect: tuple[tuple[str, str], ...]


def summary(
    store: Store,
    dataset: Dataset,
    description: Answer,
    batches: list[Batch],
    plans: Sequence[Plan],
    changed: str,
    dry_run: bool,
) -> Summary:
    """The dataset's `description`, with how the first file was read. A dry run shows its plan."""
    described = [(row["property"], row["value"]) for row in description.rows]
    above = [row for row in described if row[0] in _LEADING]
    below = [("this import", changed), *(row for row in described if row[0] not in _LEADING)]
    measure = ""
    if batches:
        name = next((field.name for field in batches[0].fields if field.role == "measure"), None)
        measure = "time in seconds" if name == "time" else name or "none, only statuses"
        origin = _origin_of_time(plans[0]) if name == "time" and plans else ""
        above.append(("measure", f"{measure}, from {origin}" if origin else measure))
        above.append(("a run", _run(store, batches[0])))
        above.append(("read as", some(dict.fromkeys(batch.layout for batch in batches))))
    roles = _roles(plans[0]) if dry_run and plans else []
    rows = [row for row in (*above, *roles, *below) if row[1]]
    return Summary(
        answer=Answer.of(description.columns, rows, description.basis),
        first_algorithms=first_names(store, dataset, "algorithm", _FIRST_ALGORITHMS),
        measure=measure,
        statuses=description.basis.details["statuses"],
        effect=(*above, *below),
    )


def _origin_of_time(plan: Plan) -> str:
    """The column and the unit that the time came from, unless they are `time` and seconds."""
    if any(split_unit(label, bracketed=True)[0] == "time" for label in plan.metrics):
        return "its metric"
    origin = []
    for header, role in {**plan.columns, **plan.holds}.items():
        if role.kind == "time" and not role.of:
            is_converted = role.unit not in (None, "s")
            if header in plan.columns and (header != "time" or is_converted):
                origin.append(f"'{header}'")
            if is_converted:
                origin.append(str(role.unit))
    return " in ".join(origin)


def _run(store: Store, batch: Batch) -> str:
    """The first solved run, or else the first run."""
    measures = {
        number: field.name for number, field in enumerate(batch.fields) if field.role == "measure"
    }
    listed = ", ".join(["algorithm", "instance", "status", *(f"v{number}" for number in measures)])
    for condition in ("status = 'solved'", "status is not null"):
        found = store.workspace.rows(
            f"select {listed} from ({batch.runs}) where {condition} limit 1"
        )
        for algorithm, instance, status, *values in found:
            named = [
                f"{name} {value:.{EXACT_DIGITS}g}{' s' if name == 'time' else ''}"
                for name, value in zip(measures.values(), values, strict=True)
                if value is not None
            ]
            return f"{algorithm} on {instance}: {some([status, *named], 4)}"
    return ""


def _roles(plan: Plan) -> list[tuple[str, str]]:
    """The columns by their roles."""
    headers = defaultdict(list)
    for header, role in {**plan.columns, **plan.holds}.items():
        headers[str(role._replace(of=role.of and "each"))].append(f"'{header}'")
    roles = [(f"role {role}", some(columns, 12)) for role, columns in headers.items()]
    metrics = [(f"metric {label}", text) for label, text in plan.metrics.items()]
    return [*roles, *metrics, *plan.grounds.items()]
