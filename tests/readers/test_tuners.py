"""Optuna, MLflow and SMAC."""

import json
import math
import random
from pathlib import Path

import pytest

from perfkb import PerfkbError
from perfkb.readers.doubts import Doubt
from perfkb.readers.interface import File
from perfkb.readers.recognition import READERS, reader_named
from perfkb.readers.request import Role
from perfkb.readers.source import Source
from perfkb.store.workspace import Workspace

SAMPLES = Path(__file__).parent / "samples"
HEADER = "number,value,params_x,state\n"


def cells(batch, *keys):
    return [tuple(run[key] for key in keys) for run in batch.runs]


def options(batch):
    found = (each for each in batch.algorithm_attributes if each.field.role == "option")
    return {each.field.name: list(each.values.values()) for each in found}


@pytest.fixture
def text(read, write):
    """Reads a text as the only file of a folder."""
    return lambda text, **options: read(write(text, "one/trials.txt").parent, **options)


def test_only_complete_optuna_trials_are_results(read):
    batch = read(SAMPLES / "optuna")
    assert options(batch) == {
        "lr": [0.01, 0.1],
        "momentum": [0.9, None],
        "optimizer": ["sgd", "adam"],
        "layers": ["64,32", "128,64"],
        "norm": [1, 0],
    }
    assert cells(batch, "value", "duration", "trial", "size") == [
        (0.25, 62.5, 2, 40),
        (0.5, 30, 0, 80),
    ]
    assert batch.fields[0].better is None
    assert "3 trials without a valid result: 1 PRUNED, 1 FAIL, 1 COMPLETE" in batch.notes[0]


def test_unfinished_trials_are_kept_on_request_but_never_their_values(read):
    batch = read(SAMPLES / "optuna", statuses={"PRUNED": "timeout", "FAIL": "crash"})
    unsolved = {each for each in cells(batch, "status", "value") if each[0] != "solved"}
    assert unsolved == {("timeout", None), ("crash", None)}


def test_no_failure_flatters_a_configuration(text):
    rows = "0,1,a,COMPLETE\n1,,a,FAIL\n2,2,b,COMPLETE\n3,0,b,PRUNED\n" + "4,,c,FAIL\n" * 3
    batch = text(HEADER + rows)
    assert cells(batch, "algorithm", "value") == [("x=b", 2)]
    assert batch.notes[-1] == "These settings have only ever failed: x = 'c' (3 times)."
    with pytest.raises(PerfkbError, match="no configuration has a result: the trials are 1 FAIL"):
        text(HEADER + "0,,a,FAIL\n")
    with pytest.raises(PerfkbError, match="row 1: unknown state 'LOST'"):
        text(HEADER + "0,1,a,LOST\n")


@pytest.mark.parametrize(
    "written",
    [
        "number,values_0,values_1,params_x,state\n0,1,2,3,TrialState.COMPLETE\n",
        "Number,State,Objective 0,Objective 1,Param x\n0,Complete,1,2,3\n",
        '[{"number": 0, "values": [1, 2], "params": {"x": 3}, "state": "COMPLETE"}]',
        "number,values,values,datetime_start,params,state\n,0,1,,x,\n0,1,2,,3,COMPLETE\n",
    ],
)
def test_the_forms_of_an_optuna_study(text, written):
    assert cells(text(written), "algorithm", "values_0", "values_1") == [("x=3", 1, 2)]


@pytest.mark.parametrize(
    ("column", "met", "violated"),
    [
        ("system_attrs_constraints", '"(-7.5, 0.0)"', '"(-1.0, 1e-05)"'),
        ("system_attrs_constraints", "[np.float64(-1.0)]", "[inf]"),
        ("system_attrs_constraints:budget", "0", "2"),
    ],
)
def test_an_infeasible_trial_is_no_result(text, column, met, violated):
    rows = f"{column},{HEADER}{met},0,1,a,COMPLETE\n{violated},1,9,b,COMPLETE\n"
    assert cells(text(rows), "value") == [(1,)] and "1 INFEASIBLE" in text(rows).notes[0]
    assert cells(text(rows, statuses={"INFEASIBLE": "solved"}), "value") == [(1,), (9,)]


def test_an_empty_parameter_that_no_other_decides_is_the_choice_none(text):
    chance = random.Random(1)
    lines = ["number,value,params_x,params_opt,params_depth,params_nesterov,params_big,state"]
    for number in range(30):
        x, opt = chance.random(), chance.choice(["adam", "sgd"])
        nesterov = chance.randint(0, 1) if opt == "sgd" else ""
        big = chance.randint(1, 2) if x > 0.5 else ""
        lines.append(f"{number},1,{x},{opt},{chance.choice(['', 4, 8])},{nesterov},{big},COMPLETE")
    found = {name: set(values) for name, values in options(text("\n".join(lines))).items()}
    assert found["depth"] == {"None", "4", "8"}
    assert (found["nesterov"], found["big"]) == ({None, 0, 1}, {None, 1, 2})


@pytest.mark.parametrize("first", [2, 3])
def test_a_study_grows_until_it_shows_that_choice(kb, write, first):
    """After three trials, `trees` still seems to decide whether `depth` is set."""
    header = "number,value,params_depth,params_trees,state\n"
    rows = [f"{trial},COMPLETE\n" for trial in ("0,1,4,10", "1,2,8,10", "2,3,,20", "3,4,4,20")]
    for count in (first, len(rows)):
        kb.import_(write(header + "".join(rows[:count])), name="d")
    found = kb.sql("select depth from runs join algorithms using (algorithm) order by value")
    assert [row["depth"] for row in found.rows] == ["4", "8", "None", "4"]


def test_mlflow_writes_that_choice_as_a_word(text):
    rows = "run_id,metrics.loss,params.depth,params.lr\na,1,None,1\nb,2,4,1\nc,3,,1\n"
    assert set(options(text(rows))["depth"]) == {"None", "4", None}


def test_joined_studies_are_asked_about(text):
    rows = "data,number,value,params_x,state\niris,0,1,a,COMPLETE\nwine,0,5,a,COMPLETE\n"
    with pytest.raises(Doubt, match="several studies, one for each 'data'"):
        text(rows)
    assert cells(text(rows, instances=("data",)), "instance") == [("data=iris",), ("data=wine",)]


def test_a_study_grows_and_gains_a_parameter(kb, write):
    kb.import_(write(HEADER + "0,1,a,COMPLETE\n1,,b,RUNNING\n"), name="d")
    later = "number,value,params_x,params_y,state\n0,1,a,,COMPLETE\n1,2,b,7,COMPLETE\n"
    summary = kb.import_(write(later), name="d")
    assert {"property": "this import", "value": "1 added, 1 already there"} in summary.rows


def test_the_influences_of_a_planted_study(kb, write):
    """`momentum` is set only under sgd, so its presence must not take the credit for that."""
    chance = random.Random(1)
    lines = ["number,value,params_lr,params_depth,params_momentum,params_opt,params_idle,state"]
    for number in range(60):
        lr, depth = chance.choice([1e-4, 1e-3, 1e-2, 1e-1]), chance.randint(1, 6)
        opt, momentum = chance.choice([("adam", ""), ("sgd", chance.random())])
        value = 9 + math.log10(lr) + 0.3 * depth + 0.7 * (opt == "sgd") + chance.gauss(0, 0.01)
        value, state = chance.choice([(value, "COMPLETE")] * 4 + [(0, "PRUNED"), ("", "FAIL")])
        lines.append(f"{number},{value},{lr},{depth},{momentum},{opt},{chance.random()},{state}")
    kb.import_(write("\n".join(lines)), name="d")
    found = [tuple(row.values())[:2] for row in kb.query("influence(learn) top 3").rows]
    planted = {"lr": 3, "depth": 1.5, "opt": 0.7}
    assert found == [(name, pytest.approx(size, rel=0.1)) for name, size in planted.items()]


def test_mlflow_keeps_trials_and_no_secrets(read):
    batch = read(SAMPLES / "mlflow")
    assert cells(batch, "algorithm", "loss", "f1", "run_id") == [
        ("depth=3,lr=0.1", 0.5, 0.5, "c3"),
        ("depth=None,lr=0.01", 0.25, 0.75, "b2"),
    ]
    assert "hidden" not in repr(batch)
    assert "kim" not in repr(batch)


def test_an_mlflow_tag_names_the_instance_and_failures_then_count(read):
    batch = read(SAMPLES / "mlflow", columns={"data": Role("instance")})
    assert ("data=wine", "crash", None) in cells(batch, "instance", "status", "loss")


def test_mlflow_folds_or_their_mean(text):
    rows = (
        "run_id,status,metrics.loss,metrics.mean,params.x,tags.mlflow.parentRunId\n"
        "a,FINISHED,1,,5,c\nb,FINISHED,3,,5,c\nc,FINISHED,,2,5,\n"
    )
    assert cells(text(rows), "loss") == [(1,), (3,)]
    assert cells(text(rows, measures=("mean",)), "mean") == [(2,)]


def test_runs_of_two_mlflow_experiments_are_asked_about(text):
    rows = "experiment_id,metrics.loss,params.x\n1,0.5,a\n2,0.25,a\n"
    with pytest.raises(Doubt, match=r"row 2: .* in another experiment too"):
        text(rows)
    assert len(set(cells(text(rows, instances=("experiment_id",)), "instance"))) == 2


@pytest.mark.parametrize(
    "table",
    [
        "solver,instance,params.seed,metrics.time\na,i,1,2\n",
        "benchmark,mode,score,unit\ni,fast,1,ms\n",
        "number,params,value\n1,{},2\n",
    ],
)
def test_a_table_that_only_resembles_a_tools_is_not_taken_for_it(write, table):
    with Workspace() as workspace:
        source = Source(write(table), workspace)
        assert not any(reader_named(name).recognises(File(source)) for name in READERS)


def test_a_text_that_differs_in_each_mlflow_run_is_no_option(text):
    rows = "".join(f"FINISHED,1,{at % 2},out/{at}\n" for at in range(10))
    assert options(text("status,metrics.loss,params.x,params.folder\n" + rows)) == {"x": [0, 1]}


def test_the_download_of_mlflow_needs_its_metrics_named(text):
    rows = "Run ID,Source Type,Source Name,Status,x,loss,tag\na,LOCAL,t.py,FINISHED,5,0.5,z\n"
    with pytest.raises(PerfkbError, match="name each metric with --measure"):
        text(rows)
    assert cells(text(rows, measures=("loss",)), "algorithm", "loss") == [("x=5", 0.5)]


def test_smac_seeds_are_repetitions_and_stand_in_costs_no_results(read):
    assert cells(read(SAMPLES / "smac"), "algorithm", "cost") == [
        ("kernel=linear,shrink", 0.5),
        ("kernel=linear,shrink", 0.75),
        ("kernel=poly,degree=3", 0.25),
    ]


def history(*trials):
    return json.dumps({"data": trials, "configs": {"1": {"x": 5}}, "config_origins": {}})


@pytest.mark.parametrize(
    "written",
    [
        lambda name, cost, _, state: [[1, name, 0], [cost, 4, {"__enum__": state}, {}]],
        lambda name, cost, state, _: [1, name, 0, None, cost, 4, state, 0, 0, {}],
        lambda name, cost, state, _: [1, name, 0, None, cost, 4, 3.5, state, 0, 0, {}],
    ],
)
def test_older_smac_layouts_on_instances(text, written):
    solved, late = ("a", 0.5, 1, "StatusType.SUCCESS"), ("b", 40, 3, "StatusType.TIMEOUT")
    batch = text(history(written(*solved), written(*late)))
    assert cells(batch, "instance", "status", "cost", "time") == [
        ("a", "solved", 0.5, 4),
        ("b", "timeout", None, 4),
    ]


def test_smac_budgets_are_no_repetitions(text):
    trials = ([1, None, 0, budget, [1 / budget, 7], 4, 1, 0, 0, {}] for budget in (1, 4))
    assert cells(text(history(*trials)), "algorithm", "cost_0", "cost_1") == [
        ("budget=1", 1, 7),
        ("budget=4", 0.25, 7),
    ]


def test_a_trial_needs_only_the_objectives_that_are_judged(load):
    study = "number,values_0,values_1,params_x,state\n0,inf,2,5,COMPLETE\n1,1,3,7,COMPLETE\n"
    assert load(study, using="minimize(values_1)").query("sbs").rows[0]["algorithms"] == ["x=5"]


def test_a_row_of_a_race_without_a_name_is_refused(read, write):
    race = write('"","1","2","3"\n"1",5,4,NA\n"",6,4,NA\n', "race/experiments.csv")
    with pytest.raises(PerfkbError, match=r"line 3.*empty"):
        read(race.parent)
