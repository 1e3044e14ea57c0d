"""What every group of verbs starts from."""

import os
from pathlib import Path

File = str | os.PathLike[str]


class Verbs:
    def __init__(self, path: File) -> None:
        self.path = Path(path)
