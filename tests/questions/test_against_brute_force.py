"""Each SQL question beside the paper's definition in Python, with ties, failures and gaps."""

import random

import pytest

ALGORITHMS, INSTANCES, CUTOFF = "abcd", "ijklmn", 10


@pytest.mark.parametrize("policy", ["worst", "drop"])
@pytest.mark.parametrize("seed", range(3))
def test_questions(load, seed, policy):
    rng = random.Random(seed)
    runs = {
        (a, i): (rng.choice(["solved", "solved", "crash"]), rng.choice([1, 2, 10, 11]))
        for a in ALGORITHMS
        for i in INSTANCES
        if i == "i" or rng.random() < 0.9
    }
    lines = "".join(f"{a},{i},{status},{time}\n" for (a, i), (status, time) in runs.items())
    kb = load("algorithm,instance,status,time\n" + lines, cutoff=CUTOFF, missing=policy)

    def q(a, i):
        status, time = runs.get((a, i), ("missing", 0))
        return 2 * CUTOFF - time if status == "solved" and time <= CUTOFF else 0

    def instances(algorithms):
        return [
            i for i in INSTANCES if policy == "worst" or all((a, i) in runs for a in algorithms)
        ]

    kept = instances(ALGORITHMS)
    total = {a: sum(q(a, i) for i in kept) for a in ALGORITHMS}
    best = {i: max(q(a, i) for a in ALGORITHMS) for i in kept}
    script = "rank; bestPerformance; vbs; sbs; diff([a, b], c); better(a, b, i)"
    rank, bests, vbs, sbs, diff, better = (answer.rows for answer in kb.script(script))
    assert {row["algorithm"]: (row["rank"], row["score"], row["solved"]) for row in rank} == {
        a: (
            1 + sum(other > total[a] for other in total.values()),
            pytest.approx(2 * CUTOFF - total[a] / len(kept)),
            sum(q(a, i) > 0 for i in kept),
        )
        for a in ALGORITHMS
    }
    assert {row["instance"]: (row["performance"], row["algorithms"]) for row in bests} == {
        i: (2 * CUTOFF - top if top else "TIMEOUT", [a for a in ALGORITHMS if q(a, i) == top])
        for i, top in best.items()
    }
    assert vbs[0]["score"] == pytest.approx(2 * CUTOFF - sum(best.values()) / len(kept))
    assert sbs[0]["algorithms"] + sbs[0]["tied"] == [
        a for a in ALGORITHMS if total[a] == max(total.values())
    ]
    assert diff[0]["diff"] == sum(max(q("a", i), q("b", i)) - q("c", i) for i in instances("abc"))
    assert (better[0]["better"], better[0]["difference"]) == (
        q("a", "i") > q("b", "i"),
        q("a", "i") - q("b", "i"),
    )


def test_a_tie_does_not_depend_on_the_last_digit(load):
    kb = load("algorithm,instance,time\na,i,0.1\na,j,0.2\nb,i,0.3\nb,j,0\nc,i,0.3\nc,j,1e-9\n")
    assert [row["rank"] for row in kb.query("rank").rows] == [1, 1, 3]
