"""Reads a tool's JSON as a stream, so that a file of any size takes little memory.

An object or list that does not fit into one block is read a member at a time, and kept packed. Only
the items of lists are always held whole. Libraries for this, such as ijson, refuse the NaN and
Infinity that most harnesses write.
"""

import io
import json
import pickle
import re
from collections import UserDict
from collections.abc import Iterator, Mapping
from typing import Any, TextIO

from perfkb.errors import PerfkbError
from perfkb.readers.entries import Entries, Entry
from perfkb.readers.markup import require_document, start_of
from perfkb.readers.source import Source
from perfkb.readers.spool import Spool

MAX_VALUES = 50_000_000
_BLOCK = 2**20
_GROWTH = 8
_LONGEST_TOKEN = len(r"\ud83d\ude00")
"""A fault this near to the end of a block may only be a token that was cut in two."""
_CHARACTERS_A_RUN = 30
_DECODER = json.JSONDecoder(parse_int=float)
_SPACE = re.compile(r"[ \t\n\r]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_CUT_SHORT = object()


def is_json(source: Source) -> bool:
    return start_of(source.head).startswith(b"{")


def is_json_with(source: Source, array: str, *keys: str) -> bool:
    """Tell from a file's head whether it is a JSON object with this array and one of these keys."""
    return _head_matches(source, r"\A\{", rf'"{array}"\s*:\s*\[', rf'"(?:{"|".join(keys)})"\s*:')


def is_json_array_with(source: Source, *keys: str) -> bool:
    """Tell from a file's head whether it is a JSON array of objects with all these keys."""
    return _head_matches(source, r"\A\[\s*\{", *(rf'"(?:{key})"\s*:' for key in keys))


def _head_matches(source: Source, *patterns: str) -> bool:
    start = start_of(source.head)
    return all(re.search(pattern.encode(), start) for pattern in patterns)


def read_json(source: Source) -> Entry:
    with source.opened() as file:
        return _object(_Parser(file, source.name).document(), source.name)


def read_json_array(source: Source) -> Entries:
    with source.opened() as file:
        document = _Parser(file, source.name).document()
    if not isinstance(document, list | Spool):
        raise PerfkbError("this JSON is not an array of objects")
    return Entries(document, lambda at: f"{source.name}, entry {at + 1}")


def load_json(source: Source) -> Any:
    """Return the whole document as plain lists and dictionaries."""
    require_document(source)
    with source.opened() as file:
        return _Parser(file, source.name).document(whole=True)


def parse_json(text: str, name: str) -> Entry:
    return _object(_Parser(io.StringIO(text), name).document(whole=True), name)


def _object(document: Any, name: str) -> Entry:
    if not isinstance(document, Mapping):
        raise PerfkbError("this JSON is not an object")
    return Entry(document, name)


class _PackedObject(UserDict[str, Any]):
    def __setitem__(self, key: str, value: Any) -> None:
        self.data[key] = pickle.dumps(value)

    def __getitem__(self, key: str) -> Any:
        return pickle.loads(self.data[key])


class _Parser:
    """Walks through the large objects and lists, and leaves all others to the standard library."""

    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._text = ""
        self._at = self._last_length = 0
        self._line = self._column = 1
        """Where the text in memory starts in the file."""
        self._has_all = False

    def document(self, whole: bool = False) -> Any:
        try:
            document = self._whole_value() if whole else self._value()
        except RecursionError:
            raise PerfkbError("this JSON is nested too deeply") from None
        if self._next_character():
            raise self._invalid("Extra data", self._at)
        return document

    def _value(self) -> Any:
        start = self._next_character()
        if start not in ("{", "["):
            return self._whole_value()
        value = self._decoded()
        if value is _CUT_SHORT:
            return self._large_object() if start == "{" else self._large_list()
        return value

    def _large_object(self) -> _PackedObject:
        members = _PackedObject()
        for _ in self._members("}"):
            if self._next_character() != '"':
                raise self._invalid("Expecting property name enclosed in double quotes", self._at)
            key = self._whole_value()
            self._skip(":")
            members[key] = self._value()
        return members

    def _large_list(self) -> Spool[Any]:
        items = Spool[Any]()
        for _ in self._members("]"):
            item = self._whole_value()
            items.append(item, runs=1 + self._last_length // _CHARACTERS_A_RUN)
        return items

    def _members(self, closing: str) -> Iterator[None]:
        """Pass over the brackets and commas, and stop before each member."""
        self._at += 1
        if self._next_character() != closing:
            yield
        while self._next_character() != closing:
            self._skip(",")
            yield
        self._at += 1

    def _skip(self, delimiter: str) -> None:
        if self._next_character() != delimiter:
            raise self._invalid(f"Expecting '{delimiter}' delimiter", self._at)
        self._at += 1

    def _whole_value(self) -> Any:
        self._next_character()
        while (value := self._decoded()) is _CUT_SHORT:
            self._read(_GROWTH * (len(self._text) - self._at))
            if self._text.count(",") + self._text.count("[") > MAX_VALUES:
                raise PerfkbError(
                    f"this JSON is too large to hold: the limit is {MAX_VALUES:,} values"
                )
        return value

    def _decoded(self) -> Any:
        """Return the next value, or `_CUT_SHORT` if it goes on beyond the text in memory."""
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            is_at_end = error.pos + _LONGEST_TOKEN >= len(self._text)
            if not self._has_all and (is_at_end or error.msg.startswith("Unterminated")):
                return _CUT_SHORT
            raise self._invalid(error.msg, error.pos) from None
        if not self._has_all and end + _LONGEST_TOKEN >= len(self._text):
            return _CUT_SHORT  # a number may have further digits
        if _SURROGATE.search(self._text, self._at, end):
            _refuse_half_characters(value)
        self._last_length, self._at = end - self._at, end
        return value

    def _next_character(self) -> str:
        """Move past white space, and return what follows. That is empty at the end of the file."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._has_all or len(self._text) - self._at > _BLOCK // 2:
                return self._text[self._at : self._at + 1]
            self._read(_BLOCK)

    def _read(self, size: int) -> None:
        """Drop the text that has been parsed, and read so many further characters."""
        self._line, self._column = self._position(self._at)
        further = self._file.read(size)
        self._text, self._at = self._text[self._at :] + further, 0
        self._has_all = len(further) < size

    def _position(self, at: int) -> tuple[int, int]:
        lines = self._text.count("\n", 0, at)
        column = at - self._text.rfind("\n", 0, at) if lines else self._column + at
        return self._line + lines, column

    def _invalid(self, cause: str, at: int) -> PerfkbError:
        line, column = self._position(at)
        is_unfinished = self._has_all and not self._text[at:].strip()
        return PerfkbError(
            f"this is not valid JSON: {cause}",
            place=f"{self._name}, line {line}, column {column}",
            hint="A tool that was stopped leaves its file unfinished." if is_unfinished else "",
        )


def _refuse_half_characters(value: Any) -> None:
    try:
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        message = "this JSON has half of a character: an escape \\ud... without its pair"
        raise PerfkbError(message) from None
