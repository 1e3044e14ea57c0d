"""`import --git`: a dataset's algorithms as the commits of a repository."""

from dataclasses import replace

from perfkb.errors import PerfkbError, some
from perfkb.readers.ancestry import FIELDS, Repository
from perfkb.store.batch import Batch
from perfkb.store.entities import Entities
from perfkb.store.loading import Loader


def under_known_names(batch: Batch, loader: Loader, repository: Repository) -> Batch:
    """Return the batch with the dataset's name for each commit, however the file abbreviates it.

    What the file says of a commit gives way to the repository.
    """
    told = {field.name for field in FIELDS} - {"commit"}
    attributes = [own for own in batch.algorithm_attributes if own.field.name not in told]
    stored = {commit: name for name, commit in hashes_of(loader.algorithms, repository).items()}
    names = loader.names_in(batch, "algorithm")
    hashes = repository.hashes(dict(zip(names, names, strict=True)))
    aliases = {name: stored.setdefault(commit, name) for name, commit in hashes.items()}
    return replace(batch, algorithm_attributes=attributes, aliases=aliases)


def describe_commits(algorithms: Entities, repository: Repository) -> list[str]:
    """Give each algorithm what the repository knows of it. Return notes for the user."""
    hashes = hashes_of(algorithms, repository)
    unknown = [name for name in algorithms.ids if name not in hashes]
    if not hashes:
        raise PerfkbError(
            f"no algorithm is a commit of {repository.path}: {some(unknown)}",
            hint="Name a file's commit with --algorithm HASH, or --column COLUMN=algorithm.",
        )
    for attribute in repository.attributes(hashes):
        algorithms.describe(attribute, replace=True)
    return [f"Not in {repository.path}, so left where imported: {some(unknown)}."] * bool(unknown)


def hashes_of(algorithms: Entities, repository: Repository) -> dict[str, str]:
    commits = algorithms.values.get("commit", {})
    return repository.hashes({name: str(commits.get(name, name)) for name in algorithms.ids})
