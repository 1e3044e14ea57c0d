"""An import: files are read and checked first, then stored in one short transaction."""

import logging
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from perfkb.answers.answer import Answer
from perfkb.api.import_transaction import Load
from perfkb.api.merging import run_merge
from perfkb.api.offers import unclear
from perfkb.api.summary import Summary
from perfkb.criteria.measures import stated_by
from perfkb.errors import PerfkbError, some, unknown
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.tree import names
from perfkb.names import spell_number
from perfkb.options import flags_of
from perfkb.questions.directions import stated_directions
from perfkb.readers import archives, vocabulary
from perfkb.readers.doubts import Doubt
from perfkb.readers.logs.path_patterns import PATTERN_HINT, is_pattern
from perfkb.readers.options import ImportOptions, Input
from perfkb.readers.recognition import Reading, read_all
from perfkb.readers.request import Request
from perfkb.readers.source import (
    FRAME,
    STANDARD_INPUT,
    Source,
    copy_of_frame,
    copy_of_pipe,
    is_pipe,
    read_text,
)
from perfkb.readers.tables.plan import LOGS, Plan, parse_plans, plans_to_toml
from perfkb.readers.traces import NEGATED
from perfkb.store.copying import is_database
from perfkb.store.database import visiting, write
from perfkb.store.records import OTHER_LIMIT, Dataset
from perfkb.store.store import Store
from perfkb.store.workspace import Workspace
from perfkb.writers.destinations import check_file, write_files

if TYPE_CHECKING:
    from perfkb.readers.logs.log_runs import LogReader

_PLAN = ".toml"
"""What a plan is written as, whatever its file is called."""
_PROGRESS = logging.getLogger("perfkb.progress")


class _Input(NamedTuple):
    """A file. A pipe or a DataFrame has a `copy`, since each offer reads it again."""

    path: Path
    copy: Path | None = None


class _Inputs(NamedTuple):
    """Files of runs, a reader for the patterns of logs, and files of attributes."""

    files: list[_Input]
    logs: "LogReader | None"
    attributes: list[_Input]


def run_import(path: Path, files: Sequence[Input], options: ImportOptions) -> Answer:
    settings = (options.git, options.using, options.missing, options.space)
    if not (files or options.attributes or any(settings)):
        raise PerfkbError("name a file to import")
    paths = [Path(file) for file in files if isinstance(file, str | os.PathLike)]
    if databases := list(filter(is_database, paths)):
        if len(databases) < len(files) or options.attributes:
            raise PerfkbError(f"import {databases[0]} apart from files that are no knowledge bases")
        return run_merge(path, databases, options)
    if options.name is None:
        raise PerfkbError("the runs need a dataset", hint="Name one with --as DATASET.")
    name = options.name
    with ExitStack() as stack:
        inputs = [_input(file, stack) for file in files]
        attributes = [_input(file, stack) for file in cast(Sequence[Input], options.attributes)]
        everything = [*inputs, *attributes]
        by_kind = _by_kind(inputs, attributes, options)

        def attempt(stated: ImportOptions) -> Summary:
            return _import(path, by_kind, stated, Load.of(stated, name))

        def arguments(stated: ImportOptions) -> list[str]:
            if any(source.path == FRAME for source in everything):
                return []
            return [
                *(_argument(source.path) for source in inputs),
                *flags_of(ImportOptions, vars(stated)),
            ]

        try:
            return attempt(options).answer
        except Doubt as doubt:
            piped = any(source.copy and source.path != FRAME for source in everything)
            raise unclear(doubt, options, attempt, arguments, can_repeat=not piped) from None


def read_build(
    path: Path, files: Sequence[Input], options: ImportOptions, load: Load, workspace: Workspace
) -> Reading:
    """Read the files as an import into the dataset would, and store nothing."""
    with ExitStack() as stack:
        inputs = _by_kind([_input(file, stack) for file in files], [], options)
        found, _, _ = _read_all(path, inputs, options, load, workspace)
        return found


def _by_kind(inputs: list[_Input], attributes: list[_Input], options: ImportOptions) -> _Inputs:
    """Logs are the inputs that are patterns, or archives with a pattern as --member."""
    patterns, others = [], []
    for file in inputs:
        paths = [file.path / member for member in options.members] or [file.path]
        if not file.copy and all(map(is_pattern, paths)):
            patterns += paths
        else:
            others.append(file)
    if patterns:
        from perfkb.readers.logs.log_runs import LogReader

        return _Inputs(others, LogReader(patterns), attributes)
    if options.metrics:
        raise PerfkbError("--metric is for logs", hint=PATTERN_HINT)
    return _Inputs(others, None, attributes)


def _argument(path: Path) -> str:
    """The path, spelled so that it cannot be taken for a flag."""
    return f"./{path}" if str(path).startswith("-") and path != STANDARD_INPUT else str(path)


def _input(file: Any, stack: ExitStack) -> _Input:
    if isinstance(file, str | os.PathLike) and not is_pipe(Path(file)):
        return _Input(Path(file))
    copy = stack.enter_context(Workspace()).scratch_file()
    if isinstance(file, str | os.PathLike):
        return _Input(Path(file), copy_of_pipe(Path(file), copy))
    return _Input(FRAME, copy_of_frame(file, copy))


def _import(path: Path, inputs: _Inputs, options: ImportOptions, load: Load) -> Summary:
    with Workspace() as workspace:
        found, sources, described = _read_all(path, inputs, options, load, workspace)
        if options.save_plan:
            _check_plan_file(Path(options.save_plan), path, found)
        # These are read inside the transaction, which has no access to files.
        tables = [source.table.as_text() for source in described]

        def change(store: Store) -> Summary:
            summary = load.into(store, found.batches, tables, found.plans)
            if found.plans:
                plans = plans_to_toml([*_plans_of(store, load.name), *found.plans])
                store.define("plan", load.name, plans, replace=True)
            return summary

        _PROGRESS.info("Storing the runs")
        summary = write(path, change, workspace, keep=not load.dry_run)
    if options.save_plan:
        write_files({Path(options.save_plan): plans_to_toml(found.plans).encode()}, _PLAN)
    notes = dict.fromkeys(note for source in (*sources, *described) for note in source.notes)
    basis = summary.answer.basis
    basis = replace(basis, notes=(*notes, *basis.notes))
    return summary._replace(answer=replace(summary.answer, basis=basis))


def _read_all(
    path: Path, inputs: _Inputs, options: ImportOptions, load: Load, workspace: Workspace
) -> tuple[Reading, list[Source], list[Source]]:
    """Return what was read, the sources of its runs, and those of the attributes."""
    files, logs, attributes = inputs
    with visiting(path, workspace) as store:
        dataset = store.find_dataset(load.name) if files or logs else store.dataset(load.name)
        request = _for_dataset(Request.of(options), store, dataset, load)
        remembered = _plans_of(store, load.name)
    stated = parse_plans(read_text(Path(options.plan)), str(options.plan)) if options.plan else []
    sources: list[Source] = []
    described: list[Source] = []
    for file in files:
        sources += _sources(file, options.members, workspace, request)
    for file in attributes:
        described += _sources(file, (), workspace, request)
    _PROGRESS.info("Reading %s", some(source.name for source in sources))
    found = _read(sources, logs, workspace, request, stated, remembered)
    _check_columns(request, found, [*described, *sources], logs.names if logs else [])
    return found, sources, described


def _read(
    sources: list[Source],
    logs: "LogReader | None",
    workspace: Workspace,
    request: Request,
    stated: list[Plan],
    remembered: list[Plan],
) -> Reading:
    """Plans that are `stated` must fit. Those that the dataset has `remembered` may."""
    for_tables = [plan for plan in stated or remembered if plan.layout != LOGS]
    for_logs = next((plan for plan in stated or remembered if plan.layout == LOGS), None)
    if stated and not (for_tables and sources) and not (for_logs and logs):
        kind = "tables" if for_tables else "logs"
        if sources or logs:
            raise PerfkbError(f"the plan is for {kind}, and these files are none")
    found = read_all(sources, request, for_tables, insist=bool(stated and for_tables))
    if logs is None:
        return found
    batch, plan = logs.read(workspace, request, for_logs)
    return found._replace(batches=[*found.batches, batch], plans=[*found.plans, plan])


def _for_dataset(request: Request, store: Store, dataset: Dataset | None, load: Load) -> Request:
    """Return the request, completed from the dataset that it adds to."""
    options: dict[str, str] = {}
    texts: frozenset[str] = frozenset()
    if dataset and "bound" in dataset.fields_of("run"):
        request = replace(request, negated=_negated(store, dataset))
    if space := load.space or (dataset and dataset.space):
        from perfkb.questions.stored_spaces import stored_space

        options = {name: option.kind for name, option in stored_space(store, space).options.items()}
    if dataset and dataset.cutoff and request.is_unlimited:
        cutoff = spell_number(dataset.cutoff)
        message = f"the dataset '{load.name}' has the cutoff {cutoff} s, but these runs have none"
        raise PerfkbError(message, hint=OTHER_LIMIT)
    if dataset:
        texts = frozenset(
            stored.field.name for stored in dataset.fields if stored.field.type == "text"
        )
        measures = dataset.fields_of("run", "measure")
        apart = tuple(name for name in measures if name != "time" and "time" in measures)
        request = replace(
            request,
            cutoff=request.cutoff or dataset.cutoff,
            apart=apart,
            joining=bool(dataset.cutoff),
            inherits_cutoff=not request.cutoff,
        )
    timed = not (load.using or "").lstrip().startswith(("minimize", "maximize"))
    timed = timed and not request.is_unlimited
    judged = frozenset(names(parse_expression(load.using)) if load.using else ())
    better = stated_directions(dataset) if dataset else {}
    request = replace(request, better=better | stated_by(load.using))
    return replace(request, needs_cutoff=timed, judged=judged, options=options, texts=texts)


def _negated(store: Store, dataset: Dataset) -> dict[str, bool]:
    mark = dataset.fields_of("instance").get(NEGATED)
    is_marked = f"{mark.column} is not null" if mark else "false"
    return dict(store.workspace.rows(f"select name, {is_marked} from {dataset.table('instance')}"))


def _plans_of(store: Store, dataset: str) -> list[Plan]:
    text = store.definitions("plan").get(dataset)
    return parse_plans(text, f"the plan of the dataset '{dataset}'") if text else []


def _sources(
    file: _Input, members: Sequence[str], workspace: Workspace, request: Request
) -> list[Source]:
    if file.path == FRAME:
        as_written = replace(request, encoding="utf-8", delimiter=",")
        return [Source(file.path, workspace, as_written, file.copy)]
    if members and file.path == STANDARD_INPUT:
        raise PerfkbError("--member and --sheet need a file, not standard input")
    paths = [file.path]
    if members and file.path.exists():
        try:
            paths = [
                file.path / name
                for member in members
                for name in archives.members(file.path, member)
            ]
        except PerfkbError as error:
            raise error.at(place=str(file.path)) from None
    return [
        Source(member_path, workspace, request, file.copy) for member_path in dict.fromkeys(paths)
    ]


def _check_columns(
    request: Request, found: Reading, sources: list[Source], of_logs: list[str]
) -> None:
    """Refuse a --column that names no column of any file."""
    known = [name for plan in found.plans for name in (*plan.columns, *plan.holds)] + of_logs
    known += [name for names in found.parameters.values() for name in names]
    sources = [source for source in sources if source not in found.parameters]
    planned = [name for plan in found.plans for name in plan.columns]
    for name in request.columns:
        if vocabulary.matching(name, planned):
            continue
        if vocabulary.position(name, known) is None:
            known += [header for source in sources for header in source.table.header]
        if vocabulary.position(name, known) is None:
            raise unknown("column", name, known)


def _check_plan_file(file: Path, knowledge_base: Path, found: Reading) -> None:
    """Refuse a plan that cannot be saved, before anything is stored."""
    if not found.plans:
        raise PerfkbError(
            "there is no plan to save: "
            "only logs and tables of your own have one, and a tool's format needs none"
        )
    if file.resolve() == knowledge_base.resolve():  # which this import may be about to create
        raise PerfkbError(f"{file} is the knowledge base", hint="Name another file for the plan.")
    check_file(file, _PLAN)
