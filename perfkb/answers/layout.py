"""Lays a table out for a terminal. Text wraps; a number never does, and nothing is cut off."""

import itertools
import re
from collections.abc import Iterator, Sequence

from perfkb.answers.cells import TextColumn

BOLD = "\x1b[1m{}\x1b[22m"
_CODE = re.compile(r"\x1b\[\d+m")
"""Only perfkb's own reach a table, since a user's text is made printable."""
_GAP = "  "
_NARROWEST = 20
"""Text is not wrapped to less than this."""
_JOINT = re.compile(r"[-_/*,;=]")
"""A sign that joins the parts of a name."""


def table_lines(columns: Sequence[TextColumn], room: int | None, rule: str = "─") -> Iterator[str]:
    """A table too wide for the `room` continues in more blocks. One row lies on its side."""
    columns, widths = zip(*map(_measured, columns), strict=True)
    if room is None or _total(widths) <= room:
        yield from _block(columns, widths, rule)
        return
    if len(columns[0].cells) == 1 and len(columns) > 2:
        yield from _on_its_side(columns, room)
        return
    least = [
        width if column.numeric else min(width, _NARROWEST)
        for column, width in zip(columns, widths, strict=True)
    ]
    for number, chosen in enumerate(_blocks(columns, least, room)):
        if number:
            yield ""
        shared = _shared_out([least[at] for at in chosen], [widths[at] for at in chosen], room)
        yield from _block([columns[at] for at in chosen], shared, rule)


def _measured(column: TextColumn) -> tuple[TextColumn, int]:
    """The column without tabs, and its width."""
    text = column.name + "".join(column.cells)
    if text.isascii() and text.isprintable():
        return column, max(map(len, [column.name, *column.cells]))
    cells = [cell.expandtabs(4) for cell in column.cells]
    return column._replace(cells=cells), max(map(_width, [column.name, *cells]))


def _on_its_side(columns: Sequence[TextColumn], room: int) -> Iterator[str]:
    names = [column.name for column in columns]
    values = [column.cells[0] for column in columns]
    numbers = [_width(column.cells[0]) for column in columns if column.numeric]
    left = min(max(map(_width, names)), room // 2)
    right = max(room - left - len(_GAP), 2, *numbers)
    return _rows([names, values], [left, right], [False, False])


def wrapped(text: str, room: int | None) -> list[str]:
    """The lines of a text, none wider than the `room`."""
    lines = []
    for line in text.split("\n"):
        while room is not None and _width(line) > room:
            end = _break_in(line, room)
            lines.append(line[:end].rstrip())
            line = line[end:].lstrip(" ")
        lines.append(line)
    return lines


def _break_in(line: str, room: int) -> int:
    """At the last space that fits, else after a joint in the second half, else anywhere."""
    fits = room
    while fits > 1 and _width(line[:fits]) > room:
        fits -= 1
    space = line.rfind(" ", 1, fits + 1)
    if space > 0:
        return space
    return max((joint.end() for joint in _JOINT.finditer(line, fits // 2, fits)), default=fits)


def _width(text: str) -> int:
    if "\n" in text:
        return max(map(_width, text.split("\n")))
    if "\x1b" in text:
        return _width(_CODE.sub("", text))
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def _blocks(columns: Sequence[TextColumn], widths: Sequence[int], room: int) -> list[list[int]]:
    """The columns of each block. Each repeats the first column of text, which names the row."""
    key = next((at for at, column in enumerate(columns) if not column.numeric), 0)
    blocks = [[0]]
    for at in range(1, len(columns)):
        if _total([widths[each] for each in (*blocks[-1], at)]) > room:
            has_room_for_key = key < at and _total([widths[key], widths[at]]) <= room
            blocks.append([key] if has_room_for_key else [])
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
        # Only a line that overflows or has special characters needs the slower way below.
        if len(line) == total and line.isascii() and line.isprintable():
            yield line.rstrip()
            continue
        for parts in itertools.zip_longest(*map(wrapped, row, widths), fillvalue=""):
            yield _GAP.join(map(_padded, parts, widths, right)).rstrip()


def _padded(text: str, width: int, right: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if right else text + padding
