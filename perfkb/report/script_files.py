"""What the files of a script's `into` are to hold."""

from collections.abc import Callable, Sequence
from pathlib import Path

from perfkb.answers.answer import Answer
from perfkb.answers.formats import as_csv, as_json, as_markdown
from perfkb.answers.latex import latex
from perfkb.answers.presentation import PICTURE_SUFFIXES
from perfkb.errors import PerfkbError, some
from perfkb.store.store import Store

_TABLES: dict[str, Callable[[Answer], str]] = {
    ".tex": latex,
    ".md": as_markdown,
    ".csv": as_csv,
    ".json": as_json,
}


def contents(store: Store, answers: Sequence[Answer]) -> dict[Path, bytes]:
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
    if suffix not in (*_TABLES, *PICTURE_SUFFIXES):
        endings = some(dict.fromkeys([*_TABLES, *PICTURE_SUFFIXES]), most=10)
        raise PerfkbError(f"the name must end in one of {endings}")
    if suffix in _TABLES and not (suffix in PICTURE_SUFFIXES and answer.presentation.chart):
        return (_TABLES[suffix](answer).removesuffix("\n") + "\n").encode()
    from perfkb.report.charts import chart_of
    from perfkb.report.picture import Picture

    return Picture(chart_of(store, answer), answer.caption, answer.presentation).as_bytes(suffix)
