"""The histories of all benchmarks of a suite, with what the machines did to them taken out.

A change lasts, and a runner comes and goes. So the levels are found first, between jobs of one
kind. What the jobs then have in common beside their levels is the runner.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.histories import History, Step, histories_of
from perfkb.analysis.machines import kinds_of, offsets_of
from perfkb.analysis.runners import runner_effects
from perfkb.analysis.segments import LASTING

MANY = 3
"""A commit moves many benchmarks from so many on."""


class Suite(NamedTuple):
    """`histories` count only a benchmark's own values. The arrays are (jobs, benchmarks).

    `steadied` are the values as the usual runner would have measured them. `settled` are the
    `levels` without the steps of the last few jobs.
    """

    histories: list[History]
    steadied: Array
    levels: Array
    settled: Array


def suite_of(history: Array, machines: Array | None = None) -> Suite:
    """Find the steps in `history` (jobs, benchmarks), where higher is worse and NaN is a gap.

    Each benchmark has at least `SHORTEST` values. `machines` numbers each job's machine from 0.
    """
    if machines is not None:
        history = history - offsets_of(history, machines, are_named=True)
    suite = _suite(history - offsets_of(history, kinds_of(history), are_named=False))
    effects = runner_effects(history - suite.settled)
    # The last jobs may show a change of every benchmark, unless earlier runners went as far.
    earlier = effects[: 1 - LASTING]
    effects = effects.clip(earlier.min(axis=0), earlier.max(axis=0))
    if effects.any():
        suite = _suite(history - effects)

    jobs = [np.flatnonzero(np.isfinite(column)) for column in history.T]
    steps = [own.steps for own in suite.histories]
    if machines is not None:
        steps = [_on_one_machine(own, machines[at]) for own, at in zip(steps, jobs, strict=True)]
    histories = zip(suite.histories, _drawn_together(steps, jobs), strict=True)
    return suite._replace(histories=[own._replace(steps=kept) for own, kept in histories])


def _suite(history: Array) -> Suite:
    jobs = [np.flatnonzero(np.isfinite(column)) for column in history.T]
    histories = histories_of([column[at] for column, at in zip(history.T, jobs, strict=True)])
    levels, settled = np.full((2, *history.shape), np.nan)
    for benchmark, (at, own) in enumerate(zip(jobs, histories, strict=True)):
        levels[at, benchmark] = settled[at, benchmark] = own.levels
        if recent := [step for step in own.steps if len(at) - step.after < LASTING]:
            settled[at[recent[0].before :], benchmark] = own.levels[recent[0].before]
    return Suite(histories, history, levels, settled)


def _on_one_machine(steps: list[Step], machines: Array) -> list[Step]:
    """Keep the steps of which some machine has measured both sides."""
    return [
        step for step in steps if np.isin(machines[: step.earliest], machines[step.latest :]).any()
    ]


def _drawn_together(steps: list[list[Step]], jobs: list[Array]) -> list[list[Step]]:
    """Move each step, within its leeway, to a job at which many benchmarks changed."""
    votes = Counter(
        at[step.after]
        for own, at in zip(steps, jobs, strict=True)
        for step in own
        if step.earliest == step.latest
    )

    def drawn(step: Step, at: Array) -> Step:
        place = max(range(step.earliest, step.latest + 1), key=lambda place: votes[at[place]])
        if votes[at[place]] < MANY or step.after - step.before > 1:
            return step
        return step._replace(before=place - 1, after=place)

    return [[drawn(step, at) for step in own] for own, at in zip(steps, jobs, strict=True)]
