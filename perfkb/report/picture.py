"""A chart with its caption, as a file or in a notebook."""

import os
from dataclasses import dataclass
from pathlib import Path

from perfkb.answers.cells import printable
from perfkb.answers.presentation import PICTURE_SUFFIXES, PLAIN, Presentation
from perfkb.report.pgfplots import pgfplots
from perfkb.report.plot import Plot
from perfkb.report.rendering import converter, rendered
from perfkb.report.vega_lite import Spec, caption_lines, config, vega_lite
from perfkb.writers.destinations import check_suffix, write_files


@dataclass(frozen=True, repr=False)
class Picture:
    chart: Plot
    caption: str
    shown: Presentation = PLAIN

    @property
    def spec(self) -> Spec:
        """The Vega-Lite specification, with its data."""
        shown = self.shown
        spec = vega_lite(self.chart, shown.width, shown.height)
        spec["config"] = config(for_print=bool(shown.width))
        if not shown.bare:
            caption = shown.caption or f"{self.caption}\n{' '.join(self.chart.notes)}"
            lines = caption_lines(caption, shown.width)
            spec["title"] = {"text": printable(self.chart.title), "subtitle": lines}
        return spec

    def save(self, file: str | os.PathLike[str]) -> None:
        path = Path(file)
        check_suffix(path, PICTURE_SUFFIXES)
        write_files({path: self.as_bytes(path.suffix.lower())})

    def as_bytes(self, suffix: str) -> bytes:
        if suffix == ".tex":
            return f"{pgfplots(self.chart, self.caption, self.shown)}\n".encode()
        if suffix != ".html":
            return rendered(self.spec, suffix)
        from perfkb.report.page import Names, Part, Section, page

        # A report can do without its pictures, but this page is nothing else.
        converter()
        section = Section("", parts=[Part(charts=[self.chart])])
        return page(self.chart.title, self.caption, [section], Names()).encode()

    def __repr__(self) -> str:
        return f"Picture({self.chart.title!r})"

    def _repr_svg_(self) -> str:
        return self.as_bytes(".svg").decode()
