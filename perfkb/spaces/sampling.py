"""Chooses the configurations to measure."""

import random
from collections.abc import Sequence

from perfkb.errors import PerfkbError
from perfkb.spaces.counting import Search, numbered
from perfkb.spaces.space import Configuration, Space


def sample(space: Space, binary: Sequence[str] = (), numeric: str | None = None, seed: int = 0) -> list[Configuration]:
    """Valid, distinct configurations. With no design, `all` and `random:N` choose among whole configurations."""
    whole, chance = Search(space).diagram(), random.Random(seed)
    numbers: dict[int, None] = {}
    for strategy in binary or ["all"]:
        kind, _, size = strategy.partition(":")
        if kind not in ("all", "random") or numeric not in (None, "all") or whole.low != whole.high:
            raise PerfkbError("only `all` and `random:N` are supported")
        drawn: dict[int, None] = dict.fromkeys(range(whole.low)) if kind == "all" else {}
        while len(drawn) < min(int(size or 0), whole.low):
            drawn[chance.randrange(whole.low)] = None
        numbers |= drawn
    chosen = (numbered(whole, number) for number in numbers)
    return [{name: domain.at(positions[name]) for name, domain in space.domains.items()} for positions in chosen]
