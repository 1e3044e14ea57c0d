"""Trains a selector. Each part is chosen by how it fares on training instances it was not shown."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from perfkb.analysis.arrays import Array
from perfkb.analysis.neighbours import Forest
from perfkb.analysis.plans import NONE, SHARES, Clock, Ends, Planner, Plans, Runs, after
from perfkb.analysis.portfolios import best_portfolios
from perfkb.analysis.selectors import Features, Selector

MAX_ALGORITHMS = 32
_SHORTLIST_SECONDS = 0.01
_MAX_KNOWN = 15_000
"""Of more training instances, a sample is used."""
_MAX_CHECKED = 2000
"""Candidates are compared on at most this many of them."""
_INNER_FOLDS = 5
_UNSOLVED_TIME = 3
_INSTANT_TIME = 2e-4
"""In cutoffs: where the trees' log scale puts an unsolved run, and one that took no time."""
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
    runs: Runs, features: Features, instances: Array, clusters: Array, slices: bool
) -> Selector:
    """Return the simplest unbeaten selector: single best, one schedule, or a plan per instance."""
    instances = np.sort(np.random.default_rng(0).permutation(instances)[:_MAX_KNOWN])
    training = _Training(runs, features, instances, clusters[instances])
    no_slices = lengths = np.empty(0)
    if slices and runs.clock and runs.clock.cutoff < np.inf:
        lengths = np.array(SHARES) * runs.clock.cutoff
    best = training.fixed(no_slices)
    if not training.clusters.any():
        return best.selector
    best = training.preferred(best, training.fixed(lengths), _EVIDENCE)
    step_sets = _step_sets(features, instances, costs_count=runs.clock is not None)
    learned = (training.learned(steps, lengths) for steps in step_sets)
    challenger = max(learned, key=lambda candidate: candidate.worth.mean())
    return training.preferred(best, challenger, _EVIDENCE).selector


class _Training:
    def __init__(self, runs: Runs, features: Features, instances: Array, clusters: Array) -> None:
        self.runs = runs
        self.features = features
        self.instances = instances
        self.clusters = np.unique(clusters, return_inverse=True)[1]
        self.algorithms = _shortlist(runs.q[instances])
        self.known = runs.part(instances, self.algorithms)
        random = np.random.default_rng(0)
        self.checked = np.sort(random.permutation(len(instances))[:_MAX_CHECKED])
        self.folds = (random.permutation(self.clusters.max() + 1) % _INNER_FOLDS)[self.clusters]

    def preferred(
        self, incumbent: _Candidate, challenger: _Candidate, standard_errors: float
    ) -> _Candidate:
        """Return the challenger, if it leads by so many cluster-robust standard errors."""
        lead = challenger.worth - incumbent.worth
        residuals = np.bincount(self.clusters[self.checked], lead - lead.mean())
        if lead.sum() > standard_errors * np.sqrt(residuals @ residuals):
            return challenger
        return incumbent

    def fixed(self, lengths: Array) -> _Candidate:
        """Train one plan for all instances."""
        # Each row of weights leaves out one fold, and the last row none.
        weights = csr_array((self.folds != np.arange(_INNER_FOLDS + 1)[:, None]).astype(float))
        plans = Planner(self.known, lengths, 0).plans(weights)
        unseen = plans.at(self.folds[self.checked])
        ends = after(unseen.first, lengths, self.known.times[self.checked], Ends.of(unseen.main))
        selector = Selector(self.algorithms, lengths, plans.at(np.array([_INNER_FOLDS])))
        return _Candidate(selector, self.known.worth(self.checked, ends))

    def learned(self, steps: Sequence[int], lengths: Array) -> _Candidate:
        """Train a plan for each instance, by the features of these steps."""
        checked = self.instances[self.checked]
        costs, _ = self.features.spent(steps, self.instances)
        values = self.features.of(steps, self.instances)
        is_text = self.features.is_text[self.features.columns(steps)]
        forest = Forest(values, is_text, _targets(self.known), self.clusters)
        weights = forest.weights(values[self.checked], self.checked)

        def candidate(clock: Clock | None) -> _Candidate:
            planner = Planner(self.known._replace(clock=clock), lengths, float(np.median(costs)))
            presolving = Plans(np.full((1, len(lengths)), NONE), np.zeros(1, int))
            selector = Selector(self.algorithms, lengths, presolving, steps, (forest, planner))
            # Its worth is without the presolving slices, which are fitted to the checked instances.
            ends = selector.ends(self.runs, self.features, checked, planner.plans(weights))
            if costs.any():
                runs = self.runs.part(checked, self.algorithms)._replace(clock=clock)
                early = Planner(runs, lengths[:_PRESOLVING], 0)
                everyone = csr_array(np.ones((1, len(checked))))
                finish = self.runs.finish(checked, ends)
                presolving.first[:, :_PRESOLVING] = early.slices(everyone, finish)
            return _Candidate(selector, self.runs.worth(checked, ends))

        literal = candidate(self.known.clock)
        if not self.known.clock:
            return literal
        return self.preferred(candidate(self.known.clock.cautious), literal, _BOLDNESS)


def _shortlist(q: Array) -> Array:
    """Return the single best and the algorithms that complement it best, strongest first."""
    strongest = np.argsort(-q.sum(axis=0), kind="stable")
    if len(strongest) <= MAX_ALGORITHMS:
        return strongest
    sample = q[np.random.default_rng(0).permutation(len(q))[:_MAX_CHECKED]].T
    including = [int(strongest[0])]
    ((found,),) = best_portfolios(sample[None], [MAX_ALGORITHMS], including, _SHORTLIST_SECONDS)
    return np.asarray(strongest[np.isin(strongest, found.members)])


def _step_sets(features: Features, instances: Array, costs_count: bool) -> Iterator[list[int]]:
    """Yield the cheaper half of the steps, and all of them."""
    steps = features.steps
    prices = [sum(steps[at].costs[instances].sum() for at in step.needs) for step in steps]
    useful = sorted((at for at, step in enumerate(steps) if step.columns), key=prices.__getitem__)
    cheap = {at for step in useful[: len(useful) // 2] for at in steps[step].needs}
    every = {at for step in useful for at in steps[step].needs}
    if costs_count and cheap and cheap != every and any(prices):
        yield sorted(cheap)
    yield sorted(every)


def _targets(runs: Runs) -> Array:
    """Return what trees should tell apart, equally weighted: the leads, and log times or ranks."""
    leads = runs.q - runs.q.mean(axis=1, keepdims=True)
    if runs.clock:
        in_cutoffs = np.clip(runs.times / runs.clock.seconds[-1], 0, _UNSOLVED_TIME)
        levels = np.log(in_cutoffs + _INSTANT_TIME)
    else:
        mine, theirs = runs.q[:, :, None], runs.q[:, None]
        levels = (mine > theirs).sum(axis=2) - (mine < theirs).sum(axis=2)
    parts = [part - part.mean(axis=0) for part in (leads, levels)]
    return np.hstack([part / (part.std() or 1) for part in parts])
