"""Which files of asv an import means: the results, and the `benchmarks.json` that explains them."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from perfkb.readers.entries import Entry
from perfkb.readers.json_documents import is_json, read_json
from perfkb.readers.markup import start_of
from perfkb.readers.source import Source

_BENCHMARKS, _MACHINE = "benchmarks.json", "machine.json"
_LAYOUTS = ("*.json", "*/*.json", "results/*/*.json", ".asv/results/*/*.json")
"""The folder of one machine, of all results, `.asv`, or the project."""
_MAX_FILES_TRIED = 5
_KEYS = (rb'"commit_hash"\s*:', rb'"(env_name|result_columns|requirements)"\s*:')


def is_result(source: Source) -> bool:
    """In old versions the results may come first, and fill the file's head."""
    if not is_json(source):
        return False
    start = start_of(source.head)
    if all(re.search(key, start) for key in _KEYS):
        return True
    starts_with_results = re.match(rb'\{\s*"results"\s*:\s*\{', start)
    return bool(starts_with_results) and (source.path.parent / _MACHINE).is_file()


def is_description(source: Source) -> bool:
    return source.path.name in (_BENCHMARKS, _MACHINE) and is_json(source)


def holds_results(source: Source) -> bool:
    return bool(_layout(source)) if source.file.is_dir() else is_result(source)


def _layout(folder: Source) -> str | None:
    for layout in _LAYOUTS:
        if any(map(is_result, itertools.islice(_files(folder, layout), _MAX_FILES_TRIED))):
            return layout
    return None


def _files(folder: Source, layout: str) -> Iterator[Source]:
    for path in sorted(folder.file.glob(layout)):
        if path.is_file() and path.name not in (_BENCHMARKS, _MACHINE) and path.name[0] != ".":
            yield folder.inside(path.relative_to(folder.file))


def results_in(sources: Sequence[Source]) -> list[Source]:
    """Return each file once. In a folder, every JSON beside the results has to be one too."""
    found: dict[Path, Source] = {}
    for source in sources:
        is_folder = source.file.is_dir()
        for file in _files(source, _layout(source) or _LAYOUTS[0]) if is_folder else [source]:
            found.setdefault(file.path.absolute(), file)
    return list(found.values())


class Descriptions:
    """Finds a result's `benchmarks.json`: in the folder above it, or else in the import."""

    def __init__(self, siblings: Sequence[Source]) -> None:
        named = [file for file in siblings if file.path.name == _BENCHMARKS and is_json(file)]
        self._named = read_json(named[0]) if named else Entry({}, _BENCHMARKS)
        self._by_folder: dict[Path, Entry] = {}

    def of(self, result: Source) -> Entry:
        folder = result.path.absolute().parent
        if folder not in self._by_folder:
            path = folder.parent / _BENCHMARKS
            is_there = (folder / _MACHINE).is_file() and path.is_file()
            found = read_json(Source(path, result.workspace)) if is_there else self._named
            self._by_folder[folder] = found
        return self._by_folder[folder]
