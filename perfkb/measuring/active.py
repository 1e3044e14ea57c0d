"""Active learning in a space: which configurations compete in each round."""

from collections.abc import Iterator, Sequence
from random import Random

from threadpoolctl import threadpool_limits

from perfkb.influence.arrays import Column, column_of
from perfkb.influence.learners.active_learning import Evidence
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Options
from perfkb.influence.transfer.informed_choice import MAX_MEASURED, InformedEvidence, first_choice
from perfkb.measuring.planned_runs import keyed
from perfkb.spaces.limits import largest_sample
from perfkb.spaces.sampling import sample
from perfkb.spaces.space import Configuration, Space

_POOL = 20_000
"""The most candidates that are drawn from a space."""
_CELLS = 300_000
"""The most values in all candidates together."""
_FIRST = 4
"""Beside earlier models, so many configurations are measured before any is learned from."""
_CLIMBERS = 4
_CLIMBS = 4
_NEIGHBOURS = 100
"""Each climber takes `_CLIMBS` steps, and tries so many neighbours in each."""


class Explorer:
    """Proposes the configurations of a space that are worth measuring, at most `most` in all.

    `options` describe the space to the learner. The `earlier` models say what to expect.
    """

    def __init__(
        self,
        space: Space,
        options: Options,
        goal: str,
        most: int,
        seed: int,
        earlier: Sequence[Model] = (),
    ) -> None:
        self._earlier = earlier
        self._space = space
        self._options = options
        self._goal = goal
        self._seed = seed
        affordable = min(_POOL, _CELLS // len(space.options))
        size = min(max(2 * most, affordable), largest_sample(space))
        self._pool = keyed(sample(space, [f"random:{size}"], None, seed))
        self._pool_is_whole_space = len(self._pool) < size

    def first(self, most: int) -> list[Configuration]:
        """Return where to start beside earlier models, which stand in for an option-wise sample."""
        candidates = Random(self._seed).sample(list(self._pool.values()), len(self._pool))
        columns = self._columns(candidates)
        with threadpool_limits(1):  # more would change the rounding, and with it what is resumed
            rows = first_choice(self._options, self._earlier, columns, min(most, _FIRST))
        return [candidates[row] for row in rows]

    def choose(
        self, measured: Sequence[Configuration], scores: Column, sign: int, size: int
    ) -> list[Configuration]:
        """Return so many new ones, or all that are left. `scores` and `sign` are `Evidence`'s."""
        chance = Random(f"{self._seed} {len(measured)}")
        so_far = Sample(self._options, self._columns(measured), scores)
        is_informed = self._earlier and len(measured) <= MAX_MEASURED
        evidence = (
            InformedEvidence(so_far, sign, self._earlier) if is_informed else Evidence(so_far, sign)
        )
        known = keyed(measured)
        pool = [candidate for key, candidate in self._pool.items() if key not in known]
        if self._goal == "best" and evidence.has_direction and not self._pool_is_whole_space:
            pool += self._local_search(measured, evidence, chance)
        if not pool:
            return []
        candidates = chance.sample(pool, len(pool))
        rows = evidence.choose(self._goal, self._columns(candidates), size)
        return [candidates[row] for row in rows]

    def _local_search(
        self, measured: Sequence[Configuration], evidence: Evidence, chance: Random
    ) -> Iterator[Configuration]:
        """Yield the new candidates met while climbing from the best by expected improvement.

        Random points alone seldom come near the optimum of a large space.
        """
        seen = keyed(measured).keys() | self._pool.keys()
        climbers = [measured[row] for row in evidence.losses.argsort(kind="stable")[:_CLIMBERS]]
        for _ in range(_CLIMBS):
            near = keyed(step for climber in climbers for step in self._neighbours(climber, chance))
            new = [step for key, step in near.items() if key not in seen]
            if not new:
                return
            yield from new
            seen |= near.keys()
            improvement = evidence.expected_improvement(self._columns(new))
            climbers = [new[row] for row in improvement.argsort()[-_CLIMBERS:]]

    def _neighbours(self, configuration: Configuration, chance: Random) -> Iterator[Configuration]:
        """Yield valid ones that differ in one option, or in two, which a constraint may tie."""
        names = list(self._space.domains)
        for _ in range(_NEIGHBOURS):
            changed = dict(configuration)
            for name in chance.choices(names, k=chance.choice((1, 2))):
                changed = self._moved(changed, name, chance)
            if not self._space.broken(changed):
                yield changed

    def _moved(self, configuration: Configuration, name: str, chance: Random) -> Configuration:
        """Take a step in one option. Steps of every magnitude are equally likely."""
        domain = self._space.domains[name]
        start = domain.position(configuration[name]) or 0
        step = chance.choice((-1, 1)) * int(domain.positions ** chance.random())
        value = domain.at(min(max(start + step, 0), domain.positions - 1))
        moved = {**configuration, name: value}
        group = self._options.group_of.get(name)
        if group and value:
            moved |= {member: 0 for member in group.members if member != name and moved[member]}
        return moved

    def _columns(self, configurations: Sequence[Configuration]) -> dict[str, Column]:
        return {
            name: column_of([row[name] for row in configurations], option.kind == "categorical")
            for name, option in self._options.by_name.items()
        }
