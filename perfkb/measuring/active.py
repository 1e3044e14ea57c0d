"""Active learning in a space: where it starts, and which configurations compete in each round."""

from collections.abc import Iterator, Sequence
from random import Random

from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.support import column_of
from perfkb.measuring.choosing import Evidence
from perfkb.measuring.planned_runs import keyed
from perfkb.spaces.limits import largest_sample
from perfkb.spaces.sampling import sample
from perfkb.spaces.space import Configuration, Space

_POOL, _CELLS = 20_000, 300_000
"""The most candidates that are drawn from a space, and the most values in all of them."""
_CLIMBS, _CLIMBERS, _NEIGHBOURS = 4, 4, 100


class Explorer:
    """`options` describe the space to the learner. It will be asked for at most `most` configurations in all."""

    def __init__(self, space: Space, options: Options, goal: str, most: int, seed: int) -> None:
        self._space, self._options, self._goal, self._seed = space, options, goal, seed
        size = min(max(2 * most, min(_POOL, _CELLS // len(space.options))), largest_sample(space))
        self._pool = keyed(sample(space, [f"random:{size}"], None, seed))
        self._is_whole = len(self._pool) < size

    def choose(
        self, measured: Sequence[Configuration], scores: Column, sign: int, size: int
    ) -> list[Configuration]:
        """So many new ones, or all that are left. `scores` and `sign` are as for `Evidence`."""
        known, chance = keyed(measured), Random(f"{self._seed} {len(measured)}")
        evidence = Evidence(Sample(self._options, self._columns(measured), scores), sign)
        pool = {key: each for key, each in self._pool.items() if key not in known}
        if self._goal == "best" and evidence.has_direction and not self._is_whole:
            # Random points seldom come near the best of a large space, so the most promising ones climb towards it.
            climbers = [measured[row] for row in evidence.losses.argsort(kind="stable")[:_CLIMBERS]]
            for _ in range(_CLIMBS):
                near = keyed(
                    each for climber in climbers for each in self._neighbours(climber, chance)
                )
                if not (
                    found := [
                        each for key, each in near.items() if key not in known and key not in pool
                    ]
                ):
                    break
                pool |= keyed(found)
                climbers = [
                    found[row]
                    for row in evidence.promise(self._columns(found)).argsort()[-_CLIMBERS:]
                ]
        candidates = chance.sample([*pool.values()], len(pool))
        rows = evidence.choose(self._goal, self._columns(candidates), size) if candidates else []
        return [candidates[row] for row in rows]

    def _neighbours(self, configuration: Configuration, chance: Random) -> Iterator[Configuration]:
        """Valid ones with another value for one option, and often for a second, which a constraint may tie to it."""
        domains = self._space.domains
        for _ in range(_NEIGHBOURS):
            changed = dict(configuration)
            for name in chance.choices([*domains], k=chance.choice((1, 2))):
                domain, near = domains[name], domains[name].position(changed[name]) or 0
                step = chance.choice((-1, 1)) * int(
                    domain.positions ** chance.random()
                )  # of every magnitude
                changed[name] = domain.at(min(max(near + step, 0), domain.positions - 1))
                if (group := self._options.group_of.get(name)) and changed[name]:
                    changed |= {
                        member: 0 for member in group.members if member != name and changed[member]
                    }
            if not self._space.broken(changed):
                yield changed

    def _columns(self, configurations: Sequence[Configuration]) -> dict[str, Column]:
        return {
            name: column_of([each[name] for each in configurations], option.kind == "categorical")
            for name, option in self._options.by_name.items()
        }
