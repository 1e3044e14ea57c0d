"""perfkb: a knowledge base for performance data. Start with `perfkb.open()`."""

import os

from perfkb.api import Answer, KnowledgeBase
from perfkb.errors import PerfkbError

__all__ = ["Answer", "KnowledgeBase", "PerfkbError", "open"]


def open(path: str | os.PathLike[str] | None = None) -> KnowledgeBase:
    """The knowledge base at `path`, else at `PERFKB_KB`, else `perfkb.duckdb` here. Only a write creates the file."""
    return KnowledgeBase(path or os.environ.get("PERFKB_KB") or "perfkb.duckdb")
