from dataclasses import replace

import arff
import pytest

from perfkb import PerfkbError
from perfkb.readers.recognition import read_all
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.workspace import Workspace

DESCRIPTION = """scenario_id: tiny
performance_measures: PAR10
maximize: no
performance_type: runtime
algorithm_cutoff_time: 1.0e+02
default_steps: base
feature_steps:
  base: {provides: [size]}
  probe: {provides: 'no', requires: base}
metainfo_algorithms:
  1.10: {configuration: '', deterministic: true}
"""
KEYS = "@RELATION r\n@ATTRIBUTE instance_id STRING\n@ATTRIBUTE repetition NUMERIC\n"
RUNS = f"""{KEYS}@ATTRIBUTE algorithm STRING
@ATTRIBUTE PAR10 NUMERIC
@ATTRIBUTE runstatus {{ok , timeout , crash, other}}
@DATA
'i 1',1,"1.10",10,ok
"i 1",1,b,1000,timeout
j,1,'1.10',0.5,crash
j,1,b,30,ok
"""
FILES = {
    "description.txt": DESCRIPTION,
    "algorithm_runs.arff": RUNS,
    "feature_values.arff": (
        f"{KEYS}@attribute size real\n@attribute no real\n@data\n'i 1',1,4,?\n'i 1',2,6,?\nj,1,7,1"
    ),
    "feature_costs.arff": (
        f"{KEYS}@attribute base numeric\n@attribute probe numeric\n@data\n'i 1',1,1,?\nj,1,2,3"
    ),
    "cv.arff": f"{KEYS}@attribute fold numeric\n@data\n'i 1',1,2\nj,1,1\n'i 1',2,1\nj,2,2",
    "ground_truth.arff": (
        "@relation r\n@attribute instance_id string\n@attribute x {SAT,UNSAT}\n"
        "@data\n'i 1',SAT\nj,?"
    ),
}


@pytest.fixture
def scenario(write):
    def scenario(*changes):
        for name, text in FILES.items():
            for old, new in changes:
                text = text.replace(old, new)
            folder = write(text, f"tiny/{name}").parent
        return folder

    return scenario


def scores(answer):
    return {row["algorithm"]: row["score"] for row in answer.rows}


def batches(*paths):
    """What the readers make of the files. Nothing is stored."""
    request = Request()
    with Workspace() as workspace:
        found = read_all([Source(path, workspace, request) for path in paths], request).batches
        return [replace(each, runs=workspace.rows(each.runs), origins=[]) for each in found]


@pytest.mark.parametrize("pattern", ["description.txt", "*"])
def test_any_of_its_files_stands_for_a_scenario(scenario, pattern):
    folder = scenario()
    (whole,) = batches(folder)
    assert batches(*sorted(folder.glob(pattern))) == [whole]


def test_runs_cutoff_features_costs_and_folds(kb, scenario):
    kb.import_(scenario(), name="d")
    assert scores(kb.query("rank")) == {"1.10": 505, "b": 515}
    assert scores(kb.query("rank using par2")) == {"1.10": 105, "b": 115}
    where = """size = 5 and "no" is null and "cost base" = 1 and fold = 2 and answer = 'sat'"""
    assert scores(kb.query(f"rank where {where} among deterministic = 'true'")) == {"1.10": 10}
    assert kb.sql("select time from runs where status = 'timeout'").rows == [{"time": None}]


def test_a_quality_counts_what_a_run_had_reached_at_its_limit(kb, scenario):
    changes = (
        ("runtime", "solution_quality"),
        ("maximize: no", "maximize: [true]"),
        (",crash", ",ok"),
    )
    kb.import_(scenario(*changes), name="d")
    assert list(scores(kb.query("rank")).items()) == [("b", 515), ("1.10", 5.25)]


@pytest.mark.parametrize("unknown", ["?", "?  # none\r", "'?'", "\n  - ?"])
def test_an_unknown_cutoff(scenario, unknown):
    (batch,) = batches(scenario(("1.0e+02", f"{unknown}\nalgorithm_cutoff_memory: ?")))
    assert (batch.cutoff, batch.criterion) == (None, "minimize(time)")


@pytest.mark.parametrize(
    ("using", "values", "stand_in"),
    [
        ("maximize(accuracy)", (0.5, 0.75), 0),
        ("maximize(gain)", (-3, 0), -6),
        ("maximize(gain)", (0, 2), -2),
        ("minimize(cost)", (0, 0), 1),
        ("minimize(cost)", (-4, -1), 0),
        ("minimize(time)", (2, 3), 6),
    ],
)
def test_exported_failures_get_the_worst_value_which_an_import_drops(
    load, tmp_path, using, values, stand_in
):
    measure = using[len("maximize(") : -1]
    runs = f"a,i,solved,{values[0]}\na,j,solved,{values[1]}\nb,i,timeout,\nb,j,solved,{values[1]}\n"
    kb = load(f"algorithm,instance,status,{measure}\n{runs}", using=using)
    folder = tmp_path / "out"
    kb.export("d", folder)
    written = arff.loads((folder / "algorithm_runs.arff").read_text())["data"]
    assert [row[3] for row in written] == [values[0], stand_in, values[1], values[1]]
    assert f"got {stand_in}, which is worse" in (folder / "readme.txt").read_text()
    (again,) = batches(folder)
    assert again.criterion == using
    assert [field.name for field in again.fields] == [measure]
    assert [value for _, _, _, status, value, _ in again.runs if status == "timeout"] == [None]


def test_repeated_runs(kb, scenario):
    kb.import_(scenario(("j,1,b,30,ok", "j,1,b,30,ok\nj,2,b,50,ok")), name="d")
    assert scores(kb.query("rank"))["b"] == 520


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("maximize: no", "", "description.txt: 'maximize' must say true or false"),
        ("1.0e+02", "long", "must be a number"),
        ("scenario_id: tiny", "a: [", "not valid YAML"),
        ("ATTRIBUTE PAR10", "ATTRIBUTE PAR2", "algorithm_runs.arff: there is no attribute 'PAR10'"),
        ("30,ok", "30", "algorithm_runs.arff, line 11: this row does not have one value"),
        ("b,30,ok", "50%d,30", "line 11: this row"),
        ("crash", "sulked", "unknown runstatus 'sulked'"),
        ("j,1,b", "?,1,b", "data row 4 has no instance_id"),
    ],
)
def test_faults_name_their_file(scenario, old, new, message):
    with pytest.raises(PerfkbError, match=message):
        batches(scenario((old, new)))


def test_a_published_scenario_with_two_measures(kb, data):
    kb.import_(data / "aslib/CSP-Minizinc-Obj-2016", name="d")
    means = kb.sql("select avg(obj) as mean from runs group by algorithm").rows
    assert kb.query("sbs").rows[0]["score"] == pytest.approx(min(row["mean"] for row in means))
    assert kb.query("sbs using par10").context["cutoff"] == 1200
