"""Readers take a file in pieces, and where the pieces end makes no difference."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfkb import PerfkbError
from perfkb.readers import json_documents
from perfkb.readers.collected import Runs
from perfkb.readers.json_documents import read_json
from perfkb.readers.recognition import READERS
from perfkb.readers.source import Source
from perfkb.readers.spool import Spool
from perfkb.store.workspace import Workspace

SAMPLES = Path(__file__).parent / "samples"
SMALL_PIECES = {
    "readers.spool._CHUNK": 2,
    "readers.collected._CHUNK": 3,
    "readers.collected._MANY_RUNS": 2,
    "readers.entries._ROWS_AT_ONCE": 2,
    "readers.json_documents._BLOCK": 40,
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
        staged = runs.batch().runs
        assert workspace.column(f"select v0 from ({staged})") == ["2", None, "two", "2.5"]


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=30),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=12,
)


def streamed(text):
    return read_json(SimpleNamespace(name="file", opened=lambda: io.StringIO(text)))


def unpacked(value):
    if isinstance(value, Mapping):
        return {key: unpacked(member) for key, member in value.items()}
    return list(value) if isinstance(value, Spool) else value


@given(JSON_VALUES, st.sampled_from([None, 1]), st.integers(4, 40), st.data())
def test_streamed_json_is_read_and_refused_as_the_standard_library_does(value, indent, block, data):
    whole = json.dumps({"key": value}, indent=indent)
    at = data.draw(st.integers(1, len(whole) - 1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_documents, "_BLOCK", block)
        for text in (whole, whole[:at], f"{whole[:at]}\t?{whole[at:]}", f"{whole} 1"):
            try:
                expected = json.loads(text, parse_int=float)
            except json.JSONDecodeError as error:
                with pytest.raises(PerfkbError, match="not valid JSON") as refusal:
                    streamed(text)
                assert refusal.value.place == f"file, line {error.lineno}, column {error.colno}"
            else:
                assert repr(unpacked(streamed(text).values)) == repr(expected)


def test_the_limit_is_on_an_entry_and_not_on_their_number(monkeypatch):
    monkeypatch.setattr(json_documents, "_BLOCK", 100)
    monkeypatch.setattr(json_documents, "MAX_VALUES", 200)
    many = streamed(json.dumps({"runs": [{"time": 1}] * 1000}))
    assert sum(run.number("time") for run in many.parts("runs")) == 1000
    with pytest.raises(PerfkbError, match="the limit is 200 values"):
        streamed(json.dumps({"runs": [{"times": [1] * 1000}]}))
