"""A log as blocks of whole lines, so that one of any size takes little memory."""

import io
import re
from collections.abc import Iterator
from typing import IO

from perfkb.readers.archives import COMPRESSIONS

_LONG_LINE = 2**22
"""Of a line with more characters than this, only the start and the end are kept."""
_BLOCK = 2**18
"""So many characters fit the processor's cache, which makes each pass over them faster."""
_END_OF_LONG_LINE = 1000
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SAMPLE = re.compile(r"\[runlim\] sample:.*\n")
"""In a file that both write to, these land in the middle of the solver's lines."""
_TIMESTAMP = re.compile(r"\n\d+\.\d+/\d+\.\d+\t")
_TASK = re.compile(r"\n *\d+: ")
_COMMENT = r"\nc (?!UNKNOWN|s exact|\[run)"
"""The start of a comment, unless it holds an answer or a line of runlim."""
_COMMENTS = re.compile(rf"{_COMMENT}(?:.*+{_COMMENT})+")


def blocks_of(stream: IO[bytes], name: str, encoding: str | None) -> Iterator[str]:
    """Yield the text in blocks. A compressed log that was cut off ends with EOFError."""
    for suffix, (_, opener) in COMPRESSIONS.items():
        if name.endswith(suffix):
            stream = opener(stream)
    with io.TextIOWrapper(stream, encoding or "utf-8-sig", errors="replace") as text:
        while block := text.read(_BLOCK):
            if not block.endswith("\n"):
                block += _rest_of_line(text)
            if "\x1b" in block:
                block = _COLOUR.sub("", block)
            yield _SAMPLE.sub("", block)


def program_lines(text: str) -> str:
    """Drop what `runsolver --timestamp` and `srun --label` put before each line.

    The first line gets a line end before it too, since a search for a line end and a word is many
    times faster than one for the start of a line.
    """
    text = "\n" + text
    if _TASK.match(text):
        text = _TASK.sub("\n", text)
    return _TIMESTAMP.sub("\n", text) if "\t" in text else text


def without_comments(lines: str) -> str:
    """Drop a solver's comments, which are most of its log, so that each search has less to do.

    The last of a row of comments stays, since a watcher may have written into it.
    """
    return _COMMENTS.sub("\nc ", lines)


def _rest_of_line(text: IO[str]) -> str:
    rest = piece = text.readline(_LONG_LINE)
    end = ""
    while not piece.endswith("\n") and (piece := text.readline(_LONG_LINE)):
        end = (end + piece)[-_END_OF_LONG_LINE:]
    if len(end) < _END_OF_LONG_LINE:
        return rest + end
    # Half a number would be a wrong one, so the words at the gap go too.
    return f"{rest.rpartition(' ')[0]} {end.partition(' ')[2] or end[-1]}"
