"""Chooses the configurations to measure: binary strategies, crossed with a numeric design."""

from collections.abc import Sequence
from functools import cached_property
from random import Random

from perfkb.errors import PerfkbError, counted
from perfkb.spaces import plackett_burman
from perfkb.spaces.counting import Search
from perfkb.spaces.crossing import Crossing, varying_numbers
from perfkb.spaces.diagram import Positions, Product, every
from perfkb.spaces.drawing import Distances, scattered, uniform
from perfkb.spaces.heuristics import Heuristics
from perfkb.spaces.limits import refuse_too_many
from perfkb.spaces.space import Configuration, Space
from perfkb.spaces.strategies import Strategy, parse_design, parse_strategy

_WHOLE = ("all", "random", "distance")
"""The strategies that can choose numeric values too."""


def sample(
    space: Space, binary: Sequence[str] = (), numeric: str | None = None, seed: int = 0
) -> list[Configuration]:
    """Return valid, distinct configurations, the same for one seed. See `Sampling`."""
    return Sampling(space, binary, numeric, seed).configurations


class Sampling:
    """A sample, with the `strategies` and the `design` that it used.

    `notes` say where it is not what they promise. The default strategy is option-wise. With no
    design, `all`, `random` and `distance` choose among whole configurations, and the others take
    the smallest orthogonal Plackett-Burman design with three levels.
    """

    def __init__(
        self, space: Space, binary: Sequence[str] = (), numeric: str | None = None, seed: int = 0
    ) -> None:
        self._space = space
        self._seed = seed
        self.notes: list[str] = []
        self.strategies = list(dict.fromkeys(map(parse_strategy, binary or ["option-wise"])))
        self.design: Strategy | None = None
        whole = [
            strategy for strategy in self.strategies if strategy.name in _WHOLE and numeric is None
        ]
        crossed = [strategy for strategy in self.strategies if strategy not in whole]

        chosen = []
        if crossed:
            self.design = self._design("plackett-burman" if numeric is None else numeric)
            chosen = self._crossed(crossed, self.design)
        if not varying_numbers(space):
            self.design = None
            if numeric:
                self.notes.append(
                    "The space has no numeric option to vary, so the design had no effect."
                )
        names = list(space.options)
        for strategy in whole:
            chosen += self._choose(strategy, names)
        chosen = _distinct(chosen, names)
        hint = "Choose fewer strategies, or smaller ones."
        refuse_too_many(space, len(chosen), "the sample", hint)
        self.configurations: list[Configuration] = [
            {name: domain.at(positions[name]) for name, domain in space.domains.items()}
            for positions in chosen
        ]

    def _design(self, text: str) -> Strategy:
        design = parse_design(text)
        options = len(varying_numbers(self._space))
        if not options:
            return Strategy("all")
        if design.name != "plackett-burman":
            return design
        runs, levels = design.numbers or plackett_burman.fitting(options)
        orthogonal = plackett_burman.orthogonal(runs, levels)
        if options > orthogonal:
            better = Strategy(design.name, plackett_burman.fitting(options, levels))
            self.notes.append(
                f"This design is orthogonal for {orthogonal} numeric options, not {options}: "
                f"it tells straight effects apart, but not curved ones. {better} does."
            )
        return Strategy(design.name, (runs, levels))

    def _crossed(self, strategies: list[Strategy], design: Strategy) -> list[Positions]:
        # A design that does not fit is refused here, before the strategies take their time.
        has_numbers = self._space.names("numeric")
        crossing = Crossing(self._space, design, self._seed) if has_numbers else None
        names = self._space.names("binary", "categorical")
        partials = [partial for strategy in strategies for partial in self._choose(strategy, names)]
        partials = _distinct(partials, names)
        if not crossing:
            return partials
        chosen = crossing.cross(partials)
        if crossing.moved:
            self.notes.append(
                "Points of the design that broke a constraint went to the nearest valid values."
            )
        return chosen

    def _choose(self, strategy: Strategy, names: list[str]) -> list[Positions]:
        """Choose settings of the named options: all of them, or those that are not numeric."""
        match strategy.name:
            case "option-wise":
                return self._heuristics.option_wise()
            case "negative-option-wise":
                return self._heuristics.negative_option_wise()
            case "pair-wise":
                return self._heuristics.t_wise(2)
            case "t-wise":
                return self._heuristics.t_wise(strategy.numbers[0])
        search = Search(self._space, self._space.options.keys() - set(names))
        if strategy.name == "all":
            return self._all(search.diagram(), names)
        return self._drawn(strategy, search, names)

    def _all(self, diagram: Product, names: list[str]) -> list[Positions]:
        is_exact = diagram.low == diagram.high
        hint = "Choose option-wise, pair-wise, random:N or distance:N."
        refuse_too_many(self._space, diagram.high, "the sample", hint, "" if is_exact else "up to ")
        if not is_exact:
            raise PerfkbError("the constraints are too hard to list all configurations", hint=hint)
        return every(diagram, names)

    def _drawn(self, strategy: Strategy, search: Search, names: list[str]) -> list[Positions]:
        diagram = search.diagram()
        chance = Random(f"{self._seed} {strategy.name}")
        by_distance = strategy.name == "distance"
        size = min(strategy.numbers[0], diagram.high)
        refuse_too_many(self._space, size, "the sample", "Ask for fewer.")
        if diagram.low != diagram.high:
            self.notes.append(
                f"The space is too hard to count, so {strategy} is spread out but not uniform."
            )
            drawn = scattered(self._space, names, size, chance, by_distance)
        elif by_distance:
            drawn = Distances(self._space, search, diagram).draw(size, chance)
        else:
            drawn = uniform(diagram, size, chance)
        if len(drawn) < strategy.numbers[0]:
            is_whole = len(names) == len(self._space.options)
            noun = "configuration" if is_whole else "partial configuration"
            self.notes.append(f"{strategy} found only {counted(len(drawn), noun)}.")
        return drawn

    @cached_property
    def _heuristics(self) -> Heuristics:
        return Heuristics(self._space)


def _distinct(configurations: list[Positions], names: list[str]) -> list[Positions]:
    return list({tuple(map(own.__getitem__, names)): own for own in configurations}.values())
