"""The user's cache folder. It can be deleted at any time, and a fault in it only costs time."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "perfkb")


def keep(file: Path, text: str) -> None:
    """Write a file there in one step, so that nobody reads a part of it."""
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=file.parent, prefix=file.stem, delete=False) as draft:
            draft.write(text.encode())
        os.replace(draft.name, file)
