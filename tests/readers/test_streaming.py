"""Readers take a file in pieces, and where the pieces end makes no difference."""

import json
from pathlib import Path

import pytest

from perfkb import PerfkbError
from perfkb.readers.collected import Runs
from perfkb.readers.entries import streamed_parts
from perfkb.readers.recognition import READERS
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.workspace import Workspace

SAMPLES = Path(__file__).parent / "samples"
SMALL_PIECES = {
    "readers.spool._CHUNK": 2,
    "readers.collected._CHUNK": 3,
    "readers.formats.satcomp2026._CHUNK": 2,
    "readers.entries._BLOCK": 1000,
    "readers.markup._BLOCK": 50,
    "store.workspace._CHUNK_ROWS": 2,
}


@pytest.mark.parametrize("reader", READERS)
def test_small_pieces_give_the_same_runs(read, reader, monkeypatch):
    whole = read(SAMPLES / reader)
    for name, size in SMALL_PIECES.items():
        monkeypatch.setattr(f"perfkb.{name}", size)
    assert read(SAMPLES / reader) == whole


def test_a_column_of_numbers_turns_to_text_in_a_later_piece(write, monkeypatch):
    monkeypatch.setattr("perfkb.readers.collected._CHUNK", 1)
    with Workspace() as workspace:
        runs = Runs(Source(write(""), workspace), "made up", {})
        for note in (2.0, None, "two", 2.5):
            runs.add("a", "i", "solved", {"note": note})
        staged = runs.batch(Request()).runs
        assert workspace.column(f"select v0 from ({staged})") == ["2", None, "two", "2.5"]


def test_a_streamed_array_is_whole_or_refused(write, monkeypatch):
    monkeypatch.setattr("perfkb.readers.entries._BLOCK", 40)
    items = [{"text": "x" * size} for size in (1, 5, 100, 2)]
    text = json.dumps({"results": items})
    with Workspace() as workspace:
        parts = streamed_parts(Source(write(text), workspace), "results")
        assert [part.values for part in parts] == items
        for end in range(1, len(text), 7):
            with pytest.raises(PerfkbError, match="not valid JSON"):
                list(streamed_parts(Source(write(text[:end]), workspace), "results"))
