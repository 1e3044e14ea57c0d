"""A file with only some columns adds to the stored runs, and leaves alone what it is silent on."""

import pytest

from perfkb import PerfkbError
from perfkb.store import database
from perfkb.store.batch import Batch
from perfkb.store.loading import Loader
from perfkb.store.merging import Merging
from perfkb.store.records import Field, Origin

FULL = "algorithm,instance,result,time,memory\na,i,SAT,1,100\na,j,TIMEOUT,10,200\n"
REPEATED = "algorithm,instance,seed,status,time\na,i,42,solved,1\na,i,43,timeout,10\n"


def runs(kb, columns="instance, status, answer, time, memory"):
    return [tuple(row.values()) for row in kb.sql(f"select {columns} from runs order by all").rows]


def without_statuses(kb, measure, *rows, replace=True):
    """Loads rows of instance, status and value, from a file that has no statuses of its own."""

    def change(store):
        values = ", ".join(
            f"('{row[0]}', {n}, '{row[1]}', {row[2] or 'null'}::double)"
            for n, row in enumerate(rows)
        )
        select = f"""select 'a' as algorithm, null as answer, *
            from (values {values}) t(instance, repetition, status, v0)"""
        loader = Loader(store, "d", Merging(replace=replace))
        fields = [Field(measure, "number", "measure")]
        loader.add(
            Batch("made", select, fields, origins=[Origin("made.csv", "")], states_status=False)
        )
        loader.finish()
        return " ".join(loader.notes)

    return database.write(kb.path, change)


def test_replacing_one_measure(load):
    load(FULL, cutoff=10)
    memory = "algorithm,instance,memory\na,i,111\na,j,222\n"
    with pytest.raises(PerfkbError, match="has memory 100 there, and 111 here"):
        load(memory)
    assert runs(load(memory, replace=True)) == [
        ("i", "solved", "sat", 1, 111),
        ("j", "timeout", None, 10, 222),
    ]


def test_a_further_measure_needs_no_flag_and_the_first_file_still_fits(load):
    load(FULL, cutoff=10)
    load("algorithm,instance,energy\na,j,7\na,i,5\n")
    for replace in (False, True):
        assert runs(load(FULL, replace=replace), "status, time, energy") == [
            ("solved", 1, 5),
            ("timeout", 10, 7),
        ]


def test_a_further_measure_in_the_same_import(kb, write):
    kb.import_(write(FULL), write("algorithm,instance,energy\na,j,7\n"), name="d", cutoff=10)
    assert runs(kb, "status, time, energy") == [("solved", 1, None), ("timeout", 10, 7)]


@pytest.mark.parametrize("flags", [{}, {"replace": True}, {"as_repetitions": True}])
@pytest.mark.parametrize("measure", ["memory", "energy"])
def test_a_run_without_a_time_is_never_added(load, flags, measure):
    kb = load(FULL, cutoff=10)
    with pytest.raises(PerfkbError, match="only add to stored runs, and that of 'b' on 'i' is new"):
        load(f"algorithm,instance,{measure}\nb,i,5\n", **flags)
    assert len(runs(kb)) == 2


def test_times_without_statuses_solve_no_timeout(load):
    kb = load(FULL, cutoff=10)
    assert "states no status: 1 run" in without_statuses(
        kb, "time", ("i", "solved", 2), ("j", "solved", 9)
    )
    assert runs(kb) == [("i", "solved", "sat", 2, 100), ("j", "timeout", None, 9, 200)]


def test_a_penalty_among_such_times_is_a_failure(load):
    kb = load(FULL, cutoff=10)
    without_statuses(kb, "time", ("i", "timeout", None))
    assert runs(kb)[0] == ("i", "timeout", None, None, 100)


def test_stated_statuses_replace_and_keep_the_answers_that_still_hold(load):
    load(FULL, cutoff=10)
    kb = load("algorithm,instance,status\na,i,unverified\na,j,solved\n", replace=True)
    assert runs(kb) == [("i", "unverified", "sat", 1, 100), ("j", "solved", None, 10, 200)]


def test_unnumbered_values_meet_the_stored_repetitions_in_order(load):
    load(REPEATED, cutoff=10)
    kb = load("algorithm,instance,memory\na,i,5\na,i,6\n")
    without_statuses(kb, "time", ("i", "solved", 2), ("i", "solved", 9), ("i", "solved", 3))
    expected = [(42, "solved", 2, 5), (43, "timeout", 9, 6), (44, "solved", 3, None)]
    assert runs(kb, "repetition, status, time, memory") == expected


def test_too_few_rows_remove_no_repetition_that_they_say_nothing_of(load):
    kb = load(REPEATED, cutoff=10)
    with pytest.raises(PerfkbError, match="more repetitions in the dataset"):
        load("algorithm,instance,memory\na,i,5\n", replace=True)
    with pytest.raises(PerfkbError, match="would remove a failed repetition"):
        without_statuses(kb, "time", ("i", "solved", 2))
    assert runs(kb, "status, time") == [("solved", 1), ("timeout", 10)]
