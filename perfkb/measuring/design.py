"""Which configurations a campaign measures, where it does not choose them as it goes."""

from collections.abc import Sequence

from perfkb.spaces.counting import count
from perfkb.spaces.sampling import sample
from perfkb.spaces.space import Configuration, Space

SMALL = 200
"""A space of at most so many configurations is measured whole."""


def design(space: Space, binary: Sequence[str], numeric: str | None, seed: int) -> tuple[list[Configuration], str]:
    """The configurations, and how they were chosen."""
    if not space.options:
        return [{}], ""
    if binary or numeric:
        return sample(space, binary, numeric, seed), ", ".join(filter(None, [*binary, numeric]))
    if (size := count(space).high) > SMALL:
        chosen, strategy = design(space, *_trade_off(space), seed)
        if 2 * len(chosen) < size:
            return chosen, strategy
    return sample(space, ["all"], "all", seed), "all"


def _trade_off(space: Space) -> tuple[list[str], str | None]:
    """What Siegmund et al. found best. Each switch multiplies the design, so with many it is their smallest."""
    numbers, switches = len(space.names("numeric")), len(space.names("binary", "categorical"))
    runs = "9,3" if switches > 3 and numbers <= 4 else "49,7" if numbers <= 8 else "125,5"
    return ["option-wise", "pair-wise"], f"plackett-burman:{runs}" if numbers else None
