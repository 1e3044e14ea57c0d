import itertools
import math
import random

import pytest

from perfkb import PerfkbError


def table(formula, **options):
    lines = [",".join([*options, "time"])]
    for values in itertools.product(*options.values()):
        time = formula(**dict(zip(options, values, strict=True)))
        lines.append(",".join(map(str, [*values, time])))
    return "\n".join(lines)


def terms(kb, text="learn(method = stepwise)"):
    return {row["term"]: row["coefficient"] for row in kb.query(text).rows}


def test_the_model_of_the_paper_is_recovered(load):
    def time(E, C, S, P, D):
        alone = 50 + 20 * E + 15 * C + 5 * S - 0.5 * P + 1.5 * D**2
        return alone - 10 * E * C + 0.3 * E * P + 2.5 * E * C * D

    kb = load(table(time, E=(0, 1), C=(0, 1), S=(0, 1), P=(2, 4, 8, 16, 32), D=range(1, 7)))
    alone = {"1": 50, "E": 20, "C": 15, "S": 5, "P": -0.5, "D^2": 1.5}
    assert terms(kb) == pytest.approx(alone | {"E*C": -10, "E*P": 0.3, "E*C*D": 2.5})


def test_domain_knowledge_supplies_a_function(load):
    kb = load(table(lambda a, x: 3 + 2 * math.sqrt(x) + a, a=(0, 1), x=range(1, 20)))
    found = terms(kb, "learn(method = stepwise, terms = [sqrt(x)])")
    assert found == pytest.approx({"1": 3, "a": 1, "x^0.5": 2})


def test_categorical_options_and_zero_measurements(load):
    kb = load(
        table(lambda codec, x: 4 * (codec == "b") + x, codec="abc", x=range(6)),
        reader="configurations",
    )
    assert terms(kb) == pytest.approx({"(codec = 'b')": 4, "x": 1})
    assert kb.query("learn(method = stepwise)").context["error_kind"] == "absolute"


def test_the_reported_error_is_not_the_training_error(load):
    rng = random.Random(0)
    text = table(lambda **_: rng.uniform(5, 15), **dict.fromkeys("abcde", (0, 1)))
    answer = load(text).query("learn(method = stepwise)")
    errors = []
    for line in text.split()[1:]:
        *values, time = map(float, line.split(","))
        errors.append(abs(answer.predict(dict(zip("abcde", values, strict=True))) / time - 1))
    assert answer.context["error"] > 1.2 * sum(errors) / len(errors)


def test_revisions_are_not_pooled_and_runs_not_filled(load):
    kb = load("a,revision,time\n0,1,1\n1,1,2\n0,2,1\n1,2,5\n0,3,1\n")
    with pytest.raises(PerfkbError, match="by revision"):
        kb.query("learn")
    with pytest.raises(PerfkbError, match="never counts missing runs"):
        kb.query("learn where revision is not null missing worst")
    projected = terms(kb, "project(learn(method = stepwise), a) where revision < 3")
    assert projected == pytest.approx({"a": 2.5})


def test_models_of_different_measures_are_not_subtracted(load):
    with pytest.raises(PerfkbError, match="different measures"):
        load("a,time,size\n0,1,5\n1,2,9\n").query("learn - (learn using minimize(size))")
