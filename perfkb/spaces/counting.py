"""Counts configurations: splits the space into independent parts, and branches within each."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from perfkb.expressions.circuit import FALSE, TRUE, Circuit
from perfkb.expressions.domains import Runs, holds, size_of
from perfkb.spaces.diagram import Choice, Free, Positions, Product
from perfkb.spaces.encoding import rule_literals
from perfkb.spaces.space import Space

MAX_STEPS = 4_000_000
_OPTIONS_PER_STEP = 2000
"""A step takes longer where the masks are wider: it counts once more for each so many options."""


class Count(NamedTuple):
    """Bounds on the number of valid configurations."""

    low: int
    high: int

    @property
    def exact(self) -> bool:
        return self.low == self.high


_NONE = Product((), 0, 0)
_Part: TypeAlias = tuple[frozenset[int], int]
_Search: TypeAlias = Generator[_Part, Choice, Product]


def count(space: Space) -> Count:
    """Count the configurations of a space that has a valid one."""
    whole = Search(space).diagram()
    if not whole.high:
        return Count(0, 0)
    return Count(math.prod(max(1, factor.low) for factor in whole.factors), whole.high)


class Search:
    """Builds diagrams. Sets of options are bit masks.

    The `hidden` options must have valid values, but do not tell paths apart.
    """

    def __init__(self, space: Space, hidden: Iterable[str] = ()) -> None:
        self.circuit = Circuit(space.domains)
        self.rules = frozenset(self.circuit.conjuncts(rule_literals(space, self.circuit)))
        self.steps = 0
        self._limit = MAX_STEPS // (1 + len(space.options) // _OPTIONS_PER_STEP)
        self._names = list(space.options)
        self._bit = {name: 1 << number for number, name in enumerate(self._names)}
        self._hidden = self._mask(hidden)
        self._supports = {TRUE: 0}
        self._parts: dict[frozenset[int], Choice] = {}

    def diagram(
        self, rules: Iterable[int] | None = None, options: Iterable[str] | None = None
    ) -> Product:
        """Return the ways to set the options under the rules, by default the whole space's."""
        self.steps = 0
        scope = self._mask(self._names if options is None else options)
        # The search keeps its own stack, since it may go as deep as there are options.
        stack: list[Generator[_Part, Choice, Product | Choice]] = []
        stack.append(self._product(self.rules if rules is None else rules, scope, []))
        result: Product | Choice | None = None
        while stack:
            try:
                stack.append(self._choice(*stack[-1].send(result)))  # type: ignore[arg-type]
                result = None
            except StopIteration as done:
                stack.pop()
                result = done.value
        assert isinstance(result, Product)
        return result

    @property
    def choices(self) -> Iterable[Choice]:
        """The choices that were counted exactly, each after the ones within it."""
        return self._parts.values()

    def given(self, rules: Iterable[int], positions: Mapping[str, int]) -> frozenset[int]:
        """Return what is left of the rules once these options are set."""
        mask = self._mask(positions)
        tests, gates = self.circuit.tests, self.circuit.gates
        done: dict[int, int] = {}

        def restrict(literal: int) -> int:
            node = abs(literal)
            if node not in done:
                if not self._support(node) & mask:
                    return literal
                if node in tests:
                    name, runs = tests[node]
                    done[node] = TRUE if holds(runs, positions[name]) else FALSE
                else:
                    self.steps += len(gates[node])
                    done[node] = self.circuit.all([restrict(operand) for operand in gates[node]])
            return done[node] if literal > 0 else -done[node]

        left = [restrict(rule) for rule in rules]
        self.steps += len(left)
        return frozenset([FALSE] if FALSE in left else self.circuit.conjuncts(left))

    def segments(self, rules: Iterable[int], name: str) -> list[tuple[int, int]]:
        """Split the option's positions into runs within which the rules make no difference."""
        end = self.circuit.domains[name].positions
        if end <= 2:
            return [(position, position + 1) for position in range(end)]
        borders = {0, end}
        seen = set()
        waiting = list(rules)
        while waiting:
            node = abs(waiting.pop())
            if node not in seen and self._support(node) & self._bit[name]:
                seen.add(node)
                if node in self.circuit.tests:
                    borders.update(self.circuit.tests[node].runs)
                waiting += self.circuit.gates.get(node, ())
        self.steps += len(seen)
        return list(itertools.pairwise(sorted(borders)))

    def independent(self, rules: Iterable[int]) -> list[tuple[frozenset[int], list[str]]]:
        """Split the rules into sets that share no option, each with its options."""
        return [(part, list(self._options(mask))) for part, mask in self._split(rules)]

    def _product(self, rules: Iterable[int], scope: int, factors: list[Free | Choice]) -> _Search:
        """Propagate units, then choose within each independent part. Yield the unknown parts."""
        rules = frozenset(rules)
        while FALSE not in rules and self.steps <= self._limit:
            forced = self._forced(rules)
            if not forced:
                break
            rules = self.given(rules, forced)
            scope &= ~self._mask(forced)
            for name, at in forced.items():
                if not self._is_hidden(name):
                    factors.append(self._free(name, (at, at + 1)))
        if FALSE in rules:
            return _NONE
        for part, mask in self._split(rules):
            choice = self._parts.get(part) or (yield part, mask)
            if not choice.high:
                return _NONE
            scope &= ~mask
            factors.append(choice)
        for name in self._options(scope & ~self._hidden):
            factors.append(self._free(name, (0, self._size(name))))
        self.steps += len(factors)
        low = math.prod(factor.low for factor in factors)
        high = math.prod(factor.high for factor in factors)
        return Product(tuple(factors), low, high)

    def _choice(self, rules: frozenset[int], scope: int) -> Generator[_Part, Choice, Choice]:
        """Branch on one option. Where all are hidden, it only matters whether a path exists."""
        visible = scope & ~self._hidden
        if self.steps > self._limit:
            return Choice((), 0, math.prod(map(self._size, self._options(visible))))
        name = self._most_constrained(rules, visible or scope)
        rest = scope & ~self._bit[name]
        branches = []
        for start, stop in self.segments(rules, name):
            # Past the limit, the other branches are bounded as if they had no constraints.
            late = self.steps > self._limit
            left = frozenset() if late else self.given(rules, {name: start})
            own: list[Free | Choice] = [self._free(name, (start, stop))] if visible else []
            branch = yield from self._product(left, rest, own)
            if branch.high:
                branches.append(Product((), 0, branch.high) if late else branch)
            if branch.low and not visible:
                break
        low = sum(branch.low for branch in branches)
        high = sum(branch.high for branch in branches)
        if visible:
            choice = Choice(tuple(branches), low, high)
        else:
            choice = Choice((Product((), 1, 1),), low, min(high, 1))
        if choice.low == choice.high:
            self._parts[rules] = choice
        return choice

    def _forced(self, rules: Iterable[int]) -> Positions:
        """Return the options that a rule by itself leaves only one position."""
        forced = {}
        for rule in sorted(rule for rule in rules if abs(rule) in self.circuit.tests):
            name, runs = self.circuit.tests[abs(rule)]
            if rule > 0 and size_of(runs) == 1:
                forced[name] = runs[0]
            elif rule < 0 and size_of(runs) == self._size(name) - 1:
                forced[name] = 0
        return forced

    def _split(self, rules: Iterable[int]) -> list[_Part]:
        """Small parts come first, so that a hard one cannot use up their share of the steps."""
        parts: dict[int, list[int]] = defaultdict(list)
        covered = 0
        for rule in rules:
            mask = self._support(abs(rule))
            members = [rule]
            if mask & covered:
                self.steps += 1 + len(parts) // 8
                for other in [other for other in parts if other & mask]:
                    more = parts.pop(other)
                    if len(members) <= len(more):  # extending the longer list copies less
                        members, more = more, members
                    members += more
                    mask |= other
            parts[mask] += members
            covered |= mask
        masks = sorted(parts, key=lambda mask: (mask.bit_count(), mask))
        return [(frozenset(parts[mask]), mask) for mask in masks]

    def _most_constrained(self, rules: Iterable[int], among: int) -> str:
        mentions = Counter(
            name for rule in rules for name in self._options(self._support(abs(rule)) & among)
        )
        self.steps += mentions.total()
        return max(self._options(among), key=lambda name: (mentions[name], -self._size(name)))

    def _support(self, node: int) -> int:
        """Return the options that the node mentions."""
        if node not in self._supports:
            mask = self._bit[self.circuit.tests[node].name] if node in self.circuit.tests else 0
            for literal in self.circuit.gates.get(node, ()):
                mask |= self._support(abs(literal))
            self._supports[node] = mask
        return self._supports[node]

    def _free(self, name: str, runs: Runs) -> Free:
        return Free(name, runs, size_of(runs), size_of(runs))

    def _size(self, name: str) -> int:
        return self.circuit.domains[name].positions

    def _is_hidden(self, name: str) -> bool:
        return bool(self._bit[name] & self._hidden)

    def _mask(self, names: Iterable[str]) -> int:
        return sum(self._bit[name] for name in names)

    def _options(self, mask: int) -> Iterator[str]:
        while mask:
            lowest = mask & -mask
            yield self._names[lowest.bit_length() - 1]
            mask ^= lowest
