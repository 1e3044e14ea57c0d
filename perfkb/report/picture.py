"""A chart with its caption, as a file or in a notebook."""

import os
from dataclasses import dataclass
from pathlib import Path

from perfkb.report.kinds import SUFFIXES
from perfkb.report.rendering import converter, rendered
from perfkb.report.sections import Part, Section
from perfkb.report.style import CONFIG, Chart, Spec, caption_lines
from perfkb.writers.destinations import check_suffix, draft_of


@dataclass(frozen=True, repr=False)
class Picture:
    chart: Chart
    caption: str

    @property
    def spec(self) -> Spec:
        """The Vega-Lite specification, with its data."""
        subtitle = caption_lines(f"{self.caption}\n{' '.join(self.chart.notes)}")
        title = {"text": self.chart.title, "subtitle": subtitle}
        return self.chart.spec | {"title": title, "config": CONFIG}

    def save(self, file: str | os.PathLike[str]) -> None:
        path = Path(file)
        check_suffix(path, SUFFIXES)
        with draft_of(path) as draft:
            draft.write_bytes(self.as_bytes(path.suffix.lower()))

    def as_bytes(self, suffix: str) -> bytes:
        if suffix != ".html":
            return rendered(self.spec, suffix)
        from perfkb.report.page import page

        # A report can do without its pictures, but this page is nothing else.
        converter()
        section = Section("", parts=[Part(charts=[self.chart])])
        return page(self.chart.title, self.caption, [section]).encode()

    def __repr__(self) -> str:
        return f"Picture({self.chart.title!r})"

    def _repr_svg_(self) -> str:
        return self.as_bytes(".svg").decode()
