"""Option-wise, negative option-wise and t-wise sampling: section 4.1 of Siegmund et al. (2015).

A feature is a binary option that is on, or one value of a categorical option. Only binary options
count as enabled. Parts of the space that no constraint joins are least or greatest each by itself.
So a configuration is kept as its changes to the base, and changes in different parts add up without
a call to the solver.
"""

import itertools
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TypeAlias

from perfkb.errors import PerfkbError
from perfkb.expressions.domains import holds, size_of
from perfkb.spaces.counting import Search
from perfkb.spaces.diagram import Positions
from perfkb.spaces.encoding import Encoding, Solver
from perfkb.spaces.limits import MAX_CONFIGURATIONS, largest_sample, refuse_too_many
from perfkb.spaces.minimal import Optimiser
from perfkb.spaces.soundness import possible_positions
from perfkb.spaces.space import Space

Feature: TypeAlias = tuple[str, int]
Changes: TypeAlias = frozenset[tuple[str, int]]
Level: TypeAlias = dict[tuple[int, ...], Changes]
"""For each set of features that can occur together, by number, its least configuration."""
_PROGRESS = logging.getLogger("perfkb.progress")
_SMALLER = "Choose option-wise, random:N or distance:N."


class Heuristics:
    """Each gives partial configurations, of the binary and categorical options."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._encoding = Encoding(space)
        self._solver = Solver(self._encoding)
        self._names = space.names("binary", "categorical")
        self._on = [self._encoding.at(name, 1) for name in space.names("binary")]
        self._firsts = [self._encoding.at(name, 0) for name in space.names("categorical")]

        possible = possible_positions(space)
        fixed = {name: runs[0] for name, runs in possible.items() if size_of(runs) == 1}
        alive = [(name, at) for name, at in self._all_features() if holds(possible[name], at)]
        self._features = [(name, at) for name, at in alive if name not in fixed]
        self._mandatory = len(alive) - len(self._features)
        # Negative option-wise asks for each binary option to be off, and for each categorical
        # value. Where all configurations meet one such request, the base is the answer to it.
        has_dead_switch = any(not holds(possible[name], 1) for name in space.names("binary"))
        has_fixed_value = any(name in fixed and self._is_categorical(name) for name, _ in alive)
        self._base_answers_a_request = has_dead_switch or has_fixed_value

        self._search = Search(space, space.names("numeric"))
        self._parts: dict[str, frozenset[str]] = {}
        for _, names in self._search.independent(self._search.given(self._search.rules, fixed)):
            self._parts |= dict.fromkeys(names, frozenset(names))

    def option_wise(self) -> list[Positions]:
        """Return the least configuration, and others that differ by one option if they can."""
        found = (self._best(self._fewest, [feature]) for feature in self._features)
        with_base = itertools.chain([Changes()], found)
        return self._whole(self._fewest, with_base, "an option-wise sample")

    def negative_option_wise(self) -> list[Positions]:
        most = Optimiser(self._solver, self._on, self._firsts)
        found = (
            self._best(most, [(name, at)], wanted=self._is_categorical(name))
            for name, at in self._features
        )
        base = [Changes()] if self._base_answers_a_request or not self._features else []
        return self._whole(most, itertools.chain(base, found), "a negative option-wise sample")

    def t_wise(self, t: int) -> list[Positions]:
        """Return a least configuration for each t features that can occur together.

        A smaller set has one too, if no further feature can join it.
        """
        what = f"a {t}-wise sample"
        size = self._most_sets(t)
        if size > MAX_CONFIGURATIONS:
            bound = min(size, self._search.diagram().high)
            refuse_too_many(self._space, bound, what, _SMALLER, "up to ")
        return self._whole(self._fewest, self._t_wise(t), what, size)

    def _t_wise(self, t: int) -> Iterator[Changes]:
        """Go level by level, as Apriori does: a set can only occur if all its subsets can."""
        level: Level = {(): frozenset()}
        for size in range(min(t, len(self._features))):
            following: Level = {}
            for members, changes in self._extended(level):
                following[members] = changes
                if len(following) > MAX_CONFIGURATIONS:
                    raise PerfkbError(
                        f"more than {MAX_CONFIGURATIONS:,} sets of {size + 1} options "
                        "can occur together",
                        hint="Choose a smaller t, or `all`.",
                    )
                if size + 1 == t:
                    yield changes
            extensible = {
                part for members in following for part in itertools.combinations(members, size)
            }
            for members, changes in level.items():
                # Features that are always there make up a smaller set to t.
                if size + self._mandatory >= t or members not in extensible:
                    yield changes
            level = following
        yield from level.values()

    def _extended(self, level: Level) -> Iterator[tuple[tuple[int, ...], Changes]]:
        """Yield the entries of the next level."""
        for members in self._candidates(level):
            without = {}
            for at, left_out in enumerate(members):
                subset = members[:at] + members[at + 1 :]
                if subset in level:
                    without[self._features[left_out]] = level[subset]
            changes = self._least(without) if len(without) == len(members) else None
            if changes is not None:
                yield members, changes

    def _candidates(self, level: Level) -> Iterator[tuple[int, ...]]:
        """Yield the unions of two sets that differ only in their last member."""
        if () in level:
            yield from ((number,) for number in range(len(self._features)))
            return
        for start, sets in itertools.groupby(level, key=lambda members: members[:-1]):
            lasts = [members[-1] for members in sets]
            for ends in itertools.combinations(lasts, 2):
                yield (*start, *ends)

    def _least(self, without: dict[Feature, Changes]) -> Changes | None:
        """Return the least configuration for some features, given those without each of them."""
        first, *others = without
        part = self._parts.get(first[0], {first[0]})
        for other in others:
            if other[0] not in part:
                inside = [(name, at) for name, at in without[other] if name in part]
                outside = [(name, at) for name, at in without[first] if name not in part]
                return frozenset(inside + outside)
        for (name, at), changes in without.items():
            if dict(changes).get(name, self._fewest.base[name]) == at:
                return changes
        return self._best(self._fewest, list(without))

    def _most_sets(self, t: int) -> int:
        """Count the sets of t features with at most one from each group or categorical option."""
        if t > len(self._features):
            return 0
        group = {member: own.members[0] for own in self._space.groups for member in own.members}
        alternatives = Counter(group.get(name, name) for name, _ in self._features)
        sets = [1] + [0] * t  # by their size
        for count in alternatives.values():
            for size in range(t, 0, -1):
                sets[size] += count * sets[size - 1]
        return sets[t]

    @cached_property
    def _fewest(self) -> Optimiser:
        return Optimiser(self._solver, [-literal for literal in self._on], self._firsts)

    def _all_features(self) -> Iterator[Feature]:
        for name in self._names:
            if self._is_categorical(name):
                yield from ((name, at) for at in range(self._space.options[name].size))
            else:
                yield name, 1

    def _is_categorical(self, name: str) -> bool:
        return self._space.options[name].kind == "categorical"

    def _best(
        self, optimiser: Optimiser, features: list[Feature], wanted: bool = True
    ) -> Changes | None:
        """Return the best configuration with, or else without, some features of one part."""
        name, at = features[0]
        found: Positions | None = None
        if name in self._parts:
            sign = 1 if wanted else -1
            found = optimiser.best([sign * self._encoding.at(*feature) for feature in features])
        elif len(features) == 1:
            found = {name: at if wanted else 0}
        if found is None:
            return None
        return frozenset(
            (option, found[option])
            for option in self._parts.get(name, [name])
            if found[option] != optimiser.base[option]
            and self._space.options[option].kind != "numeric"
        )

    def _whole(
        self, optimiser: Optimiser, found: Iterable[Changes | None], what: str, most: int = 0
    ) -> list[Positions]:
        """Return the distinct configurations that the changes make of the base."""
        distinct: dict[Changes, None] = {}
        limit = largest_sample(self._space)
        for changes in found:
            if changes is not None:
                distinct[changes] = None
                _PROGRESS.debug("Choosing %s: %d configurations", what, len(distinct))
            if len(distinct) > limit:
                bound = max(most, len(distinct), len(self._features))
                refuse_too_many(self._space, bound, what, _SMALLER, "up to ")
        base = {name: optimiser.base[name] for name in self._names}
        return [base | dict(changes) for changes in distinct]
