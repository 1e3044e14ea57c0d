"""Words whose meaning for a run is not known. They are asked about all at once."""

from collections.abc import Sequence
from typing import NamedTuple

from perfkb.errors import counted, some
from perfkb.readers.doubts import Choice, Doubt, as_role
from perfkb.readers.tables.cells.numbers import plain_value
from perfkb.readers.tables.cells.table import Table
from perfkb.store.records import STATUSES

MAX_WORDS = 100
ANSWER_CODES = {"10": "sat", "20": "unsat"}
CRASH_CODES = ("134", "136", "139", "-6", "-8", "-11")
"""The signals ABRT, FPE and SEGV, as a shell and as Python report them."""
KILL_CODES = ("124", "137", "143", "-9", "-15")
"""The codes of the program `timeout`, and of the signals KILL and TERM."""
_FEW_WORDS = 6
"""More unknown words than these, if they hardly repeat, are rather answers than statuses."""
_LONGEST_SHOWN = 60
_AT_THE_LIMIT = 0.9
_COST_A_PLACE = 0.25


class OpenWord(NamedTuple):
    """`condition` is SQL for its rows.

    `if_solved` is its meaning if those runs were solved, and None where they cannot have been.
    `likely` says that they were.
    """

    word: str
    column: int
    condition: str
    if_solved: str | None = "solved"
    likely: bool = False


def advice(word: str) -> str:
    known = ", ".join(STATUSES)
    return f"Say what it means with --status '{word}=STATUS': one of {known}, sat and unsat."


def doubt_about(table: Table, found: Sequence[OpenWord], value: str, timed: bool) -> Doubt:
    """A timeout is proposed only for runs that reach the cutoff, and success only with values."""
    words = list({open_word.word: open_word for open_word in found}.values())[:MAX_WORDS]
    cutoff = table.request.cutoff
    likeliest, otherwise, lines = {}, {}, []
    for word, column, condition, if_solved, likely in words:
        ((count, typical),) = table.select(
            f"count(*), median({value}::double)", f"where {condition}"
        )
        took = typical if timed and typical is not None and typical >= 0 else None
        lines.append(_described(table, word, column, count, took))
        likeliest[word] = "crash" if word in CRASH_CODES else "unknown"
        if took and cutoff and took >= _AT_THE_LIMIT * cutoff:
            likeliest[word] = "timeout"
        elif if_solved and (typical is not None or value == "null" or plain_value(word)):
            otherwise[word] = if_solved
            if likely:
                likeliest[word], otherwise[word] = otherwise[word], likeliest[word]

    solving = {
        open_word.word: open_word.if_solved for open_word in words if open_word.word in otherwise
    }
    ways = [likeliest, likeliest | solving]
    ways += [likeliest | {word: other} for word, other in otherwise.items()]
    choices = [
        Choice("", {"statuses": way}, min(at, 1) + _COST_A_PLACE * at)
        for at, way in enumerate(ways)
        if way not in ways[:at]
    ]
    column = words[0].column
    if words[0].if_solved and len(words) > max(_FEW_WORDS, table.size / _FEW_WORDS):
        header = table.header[column]
        choices = [as_role([header], "answer", f"'{header}' has answers", 0), *choices[:1]]
    place = table.place_where(words[0].condition, column)
    return Doubt(
        f"it is not clear how these runs ended: {some(lines, 2 * _FEW_WORDS)}", choices, place
    )


def _described(table: Table, word: str, column: int, count: int, took: float | None) -> str:
    called = f"'{word[:_LONGEST_SHOWN]}'" if word else "an empty cell"
    if not table.where_in_file:  # the file of a reshaped table has other headers
        called += f" under '{table.header[column]}'"
    typically = "" if took is None else f", typically {float(f'{took:.3g}'):g} s"
    return f"{called} ({counted(count, 'run')}{typically})"
