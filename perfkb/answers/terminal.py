"""Lays a table out for a terminal. Text wraps; a number never does, and nothing is cut off."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from perfkb.answers.table import LISTED, Column, columns_of, in_blocks, key_count

if TYPE_CHECKING:
    from perfkb.answers.answer import Answer

_BOLD = "\x1b[1m{}\x1b[22m"
_CODE = re.compile(r"\x1b\[\d+m")
"""Only perfkb's own reach a table, since a user's text is made printable."""
_GAP = "  "
_NARROWEST = 20
"""Text is not wrapped to less than this."""
_JOINT = re.compile(r"[-_/*,;=]")
"""A sign that joins the parts of a name."""


class _Measured(NamedTuple):
    """A column's `lines` are its title and its cells. Text may wrap to its `least` width."""

    lines: list[str]
    numeric: bool
    least: int
    wanted: int


def table_text(answer: "Answer", room: int | None, rule: str = "─", bold: bool = False) -> str:
    """A table too wide for the `room` continues in more blocks. One row lies on its side."""
    if not answer.rows:
        return "(no rows)"
    shown = columns_of(answer, LISTED)
    columns = [_measured(column, _BOLD if bold else "{}") for column in shown]
    widths = [column.wanted for column in columns]
    if room is None or _total(widths) <= room:
        return _block(columns, widths, rule)
    if len(shown[0].cells) == 1 and len(columns) > 2:
        titles = [column.lines[0] for column in columns]
        left = min(max(map(_width, titles)), room // 2)
        numbers = [_width(column.lines[1]) for column in columns if column.numeric]
        right = max(room - left - len(_GAP), 2, *numbers)
        rows = [column.lines for column in columns]
        return "\n".join(_lines(rows, [left, right], [False, False]))

    def fits(block: list[_Measured]) -> bool:
        return _total([column.least for column in block]) <= room

    keys = columns[: key_count(shown)]
    while keys and not all(fits([*keys, column]) for column in columns[len(keys) :]):
        keys.pop()
    blocks = in_blocks(keys, ([column] for column in columns[len(keys) :]), fits)
    return "\n\n".join(_block(block, _shared_out(block, room), rule) for block in blocks)


def _measured(column: Column, emphasis: str) -> _Measured:
    lines = [column.title, *column.marked_up(str, emphasis.format)]
    text = "".join(lines)
    if text.isascii() and text.isprintable():
        width = max(map(len, lines))
    else:
        lines = [line.expandtabs(4) for line in lines]
        width = max(map(_width, lines))
    least = width if column.numeric else min(width, _NARROWEST)
    return _Measured(lines, column.numeric, least, width)


def _shared_out(columns: Sequence[_Measured], room: int) -> list[int]:
    """Return the widths under the highest common limit that fits."""
    for limit in range(room, 0, -1):
        widths = [max(column.least, min(column.wanted, limit)) for column in columns]
        if _total(widths) <= room:
            break
    return widths


def _block(columns: Sequence[_Measured], widths: Sequence[int], rule: str) -> str:
    head, *rows = zip(*(column.lines for column in columns), strict=True)
    right = [column.numeric for column in columns]
    lines = [*_lines([head], widths, right), rule * _total(widths), *_lines(rows, widths, right)]
    return "\n".join(lines)


def _lines(
    rows: Sequence[Sequence[str]], widths: Sequence[int], right: Sequence[bool]
) -> Iterator[str]:
    template = _GAP.join(
        f"{{:{'>' if flush else '<'}{width}}}" for width, flush in zip(widths, right, strict=True)
    )
    total = _total(widths)
    for row in rows:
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


def wrapped(text: str, room: int | None) -> list[str]:
    """Return the lines of a text, none wider than the `room`."""
    lines = []
    for line in text.split("\n"):
        while room is not None and _width(line) > room:
            end = _break_in(line, room)
            lines.append(line[:end].rstrip())
            line = line[end:].lstrip(" ")
        lines.append(line)
    return lines


def _break_in(line: str, room: int) -> int:
    """Break at the last space that fits, else after a joint in the second half, else anywhere."""
    fits = room
    while fits > 1 and _width(line[:fits]) > room:
        fits -= 1
    space = line.rfind(" ", 1, fits + 1)
    if space > 0:
        return space
    return max((joint.end() for joint in _JOINT.finditer(line, fits // 2, fits)), default=fits)


def _width(text: str) -> int:
    lines = _CODE.sub("", text).split("\n")
    if text.isascii():
        return max(map(len, lines))
    from rich.cells import cell_len

    return max(map(cell_len, lines))


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)
