"""Every strategy and design on generated spaces, against the list of all their configurations."""

import itertools
from functools import cache
from random import Random

import pytest

from perfkb.errors import PerfkbError
from perfkb.expressions.domains import holds
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.values import value_of
from perfkb.spaces.counting import count
from perfkb.spaces.sampling import sample
from perfkb.spaces.soundness import possible_positions, refuse_unsound
from perfkb.spaces.space import Constraint, Option, Space
from perfkb.spaces.strategies import DESIGNS, STRATEGIES

SEEDS = range(16)
NUMBERS = {":T": ":3", ":N": ":6", ":RUNS,LEVELS": ":25,5", ":LEVELS": ":3"}
VALUES = {"binary": (0, 1), "categorical": ("p", "q", "r"), "numeric": (1, 2, 4)}
TESTS = {
    "binary": ["{}", "{}", "not {}"],
    "categorical": ["{} = 'q'", "{} != 'p'"],
    "numeric": ["{} > 1"],
}
SHAPES = [
    "{} -> {}",
    "{} -> {} and {}",
    "{} or {} or {}",
    "{} -> {} or {}",
    "{} + {} + {} = 1",
    "{} = {}",
    "{}",
]


def filled(form):
    name, colon, rest = form.partition(":")
    return name + NUMBERS.get(colon + rest, "")


@cache
def generated(seed):
    """A space, and its valid configurations. Even seeds have numeric options."""
    chance = Random(seed)
    has_numbers = seed % 2 == 0
    kinds = dict.fromkeys("abcd" if has_numbers else "abcdefg", "binary")
    if seed % 3:
        kinds["k"] = "categorical"
    if has_numbers:
        kinds |= dict.fromkeys("xyz", "numeric")
    options, atoms = {}, []
    for name in chance.sample(list(kinds), len(kinds)):
        when = chance.choice(atoms) if atoms and chance.random() < 0.2 else None
        options[name] = Option(kinds[name], VALUES[kinds[name]], when)
        atoms += [f"({test.format(name)})" for test in TESTS[kinds[name]]]
    if has_numbers:
        atoms += ["(x * y <= 4)", "(x + a < z)"]
    texts = [
        chance.choice(SHAPES).format(*chance.sample(atoms, 3)) for _ in range(chance.randrange(5))
    ]
    space = Space(options, tuple(map(Constraint, texts)))
    valid = list(brute_force(space))
    return (space, valid) if valid else generated(seed + 600)


def brute_force(space):
    constraints = [parse_expression(each.text) for each in space.constraints]

    def known(partial):
        return {
            name: value or 0 if space.options[name].kind == "binary" else value
            for name, value in partial.items()
        }

    partials = [{}]
    for name, option in space.options.items():
        when = parse_expression(option.when or "true")
        partials = [
            partial | {name: value}
            for partial in partials
            for value in (option.values if value_of(when, known(partial)) else [None])
        ]
    return (
        each
        for each in partials
        if all(value_of(rule, known(each)) not in (False, 0) for rule in constraints)
    )


def enabled(space, configuration):
    return sum(configuration[name] == 1 for name in space.names("binary"))


def features(space):
    values = [
        (name, value) for name in space.names("categorical") for value in space.options[name].values
    ]
    return [(name, 1) for name in space.names("binary")] + values


def having(configurations, wanted):
    return [each for each in configurations if all(each[name] == value for name, value in wanted)]


def keys(configurations):
    return [tuple(each.values()) for each in configurations]


@pytest.mark.parametrize(
    ("binary", "numeric"),
    [
        *((filled(each), None) for each in STRATEGIES),
        *(("pair-wise", filled(each)) for each in DESIGNS),
        *((each, "plackett-burman") for each in ("all", "random:4", "distance:4")),
    ],
)
def test_samples_are_valid_distinct_and_reproducible(binary, numeric):
    for seed in SEEDS[:6:2] if numeric else SEEDS[:6]:
        space, valid = generated(seed)
        chosen = sample(space, [binary], numeric, seed)
        assert chosen and set(keys(chosen)) <= set(keys(valid)), seed
        assert len(set(keys(chosen))) == len(chosen), seed
        assert sample(Space.from_json(space.to_json()), [binary], numeric, seed) == chosen, seed


@pytest.mark.parametrize(("strategy", "t"), [("option-wise", 1), ("pair-wise", 2), ("t-wise:3", 3)])
def test_each_set_of_options_has_a_least_configuration_and_there_are_no_others(strategy, t):
    for seed in SEEDS:
        space, valid = generated(seed)
        chosen, explained = sample(space, [strategy]), []
        for size in range(t + 1):
            for wanted in itertools.combinations(features(space), size):
                if possible := having(valid, wanted):
                    least = min(enabled(space, each) for each in possible)
                    found = [
                        each for each in having(chosen, wanted) if enabled(space, each) == least
                    ]
                    assert found if size == t else having(chosen, wanted), (seed, wanted)
                    explained += found
        assert set(keys(explained)) == set(keys(chosen)), seed


def test_each_option_has_a_greatest_configuration_without_it_and_there_are_no_others():
    for seed in SEEDS:
        space, valid = generated(seed)
        chosen, explained = sample(space, ["negative-option-wise"]), []
        for name, value in features(space):
            on = space.options[name].kind == "categorical"
            if possible := [each for each in valid if (each[name] == value) == on]:
                most = max(enabled(space, each) for each in possible)
                found = [
                    each
                    for each in chosen
                    if (each[name] == value) == on and enabled(space, each) == most
                ]
                assert found, (seed, name)
                explained += found
        assert set(keys(explained)) == set(keys(chosen)), seed


def test_counts_lists_and_possible_values():
    for seed in SEEDS:
        space, valid = generated(seed)
        assert count(space) == (len(valid), len(valid))
        expected = sorted(keys(valid), key=str)
        ways = [("all", None), ("all", "all"), ("random:9999", None), ("distance:9999", None)]
        for binary, numeric in ways if seed < 6 else ways[:1]:
            listed = sample(space, [binary], numeric)
            assert sorted(keys(listed), key=str) == expected, (seed, binary, numeric)
        for name, runs in possible_positions(space).items():
            domain = space.domains[name]
            possible = {domain.at(at) for at in range(domain.positions) if holds(runs, at)}
            assert possible == {each[name] for each in valid}


def test_bounds_hold_and_samples_are_valid_when_counting_gives_up(monkeypatch):
    monkeypatch.setattr("perfkb.spaces.counting.MAX_STEPS", 8)
    bounded = 0
    for seed in SEEDS:
        space, valid = generated(seed)
        low, high = count(space)
        assert 1 <= low <= len(valid) <= high
        bounded += low < high
        for strategy in ("random:3", "distance:3"):
            chosen = keys(sample(space, [strategy]))
            assert len(set(chosen) & set(keys(valid))) == len(chosen) == min(3, len(valid))
    assert bounded > 4


def test_several_strategies_give_their_union():
    space, _ = generated(7)
    strategies = ["option-wise", "negative-option-wise", "random:5"]
    union = {key for each in strategies for key in keys(sample(space, [each]))}
    assert set(keys(sample(space, strategies))) == union


def test_the_constraints_named_in_a_conflict_are_all_needed():
    refused = 0
    for seed in range(1, 40, 2):
        chance = Random(seed)
        clauses = (
            " or ".join(chance.choice(["", "not "]) + v for v in chance.sample("abcd", 2))
            for _ in range(14)
        )
        options, texts = dict.fromkeys("abcd", Option()), list(dict.fromkeys(clauses))

        def satisfiable(texts, options=options):
            return any(brute_force(Space(options, tuple(map(Constraint, texts)))))

        if not satisfiable(texts):
            with pytest.raises(PerfkbError, match="no valid configuration") as error:
                refuse_unsound(Space(options, tuple(map(Constraint, texts))))
            named = [line.strip() for line in str(error.value).splitlines()[1:]]
            refused += 1
            assert not satisfiable(named)
            assert all(satisfiable(rest) for rest in itertools.combinations(named, len(named) - 1))
    assert refused > 5
