"""What each tool's lines say about a run. The texts follow the tools' sources."""

import gzip
import io
import itertools
import shutil
import subprocess
from pathlib import Path

import pytest

from perfkb import PerfkbError
from perfkb.errors import Unclear
from perfkb.readers.doubts import Doubt
from perfkb.readers.logs import log_text
from perfkb.readers.logs.endings import Endings, Run
from perfkb.readers.logs.log_files import LogFile
from perfkb.readers.logs.scanning import Sought, read_logs
from perfkb.readers.logs.time_limits import Cutoffs, clock_of, cutoff_of

SAT, UNSAT = "c hello\ns SATISFIABLE\nv 1 -2\nv 3 0\n", "c hello\ns UNSATISFIABLE\n"
CANCELLED = "slurmstepd-n1: error: *** JOB 9 ON n1 CANCELLED AT 2026-03-01T10:00:00{} ***\n"


def runsolver(ending="Child status: 10", before="", cpu=4.25):
    return f"""runsolver version 3.4.1 (svn: 4412)
Enforcing CPUTime limit (soft limit, will send SIGTERM then SIGKILL): 60 seconds
Enforcing CPUTime limit (hard limit, will send SIGXCPU): 90 seconds
Enforcing wall clock limit (soft limit, will send SIGTERM then SIGKILL): 120 seconds
Enforcing VSIZE limit (soft limit, will send SIGTERM then SIGKILL): 1048576 KiB
{before}
{ending}
Real time (s): 4.5
CPU time (s): {cpu}
CPU user time (s): 4
Max. memory (cumulated for all children) (KiB): 2048
#   total CPU time (s): 99
"""


def gnu_time(first_line="", clock="1:02.50"):
    return (
        f"{first_line}\n60.00user 1.25system {clock}elapsed 98%CPU (0avgtext+0avgdata "
        "3000maxresident)k\n0inputs+0outputs (0major+90minor)pagefaults 0swaps\n"
    )


def log_of(text):
    return read_logs(LogFile("log", lambda: io.BytesIO(text.encode()), 0), Sought({}))[0]


def test_how_runs_end(import_logs, stored, runlim):
    ok, variables = runlim(1), "WCTIME=2\nCPUTIME=1.5\nTIMEOUT={}\nMEMOUT={}\n"
    stop = "{}: sending SIGTERM then SIGKILL".format
    cases = {
        ("solved", "sat"): [
            SAT + ok,
            (SAT + ok).replace("\n", "\r\n"),
            "\x1b[1ms SATISFIABLE\x1b[0m\n" + ok,
            "s cnf 1 20 91\nV 1 0\n" + ok,
            "s SATISFIABLE\nv 1 2[runlim] sample:\t\t1.0 time\n3 0\n" + ok,
            SAT + runlim(1, code=10),
            "0.00/0.01\ts SATISFIABLE\n0.00/0.01\tv 1 0\n" + runsolver(),
            SAT + variables.format("false", "false"),
            SAT + gnu_time("Command exited with non-zero status 10", "0:01.00"),
            SAT + "real\t0m1,500s\nuser\t0m1,250s\nsys\t0m0,001s\n",
        ],
        ("solved", "unsat"): [
            UNSAT + "s VERIFIED\n" + ok,
            "s cnf 0 20 91\n" + ok,
            "restarts : 1\n\nUNSATISFIABLE\n" + ok,
            "".join(f"0: {line}\n" for line in (UNSAT + ok).splitlines()),
            UNSAT + ok + "srun: error: n1: task 0: Exited with exit code 20\n",
        ],
        ("unverified", "unsat"): [UNSAT + "s NOT VERIFIED\n" + ok],
        ("timeout", None): [
            SAT + runlim(60.1, "out of time"),
            SAT + ok + CANCELLED.format(" DUE TO TIME LIMIT"),
            CANCELLED.format(" DUE TO TIME LIMIT"),
            SAT + runsolver(before=stop("Maximum CPU time exceeded")),
            SAT + runsolver(before=stop("Maximum wall clock time exceeded")),
            SAT + variables.format("true", "false"),
            gnu_time("Command exited with non-zero status 124"),
            gnu_time("Command terminated by signal 9"),
        ],
        ("memout", None): [
            SAT + runlim(3, "out of memory"),
            SAT + runsolver(before=stop("Maximum VSize exceeded")),
            SAT + variables.format("false", "true"),
            SAT + ok + "slurmstepd: error: Detected 1 oom_kill event in StepId=7.batch.\n",
            runlim(3, "signal(9)") + "slurmstepd: error: Detected 2 oom-kill event(s) in step 7\n",
            "error: StepId=7.0 exceeded memory limit (9 > 8), being killed\n"
            + CANCELLED.format(""),
        ],
        ("crash", None): [
            SAT + runlim(1, "segmentation fault"),
            SAT + runlim(1, code=1),
            SAT + runlim(1, code=20),
            SAT + runsolver("Child ended because it received signal 6 (SIGABRT)"),
            SAT + "job.sh: line 4:  977 Segmentation fault ./a\nreal 1.00\nuser 1.00\nsys 0.00\n",
        ],
        ("unknown", None): [
            "",
            SAT,
            "c gave up\n" + ok,
            "c s SATISFIABLE\n" + ok,
            "s UNKNOWN\n" + ok,
            "s cnf -1 20 91\n" + ok,
            "INDETERMINATE\n" + ok,
            SAT + UNSAT + ok,
            SAT + ok + ok,
            ok + "s SATISFIABLE\nv 1 -2\n",
            SAT + ok + CANCELLED.format(""),
            SAT + ok + CANCELLED.format(" DUE TO PREEMPTION"),
            SAT + runsolver("Child status: 0", "Received SIGTERM or SIGINT, killing child"),
        ],
    }
    logs = {
        f"{status}-{answer}-{number}": (text, (status, answer))
        for (status, answer), texts in cases.items()
        for number, text in enumerate(texts)
    }
    import_logs({f"a/{name}.log": text for name, (text, _) in logs.items()})
    assert stored("status, answer") == {f"a {name}": right for name, (_, right) in logs.items()}


@pytest.mark.parametrize("watcher", ["runlim", "runsolver", "time"])
def test_a_log_that_is_cut_anywhere_is_not_solved(watcher, runlim):
    report = {
        "runlim": runlim(12.5),
        "runsolver": runsolver().partition("CPU user")[0],
        "time": gnu_time("Command exited with non-zero status 10"),
    }[watcher]
    whole = SAT + report
    runs = [Run("a", "x", log_of(whole[:size])) for size in range(len(whole) + 1)]
    statuses = [ending.status for ending in Endings(runs, [], {}).all()]
    assert statuses == ["unknown"] * len(whole) + ["solved"]


def test_figures_and_limits(kb, import_logs, stored, runlim):
    notes = import_logs({"a/x.wat": runsolver(), "a/x.out": SAT, "b/x.log": SAT + runlim(2)})
    assert stored("time, cpu, wall, memory") == {
        "a x": (4.25, 4.25, 4.5, 2 * 2**20),
        "b x": (2, 2, 2, 12 * 2**20),
    }
    assert "60 s of CPU time; 120 s of wall time; 1024, 8000 MiB" in notes

    assert kb.list().rows[0]["cutoff"] == 60


def test_the_clock_is_that_of_the_limit(runlim):
    texts = [runlim(1), runlim(70, limit=80, real_limit=10), gnu_time(clock="1:00:01")]
    logs = [log_of(text) for text in texts]
    assert [clock_of([log]) for log in logs] == ["cpu", "wall", "wall"]
    assert cutoff_of(logs[1:], "wall", Cutoffs(None, None)) == 10
    assert (logs[2].figures.wall, logs[2].figures.cpu) == (3601, 61.25)


def test_runs_are_never_judged_at_more_than_their_limit(kb, import_logs, runlim):
    with pytest.raises(Unclear, match=r"different time limits: 30 s .*b/x.log.*60 s") as raised:
        import_logs({"a/x.log": runlim(40), "b/x.log": runlim(20, limit=30)})
    with pytest.raises(PerfkbError, match=r"b/x.log: the limit was 30 s, but the cutoff is 60 s"):
        import_logs({}, cutoff=60)
    import_logs({}, **raised.value.offers[0].options)
    assert {row["algorithm"]: row["score"] for row in kb.query("rank").rows} == {"a": 60, "b": 20}
    with pytest.raises(PerfkbError, match="the limit was 10 s"):
        import_logs({"c/x.log": runlim(1, limit=10)})


def test_maxsat(import_logs, stored, runlim):
    logs = {
        "a/x.log": "o 9\no 7\ns OPTIMUM FOUND\nv 0110\n" + runlim(1, code=30),
        "b/x.log": "o 8\ns SATISFIABLE\nv 0111\n" + runlim(2, code=10),
        "c/x.log": "o 12\no 11\n" + runlim(60, "out of time"),
        "d/x.log": "o 6\ns OPTIMUM FOUND\n" + runlim(1),
    }
    import_logs(logs)
    assert list(stored("status, cost").values()) == [
        ("solved", 7),
        ("unknown", 8),
        ("timeout", 11),
        ("solved", 6),
    ]
    [anytime] = Endings(
        [Run("b", "x", log_of(logs["b/x.log"]))], [], {"SATISFIABLE": "solved"}
    ).all()
    assert (anytime.status, anytime.answer) == ("solved", "sat")


def test_only_optimised_instances_need_a_proof(import_logs, stored, runlim):
    logs = {"a/decide.log": SAT, "a/optimise.log": "o 8\n" + SAT, "b/optimise.log": SAT}
    import_logs({path: text + runlim(1) for path, text in logs.items()})
    import_logs({"a/later.log": SAT + runlim(1)})
    solved = [run for run, status in stored("status").items() if status == "solved"]
    assert sorted(solved) == ["a decide", "a later"]


@pytest.mark.parametrize(("status", "code"), [(0, 0), (11, -11), (139, -11), (2560, 10)])
def test_runsolvers_variables_have_a_wait_status_and_the_memory(status, code):
    flags = "TIMEOUT=false\nMEMOUT=false\n"
    log = log_of(f"WCTIME=1.5\nCPUTIME=1.4\nMAXRSS=1480\n{flags}EXITSTATUS={status}\n")
    assert (log.figures.exit, log.figures.memory) == (code, 1480 * 1024)


@pytest.mark.parametrize(
    ("real", "cpu", "samples", "wall"),
    [
        (1.38, 0, 5, 0.5),  # asleep
        (1.38, 0.54, 5, 0.54),  # on one core
        (1.38, 2, 5, 0.6),  # on four
        (90.8, 90.1, 700, 90.1),  # with samples lost
    ],
)
def test_the_second_that_runlim_1_10_adds_is_taken_out(runlim, real, cpu, samples, wall):
    text = runlim(cpu).replace(f"{cpu + 0.5:.2f} seconds", f"{real} seconds")
    text += f"[runlim] samples:\t\t{samples}\n"
    assert log_of(text).figures.wall == wall
    assert log_of(text.replace("\t1.10", "\t2.0.0")).figures.wall == real


def test_metrics_alone(import_logs, stored):
    metrics = [r"time (ms)=took (\S+) ms", r"nodes=nodes: (\S+)"]
    logs = {
        "a/x.log": "nodes: 5\nnodes: 1,200\ntook 1500 ms\n",
        "a/y.log": "nodes: 70\n",
        "a/z.log": "took 10 ms\nnodes: 1",
        "b/x.log": "took 20 ms",
        "b/y.log": "took 30 ms",
    }
    import_logs(logs, metrics=metrics)
    assert stored("status, time, nodes") == {
        "a x": ("solved", 1.5, 1200),
        "a y": ("unknown", None, None),
        "a z": ("unknown", None, None),
        "b x": ("solved", 0.02, None),
        "b y": ("solved", 0.03, None),
    }


def test_unknown_words_and_codes_are_asked_about(import_logs, stored, runlim):
    logs = {"a/x.log": "end: ok\n", "a/y.log": "end: stuck\n", "a/z.log": ""}
    logs = {path: text + runlim(1) for path, text in logs.items()}
    with pytest.raises(Unclear, match=r"y.log: .* 'stuck' \(1 run\)") as raised:
        import_logs(logs, metrics=[r"status=end: (\w+)"])
    import_logs({}, metrics=[r"status=end: (\w+)"], **raised.value.offers[0].options)
    assert stored("status") == {"a x": "solved", "a y": "unknown", "a z": "unknown"}

    quiet = [Run("a", "x", log_of(runlim(1, code=code))) for code in (20, 0)]
    with pytest.raises(Doubt, match="exit code '20'") as doubted:
        Endings(quiet, [], {}).all()
    endings = Endings(quiet, [], doubted.value.choices[0].options["statuses"]).all()
    assert [(each.status, each.answer) for each in endings] == [
        ("solved", "unsat"),
        ("unknown", None),
    ]


def test_blocks_and_long_lines_change_nothing(monkeypatch, runlim):
    model = "v " + " ".join(map(str, range(1, 3000))) + " 0\n"
    text = "c a comment\n" * 40 + "s SATISFIABLE\n" + model + "c more\n" * 40
    text += runlim(2) + gnu_time("Command exited with non-zero status 10") + runsolver()
    whole = log_of(text)
    for size in range(200, 260):
        monkeypatch.setattr(log_text, "_BLOCK", size)
        monkeypatch.setattr(log_text, "_LONG_LINE", size)
        assert log_of(text) == whole
    assert (
        max(map(len, log_text.blocks_of(io.BytesIO(text.encode()), "log", None))) < len(model) / 4
    )


def test_only_true_comments_are_passed_over(runlim):
    stopped = log_of(
        "c one\nc two" + CANCELLED.format(" DUE TO TIME LIMIT") + " and a half\nc three\n"
    )
    assert stopped.figures.failure.status == "timeout"
    assert log_of("c one\nc UNKNOWN\nc two\nc three\n").solver.word == "UNKNOWN"
    assert log_of("".join(f"c {line}\n" for line in runlim(2).splitlines())).figures.cpu == 2
    dives = "".join(f"c {at}.0s| 1 | 0.0 | {9 - at} | Inf\n" for at in (1, 2, 3))
    assert log_of("SCIP version 4\n" + dives).mip.incumbents == [[1, 8], [2, 7], [3, 6]]


def test_a_compressed_log_that_ends_early_is_cut_off(import_logs, stored, runlim):
    packed = gzip.compress((SAT + runlim(1)).encode())
    Path("logs/a").mkdir(parents=True)
    Path("logs/a/x.log.gz").write_bytes(packed)
    Path("logs/a/y.log.gz").write_bytes(packed[:-4])
    import_logs({})
    assert stored("status") == {"a x": "solved", "a y": "unknown"}


def test_fresh_output(import_logs, stored, write):
    for program in ("runlim", "cadical", "minisat", "/usr/bin/time", "timeout"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    formulas = {"yes": "p cnf 2 1\n1 -2 0\n", "no": "p cnf 1 2\n1 0\n-1 0\n", "bad": "p cnf x\n"}
    watchers = {
        "runlim": "runlim --time-limit=5",
        "verbose": "/usr/bin/time -v timeout 5",
        "default": "/usr/bin/time",
        "portable": "/usr/bin/time -p",
    }
    expected, processes = {}, []
    for watcher, solver, name in itertools.product(watchers, ("cadical", "minisat"), formulas):
        formula = write(formulas[name], f"{watcher}-{solver}-{name}.cnf")
        with write("", f"logs/{watcher}-{solver}/{name}.log").open("w") as log:
            words = [*watchers[watcher].split(), solver, formula]
            processes.append(subprocess.Popen(words, stdout=log, stderr=log))
        failure = "crash" if watcher in ("verbose", "default") else "unknown"
        ending = {"yes": ("solved", "sat"), "no": ("solved", "unsat"), "bad": (failure, None)}
        expected[f"{watcher}-{solver} {name}"] = ending[name]
    for process in processes:
        process.wait()
    assert "5 s of CPU time; 5 s of wall time" in import_logs({})
    assert stored("status, answer") == expected
