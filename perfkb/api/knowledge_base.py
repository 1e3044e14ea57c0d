"""The knowledge base as users hold it."""

from typing import TYPE_CHECKING

from perfkb.api.asking import AskingVerbs
from perfkb.api.datasets import DatasetVerbs
from perfkb.api.definitions import Criteria, Questions
from perfkb.api.measuring import MeasuringVerbs
from perfkb.api.models import Models
from perfkb.api.reporting import ReportingVerbs
from perfkb.api.selecting import SelectingVerbs
from perfkb.api.verbs import File

if TYPE_CHECKING:
    from perfkb.api.spaces import Spaces


class KnowledgeBase(AskingVerbs, DatasetVerbs, MeasuringVerbs, ReportingVerbs, SelectingVerbs):
    """Holds only a path. Each verb opens the file while it works, so nothing needs closing."""

    def __init__(self, path: File | None = None) -> None:
        super().__init__(path)
        self.criterion = Criteria(self.path)
        self.question = Questions(self.path)
        self.model = Models(self.path)

    @property
    def space(self) -> "Spaces":
        from perfkb.api.spaces import Spaces

        return Spaces(self.path)

    def __repr__(self) -> str:
        return f"KnowledgeBase({str(self.path)!r})"

    def __enter__(self) -> "KnowledgeBase":
        return self

    def __exit__(self, *_: object) -> None:
        pass
