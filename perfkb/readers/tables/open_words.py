"""Words whose meaning for a run is not known, asked about all at once, each with what its runs suggest."""

from collections.abc import Sequence
from typing import NamedTuple

from perfkb.errors import counted, some
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.tables.cells.table import Table
from perfkb.store.records import STATUSES

MOST_WORDS = 100
ANSWER_CODES = {"10": "sat", "20": "unsat"}
_AT_THE_LIMIT = 0.9


class OpenWord(NamedTuple):
    """`condition` is SQL for its rows. `if_solved` is None where they cannot be, and `likely` says that they are."""

    word: str
    column: int
    condition: str
    if_solved: str | None = "solved"
    likely: bool = False


def advice(word: str) -> str:
    return f"Say what it means with --status '{word}=STATUS': one of {', '.join(STATUSES)}, sat and unsat."


def doubt_about(table: Table, found: Sequence[OpenWord], value: str, timed: bool) -> Doubt:
    """A word is proposed as a timeout only if its runs reach the cutoff, and as solved only if they have values."""
    words, cutoff = (
        list({each.word: each for each in found}.values())[:MOST_WORDS],
        table.request.cutoff,
    )
    likeliest, otherwise, lines = {}, {}, []
    for word, column, condition, if_solved, likely in words:
        ((count, typical),) = table.select(
            f"count(*), median({value}::double)", f"where {condition}"
        )
        took = (
            f", typically {typical:.3g} s" if timed and typical is not None and typical >= 0 else ""
        )
        called = f"'{word}'" if word else "an empty cell"
        lines.append(f"{called} under '{table.header[column]}' ({counted(count, 'run')}{took})")
        likeliest[word] = "unknown"
        if took and cutoff and typical >= _AT_THE_LIMIT * cutoff:
            likeliest[word] = "timeout"
        elif if_solved and (typical is not None or value == "null"):
            likeliest[word], otherwise[word] = (
                (if_solved, "unknown") if likely else ("unknown", if_solved)
            )
    solving = {each.word: each.if_solved for each in words if each.word in otherwise}
    ways = [
        likeliest,
        likeliest | solving,
        *(likeliest | {word: other} for word, other in otherwise.items()),
    ]
    choices = [
        Choice("", {"statuses": way}, min(at, 1) + at / 4)
        for at, way in enumerate(ways)
        if way not in ways[:at]
    ]
    place = table.place_where(words[0].condition, words[0].column)
    return Doubt(f"it is not clear how these runs ended: {some(lines, MOST_WORDS)}", choices, place)
