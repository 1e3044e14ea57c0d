"""Figures over runs, ranks, gaps and estimated runs, against NumPy and SciPy."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import perfkb
from perfkb import PerfkbError

NAMES = "abcd"
RANDOM = np.random.default_rng(1)
COSTS = RANDOM.integers(8, size=(4, 16, 9)) + np.array([0.0, 1, 3, 0])[:, None, None] + 10
"""By algorithm, instance and seed. d fails on the first three instances."""
COSTS[3, :3] = np.inf
MEDIANS = np.median(COSTS, axis=2)


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    lines = ["algorithm,instance,seed,status,cost"]
    for (row, instance, seed), cost in np.ndenumerate(COSTS):
        outcome = "crash," if cost == np.inf else f"solved,{cost}"
        lines.append(f"{NAMES[row]},i{instance:02},{seed},{outcome}")
    (folder / "runs.csv").write_text("\n".join(lines))
    kb = perfkb.open(folder / "kb.duckdb")
    kb.import_(folder / "runs.csv", name="d", using="minimize(cost)")
    return kb


def by_algorithm(answer, column):
    return dict(zip(answer["algorithm"], answer[column], strict=True))


def table_of(cells, header="algorithm,instance,cost"):
    return "\n".join([header, *cells.split()])


def test_statistics_of_runs(seeds):
    listed = ", ".join(f"{name}(cost)" for name in ("mean", "sd", "median", "iqr", "min", "max"))
    (row,) = seeds.query(f"table({listed}) among [b]")
    runs = COSTS[1].ravel()
    expected = [runs.mean(), runs.std(ddof=1), np.median(runs), stats.iqr(runs), 11, 18]
    assert list(row.values())[1:] == pytest.approx(expected)


def test_a_statistic_on_no_instance_is_empty(seeds):
    answer = seeds.query("table(x = (max(cost) where name = 'i01')) among [b] by name")
    assert answer["b"][:3] == [None, COSTS[1, 1].max(), None]


def test_failed_runs_are_left_out_only_on_request(seeds):
    for figure in ("mean(cost)", "median(score)"):
        with pytest.raises(PerfkbError, match="27 runs, first of 'd', are unsolved"):
            seeds.query(f"table({figure})")
    answer = seeds.query("table(solved, m = mean(cost, of = solved))")
    assert by_algorithm(answer, "m")["d"] == pytest.approx(COSTS[3, 3:].mean())
    assert by_algorithm(answer, "solved")["d"] == 13
    answer = seeds.query("table(m = mean(score)) using minimize(cost, penalty = 99)")
    assert by_algorithm(answer, "m")["d"] == pytest.approx(COSTS[3].clip(max=99).mean())


def test_a_missing_run_counts_in_a_statistic_of_scores(load):
    kb = load(table_of("a,i,1 a,j,3 b,i,1", "algorithm,instance,time"), cutoff=10)
    assert kb.query("table(m = max(score)) missing worst")["m"] == [3, 20]
    with pytest.raises(PerfkbError, match="1 run, first of 'b'"):
        kb.query("table(max(time)) missing worst")


def test_ranks_with_ties_and_failures(seeds):
    answer, ranks = seeds.query("ranks"), stats.rankdata(MEDIANS, axis=0)
    assert by_algorithm(answer, "mean_rank") == dict(zip(NAMES, ranks.mean(axis=1), strict=True))
    assert by_algorithm(answer, "best")["d"] == (MEDIANS.min(axis=0) == MEDIANS[3]).sum()
    found = answer.context["friedman"], answer.context["p"]
    assert found == pytest.approx(tuple(stats.friedmanchisquare(*ranks)))
    width = np.ptp(ranks.mean(axis=1)) / np.sqrt(4 * 5 / (12 * 16))
    assert answer["p"][-1] == pytest.approx(stats.studentized_range.sf(width, 4, np.inf), rel=1e-4)
    assert seeds.query("ranks where name = 'i05'")["p"] == [None] * 4


def test_rank_tests_over_instances_and_repetitions(seeds):
    (row,) = seeds.query("compare(d, c, test = ranks)")
    differences = MEDIANS[2] - MEDIANS[3].clip(max=1e6)
    differences[:3] = -1e6
    assert row["p"] == pytest.approx(stats.wilcoxon(differences).pvalue)
    assert (row["ratio"], row["wins"]) == (None, (differences > 0).sum())
    for at, row in enumerate(seeds.query("compare(a, d, test = ranks) by name")):
        expected = stats.mannwhitneyu(COSTS[3, at], COSTS[0, at])
        assert (row["p"], row["a12"]) == pytest.approx((expected.pvalue, expected.statistic / 81))
    with pytest.raises(PerfkbError, match="cannot be added up"):
        seeds.query("compare(a, d)")
    with pytest.raises(PerfkbError, match="unknown test 'rank'"):
        seeds.query("compare(a, b, test = rank)")


def test_versus_adjusts_its_rank_tests(seeds):
    answer = seeds.query("versus(c, test = ranks) among [a, b, c]")
    alone = [seeds.query(f"compare({name}, c, test = ranks)")[0]["p"] for name in "ab"]
    assert min(answer["p"]) == pytest.approx(2 * min(alone))
    assert answer["direction"] == ["better", "better"]


def test_the_usual_table(seeds):
    answer = seeds.query("table(mean(cost), sd(cost), against = a) among [a, c] by name")
    is_worse = stats.mannwhitneyu(COSTS[2], COSTS[0], axis=1).pvalue < 0.05
    worse = "\N{MINUS SIGN}"
    assert answer["c mark"] == [
        *np.where(is_worse, worse, "="),
        f"0/{sum(~is_worse)}/{sum(is_worse)}",
    ]
    assert "instances" not in answer.columns
    first, second = COSTS[0, 0], COSTS[2, 0]
    cells = [f"{runs.mean():.3f} ± {runs.std(ddof=1):.3f}" for runs in (first, second)]
    lines = answer.to_markdown().splitlines()
    assert lines[0] == "| name | a | c |"
    assert lines[2] == f"| i00 | **{cells[0]}** | {cells[1]} {answer['c mark'][0]} |"
    assert r" $\pm$ " in answer.to_latex() and "U+" not in answer.to_latex()


def test_idle_columns_stay_out_and_whole_costs_print_whole(load):
    kb = load(table_of("a,i,1001 a,j,2002 b,i,1003 b,j,2001"), using="minimize(cost)")
    assert kb.query("table").columns == ["algorithm", "score"]
    assert kb.query("table(solved)").columns == ["algorithm", "solved"]
    lines = kb.query("table by name").to_markdown().splitlines()
    assert [lines[0], lines[2]] == ["| name | a | b |", "| i | **1001** | 1003 |"]
    assert lines[4] == "| total | **1501.5** | 1502 |"


def test_questions_and_baselines_as_figures(seeds):
    answer = seeds.query(
        """let lead(x) = compare(x, b).wins;
        table(wins, ratio, v = versus(b).wins, own = lead(algorithm), against = b) among [a, b]"""
    )
    wins = (MEDIANS[0] < MEDIANS[1]).sum()
    assert (answer["wins"], answer["v"], answer["own"]) == ([wins, None], [wins, None], [wins, 0])
    assert answer["ratio"] == pytest.approx([MEDIANS[0].mean() / MEDIANS[1].mean(), 1])
    answer = seeds.query("table(r = score / (rank top 1).score, m = min(rank.score)) among [a, b]")
    assert answer["r"][0] == 1 < answer["r"][1] and answer["m"] == [MEDIANS[0].mean()] * 2


def test_a_named_set_is_a_row_and_a_curve(seeds):
    answer = seeds.query("table(score, pair = [b, c], vbs) among [a, b, c]")
    expected = [MEDIANS[1:3].min(axis=0).mean(), MEDIANS[:3].min(axis=0).mean()]
    assert answer["algorithm"][-2:] == ["pair", "virtual best"]
    assert answer["score"][-2:] == pytest.approx(expected)
    lines = seeds.plot(answer, chart="cactus").chart.panels[0].layers
    (curve,) = (line for line in lines if line.name == "pair")
    assert list(curve.y) == sorted(MEDIANS[1:3].min(axis=0))


def test_pictures_of_ranks_and_runs(seeds):
    answer = seeds.query("ranks")
    layers = seeds.plot(answer).chart.panels[0].layers
    bars = [(bar.x, bar.x2) for bar in layers if getattr(bar, "width", 0) == 4]
    ranks, critical = answer["mean_rank"], answer.context["critical_difference"]
    for low in ranks:
        for high in (rank for rank in ranks if rank > low):
            assert any(x <= low and high <= x2 for x, x2 in bars) == (high - low < critical)
    layers = seeds.plot(answer, chart="box").chart.panels[0].layers
    box = [layer for layer in layers if layer.name == "b"][1]
    assert [box.x, box.x2] == list(np.quantile(COSTS[1], [0.25, 0.75]))


def test_rank_says_where_the_ranks_disagree(load, tmp_path):
    kb = load(table_of("a,i,1 a,j,1 a,k,900 b,i,2 b,j,2 b,k,800"), using="minimize(cost)")
    assert "b has the best score, but a the best mean rank" in kb.query("rank").caption
    assert "disagree" not in kb.query("rank where name != 'k'").caption
    assert "the mean favours b" in str(kb.report("d", file=tmp_path / "d.html"))
    code = f"""import perfkb, sys
perfkb.open({str(kb.path)!r}).query("rank; table(mean(cost), best)")
assert "numpy" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_gap_and_hits(load, write):
    known = write("instance,best_known\ni,-125\nj,50\nk,\n")
    runs = table_of("a,i,-100 b,i,-90 a,j,50 b,j,55 a,k,0 b,k,0")
    kb = load(runs, using="minimize(cost)", attributes=[known])
    answer = kb.query("rank using gap(cost)")
    assert (answer["total"], answer["hits"]) == (pytest.approx([20, 38]), [2, 1])
    higher = kb.query("rank using gap(cost, best = null, better = higher)")
    assert by_algorithm(higher, "total") == pytest.approx({"a": 100 / 9 + 100 / 11, "b": 0})
    assert "hits" not in kb.query("rank").columns


@pytest.mark.parametrize("using", ["minimize(cost / best(cost))", "quality(cost)"])
def test_a_ratio_to_a_negative_best_is_refused(load, using):
    kb = load(table_of("a,i,-100 b,i,-90 a,j,50 b,j,55"), using="minimize(cost)")
    with pytest.raises(PerfkbError, match=r"where cost is negative.*'a' on 'i'"):
        kb.query(f"rank using {using}")
    assert kb.query(f"rank using {using} where name = 'j'")["algorithm"] == ["a", "b"]
    assert kb.query("rank using minimize(cost - best(cost))")["total"] == [0, 15]


def test_a_gap_to_zero_is_refused(load):
    kb = load(table_of("a,i,0 b,i,1"), using="minimize(cost)")
    with pytest.raises(PerfkbError, match="the divisor is 0: 'b' on 'i'"):
        kb.query("rank using gap(cost)")


def test_the_advice_on_a_penalty_leads_to_an_answer(load):
    text = table_of("a,i,ok,1 b,i,ok,4 c,i,crash,", "algorithm,instance,status,cost")
    kb = load(text, using="minimize(cost)")
    for penalty, advice in [
        ("", "`using gap(cost, better = lower, penalty = NUMBER)`"),
        (", penalty = 100", "penalty must be worse than 300."),
    ]:
        with pytest.raises(PerfkbError) as refused:
            kb.query(f"rank using gap(cost, better = lower{penalty})")
        assert advice in refused.value.hint
    assert kb.query("rank using gap(cost, penalty = 301)")["score"] == [0, 300, 301]


def test_an_instance_with_tiny_costs_keeps_its_digits(load):
    scales = {"f1": 1e-12, "f2": 10, "f3": 100, "f4": 1000}
    lines = [f"a,{name},{seed},{seed * scales[name]}" for name in scales for seed in (1, 2, 6)]
    kb = load(table_of(" ".join(lines), "algorithm,instance,seed,cost"), using="minimize(cost)")
    printed = str(kb.query("table(mean(cost), sd(cost)) by name"))
    assert "3.000e-12 ± 2.646e-12" in printed
    assert "30.000 ± 26.458" in printed


def test_estimates_recover_a_planted_race(load):
    lines = [
        f"c{at},i{size},{(10 + at) * size}"
        for at in range(5)
        for size in (1, 2, 4, 8, 16, 32)[: 6 - at]
    ]
    kb = load(table_of(" ".join(lines)), using="minimize(cost)", missing="estimate")
    answer = kb.query("rank")
    assert answer["total"] == pytest.approx([(10 + at) * 63 for at in range(5)])
    assert "10 missing runs estimated" in answer.caption
    assert kb.query("rank where name = 'i32'")["score"][-1] == pytest.approx(14 * 32)
    # Only measured runs are evidence.
    assert kb.query("compare(c0, c4)")[0]["wins"] == 2
    for question in ("ranks", "versus(c0)", "versus(c0, test = ranks)"):
        assert not any(kb.query(question)["p"])
    assert not any(kb.query("stability")["first"])


def test_estimates_need_links_and_flatter_no_failure(load):
    kb = load(table_of("a,i,1 b,j,2 c,j,3"), using="minimize(cost)")
    with pytest.raises(PerfkbError, match="no chain of shared instances"):
        kb.query("rank missing estimate")
    runs = table_of("a,i,solved,9 a,j,solved,1 b,i,timeout,10", "algorithm,instance,status,time")
    kb = load(runs, name="t", cutoff=10)
    assert kb.query("rank from t missing estimate")["solved"] == [2, 0]


def test_a_race_of_irace(kb, data):
    files = [data / f"optimisers/irace-{name}.csv" for name in ("experiments", "configurations")]
    kb.import_(*files, name="race")
    assert set(kb.query("rank top 6")["algorithm"]) >= {"119", "121", "139", "125", "141"}
    assert kb.query("explain(learn)")[0]["option"] == "localsearch"


def test_a_workspace_of_r_names_the_lines_that_export_it(kb, write):
    with pytest.raises(PerfkbError, match="workspace of R") as refusal:
        kb.import_(write("RDX3\nX\n\0\0\0\3", "irace.Rdata"), name="d")
    assert "write.csv(iraceResults$experiments" in refusal.value.hint


def test_lab_with_milliseconds(kb, write):
    def run(algorithm, **more):
        return {"algorithm": algorithm, "domain": "x", "problem": "p", "time_limit": 60, **more}

    runs = {
        "own-x-p": run("own", coverage=1, total_time=45000),
        "usual-x-p": run("usual", coverage=1, total_time=2.5),
        "slow-x-p": run("slow", coverage=0, out_of_time=1, unexplained_errors=["secret"]),
    }
    kb.import_(write(json.dumps(runs), "eval/properties").parent, name="d")
    assert by_algorithm(kb.query("rank"), "score") == {"usual": 2.5, "own": 45, "slow": 120}


def test_std_suggests_sd(load):
    kb = load(table_of("a,i,1 b,i,2"), using="minimize(cost)")
    with pytest.raises(PerfkbError, match="Did you mean 'sd'"):
        kb.query("table(std(cost))")


def test_ranks_by_instance_miss_no_test(load):
    kb = load(table_of("a,i,1 b,i,2 a,j,2 b,j,1"), using="minimize(cost)")
    assert "no test" not in kb.query("ranks by instance").caption
    assert "no test" in kb.query("ranks where name = 'i'").caption
