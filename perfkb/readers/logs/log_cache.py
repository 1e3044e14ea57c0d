"""What each log said when it was last read, so that a growing folder is not read again whole.

The cache lies in the user's cache folder, not in the knowledge base, since it holds paths. It can
be deleted at any time, and a fault in it only makes an import slower.
"""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path

from perfkb.cache import cache_folder, keep
from perfkb.errors import MALFORMED

_UNUSED_SECONDS = 30 * 86400
"""A cache that no import has used for so long is removed."""


class LogCache:
    """The cache for these `settings`, which are all that decides which logs are read, and how."""

    def __init__(self, settings: object) -> None:
        code = sorted(path.stat().st_mtime_ns for path in Path(__file__).parent.glob("*.py"))
        digest = hashlib.sha256(ascii((code, os.getcwd(), settings)).encode()).hexdigest()
        self._path = cache_folder() / f"logs-{digest[:32]}.json"
        self._earlier: dict[str, str] = {}
        self._current: dict[str, str] = {}
        with suppress(OSError, *MALFORMED):
            self._earlier = dict(json.loads(self._path.read_bytes()))

    def get(self, key: str) -> str | None:
        return self._earlier.get(key)

    def keep(self, key: str, text: str) -> None:
        self._current[key] = text

    def save(self) -> None:
        """Write what was kept, and forget the logs that are gone or have changed."""
        with suppress(OSError):
            if self._current == self._earlier:
                os.utime(self._path)
                return
            keep(self._path, json.dumps(self._current))
            for other in cache_folder().glob("logs-*"):
                if time.time() - other.stat().st_mtime > _UNUSED_SECONDS:
                    other.unlink()
