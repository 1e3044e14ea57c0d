"""Turns a specification into an image with vl-convert, where that is installed and can run."""

import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from perfkb.cache import cache_folder, keep
from perfkb.errors import PerfkbError, needs_extra
from perfkb.store.memory import memory_cap

_TRIAL = """
import resource, vl_convert
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
vl_convert.vegalite_to_svg({"mark": "point"}, allowed_base_urls=[])
"""


def rendered(spec: dict[str, Any], suffix: str) -> bytes:
    """Render as .png, .pdf or .svg. Nothing is fetched from the network."""
    convert = converter()
    if suffix == ".png":
        return bytes(convert.vegalite_to_png(spec, allowed_base_urls=[], scale=2))
    if suffix == ".pdf":
        return bytes(convert.vegalite_to_pdf(spec, allowed_base_urls=[]))
    return str(convert.vegalite_to_svg(spec, allowed_base_urls=[])).encode()


def script_library() -> str:
    """Return Vega and Vega-Lite for a page. Bundling them takes longer than most reports do."""
    convert = converter()
    file = cache_folder() / f"vega-{convert.__version__}.js"
    with suppress(OSError, UnicodeError):
        return file.read_text("utf-8")
    # Without the texts that would end a script element.
    bundle = str(convert.javascript_bundle())
    bundle = bundle.replace("</script", r"<\/script").replace("<!--", r"\x3C!--")
    keep(file, bundle)
    return bundle


def converter() -> ModuleType:
    """Return the module vl_convert, or say why it cannot be used."""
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
    """Return why a page cannot have pictures, if it cannot."""
    try:
        converter()
    except PerfkbError as error:
        return f"The pictures are left out: {error.message}. {error.hint}"
    return ""


@cache
def _draws_under(cap: int) -> bool:
    """Try in another process, since the renderer aborts if it cannot reserve gigabytes."""
    command = [sys.executable, "-P", "-c", _TRIAL]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
