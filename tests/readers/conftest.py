from dataclasses import replace

import pytest

from perfkb.readers.recognition import read_all
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.workspace import Workspace


@pytest.fixture(scope="module")
def read():
    """The batch read from a folder's files, with its runs as dictionaries. Nothing is stored."""

    def read(folder, reader=None, **options):
        request = Request(cutoff=10, reader=reader, **options)
        (batch,) = read_all(
            [Source(path, workspace, request=request) for path in sorted(folder.iterdir())], request
        ).batches
        names = ["algorithm", "instance", "status", *(field.name for field in batch.fields)]
        values = "".join(f", v{number}" for number in range(len(batch.fields)))
        rows = workspace.rows(
            f"select algorithm, instance, status {values} from ({batch.runs}) order by all"
        )
        return replace(batch, runs=[dict(zip(names, row, strict=True)) for row in rows], origins=[])

    with Workspace() as workspace:
        yield read
