"""The cases in which a change of one option has clearly different effects.

A small regression tree splits the contexts by conditions on the other options. A split stays only
if its sides differ by enough to matter, and by more than noise. Leaves that are alike are joined.
Where the effect varies gradually instead of switching, only the strongest splits are told.
"""

import math
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np

from perfkb.influence.explaining.contexts import Change
from perfkb.influence.explaining.evidence import Estimate
from perfkb.influence.model.conditions import Condition, all_hold
from perfkb.influence.model.options import Column

MAX_DEPTH = 3
ALPHA = 0.05
_ROOT_SHARE = 0.4
"""Of the level, for the effects without a condition. Each depth has a like part of the rest."""
_SPLIT_SHARE = 0.22
"""Two effects differ if they are apart by this share of the larger, as 2 and 1.7 times are."""
_LEAST_SPLIT = 2.5
"""They must also be apart by so many times the least effect that is worth telling."""
_LEAST_GRADED_SPLIT = 4.5
"""The same for two effects that are both there, which is less worth knowing."""
_ONE_SIDED = 0.7
_CRISP = 0.25
"""Cases are crisp if at most this share of the effect's variance is left within them."""
_MAX_CRISP_CASES = 2
_GRADED_DEPTH = 2
_PRICE = 0.04
"""Where an effect varies gradually, a split must explain this share of its mean square."""
_AS_GOOD = 1e-9

Conjunction: TypeAlias = tuple[Condition, ...]


class Case(NamedTuple):
    """The `contexts` in which any of the `alternatives` holds, and the `rows` that have those."""

    alternatives: tuple[Conjunction, ...]
    contexts: Column
    rows: Column
    estimate: Estimate


class Splitter:
    """`least` is the smallest effect worth telling. The level is shared among all the `changes`."""

    def __init__(
        self, change: Change, conditions: list[Condition], least: float, changes: int
    ) -> None:
        self._change = change
        self._background = change.contexts.background
        own = change.contexts.names | change.contexts.varied.children.keys()
        self._conditions = [each for each in conditions if each.option not in own]
        self._least = least / change.contrast.times
        self._changes = changes
        self._possible = np.isfinite(change.effects)
        met = [condition.holds(change.contexts.columns) for condition in self._conditions]
        self._met = np.array(met).reshape(len(met), len(self._possible))

    def cases(self) -> list[Case]:
        """Those with an effect that matters and is more than noise."""
        whole = self._case(((),))
        if whole is None:
            return []
        cases = self._joined(self._leaves(whole, MAX_DEPTH, price=0))
        if not self._are_crisp(cases, whole):
            price = _PRICE * self._squares(whole, around=0)
            cases = self._joined(self._leaves(whole, _GRADED_DEPTH, price))
        return [case for case in cases if self._is_effect(case)]

    def margin(self, case: Case) -> float | None:
        """Half of its interval. None if nothing tells the noise."""
        return self._margin(case.estimate, max(map(len, case.alternatives)))

    def _margin(self, estimate: Estimate, depth: int) -> float | None:
        evidence = self._background.evidence
        compared = self._changes * math.comb(len(self._conditions), depth)
        share = _ROOT_SHARE if not depth else (1 - _ROOT_SHARE) / MAX_DEPTH
        return evidence.margin(estimate, ALPHA * share / compared) if evidence else None

    def _is_effect(self, case: Case) -> bool:
        return abs(case.estimate.value) > max(self._least, self.margin(case) or 0)

    def _case(self, alternatives: tuple[Conjunction, ...]) -> Case | None:
        contexts = self._contexts_of(alternatives)
        rows = np.any([all_hold(each, self._background.columns) for each in alternatives], axis=0)
        estimate = self._change.estimate(contexts, rows) if contexts.any() else None
        return Case(alternatives, contexts, rows, estimate) if estimate else None

    def _contexts_of(self, alternatives: tuple[Conjunction, ...]) -> Column:
        columns = self._change.contexts.columns
        met = np.any([all_hold(each, columns) for each in alternatives], axis=0)
        return np.asarray(met & self._possible)

    def _squares(self, case: Case, around: float | None = None) -> float:
        effects = self._change.effects[case.contexts]
        return float(np.sum((effects - (effects.mean() if around is None else around)) ** 2))

    def _are_crisp(self, cases: list[Case], whole: Case) -> bool:
        """Whether they are few, and leave little to say."""
        left = sum(map(self._squares, cases))
        is_small = left <= _CRISP * self._squares(whole) or len(cases) == 1
        with_effect = sum(map(self._is_effect, cases))
        return is_small and with_effect <= _MAX_CRISP_CASES

    def _leaves(self, case: Case, depth: int, price: float) -> list[Case]:
        """Each split must explain its `price` in squares, by itself or with those below it."""
        (path,) = case.alternatives
        condition = self._best_split(case.contexts) if len(path) < depth else None
        if condition is None:
            return [case]
        opposite = self._opposite_of(condition)
        first, second = (self._case(((*path, each),)) for each in (condition, opposite))
        if first is None or second is None:
            return [case]
        leaves = [*self._leaves(first, depth, price), *self._leaves(second, depth, price)]
        if self._squares(case) - sum(map(self._squares, leaves)) < price * (len(leaves) - 1):
            return [case]
        return leaves if len(leaves) > 2 or self._differ(first, second) else [case]

    def _opposite_of(self, condition: Condition) -> Condition:
        """In the plainest words: of two values, the other one."""
        unmet = ~self._met[self._conditions.index(condition)]
        alike = (
            each
            for each, met in zip(self._conditions, self._met, strict=True)
            if (met == unmet).all()
        )
        return next((each for each in alike if each.option == condition.option), condition.opposite)

    def _best_split(self, contexts: Column) -> Condition | None:
        """By the squares that it explains. None where the effects are all alike."""
        effects = self._change.effects[contexts]
        if not len(self._met) or np.ptp(effects) < _LEAST_SPLIT * self._least:
            return None
        met = self._met[:, contexts]
        sizes = met.sum(axis=1)
        balance = sizes * (len(effects) - sizes)
        gains = (met @ (effects - effects.mean())) ** 2 / np.maximum(balance, 1) * (balance > 0)
        if not gains.max() > 0:
            return None
        return self._conditions[int(np.argmax(gains >= gains.max() * (1 - _AS_GOOD)))]

    def _differ(self, first: Case, second: Case) -> bool:
        gap = first.estimate.minus(second.estimate)
        larger = max(abs(first.estimate.value), abs(second.estimate.value))
        is_one_sided = abs(gap.value) > _ONE_SIDED * larger
        least = self._least * (_LEAST_SPLIT if is_one_sided else _LEAST_GRADED_SPLIT)
        if abs(gap.value) < max(least, _SPLIT_SHARE * larger):
            return False
        depth = max(len(each) for case in (first, second) for each in case.alternatives)
        return abs(gap.value) > (self._margin(gap, depth) or 0)

    def _joined(self, leaves: list[Case]) -> list[Case]:
        """Two cases become one if they do not differ, and few conditions describe them both."""
        cases = [self._shortened(leaf) for leaf in leaves]
        while len(cases) > 1:
            pairs = sorted(combinations(cases, 2), key=_distance)
            unions = ((pair, self._union(*pair)) for pair in pairs if not self._differ(*pair))
            joined = next(((pair, union) for pair, union in unions if union), None)
            if joined is None:
                break
            (first, second), union = joined
            cases = [union, *(case for case in cases if case is not first and case is not second)]
        return cases

    def _union(self, first: Case, second: Case) -> Case | None:
        both = self._case(first.alternatives + second.alternatives)
        both = both and self._shortened(both)
        return both if both and sum(map(len, both.alternatives)) <= MAX_DEPTH else None

    def _shortened(self, case: Case) -> Case:
        """Without the conditions and the alternatives that make no difference to its contexts."""

        def is_same(alternatives: list[Conjunction]) -> bool:
            return bool((self._contexts_of(tuple(alternatives)) == case.contexts).all())

        kept = list(case.alternatives)
        for place, conjunction in enumerate(case.alternatives):
            for condition in conjunction:
                shorter = tuple(each for each in kept[place] if each != condition)
                if is_same([*kept[:place], shorter, *kept[place + 1 :]]):
                    kept[place] = shorter
        kept = list(dict.fromkeys(kept))
        for conjunction in sorted(kept, key=len, reverse=True):
            others = [each for each in kept if each != conjunction]
            if others and is_same(others):
                kept = others
        return case._replace(alternatives=tuple(kept))


def _distance(pair: tuple[Case, Case]) -> float:
    first, second = pair
    return abs(first.estimate.value - second.estimate.value)
