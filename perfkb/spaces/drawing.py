"""Random and distance-based samples. They draw configurations by number, with no solver's bias."""

import itertools
from collections.abc import Iterator
from random import Random

from perfkb.expressions.domains import Runs, joined, nth, pairs, size_of
from perfkb.spaces.counting import Search
from perfkb.spaces.diagram import Choice, Free, Positions, Product, numbered
from perfkb.spaces.encoding import Encoding, Solver
from perfkb.spaces.space import Space

_PINNED = 300
"""Of a random target, so many settings are insisted on. The solver only leans to the others."""
_ATTEMPTS = 20
"""For each configuration that is asked for."""


def uniform(diagram: Product, size: int, chance: Random) -> list[Positions]:
    """Draw so many distinct configurations, or all if there are fewer. Each is equally likely."""
    numbers = itertools.islice(_shuffled(diagram.low, chance), size)
    return [numbered(diagram, number) for number in numbers]


def _shuffled(count: int, chance: Random) -> Iterator[int]:
    """Shuffle a range that may be far too large to list, by Fisher and Yates's method."""
    moved: dict[int, int] = {}
    for last in range(count - 1, -1, -1):
        drawn = chance.randrange(last + 1)
        yield moved.get(drawn, drawn)
        moved[drawn] = moved.get(last, last)


class Distances:
    """Counts configurations by their distance from the origin.

    That is how many binary options are on, and categorical ones not at their first value. A list
    of counts by distance is a polynomial, so independent parts multiply.
    """

    def __init__(self, space: Space, search: Search, diagram: Product) -> None:
        self._space = space
        self._diagram = diagram
        self._choices: dict[Choice, list[int]] = {}
        self._prefixes: dict[Product, list[list[int]]] = {}
        for choice in search.choices:
            counts = (self._products(branch)[-1] for branch in choice.branches)
            self._choices[choice] = list(map(sum, itertools.zip_longest(*counts, fillvalue=0)))

    def draw(self, size: int, chance: Random) -> list[Positions]:
        """The distances take turns, in random order. At each, all configurations are as likely."""
        counts = self._products(self._diagram)[-1]
        numbers = {
            distance: _shuffled(count, chance) for distance, count in enumerate(counts) if count
        }
        drawn: list[Positions] = []
        while numbers and len(drawn) < size:
            for distance in chance.sample(list(numbers), min(len(numbers), size - len(drawn))):
                number = next(numbers[distance], None)
                if number is None:
                    del numbers[distance]
                else:
                    drawn.append(self._numbered(distance, number))
        return drawn

    def _numbered(self, distance: int, number: int) -> Positions:
        positions: Positions = {}
        waiting = [(self._diagram, distance, number)]
        while waiting:
            product, distance, number = waiting.pop()
            with_earlier = zip(product.factors, self._products(product)[:-1], strict=True)
            for factor, earlier in reversed(list(with_earlier)):
                # First the factor's share of the distance, then its rank among those with that.
                counts = self._counts(factor)
                ways = [count * _at(earlier, distance - own) for own, count in enumerate(counts)]
                share, number = _locate(ways, number)
                number, rank = divmod(number, counts[share])
                distance -= share
                if isinstance(factor, Free):
                    positions[factor.name] = nth(self._near_and_far(factor)[share], rank)
                else:
                    ways = [_at(self._products(branch)[-1], share) for branch in factor.branches]
                    at, rank = _locate(ways, rank)
                    waiting.append((factor.branches[at], share, rank))
        return positions

    def _products(self, product: Product) -> list[list[int]]:
        """Return the counts of the product's first 0, 1, 2, ... factors together."""
        if product not in self._prefixes:
            counts = map(self._counts, product.factors)
            self._prefixes[product] = list(itertools.accumulate(counts, _times, initial=[1]))
        return self._prefixes[product]

    def _counts(self, factor: Free | Choice) -> list[int]:
        if isinstance(factor, Choice):
            return self._choices[factor]
        near, far = map(size_of, self._near_and_far(factor))
        return [near, far] if far else [near]

    def _near_and_far(self, free: Free) -> tuple[Runs, Runs]:
        """Return the positions at distance 0, and those at distance 1."""
        option = self._space.options[free.name]
        far_end = 1 if option.kind == "numeric" else option.size
        runs = list(pairs(free.runs))
        first = [(start, min(stop, 1)) for start, stop in runs]
        far = [(max(start, 1), min(stop, far_end)) for start, stop in runs]
        beyond = [(max(start, far_end), stop) for start, stop in runs]
        return _non_empty(first + beyond), _non_empty(far)


def _non_empty(runs: list[tuple[int, int]]) -> Runs:
    return joined((start, stop) for start, stop in runs if start < stop)


def _times(left: list[int], right: list[int]) -> list[int]:
    product = [0] * (len(left) + len(right) - 1)
    for shift, factor in enumerate(right):
        if factor:
            for at, count in enumerate(left, shift):
                product[at] += factor * count
    return product


def _at(counts: list[int], distance: int) -> int:
    return counts[distance] if 0 <= distance < len(counts) else 0


def _locate(sizes: list[int], number: int) -> tuple[int, int]:
    """Return the block that holds the number, and its rank there."""
    block = 0
    while number >= sizes[block]:
        number -= sizes[block]
        block += 1
    return block, number


def scattered(
    space: Space, names: list[str], size: int, chance: Random, by_distance: bool
) -> list[Positions]:
    """Find valid configurations near random ones, in a space too hard to count. Not uniform."""
    encoding = Encoding(space)
    solver = Solver(encoding)
    found: dict[tuple[int, ...], Positions] = {}
    for _ in range(size * _ATTEMPTS):
        share_on = chance.random() if by_distance else 0.5
        targets = []
        for name in chance.sample(names, len(names)):
            if space.options[name].kind == "binary":
                position = int(chance.random() < share_on)
            else:
                position = chance.randrange(space.domains[name].positions)
            targets.append(encoding.at(name, position))
        solver.sat.set_phases(targets)
        positions = encoding.positions(solver.prefer([], targets[:_PINNED]))
        found[tuple(positions[name] for name in names)] = {name: positions[name] for name in names}
        if len(found) == size:
            break
    return list(found.values())
