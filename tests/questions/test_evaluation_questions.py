"""Tables, facts, scores and joined datasets beside plain Python, under combined clauses."""

import itertools
import math
import random
import statistics

import pytest

import perfkb
from perfkb import PerfkbError

ALGORITHMS, CUTOFF = ("ash", "elm", "oak"), 100
INSTANCES = [
    f"{folder}/p{number}.cnf" for folder in ("grid", "miter", "x/y") for number in range(5)
]
HEAD = "algorithm,instance,status,time\n"
approx = pytest.approx


def number_of(instance):
    return int(instance[-5])


def folder_of(instance):
    return instance.rpartition("/")[0]


def answer_of(instance):
    return "sat" if number_of(instance) % 2 else "unsat"


@pytest.fixture(params=range(2))
def planted(request, shared):
    """The knowledge base, and the time of each solved run. Oak never ran on the grids."""
    rng = random.Random(request.param)
    times, lines = {}, ["algorithm,instance,result,time,cost"]
    for algorithm, instance in itertools.product(ALGORITHMS, INSTANCES):
        if (algorithm, folder_of(instance)) == ("oak", "grid"):
            continue
        if rng.random() < 0.75:
            time = times[algorithm, instance] = rng.choice([0.5, 1, 7, 20, 55, 90])
            lines.append(f"{algorithm},{instance},{answer_of(instance)},{time},{cost(time)}")
        else:
            lines.append(f"{algorithm},{instance},timeout,{CUTOFF},")
    return shared("\n".join(lines), cutoff=CUTOFF, measures=["time", "cost"]), times


def cost(time):
    return int(time * 7) % 5


def par2(times, algorithm, instances, cutoff=CUTOFF):
    scores = [times.get((algorithm, each), math.inf) for each in instances]
    return statistics.mean(each if each <= cutoff else 2 * cutoff for each in scores)


def solved(times, algorithm, instances, cutoff=CUTOFF):
    return sum(times.get((algorithm, each), math.inf) <= cutoff for each in instances)


def by_algorithm(answer, column):
    return {row["algorithm"]: row[column] for row in answer.rows}


def test_a_table_by_folder_with_figures_of_their_own(planted):
    kb, times = planted
    figures = "score, sat = (solved where answer = 'sat'), fast = (solved cutoff 10), vbs"
    narrow = "where number(extract(name, 'p(\\d)')) > 0"
    table = kb.query(f"table({figures}) by folder {narrow} missing worst cutoff 60")
    kept = [each for each in INSTANCES if number_of(each) > 0]
    best = {("virtual best", i): min(times.get((a, i), 999) for a in ALGORITHMS) for i in kept}
    assert [row["folder"] for row in table.rows] == ["grid", "miter", "x/y", "total"]
    for row, line in zip(table.rows, table.lines, strict=True):
        own = [each for each in kept if row["folder"] in (folder_of(each), "total")]
        sat = [each for each in own if answer_of(each) == "sat"]
        assert row["instances"] == len(own)
        for name in (*ALGORITHMS, "virtual best"):
            assert row[f"{name} score"] == approx(par2(times | best, name, own, 60))
            assert row[f"{name} sat"] == solved(times | best, name, sat, 60)
            assert row[f"{name} fast"] == solved(times | best, name, own, 10)
        lowest = min(row[f"{name} score"] for name in ALGORITHMS)
        bold = {column for column in line.best if column.endswith("score")}
        assert bold == {f"{name} score" for name in ALGORITHMS if row[f"{name} score"] == lowest}


def test_each_divisions_entrants_on_what_they_all_solved(planted):
    kb, times = planted
    found = kb.query("rank among entered where solved_by_all by folder").rows
    expected = {}
    for folder in ("grid", "miter", "x/y"):
        entrants = ALGORITHMS[:2] if folder == "grid" else ALGORITHMS
        own = [each for each in INSTANCES if folder_of(each) == folder]
        common = [each for each in own if all((name, each) in times for name in entrants)]
        expected |= {
            (folder, name): approx(par2(times, name, common)) for name in entrants if common
        }
    assert {(row["folder"], row["algorithm"]): row["score"] for row in found} == expected

    grid, *_, total = kb.query("table(solved, score) among entered by folder").rows
    assert (grid["oak solved"], total["oak score"]) == (None, None)
    assert total["oak solved"] == solved(times, "oak", INSTANCES)


def test_facts_count_only_what_is_in_scope(planted):
    kb, times = planted
    solvers = {i: sum((a, i) in times for a in ("ash", "elm")) for i in INSTANCES}
    counts = kb.query("table(solved) by solved_by among [ash, elm]").body
    assert {row["solved_by"]: row["instances"] for row in counts} == {
        count: list(solvers.values()).count(count) for count in set(solvers.values())
    }
    hard = [i for i in INSTANCES if min(times.get((a, i), 200) for a in ("ash", "elm")) > 5]
    assert kb.query("rank where log(best_score) > log(5) among [ash, elm]").basis.instances == len(
        hard
    )
    miters = [each for each in INSTANCES if folder_of(each) == "miter"]
    most = max(solved(times, name, miters) for name in ALGORITHMS)
    found = kb.query(f"rank among solved = {most} where folder = 'miter'")
    assert set(by_algorithm(found, "rank")) == {
        name for name in ALGORITHMS if solved(times, name, miters) == most
    }


def test_the_fields_scores(planted):
    kb, times = planted

    def each_time(algorithm, unsolved):
        return [times.get((algorithm, instance), unsolved) for instance in INSTANCES]

    def quality(algorithm, instance):
        if (algorithm, instance) not in times:
            return 0
        best = min(cost(times[name, instance]) for name in ALGORITHMS if (name, instance) in times)
        own = cost(times[algorithm, instance])
        return best / own if own else 1

    def agile(time):
        return 1 if time <= 1 else 1 - math.log(time) / math.log(CUTOFF)

    sgm, geomean, agiles, qualities = kb.script(
        "rank using sgm(2) missing worst; rank using geomean(time, penalty = 500) missing worst;"
        "rank using agile missing worst; rank using quality(cost) missing worst"
    )
    for name in ALGORITHMS:
        shifted = statistics.geometric_mean(time + 2 for time in each_time(name, CUTOFF))
        assert by_algorithm(sgm, "score")[name] == approx(shifted - 2)
        assert by_algorithm(sgm, "total")[name] == approx(sum(each_time(name, CUTOFF)))
        plain = statistics.geometric_mean(each_time(name, 500))
        assert by_algorithm(geomean, "score")[name] == approx(plain)
        assert by_algorithm(agiles, "total")[name] == approx(
            sum(map(agile, each_time(name, CUTOFF)))
        )
        total = sum(quality(name, instance) for instance in INSTANCES)
        assert by_algorithm(qualities, "total")[name] == approx(total)
        assert by_algorithm(qualities, "solved")[name] == solved(times, name, INSTANCES)


def test_borda(planted):
    kb, times = planted

    def points(mine, theirs, by_cost):
        if mine is None or theirs is None:
            return mine is not None
        if by_cost and cost(mine) != cost(theirs):
            return cost(mine) < cost(theirs)
        return theirs / (mine + theirs)

    for using, by_cost in (("par2", False), ("minimize(cost)", True)):
        assert by_algorithm(kb.query(f"borda using {using} missing worst"), "points") == {
            name: approx(
                sum(
                    points(times.get((name, each)), times.get((other, each)), by_cost)
                    for other in set(ALGORITHMS) - {name}
                    for each in INSTANCES
                )
            )
            for name in ALGORITHMS
        }


def test_every_question_scores_the_mean_quantification(load):
    kb = load("algorithm,instance,time\nash,i,1\nash,j,100\nelm,i,4\nelm,j,64\n")
    script = ("vbs", "sbs", "potential", "portfolio(2)", "compare(ash, elm)")
    vbs, sbs, potential, pair, compared = (
        kb.query(f"{each} using geomean(time)").rows[0] for each in script
    )
    assert [vbs["score"], sbs["score"], potential["gap"], pair["score"]] == approx([8, 10, 2, 8])
    assert (compared["relative"], compared["direction"]) == (approx(6 / 16), "unclear")


def test_scores_follow_a_measure_that_is_better_when_higher(load):
    runs = "algorithm,instance,profit\nash,i,1\nash,j,100\nelm,i,4\nelm,j,64\n"
    kb = load(runs, measures=["profit"], using="maximize(profit)")
    ranked = kb.query("table(score) using geomean(profit)")
    assert list(by_algorithm(ranked, "score").items()) == [("elm", approx(16)), ("ash", approx(10))]
    assert [bool(line.best) for line in ranked.lines] == [True, False]
    for expression in ("profit / best(profit)", "sqrt(profit / 1000)", "1 / profit"):
        assert kb.query(f"sbs using geomean({expression})").rows[0]["algorithms"] == ["elm"]
    totals = by_algorithm(kb.query("rank using quality(profit)"), "total")
    assert totals == {"elm": approx(1.64), "ash": approx(1.25)}
    with pytest.raises(PerfkbError, match="is negative"):
        kb.query("rank using quality(-profit)")


def test_svcomps_points_and_leaving_out_the_unsound(load):
    runs = ["a,i,true", "a,j,false", "a,k,unknown", "b,i,false", "b,j,true", "b,k,true"]
    known = {"i": "true", "j": "false", "k": "true"}
    lines = "".join(f"{each},{known[each[2]]},1\n" for each in runs)
    kb = load("tool,task,verdict,expected,time\n" + lines, cutoff=900)
    assert by_algorithm(kb.query("rank using svcomp"), "total") == {"a": 3, "b": 2 - 16 - 32}
    assert [row["instances"] for row in kb.query("table by answer").rows] == [1, 2, 3]
    assert by_algorithm(kb.query("rank among wrong = 0"), "rank") == {"a": 1}
    sound = kb.query("rank among wrong = 0 by name").rows
    assert [row["name"] for row in sound if row["algorithm"] == "b"] == ["k"]


def test_versus_is_compare_with_holms_adjustment(planted):
    kb, _ = planted
    found = kb.query("versus(ash) missing worst").rows
    alone = [kb.query(f"compare({row['algorithm']}, ash) missing worst").rows[0] for row in found]
    low, high = sorted(row["p"] for row in alone)
    adjusted = {low: min(2 * low, 1), high: min(max(2 * low, high), 1)}
    for row, single in zip(found, alone, strict=True):
        assert row == {"algorithm": row["algorithm"], **single, "p": approx(adjusted[single["p"]])}
    assert found[0]["difference"] >= found[1]["difference"]


def test_by_repetition(load):
    runs = "algorithm,instance,repetition,time\na,i,1,1\na,i,2,5\nb,i,1,2\nb,i,2,3\nb,i,3,9\n"
    kb = load(runs)
    found = kb.query("rank by repetition among entered top 1")
    assert [(row["repetition"], row["algorithm"], row["score"]) for row in found.rows] == [
        (1, "a", 1),
        (2, "b", 3),
        (3, "b", 9),
    ]
    with pytest.raises(PerfkbError, match="for repetition = 3: 1 run is missing"):
        kb.query("rank by repetition")


def test_a_users_attribute_wins_and_truth_words_are_conditions(load, write):
    facts = write("instance,folder,solved_by,hard\nx/i,mine,7,True\nx/j,yours,0,False\n")
    kb = load("algorithm,instance,time\na,x/i,1\na,x/j,2\n", attributes=facts)
    for condition in ("folder = 'mine'", "solved_by = 7", "hard", "hard != false"):
        assert kb.query(f"rank where {condition}").rows[0]["score"] == 1


def test_regressions_are_relative_where_scales_differ(load):
    old = {"large": 1000, "small": 0.001, "failing": 1}
    new = {"large": "solved,1010", "small": "solved,0.00127", "failing": "crash,"}
    runs = "".join(f"old,{i},solved,{old[i]}\nnew,{i},{new[i]}\n" for i in old)
    found = load(HEAD + runs).query("regressions(new, old)").rows
    assert [row["instance"] for row in found] == ["failing", "small", "large"]


@pytest.fixture(scope="module")
def years(tmp_path_factory):
    old = "k,i,sat,10,1\nk,j,unsat,80,2\nm,i,sat,70,3\nm,j,timeout,100,4\n"
    old += "k,only,sat,1,1\nm,only,sat,1,1\n"
    new = "k,i,sat,20,5\nk,j,sat,40,6\n"
    head = "algorithm,instance,result,time,cost\n"
    folder = tmp_path_factory.mktemp("years")
    kb = perfkb.open(folder / "kb.duckdb")
    for name, rows, cutoff in (("old", old, 100), ("new", new, 50)):
        (folder / f"{name}.csv").write_text(head + rows)
        kb.import_(folder / f"{name}.csv", name=name, cutoff=cutoff, measures=["time", "cost"])
    return kb


def test_datasets_join_at_the_lower_cutoff(years):
    found = years.query("rank from old, new missing worst")
    # On j the two disagree, though one answered only after 50 s. So neither has solved it.
    assert by_algorithm(found, "score") == approx({"old/k": 37, "m": 67, "new/k": 220 / 3})
    assert "Runs of 'old' beyond 50 s count as timeouts" in found.caption
    assert "disputed" in found.caption
    # What a run had found after the lower cutoff is unknown.
    costs = years.query("bestPerformance from old, new among [m] using lowest(cost)").rows
    assert [row["performance"] for row in costs] == ["FAILED", "FAILED", 1]
    winners = years.query("rank from new, old missing drop by dataset top 1").rows
    assert [row["algorithm"] for row in winners] == ["new/k", "old/k"]


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("rank from old, new", "1 run is missing"),
        ("rank from old, old", "named twice"),
        ("rank from old, new cutoff 60", "cut off at 50"),
        ("table(solved, solved) from old", "two columns"),
        ("table(solvd) from old", "Did you mean 'solved'"),
        ("table((solved top 1)) from old", "not one of its figures"),
        ("rank from old by extract(name, '(')", "no regular expression"),
        ("rank from old by solved_by + solved", "mixes attributes"),
        ("rank from old where solved_by_al", "Did you mean 'solved_by_all'"),
    ],
)
def test_refusals(years, question, message):
    with pytest.raises(PerfkbError, match=message):
        years.query(question)


def test_a_figure_stays_within_the_tables_instances_and_algorithms(planted):
    kb, times = planted
    common = [each for each in INSTANCES if ("ash", each) in times and ("elm", each) in times]
    *groups, _ = kb.query("table(fast = (solved cutoff 7)) by solved_by_all among [ash, elm]").rows
    for row in groups:
        own = [each for each in INSTANCES if (each in common) == row["solved_by_all"]]
        assert row["ash"] == solved(times, "ash", own, 7)
    least = solved(times, "elm", INSTANCES)
    found = kb.query(
        f"table(n = (solved where folder = 'grid')) among solved >= {least} missing worst"
    )
    assert by_algorithm(found, "n")["elm"] == solved(times, "elm", INSTANCES[:5])


def test_a_caption_counts_an_instance_once_however_many_groups_have_it(planted):
    kb, _ = planted
    basis = kb.query("rank by folder, algorithm missing worst").basis
    assert (basis.instances, basis.algorithms) == (len(INSTANCES), len(ALGORITHMS))
