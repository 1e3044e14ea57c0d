"""An answer as the page's template needs it: cells with their looks, and whose they are."""

from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any, NamedTuple

from perfkb.answers.answer import Answer
from perfkb.answers.cells import is_number
from perfkb.answers.history_answers import Steps
from perfkb.answers.table import LISTED, columns_of
from perfkb.answers.table import Column as TextColumn
from perfkb.names import abbreviated
from perfkb.report import style
from perfkb.report.sections import MOST_ROWS, Part

_MAX_LISTED = 5 * LISTED
_LONG_TEXT = 18
"""A longer text may wrap."""
_MAX_LEVEL_HEADS = 5
"""The names of more algorithms stand upright above their columns."""
_UPRIGHT_LENGTH = 26
_INSTANCE_LENGTH = 64


class Cell(NamedTuple):
    """`number` is the exact value that it sorts by. `whole` is the text that `text` stands for."""

    text: str
    whole: str
    classes: str
    number: Any


class Column(NamedTuple):
    """`algorithm` is the one that it is about, by its place among those that can be chosen."""

    name: str
    label: str
    classes: str
    algorithm: int | None


class Row(NamedTuple):
    cells: list[Cell]
    algorithm: int | None


class Table(NamedTuple):
    """The column at `pinned` names the rows, and stays in view."""

    columns: list[Column]
    rows: list[Row]
    footer: list[Row]
    pinned: int
    left_out: int


def table_of(part: Part, places: Mapping[str, int], files: Mapping[str, str]) -> Table:
    assert part.table is not None
    answer = part.table.folded() if isinstance(part.table, Steps) else part.table
    count = min(len(answer.body), MOST_ROWS)
    shown = answer.picked(range(count))
    texts = columns_of(shown, _MAX_LISTED)
    heads = {shown.columns.index(name): head for name, head in shown.heads.items()}
    follows_a_rank = not heads and len(texts) > 1 and texts[0].numeric and not texts[1].numeric
    pinned = 1 if follows_a_rank else 0

    columns = []
    short = style.labels([text.title for text in texts], _UPRIGHT_LENGTH)
    for at, text in enumerate(texts):
        is_upright = at in heads and len(heads) > _MAX_LEVEL_HEADS
        classes = _classes(number=text.numeric, pinned=at == pinned, upright=is_upright)
        algorithm = places.get(heads[at].algorithm) if at in heads else None
        columns.append(
            Column(text.title, short[at] if is_upright else text.title, classes, algorithm)
        )
    instances = [text.cells for text in texts if text.name == "instance"]
    names = _readable(dict.fromkeys(chain(*instances)), files)
    shaded = _shades(shown) if part.role == "heatmap" else {}
    rows = []
    for line, row in enumerate(shown.rows):
        cells = []
        for at, text in enumerate(texts):
            # A sentence stands for several columns, so only a number has one of its own.
            value = row[_key(shown, texts, at)] if text.numeric else None
            shade = shaded.get(value, "") if at in heads else ""
            cells.append(_cell(text, line, value, at == pinned, shade, names))
        rows.append(Row(cells, places.get(row.get("algorithm") or row.get("after") or "")))
    return Table(columns, rows[:count], rows[count:], pinned, len(answer.body) - count)


def _readable(instances: Collection[str], files: Mapping[str, str]) -> dict[str, str]:
    """Return names that take only a few lines on a phone."""
    labels = style.labels((files.get(name, name) for name in instances), _INSTANCE_LENGTH)
    return dict(zip(instances, labels, strict=True))


def _key(answer: Answer, texts: list[TextColumn], at: int) -> str:
    """Sentences replace the first columns, so the others are counted from the end."""
    return answer.columns[at - len(texts)]


def _cell(
    column: TextColumn, line: int, value: Any, is_pinned: bool, shade: str, names: Mapping[str, str]
) -> Cell:
    whole = column.cells[line]
    text = abbreviated(names.get(whole, whole))
    classes = _classes(
        number=column.numeric,
        long=not column.numeric and len(text) > _LONG_TEXT,
        pinned=is_pinned,
        best=line in column.bold,
    )
    number = value if is_number(value) else None
    return Cell(text, whole if whole != text else "", f"{classes} {shade}".strip(), number)


def _classes(**applying: bool) -> str:
    return " ".join(name for name, applies in applying.items() if applies)


def _shades(ranks: Answer) -> dict[Any, str]:
    """The class of each rank."""
    taken = {row[name] for row in ranks.rows for name in ranks.heads} - {None}
    last = max(taken, default=1)
    return {rank: f"shade{style.shade(rank, last)}" for rank in taken}
