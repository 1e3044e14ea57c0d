"""All that a dataset holds, for someone who is about to pass the file on."""

from perfkb.answers.answer import Answer
from perfkb.api import contents
from perfkb.errors import counted, some
from perfkb.questions.verdicts import overruled
from perfkb.store.dependents import datasets_of
from perfkb.store.migration import plain_commands
from perfkb.store.private import private_content
from perfkb.store.records import Dataset
from perfkb.store.store import Store

_RECORDS = {
    "campaign": ("measured with", "its settings, and hashes of the command and its files"),
    "plan": ("reading plans", "the headers of its tables, and how they and logs are read"),
}


def inventory(store: Store, dataset: Dataset) -> Answer:
    """The description with its lists in full, and with what is stored beside the runs."""
    summary = contents.description(store, dataset, in_full=True)
    rows = {row["property"]: row["value"] for row in summary.rows}
    lists = _private(store, dataset)
    lists["models"] = [
        name
        for name, text in store.definitions("model").items()
        if dataset.name in datasets_of(text)
    ]
    rows |= {label: ", ".join(items) for label, items in lists.items()}
    rows |= _about_runs(store, dataset)
    rows |= {
        label: text
        for kind, (label, text) in _RECORDS.items()
        if dataset.name in store.definitions(kind)
    }
    if dataset.name in plain_commands(store):
        rows["measured with"] = "its settings, and the command in plain text, with any secret in it"
    return Answer.of(summary.columns, [row for row in rows.items() if row[1]], summary.basis)


def _private(store: Store, dataset: Dataset) -> dict[str, list[str]]:
    """Every host name, and how much output there is."""
    hosts: set[str] = set()
    outputs = []
    for stored in dataset.fields:
        content = private_content(stored) if stored.field.role != "derived" else None
        filled = f"from {dataset.table(stored.owner)} where {stored.column} != ''"
        if content == "host names":
            hosts.update(store.workspace.column(f"select distinct {stored.column} {filled}"))
        elif content and (count := store.workspace.value(f"select count(*) {filled}")):
            outputs.append(f"{counted(count, stored.owner)} in '{stored.field.name}'")
    return {"host names": sorted(hosts), "raw output": outputs}


def _about_runs(store: Store, dataset: Dataset) -> dict[str, str]:
    runs = dataset.table("run")
    answers = store.workspace.rows(
        f"""select answer, count(*) from {runs} where answer is not null
        group by 1 order by 2 desc, 1"""
    )
    rows = {"answers": some((f"{count:,} {answer}" for answer, count in answers), 8)}
    if doubted := overruled(store, dataset):
        rows["not believed"] = f"{doubted}; `check` names the instances"
    if dataset.repeated:
        counts = f"select count(*) as runs from {runs} group by algorithm, instance"
        ((fewest, most),) = store.workspace.rows(f"select min(runs), max(runs) from ({counts})")
        rows["repetitions"] = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    rows["policy for missing runs"] = dataset.missing or ""
    return rows
