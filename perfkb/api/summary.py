"""What an import prints. It leads with what a person can check at a glance."""

from perfkb.errors import some
from perfkb.names import plain
from perfkb.questions.answers.answer import Answer
from perfkb.store.records import Batch
from perfkb.store.store import Store

_LEADING = ("algorithms", "instances")


def summary(store: Store, description: Answer, batches: list[Batch], changed: str, with_plan: bool) -> Answer:
    described = [(row["property"], row["value"]) for row in description.rows]
    rows = [row for row in described if row[0] in _LEADING]
    if batches:
        rows += [("measure", _measure(batches[0])), ("a run", _run(store, batches[0]))]
    rows += [("read as", some(dict.fromkeys(batch.layout for batch in batches)))]
    rows += _plan(batches[0]) if with_plan and batches else []
    rows += [("this import", changed), *(row for row in described if row[0] not in _LEADING)]
    return Answer.of(description.columns, [row for row in rows if row[1]], description.context)


def _measure(batch: Batch) -> str:
    name = next((field.name for field in batch.fields if field.role == "measure"), None)
    if name != "time":
        return name or "none, only statuses"
    for column, role in batch.columns.items():
        if role == "time" or (role.startswith("time (") and role.endswith(")") and " of " not in role):
            source = "" if column.startswith("time") and batch.layout == "wide table" else f" '{column}'"
            unit = role.removeprefix("time").strip(" ()")
            origin = f"{source} in {unit}" if unit not in ("", "s") else source if column != "time" else ""
            return "time in seconds" + (f", from{origin if source else ' ' + unit}" if origin else "")
    return "time in seconds"


def _run(store: Store, batch: Batch) -> str:
    measures = {number: field.name for number, field in enumerate(batch.fields) if field.role == "measure"}
    listed = ", ".join(["algorithm", "instance", "status", *(f"v{number}" for number in measures)])
    for condition in ("status = 'solved'", "status is not null"):
        for algorithm, instance, status, *values in store.workspace.rows(
            f"select {listed} from ({batch.runs}) where {condition} limit 1"
        ):
            named = [
                f"{name} {plain(value)}{' s' if name == 'time' else ''}"
                for name, value in zip(measures.values(), values, strict=True)
                if value is not None
            ]
            return f"{algorithm} on {instance}: {some([status, *named], 4)}"
    return ""


def _plan(batch: Batch) -> list[tuple[str, str]]:
    """The columns by their roles."""
    roles: dict[str, list[str]] = {}
    for column, role in batch.columns.items():
        held, of, _ = role.rpartition(" of ")
        roles.setdefault(f"{held} of each" if of else role, []).append(f"'{column}'")
    return [(f"role {role}", some(columns, 12)) for role, columns in roles.items()]
