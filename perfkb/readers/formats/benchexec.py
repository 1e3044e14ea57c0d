"""BenchExec's result XML: the runs of one tool under one run definition."""

from typing import TYPE_CHECKING

from perfkb.errors import PerfkbError
from perfkb.readers.formats.benchexec_runs import (
    BenchExecRuns,
    algorithm_name,
    quantity,
    task_names,
)
from perfkb.readers.interface import File
from perfkb.readers.markup import read_xml, root_tag
from perfkb.readers.spool import Spool
from perfkb.store.batch import Batch

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_OF_A_TASK = ("name", "properties", "expectedVerdict")


def recognises(file: File) -> bool:
    return root_tag(file.source.head) in ("result", "test") and "benchmarkname" in file.head


def read(file: File) -> Batch:
    """The host's environment variables, which the file lists, are never stored."""
    source = file.source
    runs = Spool[tuple[dict[str, str], dict[str, str]]]()

    def take(element: "Element") -> bool:
        if element.tag in ("run", "sourcefile"):
            kept = {key: element.attrib[key] for key in _OF_A_TASK if key in element.attrib}
            runs.append((kept, _columns(element)))
        return True

    root = read_xml(source, take)
    results = BenchExecRuns(source, "BenchExec")
    tool, version = root.get("tool", ""), root.get("version", "")
    algorithm = algorithm_name(tool or source.stem, version, _run_set(root))
    described = {"tool": tool or None, "version": version or None}
    results.runs.describe("algorithm", algorithm, described)
    if not all(run.get("name") for run, _ in runs):
        raise PerfkbError("a run has no name")
    tasks = task_names([(run.get("name", ""), run.get("properties", "")) for run, _ in runs])
    for task, (run, columns) in zip(tasks, runs, strict=True):
        expected = run.get("expectedVerdict")
        results.add(algorithm, task, columns, expected, f"{source.name}, run '{task}'")
        described = {"property": run.get("properties"), "expected": expected}
        results.runs.describe("instance", task, described)
    if error := root.get("error"):
        results.runs.notes.append(
            f"BenchExec marked {source.name} as '{error}'. Runs without a status are missing."
        )
    limit = root.get("timelimit", "-")
    cutoff = None if limit.startswith("-") else quantity("timelimit", limit)
    return results.batch(cutoff)


def _run_set(root: "Element") -> str:
    """Return the benchmark and its run definition, less the `block` of a single task set."""
    name, block = root.get("name", ""), root.get("block")
    definition = name if block is None else name.removesuffix(block).removesuffix(".")
    return ".".join(filter(None, (root.get("benchmarkname"), definition)))


def _columns(run: "Element") -> dict[str, str]:
    """Return the columns that BenchExec's own table shows, and the category."""
    shown = (
        column
        for column in run.findall("column")
        if column.get("hidden") != "true" or column.get("title") == "category"
    )
    return {column.get("title", "untitled"): column.get("value", "") for column in shown}
