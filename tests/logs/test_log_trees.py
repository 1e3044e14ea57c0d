"""Patterns, archives, plans, and a folder that grows."""

import logging
import shutil
from pathlib import Path

import pytest

from perfkb import PerfkbError
from perfkb.errors import Unclear
from perfkb.readers.logs import scanning
from perfkb.readers.logs.path_patterns import PathPattern

SAT = "s SATISFIABLE\n"


@pytest.mark.parametrize(
    ("pattern", "path", "values"),
    [
        ("l/{algorithm}/{instance}.*", "l/a-1.0/f.1.cnf.log.xz", ["a-1.0", "f.1.cnf"]),
        ("l/{instance}/{algorithm}.*", "l/f/kissat-4.0.err", ["f", "kissat-4.0"]),
        ("{algorithm}_{instance}_{seed}.out", "a_php_10_3.out", ["a", "php_10", "3"]),
        ("{instance}.{algorithm}.*", "f.cnf.a.log", ["f.cnf", "a"]),
        ("{algorithm:a,a-b}-{instance}.log.gz", "a-b-c.log.gz", ["a-b", "c"]),
        ("{algorithm}/{instance:**}.log", "a/deep/er/f.log", ["a", "deep/er/f"]),
        ("**/{algorithm}/{algorithm}.?", "x/y/a/a.1", ["a"]),
        ("{algorithm}/{algorithm}.log", "a/b.log", None),
        ("r[1] (+)/{instance}.log", "r[1] (+)/f.log", ["f"]),
        ("{algorithm}/{instance}.log", "a/b/f.log", None),
    ],
)
def test_patterns(pattern, path, values):
    found = PathPattern(Path(pattern)).values_in(path)
    assert (found and list(found.values())) == values


def test_folders_and_archives_give_the_same_runs(kb, import_logs, stored, runlim, caplog):
    logs = {f"{a}/f{i}.err": runlim(i) for a in ("a", "it's") for i in (1, 2)}
    logs |= {path.replace(".err", ".out"): SAT for path in logs}
    with caplog.at_level(logging.INFO, "perfkb.progress"):
        notes = import_logs(logs | {"notes.txt": "", "a/old/f1.err": "", "a/.f3.err": ""})
    assert "2 files: logs/a/old/f1.err, logs/notes.txt" in notes
    assert "Reading logs [" in caplog.text
    right = {f"{a} f{i}": ("sat", i) for a in ("a", "it's") for i in (1, 2)}
    assert stored("answer, time") == right

    shutil.make_archive("all", "zip", ".", "logs")
    for algorithm in ("a", "it's"):
        shutil.make_archive(f"packed/{algorithm}", "gztar", f"logs/{algorithm}")
    kb.import_("all.zip", members="logs/{algorithm}/{instance}.*", name="zip")
    kb.import_("packed/{algorithm}.tar.gz/{instance}.*", name="tar")
    kb.import_("logs/{solver}/{cnf}.err", "all.zip/logs/{solver}/{cnf}.out", name="two")
    assert [stored("answer, time", name) for name in ("zip", "tar", "two")] == [right] * 3


def test_a_growing_folder(kb, import_logs, stored, runlim):
    logs = {"a/x.log": "c n 5\n" + SAT + runlim(1), "a/y.log": runlim(2)[:90] + "\nc n 1"}
    import_logs(logs, metrics=[r"n=c n (\d+)"])
    assert stored("status, n") == {"a x": ("solved", 5), "a y": ("unknown", None)}

    grown = {"a/y.log": "c n 17\n" + SAT + runlim(2), "b/x.log": runlim(3)}
    assert "Read anew, since they had been cut off: 1 run" in import_logs(grown)
    right = {"a x": ("solved", 5), "a y": ("solved", 17), "b x": ("unknown", None)}
    assert stored("status, n") == right
    again = kb.import_("logs/{algorithm}/{instance}.*", name="d").rows
    assert {"property": "this import", "value": "0 added, 3 already there"} in again

    with pytest.raises(PerfkbError, match="differs from the dataset in 1 run"):
        import_logs({"b/x.log": SAT + runlim(3)})
    import_logs({"c/x.log": runlim(3)}, "logs/c/{instance}.log", algorithm="c")
    assert stored("status, n") == right | {"c x": ("unknown", None)}


def test_a_saved_plan_keeps_the_flags(import_logs, stored, runlim, write):
    flags = {"metrics": [r"setup (ms)=it's (\d+)", r"n=n (\d+)"], "columns": {"wall": "time"}}
    import_logs({"a/x.log": "it's 250, n 3\n" + runlim(1)}, save_plan="plan.toml", **flags)
    import_logs({}, name="again", plan="plan.toml")
    assert stored("time, setup, n") == stored("time, setup, n", "again") == {"a x": (1, 0.25, 3)}
    with pytest.raises(PerfkbError, match="the plan is for logs"):
        import_logs({}, write("algorithm,instance,time\na,x,1\n"), plan="plan.toml")


def test_further_names(kb, import_logs, runlim):
    pattern = "logs/{algorithm}/{domain}/{instance}/run{seed}-{job}.log"
    import_logs({"a/d1/p1/run7-100.log": runlim(1), "a/d1/p2/run7-101.log": runlim(2)}, pattern)
    import_logs({"a/d2/p1/run7-102.log": runlim(3), "a/d1/p1/run3-103.log": runlim(4)}, pattern)
    rows = kb.sql("select instance, repetition, job, time from runs order by time").rows
    assert [tuple(row.values()) for row in rows] == [
        ("d1/p1", 7, 100, 1),
        ("d1/p2", 7, 101, 2),
        ("d2/p1", 7, 102, 3),
        ("d1/p1", 3, 103, 4),
    ]
    assert kb.query("rank where domain = 'd2'").rows[0]["score"] == 3


def test_a_name_that_tells_runs_apart_is_asked_about(import_logs, runlim):
    pattern = "logs/{algorithm}/{threads}/{instance}.log"
    with pytest.raises(Unclear, match=r"what \{threads\} says") as raised:
        import_logs({"a/2/x.log": runlim(2), "a/4/x.log": runlim(4)}, pattern)
    assert [offer.meaning.partition(", time")[0] for offer in raised.value.offers] == [
        "2 algorithms (a/2, a/4) on 1 instance",
        "1 algorithm (a) on 2 instances",
        "1 algorithm (a) on 1 instance",
        "2 algorithms (algorithm=a,threads=2, algorithm=a,threads=4) on 1 instance",
    ]


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("logs/{algorithm}/{instance}.txt", {}, "no file matches.*\n.*logs/a/x.1"),
        ("log/{algorithm}/{instance}.*", {}, "log: this folder does not exist"),
        ("logs/{algorithm}/{instance.*", {}, "braces must hold a name"),
        ("logs/{what}/{instance}.1", {}, "nothing in the pattern names the algorithm"),
        ("logs/{algorithm}/{instance}.*", {}, "x.1 and logs/a/x.2 are one run"),
        ("logs/{algorithm}/{instance}.out", {}, "no log has a report.*a/y.out"),
        ("logs/{algorithm}/{instance}.1", {"metrics": ["n=("]}, "no regular expression"),
        ("logs/{algorithm}/{instance}.1", {"metrics": ["exit=1"]}, "already has a column"),
        ("logs/{algorithm}/{instance}.1", {"columns": {"wal": "time"}}, "Did you mean 'wall'"),
        ("logs/a/x.1/{instance}.log", {"algorithm": "a"}, "neither a folder nor"),
        ("logs", {}, r"'logs/\{algorithm\}/\{instance\}.\*'"),
        ("logs/a/x.1", {}, r"log of one run(.|\n)*'logs/\{algorithm\}/\{instance\}.\*'"),
    ],
)
def test_refusals(kb, import_logs, runlim, path, options, message):
    logs = {"a/x.1": runlim(1), "a/x.2": runlim(2), "a/y.out": "hello\n", "b/z.out": "hello\n"}
    with pytest.raises(PerfkbError, match=message):
        import_logs(logs, path, **options)
    assert not kb.path.exists()


def test_words_for_giving_up_and_companions_with_two_endings(write, kb):
    report = "1.00user 0.00system 0:01.00elapsed 99%CPU (0avgtext+0avgdata 3000maxresident)k\n"
    report += "0inputs+0outputs (0major+100minor)pagefaults 0swaps\n"
    write(f"timeout\n{report}", "tree/z3/p.log")
    write(f"c UNKNOWN\n{report}", "tree/z3/p.stats.log")
    summary = kb.import_(kb.path.parent / "tree/{algorithm}/{instance}.*", name="d", cutoff=1)
    assert [row["status"] for row in kb.sql("from runs").rows] == ["timeout", "timeout"]
    assert "'p' and 'p.stats' are two instances" in summary.caption


def test_only_new_and_changed_logs_are_read_again(import_logs, stored, runlim, monkeypatch):
    def read_logs(file, *settings):
        read.append(file.path)
        return original(file, *settings)

    read, original = [], scanning.read_logs
    monkeypatch.setattr(scanning, "read_logs", read_logs)
    import_logs({"a/x.log": runlim(1), "a/y.log": runlim(60, "out of time"), "a/z.log": "so far"})
    read.clear()
    import_logs({"a/z.log": runlim(3), "a/new.log": runlim(4)})
    assert read == ["logs/a/new.log", "logs/a/z.log"]
    assert stored("time") == {"a x": 1, "a y": 60, "a z": 3, "a new": 4}
    import_logs({}, name="e", metrics=[r"space=space:\s+(\d+)"])
    assert set(stored("space", "e").values()) == {12}
