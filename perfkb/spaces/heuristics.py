"""Option-wise, negative option-wise and t-wise sampling: section 4.1 of Siegmund et al. (2015).

A feature is a binary option that is on, or one value of a categorical option. Only binary options count as enabled.
"""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property

from perfkb.errors import PerfkbError
from perfkb.expressions.domains import holds, size_of
from perfkb.spaces.counting import Positions, Search
from perfkb.spaces.encoding import Encoding, Solver
from perfkb.spaces.limits import MAX_CONFIGURATIONS, largest_sample, refuse_too_many
from perfkb.spaces.minimal import Optimiser
from perfkb.spaces.soundness import possible_positions
from perfkb.spaces.space import Space

Feature = tuple[str, int]


class Heuristics:
    """Each gives partial configurations, of the binary and categorical options."""

    def __init__(self, space: Space) -> None:
        self._space, self._encoding = space, Encoding(space)
        self._solver, self._names = Solver(self._encoding), space.names("binary", "categorical")
        self._on = [self._encoding.at(name, 1) for name in space.names("binary")]
        self._firsts = [self._encoding.at(name, 0) for name in space.names("categorical")]
        possible = possible_positions(space)
        features = [(name, at) for name, at in self._all_features() if holds(possible[name], at)]
        self._features = [(name, at) for name, at in features if size_of(possible[name]) > 1]
        self._mandatory = len(features) - len(self._features)

    def option_wise(self) -> list[Positions]:
        """The least configuration comes first, since the others differ from it by one option where they can."""
        return self._each(self._fewest, [[], *([self._encoding.at(*feature)] for feature in self._features)])

    def negative_option_wise(self) -> list[Positions]:
        most = Optimiser(self._solver, self._on, self._firsts)
        signs = {name: -1 if self._space.options[name].kind == "binary" else 1 for name in self._names}
        return self._each(most, [[signs[name] * self._encoding.at(name, at)] for name, at in self._features] or [[]])

    def t_wise(self, t: int) -> list[Positions]:
        """A least configuration for each t features that can occur together, and for fewer that no more can join."""
        self._refuse_too_many(t)
        level, chosen = {tuple[int, ...](): self._each(self._fewest, [[]])[0]}, []
        for size in range(min(t, len(self._features))):
            following = dict(self._extended(level))
            joined = {part for members in following for part in itertools.combinations(members, size)}
            # Features that are always there make up a smaller set to t.
            chosen += [each for members, each in level.items() if size + self._mandatory >= t or members not in joined]
            level = following
        return [*chosen, *level.values()]

    def _extended(self, level: dict[tuple[int, ...], Positions]) -> Iterator[tuple[tuple[int, ...], Positions]]:
        found = 0
        for members in level:
            for last in range(max(members, default=-1) + 1, len(self._features)):
                whole = (*members, last)
                parts = {left: whole[:at] + whole[at + 1 :] for at, left in enumerate(whole)}
                if not all(part in level for part in parts.values()):
                    continue
                # The least configuration for all but one feature is the least for all, if it has that one too.
                known = [level[part] for left, part in parts.items() if self._has(level[part], left)]
                literals = [self._encoding.at(*self._features[each]) for each in whole]
                for configuration in known[:1] or self._each(self._fewest, [literals]):
                    found += 1
                    yield whole, configuration
            if found > MAX_CONFIGURATIONS:
                message = f"more than {MAX_CONFIGURATIONS:,} sets of {len(members) + 1} options can occur together"
                raise PerfkbError(message, hint="Choose a smaller t, or `all`.")

    def _refuse_too_many(self, t: int) -> None:
        if math.comb(len(self._features), t) <= largest_sample(self._space):
            return
        # Alternatives never occur together: sets take at most one feature of each group or categorical option.
        group = {member: each.members[0] for each in self._space.groups for member in each.members}
        sets = [1, *[0] * t]
        for _, members in itertools.groupby(sorted(group.get(name, name) for name, _ in self._features)):
            size = len(list(members))
            sets = [1, *(without + size * shorter for shorter, without in itertools.pairwise(sets))]
        size = min(sets[t], Search(self._space, self._space.names("numeric")).diagram().high)
        hint = "Choose option-wise, random:N or distance:N."
        refuse_too_many(self._space, size, f"a {t}-wise sample", hint, "up to ")

    @cached_property
    def _fewest(self) -> Optimiser:
        return Optimiser(self._solver, [-literal for literal in self._on], self._firsts)

    def _all_features(self) -> Iterator[Feature]:
        for name in self._names:
            option = self._space.options[name]
            yield from ((name, at) for at in ([1] if option.kind == "binary" else range(option.size)))

    def _has(self, configuration: Positions, feature: int) -> bool:
        name, at = self._features[feature]
        return configuration[name] == at

    def _each(self, optimiser: Optimiser, queries: list[list[int]]) -> list[Positions]:
        found = (self._encoding.positions(model) for model in map(optimiser.best, queries) if model is not None)
        return [{name: positions[name] for name in self._names} for positions in found]
