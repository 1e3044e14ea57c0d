"""The files that a command is run on, and their sizes."""

import glob
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.names import natural
from perfkb.store.records import Attribute, Field
from perfkb.store.store import Store

_SIZE_NAMES = ("size", "instance_size")
"""The second is for a campaign that has a metric or an option called like the first."""


def find_instances(given: Iterable[str]) -> list[str]:
    """Return the files, each spelled one way. A folder or pattern stands for its visible files."""
    found: list[str] = []
    for path in given:
        if os.path.isfile(path):
            files = [path]
        else:
            pattern = os.path.join(glob.escape(path), "**") if os.path.isdir(path) else path
            files = sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)), key=natural)
        if not files:
            state = "holds no file" if os.path.exists(path) else "does not exist"
            raise PerfkbError(
                f"the instance {path} {state}", hint="For values that are not files, use --option."
            )
        found += map(_spelled, files)
    return list(dict.fromkeys(found))


def size_attributes(
    store: Store, dataset: str, files: Iterable[str], taken: Collection[str]
) -> list[Attribute]:
    """Return the files' sizes in bytes, unless the name is `taken` or holds the user's values."""
    sizes = {file: float(os.path.getsize(file)) for file in files if os.path.isfile(file)}
    name = next((name for name in _SIZE_NAMES if name not in taken), None)
    if not sizes or not name:
        return []
    found = store.find_dataset(dataset)
    if found and (stored := found.fields_of("instance").get(name)):
        rows = store.workspace.rows(f"select name, {stored.column} from {found.table('instance')}")
        differs = any(size is not None and sizes.get(file, size) != size for file, size in rows)
        if differs or stored.field.type != "number":
            return []
    return [Attribute(Field(name, "number", "attribute"), sizes)]


def _spelled(file: str) -> str:
    """Return the path: relative if it is below this folder, and never like a flag."""
    path = Path(file).absolute()
    text = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    if re.search("[\ud800-\udfff]", text):
        raise PerfkbError(
            f"the name of the instance {text!a} is not valid text", hint="Rename the file."
        )
    return f"./{text}" if text.startswith("-") else text
