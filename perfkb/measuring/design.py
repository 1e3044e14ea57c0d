"""Which configurations a campaign measures, before any that it chooses as it goes."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from perfkb.spaces.counting import count
from perfkb.spaces.sampling import sample
from perfkb.spaces.space import Configuration, Space

SMALL = 200
"""A space of at most so many configurations is measured whole."""
_COLUMNS_OF_49_RUNS = 8


def design(
    space: Space, binary: Sequence[str], numeric: str | None, seed: int
) -> tuple[list[Configuration], str]:
    """Return the configurations, and how they were chosen."""
    if not space.options:
        return [{}], ""
    if binary or numeric:
        return sample(space, binary, numeric, seed), ", ".join(filter(None, [*binary, numeric]))
    if (size := count(space).high) > SMALL:
        chosen, strategy = design(space, *_trade_off(space), seed)
        if 2 * len(chosen) < size:
            return chosen, strategy
    return sample(space, ["all"], "all", seed), "all"


def opening(space: Space, most: int, seed: int) -> list[Configuration]:
    """Return where active learning starts, with at most `most` configurations.

    Each option-wise setting and each point of the smallest Plackett-Burman design occurs once: they
    are paired up instead of crossed.
    """
    crossed = sample(space, ["option-wise"], "plackett-burman", seed)
    uses = Counter[object]()
    parts = (space.names("binary", "categorical"), space.names("numeric"))

    def halves(configuration: Configuration) -> tuple[object, ...]:
        """Return its option-wise setting and its numeric point, tagged so that they never match."""
        return tuple(
            (side, *(configuration[name] for name in names)) for side, names in enumerate(parts)
        )

    waiting = {halves(point): point for point in Random(seed).sample(crossed, len(crossed))}
    chosen: list[Configuration] = []
    while waiting and len(chosen) < most:
        pair = min(waiting, key=lambda pair: sorted(uses[part] for part in pair))
        if all(uses[part] for part in pair):
            break
        uses.update(pair)
        chosen.append(waiting.pop(pair))
    return chosen


def _trade_off(space: Space) -> tuple[list[str], str | None]:
    """Return what Siegmund et al. found best, or their larger design if that is too narrow."""
    numbers = len(space.names("numeric"))
    runs = "49,7" if numbers <= _COLUMNS_OF_49_RUNS else "125,5"
    return ["option-wise", "pair-wise"], f"plackett-burman:{runs}" if numbers else None
