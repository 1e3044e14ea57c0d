"""The verb that writes a dataset to a file."""

import os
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
        """Writes a dataset as `csv`, `parquet` or `aslib`, whole or not at all.

        Without `to`, the file's suffix decides, and a name without one is the folder of an ASlib
        scenario. Host names and the programs' raw output are left out, unless `private`.
        """
        import shutil

        from perfkb.store.exchange import write_table
        from perfkb.writers import destinations, scenario

        target = Path(file)
        kind = _kind(os.fspath(file), to)
        destinations.check_export(target, kind == "aslib", replace)
        with reading(self.path) as whole, destinations.draft_of(target) as draft:
            _check_criterion(
                whole, dataset, "Give it another with: perfkb import --as DATASET --using CRITERION"
            )
            store, withheld = (whole, []) if private else _public(whole, dataset)
            found = store.dataset(dataset)
            notes: list[str] = []
            runs = store.workspace.value(f"select count(*) from {found.table('run')}")
            if not runs:
                raise PerfkbError(f"the dataset '{dataset}' has no runs")
            if kind == "aslib":
                runs, notes = scenario.write(store, found, draft)
            else:
                definitions = _definitions(store, found)
                table = write_table(store.workspace, found, definitions, kind == "parquet")
                shutil.move(table, draft)
                if doubted := overruled(store, found):
                    notes.append(
                        f"The statuses are raw: `solved` includes {doubted}, "
                        "which an import finds again."
                    )
        done = f"Wrote {counted(runs, 'run')} of {dataset} to {target}, as {KINDS[kind]}."
        if withheld:
            notes.append(
                f"Left out, as host names or raw output: {some(withheld, 8)}. "
                "--private includes them."
            )
        return Answer.one(
            {"file": str(target), "format": kind, "runs": runs}, Basis().noting(done, *notes)
        )


def _public(whole: Store, dataset: str) -> tuple[Store, list[str]]:
    """The store without private fields, and the names of those that the dataset has."""
    store = PublicStore(whole.workspace, whole.path)
    withheld = [each.field.name for each in whole.dataset(dataset).fields if private_content(each)]
    if withheld:
        _check_criterion(
            store, dataset, "It needs host names or raw output, which --private includes."
        )
    return store, list(dict.fromkeys(withheld))


def _check_criterion(store: Store, dataset: str, hint: str) -> None:
    """An export whose criterion does not fit its columns would not import."""
    if not store.dataset(dataset).criterion:
        return
    try:
        Selection(store, Clauses((Named(dataset),))).criterion  # noqa: B018 - compiling it is the check
    except PerfkbError as error:
        raise PerfkbError(
            f"the criterion of '{dataset}' cannot go with it: {error.message}", hint=hint
        ) from None


def _kind(file: str, to: str | None) -> str:
    if to is not None and to not in KINDS:
        raise unknown("kind of export", to, KINDS)
    if file in ("", "-"):
        raise PerfkbError(
            "an export needs the name of a file",
            hint='To print runs: perfkb sql "from runs" --format csv',
        )
    suffix = Path(file).suffix.lower().removeprefix(".")
    kind = to or ("aslib" if not suffix or file.endswith(("/", os.sep)) else suffix)
    if kind not in KINDS:
        hint = (
            "End it in .csv or .parquet, or in / for an ASlib scenario, "
            "or say --to csv|parquet|aslib."
        )
        raise PerfkbError(f"the name {file} does not say what to write", hint=hint)
    return kind


def _definitions(store: Store, dataset: Dataset) -> dict[str, dict[str, str]]:
    """The dataset's space, and the user's criteria that its default rests on."""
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
