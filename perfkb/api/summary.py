"""What an import prints. It leads with what a person can check at a glance."""

from collections import defaultdict
from collections.abc import Sequence

from perfkb.answers.answer import Answer
from perfkb.errors import some
from perfkb.names import plain
from perfkb.readers.tables.plan import Plan
from perfkb.store.records import Batch
from perfkb.store.store import Store

_LEADING = ("algorithms", "instances")


def summary(
    store: Store,
    description: Answer,
    batches: list[Batch],
    plans: Sequence[Plan],
    changed: str,
    dry_run: bool,
) -> Answer:
    """The dataset's `description`, with how the first file was read.

    A dry run shows its whole plan.
    """
    described = [(row["property"], row["value"]) for row in description.rows]
    rows = [row for row in described if row[0] in _LEADING]
    if batches:
        rows.append(("measure", _measure(batches[0], plans)))
        rows.append(("a run", _run(store, batches[0])))
        rows.append(("read as", some(dict.fromkeys(batch.layout for batch in batches))))
    if dry_run and plans:
        rows += _roles(plans[0])
    rows.append(("this import", changed))
    rows += [row for row in described if row[0] not in _LEADING]
    return Answer.of(description.columns, [row for row in rows if row[1]], description.basis)


def _measure(batch: Batch, plans: Sequence[Plan]) -> str:
    """The main measure and, for a time, the column and the unit that it came from."""
    name = next((field.name for field in batch.fields if field.role == "measure"), None)
    if name != "time":
        return name or "none, only statuses"
    origin = []
    for plan in plans[:1]:
        for header, role in {**plan.columns, **plan.holds}.items():
            if role.kind == "time" and not role.of:
                is_converted = role.unit not in (None, "s")
                if header in plan.columns and (header != "time" or is_converted):
                    origin.append(f"'{header}'")
                if is_converted:
                    origin.append(str(role.unit))
    return f"time in seconds, from {' in '.join(origin)}" if origin else "time in seconds"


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
                f"{name} {plain(value)}{' s' if name == 'time' else ''}"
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
    return [(f"role {role}", some(columns, 12)) for role, columns in headers.items()]
