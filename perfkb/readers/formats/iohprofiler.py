"""IOHprofiler's and COCO's folders: `.info` or `.json` files that list the runs in `.dat` files.

An instance is a function in one dimension. Its shifted and rotated variants are repetitions.
"""

import hashlib
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.readers.entries import read_json
from perfkb.readers.interface import File, Results
from perfkb.readers.source import Source
from perfkb.readers.traces import BEST_KNOWN, EVALUATIONS
from perfkb.store.records import Origin
from perfkb.store.traces import Point

_MEASURE = "best_y"
_BBOB_FUNCTIONS = 24
_IS_INFO = re.compile(r"\s*(suite|funcId) = .*\b(algId|algorithm) = ")
_IS_JSON = re.compile(r'\s*\{.*"function_id".*"scenarios"', re.DOTALL)
_SETTING = re.compile(r"""(\w+) = +(?:'([^']*)'|"([^"]*)"|([^,\s]+))""")
_DATA = re.compile(r"([^,=]+\.dat)((?:\s*,\s*\d+(?::\d+\|[^,\s]+)?)*)")
_HEADER = re.compile(r'\n((?:%|"?(?:function )?evaluation).*(?:\n%.*)*)')
_SECOND_OBJECTIVE = re.compile(r"\b(?:f|y|raw_y|obj|objective)_?2\b", re.IGNORECASE)
"""IOHprofiler logs one objective. Further ones are attributes, which IOHinspector calls F2, F3."""


class _Listing(NamedTuple):
    """The runs in one `.dat` file. Each has the number of its variant and its evaluations."""

    data: str
    runs: list[tuple[float, float]]
    algorithm: str
    function: float
    name: str
    dimension: float
    suite: str | None
    better: str


def recognises(file: File) -> bool:
    if file.path.is_dir():
        return any(_indexes(file.source))
    return _is_index(file)


def _is_index(file: File) -> bool:
    return bool(_IS_INFO.match(file.head) or _IS_JSON.match(file.head))


def _indexes(source: Source) -> Iterator[File]:
    paths = [source.path]
    if source.file.is_dir():
        paths = sorted([*source.path.rglob("*.info"), *source.path.rglob("IOHprofiler*.json")])
    files = (File(Source(path, source.workspace, source.request), source.request) for path in paths)
    return filter(_is_index, files)


def read(file: File) -> Results:
    listed: dict[Path, list[_Listing]] = {}
    for index in _indexes(file.source):
        for listing in _of_info(index) if _IS_INFO.match(index.head) else _of_json(index):
            folder = index.source.path.parent
            path = folder / listing.data.strip().replace("\\", "/")
            if not path.resolve().is_relative_to(folder.resolve()):
                raise PerfkbError(f"{listing.data} lies outside this folder", place=index.name)
            listed.setdefault(path, []).append(listing)
    ways = {listing.better for listings in listed.values() for listing in listings}
    if len(ways) != 1:
        message = "some functions here are minimised and others maximised" if ways else "no runs"
        raise PerfkbError(message, hint="Import each suite as a dataset of its own." * bool(ways))
    tool = "COCO" if any(path.name.startswith("bbob") for path in listed) else "IOHprofiler"
    results = Results(tool, {_MEASURE: ways.pop(), EVALUATIONS: "lower"}, clock=EVALUATIONS)
    digest, unfinished = hashlib.sha256(), []
    for path, listings in listed.items():
        source = Source(path, file.source.workspace, file.request)
        text = source.text().replace("\r\n", "\n")
        digest.update(text.encode())
        runs = [(listing, *run) for listing in listings for run in listing.runs]
        _, *pieces = _HEADER.split("\n" + text)
        headers, blocks = pieces[::2], pieces[1::2]
        if len(blocks) < len(runs):
            message = f"this has {counted(len(blocks), 'run')}, but {len(runs):,} are listed"
            raise PerfkbError(message, place=source.name)
        unfinished += [source.name] * (len(blocks) - len(runs))
        for (listing, variant, evaluations), header, block in zip(
            runs, headers, blocks, strict=False
        ):
            _add(results, listing, variant, evaluations, _points(header, block, source.name))
    if unfinished:
        count = counted(len(unfinished), "run")
        results.notes.append(f"Left out, as not yet finished: {count} in {some(unfinished)}.")
    results.origins = [Origin(file.source.path.resolve().name, digest.hexdigest())]
    return results


def _add(
    results: Results, listing: _Listing, variant: float, evaluations: float, points: list[Point]
) -> None:
    """BBOB's values are logged as distances from the optimum."""
    is_bbob = listing.better == "lower" and (
        "bbob" in (listing.suite or "").lower() or listing.function <= _BBOB_FUNCTIONS
    )
    has_distances = is_bbob and all(value >= 0 for _, value in points)
    results.add(
        "solved" if points else "unknown",
        {EVALUATIONS: max(evaluations, points[-1][0] if points else 0), "variant": variant},
        algorithm=listing.algorithm,
        instance=f"{listing.name}_d{listing.dimension:g}",
        qualifiers={"suite": listing.suite} if listing.suite else {},
        instance_attributes={
            "function": listing.function,
            "dimension": listing.dimension,
            BEST_KNOWN: 0 if has_distances else None,
        },
        trace=points,
    )


def _of_info(index: File) -> Iterator[_Listing]:
    """Settings hold until they are given again. Old versions may leave out a line end."""
    settings: dict[str, str] = {}
    for line in re.sub(r"(?<=\d)(?=funcId = |suite = )", "\n", index.text()).splitlines():
        if line.startswith("%"):
            continue
        settings |= {key: "".join(value) for key, *value in _SETTING.findall(line)}
        for data, runs in _DATA.findall(line):
            function = settings.get("funcId") or settings.get("function", "")
            dimension = settings.get("DIM") or settings.get("dim", "")
            if not (function and dimension.isdigit()):
                raise PerfkbError(f"{data} has no function or no dimension", place=index.name)
            suite = settings.get("suite")
            is_pbo = suite == "PBO" or not (suite or "Precision" in settings)
            maximises = settings.get("maximization", str(is_pbo))[:1] in "Tt"
            numbers = re.findall(r",\s*(\d+)(?::(\d+))?", runs)
            yield _Listing(
                f"{settings['folder']}/{data.strip()}" if "folder" in settings else data,
                [(float(variant), float(spent or 0)) for variant, spent in numbers],
                settings.get("algId") or settings.get("algorithm") or index.source.path.parent.name,
                float(function) if function.isdigit() else math.inf,
                f"f{function}",
                float(dimension),
                suite,
                "higher" if maximises else "lower",
            )


def _of_json(index: File) -> Iterator[_Listing]:
    document = read_json(index.source)
    suite = document.text("suite")
    for scenario in document.parts("scenarios"):
        runs = scenario.parts("runs")
        yield _Listing(
            scenario.name("path"),
            [(run.number("instance") or 0, run.number("evals") or 0) for run in runs],
            document.part("algorithm").name("name"),
            document.number("function_id") or 0,
            document.name("function_name"),
            scenario.number("dimension") or 0,
            None if suite == "unknown_suite" else suite,
            "higher" if document.values.get("maximization") else "lower",
        )


def _points(header: str, block: str, place: str) -> list[Point]:
    """The third column has the best value in COCO's files and in IOHprofiler's older ones.

    Constrained problems count the evaluations of their constraints too, as COCO does.
    """
    if second := _SECOND_OBJECTIVE.search(header):
        raise PerfkbError(
            f"these runs have several objectives ({second[0]} is the second), and a trace has one",
            place=place,
            hint="Compute an indicator such as the hypervolume, and import that as a table.",
        )
    column = 1 if header.startswith("evaluations") or "indicator value" in header else 2
    rows = [row for line in block.splitlines() if (row := line.split(None, column + 1))]
    try:
        if "g evaluations" in header:
            return [(float(row[0]) + float(row[1]), float(row[column])) for row in rows]
        return [(float(row[0]), float(row[column])) for row in rows]
    except (ValueError, IndexError):
        raise PerfkbError("a line here lacks its evaluations or its value", place=place) from None
