"""The files of a script's `into`. None is written unless all of them can be."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from perfkb.answers.answer import Answer
from perfkb.answers.plain_formats import as_csv, as_json, as_markdown
from perfkb.errors import PerfkbError, some
from perfkb.report.kinds import SUFFIXES
from perfkb.report.latex import latex
from perfkb.store.store import Store
from perfkb.writers.destinations import draft_of
from perfkb.writers.own_files import check_own, signed

_TABLES: dict[str, Callable[[Answer], str]] = {
    ".tex": latex,
    ".md": as_markdown,
    ".csv": as_csv,
    ".json": as_json,
}


def contents(store: Store, answers: Sequence[Answer]) -> dict[Path, bytes]:
    """What each named file is to hold."""
    found: dict[Path, bytes] = {}
    for answer in answers:
        if answer.presentation.file is None:
            continue
        file = Path(answer.presentation.file)
        try:
            if any(file.resolve() == other.resolve() for other in found):
                raise PerfkbError("two statements write this file")
            found[file] = _content(store, answer, file.suffix.lower())
        except PerfkbError as error:
            raise error.at(place=f"for {file}") from None
    return found


def _content(store: Store, answer: Answer, suffix: str) -> bytes:
    if suffix not in (*_TABLES, *SUFFIXES):
        endings = some(dict.fromkeys([*_TABLES, *SUFFIXES]), most=10)
        raise PerfkbError(f"the name must end in one of {endings}")
    if suffix in _TABLES and not (suffix in SUFFIXES and answer.presentation.chart):
        return signed(_TABLES[suffix](answer), suffix).encode()
    from perfkb.report.group_charts import chart_of
    from perfkb.report.picture import Picture

    return Picture(chart_of(store, answer), answer.caption, answer.presentation).as_bytes(suffix)


def write_all(files: dict[Path, bytes]) -> None:
    """Makes the folders too. A file that stays the same keeps its date, for `make`."""
    for file, content in files.items():
        if file.exists() and not file.is_file():
            raise PerfkbError(f"{file} is not a regular file")
        check_own(file, content)
    with ExitStack() as drafts:
        for file, content in files.items():
            try:
                if file.exists() and file.read_bytes() == content:
                    continue
                file.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise PerfkbError(f"cannot write {file}: {error.strerror}") from None
            drafts.enter_context(draft_of(file)).write_bytes(content)
