"""Which files of asv an import means: the results, and the `benchmarks.json` that explains them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from perfkb.readers.entries import Entry, is_json, read_json
from perfkb.readers.markup import start_of
from perfkb.readers.source import Source

_BENCHMARKS, _MACHINE = "benchmarks.json", "machine.json"
_LAYOUTS = ("*.json", "*/*.json", "results/*/*.json", ".asv/results/*/*.json")
"""The folder of one machine, of all results, `.asv`, or the project."""
_MOST_FILES_TRIED = 5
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
    """A file of results, or a folder with some."""
    if not source.file.is_dir():
        return is_result(source)
    return bool(_layout(source))


def _layout(folder: Source) -> str | None:
    for layout in _LAYOUTS:
        tried = _sources(folder, _paths(folder, layout)[:_MOST_FILES_TRIED])
        if any(map(is_result, tried)):
            return layout
    return None


def _paths(folder: Source, layout: str) -> list[Path]:
    found = sorted(path for path in folder.file.glob(layout) if path.is_file())
    return [
        path for path in found if path.name not in (_BENCHMARKS, _MACHINE) and path.name[0] != "."
    ]


def _sources(folder: Source, paths: Sequence[Path]) -> Iterator[Source]:
    return (Source(path, folder.workspace, folder.request) for path in paths)


def results_in(sources: Sequence[Source]) -> Iterator[Source]:
    """Each once. In a folder, every JSON beside the results has to be one too."""
    seen = set()
    for source in sources:
        files = iter([source])
        if source.file.is_dir():
            files = _sources(source, _paths(source, _layout(source) or _LAYOUTS[0]))
        for file in files:
            if file.path.absolute() not in seen:
                seen.add(file.path.absolute())
                yield file


class Descriptions:
    """A file's `benchmarks.json` is in the folder above it, or else one of the import."""

    def __init__(self, siblings: Sequence[Source]) -> None:
        named = [each for each in siblings if each.path.name == _BENCHMARKS and is_json(each)]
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
