"""A file beside the knowledge base that holds finished runs until they are stored.

Its lock keeps other campaigns off the dataset.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from perfkb.errors import PerfkbError


class Journal:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def entries(self) -> list[Any]:
        """Return the entries, without a last line that a kill cut short."""
        self._file.seek(0)
        entries = []
        for line in self._file.read().splitlines():
            with suppress(ValueError):
                entries.append(json.loads(line))
        return entries

    def append(self, entry: Any) -> None:
        self._file.write(b"\n" + json.dumps(entry).encode())
        self._file.flush()

    def clear(self) -> None:
        self._file.truncate(0)


def discard_journal(knowledge_base: Path, dataset: str) -> None:
    """Remove the runs that a killed campaign left. A running campaign keeps its own."""
    if _path_of(knowledge_base, dataset).exists():
        with suppress(PerfkbError), journal_of(knowledge_base, dataset) as journal:
            journal.clear()


def _path_of(knowledge_base: Path, dataset: str) -> Path:
    place = knowledge_base.resolve()
    return place.with_name(f"{place.name}.{hashlib.sha256(dataset.encode()).hexdigest()[:8]}.runs")


@contextmanager
def journal_of(knowledge_base: Path, dataset: str) -> Iterator[Journal]:
    """Open and lock the dataset's journal. An empty one is removed afterwards."""
    import fcntl  # not on Windows, which must get as far as its refusal

    path = _path_of(knowledge_base, dataset)
    if not path.parent.is_dir():
        raise PerfkbError(f"the folder {knowledge_base.parent} does not exist")
    while True:
        with open(path, "a+b") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                hint = "Wait for it, or choose another name with --as."
                raise PerfkbError(f"another perfkb is measuring '{dataset}'", hint=hint) from None
            if not os.fstat(file.fileno()).st_nlink:
                continue  # its last holder removed it just now
            try:
                yield Journal(file)
            finally:
                if not os.fstat(file.fileno()).st_size:
                    path.unlink(missing_ok=True)
            return
