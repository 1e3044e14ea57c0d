"""What every group of verbs starts from."""

import os
from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.options import File as File


class Verbs:
    def __init__(self, path: File | None = None) -> None:
        self.path = Path(path or os.environ.get("PERFKB_KB") or "perfkb.duckdb")
        if str(self.path).startswith(":memory:"):
            hint = "For one that is not kept, name a file in a temporary folder."
            raise PerfkbError("a knowledge base is always a file, never :memory:", hint=hint)


def text_of(file: File) -> str:
    from perfkb.readers.source import read_text

    return read_text(Path(file))
