"""Traces from tools: fresh output where the tool installs, and else lines in its manner."""

import random
import shutil
import subprocess
import sys
from itertools import product

import pytest

from perfkb import PerfkbError

WEIGHTS = [[random.Random(9 * row + at).randint(1, 99) for at in range(9)] for row in range(3)]
GAINS = [sum(column) + at for at, column in enumerate(zip(*WEIGHTS, strict=True))]
LIMIT = 200
GUROBI = """Set parameter TimeLimit to value 60
Gurobi Optimizer version 12.0.1 build v12.0.1rc0
Optimize a model with 5 rows, 9 columns and 45 nonzeros
Variable types: 0 continuous, 9 integer (9 binary)
Found heuristic solution: objective 900.0000000
Presolve time: 0.50s
Barrier solved model in 9 iterations and 1.00 seconds
Optimal objective 1.00000000e+02
H    4     2                     400.1234567  100.00000  75.0%   2.5    7s
    90    20  150.00000    5    3  400.12346  120.00000  70.0%   2.5   10s
*  120    11              12     200.0000000  150.00000  25.0%   2.1   31s
Explored 300 nodes (900 simplex iterations) in 60.01 seconds
Time limit reached
Best objective 2.000000000000e+02, best bound 1.600000000000e+02, gap 20.0000%
"""
CPLEX = """CPXPARAM_TimeLimit                               60
Found incumbent of value 800.000000 after 0.25 sec. (1.00 ticks)
MIP emphasis: balance optimality and feasibility.
*     0+    0                          500.0000      100.0000            80.00%
Elapsed time = 4.00 sec. (9.00 ticks, tree = 0.01 MB, solutions = 2)
*    40    12      integral     0      180.0000      170.0000      311    5.56%
Total (root+branch&cut) =   12.00 sec. (30.00 ticks)
MIP - Integer optimal solution:  Objective =  1.8000000000e+02
Solution time =   12.00 sec.  Iterations = 400  Nodes = 50
Dual simplex - Optimal:  Objective =  1.8000000000e+02
Solution time =    0.01 sec.  Iterations = 0 (0)
"""


def cells(kb, sql):
    return [tuple(row.values()) for row in kb.sql(sql)]


@pytest.fixture
def logs(kb, write, tmp_path):
    def logs(texts, **options):
        for name, text in texts.items():
            write(text, f"logs/{name}.log")
        kb.import_(f"{tmp_path}/logs/{{algorithm}}/{{instance}}.log", name="d", **options)
        return kb

    return logs


def knapsack(sign, further=""):
    def terms(numbers):
        return " ".join(f"{number:+d} x{at}" for at, number in enumerate(numbers))

    rows = "".join(f" c{at}: {terms(row)} <= {LIMIT}\n" for at, row in enumerate(WEIGHTS))
    sense, names = "Maximize" if sign > 0 else "Minimize", " ".join(f"x{at}" for at in range(9))
    objective = terms(sign * gain for gain in GAINS)
    return f"{sense}\n obj: {objective}\nSubject To\n{rows}{further}Binaries\n {names}\nEnd\n"


def solve(solver, model):
    if solver == "cbc":
        if not shutil.which("cbc"):
            pytest.skip("needs cbc")
        subprocess.run(["cbc", model, "-solve"], check=True)
    elif solver == "highs":
        highs = pytest.importorskip("highspy").Highs()
        highs.readModel(model)
        highs.run()
    else:
        scip = pytest.importorskip("pyscipopt").Model()
        scip.readProblem(model)
        scip.optimize()


@pytest.mark.parametrize("solver", ["cbc", "highs", "scip"])
def test_fresh_logs(logs, write, capfd, solver):
    def total(numbers, chosen):
        return sum(map(int.__mul__, numbers, chosen))

    choices = product((0, 1), repeat=9)
    best = max(total(GAINS, c) for c in choices if all(total(w, c) <= LIMIT for w in WEIGHTS))
    models = {"max": knapsack(1), "min": knapsack(-1), "no": knapsack(-1, " d: x0 + x1 >= 3\n")}
    texts = {}
    for name, model in models.items():
        solve(solver, str(write(model, f"{name}.lp")))
        texts[f"{solver}/{name}"] = capfd.readouterr().out
    known = write(f"=opt= max {best}\n=opt= min {-best}\n=inf= no\n", "known.solu")
    kb = logs(texts, cutoff=60, attributes=known)
    assert cells(
        kb, "select status, answer, round(cost), round(bound) from runs order by instance"
    ) == [
        ("solved", "optimal", -best, -best),
        ("solved", "optimal", -best, -best),
        ("solved", "unsat", None, None),
    ]
    assert [row["successes"] for row in kb.query("ert(best_known + 0.01)")] == [1, 1, 0]
    assert kb.query("rank").rows[0]["solved"] == 3
    assert kb.query("ecdf").rows[-1]["share"] == 1


def test_gurobi_and_cplex(logs):
    kb = logs({"g/i": GUROBI, "c/i": CPLEX})
    assert cells(kb, "select status, time, cost, bound from runs order by algorithm") == [
        ("solved", 12, 180, 180),
        ("timeout", 60.01, 200, 160),
    ]
    assert cells(kb, "select algorithm, spent, value from traces order by all") == [
        *[("c", 0.25, 800), ("c", 4, 500), ("c", 12, 180)],
        *[("g", 0.5, 900), ("g", 7, 400.1234567), ("g", 31, 200)],
    ]
    assert kb.list().rows[0]["cutoff"] == 60


def test_without_a_summary_cplex_has_the_bound_of_its_last_node(logs):
    nodes = (
        "     90    20      174.0000     7      180.0000      173.5000      520    3.61%\n"
        "     95     0      174.0000     7      180.0000      Cuts: 43      560    3.61%\n"
    )
    before, total, _ = CPLEX.partition("Total (root+branch&cut) =   12.00 sec.")
    kb = logs({"c/i": f"{before}{nodes}{total}\n"})
    assert cells(kb, "select cost, bound from runs") == [(180, 173.5)]


def test_best_known_values_may_leave_out_the_extension(logs, write):
    known = write("=opt= air 170\n=opt= mas.clq 160\n=opt= twin 150\n", "known.solu")
    names = ("air.mps.gz", "mas.clq.lp", "twin.lp", "twin.mps")
    kb = logs({f"g/{name}": GUROBI for name in names}, attributes=known)
    answer = kb.query("ert(best_known) where best_known > 0")
    assert (answer["instance"], answer["target"]) == (list(names[:2]), [170, 160])


@pytest.mark.parametrize(("best", "noisy"), [("0", "-4.4e-16"), ("200", "199.9999999999999")])
def test_a_solvers_rounding_error_is_no_gap(logs, best, noisy):
    texts = {
        f"{name}/i": GUROBI.replace("200.0000000", value).replace("2.000000000000e+02", value)
        for name, value in [("exact", best), ("noisy", noisy)]
    }
    kb = logs(texts)
    first, second = kb.query("rank using primal_integral(cost)")["score"]
    assert first == pytest.approx(second)
    assert kb.query("convergence(relative = true)")["median"].count(0) == 4


def test_only_a_whole_log_of_one_solve_counts(logs):
    loose = GUROBI.replace("Time limit reached", "Optimal solution found (tolerance 2.00e-01)")
    kb = logs({"a/cut": GUROBI.partition("H ")[0], "a/loose": loose, "a/twice": GUROBI * 2})
    assert cells(kb, "select status, result from runs order by instance") == [
        ("unknown", "cut off"),
        ("solved", "gap limit"),
        ("timeout", "several runs in one log"),
    ]
    assert cells(kb, "select instance from runs where cost is not null") == [("loose",)]


def test_o_lines_under_timestamps(logs):
    text = "0.50/1.00\to 90\n2.00/3.00\to 40\n4.00/5.00\ts OPTIMUM FOUND\n"
    kb = logs({"a/i": text + "WCTIME=5.1\nCPUTIME=4.1\nTIMEOUT=false\nMEMOUT=false\n"}, cutoff=9)
    assert cells(kb, "select spent, value from traces") == [(0.5, 90), (2, 40)]


def test_a_pattern_reads_any_log(logs):
    texts = {"a/i": "best 3 after 10\nbest 2 after 20\nbest 8 after 30\n"}
    trace = r"fitness=best (\d+) after (?P<evaluations>\d+)"
    with pytest.raises(PerfkbError, match="up and down"):
        logs(texts, trace=trace)
    with pytest.raises(PerfkbError, match="no clock"):
        logs(texts, trace=r"cost=best (\d+)")
    kb = logs(texts, trace=trace, using="highest(fitness)")
    assert kb.query("rank cutoff 25 evaluations").rows[0]["score"] == 3


def test_ioh(kb, tmp_path):
    ioh = pytest.importorskip("ioh")
    logger = ioh.logger.Analyzer(root=str(tmp_path), folder_name="out", algorithm_name="walk")
    problem = ioh.get_problem(1, 1, 4, ioh.ProblemClass.PBO)
    problem.attach_logger(logger)
    for counts in ([1, 0, 4, 2], [2, 3, 1, 1, 1]):
        for ones in counts:
            problem([1] * ones + [0] * (4 - ones))
        problem.reset()
    logger.close()
    kb.import_(tmp_path / "out", name="d")
    assert cells(kb, "select best_y, evaluations from runs order by repetition") == [(4, 4), (3, 5)]
    assert kb.query("ert(4)").rows[0]["ert"] == 3 + 5


def test_coco(kb, tmp_path, monkeypatch):
    cocoex = pytest.importorskip("cocoex")
    monkeypatch.chdir(tmp_path)
    observer = cocoex.Observer("bbob", "result_folder: out algorithm_name: line")
    gains = []
    for problem in cocoex.Suite("bbob", "instances: 1-2", "dimensions: 2 function_indices: 1"):
        problem.observe_with(observer)
        values = [problem([x, x]) for x in range(-5, 5)]
        gains.append(values[0] - min(values))
    kb.import_("exdata", name="d")
    found = cells(
        kb, "select max(value) - min(value) from traces group by repetition order by repetition"
    )
    assert [gain for (gain,) in found] == pytest.approx(gains)
    assert "51 distances" in kb.query("ecdf").caption


def test_an_index_names_no_file_outside_its_folder(kb, write):
    index = write("funcId = 1, DIM = 2, algId = 'a'\n%\n../x.dat, 1:9|1\n", "in/f1.info")
    with pytest.raises(PerfkbError, match="outside"):
        kb.import_(index, name="d")


@pytest.mark.skipif(sys.platform == "win32", reason="measuring needs Linux or macOS")
def test_measure_stamps_lines_that_a_pipe_would_hold_back(kb, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    program = "import time; print('o 9'); print('o 11'); time.sleep(0.3); print('o 4')"
    kb.measure([sys.executable, "-S", "-c", program], name="d", trace=r"cost=^o (\d+)", repeat=1)
    (first, nine), (second, four) = cells(kb, "select spent, value from traces")
    assert (nine, four) == (9, 4) and second - first > 0.1
    assert kb.query("rank").rows[0]["score"] == 4


def test_several_objectives_are_refused(kb, write):
    write("evaluations raw_y F2\n1 0.5 4\n2 0.2 5\n", "in/x.dat")
    index = write("funcId = 1, DIM = 2, algId = 'a'\n%\nx.dat, 1:2|1\n", "in/f1.info")
    with pytest.raises(PerfkbError, match="several objectives"):
        kb.import_(index, name="d")


def scip_run(model, cost):
    return f"""hard mem limit: 100
@01 /models/{model} ===========
SCIP version 8.0.0 [precision: 8 byte]
limits/time = 60
presolving:
SCIP Status        : problem is solved [optimal solution found]
Solving Time (sec) : 2.00
Primal Bound       : +{cost} (1 solutions)
Dual Bound         : +{cost}
=ready=
"""


def test_a_scip_test_run_has_a_run_for_each_instance(kb, write, tmp_path):
    text = scip_run("p.mps.gz", 7) + "@01 /models/cut.lp ====\n" + scip_run("q.clq.lp", 9)
    with pytest.raises(PerfkbError, match=r"check\.\*\.\{algorithm\}\.out"):
        kb.import_(write(text, "check.short.a.out"), name="d")
    write(scip_run("p.mps.gz", 7), "check.short.b.out")
    for name in ("fresh", "cached"):
        kb.import_(f"{tmp_path}/check.*.{{algorithm}}.out", name=name)
        runs = f"select algorithm, instance, status, cost from runs where dataset = '{name}'"
        assert sorted(cells(kb, runs)) == [
            ("a", "cut", "unknown", None),
            ("a", "p", "solved", 7),
            ("a", "q.clq", "solved", 9),
            ("b", "p", "solved", 7),
        ]
