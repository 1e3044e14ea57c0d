"""What a page is made of."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from perfkb.answers.answer import Answer
from perfkb.report.plot import Plot

MOST_ROWS = 1000
"""Of a table, and of the algorithms that a reader can choose from."""


@dataclass
class Part:
    """A query with what came of it.

    Its reader picks one of several `charts`, or with a `picker` two algorithms. One that is
    `folded` shows only its `title` until it is opened. The filter of a `ranking` chooses
    algorithms for the whole page, and the cells of a `heatmap` are shaded by their ranks.
    """

    query: str = ""
    table: Answer | None = None
    charts: Sequence[Plot] = ()
    caption: str = ""
    remark: str = ""
    picker: dict[str, Any] | None = None
    title: str = ""
    folded: bool = False
    role: Literal["", "ranking", "heatmap"] = ""


@dataclass
class Section:
    """Its `findings` also open the page. A `remark` says why something is not there.

    If it is `tabbed`, one part shows at a time. `standings` has sentences about single algorithms,
    which show while the reader has chosen them.
    """

    title: str
    findings: Sequence[str] = ()
    parts: list[Part] = field(default_factory=list)
    remark: str = ""
    tabbed: bool = False
    standings: dict[str, list[str]] = field(default_factory=dict)

    @property
    def anchor(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower())


@dataclass
class Contents:
    """The reader can choose among the `algorithms`, each of which the page calls a `noun`.

    An algorithm is also found by its `aliases`. Tables show the names of instances' `files`.
    """

    sections: list[Section]
    caption: str = ""
    algorithms: Sequence[str] = ()
    noun: str = "algorithm"
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
