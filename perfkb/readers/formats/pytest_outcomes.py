"""pytest's JUnit XML, which says how each test ended.

pytest-benchmark lists a test whose assertion failed after the timing just like one that passed.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from perfkb.errors import PerfkbError
from perfkb.readers.markup import read_xml, root_tag
from perfkb.readers.source import Source

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_PROLOG_BYTES = 1024


def is_report(source: Source) -> bool:
    return root_tag(source.head[:_PROLOG_BYTES]) in ("testsuites", "testsuite")


def paired(reports: Sequence[Source], files: Sequence[Source]) -> Iterator[tuple[Source, Source]]:
    """Pair each report with the only file that shares its folder and name, or else one or none."""
    candidates: dict[tuple[Path | None, str | None], list[Source]] = {}
    for file in files:
        for key in _keys(file):
            candidates.setdefault(key, []).append(file)
    for report in reports:
        found = [candidates[key][0] for key in _keys(report) if len(candidates.get(key, ())) == 1]
        if not found:
            raise PerfkbError(
                "it is not clear which file of benchmarks this report of pytest belongs to",
                place=report.name,
                hint="Give the two one name, such as main.json and main.xml, "
                "or import them by themselves.",
            )
        yield report, found[0]


def _keys(source: Source) -> list[tuple[Path | None, str | None]]:
    folder, name = source.path.parent, source.stem
    return [(folder, name), (folder, None), (None, name), (None, None)]


def statuses_of(tests: Sequence[str], reports: Sequence[Source]) -> list[str]:
    """Return the status of each test, given as in `test_a.py::TestSort::test_list[8]`."""
    cases: dict[str, list[Element]] = {}
    for report in reports:
        try:
            for case in read_xml(report).iter("testcase"):
                cases.setdefault(case.get("name", ""), []).append(case)
        except PerfkbError as error:
            raise error.at(place=report.name) from None
    statuses = []
    for test in tests:
        module, name = _address(test)
        alike = cases.get(name, [])
        exact = [case for case in alike if case.get("classname", "") == module]
        # --junit-prefix puts something before the module.
        prefixed = [case for case in alike if case.get("classname", "").endswith(f".{module}")]
        if not exact and not prefixed:
            hint = "Both files must come from one run of pytest."
            raise PerfkbError(f"the report has no test '{test}'", place=reports[0].name, hint=hint)
        statuses.append(_status(exact or prefixed))
    return statuses


def _address(test: str) -> tuple[str, str]:
    """Return the `classname` and `name` under which pytest reports a node id."""
    path, bracket, parameters = test.partition("[")
    file, *inner = path.split("::")
    module = file.removesuffix(".py").replace("/", ".")
    *outer, name = [module, *inner]
    return ".".join(outer), name + bracket + parameters


def _status(cases: Sequence["Element"]) -> str:
    """A test that fails, and then has an error in its teardown, is reported twice."""
    ends = [end for case in cases for end in case]
    if any(end.tag == "failure" or end.get("type") == "pytest.xfail" for end in ends):
        return "wrong"
    return "crash" if any(end.tag == "error" for end in ends) else "solved"
