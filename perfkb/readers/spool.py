"""A list for millions of records, which a reader can go through more than once."""

import pickle
import zlib
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")
_CHUNK = 2000


class Spool(Generic[Item]):
    """Packs its items a chunk at a time, so that a run takes ten bytes and not several hundred.

    Items come back as copies. Plain tuples are packed fastest.
    """

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._packed: list[bytes] = []
        self._latest: list[Item] = []
        self._length = self._unpacked_runs = 0
        for item in items:
            self.append(item)

    def append(self, item: Item, runs: int = 1) -> None:
        """Add an item that is about as large as so many runs."""
        self._latest.append(item)
        self._length += 1
        self._unpacked_runs += runs
        if self._unpacked_runs >= _CHUNK:
            self._packed.append(zlib.compress(pickle.dumps(self._latest), level=1))
            self._latest, self._unpacked_runs = [], 0

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Item]:
        for chunk in self._packed:
            yield from pickle.loads(zlib.decompress(chunk))
        yield from self._latest
