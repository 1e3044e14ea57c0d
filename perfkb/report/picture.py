"""A chart with its caption, as a file or in a notebook."""

import os
import textwrap
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from perfkb.errors import PerfkbError, needs_extra
from perfkb.questions.answers.cells import printable
from perfkb.report.kinds import SUFFIXES
from perfkb.report.style import CONFIG, Chart, Spec
from perfkb.writers.destinations import check_suffix, draft_of


def converter() -> ModuleType:
    with needs_extra("plots", "drawing a picture"):
        import vl_convert

    return vl_convert


def missing_pictures() -> str:
    """Why a page cannot have pictures, if it cannot."""
    try:
        converter()
    except PerfkbError as error:
        return f"The pictures are left out: {error.message}. {error.hint}"
    return ""


def caption_lines(caption: str) -> list[str]:
    return [part for line in printable(caption).splitlines() for part in textwrap.wrap(line, 115)]


@dataclass(frozen=True, repr=False)
class Picture:
    chart: Chart
    caption: str

    @property
    def spec(self) -> Spec:
        """The Vega-Lite specification, with its data."""
        subtitle = caption_lines(f"{self.caption}\n{' '.join(self.chart.notes)}")
        return self.chart.spec | {"title": {"text": self.chart.title, "subtitle": subtitle}, "config": CONFIG}

    def save(self, file: str | os.PathLike[str]) -> None:
        check_suffix(path := Path(file), SUFFIXES)
        with draft_of(path) as draft:
            draft.write_bytes(self.as_bytes(path.suffix.lower()))

    def as_bytes(self, suffix: str) -> bytes:
        convert = converter()
        if suffix == ".html":
            from perfkb.report.page import Part, Section, page

            return page(self.chart.title, self.caption, [Section("", parts=[Part(charts=[self.chart])])]).encode()
        options = {"scale": 2} if suffix == ".png" else {}
        content = getattr(convert, f"vegalite_to_{suffix[1:]}")(self.spec, allowed_base_urls=[], **options)
        return content.encode() if isinstance(content, str) else bytes(content)

    def __repr__(self) -> str:
        return f"Picture({self.chart.title!r})"

    def _repr_svg_(self) -> str:
        return self.as_bytes(".svg").decode()
