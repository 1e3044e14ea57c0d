"""The cases in which a change of one option has clearly different effects.

A small regression tree splits the contexts by conditions on the other options. A split stays only
if its sides differ by enough to matter, and by more than noise. Leaves that are alike are joined.
"""

import math
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from perfkb.influence.arrays import ALPHA, ROUNDING, Column
from perfkb.influence.explaining.contexts import Change
from perfkb.influence.explaining.evidence import Estimate
from perfkb.influence.explaining.wording import Clause, Conjunction, any_holds

MAX_DEPTH = 3
_ROOT_SHARE = 0.4
"""Effects without a condition get this share of the level. The depths share the rest equally."""
_PRICE = 0.03
"""A split must explain this share of the effect's mean square, as one into 2 and 1.5 times does."""
_LEAST_SPLIT = 2.5
"""Its sides must be apart by so many times the least effect that is worth telling."""


class Case(NamedTuple):
    """The `contexts` in which any of the `alternatives` holds, and the `rows` that have those."""

    alternatives: tuple[Conjunction, ...]
    contexts: Column
    rows: Column
    estimate: Estimate

    @property
    def depth(self) -> int:
        return max(map(len, self.alternatives))

    def gap(self, other: "Case") -> float:
        return abs(self.estimate.value - other.estimate.value)


class Splitter:
    """`least` is the smallest effect worth telling. The level is shared among all the `changes`."""

    def __init__(
        self, change: Change, conditions: list[Clause], least: float, changes: int
    ) -> None:
        self._change = change
        self._background = change.contexts.background
        own = change.contexts.names | change.contexts.varied.children.keys()
        self._conditions = [clause for clause in conditions if clause.option not in own]
        self._least = least / change.contrast.times
        self._changes = changes
        self._possible = np.isfinite(change.effects)
        met = [condition.holds(change.contexts.columns) for condition in self._conditions]
        self._met = np.array(met).reshape(len(met), len(self._possible))
        self._price = _PRICE * float(np.nansum(change.effects**2))
        self._whole = self._case(((),))

    def cases(self) -> list[Case]:
        """Return those with an effect that matters and is more than noise."""
        cases = self._joined(self._leaves(self._whole)) if self._whole else []
        large = [case for case in cases if abs(case.estimate.value) > self._least]
        return [case for case in large if abs(case.estimate.value) > (self.margin(case) or 0)]

    def largest_mean(self) -> float:
        """Return how large the whole change may be on average; infinite if nothing tells."""
        margin = self._whole and self.margin(self._whole)
        if self._whole is None or (margin is None and self._background.evidence):
            return math.inf
        return (abs(self._whole.estimate.value) + (margin or 0)) * self._change.contrast.times

    def margin(self, case: Case) -> float | None:
        """Return half of its interval. None if nothing tells the noise."""
        compared = self._changes * math.comb(len(self._conditions), case.depth) or 1
        share = (1 - _ROOT_SHARE) / MAX_DEPTH if case.depth else _ROOT_SHARE
        return case.estimate.margin(ALPHA * share / compared)

    def _case(self, alternatives: tuple[Conjunction, ...]) -> Case | None:
        contexts = self._contexts_of(alternatives)
        if not contexts.any():
            return None
        rows = any_holds(alternatives, self._background.columns)
        estimate = self._change.estimate(contexts, rows, is_conditional=all(alternatives))
        return Case(alternatives, contexts, rows, estimate) if estimate else None

    def _contexts_of(self, alternatives: tuple[Conjunction, ...]) -> Column:
        return np.asarray(any_holds(alternatives, self._change.contexts.columns) & self._possible)

    def _squares(self, contexts: Column) -> float:
        return float(self._change.effects[contexts].var() * contexts.sum())

    def _leaves(self, case: Case) -> list[Case]:
        """Split a case. Each split must be worth its price, by itself or with those below it."""
        (path,) = case.alternatives
        condition = self._best_split(case.contexts) if len(path) < MAX_DEPTH else None
        if condition is None:
            return [case]
        sides = (condition, self._opposite_of(condition))
        first, second = (self._case(((*path, side),)) for side in sides)
        if first is None or second is None:
            return [case]
        leaves = [*self._leaves(first), *self._leaves(second)]
        if not self._is_worth(leaves):
            return [case]
        return leaves if len(leaves) > 2 or self._differ(first, second) else [case]

    def _is_worth(self, cases: list[Case]) -> bool:
        """Tell whether keeping the cases apart explains their price."""
        together = self._squares(np.any([case.contexts for case in cases], axis=0))
        apart = sum(self._squares(case.contexts) for case in cases)
        return together - apart >= self._price * (len(cases) - 1)

    def _opposite_of(self, condition: Clause) -> Clause:
        """Return the opposite in the plainest words: of two values, the other one."""
        unmet = ~self._met[self._conditions.index(condition)]
        alike = compress(self._conditions, (self._met == unmet).all(axis=1))
        return next((own for own in alike if own.option == condition.option), condition.opposite)

    def _best_split(self, contexts: Column) -> Clause | None:
        """Return the condition that explains the most squares, or None if all effects are alike."""
        effects = self._change.effects[contexts]
        if not len(self._met) or np.ptp(effects) < _LEAST_SPLIT * self._least:
            return None
        met = self._met[:, contexts]
        sizes = met.sum(axis=1)
        balance = sizes * (len(effects) - sizes)
        gains = (met @ (effects - effects.mean())) ** 2 / np.maximum(balance, 1) * (balance > 0)
        if not gains.max() > 0:
            return None
        return self._conditions[int(np.argmax(gains >= gains.max() * (1 - ROUNDING)))]

    def _differ(self, first: Case, second: Case) -> bool:
        noise = math.hypot(self.margin(first) or 0, self.margin(second) or 0)
        is_apart = first.gap(second) > max(_LEAST_SPLIT * self._least, noise)
        return is_apart and self._is_worth([first, second])

    def _joined(self, leaves: list[Case]) -> list[Case]:
        """Two cases become one if they do not differ, and few conditions describe them both."""
        cases = [self._shortened(leaf) for leaf in leaves]
        while len(cases) > 1:
            pairs = sorted(combinations(cases, 2), key=lambda pair: pair[0].gap(pair[1]))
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
        """Drop the conditions and the alternatives that make no difference to the contexts."""

        def is_same(alternatives: list[Conjunction]) -> bool:
            return bool((self._contexts_of(tuple(alternatives)) == case.contexts).all())

        kept = list(case.alternatives)
        for place, conjunction in enumerate(case.alternatives):
            for condition in conjunction:
                shorter = tuple(other for other in kept[place] if other != condition)
                if is_same([*kept[:place], shorter, *kept[place + 1 :]]):
                    kept[place] = shorter
        kept = list(dict.fromkeys(kept))
        for conjunction in sorted(kept, key=len, reverse=True):
            others = [other for other in kept if other != conjunction]
            if others and is_same(others):
                kept = others
        return case._replace(alternatives=tuple(kept))
