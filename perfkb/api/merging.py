"""`import OTHER.duckdb`: the datasets and definitions of other knowledge bases."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from perfkb.answers.answer import Answer
from perfkb.api.import_transaction import Load
from perfkb.basis import Basis
from perfkb.errors import PerfkbError, some
from perfkb.readers.options import ImportOptions
from perfkb.store.batch import Batch
from perfkb.store.copying import batch_of
from perfkb.store.database import visiting, write
from perfkb.store.records import Origin
from perfkb.store.store import Store
from perfkb.store.workspace import Workspace

_SHARED_KINDS = ("criterion", "question", "space")
"""Models come only with a whole knowledge base. Campaigns hold commands, and never come."""


def run_merge(path: Path, files: Sequence[Path], options: ImportOptions) -> Answer:
    """Add each dataset to the one of its name, unless `options` name another."""
    with Workspace() as workspace:
        batches: dict[str, list[Batch]] = {}
        plans: dict[str, str] = {}
        for file in files:
            origin = _origin(file)
            with visiting(file, workspace) as other:
                for name in _chosen(other, options):
                    batch = batch_of(other, other.dataset(name))
                    batch.origins, batch.definitions = [origin], _definitions(other, batch, options)
                    batches.setdefault(options.name or name, []).append(batch)
                    if plan := other.definitions("plan").get(name):
                        plans.setdefault(options.name or name, plan)

        def change(store: Store) -> Answer:
            answers = [
                Load.of(options, name).into(store, own, ()).answer for name, own in batches.items()
            ]
            for name in plans.keys() - store.definitions("plan").keys():
                store.define("plan", name, plans[name])
            return answers[0] if len(answers) == 1 else _overview(list(batches), answers)

        return write(path, change, workspace, keep=not options.dry_run)


def _overview(datasets: Sequence[str], summaries: Sequence[Answer]) -> Answer:
    """Return a row for each dataset, with what its summary says of its runs."""
    shown = ("this import", "runs", "criterion")
    rows = []
    for dataset, summary in zip(datasets, summaries, strict=True):
        said = dict(zip(summary["property"], summary["value"], strict=True))
        rows.append((dataset, *map(said.get, shown)))
    notes = (note for summary in summaries for note in summary.basis.notes)
    return Answer.of(("dataset", *shown), rows, Basis().noting(*dict.fromkeys(notes)))


def _origin(file: Path) -> Origin:
    with file.open("rb") as stream:
        return Origin(file.name, hashlib.file_digest(stream, "sha256").hexdigest())


def _chosen(other: Store, options: ImportOptions) -> Sequence[str]:
    names = options.members or other.dataset_names()
    if not names:
        raise PerfkbError(f"{other.path} holds no dataset")
    if options.name and len(names) > 1:
        raise PerfkbError(
            f"{other.path} has several datasets, so --as cannot name them: {some(names, 8)}",
            hint="Choose one with --member DATASET, or leave out --as to merge them all.",
        )
    return names


def _definitions(other: Store, batch: Batch, options: ImportOptions) -> dict[tuple[str, str], str]:
    is_whole = not (options.members or options.name)
    return {
        (kind, name): body
        for kind in ((*_SHARED_KINDS, "model") if is_whole else _SHARED_KINDS)
        for name, body in other.definitions(kind).items()
        if is_whole or kind != "space" or name == batch.space
    }
