"""What a page is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.report.style import Chart


@dataclass
class Part:
    """A query with what came of it.

    Its reader picks one of several `charts`, or with a `picker` two algorithms.
    """

    query: str = ""
    table: Answer | None = None
    charts: Sequence[Chart] = ()
    caption: str = ""
    remark: str = ""
    picker: dict[str, Any] | None = None


@dataclass
class Section:
    """Its `findings` also open the page. A `remark` says why something is not there."""

    title: str
    findings: Sequence[str] = ()
    parts: list[Part] = field(default_factory=list)
    remark: str = ""
