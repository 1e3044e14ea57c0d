"""A log as blocks of whole lines, so that one of any size takes little memory."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

_BLOCK = 2**22
"""Characters that are searched at once. Of a longer line, only the start and the end are kept."""
_END_OF_LONG_LINE = 1000
_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    "gz": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SAMPLE = re.compile(r"\[runlim\] sample:.*\n")
"""In a file that both write to, these land in the middle of the solver's lines."""
_TIMESTAMP = re.compile(r"\n\d+\.\d+/\d+\.\d+\t")
_TASK = re.compile(r"\n *\d+: ")


def blocks_of(stream: IO[bytes], name: str, encoding: str | None) -> Iterator[str]:
    """Raises EOFError at the end of a compressed log that was cut off."""
    if unpacker := _UNPACKERS.get(name.rpartition(".")[2]):
        stream = unpacker(stream)
    with io.TextIOWrapper(stream, encoding or "utf-8-sig", errors="replace") as text:
        while block := text.read(_BLOCK):
            if not block.endswith("\n"):
                block += _rest_of_line(text)
            if "\x1b" in block:
                block = _COLOUR.sub("", block)
            yield _SAMPLE.sub("", block)


def program_lines(text: str) -> str:
    """Without what `runsolver --timestamp` and `srun --label` put before each line.

    The first gets a line end before it too, since a search for a line end and a word is many times
    faster than one for the start of a line.
    """
    text = "\n" + text
    if _TASK.match(text):
        text = _TASK.sub("\n", text)
    return _TIMESTAMP.sub("\n", text) if "\t" in text else text


def _rest_of_line(text: IO[str]) -> str:
    rest = piece = text.readline(_BLOCK)
    end = ""
    while not piece.endswith("\n") and (piece := text.readline(_BLOCK)):
        end = (end + piece)[-_END_OF_LONG_LINE:]
    if len(end) < _END_OF_LONG_LINE:
        return rest + end
    # Half a number would be a wrong one, so the words at the gap go too.
    return f"{rest.rpartition(' ')[0]} {end.partition(' ')[2] or end[-1]}"
