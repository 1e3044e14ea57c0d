"""`perfkb gate`: the files join a copy of the history in memory, and are judged there."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from perfkb.answers.answer import Answer
from perfkb.api.commits import hashes_of
from perfkb.api.gate_options import GateOptions
from perfkb.api.import_transaction import Load
from perfkb.api.importing import read_build
from perfkb.errors import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.options import several
from perfkb.questions.algorithms.gate import Build, against_base, against_history, build_of
from perfkb.questions.algorithms.timelines import timelines_of
from perfkb.questions.clauses import AlgorithmSet, Clauses, Named
from perfkb.questions.selection import Selection
from perfkb.readers.ancestry import Repository
from perfkb.readers.cutoffs import STATE_CUTOFF
from perfkb.readers.doubts import Doubt
from perfkb.readers.options import ImportOptions, Input
from perfkb.store.database import copy_in_memory
from perfkb.store.entities import Entities
from perfkb.store.store import Store
from perfkb.store.workspace import Workspace

_NEW, _BASE = "this build", "the base"
_WITHOUT_HISTORY = "gate"


def run_gate(path: Path, files: Sequence[Input], options: GateOptions) -> Answer:
    threshold, bases = _share(options.threshold), several(options.base)
    if not files:
        raise PerfkbError("name the files of the build to judge")
    if not (options.history or bases):
        hint = "Give --history DATASET, or --base FILE with results from the same job."
        raise PerfkbError("there is nothing to compare with", hint=hint)
    if options.history and len(bases) > 1:
        raise PerfkbError("a history ends at one --base")
    if not options.history and (options.git or options.among):
        raise PerfkbError("--git and --among choose from a --history")

    builds = {_NEW: files} if options.history else {_BASE: bases, _NEW: files}
    with Workspace() as workspace:
        store = _with_builds(path, builds, options, workspace)
        using = parse_expression(options.using) if options.using else None
        clauses = Clauses((Named(options.history or _WITHOUT_HISTORY),), using)
        if options.history:
            base = str(bases[0]) if bases else None
            earlier = _only(_earlier_commits(store, clauses, base, options), clauses)
            found = timelines_of(Selection(store, earlier), None)
            new = build_of(Selection(store, _only([_NEW], clauses)), single_runs=False)
            return against_history(new, found, None if options.git else base, threshold)
        cpu = None
        new, old = _both(store, clauses)
        measures = store.dataset(_WITHOUT_HISTORY).fields_of("run", "measure")
        if not using and new.measure == "time" and "cpu" in measures:
            cpu = _both(store, clauses._replace(using=parse_expression("minimize(cpu)")))
        return against_base(new, old, cpu, threshold)


def _share(threshold: str | float) -> float:
    text = str(threshold).strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise PerfkbError(f"--threshold takes a share such as 5% or 0.05, not '{text}'")
    return number / 100 if text.endswith("%") or number >= 1 else number


def _with_builds(
    path: Path, builds: dict[str, Sequence[Input]], options: GateOptions, workspace: Workspace
) -> Store:
    """Several files of one build are repetitions, or parts of its suite."""
    name = options.history or _WITHOUT_HISTORY
    stated = ImportOptions(
        columns=options.columns, plan=options.plan, using=options.using, as_repetitions=True
    )
    load, batches = replace(Load.of(stated, name), must_overlap=False), []
    for build, files in builds.items():
        try:
            found = read_build(path, files, replace(stated, algorithm=build), load, workspace)
        except PerfkbError as error:
            raise _for_gate(error) from None
        batches += found.batches
    store = copy_in_memory(path, options.history, workspace)
    load.into(store, batches, ())
    return Store(workspace, path)


def _for_gate(error: PerfkbError) -> PerfkbError:
    """Return a reader's refusal without the flags that only an import has."""
    message, asks_for_cutoff, _ = error.message.partition(f". {STATE_CUTOFF}")
    message = re.sub("so --algorithm cannot( name it)?", "but the gate judges one build", message)
    hint = error.hint
    if asks_for_cutoff:
        hint = "Give a --history or a --plan that has the cutoff."
    elif isinstance(error, Doubt):
        hint = "Say what the columns are with --column, or give the --plan of an import."
    return PerfkbError(message, span=error.span, place=error.place, hint=hint)


def _earlier_commits(
    store: Store, clauses: Clauses, base: str | None, options: GateOptions
) -> list[str]:
    among = parse_expression(options.among) if options.among else None
    selection = Selection(store, clauses._replace(among=among))
    chosen = f"select name from {selection.groups.chosen('algorithm')} where name != ? order by id"
    names = store.workspace.column(chosen, _NEW)
    if options.git:
        repository = Repository(Path(options.git))
        ancestors = repository.ancestors(base)
        hashes = hashes_of(Entities(store, selection.dataset, "algorithm"), repository)
        names = [name for name in names if hashes.get(name) in ancestors]
    if not names:
        raise PerfkbError(f"the history '{options.history}' has no commit to judge this build by")
    return names


def _only(algorithms: Sequence[str], clauses: Clauses) -> Clauses:
    return clauses._replace(among=AlgorithmSet(tuple(map(Named, algorithms)), "the gate's"))


def _both(store: Store, clauses: Clauses) -> tuple[Build, Build]:
    selections = (Selection(store, _only([name], clauses)) for name in (_NEW, _BASE))
    new, base = (build_of(selection, single_runs=True) for selection in selections)
    return new, base
