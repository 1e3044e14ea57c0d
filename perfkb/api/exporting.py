"""The verb that writes a dataset to a file."""

import os
import shutil
from pathlib import Path

from perfkb.answers.answer import Answer
from perfkb.api.verbs import File, Verbs
from perfkb.basis import Basis
from perfkb.criteria.definition import parse_criterion
from perfkb.errors import PerfkbError, counted, some, unknown
from perfkb.expressions.parser import parse_expression
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.selection import Selection
from perfkb.questions.verdicts import overruled
from perfkb.store.database import reading
from perfkb.store.dependents import criterion_called
from perfkb.store.private import PublicStore, private_content
from perfkb.store.records import Dataset
from perfkb.store.store import Store

KINDS = {"csv": "CSV", "parquet": "Parquet", "aslib": "an ASlib scenario"}
_OTHER_CRITERION = "Give it another with: perfkb import --as DATASET --using CRITERION"
_NEEDS_PRIVATE = "It needs host names or raw output, which --private includes."


class ExportVerbs(Verbs):
    def export(
        self,
        dataset: str,
        file: File,
        *,
        to: str | None = None,
        replace: bool = False,
        private: bool = False,
    ) -> Answer:
        """Write a dataset as `csv`, `parquet` or `aslib`, whole or not at all.

        Without `to`, the file's suffix decides, and a name without one is the folder of an ASlib
        scenario. Host names and the programs' raw output are left out, unless `private`.
        """
        from perfkb.writers import destinations, scenario

        target, kind = Path(file), _kind(os.fspath(file), to)
        destinations.check_export(target, kind == "aslib", replace)
        with reading(self.path) as store, destinations.draft_of(target) as draft:
            _check_criterion(store, dataset, _OTHER_CRITERION)
            fields = () if private else store.dataset(dataset).fields
            withheld = dict.fromkeys(
                stored.field.name for stored in fields if private_content(stored)
            )
            if withheld:
                store = PublicStore(store.workspace, store.path)
                _check_criterion(store, dataset, _NEEDS_PRIVATE)
            found = store.dataset(dataset)
            if not (runs := store.workspace.value(f"select count(*) from {found.table('run')}")):
                raise PerfkbError(f"the dataset '{dataset}' has no runs")
            if kind == "aslib":
                runs, notes = scenario.write(store, found, draft)
            else:
                notes = _write_table(store, found, draft, kind == "parquet")
        if withheld:
            names = some(withheld, 8)
            notes.append(
                f"Left out, as host names or raw output: {names}. --private includes them."
            )
        done = f"Wrote {counted(runs, 'run')} of {dataset} to {target}, as {KINDS[kind]}."
        row = {"file": str(target), "format": kind, "runs": runs}
        return Answer.one(row, Basis().noting(done, *notes))


def _write_table(store: Store, dataset: Dataset, file: Path, parquet: bool) -> list[str]:
    """Write the file, and return what the user should know."""
    from perfkb.store.exchange import write_table

    shutil.move(write_table(store.workspace, dataset, _definitions(store, dataset), parquet), file)
    if doubted := overruled(store, dataset):
        return [f"The statuses are raw: `solved` includes {doubted}, which an import finds again."]
    return []


def _check_criterion(store: Store, dataset: str, hint: str) -> None:
    """Refuse an export whose criterion does not fit its columns, since it would not import."""
    if not store.dataset(dataset).criterion:
        return
    try:
        Selection(store, Clauses((Named(dataset),))).criterion  # noqa: B018 - compiling it is the check
    except PerfkbError as error:
        message = f"the criterion of '{dataset}' cannot go with it: {error.message}"
        raise PerfkbError(message, hint=hint) from None


def _kind(file: str, to: str | None) -> str:
    if to is not None and to not in KINDS:
        raise unknown("kind of export", to, KINDS)
    if file in ("", "-"):
        hint = 'To print runs: perfkb sql "from runs" --format csv'
        raise PerfkbError("an export needs the name of a file", hint=hint)
    suffix = Path(file).suffix.lower().removeprefix(".")
    kind = to or ("aslib" if not suffix or file.endswith(("/", os.sep)) else suffix)
    if kind not in KINDS:
        hint = "End it in .csv, .parquet or, for ASlib, in /. Or say --to csv|parquet|aslib."
        raise PerfkbError(f"the name {file} does not say what to write", hint=hint)
    return kind


def _definitions(store: Store, dataset: Dataset) -> dict[str, dict[str, str]]:
    """Return the dataset's space, and the user's criteria that its default rests on."""
    criteria = {}
    stored = store.definitions("criterion")
    using = parse_expression(dataset.criterion) if dataset.criterion else None
    while using:
        name = criterion_called(using) or ""
        if name not in stored:
            break
        criteria[name] = stored.pop(name)
        using = parse_criterion(criteria[name]).alias
    spaces = {
        name: body for name, body in store.definitions("space").items() if name == dataset.space
    }
    return {"criteria": criteria, "spaces": spaces}
