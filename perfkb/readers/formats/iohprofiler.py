"""IOHprofiler's and COCO's folders: `.info` or `.json` files that list the runs in `.dat` files.

An instance is a function in one dimension. Its shifted and rotated variants are repetitions.
"""

import hashlib
import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.readers.doubts import Doubt, as_role
from perfkb.readers.interface import File, Results
from perfkb.readers.json_documents import read_json
from perfkb.readers.parameters import stated_names
from perfkb.readers.source import Source
from perfkb.readers.traces import BEST_KNOWN, EVALUATIONS, goes_both_ways
from perfkb.store.records import Origin
from perfkb.store.traces import Point

_MEASURE = "best_y"
_BBOB_FUNCTIONS = 24
_IS_INFO = re.compile(r"\s*(suite|funcId) = .*\b(algId|algorithm) = ")
_IS_JSON = re.compile(r'\s*\{.*"function_id".*"scenarios"', re.DOTALL)
_SETTING = re.compile(r"""(\w+) = +(?:'([^']*)'|"([^"]*)"|([^,\s]+))""")
_DATA = re.compile(r"([^,=]+\.dat)((?:\s*,\s*\d+(?::\d+\|[^,\s]+)?)*)")
_HEADER = re.compile(r'\n((?:%|"?(?:function )?evaluation).*(?:\n%.*)*)')
_SECOND_OBJECTIVE = re.compile(r"(?:f|y|raw_y|obj|objective)_?2", re.IGNORECASE)
"""IOHprofiler logs one objective. Further ones are attributes, which IOHinspector calls F2, F3."""
_OWN_COLUMN = re.compile(r"x\d+|(raw|current|transformed)_y(_best)?|violation.*|penalty.*")
_MIN_SHARE_DISTINCT = 0.9
"""An objective has a new value for nearly every evaluation, and a parameter for each generation."""
_ONE_OBJECTIVE = "Compute an indicator such as the hypervolume, and import that as a table."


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
    return any(_indexes(file))


def _indexes(file: File) -> Iterator[File]:
    files: Iterable[File] = [file]
    if file.path.is_dir():
        paths = sorted([*file.path.rglob("*.info"), *file.path.rglob("IOHprofiler*.json")])
        files = (File(file.source.inside(path.relative_to(file.path))) for path in paths)
    return (index for index in files if _IS_INFO.match(index.head) or _IS_JSON.match(index.head))


def read(file: File) -> Results:
    listed: dict[Path, list[_Listing]] = {}
    for index in _indexes(file):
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
        if file.path.is_dir():
            source = file.source.inside(os.path.relpath(path, file.source.path))
        else:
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
            points = _points(header, block, source.name)
            ignored = _check_one_objective(header, block, listing, points, source)
            _add(results, listing, variant, evaluations, points, ignored)
    if unfinished:
        count = counted(len(unfinished), "run")
        results.notes.append(f"Left out, as not yet finished: {count} in {some(unfinished)}.")
    results.origins = [Origin(file.source.path.resolve().name, digest.hexdigest())]
    return results


def _add(
    results: Results,
    listing: _Listing,
    variant: float,
    evaluations: float,
    points: list[Point],
    ignored: Sequence[str],
) -> None:
    """Add a run. BBOB's values are logged as distances from the optimum."""
    is_bbob = listing.better == "lower" and (
        "bbob" in (listing.suite or "").lower() or listing.function <= _BBOB_FUNCTIONS
    )
    has_distances = is_bbob and all(value >= 0 for _, value in points)
    results.add(
        "solved" if points else "unknown",
        {EVALUATIONS: max(evaluations, points[-1][0] if points else 0), "variant": variant},
        algorithm=listing.algorithm,
        instance=f"{listing.name}_d{listing.dimension:g}",
        qualifiers=dict.fromkeys(ignored) | ({"suite": listing.suite} if listing.suite else {}),
        instance_attributes={
            "function": listing.function,
            "dimension": listing.dimension,
            BEST_KNOWN: 0 if has_distances else None,
        },
        trace=points,
    )


def _of_info(index: File) -> Iterator[_Listing]:
    """Yield what an `.info` file lists. Settings hold until they are given again."""
    settings: dict[str, str] = {}
    # Old versions may leave out a line end.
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
    """Return a run's points. COCO and older IOHprofilers have the best value in column three.

    Constrained problems count the evaluations of their constraints too, as COCO does.
    """
    column = 1 if header.startswith("evaluations") or "indicator value" in header else 2
    rows = [row for line in block.splitlines() if (row := line.split(None, column + 1))]
    try:
        if "g evaluations" in header:
            return [(float(row[0]) + float(row[1]), float(row[column])) for row in rows]
        return [(float(row[0]), float(row[column])) for row in rows]
    except (ValueError, IndexError):
        raise PerfkbError("a line here lacks its evaluations or its value", place=place) from None


def _check_one_objective(
    header: str, block: str, listing: _Listing, points: Sequence[Point], source: Source
) -> list[str]:
    """Refuse a second objective, and return the columns that the user has declared not to be one.

    Its column is an attribute like any other. So one that behaves like an objective is asked about,
    unless the function is of a known suite, or only improvements of the first were logged.
    """
    columns = [name.strip('"') for name in re.findall(r'"[^"]*"|\S+', header)]
    ignored = stated_names(source.request, columns)
    for at, name in enumerate(columns[2:], 2):
        if name in ignored or _OWN_COLUMN.fullmatch(name):
            continue
        if _SECOND_OBJECTIVE.fullmatch(name):
            message = (
                f"these runs have several objectives ({name} is the second), and a trace has one"
            )
            raise PerfkbError(message, place=source.name, hint=_ONE_OBJECTIVE)
        if columns[1] == "raw_y" and not listing.suite and goes_both_ways(points[:-1]):
            values = {tuple(line.split()[at : at + 1]) for line in block.splitlines()}
            if len(values) >= _MIN_SHARE_DISTINCT * len(points):
                message = (
                    f"'{name}' may be a second objective, and a trace has one. {_ONE_OBJECTIVE}"
                )
                choice = as_role([name], "ignore", f"'{name}' is no objective")
                raise Doubt(message, [choice], source.name)
    return ignored
