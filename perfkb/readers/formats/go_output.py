"""The lines that `go test -bench` prints, as one outcome for each benchmark that it started."""

import io
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.readers.collected import number_in
from perfkb.readers.json_documents import parse_json
from perfkb.readers.spool import Spool

NAME = r"Benchmark(?![a-z])\S*"
SKIPPED = "skipped"
_STARTED = re.compile(rf"({NAME})(\s.*)?")
_RESULT = re.compile(r"\s*(\d+)((?:\s+\S+\s+[^\d\s]\S*)+)\s*")
"""The iterations, then pairs of a value and a unit."""
_LATE_RESULT = re.compile(r"(?<!\d)\d+\t *\S+ ns/op\b")
"""Where one starts after something that the benchmark has printed."""
_ENDED = re.compile(rf"(?:{NAME}\s+|\s*)--- (FAIL|SKIP): ({NAME})(?: .*)?")
_SETTING = re.compile(r"([a-z][^\sA-Z:]*):(?:[ \t]+(.*))?")
_BETTER = re.compile(r"Unit\s+(\S+)\s(?:.*\s)?better=(lower|higher)(?:\s.*)?")
_END_OF_PACKAGE = re.compile(r"(PASS|FAIL)\s*|(ok|FAIL) *\t(\S+).*")
_DEATH = re.compile(r"\s*(panic: |fatal error: |signal: |exit status \d|SIG[A-Z]+: )")


class Outcome(NamedTuple):
    """A benchmark's result. `status` may be `SKIPPED`, and `settings` are the lines `key: value`.

    Go adds the number of processors to a name only after a first, short run. Unless a name is known
    to be `complete`, it may lack that.
    """

    name: str
    status: str
    values: dict[str, float]
    settings: dict[str, str]
    line: int
    complete: bool


class _Result(NamedTuple):
    iterations: str
    values: dict[str, float]


class Output:
    """The outcomes in a file. `better` has the direction of each unit that a line states."""

    def __init__(self, lines: Iterable[str], name: str) -> None:
        self._outcomes = Spool[Outcome]()
        self._units = {"ns/op"}
        self.better: dict[str, str] = {}
        self._name = name
        self._settings: dict[str, str] = {}
        self._open: Outcome | None = None
        self._is_dying = self._is_verbose = False
        self._packages: list[tuple[int, str | None]] = []
        """Where each package's outcomes end, and the name to give to its failures."""
        for number, line in enumerate(lines, 1):
            is_whole = line.endswith("\n")
            self._read(line[:-1] if is_whole else _without_fragment(line, self._units), number)
        self._close()

    def __iter__(self) -> Iterator[Outcome]:
        """The header comes only after the first benchmark that works, so failures may lack it."""
        outcomes, start = iter(self._outcomes), 0
        for end, package in (*self._packages, (len(self._outcomes), None)):
            for outcome in itertools.islice(outcomes, end - start):
                if package and not outcome.values:
                    outcome = outcome._replace(settings=outcome.settings | {"pkg": package})
                yield outcome
            start = end

    def _read(self, line: str, number: int) -> None:
        if ended := _ENDED.fullmatch(line):
            self._end(ended[2], "crash" if ended[1] == "FAIL" else SKIPPED, number)
        elif started := _STARTED.fullmatch(line):
            self._start(started[1], started[2] or "", number)
        elif self._open and "\t" in line and (result := _result(line)):
            self._finish(self._open, result)
        elif ending := _END_OF_PACKAGE.fullmatch(line):
            self._end_package(has_failed=line.startswith("FAIL"), package=ending[3])
        elif _DEATH.match(line):
            self._is_dying = True
        elif better := _BETTER.fullmatch(line):
            self.better[better[1]] = better[2]
        elif (setting := _SETTING.fullmatch(line)) and self._takes(setting[1]):
            self._settings = {**self._settings, setting[1]: (setting[2] or "").strip()}

    def _takes(self, key: str) -> bool:
        """While a benchmark runs, such a line is its own output, unless it starts a new header."""
        is_running = self._open or self._is_verbose
        return not is_running or key in ("goos", "goarch", "pkg", "cpu")

    def _start(self, name: str, rest: str, number: int) -> None:
        """With -v, a name comes on a line of its own first, and so does that of a parent."""
        is_padded = bool(re.match(r" *\t", rest))
        result = _result(rest, is_plain=not is_padded)
        if result is None and re.match(r"\s*\d+\s.*/op\b", rest):
            message = "a result must be a name, the iterations, and pairs of a number and a unit"
            raise PerfkbError(message, place=f"{self._name}, line {number}")
        if result is None and rest.strip() and not is_padded:
            return  # a sentence that starts with such a word
        if self._open and not self._open.complete and not self._is_dying:
            self._open = None
        self._close()
        self._open = Outcome(name, "unknown", {}, self._settings, number, is_padded)
        if result:
            self._finish(self._open, result)
        self._is_dying = bool(_DEATH.match(rest))
        self._is_verbose |= not rest

    def _finish(self, started: Outcome, result: _Result) -> None:
        """Record a result. One without iterations was skipped halfway, unless a panic follows."""
        if result.iterations == "0":
            self._open = started._replace(status=SKIPPED, complete=True)
            return
        self._units.update(result.values)
        self._outcomes.append(
            started._replace(status="solved", values=result.values, complete=True)
        )
        self._open = None

    def _end(self, name: str, status: str, number: int) -> None:
        started = self._open
        if started and started.complete and started.name != name:
            self._close()
        complete = bool(started and started.complete and started.name == name)
        self._outcomes.append(Outcome(name, status, {}, self._settings, number, complete))
        self._open = None

    def _end_package(self, has_failed: bool, package: str | None) -> None:
        if self._open and not (self._open.complete or has_failed):
            self._open = None  # a parent, none of whose children was chosen
        self._close()
        self._is_verbose = False
        if package:
            self._packages.append(
                (len(self._outcomes), package if "pkg" in self._settings else None)
            )

    def _close(self) -> None:
        """A benchmark that has started, and has no result, is never solved."""
        if self._open:
            status = "crash" if self._is_dying else self._open.status
            self._outcomes.append(self._open._replace(status=status))
        self._open, self._is_dying = None, False


def _result(text: str, is_plain: bool = False) -> _Result | None:
    """Parse a result. A line `is_plain` if no tab follows its name, as other tools write it."""
    found = _RESULT.fullmatch(text)
    if not found and (late := _LATE_RESULT.search(text)):
        found = _RESULT.fullmatch(text, late.start())
    # Go puts a tab after the iterations. Without one, this may be what the benchmark has printed.
    if not found or not (is_plain or found[2].startswith("\t") or "/" in found[2]):
        return None
    words = found[2].split()
    values = {unit: number_in(word) for word, unit in zip(words[::2], words[1::2], strict=True)}
    numbers = {unit: value for unit, value in values.items() if value is not None}
    return _Result(found[1], numbers) if len(numbers) == len(values) else None


def _without_fragment(last: str, known: set[str]) -> str:
    """A last line without its end keeps only its name, if it stops inside a value or a unit."""
    started = _STARTED.fullmatch(last)
    result = _result(started[2] or "", is_plain=True) if started else _result(last)
    unusual = result.values.keys() - known if result else set()
    if result and not any(whole.startswith(unit) for unit in unusual for whole in known):
        return last
    if started and started[2]:
        return f"{started[1]}\t"
    return "" if result else last


def printed_in(lines: Iterable[str], name: str) -> Iterator[str]:
    """Yield the lines that `go test -json` has wrapped, one package after another.

    The compiler's messages may stand between its events, as plain text.
    """
    packages = defaultdict[str | None, Spool[str]](Spool)
    for number, line in enumerate(lines, 1):
        if line.startswith("{"):
            place = f"{name}, line {number}"
            try:
                event = parse_json(line.rstrip("\n"), place)
            except PerfkbError as error:
                raise PerfkbError(error.message, place=place, hint=error.hint) from None
            packages[event.text("Package")].append(event.text("Output") or "")
    text = "\n".join("".join(outputs) for outputs in packages.values())
    return io.StringIO(text, newline=None)
