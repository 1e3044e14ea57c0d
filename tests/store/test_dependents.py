"""A criterion in use stays as it is, and a model keeps its space."""

import itertools

import pytest

import perfkb
from perfkb import PerfkbError

CUBE = "a,b,c,time\n0,0,0,100\n0,0,1,101\n1,0,0,80\n1,0,1,81\n0,1,0,70\n0,1,1,71\n"
MINE = 'name = "mine"\nis = "minimize(time)"\n'


@pytest.fixture(params=["dataset", "model", "criterion", "question"])
def user(request, kb, load, write):
    """Makes one thing use the criterion `mine`. Returns its kind, and what removes it."""
    kb.criterion.add(write(MINE))
    load(CUBE, using="mine(repetitions = best)" if request.param == "dataset" else None)
    if request.param == "model":
        kb.script("project((learn using mine), a)", save="x")
    elif request.param == "criterion":
        kb.criterion.add(write('name = "x"\nis = "mine"'))
    elif request.param == "question":
        kb.question.add(write('-- name = "x"\n-- example = "x using mine"\nselect 1'))
    return (
        request.param,
        lambda: (
            kb.drop("d") if request.param == "dataset" else getattr(kb, request.param).drop("x")
        ),
    )


def test_a_criterion_in_use_is_neither_dropped_nor_changed(kb, write, user):
    kind, remove = user
    with pytest.raises(PerfkbError, match=f"in use by the {kind}"):
        kb.criterion.drop("mine")
    with pytest.raises(PerfkbError, match=f"in use by the {kind}"):
        kb.criterion.add(write(MINE.replace("minimize", "maximize")), replace=True)
    kb.criterion.add(write(MINE + 'description = "Only the words change"'), replace=True)
    remove()
    kb.criterion.drop("mine")
    assert kb.sql("from criteria where name = 'mine'").rows == []


@pytest.fixture
def space(kb, write):
    def space(*constraints, options="abc", where=kb):
        lines = [
            f"constraints = {list(constraints)}",
            "[options]",
            *(f'{n} = {{ type = "binary" }}' for n in options),
        ]
        where.space.add(write("\n".join(lines), "s.toml"), "s", replace=True)

    return space


def test_an_export_changes_no_definition_under_another_dataset(kb, load, write, space, tmp_path):
    kb.criterion.add(write(MINE))
    load(CUBE, using="mine")
    space()
    load(CUBE, space="s")
    other = perfkb.open(tmp_path / "other")
    other.criterion.add(write('name = "mine"\nis = "maximize(time)"'))
    space("not a", where=other)
    for flags, message in (
        ({"using": "mine"}, "in use by the dataset 'd'"),
        ({"space": "s"}, "the dataset 'd'"),
    ):
        other.import_(write("a,b,c,time\n0,0,0,1\n0,1,0,2\n"), name="e", **flags)
        other.export("e", tmp_path / "e.csv", replace=True)
        other.drop("e")
        with pytest.raises(PerfkbError, match=message):
            kb.import_(tmp_path / "e.csv", name="e", replace=True)


def best(kb, model="m"):
    (row,) = kb.query(f"optimize({model}, goal = lowest)").rows
    assert row["proven"]
    return "".join(name for name, value in row["configuration"].items() if value)


@pytest.mark.parametrize("is_written", [False, True])
@pytest.mark.parametrize("fate", ["kept", "dropped", "loosened", "unrelated"])
def test_a_model_outlasts_its_dataset_and_its_space(kb, load, space, tmp_path, is_written, fate):
    space("not (a and b)")
    load(CUBE, space="s")
    kb.model.add("m", "100 - 20*a - 30*b + c", space="s") if is_written else kb.model.learn(
        "m", "from d"
    )
    kb.drop("d")
    {
        "dropped": lambda: kb.space.drop("s"),
        "loosened": space,
        "unrelated": lambda: space(options="xy"),
    }.get(fate, str)()
    assert best(kb) == best(kb, "project(m, a, b, c)") == best(kb, "m + m") == "b"
    assert [row["option"] for row in kb.query("influence(m)").rows] == ["b", "a", "c"]
    other = perfkb.open(tmp_path / "other")
    other.model.save("m", kb.model.get("m"))
    assert best(other) == "b"


def test_a_space_that_the_dataset_got_later_is_kept_too(kb, load, space):
    load(CUBE).model.learn("m", "from d")
    space("not (a and b)")
    kb.import_(name="d", space="s")
    kb.drop("d")
    assert best(kb) == "b"


def test_both_the_kept_and_the_changed_space_hold_unless_one_is_named(kb, space):
    space("not (a and b)")
    kb.model.add("m", "100 - 20*a - 30*b + c", space="s")
    space("b -> c and a")
    assert best(kb) == "a"
    assert kb.query("optimize(m, space = s, goal = lowest)").rows[0]["prediction"] == 51


def test_values_that_a_changed_space_lacks_are_not_proposed(kb, write):
    text = "[options]\nn = {{ min = 1, max = {}, step = {} }}\ncodec = {{ values = {} }}"
    kb.space.add(write(text.format(9, 1, ["x", "y", "z"]), "s.toml"), "s")
    kb.model.add("m", "n + 2*(codec = 'y') + 5*(codec = 'z')", space="s")
    kb.space.add(write(text.format(13, 3, ["w", "y", "x"]), "s.toml"), "s", replace=True)
    n, codec = max(itertools.product({*range(1, 10)} & {*range(1, 14, 3)}, "xy"))
    assert kb.query("optimize(m, goal = highest)").rows[0]["configuration"] == {
        "n": n,
        "codec": codec,
    }
