"""Chooses the configurations to measure: binary strategies, crossed with a numeric design."""

from collections.abc import Sequence
from functools import cached_property
from random import Random

from perfkb.errors import PerfkbError, counted
from perfkb.spaces import plackett_burman
from perfkb.spaces.counting import Search
from perfkb.spaces.crossing import Crossing, varying_numbers
from perfkb.spaces.diagram import Positions, numbered
from perfkb.spaces.drawing import Distances, scattered, uniform
from perfkb.spaces.heuristics import Heuristics
from perfkb.spaces.limits import refuse_too_many
from perfkb.spaces.space import Configuration, Space
from perfkb.spaces.strategies import Strategy, parse_design, parse_strategy

_WHOLE = ("all", "random", "distance")


def sample(
    space: Space, binary: Sequence[str] = (), numeric: str | None = None, seed: int = 0
) -> list[Configuration]:
    """Valid, distinct configurations, the same for the same seed. See `Sampling` for the defaults."""
    return Sampling(space, binary, numeric, seed).configurations


class Sampling:
    """A sample, with the `strategies` and the `design` that it used, and `notes` on where it is not what they promise.

    The default strategy is option-wise. With no design, `all`, `random` and `distance` choose among whole
    configurations, and the others take the smallest orthogonal Plackett-Burman design with three levels.
    """

    def __init__(
        self, space: Space, binary: Sequence[str] = (), numeric: str | None = None, seed: int = 0
    ) -> None:
        self._space, self._seed, self.notes = space, seed, list[str]()
        self.strategies = list(dict.fromkeys(map(parse_strategy, binary or ["option-wise"])))
        whole = [each for each in self.strategies if each.name in _WHOLE and numeric is None]
        crossed = [each for each in self.strategies if each not in whole]
        self.design = (
            self._design("plackett-burman" if numeric is None else numeric) if crossed else None
        )
        crossing = (
            Crossing(space, self.design, seed) if self.design and space.names("numeric") else None
        )
        discrete = space.names("binary", "categorical")
        chosen = _distinct(
            [each for strategy in crossed for each in self._choose(strategy, discrete)], discrete
        )
        if crossing:
            chosen = crossing.cross(chosen)
            self.notes += [
                "Points of the design that broke a constraint went to the nearest valid values."
            ] * crossing.moved
        if not varying_numbers(space):
            self.notes += [
                "The space has no numeric option to vary, so the design had no effect."
            ] * bool(numeric)
            self.design = None
        names = list(space.options)
        chosen = _distinct(
            [*chosen, *(each for strategy in whole for each in self._choose(strategy, names))],
            names,
        )
        refuse_too_many(
            space, len(chosen), "the sample", "Choose fewer strategies, or smaller ones."
        )
        self.configurations: list[Configuration] = [
            {name: domain.at(positions[name]) for name, domain in space.domains.items()}
            for positions in chosen
        ]

    def _design(self, text: str) -> Strategy:
        design, options = parse_design(text), len(varying_numbers(self._space))
        if not options:
            return Strategy("all")
        if design.name == "plackett-burman":
            runs, levels = design.numbers or plackett_burman.fitting(options)
            if options > (orthogonal := plackett_burman.orthogonal(runs, levels)):
                better = Strategy(design.name, plackett_burman.fitting(options, levels))
                self.notes.append(
                    f"This design is orthogonal for {orthogonal} numeric options, not {options}: it tells straight "
                    f"effects apart, but not curved ones. {better} does."
                )
            return Strategy(design.name, (runs, levels))
        return design

    def _choose(self, strategy: Strategy, names: list[str]) -> list[Positions]:
        """Settings of the named options: all of them, or those that are not numeric."""
        match strategy.name:
            case "option-wise":
                return self._heuristics.option_wise()
            case "negative-option-wise":
                return self._heuristics.negative_option_wise()
            case "pair-wise" | "t-wise":
                return self._heuristics.t_wise(*strategy.numbers or [2])
        search = Search(self._space, self._space.options.keys() - set(names))
        diagram, chance = search.diagram(), Random(f"{self._seed} {strategy.name}")
        if strategy.name == "all":
            exact, hint = (
                diagram.low == diagram.high,
                "Choose option-wise, pair-wise, random:N or distance:N.",
            )
            refuse_too_many(
                self._space, diagram.high, "the sample", hint, "" if exact else "up to "
            )
            if not exact:
                raise PerfkbError(
                    "the constraints are too hard to list all configurations", hint=hint
                )
            every = (numbered(diagram, number) for number in range(diagram.low))
            return sorted(every, key=lambda positions: [positions[name] for name in names])
        size = min(strategy.numbers[0], diagram.high)
        refuse_too_many(self._space, size, "the sample", "Ask for fewer.")
        if diagram.low != diagram.high:
            self.notes.append(
                f"The space is too hard to count, so {strategy} is spread out but not uniform."
            )
            drawn = scattered(
                self._space, names, size, chance, by_distance=strategy.name == "distance"
            )
        elif strategy.name == "random":
            drawn = uniform(diagram, size, chance)
        else:
            drawn = Distances(self._space, search, diagram).draw(size, chance)
        if len(drawn) < strategy.numbers[0]:
            noun = (
                "configuration"
                if len(names) == len(self._space.options)
                else "partial configuration"
            )
            self.notes.append(f"{strategy} found only {counted(len(drawn), noun)}.")
        return drawn

    @cached_property
    def _heuristics(self) -> Heuristics:
        return Heuristics(self._space)


def _distinct(configurations: list[Positions], names: list[str]) -> list[Positions]:
    return list({tuple(map(each.__getitem__, names)): each for each in configurations}.values())
