"""An import: files are read and checked first, then stored in one short transaction."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from perfkb.api.loading import Load
from perfkb.errors import PerfkbError, some, unknown
from perfkb.questions.answers.answer import Answer
from perfkb.questions.clauses import POLICIES
from perfkb.readers import archives
from perfkb.readers.recognition import read_all
from perfkb.readers.request import Request, checked
from perfkb.readers.source import Source
from perfkb.readers.tables.roles import check_roles
from perfkb.store.database import reading, write
from perfkb.store.workspace import Workspace

_PROGRESS = logging.getLogger("perfkb.progress")


@dataclass(frozen=True)
class Import:
    """`files` and `attributes` are paths or DataFrames. `members` are what to take from archives and workbooks."""

    load: Load
    request: Request
    files: Sequence[Any]
    attributes: Sequence[Any]
    members: Sequence[str]

    def run(self, path: Path) -> Answer:
        load = self.load
        if load.missing not in (None, *POLICIES):
            raise unknown("policy for missing runs", str(load.missing), POLICIES)
        if not (self.files or self.attributes or load.using or load.missing or load.space):
            raise PerfkbError("name a file to import")
        request = self._for_dataset(checked(self.request), path)
        with Workspace() as workspace:
            sources = [each for file in self.files for each in _sources(file, self.members, workspace, request)]
            described = [each for file in self.attributes for each in _sources(file, (), workspace, request)]
            if request.columns:
                check_roles(request, [source.raw_table for source in (*sources, *described)])
            _PROGRESS.info("Reading %s", some(source.name for source in sources))
            batches, tables = read_all(sources, request), [source.table for source in described]
            _PROGRESS.info("Storing the runs")
            answer = write(path, lambda store: load.into(store, batches, tables), workspace, keep=not load.dry_run)
        answer.context["notes"][:0] = [note for source in (*sources, *described) for note in source.notes]
        return answer

    def _for_dataset(self, request: Request, path: Path) -> Request:
        """The request, with what the dataset that it adds to says about reading."""
        load, options, texts = self.load, {}, frozenset[str]()
        with reading(path) as store:
            dataset = store.find_dataset(load.name) if self.files else store.dataset(load.name)
            if space := load.space or (dataset and dataset.space):
                from perfkb.questions.spaces import stored_space

                options = {name: option.kind for name, option in stored_space(store, space).options.items()}
        if dataset:
            texts = frozenset(each.field.name for each in dataset.fields if each.field.type == "text")
            measures = dataset.fields_of("run", "measure")
            apart = tuple(name for name in measures if name != "time" and "time" in measures)
            request = replace(request, cutoff=request.cutoff or dataset.cutoff, apart=apart)
        timed = not (load.using or "").lstrip().startswith(("minimize", "maximize"))
        return replace(request, needs_cutoff=timed, options=options, texts=texts)


def _sources(file: Any, members: Sequence[str], workspace: Workspace, request: Request) -> list[Source]:
    if not isinstance(file, str | os.PathLike):
        if not (hasattr(file, "to_csv") or hasattr(file, "write_csv")):
            raise PerfkbError(f"a file to import is a path or a DataFrame, not a {type(file).__name__}")
        return [Source.of_frame(file, workspace, request)]
    paths = [path := Path(file)]
    if members and path.exists():
        try:
            paths = [path / name for member in members for name in archives.members(path, member)]
        except PerfkbError as error:
            raise error.at(place=str(path)) from None
    elif members and str(path) == "-":
        raise PerfkbError("--member and --sheet need a file, not standard input")
    return [Source(each, workspace, request) for each in dict.fromkeys(paths)]
