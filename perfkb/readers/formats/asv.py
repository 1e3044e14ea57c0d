"""The results of asv (airspeed velocity). Commits are algorithms, in the order of their dates."""

import hashlib
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from perfkb.errors import counted, some
from perfkb.readers.collected import mixed_units
from perfkb.readers.entries import Entry
from perfkb.readers.interface import File, Results, Values
from perfkb.readers.json_documents import is_json, read_json
from perfkb.readers.markup import start_of
from perfkb.readers.source import Source
from perfkb.readers.vocabulary import numbered
from perfkb.store.records import Value

_SHORT = 8
"""So many characters of a hash make a name, as in asv's own output."""
_UNITS = {"time": "seconds", "timeraw": "seconds", "mem": "bytes", "peakmem": "bytes"}
_KIND = re.compile(r"(timeraw|time|mem|peakmem)_|(Timeraw|Time|Mem|PeakMem)[A-Z_]")
"""How the name of a benchmark's function begins. Any other tracks a value in a unit of its own."""
_MEASURES = {"seconds": "time", "bytes": "memory"}
_QUOTED = re.compile(r"""u?'(.+)'|"(.+)"|<class '(.+)'>""", re.DOTALL)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>)")
_MAX_COMBINATIONS = 1_000_000
_BENCHMARKS, _MACHINE = "benchmarks.json", "machine.json"
_LAYOUTS = ("*.json", "*/*.json", "results/*/*.json", ".asv/results/*/*.json")
"""The folder of one machine, of all results, `.asv`, or the project."""
_MAX_FILES_TRIED = 5
_KEYS = (rb'"commit_hash"\s*:', rb'"(env_name|result_columns|requirements)"\s*:')


class _Commit(NamedTuple):
    """The file of one commit, on one machine and in one environment."""

    date: datetime
    hash: str
    source: Source


def recognises(file: File) -> bool:
    source = file.source
    if _holds_results(source):
        return True
    return _is_description(source) and any(map(_holds_results, source.siblings))


def read(file: File) -> Results | None:
    """The first file of an import stands for all, since together they are one history."""
    siblings = file.source.siblings
    is_forced = file.request.reader is not None
    sources = (
        source
        for source in siblings
        if _holds_results(source) or (is_forced and not _is_description(source))
    )
    if next(sources, file.source) is not file.source:
        return None
    results = Results("asv", {"time": "lower", "memory": "lower", "value": None}, spell=_spelled)
    descriptions = _Descriptions(siblings)
    commits = list(map(_commit, _results_in([file.source, *sources])))
    results.origins = [commit.source.origin for commit in commits]
    commits.sort(key=lambda commit: (commit.date, commit.hash))
    short_names = Counter(full[:_SHORT] for full in {commit.hash for commit in commits})
    skipped: Counter[str] = Counter()
    dates: dict[str, datetime] = {}
    for commit in commits:
        # Under --set-commit-hash each file has the date of its own run.
        commit = commit._replace(date=dates.setdefault(commit.hash, commit.date))
        is_distinct = short_names[commit.hash[:_SHORT]] == 1
        algorithm = commit.hash[:_SHORT] if is_distinct else commit.hash
        skipped += _add(results, commit, algorithm, descriptions.of(commit.source), file)
    if skipped:
        count = counted(skipped.total(), "skipped result")
        results.notes.append(f"Left out {count}, of {some(skipped)}.")
    units = dict.fromkeys(str(case.attributes["unit"]) for case in results.cases)
    results.notes += mixed_units({unit: _MEASURES.get(unit, "value") for unit in units})
    return results


def _commit(source: Source) -> _Commit:
    """Read the date and the hash. The results are read in their turn, one file at a time."""
    document = read_json(source)
    try:
        date = datetime.fromtimestamp(document.seconds("date") / 1000, UTC)
    except (ValueError, OverflowError, OSError):
        raise document.error("'date' must be a time in milliseconds since 1970") from None
    return _Commit(date, document.name("commit_hash"), source)


def _add(
    results: Results, commit: _Commit, algorithm: str, descriptions: Entry, file: File
) -> Counter[str]:
    """Add a file's runs, and return how many results of each benchmark were skipped."""
    document = read_json(commit.source)
    host = document.part("params").text("machine")
    is_named = "machine" in (*file.request.columns, *file.request.instances)
    setting: dict[str, Value] = {
        "machine": host if is_named or not host else _pseudonym(host),
        "environment": document.text("env_name") or document.text("python"),
    }
    facts = {"commit": commit.hash, "date": commit.date.isoformat(timespec="seconds")}
    skipped: Counter[str] = Counter()
    for name, entry in _benchmarks(document):
        description = descriptions.part(name)
        unit = description.text("unit") or _unit_by_name(name)
        measure = _MEASURES.get(unit, "value")
        code = (entry.text("version") or "")[:_SHORT] or None
        for parameters, values in _cases(entry, description):
            if values is None:
                skipped[name] += 1
                continue
            if measure == "time" and min(values, default=0) < 0:
                raise entry.error("a time cannot be negative")
            results.add(
                "solved" if values else "crash",
                {measure: values or None, "host": host},
                algorithm=algorithm,
                instance=name,
                parameters=parameters,
                qualifiers=setting | {"code": code},
                instance_attributes={"family": name, "unit": unit},
                algorithm_attributes=facts,
            )
    return skipped


def _pseudonym(host: str) -> str:
    """Return a hash for a machine, which may become part of a name that is published."""
    return f"machine-{hashlib.sha256(host.encode()).hexdigest()[:_SHORT]}"


def _benchmarks(document: Entry) -> Iterator[tuple[str, Entry]]:
    """Yield each by name: a list in version 2, and an object or bare result in version 1."""
    results = document.part("results")
    columns = document.texts("result_columns")
    for name, given in results.values.items():
        if columns:
            values = dict(zip(columns, results.array(name), strict=False))
        else:
            values = dict(given) if isinstance(given, Mapping) else {"result": given}
            values["version"] = document.part("benchmark_version").text(name)
        if not isinstance(values.get("result"), list | None):
            values["result"] = [values["result"]]
        yield name, Entry(values, f"{results.place}, {name}")


@cache
def _unit_by_name(name: str) -> str:
    kind = _KIND.match(name.rpartition(".")[2])
    return _UNITS[(kind[1] or kind[2]).lower()] if kind else "unit"


def _cases(entry: Entry, description: Entry) -> Iterator[tuple[Values, list[float] | None]]:
    """Yield each setting of the parameters with its values: none if it failed, None if skipped."""
    axes = [_labels(Entry({"params": axis}, entry.place)) for axis in entry.arrays("params")]
    size = math.prod(map(len, axes))
    if size > _MAX_COMBINATIONS:
        raise entry.error(f"the parameters have more than {_MAX_COMBINATIONS:,} combinations")
    names = description.texts("param_names") if axes else []
    if len(set(names)) != len(axes) or len(names) != len(axes):
        names = [f"param{number}" for number in range(1, len(axes) + 1)]
    outcomes = entry.array("result") or [None] * size
    samples = entry.array("samples") or [None] * size
    if len(outcomes) != size or len(samples) != size:
        raise entry.error(f"the parameters need {counted(size, 'result')}, not {len(outcomes):,}")
    for setting, outcome, own in zip(itertools.product(*axes), outcomes, samples, strict=True):
        # A benchmark may track whether something holds.
        result = float(outcome) if isinstance(outcome, bool) else entry.as_number("result", outcome)
        numbers = Entry({"samples": own}, entry.place).numbers("samples")
        values = [] if result is None else [n for n in numbers if n is not None] or [result]
        is_skipped = isinstance(outcome, float) and math.isnan(outcome)
        yield dict(zip(names, setting, strict=True)), None if is_skipped else values


def _labels(axis: Entry) -> list[str]:
    """Return a parameter's values as Python prints them, with quotes only to tell two apart."""
    texts = [_ADDRESS.sub("", text) for text in axis.texts("params")]
    found = [_QUOTED.fullmatch(text) for text in texts]
    bare = [
        "".join(match.groups("")) if match else text
        for match, text in zip(found, texts, strict=True)
    ]
    return numbered(bare if len(set(bare)) == len(set(texts)) else texts)


def _spelled(benchmark: str, parameters: Mapping[str, str]) -> str:
    """Name a benchmark as asv does, by the values of its parameters."""
    listed = ", ".join(parameters.values())
    return f"{benchmark}({listed})" if benchmark and parameters else benchmark or listed


def _is_result(source: Source) -> bool:
    """In old versions the results may come first, and fill the file's head."""
    if not is_json(source):
        return False
    start = start_of(source.head)
    if all(re.search(key, start) for key in _KEYS):
        return True
    starts_with_results = re.match(rb'\{\s*"results"\s*:\s*\{', start)
    return bool(starts_with_results) and (source.path.parent / _MACHINE).is_file()


def _is_description(source: Source) -> bool:
    return source.path.name in (_BENCHMARKS, _MACHINE) and is_json(source)


def _holds_results(source: Source) -> bool:
    return bool(_layout(source)) if source.file.is_dir() else _is_result(source)


def _layout(folder: Source) -> str | None:
    for layout in _LAYOUTS:
        if any(map(_is_result, itertools.islice(_files(folder, layout), _MAX_FILES_TRIED))):
            return layout
    return None


def _files(folder: Source, layout: str) -> Iterator[Source]:
    for path in sorted(folder.file.glob(layout)):
        if path.is_file() and path.name not in (_BENCHMARKS, _MACHINE) and path.name[0] != ".":
            yield folder.inside(path.relative_to(folder.file))


def _results_in(sources: Sequence[Source]) -> list[Source]:
    """Return each file once. In a folder, every JSON beside the results has to be one too."""
    found: dict[Path, Source] = {}
    for source in sources:
        is_folder = source.file.is_dir()
        for file in _files(source, _layout(source) or _LAYOUTS[0]) if is_folder else [source]:
            found.setdefault(file.path.absolute(), file)
    return list(found.values())


class _Descriptions:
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
