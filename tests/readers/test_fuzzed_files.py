"""A damaged file is imported, or refused in perfkb's own words. PERFKB_FUZZ=500 tries more."""

import gzip
import os
import random
import re
import shutil
from pathlib import Path

import pytest

from perfkb import PerfkbError
from perfkb.readers.recognition import READERS
from perfkb.readers.tables.plan import LAYOUTS
from perfkb.store.workspace import DatabaseError

SAMPLES = Path(__file__).parent / "samples"
ROUNDS = int(os.environ.get("PERFKB_FUZZ", 8))
STORED_ONE_IN = 4
"""Storing costs several times as much as reading."""
TOKEN = re.compile(rb'"[^"\n]*"|[\w.+-]+')
NUMBERS = [b"0", b"-1", b"1e999", b"1e-999", b"NaN", b"9" * 400, b"1,5"]
VALUES = [*NUMBERS, b"null", b"true", b"[]", b"{}", b"[[1]]"]
STRINGS = [b'""', b'" "', b'"\\ud800"', b'"\\u0000"', b'"time"', b'"status"']
WORDS = [b"time", b"name", b"instance", b"timeout"]
MARKS = [b"'", b'"', b"\xff", b"\0", b"\n", b",", b";", b"\t", b"&x;", b"<a/>", b"?", b"%s{0}"]
ODD = [b"", *VALUES, *STRINGS, *WORDS, *MARKS, "\N{SUPERSCRIPT TWO}".encode()]


def mutated(data, chance):
    """Most changes keep the syntax whole, so that they reach the reader behind the parser."""
    tokens, lines = list(TOKEN.finditer(data)), data.splitlines(keepends=True)
    if not tokens:
        return data
    token = chance.choice(tokens)
    at = chance.randrange(len(data))
    line = chance.randrange(len(lines))
    before, after = data[: token.start()], data[token.end() :]
    changes = [
        *[before + chance.choice(ODD) + after] * 5,
        *[before + chance.choice(tokens)[0] + after] * 3,
        before + b'"' + chance.choice(ODD) + b'"' + after,
        data.replace(token[0], chance.choice([*ODD, chance.choice(tokens)[0]])),
        data[:at] + chance.choice(ODD) + data[at + chance.randrange(3) :],
        b"".join(lines[:line] + lines[line + 1 :]),
        b"".join(lines[: line + 1] + lines[line:]),
        chance.choice([data[:at], gzip.compress(data, mtime=0)[:at]]),
    ]
    return chance.choice(changes)


@pytest.mark.parametrize("reader", [*READERS, *LAYOUTS])
def test_the_only_outcomes_are_an_import_and_a_refusal(kb, read, reader, tmp_path):
    folder = tmp_path / "sample"
    for seed in range(ROUNDS):
        chance = random.Random(f"{reader} {seed}")
        shutil.copytree(SAMPLES / reader, folder, dirs_exist_ok=True)
        file = chance.choice(sorted(filter(Path.is_file, folder.rglob("*"))))
        for _ in range(chance.choice([1, 1, 2, 3])):
            file.write_bytes(mutated(file.read_bytes(), chance))
        stated = chance.choice([reader, None])
        try:
            if seed % STORED_ONE_IN:
                read(folder, stated)
            else:
                files = sorted(folder.iterdir())
                cutoff = chance.choice([10, 10, None])
                answer = kb.import_(*files, name="d", reader=stated, cutoff=cutoff, dry_run=True)
                assert answer.context["runs"] > 0
        except PerfkbError as error:
            assert not isinstance(error, DatabaseError), (seed, file.read_bytes())
            assert error.place, "the message names no file"
