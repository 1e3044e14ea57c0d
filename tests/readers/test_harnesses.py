"""JMH, Go, pyperf, asv and the MiniZinc Challenge."""

import json
import shutil
import statistics
from pathlib import Path

import pytest

from perfkb import PerfkbError, Unclear
from perfkb.readers.request import Role

SAMPLES = Path(__file__).parent / "samples"
JMH_HEADER = '"Benchmark","Mode","Threads","Samples","Score","Score Error (99.9%)","Unit"'


def cells(batch, *keys):
    return [tuple(run[key] for key in keys) for run in batch.runs]


def attribute(attributes, name):
    return next(dict(each.values) for each in attributes if each.field.name == name)


def as_algorithm(name):
    return {"columns": {name: Role("algorithm")}}


@pytest.fixture
def text(read, write):
    """Reads a text as the only file of a folder."""
    return lambda text, **options: read(write(text, "one/build.txt").parent, **options)


def test_jmh_gives_seconds_per_operation_for_each_iteration(read):
    batch = read(SAMPLES / "jmh")
    hashed = "org.demo.Maps.get/impl=hash/size=10"
    assert cells(batch, "instance", "time", "gc.alloc.rate.norm", "gc.time", "p0.99") == [
        ("org.demo.Maps.build", 2e-6, None, None, 5e-6),
        (hashed, 0.00025, 24, 0.00075, None),
        (hashed, 0.00025, 24, 0.00075, None),
        (hashed, 0.00025, 28, 0.00075, None),
        (hashed, 0.0005, 24, 0.00075, None),
        ("org.demo.Maps.get/impl=tree/size=10", 0.002, None, None, None),
    ]
    assert attribute(batch.instance_attributes, "size")[hashed] == 10
    assert "hidden" not in repr(batch)


def test_a_parameter_or_the_benchmark_names_the_algorithm(read):
    batch = read(SAMPLES / "jmh", **as_algorithm("impl"))
    assert set(cells(batch, "algorithm", "instance")) == {
        ("hash", "org.demo.Maps.get/size=10"),
        ("tree", "org.demo.Maps.get/size=10"),
    }
    assert "org.demo.Maps.build" in batch.notes[-1]
    batch = read(SAMPLES / "jmh", **as_algorithm("benchmark"))
    assert cells(batch, "algorithm", "instance")[0] == ("org.demo.Maps.build", "all")


def test_a_misspelt_parameter_is_refused(kb):
    with pytest.raises(PerfkbError, match=r"unknown column 'imlp'\nDid you mean 'impl'"):
        kb.import_(SAMPLES / "jmh/build.json", name="d", columns={"imlp": "algorithm"})


def test_jmh_csv_with_modes_secondary_rows_and_decimal_commas(text):
    batch = text(
        f'{JMH_HEADER},"Param: algorithm"\n'
        '"a.B.run","thrpt",1,5,"2,500000",NaN,"ops/s",007\n'
        '"a.B.run:\N{MIDDLE DOT}gc.count","thrpt",1,5,"4,000000",NaN,"counts",007\n'
        '"a.B.run","avgt",1,5,"1,500000",NaN,"min/op",007\n'
        '"a.B.tiny","avgt",1,5,"0,000000",NaN,"s/op",\n'
    )
    assert cells(batch, "instance", "status", "time", "gc.count") == [
        ("avgt/a.B.run/algorithm=007", "solved", 90, None),
        ("avgt/a.B.tiny", "unknown", None, None),
        ("thrpt/a.B.run/algorithm=007", "solved", 0.4, 0.8),
    ]
    assert set(attribute(batch.instance_attributes, "algorithm").values()) == {"007"}


def test_jmh_gc_time_is_for_one_iteration(text):
    def benchmark(name, counts, times):
        metrics = {"gc.count": {"score": sum(counts), "scoreUnit": "counts", "rawData": [counts]}}
        if times:
            metrics["gc.time"] = {"score": sum(times), "scoreUnit": "ms", "rawData": [times]}
        primary = {"score": 2, "scoreUnit": "s/op", "rawData": [[1, 2, 3]]}
        return {
            "benchmark": name,
            "mode": "avgt",
            "primaryMetric": primary,
            "secondaryMetrics": metrics,
        }

    found = text(json.dumps([benchmark("a", [1, 0, 2], [4, 8]), benchmark("b", [0, 0, 0], [])]))
    assert cells(found, "gc.time") == [(0.004,), (0,), (0.008,), (0,), (0,), (0,)]
    rows = "a,avgt,1,3,2,0,s/op\na:gc.count,avgt,1,3,3,0,counts\na:gc.time,avgt,1,2,12,0,ms\n"
    assert cells(text(f"{JMH_HEADER}\n{rows}"), "gc.count", "gc.time") == [(1, 0.004)]


@pytest.mark.parametrize("header", ["", "goos: linux\n", "commit: 7cd9\n\n"])
def test_go_lines_may_have_spaces_and_any_unit(text, header):
    found = text(f"{header}BenchmarkSize 1 100 text-bytes\nBenchmarkSize 1 104 text-bytes")
    assert cells(found, "text-bytes") == [(100,), (104,)]


def test_joined_jmh_files_stay_apart(text):
    rows = f"{JMH_HEADER},jdk\na.B.run,avgt,1,5,1,0,s/op,17\na.B.run,avgt,1,5,2,0,s/op,21\n"
    assert cells(text(rows, **as_algorithm("jdk")), "algorithm", "time") == [("17", 1), ("21", 2)]
    assert len(set(cells(text(rows), "instance"))) == 2


def test_names_do_not_depend_on_how_modes_are_split_over_files(kb, write):
    for mode, unit in (("avgt", "s/op"), ("thrpt", "ops/s")):
        kb.import_(write(f"{JMH_HEADER}\na.B.run,{mode},1,5,2,0,{unit}\n"), name="d", algorithm="x")
    rows = kb.sql("select instance, time from runs order by 1").rows
    assert [tuple(row.values()) for row in rows] == [("avgt/a.B.run", 2), ("thrpt/a.B.run", 0.5)]


def test_go_results_and_failures(read):
    batch = read(SAMPLES / "go")
    assert cells(batch, "instance", "status", "time", "bytes_per_second", "hits/op") == [
        ("BenchmarkChatty-4", "solved", 9e-9, None, None),
        ("BenchmarkJoin/impl=grow/n=8-4", "solved", 2e-8, 4e8, 4),
        ("BenchmarkJoin/impl=plus/n=8-4", "solved", 5e-8, 1.6e8, 3),
        ("BenchmarkJoin/impl=plus/n=8-4", "solved", 7e-8, 1.14e8, 3),
        ("BenchmarkSplit/empty-4", "crash", None, None, None),
    ]
    assert {field.name: field.better for field in batch.fields}["hits/op"] == "higher"
    by_impl = read(SAMPLES / "go", **as_algorithm("impl"))
    assert cells(by_impl, "algorithm", "instance")[0] == ("grow", "BenchmarkJoin/n=8-4")


def test_go_json_is_the_same_as_its_text(read, text):
    printed = (SAMPLES / "go/build.txt").read_text()
    pieces = [printed[at : at + 30] for at in range(0, len(printed), 30)]
    events = [{"Action": "output", "Package": "text", "Output": each} for each in pieces]
    lines = "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in events)
    assert text(lines).runs == read(SAMPLES / "go").runs


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("BenchmarkB-4 \t", "unknown"),
        ("BenchmarkB-4 \t 100\t 12", "unknown"),
        ("BenchmarkB-4 \t 100\t 12 ns/", "unknown"),
        ("BenchmarkB\n", "unknown"),
        ("BenchmarkB-4 \t 100\t NaN ns/op\n", "unknown"),
        ("BenchmarkB-4 \tpanic: no\n\ngoroutine 1:\nexit status 2\nFAIL\tp\t1s\n", "crash"),
        ("BenchmarkB-4 \t 0\t NaN ns/op\npanic: no\nFAIL\tp\t1s\n", "crash"),
        ("BenchmarkB-4 \tsignal: killed\nFAIL\tp\t1s\n", "crash"),
        ("BenchmarkB-4 \t--- FAIL: BenchmarkB-4\nFAIL\n", "crash"),
        ("BenchmarkB\n    b_test.go:1: no\n--- FAIL: BenchmarkB-4\nFAIL\n", "crash"),
        ("BenchmarkB\n--- SKIP: BenchmarkB\nPASS\n", None),
        ("BenchmarkB-4 \t 0\t NaN ns/op\nPASS\n", None),
        ("Benchmarking is done\n", None),
        ("BenchmarkB-4 \t 100\t 12 ns/op", "solved"),
    ],
)
def test_how_a_go_benchmark_ends(text, ending, status):
    found = dict(cells(text(f"BenchmarkA-4 \t 1\t 5 ns/op\n{ending}"), "instance", "status"))
    assert found == {"BenchmarkA-4": "solved"} | ({"BenchmarkB-4": status} if status else {})


def test_one_name_in_two_go_packages(text):
    batch = text(
        "pkg: m/a\nBenchmarkA 1 5 ns/op\nok  \tm/a\t1s\n"
        "--- FAIL: BenchmarkA\npkg: m/b\nBenchmarkB 1 5 ns/op\nFAIL\tm/b\t1s\n"
    )
    assert cells(batch, "instance", "status") == [
        ("m/a/BenchmarkA", "solved"),
        ("m/b/BenchmarkA", "crash"),
        ("m/b/BenchmarkB", "solved"),
    ]


def test_two_commits_in_a_go_file_are_no_repetitions(kb, write):
    file = write("commit: zz\nBenchmarkA 1 5 ns/op\ncommit: aa\nBenchmarkA 1 9 ns/op\n")
    with pytest.raises(Unclear, match=r"line 4: .* with another commit") as refusal:
        kb.import_(file, name="d")
    summary = kb.import_(file, name="d", **refusal.value.offers[0].options)
    assert summary.context["algorithms"] == 2


def test_pyperf_has_no_warmups_and_inherits_its_units(read):
    batch = read(SAMPLES / "pyperf")
    assert cells(batch, "instance", "time", "memory", "host") == [
        ("load", None, 4096, "bench7"),
        *(("parse", time, None, "bench7") for time in (0.5, 0.6, 0.7)),
    ]
    assert "where unit = 'seconds'" in batch.notes[0]


def test_asv_tells_failed_from_skipped(read):
    batch = read(SAMPLES / "asv")
    assert cells(batch, "instance", "status", "time", "memory") == [
        *(("sums.Suite.time_add(1, x)", "solved", time, None) for time in (0.4, 0.5, 0.9)),
        ("sums.Suite.time_add(1, y)", "crash", None, None),
        ("sums.Suite.time_add(2, x)", "solved", 0.7, None),
        ("sums.peakmem_add", "solved", None, 4096),
        ("sums.time_broken", "crash", None, None),
    ]


def asv_result(write, commit, day, time, machine="bench7", code="c1"):
    """In the format of version 1."""
    document = {
        "commit_hash": commit * 40,
        "date": day * 86_400_000,
        "params": {"machine": machine},
        "requirements": {},
        "results": {"b.time_a": {"params": [["8"]], "result": [time]}, "b.track_b": 4},
        "benchmark_version": {"b.time_a": code},
    }
    write("{}", f"results/{machine}/machine.json")
    names = {"b.time_a": {"param_names": ["size"]}, "b.track_b": {"unit": "objects"}, "version": 2}
    folder = write(json.dumps(names), "results/benchmarks.json").parent
    write(json.dumps(document), f"results/{machine}/{commit}.json")
    return folder


def test_an_asv_folder_is_a_history_that_grows(kb, write, tmp_path):
    for day, commit in enumerate("c9a8b7e6f514"):
        folder = asv_result(write, commit, day, (1 + day % 3 / 100) * (2 if day >= 6 else 1))
    kb.import_(folder, name="d")
    (step,) = kb.query("steps").rows
    assert (step["instance"], step["before"], step["after"]) == ("b.time_a(8)", "7" * 8, "e" * 8)
    asv_result(write, "d", 20, 9, code="c2")
    asv_result(write, "d", 20, 9, machine="bench8")
    archive = shutil.make_archive(tmp_path / "all", "zip", folder)
    summary = kb.import_(archive, members=["*.json"], name="d")
    assert {"property": "this import", "value": "4 added, 24 already there"} in summary.rows
    names = [
        row["instance"] for row in kb.sql("select instance from instances where size = 8").rows
    ]
    assert names == ["c1/b.time_a(8)", "c2/b.time_a(8)"], "other code measures something else"
    assert len(kb.sql("from algorithms").rows) == 14, "two machines are not pooled"
    kb.export("d", tmp_path / "public.csv")
    assert not any("bench7" in file.read_text() for file in tmp_path.glob("public*"))


def test_minizinc_statuses_and_points(kb, read):
    assert cells(read(SAMPLES / "minizinc"), "instance", "status", "time", "cost")[:3] == [
        ("pack/8", "timeout", 10, -5),
        ("queens/8", "solved", 1, None),
        ("tour/small", "solved", 2, 7),
    ]
    kb.import_(SAMPLES / "minizinc/results.json", name="d")
    points = {row["algorithm"]: row["points"] for row in kb.query("borda using minizinc").rows}
    assert points == {"ash-fd": 1.75 + 0 + 2, "elm-free": 1.25 + 1.5 + 1, "oak-free": 0 + 1.5 + 0}


@pytest.mark.parametrize(("published", "points"), [(None, 0.75), (0.75, 0.75), (0.62, 0.62)])
def test_minizinc_shares_by_whole_seconds_unless_the_files_scores_do_not(
    kb, write, published, points
):
    results = {"solvers": ["a", "b"], "fd_solvers": [True] * 2, "free_solvers": [True] * 2}
    results |= {"problems": ["p"], "kind": ["MIN"], "instances": [[0]], "benchmarks": ["i"]}
    results |= {"results": [["SC"], ["SC"]], "times": [[1900], [3100]], "objectives": [[5], [5]]}
    if published:
        results["scores"] = [[[0], [published]], [[1 - published], [0]]]
    kb.import_(write(json.dumps({"results": results}), "results.json"), name="d", cutoff=9)
    assert kb.query("borda using minizinc").rows[0]["points"] == pytest.approx(points)


def test_minizinc_2010_has_a_list_for_each_run(text):
    rows = [
        ["MIN", "p", "1", "ash", "SOL", "COMP", 3, 28],
        ["MIN", "p", "1", "elm", "SOL", "UNCOMP", 10, 30],
        ["MIN", "p", "1", "oak", "FLATTENING_ERROR", "", None],
        ["MIN", "p", "1", "yew", "INCORRECT", "", None],
    ]
    batch = text(json.dumps({"results": rows}))
    assert cells(batch, "status", "time") == [
        ("solved", 3),
        ("timeout", 10),
        ("crash", None),
        ("wrong", None),
    ]


@pytest.mark.parametrize(
    ("printed", "tool"),
    [
        ("Benchmark  (n)  Mode  Cnt  Score  Error  Units\nA.b  1  avgt  5  1.0  0.1  s/op", "JMH"),
        ("name  old time/op  new time/op  delta\nA-4  5ns  4ns  -20%", "benchstat"),
        ("parse: Mean +- std dev: 5 ms +- 1 ms\nload: Mean +- std dev: 6 ms +- 1 ms", "pyperf"),
    ],
)
def test_what_they_print_is_refused(text, printed, tool):
    with pytest.raises(PerfkbError, match=f"the summary that {tool} prints"):
        text(printed)


def test_go_files_give_benchstats_means(kb, data):
    kb.import_(data / "tools/go-old.txt", data / "tools/go-new.txt", name="d")
    scores = [row["score"] for row in kb.query("rank using geomean(time)").rows]
    assert scores == pytest.approx([237.5e-9, 344.5e-9], rel=0.001)


def test_jmh_medians_are_its_own(read, data, tmp_path):
    shutil.copy(data / "tools/jmh.json", tmp_path)
    runs = read(tmp_path).runs
    for entry in json.loads((tmp_path / "jmh.json").read_text()):
        rates = [1e-3 / run["time"] for run in runs if run["instance"] == entry["benchmark"]]
        own = entry["primaryMetric"]["scorePercentiles"]["50.0"]
        assert statistics.median(rates) == pytest.approx(own)


def test_borda_gives_the_scores_of_the_minizinc_challenge_2012(kb, data):
    file = data / "tools/minizinc-2012.json"
    published = json.loads(file.read_text())["results"]
    scores = [sum(map(sum, each)) / 2 for each in published["scores"]]  # it counts 0, 1 and 2
    kb.import_(file, name="d")
    points = {row["algorithm"]: row["points"] for row in kb.query("borda using minizinc2012").rows}
    assert points == dict(zip(published["solvers"], scores, strict=True))


def test_jmh_keeps_different_jvms_apart(text):
    metric = {"score": 1, "scoreUnit": "s/op"}
    shared = {"benchmark": "a.x", "mode": "avgt", "primaryMetric": metric}
    versions = json.dumps([shared | {"jdkVersion": each} for each in ("11", "21")])
    assert cells(text(versions, **as_algorithm("jdk")), "algorithm") == [("11",), ("21",)]
    flags = json.dumps([shared | {"jvmArgs": [each]} for each in ("-Xint", "-Dkey=hidden")])
    names = {name for (name,) in cells(text(flags), "instance")}
    assert len(names) == 2
    assert "hidden" not in str(names)


def test_go_takes_neither_prose_for_a_result_nor_a_name_for_processors(text):
    printed = "goos: linux\ngoarch: amd64\nBenchmarkA-8 \t1000 42 items\n    1000\t 70 ns/op\n"
    assert cells(text(printed), "time") == [(7e-8,)]
    hashes = "".join(f"BenchmarkH/{each} \t10\t5 ns/op\n" for each in ("sha-1", "sha-256", "md5"))
    found = cells(text(hashes, **as_algorithm("param1")), "algorithm", "instance")
    assert sorted(found) == [(each, "BenchmarkH") for each in ("md5", "sha-1", "sha-256")]


def test_the_history_of_github_action_benchmark_goes_on_with_gos_own_output(kb, write):
    kb.import_(Path(__file__).parent / "samples/github_action_benchmark/data.js", name="d")
    newest = write("BenchmarkSort/n=8-4 1000 125 ns/op 32 B/op\n", "new.txt")
    kb.import_(newest, name="d", algorithm="c3c3c3c3")
    found = kb.sql(
        """select instance, time * 1e9, bytes_per_op, subject
        from runs join algorithms using (algorithm) order by algorithm"""
    )
    assert [tuple(row.values()) for row in found.rows] == [
        ("BenchmarkSort/n=8-4", pytest.approx(500), None, "Start"),
        ("BenchmarkSort/n=8-4", pytest.approx(250), 64, "Cache the index"),
        ("BenchmarkSort/n=8-4", pytest.approx(125), 32, None),
    ]


def test_asv_parameters_with_commas_stay_apart(text):
    result = [[1.0, 2.0, 3.0, 4.0], [["a, b", "a"], ["c", "b, c"]]]
    file = {"commit_hash": "a" * 12, "env_name": "py", "date": 1, "results": {"time_x": result}}
    assert cells(
        text(json.dumps(file | {"result_columns": ["result", "params"]})), "instance", "time"
    ) == [
        ("time_x('a', 'b, c')", 4),
        ("time_x('a, b', 'c')", 1),
        ("time_x(a, b, b, c)", 2),
        ("time_x(a, c)", 3),
    ]
