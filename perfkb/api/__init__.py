"""The library: `KnowledgeBase`, with the verbs of the command line."""

from perfkb.api.knowledge_base import KnowledgeBase
from perfkb.questions.answers.answer import Answer

__all__ = ["Answer", "KnowledgeBase"]
