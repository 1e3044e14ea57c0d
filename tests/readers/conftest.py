import pytest

from perfkb.readers.formats import read_all
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.workspace import Workspace


@pytest.fixture(scope="module")
def read():
    """All that the readers make of a folder's files, without a knowledge base."""

    def read(folder, reader=None):
        sources = [Source(path, workspace) for path in sorted(folder.iterdir())]
        (batch,) = read_all(sources, Request(cutoff=10, reader=reader))
        runs = workspace.rows(f"select algorithm, instance, status, columns(*) from ({batch.runs}) order by all")
        return batch.layout, batch.fields, runs, batch.instance_attributes, batch.algorithm_attributes

    with Workspace() as workspace:
        yield read
