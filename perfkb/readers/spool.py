"""A list for millions of small records, which a reader goes through more than once."""

import pickle
import zlib
from collections.abc import Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")
_CHUNK = 20_000


class Spool(Generic[Item]):
    """It packs each chunk of items, so that a run takes about ten bytes and not several hundred.

    Items come back as copies. Plain tuples are packed fastest.
    """

    def __init__(self) -> None:
        self._packed: list[bytes] = []
        self._latest: list[Item] = []

    def append(self, item: Item) -> None:
        self._latest.append(item)
        if len(self._latest) == _CHUNK:
            self._packed.append(zlib.compress(pickle.dumps(self._latest), level=1))
            self._latest = []

    def __len__(self) -> int:
        return len(self._packed) * _CHUNK + len(self._latest)

    def __iter__(self) -> Iterator[Item]:
        for chunk in self._packed:
            yield from pickle.loads(zlib.decompress(chunk))
        yield from self._latest
