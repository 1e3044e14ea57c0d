"""perfkb: a knowledge base for performance data. Start with `perfkb.open()`."""

import os
from typing import TYPE_CHECKING, Any

from perfkb.errors import PerfkbError, Unclear

if TYPE_CHECKING:
    from perfkb.api import Answer, KnowledgeBase

__all__ = ["Answer", "KnowledgeBase", "PerfkbError", "Unclear", "open"]


def open(path: str | os.PathLike[str] | None = None) -> "KnowledgeBase":
    """The knowledge base at `path`, else at `PERFKB_KB`, else `perfkb.duckdb` here.

    Only a write creates the file.
    """
    from perfkb.api import KnowledgeBase

    return KnowledgeBase(path or os.environ.get("PERFKB_KB") or "perfkb.duckdb")


def __getattr__(name: str) -> Any:
    """Loads the classes on first use, so that the command is ready for Ctrl-C before then."""
    if name not in __all__:
        raise AttributeError(f"module 'perfkb' has no attribute '{name}'")
    from perfkb import api

    return getattr(api, name)
