"""The files that a command is run on."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.names import natural


def find_instances(given: Iterable[str]) -> list[str]:
    """Paths of files, each spelled one way. A folder or pattern stands for its visible files."""
    found: list[str] = []
    for each in given:
        if os.path.isfile(each):
            files = [each]
        else:
            pattern = os.path.join(glob.escape(each), "**") if os.path.isdir(each) else each
            files = sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)), key=natural)
        if not files:
            state = "holds no file" if os.path.exists(each) else "does not exist"
            raise PerfkbError(
                f"the instance {each} {state}", hint="For values that are not files, use --option."
            )
        found += map(_spelled, files)
    return list(dict.fromkeys(found))


def _spelled(file: str) -> str:
    """Relative if it is below this folder, and never like a flag."""
    path = Path(file).absolute()
    text = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    if re.search("[\ud800-\udfff]", text):
        raise PerfkbError(
            f"the name of the instance {text!a} is not valid text", hint="Rename the file."
        )
    return f"./{text}" if text.startswith("-") else text
