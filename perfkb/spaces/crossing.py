"""Completes partial configurations with a numeric design: section 4.3 of Siegmund et al. (2015)."""

import math
from fractions import Fraction
from random import Random

from perfkb.errors import PerfkbError
from perfkb.expressions.domains import Runs, joined, nearest, nth, size_of
from perfkb.spaces.counting import Search
from perfkb.spaces.designs import Point, points_of
from perfkb.spaces.diagram import Positions, Product, numbered
from perfkb.spaces.drawing import uniform
from perfkb.spaces.limits import refuse_too_many
from perfkb.spaces.space import Space
from perfkb.spaces.strategies import Strategy

Rules = frozenset[int]
_SMALLER = "Choose a strategy or a design with fewer runs."


class Crossing:
    """Partial configurations that leave the same rules for the numeric options get the same values.

    `moved` says whether a point of the design broke a constraint, and went to the nearest values that do not.
    """

    def __init__(self, space: Space, design: Strategy, seed: int) -> None:
        self._space, self._design, self._seed, self.moved = space, design, seed, False
        numeric = space.names("numeric")
        self._names = [name for name in numeric if name not in space.conditions]
        self._names += [name for name in space.conditions if name in numeric]
        self._columns = varying_numbers(space)
        self._counted = design.name in ("all", "random")
        self._search = Search(space, () if self._counted else numeric)
        parts = self._search.independent(self._search.rules)
        self._rules = [
            rule for rules, names in parts if not set(names).isdisjoint(numeric) for rule in rules
        ]
        self._points = [] if self._counted else points_of(design, len(self._columns), Random(seed))
        self._possible: dict[tuple[Rules, str], Runs] = {}

    def cross(self, partials: list[Positions]) -> list[Positions]:
        left = [self._search.given(self._rules, partial) for partial in partials]
        if self._counted:
            diagrams = {rules: self._diagram(rules, self._names) for rules in dict.fromkeys(left)}
            size = sum(min([diagrams[rules].low, *self._design.numbers]) for rules in left)
            refuse_too_many(self._space, size, "the sample", _SMALLER)
            settings = {rules: self._numbered(diagram) for rules, diagram in diagrams.items()}
        else:
            settings, size = {}, 0
            for done, rules in enumerate(left, 1):
                if rules not in settings:
                    settings[rules] = self._designed(rules)
                size += len(settings[rules])
                if done == len(left) or left[done] not in settings:
                    refuse_too_many(
                        self._space, size, "the sample", _SMALLER, "at least " * (done < len(left))
                    )
        return [
            partial | each
            for partial, rules in zip(partials, left, strict=True)
            for each in settings[rules]
        ]

    def _numbered(self, diagram: Product) -> list[Positions]:
        if self._design.numbers:
            return uniform(diagram, self._design.numbers[0], Random(self._seed))
        every = (numbered(diagram, number) for number in range(diagram.low))
        return sorted(every, key=lambda positions: [positions[name] for name in self._names])

    def _designed(self, rules: Rules) -> list[Positions]:
        parts = self._search.independent(rules)
        ranges = {name: self._values(rules, name) for name in self._columns}
        placed = (self._placed(parts, self._wanted(point, ranges)) for point in self._points)
        distinct = list({tuple(each.values()): each for each in placed}.values())
        if self._design.name != "d-optimal":
            return distinct
        from perfkb.spaces.d_optimal import d_optimal

        # An absent option stands at its first value.
        coded = [
            [each[name] % self._space.options[name].size for name in self._columns]
            for each in distinct
        ]
        return [
            distinct[at] for at in d_optimal(coded, self._design.numbers[0], Random(self._seed))
        ]

    @staticmethod
    def _wanted(point: Point, ranges: dict[str, Runs]) -> Positions:
        """The levels are spread evenly over the list of values that each option can take here."""
        return {
            name: nth(runs, math.floor(share * (size_of(runs) - 1) + Fraction(1, 2)))
            for share, (name, runs) in zip(point, ranges.items(), strict=True)
            if runs
        }

    def _placed(self, parts: list[tuple[Rules, list[str]]], wanted: Positions) -> Positions:
        """Sets one option after another, each as near to what is wanted as the earlier ones allow."""
        placed = {name: wanted.get(name, 0) for name in self._names}
        for rules, names in parts:
            for name in (name for name in self._names if name in names):
                runs = self._values(rules, name)
                placed[name] = (
                    nearest(runs, placed[name]) if runs else self._space.options[name].size
                )
                self.moved |= bool(runs) and placed[name] != wanted.get(name, placed[name])
                rules = self._search.given(rules, {name: placed[name]})
        return placed

    def _values(self, rules: Rules, name: str) -> Runs:
        """The positions of the values that the option can take under the rules."""
        if (rules, name) not in self._possible:
            size = self._space.options[name].size
            own = next(
                (part for part, names in self._search.independent(rules) if name in names),
                frozenset[int](),
            )
            segments = [
                (start, min(stop, size))
                for start, stop in self._search.segments(own, name)
                if start < size
            ]
            self._possible[rules, name] = joined(
                run
                for run in segments
                if self._diagram(self._search.given(own, {name: run[0]}), []).low
            )
        return self._possible[rules, name]

    def _diagram(self, rules: Rules, names: list[str]) -> Product:
        diagram = self._search.diagram(rules, names)
        if diagram.low != diagram.high:
            hint = "Give them fewer values, or use --binary random:N without a design."
            raise PerfkbError(
                f"the constraints among the numeric options are too hard for {self._design}",
                hint=hint,
            )
        return diagram


def varying_numbers(space: Space) -> list[str]:
    """The numeric options that take a column of a design."""
    return [name for name in space.names("numeric") if space.options[name].size > 1]
