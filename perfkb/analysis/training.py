"""Trains a selector. Each of its parts is chosen by how it fares on training instances that it was not shown."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from perfkb.analysis.arrays import Array
from perfkb.analysis.neighbours import Forest
from perfkb.analysis.plans import NONE, SHARES, Clock, Ends, Planner, Plans, Runs, after
from perfkb.analysis.portfolios import best_portfolios
from perfkb.analysis.selectors import Features, Selector

MOST_ALGORITHMS = 32
_MOST_KNOWN, _MOST_CHECKED, _INNER_FOLDS = 15_000, 2000, 5
_EVIDENCE = 0.5
"""Something more complex must be ahead by this many standard errors."""
_BOLDNESS = 2.0
"""And by this many, to take long runs at their face value."""
_PRESOLVING = 3
"""How many of the shortest slices may run before the features are computed."""


class _Candidate(NamedTuple):
    """With its worth on each of the checked instances, none of which it had seen."""

    selector: Selector
    worth: Array


def train(
    runs: Runs, features: Features, instances: Array, groups: Array, slices: bool
) -> Selector:
    """The simplest selector that no other is ahead of: the single best, one schedule for all, or a plan for each."""
    instances = np.sort(np.random.default_rng(0).permutation(instances)[:_MOST_KNOWN])
    training = _Training(runs, features, instances, groups[instances])
    cutoff = runs.clock.cutoff if runs.clock and slices else np.inf
    lengths, best = (
        np.array(SHARES if cutoff < np.inf else ()) * cutoff,
        training.fixed(np.empty(0)),
    )
    if training.groups.any():
        best = training.preferred(best, training.fixed(lengths), _EVIDENCE)
        step_sets = _step_sets(features, instances, costs_count=runs.clock is not None)
        learned = (training.learned(steps, lengths) for steps in step_sets)
        best = training.preferred(
            best, max(learned, key=lambda candidate: candidate.worth.mean()), _EVIDENCE
        )
    return best.selector


class _Training:
    def __init__(self, runs: Runs, features: Features, instances: Array, groups: Array) -> None:
        random = np.random.default_rng(0)
        self.groups, self.algorithms = (
            np.unique(groups, return_inverse=True)[1],
            _shortlist(runs.q[instances]),
        )
        self.runs, self.features, self.instances = runs, features, instances
        self.known = runs.part(instances, self.algorithms)
        self.checked = np.sort(random.permutation(len(instances))[:_MOST_CHECKED])
        self.folds = (random.permutation(self.groups.max() + 1) % _INNER_FOLDS)[self.groups]

    def preferred(
        self, incumbent: _Candidate, challenger: _Candidate, standard_errors: float
    ) -> _Candidate:
        lead = challenger.worth - incumbent.worth
        residuals = np.bincount(self.groups[self.checked], lead - lead.mean())
        return (
            challenger
            if lead.sum() > standard_errors * np.sqrt(residuals @ residuals)
            else incumbent
        )

    def fixed(self, lengths: Array) -> _Candidate:
        """One plan for all instances. The last row of weights leaves out no fold."""
        weights = csr_array((self.folds != np.arange(_INNER_FOLDS + 1)[:, None]).astype(float))
        plans = Planner(self.known, lengths, 0).plans(weights)
        unseen = plans.at(self.folds[self.checked])
        ends = after(unseen.first, lengths, self.known.times[self.checked], Ends.of(unseen.main))
        selector = Selector(self.algorithms, lengths, plans.at(np.array([_INNER_FOLDS])))
        return _Candidate(selector, self.known.worth(self.checked, ends))

    def learned(self, steps: Sequence[int], lengths: Array) -> _Candidate:
        features, known, checked = self.features, self.known, self.instances[self.checked]
        columns, costs = features.columns(steps), features.spent(steps, self.instances)[0]
        values = features.of(steps, self.instances)
        forest = Forest(values, features.is_text[columns], _targets(known), self.groups)
        weights, first = (
            forest.weights(values[self.checked], self.checked),
            np.full((1, len(lengths)), NONE),
        )

        def candidate(clock: Clock | None) -> _Candidate:
            planner = Planner(known._replace(clock=clock), lengths, float(np.median(costs)))
            selector = Selector(
                self.algorithms, lengths, Plans(first, np.zeros(1, int)), steps, (forest, planner)
            )
            ends, presolving = (
                selector.ends(self.runs, features, checked, planner.plans(weights)),
                first.copy(),
            )
            if costs.any():
                runs = self.runs.part(checked, self.algorithms)._replace(clock=clock)
                early, everyone = (
                    Planner(runs, lengths[:_PRESOLVING], 0),
                    csr_array(np.ones((1, len(checked)))),
                )
                presolving[:, :_PRESOLVING] = early.slices(
                    everyone, self.runs.finish(checked, ends)
                )
            # Its worth is without the presolving slices, which were fitted to the checked instances.
            selector = selector._replace(fixed=selector.fixed._replace(first=presolving))
            return _Candidate(selector, self.runs.worth(checked, ends))

        literal = candidate(known.clock)
        return (
            self.preferred(candidate(known.clock.cautious), literal, _BOLDNESS)
            if known.clock
            else literal
        )


def _shortlist(q: Array) -> Array:
    """The single best and the algorithms that complement it best, strongest first."""
    strongest = np.argsort(-q.sum(axis=0), kind="stable")
    if len(strongest) <= MOST_ALGORITHMS:
        return strongest
    sample = q[np.random.default_rng(0).permutation(len(q))[:_MOST_CHECKED]].T
    (found,) = best_portfolios(sample, [MOST_ALGORITHMS], [int(strongest[0])], 0.01)
    return np.asarray(strongest[np.isin(strongest, found.members)])


def _step_sets(features: Features, instances: Array, costs_count: bool) -> Iterator[list[int]]:
    """The cheaper half of the steps, and all of them."""
    steps = features.steps
    prices = [sum(steps[at].costs[instances].sum() for at in step.needs) for step in steps]
    useful = sorted((at for at, step in enumerate(steps) if step.columns), key=prices.__getitem__)
    cheap, every = (
        {at for each in useful[:end] for at in steps[each].needs}
        for end in (len(useful) // 2, None)
    )
    if costs_count and cheap and cheap != every and any(prices):
        yield sorted(cheap)
    yield sorted(every)


def _targets(runs: Runs) -> Array:
    """What trees should tell apart, in equal parts: who is ahead of whom, and how long things take or how they rank."""
    if runs.clock:
        second = np.log(np.clip(runs.times / runs.clock.seconds[-1], 0, 3) + 2e-4)
    else:
        second = (runs.q[:, :, None] > runs.q[:, None]).sum(axis=2) - (
            runs.q[:, :, None] < runs.q[:, None]
        ).sum(axis=2)
    parts = (
        part - part.mean(axis=0) for part in (runs.q - runs.q.mean(axis=1, keepdims=True), second)
    )
    return np.hstack([part / (part.std() or 1) for part in parts])
