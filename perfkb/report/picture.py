"""A chart with its caption, as a file or in a notebook."""

import os
from dataclasses import dataclass
from pathlib import Path

from perfkb.answers.cells import printable
from perfkb.answers.presentation import PICTURE_SUFFIXES, PLAIN, Presentation
from perfkb.report.pgfplots import pgfplots
from perfkb.report.plot import Plot
from perfkb.report.rendering import converter, rendered
from perfkb.report.sections import Contents, Part, Section
from perfkb.report.style import caption_lines
from perfkb.report.vega_lite import Spec, config, vega_lite
from perfkb.writers.destinations import check_suffix, write_files

_CAPTION_CHARACTER = 3.8
"""The width of a character in a printed caption, in points."""


@dataclass(frozen=True, repr=False)
class Picture:
    chart: Plot
    caption: str
    shown: Presentation = PLAIN

    @property
    def spec(self) -> Spec:
        """The Vega-Lite specification, with its data."""
        shown = self.shown
        spec = vega_lite(self.chart, shown.width, shown.height) | {
            "config": config(bool(shown.width))
        }
        if shown.bare:
            return spec
        caption = shown.caption or f"{self.caption}\n{' '.join(self.chart.notes)}"
        lines = caption_lines(caption)
        if shown.width:
            lines = caption_lines(caption, int(shown.width / _CAPTION_CHARACTER))
        return spec | {"title": {"text": printable(self.chart.title), "subtitle": lines}}

    def save(self, file: str | os.PathLike[str]) -> None:
        path = Path(file)
        check_suffix(path, PICTURE_SUFFIXES)
        write_files({path: self.as_bytes(path.suffix.lower())})

    def as_bytes(self, suffix: str) -> bytes:
        if suffix == ".tex":
            return (
                pgfplots(self.chart, self.caption, self.shown).removesuffix("\n") + "\n"
            ).encode()
        if suffix != ".html":
            return rendered(self.spec, suffix)
        from perfkb.report.page import page

        # A report can do without its pictures, but this page is nothing else.
        converter()
        section = Section("", parts=[Part(charts=[self.chart])])
        return page(self.chart.title, Contents([section], self.caption)).encode()

    def __repr__(self) -> str:
        return f"Picture({self.chart.title!r})"

    def _repr_svg_(self) -> str:
        return self.as_bytes(".svg").decode()
