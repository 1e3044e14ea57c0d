"""A large file gives the same result whether or not it is staged the quick way."""

import random

import pytest

from perfkb.errors import PerfkbError
from perfkb.readers.source import Source
from perfkb.readers.tables.cells import regular_files

HEADER = "solver,instance,status,time,cost"
LATE = 5500
"""A row that is neither among the first, nor in the sample that decides how the file is staged."""


def lines(header=HEADER):
    draw = random.Random(1)
    rows = [
        f"s{solver},p{instance},{draw.choice(['solved', 'solved', 'timeout'])},"
        f"{draw.randrange(1, 400_000) / 100:.2f},{draw.randrange(10**6, 10**7)}"
        for solver in range(6)
        for instance in range(1000)
    ]
    return [header, *rows]


def with_cell(column, cell, row=LATE):
    changed = lines()
    cells = changed[row].split(",")
    cells[2], cells[column] = "solved", cell
    changed[row] = ",".join(cells)
    return changed


def with_row(row):
    changed = lines()
    changed.insert(LATE, row)
    return changed


QUICK = {
    "clean": lines(),
    "an empty line": with_row(""),
    "an empty cost": with_cell(4, ""),
    "an empty time": with_cell(3, ""),
    "an empty name": with_cell(1, ""),
    "a rare status": with_cell(2, "memout"),
    "an exponent": with_cell(3, "1e-05"),
    "a padded name": with_cell(0, " s5 "),
    "a quoted name": with_cell(1, '"p,x"'),
    "a quoted number": with_cell(3, '"2.50"'),
    "a total": [*lines(), "s5,total,solved,1.5,7"],
    "a quote in a name": [line.replace("s3", "s'3") for line in lines()],
}
SLOW = {
    "an unknown status": with_cell(2, "odd"),
    "a rare solver": with_cell(0, "it's new"),
    "a word for a time": with_cell(3, "timeout"),
    "an early word": with_cell(3, "timeout", row=3),
    "a negative time": with_cell(3, "-1"),
    "an infinite time": with_cell(3, "inf"),
    "no number": with_cell(4, "nan"),
    "a mark for infinity": with_cell(4, "2147483647"),
    "digits in groups": with_cell(3, "1_000"),
    "a unit": with_cell(3, "20 ms"),
    "a short row": with_row("s9,p1,solved"),
    "a short last row": [*lines(), "s9,p1,solved,2.5"],
    "a long row": with_row("s9,p1,solved,2.5,3,4"),
    "a comment": with_row("# s9,p1,solved,2.5,3"),
    "an empty row": with_row(",,,,"),
    "the header again": with_row(HEADER),
    "a stray quote": with_cell(1, '"p'),
}


@pytest.fixture(autouse=True)
def few_slices(monkeypatch):
    monkeypatch.setattr(regular_files, "_SLICES", 12)


@pytest.fixture
def both_ways(read, monkeypatch):
    """Returns what each way of staging gives: the runs and notes, or the refusal."""

    def outcome(content, min_bytes, options):
        monkeypatch.setattr(regular_files, "MIN_BYTES", min_bytes)
        try:
            return read("\n".join(content), **options)
        except PerfkbError as error:
            return str(error)

    def both_ways(content, **options):
        return outcome(content, 0, options), outcome(content, float("inf"), options)

    return both_ways


@pytest.mark.parametrize("case", [*QUICK, *SLOW])
def test_both_ways_agree(both_ways, case):
    quick, usual = both_ways((QUICK | SLOW)[case])
    assert quick == usual


@pytest.mark.parametrize("case", QUICK)
def test_measures_are_staged_as_numbers(workspace, write, monkeypatch, case):
    monkeypatch.setattr(regular_files, "MIN_BYTES", 0)
    table = Source(write("\n".join(QUICK[case])), workspace).table
    assert table.numbers.columns == {3, 4}


def test_an_odd_last_row_is_seen_before_the_file_is_staged(workspace, write, monkeypatch):
    attempts = []
    monkeypatch.setattr(regular_files, "MIN_BYTES", 0)
    monkeypatch.setattr(workspace, "stage_compressed", lambda *given: attempts.append(given))
    table = Source(write("\n".join([*lines(), "# done"])), workspace).table
    assert (table.size, attempts) == (6000, [])


def test_the_times_of_a_wide_table_stay_text(workspace, write, monkeypatch):
    monkeypatch.setattr(regular_files, "MIN_BYTES", 0)
    wide = lines("set,instance,oldStatus,oldTime,newTime")
    assert Source(write("\n".join(wide)), workspace).table.numbers is None


def test_numbers_that_turn_out_to_be_names_keep_their_spelling(both_ways):
    quick, usual = both_ways(lines(), columns={"time": "instance", "cost": "measure"})
    assert quick == usual
    assert any(instance.endswith(".50") for _, instance, *_ in quick.runs)


def test_points_that_set_off_thousands(both_ways):
    rows = [f"s{n % 3};p{n // 3};{n % 900 + 1}.{n % 10}00" for n in range(6000)]
    quick, usual = both_ways(["solver;instance;cost", *rows], decimal="comma")
    assert quick == usual
    assert ("s0", "p0", "solved", 1000) in quick.runs


def test_a_large_file_of_attributes_is_read_inside_the_transaction(load, write, monkeypatch):
    kb = load("\n".join(lines()), cutoff=5000)
    monkeypatch.setattr(regular_files, "MIN_BYTES", 0)
    rows = [f"p{n},family{n % 3},{n}.25" for n in range(1000)]
    kb.import_(name="d", attributes=[write("\n".join(["instance,family,best cost", *rows]))])
    assert kb.sql('select sum("best cost") as s from instances').rows == [{"s": 499_750}]
