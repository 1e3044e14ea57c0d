"""The verb that writes a dataset to a file."""

import os
from pathlib import Path

from perfkb.api.verbs import File, Verbs
from perfkb.criteria.definition import parse_criterion
from perfkb.errors import PerfkbError, counted, unknown
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.tree import Call, word
from perfkb.questions.answers.answer import Answer
from perfkb.store.database import reading
from perfkb.store.records import Dataset
from perfkb.store.store import Store

KINDS = {"csv": "CSV", "parquet": "Parquet", "aslib": "an ASlib scenario"}


class ExportVerbs(Verbs):
    def export(self, dataset: str, file: File, *, to: str | None = None, replace: bool = False) -> Answer:
        """Writes a dataset as `csv`, `parquet` or `aslib`, whole or not at all.

        Without `to`, the file's suffix decides, and a name without one is the folder of an ASlib scenario.
        """
        import shutil

        from perfkb.store.exchange import write_table
        from perfkb.writers import destinations, scenario

        target, kind = Path(file), _kind(os.fspath(file), to)
        destinations.check_export(target, kind == "aslib", replace)
        with reading(self.path) as store, destinations.draft_of(target) as draft:
            found, notes = store.dataset(dataset), list[str]()
            runs = store.workspace.value(f"select count(*) from {found.table('run')}")
            if not runs:
                raise PerfkbError(f"the dataset '{dataset}' has no runs")
            if kind == "aslib":
                runs, notes = scenario.write(store, found, draft)
            else:
                shutil.move(write_table(store.workspace, found, _definitions(store, found), kind == "parquet"), draft)
        done = f"Wrote {counted(runs, 'run')} of {dataset} to {target}, as {KINDS[kind]}."
        return Answer.one({"file": str(target), "format": kind, "runs": runs}, {"notes": [done, *notes]})


def _kind(file: str, to: str | None) -> str:
    if to is not None and to not in KINDS:
        raise unknown("kind of export", to, KINDS)
    if file in ("", "-"):
        raise PerfkbError(
            "an export needs the name of a file", hint='To print runs: perfkb sql "from runs" --format csv'
        )
    suffix = Path(file).suffix.lower().removeprefix(".")
    kind = to or ("aslib" if not suffix or file.endswith(("/", os.sep)) else suffix)
    if kind not in KINDS:
        hint = "End it in .csv or .parquet, or in / for an ASlib scenario, or say --to csv|parquet|aslib."
        raise PerfkbError(f"the name {file} does not say what to write", hint=hint)
    return kind


def _definitions(store: Store, dataset: Dataset) -> dict[str, dict[str, str]]:
    """The dataset's space, and the user's criteria that its default rests on."""
    criteria, stored = {}, store.definitions("criterion")
    using = parse_expression(dataset.criterion) if dataset.criterion else None
    while using and (name := using.name if isinstance(using, Call) else word(using) or "") in stored:
        criteria[name] = stored.pop(name)
        using = parse_criterion(criteria[name]).alias
    spaces = {name: body for name, body in store.definitions("space").items() if name == dataset.space}
    return {"criteria": criteria, "spaces": spaces}
