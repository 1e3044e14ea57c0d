"""A private file beside the knowledge base, for what failed runs have printed.

Raw output may hold any secret, so it reaches neither the knowledge base nor the terminal.
"""

import hashlib
import os
from pathlib import Path

_ONLY_THE_OWNER = 0o600


class OutputLog:
    """The log of one dataset. Its file exists once something has been added."""

    def __init__(self, knowledge_base: Path, dataset: str) -> None:
        digest = hashlib.sha256(os.fsencode(f"{knowledge_base.name}/{dataset}")).hexdigest()
        self.path = knowledge_base.with_name(f"{knowledge_base.stem}-{digest[:8]}.log")

    def add(self, heading: str, output: str) -> None:
        with open(self.path, "a", encoding="utf-8", errors="replace", opener=_private) as file:
            os.fchmod(file.fileno(), _ONLY_THE_OWNER)
            file.write(f"==> {heading} <==\n{output}\n\n")

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, _ONLY_THE_OWNER)
