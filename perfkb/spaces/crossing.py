"""Completes partial configurations with a numeric design: Siegmund et al. (2015), section 4.3."""

import math
from fractions import Fraction
from random import Random

from perfkb.errors import PerfkbError
from perfkb.expressions.domains import Runs, joined, nearest, nth, size_of
from perfkb.spaces.counting import Search
from perfkb.spaces.designs import Point, points_of
from perfkb.spaces.diagram import Positions, Product, every
from perfkb.spaces.drawing import uniform
from perfkb.spaces.limits import refuse_too_many
from perfkb.spaces.space import Space
from perfkb.spaces.strategies import Strategy

Rules = frozenset[int]
_SMALLER = "Choose a strategy or a design with fewer runs."


class Crossing:
    """Partial configurations that leave the numeric options the same rules get the same values.

    `moved` says whether a point of the design broke a constraint, and went to the nearest values
    that do not.
    """

    def __init__(self, space: Space, design: Strategy, seed: int) -> None:
        self._space = space
        self._design = design
        self._seed = seed
        self.moved = False
        numeric = space.names("numeric")
        # An option is placed after those that decide whether it is present.
        self._names = [name for name in numeric if name not in space.conditions]
        self._names += [name for name in space.conditions if name in numeric]
        self._columns = varying_numbers(space)
        self._counted = design.name in ("all", "random")
        self._search = Search(space, () if self._counted else numeric)
        self._rules: list[int] = []
        for rules, names in self._search.independent(self._search.rules):
            if not set(names).isdisjoint(numeric):
                self._rules += rules
        self._points = [] if self._counted else points_of(design, len(self._columns), Random(seed))
        self._possible: dict[tuple[Rules, str], Runs] = {}

    def cross(self, partials: list[Positions]) -> list[Positions]:
        left = [self._search.given(self._rules, partial) for partial in partials]
        settings = self._from_diagrams(left) if self._counted else self._from_points(left)
        return [
            partial | numbers
            for partial, rules in zip(partials, left, strict=True)
            for numbers in settings[rules]
        ]

    def _from_diagrams(self, left: list[Rules]) -> dict[Rules, list[Positions]]:
        diagrams = {rules: self._diagram(rules, self._names) for rules in dict.fromkeys(left)}
        size = sum(min([diagrams[rules].low, *self._design.numbers]) for rules in left)
        refuse_too_many(self._space, size, "the sample", _SMALLER)
        return {rules: self._drawn(diagram) for rules, diagram in diagrams.items()}

    def _drawn(self, diagram: Product) -> list[Positions]:
        if self._design.numbers:
            return uniform(diagram, self._design.numbers[0], Random(self._seed))
        return every(diagram, self._names)

    def _from_points(self, left: list[Rules]) -> dict[Rules, list[Positions]]:
        settings: dict[Rules, list[Positions]] = {}
        size = 0
        for rules in left:
            if rules not in settings:
                refuse_too_many(self._space, size, "the sample", _SMALLER, "at least ")
                settings[rules] = self._designed(rules)
            size += len(settings[rules])
        refuse_too_many(self._space, size, "the sample", _SMALLER)
        return settings

    def _designed(self, rules: Rules) -> list[Positions]:
        parts = self._search.independent(rules)
        ranges = {name: self._values(rules, name) for name in self._columns}
        placed = (self._placed(parts, self._wanted(point, ranges)) for point in self._points)
        distinct = list({tuple(point.values()): point for point in placed}.values())
        if self._design.name != "d-optimal":
            return distinct
        from perfkb.spaces.d_optimal import d_optimal

        # An absent option stands at its first value.
        sizes = {name: self._space.options[name].size for name in self._columns}
        coded = [[point[name] % size for name, size in sizes.items()] for point in distinct]
        chosen = d_optimal(coded, self._design.numbers[0], Random(self._seed))
        return [distinct[at] for at in chosen]

    @staticmethod
    def _wanted(point: Point, ranges: dict[str, Runs]) -> Positions:
        """Spread the design's levels evenly over the values that each option can take here."""
        return {
            name: nth(runs, math.floor(share * (size_of(runs) - 1) + Fraction(1, 2)))
            for share, (name, runs) in zip(point, ranges.items(), strict=True)
            if runs
        }

    def _placed(self, parts: list[tuple[Rules, list[str]]], wanted: Positions) -> Positions:
        """Set one option after another, each as near as the earlier ones allow."""
        placed = {name: wanted.get(name, 0) for name in self._names}
        for rules, names in parts:
            for name in (name for name in self._names if name in names):
                runs = self._values(rules, name)
                if runs:
                    placed[name] = nearest(runs, placed[name])
                    if name in wanted and placed[name] != wanted[name]:
                        self.moved = True
                else:
                    placed[name] = self._space.options[name].size  # absent
                rules = self._search.given(rules, {name: placed[name]})
        return placed

    def _values(self, rules: Rules, name: str) -> Runs:
        """Return the positions of the values that the option can take under the rules."""
        if (rules, name) not in self._possible:
            size = self._space.options[name].size
            parts = self._search.independent(rules)
            own = next((part for part, names in parts if name in names), frozenset[int]())
            possible = []
            for start, stop in self._search.segments(own, name):
                if start < size and self._diagram(self._search.given(own, {name: start}), []).low:
                    possible.append((start, min(stop, size)))
            self._possible[rules, name] = joined(possible)
        return self._possible[rules, name]

    def _diagram(self, rules: Rules, names: list[str]) -> Product:
        diagram = self._search.diagram(rules, names)
        if diagram.low != diagram.high:
            raise PerfkbError(
                f"the constraints among the numeric options are too hard for {self._design}",
                hint="Give them fewer values, or use --binary random:N without a design.",
            )
        return diagram


def varying_numbers(space: Space) -> list[str]:
    """Return the numeric options that take a column of a design."""
    return [name for name in space.names("numeric") if space.options[name].size > 1]
