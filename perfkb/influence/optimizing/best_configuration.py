"""The valid configuration with a model's least or greatest prediction."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.errors import PerfkbError
from perfkb.expressions.domains import Domain, Value
from perfkb.influence.model.model import Model
from perfkb.influence.model.terms import factors, mentioned
from perfkb.influence.optimizing.branch_and_bound import MAX_WORK, branch_and_bound
from perfkb.influence.optimizing.objective import Choices, Objective, Optimum, objective_of
from perfkb.influence.optimizing.regions import Region
from perfkb.spaces.encoding import Encoding, Solver
from perfkb.spaces.space import Configuration

MAX_VALUES = 10_000
"""Of a longer range, about so many values are tried."""
_FIRST_ATTEMPT = MAX_WORK // 10


class Measurement(NamedTuple):
    configuration: Configuration
    score: float


class Best(NamedTuple):
    """`doubts` say why it is not proven, if it is not."""

    configuration: Configuration
    doubts: list[str]


class Recommendation(NamedTuple):
    """`measured` is the configuration's own mean score, if it has been measured."""

    configuration: Configuration
    prediction: float
    doubts: list[str]
    measured: float | None
    best_measured: Measurement | None


def recommend(
    model: Model, sign: int, region: Region, measurements: Sequence[Measurement]
) -> Recommendation:
    """Minimises `sign` times the prediction. Ties go to the best measured configuration."""
    ranked = sorted(measurements, key=lambda each: (sign * each.score, repr(each.configuration)))
    best_measured = next((each for each in ranked if region.allows(each.configuration)), None)
    preferred = best_measured.configuration if best_measured else {}
    configuration, doubts = best_configuration(model, sign, region.encoding, preferred)
    prediction = model.predict(configuration)
    if doubts and best_measured and sign * model.predict(preferred) < sign * prediction:
        configuration, prediction = preferred, model.predict(preferred)
    if np.isnan(prediction):
        raise PerfkbError("the formula's values are too large to compare")
    scores = [each.score for each in ranked if _agree(each.configuration, configuration)]
    measured = float(np.mean(scores)) if scores else None
    return Recommendation(configuration, prediction, doubts, measured, best_measured)


def best_configuration(
    model: Model, sign: int, encoding: Encoding, preferred: Mapping[str, Value]
) -> Best:
    """Minimises `sign` times the model over an encoding that has a solution.

    Where the model is indifferent, an option keeps its `preferred` value.
    """
    solver = Solver(encoding)
    choices = {name: _choices(encoding, name, preferred.get(name)) for name in model.used_options}
    groups = [group.members for group in encoding.space.groups]
    objective = objective_of(model, sign, choices, groups)
    states, proven = _least(objective, solver)
    if states is None:
        if proven:
            raise PerfkbError("the formula has no finite value for any valid configuration")
        hint = "Fix some options with `require`."
        raise PerfkbError("the search ended before it found a valid configuration", hint=hint)

    chosen = objective.settings(states)
    required = [choices[name].literals[at] for name, at in chosen.items()]
    wishes = [
        encoding.literal(name, preferred[name]) if name in preferred else encoding.at(name, 0)
        for name in encoding.domains
        if name not in chosen
    ]
    configuration = encoding.decode(solver.prefer(required, wishes))
    configuration |= {name: choices[name].values[at] for name, at in chosen.items()}

    doubts = []
    if not proven:
        doubts.append("the search reached its limit, and a better configuration may exist")
    for name, each in choices.items():
        domain = encoding.domains[name]
        if len(each.values) < domain.positions and not _is_linear(model, name):
            doubts.append(
                f"{len(each.values):,} of the {domain.size:,} values of {name} were tried"
            )
    return Best(configuration, doubts)


def _least(objective: Objective, solver: Solver) -> Optimum:
    """Branch and bound is quick on most models, and alone copes with long ones.

    The linear programme suits the rest.
    """

    def conflict(literals: list[int]) -> list[int] | None:
        return None if solver.solve(literals) else solver.conflict(literals)

    found = [branch_and_bound(objective, conflict, _FIRST_ATTEMPT)]
    if not found[-1].proven:
        from perfkb.influence.optimizing.milp import solve_milp

        found.append(solve_milp(objective, solver.encoding.clauses))
    if not found[-1].proven:
        found.append(branch_and_bound(objective, conflict))
    candidates = [each.states for each in found if each.states is not None]
    return Optimum(min(candidates, key=objective.value, default=None), found[-1].proven)


def _choices(encoding: Encoding, name: str, preferred: Value) -> Choices:
    """The preferred value comes first, and wins ties.

    Values that no constraint tells apart lie in one stretch, and share a literal.
    """
    domain = encoding.domains[name]
    tested = [
        border for test in encoding.tests.values() if test.name == name for border in test.runs
    ]
    borders = sorted({0, domain.size, domain.positions, *tested})
    positions = _tried_positions(domain, borders)
    first = domain.position(preferred)
    if first is not None:
        positions.add(first)
    ordered = sorted(positions, key=lambda at: (at != first, at))
    stretches = [bisect_right(borders, at) for at in ordered]
    literals = {
        stretch: encoding.test(name, (borders[stretch - 1], borders[stretch]))
        for stretch in sorted(set(stretches))
    }
    return Choices([domain.at(at) for at in ordered], [literals[each] for each in stretches])


def _tried_positions(domain: Domain, borders: list[int]) -> set[int]:
    """Of a long range: its start, an even and a geometric spread, and the ends of each stretch."""
    if domain.size <= MAX_VALUES:
        return set(range(domain.positions))
    even = np.linspace(0, 1, MAX_VALUES // 2).tolist()
    geometric = np.geomspace(1 / domain.size, 1, MAX_VALUES // 4).tolist()
    spread = [min(int(share * domain.size), domain.size - 1) for share in even + geometric]
    ends = [*borders[:-1], *(border - 1 for border in borders[1:])]
    return {*range(MAX_VALUES // 4), *spread, *ends}


def _is_linear(model: Model, name: str) -> bool:
    """If so, the best value is at an end of a stretch, and all those ends are tried."""
    return all(
        factor.is_Symbol
        for term in model.terms
        for factor in factors(term)
        if name in mentioned(factor)
    )


def _agree(first: Configuration, second: Configuration) -> bool:
    return all(first[name] == value for name, value in second.items() if name in first)
