"""Option-wise, negative option-wise and t-wise sampling: section 4.1 of Siegmund et al. (2015).

A feature is a binary option that is on, or one value of a categorical option. Only binary options count as enabled.
Parts of the space that no constraint joins are least or greatest each by itself, so a configuration is kept as its
changes to the base, and changes in different parts add up without a call to the solver.
"""

import itertools
import logging
import math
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
"""For each set of features that can occur together, by their numbers, its least configuration."""
_PROGRESS = logging.getLogger("perfkb.progress")
_SMALLER = "Choose option-wise, random:N or distance:N."


class Heuristics:
    """Each gives partial configurations, of the binary and categorical options."""

    def __init__(self, space: Space) -> None:
        self._space, self._encoding = space, Encoding(space)
        self._solver, self._names = Solver(self._encoding), space.names("binary", "categorical")
        self._on = [self._encoding.at(name, 1) for name in space.names("binary")]
        self._firsts = [self._encoding.at(name, 0) for name in space.names("categorical")]
        possible, every = possible_positions(space), list(self._all_features())
        fixed = {name: runs[0] for name, runs in possible.items() if size_of(runs) == 1}
        alive = [(name, at) for name, at in every if holds(possible[name], at)]
        self._features = [(name, at) for name, at in alive if name not in fixed]
        self._mandatory = len(alive) - len(self._features)
        # Where every configuration meets a strategy's condition for some option, the base is that option's.
        self._has_constant = any(
            name in fixed and fixed[name] == at
            if self._is_categorical(name)
            else not holds(possible[name], at)
            for name, at in every
        )
        self._search = Search(space, space.names("numeric"))
        parts = self._search.independent(self._search.given(self._search.rules, fixed))
        self._parts = {
            name: part for _, names in parts for part in [frozenset(names)] for name in part
        }

    def option_wise(self) -> list[Positions]:
        """The least configuration comes first, since the others differ from it by one option where they can."""
        found = (self._best(self._fewest, [each]) for each in self._features)
        return self._whole(
            self._fewest, itertools.chain([frozenset()], found), "an option-wise sample"
        )

    def negative_option_wise(self) -> list[Positions]:
        most = Optimiser(self._solver, self._on, self._firsts)
        found = (self._best(most, [each], self._is_categorical(each[0])) for each in self._features)
        base = [Changes()] * (self._has_constant or not self._features)
        return self._whole(most, itertools.chain(base, found), "a negative option-wise sample")

    def t_wise(self, t: int) -> list[Positions]:
        """A least configuration for each t features that can occur together, and for fewer that no more can join."""
        what, size = f"a {t}-wise sample", self._most_sets(t)
        if size > MAX_CONFIGURATIONS:
            refuse_too_many(
                self._space, min(size, self._search.diagram().high), what, _SMALLER, "up to "
            )
        return self._whole(self._fewest, self._t_wise(t), what, size)

    def _t_wise(self, t: int) -> Iterator[Changes]:
        level: Level = {(): frozenset()}
        for size in range(min(t, len(self._features))):
            following: Level = {}
            for members, changes in self._extended(level):
                following[members] = changes
                if len(following) > MAX_CONFIGURATIONS:
                    message = f"more than {MAX_CONFIGURATIONS:,} sets of {size + 1} options can occur together"
                    raise PerfkbError(message, hint="Choose a smaller t, or `all`.")
                if size + 1 == t:
                    yield changes
            joined = {
                part for members in following for part in itertools.combinations(members, size)
            }
            # Features that are always there make up a smaller set to t.
            yield from (
                it
                for members, it in level.items()
                if size + self._mandatory >= t or members not in joined
            )
            level = following
        yield from level.values()

    def _extended(self, level: Level) -> Iterator[tuple[tuple[int, ...], Changes]]:
        for whole in self._candidates(level):
            without = {
                self._features[left]: level.get(whole[:at] + whole[at + 1 :])
                for at, left in enumerate(whole)
            }
            known = {
                feature: changes for feature, changes in without.items() if changes is not None
            }
            if len(known) == len(whole) and (changes := self._least(known)) is not None:
                yield whole, changes

    def _candidates(self, level: Level) -> Iterator[tuple[int, ...]]:
        if () in level:
            yield from ((number,) for number in range(len(self._features)))
            return
        for start, sets in itertools.groupby(level, key=lambda members: members[:-1]):
            yield from (
                (*start, *ends)
                for ends in itertools.combinations([members[-1] for members in sets], 2)
            )

    def _least(self, without: dict[Feature, Changes]) -> Changes | None:
        """For a set of features, given the least configuration for the set without each of them."""
        first, *others = without
        part = self._parts.get(first[0], {first[0]})
        for other in others:
            if other[0] not in part:
                inside = [change for change in without[other] if change[0] in part]
                return frozenset(
                    [*inside, *(change for change in without[first] if change[0] not in part)]
                )
        for (name, at), changes in without.items():
            if dict(changes).get(name, self._fewest.base[name]) == at:
                return changes
        return self._best(self._fewest, list(without))

    def _most_sets(self, t: int) -> int:
        """Alternatives never occur together: a set has at most one feature of each group or categorical option."""
        if not math.comb(len(self._features), t):
            return 0
        group = {member: each.members[0] for each in self._space.groups for member in each.members}
        sets = [1, *[0] * t]
        for _, members in itertools.groupby(
            sorted(group.get(name, name) for name, _ in self._features)
        ):
            size = len(list(members))
            sets = [1, *(without + size * shorter for shorter, without in itertools.pairwise(sets))]
        return sets[t]

    @cached_property
    def _fewest(self) -> Optimiser:
        return Optimiser(self._solver, [-literal for literal in self._on], self._firsts)

    def _all_features(self) -> Iterator[Feature]:
        for name in self._names:
            yield from (
                (name, at)
                for at in (
                    range(self._space.options[name].size) if self._is_categorical(name) else [1]
                )
            )

    def _is_categorical(self, name: str) -> bool:
        return self._space.options[name].kind == "categorical"

    def _best(
        self, optimiser: Optimiser, features: list[Feature], wanted: bool = True
    ) -> Changes | None:
        """With, or else without, some features of one part."""
        name, at = features[0]
        found: Positions | None
        if name in self._parts:
            found = optimiser.best(
                [self._encoding.at(*each) * (1 if wanted else -1) for each in features]
            )
        else:
            found = {name: at if wanted else 0} if len(features) == 1 else None
        if found is None:
            return None
        changed = (
            each for each in self._parts.get(name, [name]) if found[each] != optimiser.base[each]
        )
        return frozenset(
            (each, found[each]) for each in changed if self._space.options[each].kind != "numeric"
        )

    def _whole(
        self, optimiser: Optimiser, found: Iterable[Changes | None], what: str, most: int = 0
    ) -> list[Positions]:
        distinct, limit = dict[Changes, None](), largest_sample(self._space)
        for changes in found:
            if changes is not None:
                distinct[changes] = None
                _PROGRESS.debug("Choosing %s: %d configurations", what, len(distinct))
            if len(distinct) > limit:
                refuse_too_many(
                    self._space,
                    max(most, len(distinct), len(self._features)),
                    what,
                    _SMALLER,
                    "up to ",
                )
        base = {name: optimiser.base[name] for name in self._names}
        return [base | dict(changes) for changes in distinct]
