"""Lays a table out for a terminal. Text wraps; a number never does, and nothing is cut off."""

import itertools
import re
from collections.abc import Iterator, Sequence

from perfkb.answers.cells import TextColumn

_GAP = "  "
_NARROWEST = 20
"""Text is not wrapped to less than this."""


def table_lines(columns: Sequence[TextColumn], room: int | None, rule: str = "─") -> Iterator[str]:
    """A table too wide for the `room` is turned on its side if it has one row, and else continues in a second block."""
    columns = [
        column._replace(cells=[cell.expandtabs(4) for cell in column.cells]) for column in columns
    ]
    widths = [max(map(_width, [column.name, *column.cells])) for column in columns]
    if room is None or _total(widths) <= room:
        yield from _block(columns, widths, rule)
        return
    least = [
        width if c.numeric else min(width, _NARROWEST)
        for c, width in zip(columns, widths, strict=True)
    ]
    if len(columns[0].cells) == 1 and len(columns) > 2:
        names, values = [column.name for column in columns], [column.cells[0] for column in columns]
        left = min(max(map(_width, names)), room // 2)
        numbers = [_width(column.cells[0]) for column in columns if column.numeric]
        yield from _rows(
            [names, values], [left, max(room - left - len(_GAP), 2, *numbers)], [False, False]
        )
        return
    for number, chosen in enumerate(_blocks(columns, least, room)):
        if number:
            yield ""
        shared = _shared_out([least[at] for at in chosen], [widths[at] for at in chosen], room)
        yield from _block([columns[at] for at in chosen], shared, rule)


def wrapped(text: str, room: int | None) -> list[str]:
    """The lines of a text, broken at spaces, else after a sign that joins the parts of a name, else anywhere."""
    lines = []
    for line in text.split("\n"):
        while room is not None and _width(line) > room:
            fits = room
            while fits > 1 and _width(line[:fits]) > room:
                fits -= 1
            space = line.rfind(" ", 1, fits + 1)
            joints = [
                found.end()
                for found in re.finditer(r"[-_/*,;=]", line[:fits])
                if found.end() > fits // 2
            ]
            end = space if space > 0 else joints[-1] if joints else fits
            lines.append(line[:end].rstrip())
            line = line[end:].lstrip(" ")
        lines.append(line)
    return lines


def _width(text: str) -> int:
    if "\n" in text:
        return max(map(_width, text.split("\n")))
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def _blocks(columns: Sequence[TextColumn], widths: Sequence[int], room: int) -> list[list[int]]:
    """The columns of each block. Later blocks repeat the first column of text, which says whose row it is."""
    key = next((at for at, column in enumerate(columns) if not column.numeric), 0)
    blocks = [[0]]
    for at in range(1, len(columns)):
        if _total([widths[each] for each in (*blocks[-1], at)]) > room:
            blocks.append([key] if key < at and _total([widths[key], widths[at]]) <= room else [])
        blocks[-1].append(at)
    return blocks


def _shared_out(least: Sequence[int], wanted: Sequence[int], room: int) -> list[int]:
    """The widths under the highest common limit that fits."""
    for limit in range(room, 0, -1):
        widths = [max(low, min(high, limit)) for low, high in zip(least, wanted, strict=True)]
        if _total(widths) <= room:
            break
    return widths


def _block(columns: Sequence[TextColumn], widths: Sequence[int], rule: str) -> Iterator[str]:
    numeric = [column.numeric for column in columns]
    yield from _rows([[column.name] for column in columns], widths, numeric)
    yield rule * _total(widths)
    yield from _rows([column.cells for column in columns], widths, numeric)


def _rows(
    columns: Sequence[Sequence[str]], widths: Sequence[int], right: Sequence[bool]
) -> Iterator[str]:
    template = _GAP.join(
        f"{{:{'>' if flush else '<'}{width}}}" for width, flush in zip(widths, right, strict=True)
    )
    total = _total(widths)
    for row in zip(*columns, strict=True):
        line = template.format(*row)
        if len(line) == total and line.isascii() and "\n" not in line:
            yield line.rstrip()
            continue
        for parts in itertools.zip_longest(*map(wrapped, row, widths), fillvalue=""):
            yield _GAP.join(map(_padded, parts, widths, right)).rstrip()


def _padded(text: str, width: int, right: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if right else text + padding
