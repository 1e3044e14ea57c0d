"""What every group of verbs starts from."""

from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.options import File as File


class Verbs:
    def __init__(self, path: File) -> None:
        self.path = Path(path)
        if str(path).startswith(":memory:"):
            hint = "For one that is not kept, name a file in a temporary folder."
            raise PerfkbError("a knowledge base is always a file, never :memory:", hint=hint)
