"""Steps and verdicts on planted fleets of runners, as arrays of logarithms."""

import numpy as np
import pytest

from perfkb.analysis.gate import changes_from_history, verdicts_of
from perfkb.analysis.suites import suite_of

JOBS, BENCHMARKS = 160, 12


def measured(fleet, seed=0):
    """`mixed` has three kinds of runner, whose shares change. A `busy` one has a varying load."""
    random = np.random.default_rng(seed)
    history = random.normal(0, 0.01, (JOBS, BENCHMARKS))
    profiles = np.array([[0], [-0.2], [-0.45]]) * random.uniform(0.5, 1.5, (3, BENCHMARKS))
    if fleet == "mixed":
        shares = ([0.8, 0.2, 0], [0.3, 0.3, 0.4])
        history += profiles[np.concatenate([random.choice(3, JOBS // 2, p=p) for p in shares])]
    if fleet == "busy":
        history += random.normal(0, 0.3, (JOBS, 1)) * profiles[1]
    return history


def steps_in(history, machines=None):
    histories = suite_of(history, machines).histories
    return [(at, step.after) for at, own in enumerate(histories) for step in own.steps]


def verdicts(history):
    return verdicts_of(changes_from_history(history[:-1], history[-1], 0.05), 0.05)


each_fleet = pytest.mark.parametrize("fleet", ["steady", "mixed", "busy"])


@each_fleet
def test_a_step_smaller_than_the_runners_differences_is_the_only_one(fleet):
    history = measured(fleet)
    history[110:, 3] += 0.08
    assert steps_in(history) == [(3, 110)]


@each_fleet
def test_a_slowdown_of_every_benchmark_is_no_runner(fleet):
    history = measured(fleet)
    history[120:] += 0.35
    assert steps_in(history) == [(at, 120) for at in range(BENCHMARKS)]
    assert set(verdicts(history[:121])) <= {"worse", "unclear"}
    assert "worse" not in verdicts(history[:123]), "two commits later it is accepted"


def test_on_a_steady_runner_it_fails_the_gate_and_shows_at_once():
    history = measured("steady")
    history[-3:] += 0.2
    assert set(verdicts(history[:-2])) == {"worse"}
    assert steps_in(history) == [(at, JOBS - 3) for at in range(BENCHMARKS)]


@each_fleet
def test_the_gate_catches_one_slower_benchmark_and_blames_no_other(fleet):
    for seed in range(4):
        history = measured(fleet, seed)
        history[-1, 5] += 0.15
        assert [at for at, verdict in enumerate(verdicts(history)) if verdict == "worse"] == [5]


@pytest.mark.parametrize("since", [1, 2, 8])
def test_an_accepted_slowdown_passes_and_a_mended_one_is_caught_again(since):
    history = measured("mixed")
    history[-1 - since :, 2] += 0.3
    assert verdicts(history)[2] != "worse"
    history = measured("mixed")
    history[100 : -1 - since, 2] += 0.3
    history[-1, 2] += 0.3
    assert verdicts(history)[2] == "worse"


@pytest.mark.parametrize("speed", [-0.5, 0.7])
def test_one_odd_job_just_before_changes_no_verdict(speed):
    history = measured("steady")
    history[-2] += speed
    history[-1, 0] += 0.5
    first, *others = verdicts(history)
    assert first == "worse"
    assert not {"worse", "better"} & set(others)


def test_no_certain_step_is_invented():
    suites = [suite_of(measured("steady", seed)) for seed in range(10)]
    steps = [step for suite in suites for own in suite.histories for step in own.steps]
    assert not [step for step in steps if step.probability >= 0.95]


def test_named_machines_take_turns_in_a_suite_too_small_to_recognise_them():
    history = measured("steady")[:, :1]
    machines = np.arange(JOBS) // 16 % 2
    history += 0.3 * machines[:, None]
    history[70:] += 0.1
    assert steps_in(history, machines) == [(0, 70)]


def test_an_outlier_like_those_of_most_jobs_fails_nobody():
    random = np.random.default_rng(0)
    history = random.normal(0, 0.01, (40, 80))
    history[np.arange(40), np.arange(40)] += 0.12
    assert "worse" not in verdicts(history)
    history[-1, 70] += 0.4
    assert [at for at, verdict in enumerate(verdicts(history)) if verdict == "worse"] == [70]
