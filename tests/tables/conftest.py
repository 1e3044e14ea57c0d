from types import SimpleNamespace

import pytest

from perfkb.readers.recognition import read_all
from perfkb.readers.request import Request, Role, checked
from perfkb.readers.source import Source
from perfkb.store.workspace import Workspace


@pytest.fixture(scope="module")
def workspace():
    with Workspace() as shared:
        yield shared


@pytest.fixture
def read(workspace, tmp_path):
    """Reads text, bytes or a path without storing it, which is much quicker than an import."""

    def read(content, **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / "r.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        columns = {name: Role.parse(role) for name, role in options.pop("columns", {}).items()}
        request = checked(Request(**{"cutoff": 5000, **options}, columns=columns))
        source = Source(path, workspace, request)
        (batch,) = read_all([source], request).batches
        values = "".join(
            f", v{n}" for n, field in enumerate(batch.fields) if field.role == "measure"
        )
        runs = workspace.rows(
            f"select algorithm, instance, status {values} from ({batch.runs}) "
            "where status is not null order by all"
        )
        attributes = batch.instance_attributes + batch.algorithm_attributes
        return SimpleNamespace(
            runs=runs,
            measures=[field.name for field in batch.fields if field.role == "measure"],
            attributes={field.name: dict(values) for field, values in attributes},
            notes="\n".join([*source.notes, *batch.notes]),
        )

    return read


@pytest.fixture
def stored(kb):
    """The stored runs as tuples of the given columns."""

    def stored(columns="algorithm, instance, status, time"):
        return [
            tuple(row.values()) for row in kb.sql(f"select {columns} from runs order by all").rows
        ]

    return stored
