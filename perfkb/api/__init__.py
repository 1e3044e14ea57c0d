"""The library: `KnowledgeBase`, with the verbs of the command line."""

from perfkb.answers.answer import Answer
from perfkb.api.knowledge_base import KnowledgeBase

__all__ = ["Answer", "KnowledgeBase"]
