"""Joins a model with a space's clauses, and finds the valid configuration with the least or greatest prediction."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from perfkb.errors import PerfkbError
from perfkb.influence.model.model import Model
from perfkb.influence.model.terms import factors, mentioned
from perfkb.influence.optimizing.branch_and_bound import MAX_WORK, Optimum, branch_and_bound
from perfkb.influence.optimizing.objective import Choices, Objective, objective_of
from perfkb.spaces.encoding import Encoding, Solver
from perfkb.spaces.space import Configuration

MAX_VALUES = 10_000
"""Of a longer range, about so many values are tried."""


class Best(NamedTuple):
    """`doubts` say why it is not proven, if it is not."""

    configuration: Configuration
    doubts: list[str]


def best_configuration(
    model: Model, sign: int, encoding: Encoding, preferred: Mapping[str, Any]
) -> Best:
    """Minimises `sign` times the model over an encoding that has a solution.

    Where the model is indifferent, an option keeps its `preferred` value.
    """
    solver, domains = Solver(encoding), encoding.domains
    choices = {name: _choices(encoding, name, preferred.get(name)) for name in model.used_options}
    objective = objective_of(
        model, sign, choices, [group.members for group in encoding.space.groups]
    )
    states, proven = _least(objective, solver)
    if states is None:
        cause = (
            "the formula has no finite value for any"
            if proven
            else "the search ended before it found a"
        )
        raise PerfkbError(
            f"{cause} valid configuration",
            hint="" if proven else "Fix some options with `require`.",
        )
    chosen = objective.settings(states)
    required = [choices[name].literals[at] for name, at in chosen.items()]
    free = (name for name in domains if name not in chosen)
    wishes = [
        encoding.literal(n, preferred[n]) if n in preferred else encoding.at(n, 0) for n in free
    ]
    configuration = encoding.decode(solver.prefer(required, wishes))
    configuration |= {name: choices[name].values[at] for name, at in chosen.items()}
    doubts = (
        [] if proven else ["the search reached its limit, and a better configuration may exist"]
    )
    for name, each in choices.items():
        if len(each.values) < domains[name].positions and not _is_linear(model, name):
            doubts.append(
                f"{len(each.values):,} of the {domains[name].size:,} values of {name} were tried"
            )
    return Best(configuration, doubts)


def _least(objective: Objective, solver: Solver) -> Optimum:
    """Branch and bound is quick on most models, and the only hope for long ones; the programme suits the rest."""

    def conflict(literals: list[int]) -> list[int] | None:
        return None if solver.solve(literals) else solver.conflict(literals)

    found = [branch_and_bound(objective, conflict, MAX_WORK // 10)]
    if not found[-1].proven:
        from perfkb.influence.optimizing.milp import solve_programme

        found.append(solve_programme(objective, solver.encoding.clauses))
    if not found[-1].proven:
        found.append(branch_and_bound(objective, conflict))
    candidates = [each.states for each in found if each.states is not None]
    return Optimum(min(candidates, key=objective.value, default=None), found[-1].proven)


def _choices(encoding: Encoding, name: str, preferred: Any) -> Choices:
    """The preferred value comes first, and wins ties. Values that no constraint tells apart share a literal."""
    domain = encoding.domains[name]
    tested = (
        border for test in encoding.tests.values() if test.name == name for border in test.runs
    )
    borders = sorted({0, domain.size, domain.positions, *tested})
    positions = set(
        range(
            min(domain.positions, MAX_VALUES // 4 if domain.size > MAX_VALUES else MAX_VALUES + 1)
        )
    )
    if domain.size > MAX_VALUES:
        spread = np.concatenate(
            [np.linspace(0, 1, MAX_VALUES // 2), np.geomspace(1 / domain.size, 1, MAX_VALUES // 4)]
        )
        positions |= {min(int(share * domain.size), domain.size - 1) for share in spread.tolist()}
        positions |= {*borders[:-1], *(border - 1 for border in borders[1:])}
    first = domain.position(preferred)
    ordered = sorted(positions | ({first} if first else set()), key=lambda at: (at != first, at))
    cells = [bisect_right(borders, at) for at in ordered]
    literals = {
        cell: encoding.test(name, (borders[cell - 1], borders[cell])) for cell in sorted(set(cells))
    }
    return Choices([domain.at(at) for at in ordered], [literals[cell] for cell in cells])


def _is_linear(model: Model, name: str) -> bool:
    """Then the best value is at an end of a stretch that the constraints allow, and all those ends are tried."""
    return all(
        factor.is_Symbol
        for term in model.terms
        for factor in factors(term)
        if name in mentioned(factor)
    )
