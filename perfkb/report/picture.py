"""A chart with its caption, as a file or in a notebook."""

import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from perfkb.answers.cells import printable
from perfkb.errors import PerfkbError, needs_extra
from perfkb.report.kinds import SUFFIXES
from perfkb.report.style import CONFIG, Chart, Spec
from perfkb.store.memory import memory_cap
from perfkb.writers.destinations import check_suffix, draft_of

_TRIAL = """
import resource, vl_convert
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
vl_convert.vegalite_to_svg({"mark": "point"}, allowed_base_urls=[])
"""


@cache
def _draws_under(cap: int) -> bool:
    """The renderer reserves gigabytes, and aborts the process if it cannot. So another process tries first."""
    trial = subprocess.run(
        [sys.executable, "-P", "-c", _TRIAL], stdin=subprocess.DEVNULL, capture_output=True
    )
    return trial.returncode == 0


def converter() -> ModuleType:
    cap = memory_cap()
    if cap and find_spec("vl_convert") and not _draws_under(cap):
        raise PerfkbError(
            f"drawing needs more memory than the {cap >> 20:,} MiB that this process may reserve",
            hint="The renderer reserves far more than it uses, so draw without that ulimit.",
        )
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
        return self.chart.spec | {
            "title": {"text": self.chart.title, "subtitle": subtitle},
            "config": CONFIG,
        }

    def save(self, file: str | os.PathLike[str]) -> None:
        check_suffix(path := Path(file), SUFFIXES)
        with draft_of(path) as draft:
            draft.write_bytes(self.as_bytes(path.suffix.lower()))

    def as_bytes(self, suffix: str) -> bytes:
        convert = converter()
        if suffix == ".html":
            from perfkb.report.page import Part, Section, page

            return page(
                self.chart.title, self.caption, [Section("", parts=[Part(charts=[self.chart])])]
            ).encode()
        options = {"scale": 2} if suffix == ".png" else {}
        content = getattr(convert, f"vegalite_to_{suffix[1:]}")(
            self.spec, allowed_base_urls=[], **options
        )
        return content.encode() if isinstance(content, str) else bytes(content)

    def __repr__(self) -> str:
        return f"Picture({self.chart.title!r})"

    def _repr_svg_(self) -> str:
        return self.as_bytes(".svg").decode()
