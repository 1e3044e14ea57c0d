"""Readable names for instances and commits that are named by hashes."""

import re
from collections import Counter

from perfkb.questions.selection import Selection

_HASH = re.compile(r"[0-9a-f]{16,}")
_SHORT_HASH = 10
_FILE_ATTRIBUTES = ("filename", "file_name", "file", "path", "title")
"""What may name an instance better than its hash does, the likeliest first."""
_COMMIT_ATTRIBUTES = ("commit", "subject")


def file_names(selection: Selection) -> dict[str, str]:
    """Return the file name of each instance whose name is a hash. Namesakes keep a short hash."""
    known = _attributes(selection, "instance", _FILE_ATTRIBUTES)
    files = {name: texts[0] for name, texts in known.items() if _HASH.fullmatch(name)}
    counts = Counter(files.values())
    return {
        name: file if counts[file] == 1 else f"{file} ({name[:_SHORT_HASH]})"
        for name, file in files.items()
    }


def commit_aliases(selection: Selection) -> dict[str, list[str]]:
    """Return the other texts by which a reader may look for each commit."""
    return _attributes(selection, "algorithm", _COMMIT_ATTRIBUTES)


def _attributes(selection: Selection, owner: str, wanted: tuple[str, ...]) -> dict[str, list[str]]:
    """Return the values of those attributes, for each instance or algorithm that has any."""
    fields = selection.dataset.fields_of(owner)
    columns = [fields[name].column for name in wanted if name in fields]
    if not columns:
        return {}
    select = f"select name, {', '.join(columns)} from {selection.groups.chosen(owner)} order by id"
    return {
        name: [str(value) for value in values if value]
        for name, *values in selection.workspace.rows(select)
        if any(values)
    }
