"""What is particular to each tool's format."""

import io
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from perfkb import PerfkbError
from perfkb.readers.markup import parse_xml

SAMPLES = Path(__file__).parent / "samples"


def sample(reader):
    return sorted((SAMPLES / reader).iterdir())


def runs(kb, columns="algorithm, instance, status, time"):
    return [tuple(row.values()) for row in kb.sql(f"select {columns} from runs order by all").rows]


def cells(batch, columns="algorithm, instance, status, time"):
    names = columns.split(", ")
    return [tuple(run.get(name) for name in names) for run in batch.runs if run["status"]]


def attributes(described):
    return {each.field.name: each.values for each in described}


@pytest.fixture
def read_text(read, write):
    return lambda text, **options: read(write(text, "text/results").parent, **options)


def rows(kb, view):
    return kb.sql(f"select * exclude (dataset) from {view} order by 1").rows


@pytest.mark.parametrize("reader", ["benchexec", "benchexec_table"])
def test_benchexec_xml_and_its_table_agree(kb, reader):
    kb.import_(*sample(reader), name="d", cutoff=None if reader == "benchexec" else 10)
    assert runs(kb, "algorithm, instance, status, time, memory") == [
        ("Prover 1.10/nightly.fast", "t/a.yml [halt]", "wrong", 0.5, None),
        ("Prover 1.10/nightly.fast", "t/a.yml [reach]", "solved", 1.5, 2e6),
        ("Prover 1.10/nightly.fast", "t/b.yml [reach]", "timeout", 11, None),
    ]
    assert kb.describe().context["cutoff"] == 10
    assert b"not-for-the-store" not in kb.path.read_bytes()


def benchexec(*tasks, head=""):
    body = "".join(
        f"""<run name="{name}">
        <column title="status" value="{status}"/><column title="cputime" value="1s"/>
        <column title="category" value="{category}" hidden="true"/></run>"""
        for name, status, category in tasks
    )
    return f'<result benchmarkname="b" tool="T" timelimit="2 min" {head}>{body}</result>'


def test_benchexec_statuses_and_a_task_in_two_sets(load):
    tasks = {
        ("a", "done", "missing"): "solved",
        ("a", "false(valid-free)", "correct-unconfirmed"): "unverified",
        ("b", "OUT OF JAVA MEMORY", "error"): "memout",
        ("c", "SEGMENTATION FAULT", "error"): "crash",
        ("d", "unknown", "unknown"): "unknown",
        ("e", "TIMEOUT", "missing"): "timeout",
    }
    kb = load(benchexec(*tasks, ("f", "", "")))
    names = ["a", "a #2", "b", "c", "d", "e"]
    assert runs(kb, "instance, status") == list(zip(names, tasks.values(), strict=True))
    context = kb.describe().context
    assert (context["gaps"], context["cutoff"]) == (1, 120)


def test_benchexec_files_of_task_sets_are_one_algorithm(kb, write):
    blocks = [
        benchexec((name, "true", "correct"), head=f'name="fast.{name}" block="{name}"')
        for name in "PQ"
    ]
    kb.import_(*map(write, blocks), name="d")
    assert runs(kb, "algorithm, instance") == [("T/b.fast", "P"), ("T/b.fast", "Q")]


def test_benchexec_tools_that_disagree_on_a_verdict_are_reported(load):
    load(benchexec(("a", "true", "missing")))
    problems = load(benchexec(("a", "false(x)", "missing")), algorithm="U").query("check").rows
    details = [row["detail"] for row in problems]
    assert "a is true according to T/b, but false according to U" in details


def test_svcomp_gives_no_points_where_nothing_was_expected(load):
    for name, verdict in {"U": "true", "V": "true", "W": "false(x)"}.items():
        kb = load(benchexec(("a", "true", "correct"), ("b", verdict, "missing")), algorithm=name)
    assert [row["total"] for row in kb.query("rank using svcomp").rows] == [2, 2, 2]


def test_a_benchexec_table_as_a_spreadsheet_saves_it(read, read_text):
    text = sample("benchexec_table")[0].read_text().replace("\t", ";")
    text = re.sub(r"(true|false)(?=;)", lambda found: found[0].upper(), text.replace(".5", ",5"))
    assert read_text("March\n\n" + text.replace("\n", ";\n")) == read(SAMPLES / "benchexec_table")


def test_hyperfine_parameters_are_options_and_failures_are_crashes(kb):
    kb.import_(*sample("hyperfine"), name="d")
    assert runs(kb, "algorithm, status, time, peak_memory_so_far") == [
        ("pack -1", "solved", 1, 100),
        ("pack -1", "solved", 2, 200),
        ("pack -10", "crash", 0.25, None),
        ("pack -10", "crash", 0.5, None),
        ("pack -10", "solved", 6, None),
    ]
    assert [row["algorithm"] for row in kb.query("rank among level < 2").rows] == ["pack -1"]


def test_hyperfine_1_does_not_measure_the_memory_of_a_run(load):
    """The small command inherits the peak of the large one before it."""
    results = [
        {"command": name, "times": [1], "memory_usage_byte": [2e8]} for name in ("large", "small")
    ]
    kb = load(json.dumps({"results": results}))
    with pytest.raises(PerfkbError, match="memory"):
        kb.query("rank using minimize(memory)")


def test_hyperfine_2(read_text):
    run = {
        "time_wall_clock": {"value": 0.5, "unit": "second"},
        "instructions": {"value": 7},
        "exit_code": 0,
    }
    result = {
        "command": "./a 3",
        "name": "a",
        "parameters": {"n": {"value": "3"}},
        "measurements": [run],
    }
    found = read_text(json.dumps({"schema_version": 2, "results": [result]}))
    assert cells(found, "algorithm, status, time, instructions") == [("a", "solved", 0.5, 7)]
    assert attributes(found.algorithm_attributes) == {"n": {"a": 3}}


def sweep(*commands):
    results = [{"command": text, "times": [1], "parameters": given} for text, given in commands]
    return json.dumps({"results": results})


def test_hyperfine_keeps_apart_what_has_the_same_text(read_text):
    text = sweep(("make", {"cc": "gcc"}), ("make", {"cc": "clang"}), ("grep", {}), ("grep", {}))
    names = [name for (name,) in cells(read_text(text), "algorithm")]
    assert names == ["grep", "grep #2", "make (cc=clang)", "make (cc=gcc)"]


def test_hyperfine_with_instances_or_as_one_build(read_text):
    pairs = [(tool, file) for file in ("a", "t") for tool in ("cat", "tac")]
    text = sweep(*((f"{tool} {file}.txt", {"file": file}) for tool, file in pairs))
    by_file = cells(read_text(text, instances=("file",)), "algorithm, instance")
    assert by_file == [(f"{tool} {{file}}.txt", file) for tool, file in sorted(pairs)]
    as_build = cells(read_text(text, algorithm="v2"), "algorithm, instance")
    assert as_build == [("v2", f"{tool} {file}.txt") for tool, file in sorted(pairs)]


def test_the_reference_of_a_sweep_is_none_of_its_configurations(read_text):
    text = sweep(("base", {}), ("cat a", {"file": "a"}), ("cat b", {"file": "b"}))
    assert attributes(read_text(text).algorithm_attributes) == {
        "command": {"base": "reference", "cat a": "#1", "cat b": "#1"},
        "file": {"cat a": "a", "cat b": "b"},
    }
    found = read_text(text, instances=("file",))
    assert cells(found, "algorithm, instance") == [("cat {file}", "a"), ("cat {file}", "b")]
    assert found.notes == ["Left out the reference 'base', which ran on no instance."]
    assert cells(read_text(text, algorithm="v1"), "instance") == [("base",), ("cat a",), ("cat b",)]


@pytest.mark.skipif(not shutil.which("hyperfine"), reason="hyperfine is not installed")
def test_fresh_output_of_hyperfine(kb, tmp_path):
    file = tmp_path / "out.json"
    command = [*shlex.split("hyperfine -r 3 -i -L code 0,1 'exit {code}' --export-json"), file]
    subprocess.run(command, check=True, capture_output=True)
    assert kb.import_(file, name="d").context["statuses"] == {"solved": 3, "crash": 3}


def test_google_benchmark_units_aggregates_and_errors(read):
    found = read(SAMPLES / "google_benchmark")
    assert cells(found, "algorithm, instance, status, time, items_per_second") == [
        ("build", "broken", "crash", None, None),
        ("build", "load", "solved", 0.25, None),
        ("build", "sort/8", "solved", 2e-6, 5),
        ("build", "sort/8", "solved", 4e-6, None),
    ]
    assert "Left out 1 skipped benchmark: gpu." in found.notes


def test_google_benchmark_csv_marks_aggregates_by_name_only(read_text):
    text = """Running ./b\nLoad Average: 1.0, 0.5, 0.2
name,iterations,real_time,cpu_time,time_unit,label,error_occurred
"f",5,1,1,s,,
"f",5,3,3,s,,
"f_mean",2,2,2,s,,
"f_stddev",2,1,1,s,,
"BM_mean",5,7,7,s,,
"g",,,,,,true
"""
    found = cells(read_text(text), "instance, status, time")
    assert found == [
        ("BM_mean", "solved", 7),
        ("f", "solved", 1),
        ("f", "solved", 3),
        ("g", "crash", None),
    ]


def test_google_benchmarks_of_one_name_stay_apart_in_any_order(read_text):
    common = {"name": "f/8", "run_type": "iteration", "cpu_time": 1, "time_unit": "s", "time": 9}
    entries = [
        common | {"family_index": family, "real_time": time}
        for family, time in [(10, 3), (10, 4), (2, 1), (2, 2)]
    ]
    found = read_text(json.dumps({"benchmarks": entries}))
    assert cells(found, "instance, time, source time") == [
        ("f/8", 1, 9),
        ("f/8", 2, 9),
        ("f/8 #2", 3, 9),
        ("f/8 #2", 4, 9),
    ]
    assert found.instance_attributes[0].values == {"f/8": "f", "f/8 #2": "f"}


def google_csv(text):
    """Each word is NAME:ITERATIONS:SECONDS, or a whole row."""
    header = "name,iterations,real_time,cpu_time,time_unit,error_occurred,error_message"
    lines = [word if "," in word else f"{word},1,s,,".replace(":", ",") for word in text.split()]
    return "\n".join([header, *lines]) + "\n"


def statistics(name, *own):
    return "".join(f" {name}_{kind}:2:5 " for kind in ("mean", "median", "stddev", "cv", *own))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f:9:1 f:9:2" + statistics("f", "max", "p_99"), "f=1 f=2"),
        (statistics("f", "max"), "f=5"),
        ("f:9:1 f:9:2" + statistics("f") + "f_max:7:3", "f=1 f=2 f_max=3"),
        (
            "f:9:1" + statistics("f") + "f_mean:7:3 f_mean:7:4" + statistics("f_mean"),
            "f=1 f_mean=3 f_mean=4",
        ),
        (
            "f:9:1" + statistics("f", "max") + "f_max:7:3 f_max:7:4" + statistics("f_max"),
            "f=1 f_max=3 f_max=4",
        ),
        ("BM_mean:9:1 BM_stddev:7:2 BM_RMS:5:3", "BM_RMS=3 BM_mean=1 BM_stddev=2"),
        ("f/8:9:1 f_BigO,,1,1,N,, f_RMS,,1,1,,,", "f/8=1"),
        ('f:9:1 g,,,,,false,"" h,,,,,false,"busy"', "f=1"),
        ("f:9:1 f:7:2 g:9:3", "f=1 f#2=2 g=3"),
        ("f:9:1" + statistics("f") + "f:9:2" + statistics("f") + "g:9:3", "f=1 f#2=2 g=3"),
        ("f:9:1 g:9:3 f:7:2 g:9:4", "f=1 f=2 g=3 g=4"),
    ],
)
def test_google_benchmark_csv_tells_runs_from_statistics_skips_and_namesakes(
    read_text, text, expected
):
    found = cells(read_text(google_csv(text)), "instance, time")
    assert [f"{name.replace(' ', '')}={time:g}" for name, time in found] == expected.split()


def junit(**outcomes):
    cases = "".join(
        f'<testcase classname="t" name="{name}">{inner}</testcase>'
        for name, inner in outcomes.items()
    )
    suite = f'<testsuite name="pytest">{cases}</testsuite>'
    return f'<?xml version="1.0"?><testsuites>{suite}</testsuites>'


@pytest.mark.parametrize(
    ("outcome", "status"),
    [
        ("<system-out>fine</system-out>", "solved"),
        ('<failure message="assert 1 == 2"/>', "wrong"),
        ('<skipped type="pytest.xfail"/>', "wrong"),
        ('<error message="failed on teardown"/>', "crash"),
    ],
)
def test_the_report_of_pytest_says_which_benchmarks_failed(read, write, outcome, status):
    report = junit(test_saved=outcome, test_other="<failure/>", **{"test_sum[10]": ""})
    write(sample("pytest_benchmark")[0].read_text(), "build/out.json")
    found = read(write(report, "build/junit.xml").parent)
    assert set(cells(found, "instance, status")) == {
        ("t.py::test_saved", status),
        ("t.py::test_sum[10]", "solved"),
    }


def test_reports_of_pytest_go_with_the_build_of_their_name_or_folder(kb, write):
    text = sample("pytest_benchmark")[0].read_text()
    passed = junit(test_saved="", **{"test_sum[10]": ""})
    failed = junit(test_saved="<failure/>", **{"test_sum[10]": ""})
    builds = [write(text, name) for name in ("a.json", "b.json", "c/out.json")]
    reports = [write(failed, "b.xml"), write(passed, "a.xml"), write(failed, "c/junit.xml")]
    kb.import_(*builds, *reports, name="d")
    assert [run[0] for run in runs(kb, "algorithm, status") if run[1] == "wrong"] == ["b", "out"]
    with pytest.raises(PerfkbError, match=r"z\.xml: it is not clear which file"):
        kb.import_(*builds, write(failed, "z.xml"), name="e")
    lacking = r"z\.xml: the report has no test 't\.py::test_sum\[10\]'"
    with pytest.raises(PerfkbError, match=lacking):
        kb.import_(builds[0], write(junit(test_saved=""), "z.xml"), name="e")


def test_a_parameter_of_pytest_may_be_called_group(read_text):
    text = sample("pytest_benchmark")[0].read_text().replace('"n": 10', '"group": 10')
    described = attributes(read_text(text).instance_attributes)
    assert described["source group"] == {"t.py::test_sum[10]": 10}


def test_pytest_benchmark_takes_all_rounds_or_the_median(kb):
    kb.import_(*sample("pytest_benchmark"), name="d", algorithm="v1")
    found = runs(kb, "instance, time")
    assert found == [
        ("t.py::test_saved", 2),
        ("t.py::test_sum[10]", 0.25),
        ("t.py::test_sum[10]", 0.75),
    ]
    assert kb.query("rank where n = 10 among commit = 'abc123'").rows[0]["score"] == 0.5


def test_summaries_in_csv_are_not_taken_for_wide_tables(read_text):
    timed = read_text(
        "Command;Median;Mean;Stddev;User;System;Min;Max;Parameter n\nsleep 1;1,5;9;9;9;9;9;9;1\n"
    )
    tested = read_text(
        "name,param:n,min,max,mean,stddev,median,iqr,rounds\nt,1,9,9,9,9,2.5,9,9\n", algorithm="v1"
    )
    assert cells(timed) + cells(tested) == [
        ("sleep 1", "all", "solved", 1.5),
        ("v1", "t", "solved", 2.5),
    ]


def test_summaries_that_someone_joined_by_algorithm_are_their_own_table(load):
    text = "algorithm,name,iterations,real_time,cpu_time\nold,f,5,2,2\nnew,f,5,1,1\n"
    assert load(text).query("rank")["algorithm"] == ["new", "old"]


def test_the_user_chooses_the_measure_and_names_only_a_single_algorithm(kb, read):
    imported = kb.import_(*sample("google_benchmark"), name="d", measures=["cpu"])
    assert imported.context["criterion"] == "minimize(cpu)"
    for options, message in (
        ({"measures": ["cpus"]}, "Did you mean 'cpu'"),
        ({"algorithm": "x"}, "several"),
    ):
        with pytest.raises(PerfkbError, match=message):
            read(SAMPLES / "smtcomp", **options)


def test_builds_in_files_of_one_name_stay_apart(kb, write):
    text = sample("pytest_benchmark")[0].read_text()
    kb.import_(write(text, "old/out.json"), write(text, "new/out.json"), name="d")
    assert [row["algorithm"][-7:] for row in rows(kb, "algorithms")] == ["new/out", "old/out"]


def test_the_sat_competition_of_2026_gives_its_cutoff_and_its_own_scores(kb):
    kb.import_(*sample("satcomp2026"), name="d")
    assert [run[2] for run in runs(kb)] == ["solved", "timeout", "unknown", "unverified"]
    assert [row["score"] for row in kb.query("rank").rows] == [(1.5 + 20) / 2, 20]
    assert kb.query("rank among track = 'main' where answer = 'sat'").rows[0]["score"] == 1.5


def test_smt_comp_on_starexec_joins_spaces_and_heeds_the_expected_answer(kb):
    notes = kb.import_(*sample("starexec"), name="d", cutoff=10).context["notes"]
    assert runs(kb) == [
        ("a", "QF_BV/f/i.smt2", "solved", 1.5),
        ("b", "QF_BV/f/i.smt2", "solved", 0.5),
    ]
    wrong = [(row["algorithm"], row["wrong"]) for row in kb.query("rank").rows]
    assert wrong == [("a", 0), ("b", 1)]
    assert notes == [
        "Left out 1 row that StarExec had not finished.",
        "Stored as solved, but not believed: 1 wrong answer. `check` names the instances.",
    ]
    (instance,) = rows(kb, "instances")
    assert (instance["logic"], instance["family"]) == ("QF_BV", "f")


def test_smt_comp_keeps_apart_two_benchmarks_with_one_path(read_text):
    found = read_text(sample("starexec")[0].read_text().replace("i.smt2,1,b", "i.smt2,2,b"))
    assert len({*cells(found, "instance")}) == 2


def test_smt_comp_json_is_judged_by_wall_time(read):
    found = cells(read(SAMPLES / "smtcomp"))
    assert found == [
        ("a", "QF_BV/f/g/i.smt2", "solved", 1.5),
        ("b", "QF_BV/f/g/i.smt2", "timeout", 10.5),
    ]


def test_the_cloud_track_of_smt_comp_measures_only_wall_time(read_text):
    text = re.sub(r'"(cpu_time|memory_usage)": \d+', r'"\1": 0', sample("smtcomp")[0].read_text())
    found = read_text(text.replace("SingleQuery", "Cloud"))
    assert [field.name for field in found.fields] == ["time"]


def test_smt_comp_answers_against_their_track_are_wrong(read_text):
    text = sample("smtcomp")[0].read_text().replace("SingleQuery", "UnsatCore")
    assert cells(read_text(text), "status") == [("wrong",), ("timeout",)]


def test_edacc_tells_instances_apart_by_hash_and_skips_running_jobs(read):
    assert cells(read(SAMPLES / "edacc")) == [
        ("a", "i.cnf (00)", "solved", 1.5),
        ("a", "i.cnf (ff)", "solved", 2),
        ("b", "i.cnf (ff)", "timeout", 10),
    ]


def test_spl_conqueror_in_both_dialects(kb):
    kb.import_(*sample("splconqueror"), name="d")
    assert runs(kb, "algorithm, status, Performance") == [
        ("A,B,x=2,y=4", "crash", None),
        ("A,B,x=2,y=4", "solved", 3.5),
        ("A,B,x=2,y=4", "solved", 4),
        ("A,x=1,y=0.5", "solved", 2.5),
    ]
    assert rows(kb, "algorithms")[1] == {
        "algorithm": "A,x=1,y=0.5",
        "A": 1,
        "B": 0,
        "root": 1,
        "x": 1,
        "y": 0.5,
    }
    assert kb.describe().context["criterion"] is None


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("reader", "old", "new", "message"),
    [
        ("benchexec", "1.5s", "1.5 weeks", r"run 't/a.yml \[reach\]': the cputime '1.5 weeks'"),
        ("benchexec", '"wrong"', '"fine"', "unknown category 'fine'"),
        ("benchexec", "</result>", "", "not valid XML.*line"),
        ("benchexec", "dtd'>", f"dtd' [<!ENTITY e0 'x'>{ENTITIES}]>", "declares entities"),
        ("benchexec", "dtd'>", "dtd' [<!ENTITY e SYSTEM 'other.txt'>]>", "declares entities"),
        ("benchexec", "<environment>", "<a>" * 200, "nested more than 100"),
        ("benchexec_table", "\t0.5\t", "\t0.5\t1\t2", "line 5: this row has more"),
        ("splconqueror", "2,5", "slow", "row 1: 'Performance' must be a number"),
        (
            "splconqueror",
            '"Configuration"',
            '"ProgramName"/><data column="ProgramName"',
            "comes twice",
        ),
        ("hyperfine", "[1, 2]", '[1, "fast"]', r"results\[0\]: 'times' must be a number"),
        ("hyperfine", "[0, 0]", "[0]", "differ in length"),
        ("hyperfine", "\n]}", "", "line .*not valid JSON(?s:.*)unfinished"),
        ("hyperfine", "[1, 2]", "[" * 200_000, "nested too deeply"),
        ("google_benchmark", '"ms"', '"days"', r"benchmarks\[4\]: unknown time_unit"),
        ("pytest_benchmark", '"median": 2', '"median": -2', "a time of 0 or more"),
        ("satcomp2026", "sat-verified", "great", "line 2, column 'status': unknown status 'great'"),
        ("smtcomp", "SingleQuery", "Incremental", "incremental track"),
        ("smtcomp", '"a"', r'"\ud800"', "half of a character"),
        ("splconqueror", "results>", "vm>", "perfkb space add"),
        ("long", "algorithm", "Benchmark    Time    CPU   Iterations\n", "--benchmark_out"),
        ("long", "algorithm", 'Running ./b\n{\n  "context": {\n', "JSON that starts on line 2"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_place(read_text, reader, old, new, message):
    with pytest.raises(PerfkbError, match=message):
        read_text(sample(reader)[0].read_text().replace(old, new))


def test_defaults_and_namespaces_are_not_copied_into_every_element():
    root = parse_xml(
        io.BytesIO(b'<!DOCTYPE a [<!ATTLIST b c CDATA "long">]><a xmlns="long"><b/></a>')
    )
    assert (root[0].tag, root[0].attrib) == ("b", {})


@pytest.mark.parametrize(
    ("reader", "limit"),
    [
        ("benchexec", "markup.MAX_BYTES"),
        ("benchexec", "markup.MAX_TAGS"),
    ],
)
def test_documents_past_a_limit_of_size_are_refused(read, monkeypatch, reader, limit):
    monkeypatch.setattr(f"perfkb.readers.{limit}", 9)
    with pytest.raises(PerfkbError, match="the limit is 9"):
        read(SAMPLES / reader)
