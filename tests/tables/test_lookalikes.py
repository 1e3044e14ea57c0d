"""Columns that look like the algorithms, the instances or the time, and are something else."""

import pytest

from perfkb import Unclear


def test_the_clock_of_a_simulation_is_not_the_time_of_its_runs(read):
    rows = [
        f"{solver},p{step},{step * 1.6999582e-5:.7e},{took + step}\n"
        for solver, took in (("ash", 2.25), ("elm", 30.5))
        for step in (1, 2, 3)
    ]
    runs = read("solver,instance,Time,ElapsedTime\n" + "".join(rows), cutoff=None).runs
    assert [run[3] for run in runs] == [3.25, 4.25, 5.25, 31.5, 32.5, 33.5]


def test_files_that_start_like_an_algorithm_are_instances(read):
    rows = [f"exact_{n:03}.gr,{900 + n * 37 % 101},{n * 1.37:.2f}\n" for n in range(1, 21)]
    runs = read("Name,Solution Size,Time (s)\n" + "".join(rows), cutoff=None).runs
    assert [run[1] for run in runs] == [f"exact_{n:03}.gr" for n in range(1, 21)]


def test_instances_are_called_after_their_files_and_not_their_sizes(read):
    rows = [f"g{n}.gr,{n * 53},{n * 1.37:.2f},{n * 1.61:.2f}\n" for n in range(1, 9)]
    runs = read("Name,Edges,scip_time,highs_time\n" + "".join(rows)).runs
    assert {run[1] for run in runs} == {f"g{n}.gr" for n in range(1, 9)}


def test_a_layout_that_leaves_nearly_all_cells_empty_is_asked_about(kb, write):
    names = [f"{a}{b}_resnet" for a in "abcdefghij" for b in "klmnopqrst"]
    rows = [f"{name},{96 + 16 * (n % 25)},{1.37 * n + 1:.2f}\n" for n, name in enumerate(names)]
    rows += [f"{name},640,{2.31 * n + 9:.2f}\n" for n, name in enumerate(names[:20])]
    path = write("model,img_size,step_time\n" + "".join(rows))
    with pytest.raises(Unclear):
        kb.import_(path, name="d")
    stated = kb.import_(path, name="d", columns={"model": "algorithm", "img_size": "instance"})
    assert stated.context["instances"] == 26


def test_a_unit_in_the_middle_of_a_header_converts_its_times(read):
    header = "instance,Time Taken (ms),Time Taken (ms)_scip,Time Taken (ms)_highs\n"
    runs = read(header + "i,1500,2500,3500\nj,1250,2250,3250\n").runs
    assert sorted(run[3] for run in runs) == [1.25, 1.5, 2.25, 2.5, 3.25, 3.5]


def test_an_infinite_objective_leaves_the_others_numbers(kb, write, stored):
    ends = {"i": "ok,11,1.5", "j": "timeout,inf,10", "k": "ok,22,2.5"}
    rows = [f"{solver},{name},{end}\n" for solver in "ab" for name, end in ends.items()]
    kb.import_(
        write("solver,instance,status,objective,time\n" + "".join(rows)), name="d", cutoff=10
    )
    assert stored("instance, objective")[::2] == [("i", 11), ("j", None), ("k", 22)]


@pytest.mark.parametrize(("header", "quiet"), [("said", ""), ("stderr", "fine")])
def test_what_a_program_printed_names_nothing(read, header, quiet):
    rows = f"a,i,solved,1,{quiet}\nb,i,crash,2,cannot open it\nc,i,solved,3,{quiet}\n"
    runs = read(f"algorithm,instance,status,time,{header}\n{rows}").runs
    assert [run[:3] for run in runs] == [
        ("a", "i", "solved"),
        ("b", "i", "crash"),
        ("c", "i", "solved"),
    ]


def test_the_faster_runs_are_offered_as_the_solved_ones_though_they_are_fewer(kb, write):
    rows = [
        f"{solver},p{n},{1.5 + n if n < limit else 600.25},{n < limit}\n"
        for solver, limit in (("ash", 2), ("elm", 3))
        for n in range(8)
    ]
    with pytest.raises(Unclear) as unclear:
        kb.import_(write("solver,instance,time,closed\n" + "".join(rows)), name="d")
    assert unclear.value.offers[0].options["columns"] == {"closed": "solved"}


def test_a_large_sweep_on_few_workloads_is_not_sparse_as_its_sample_is(kb, write):
    header = ",".join(f"o{bit}" for bit in range(12)) + ",workload,time\n"
    rows = [
        ",".join(f"{setting:012b}") + f",w{workload},{5 + setting % 7 + workload / 8}\n"
        for setting in range(4096)
        for workload in range(20)
    ]
    counts = kb.import_(write(header + "".join(rows)), name="d").context
    assert (counts["algorithms"], counts["instances"]) == (4096, 20)
