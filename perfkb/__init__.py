"""perfkb: a knowledge base for performance data. Start with `perfkb.open()`."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from perfkb.errors import PerfkbError, Unclear

if TYPE_CHECKING:
    from perfkb.answers.answer import Answer
    from perfkb.api.knowledge_base import KnowledgeBase

__all__ = ["Answer", "KnowledgeBase", "PerfkbError", "Unclear", "open"]
_MODULES = {"Answer": "perfkb.answers.answer", "KnowledgeBase": "perfkb.api.knowledge_base"}


def open(path: str | os.PathLike[str] | None = None) -> "KnowledgeBase":
    """The knowledge base at `path`, else at `PERFKB_KB`, else `perfkb.duckdb` here.

    Only a write creates the file.
    """
    from perfkb.api.knowledge_base import KnowledgeBase

    return KnowledgeBase(path)


def __getattr__(name: str) -> Any:
    """Loads the classes on first use, so that the command is ready for Ctrl-C before then."""
    if name not in _MODULES:
        raise AttributeError(f"module 'perfkb' has no attribute '{name}'")
    return getattr(import_module(_MODULES[name]), name)
