"""The JSON of pyperf and pyperformance. The file is one build, and each benchmark an instance."""

from perfkb.errors import counted, some, unknown
from perfkb.readers.collected import mixed_units
from perfkb.readers.entries import Entry
from perfkb.readers.interface import File, Results
from perfkb.readers.json_documents import is_json_with, read_json

_UNITS = {"second": ("time", "seconds"), "byte": ("memory", "bytes"), "integer": ("count", "count")}
"""For each: the measure, and the attribute `unit`."""
_FACTS = {
    "hostname": "host",
    "python_version": "python",
    "commit_id": "commit",
    "commit_date": "commit_date",
}


def recognises(file: File) -> bool:
    has_values = is_json_with(file.source, "runs", "values", "warmups", "samples")
    return has_values and is_json_with(file.source, "benchmarks", "metadata", "common_metadata")


def read(file: File) -> Results:
    """Each value is a repetition. Warm-ups are not, and a run that calibrates has only those."""
    document = read_json(file.source)
    results = Results("pyperf", {"time": "lower", "memory": "lower", "count": None})
    units = {}
    empty = []
    common = _metadata(document, Entry({}, document.place))
    for benchmark in document.parts("benchmarks"):
        shared = _metadata(benchmark, common)
        added = len(results.runs)
        for run in benchmark.parts("runs"):
            metadata = _metadata(run, shared)
            name, word = metadata.name("name"), metadata.text("unit") or "second"
            if word not in _UNITS:
                raise unknown("unit", word, _UNITS).at(place=run.place)
            measure, unit = _UNITS[word]
            if numbers := run.amounts("values") or run.amounts("samples"):
                facts = {own: metadata.plain(key) for key, own in _FACTS.items()}
                attributes = {"unit": unit, "tags": _tags(metadata)}
                values = {measure: numbers, **facts}
                results.add("solved", values, instance=name, instance_attributes=attributes)
                units[unit] = measure
        if len(results.runs) == added:
            empty.append(shared.text("name") or benchmark.place)
    if empty:
        count = counted(len(empty), "benchmark")
        results.notes.append(f"Left out {count} with only warm-ups: {some(empty)}.")
    results.notes += mixed_units(units)
    return results


def _metadata(entry: Entry, inherited: Entry) -> Entry:
    """Return the entry's metadata on top of what it inherits from its benchmark or file."""
    own = {**entry.part("common_metadata").values, **entry.part("metadata").values}
    return Entry({**inherited.values, **own}, entry.place)


def _tags(metadata: Entry) -> str | None:
    if isinstance(metadata.values.get("tags"), str):
        return metadata.text("tags")
    return ",".join(metadata.texts("tags")) or None
