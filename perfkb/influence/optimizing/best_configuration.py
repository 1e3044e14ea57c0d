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
from perfkb.influence.optimizing.model_bounds import ModelBounds
from perfkb.influence.optimizing.objective import Objective, Optimum, TriedValues, objective_of
from perfkb.spaces.encoding import Encoding, Solver
from perfkb.spaces.space import Configuration

MAX_VALUES = 10_000
"""Of a longer range, about so many values are tried."""
_ZOOMS = 6
_ZOOMED = 1000
"""Each zoom tries so many values of a long range, so six reach any one of 2^63."""
AT_LIMIT = "the search reached its limit, and a better configuration may exist"
_FIRST_ATTEMPT = MAX_WORK // 10


class Best(NamedTuple):
    """`doubts` say why it is not proven, if it is not."""

    configuration: Configuration
    doubts: list[str]


class OutOfBounds(PerfkbError):
    """No valid configuration meets the bounds on other models."""


class SearchEnded(PerfkbError):
    """The search reached its limit before it found any valid configuration."""


def best_configuration(
    model: Model,
    sign: int,
    encoding: Encoding,
    preferred: Mapping[str, Value],
    bounds: ModelBounds | None = None,
) -> Best:
    """Minimise `sign` times the model over an encoding with a solution, within the `bounds`.

    Where the model is indifferent, an option keeps its `preferred` value.
    """
    solver = Solver(encoding)
    bounded = bounds.used_options if bounds else []
    used = dict.fromkeys([*model.used_options, *bounded])
    choices = {name: _choices(encoding, name, preferred.get(name)) for name in used}
    switches = bounds.switches if bounds else {}
    groups = [group.members for group in encoding.space.groups]
    sampled = [
        name
        for name, tried in choices.items()
        if len(tried.values) < encoding.domains[name].positions
        and (name in bounded or not _is_linear(model, name))
    ]
    doubts = [
        f"{len(choices[name].values):,} of the {encoding.domains[name].size:,} values of {name} "
        "were tried"
        for name in sampled
    ]

    objective = objective_of(model, sign, choices | switches, groups, bounds)
    states, proven = _least(objective, solver)
    if states is None:
        raise _nothing_found(proven, doubts, bounds is not None)
    if not proven:
        doubts.insert(0, AT_LIMIT)

    # A bound may be reached anywhere in a long range, so the search closes in on that place.
    for _ in range(_ZOOMS if proven else 0):
        chosen = objective.settings(states)
        closer = {
            name: _around(encoding, name, objective.choices[name], chosen[name])
            for name in sampled
            if name in bounded
        }
        if not closer:
            break
        narrowed = objective_of(model, sign, choices | switches | closer, groups, bounds)
        found = _least(narrowed, solver).states
        if found is None or narrowed.value(found) > objective.value(states):
            break
        objective, states = narrowed, found
    return Best(_completed(objective, states, solver, preferred), doubts)


def _nothing_found(proven: bool, doubts: list[str], has_bounds: bool) -> PerfkbError:
    if not proven:
        hint = "Fix some options with `require`."
        return SearchEnded("the search ended before it found a valid configuration", hint=hint)
    if not has_bounds:
        return PerfkbError("the formula has no finite value for any valid configuration")
    if doubts:
        return PerfkbError(
            f"no configuration was found within the bounds, but only {doubts[0]}",
            hint="Widen the bounds, or give the option fewer values in the space.",
        )
    return OutOfBounds("no valid configuration is within the bounds")


def _completed(
    objective: Objective, states: Sequence[int], solver: Solver, preferred: Mapping[str, Value]
) -> Configuration:
    """Return the options that the search chose, with valid values for all others."""
    encoding, choices = solver.encoding, objective.choices
    chosen = objective.settings(states)
    required = [choices[name].literals[at] for name, at in chosen.items()]
    wishes = [
        encoding.literal(name, preferred[name]) if name in preferred else encoding.at(name, 0)
        for name in encoding.domains
        if name not in chosen
    ]
    values = {name: choices[name].values[at] for name, at in chosen.items()}
    decoded = encoding.decode(solver.prefer(required, wishes))
    return {name: values.get(name, value) for name, value in decoded.items()}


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
    candidates = [optimum.states for optimum in found if optimum.states is not None]
    return Optimum(min(candidates, key=objective.value, default=None), found[-1].proven)


def _choices(encoding: Encoding, name: str, preferred: Value) -> TriedValues:
    positions = _tried_positions(encoding.domains[name], _borders(encoding, name))
    return _choices_at(encoding, name, positions, encoding.domains[name].position(preferred))


def _around(encoding: Encoding, name: str, tried: TriedValues, chosen: int) -> TriedValues:
    """Return values near the chosen one, up to its neighbours among those that were `tried`."""
    domain = encoding.domains[name]
    positions = [domain.position(value) or 0 for value in tried.values]
    centre = positions[chosen]
    low = max((at for at in positions if at < centre), default=centre)
    high = min((at for at in positions if at > centre), default=centre)
    spread = {low + (high - low) * step // _ZOOMED for step in range(_ZOOMED + 1)}
    return _choices_at(encoding, name, spread, centre)


def _choices_at(
    encoding: Encoding, name: str, positions: set[int], first: int | None
) -> TriedValues:
    """The value at `first` comes first, and wins ties.

    Values that no constraint tells apart lie in one stretch, and share a literal.
    """
    domain, borders = encoding.domains[name], _borders(encoding, name)
    ordered = sorted(positions - {first})
    if first is not None:
        ordered.insert(0, first)
    stretches = [bisect_right(borders, at) for at in ordered]
    literals = {
        stretch: encoding.test(name, (borders[stretch - 1], borders[stretch]))
        for stretch in sorted(set(stretches))
    }
    return TriedValues(
        [domain.at(at) for at in ordered], [literals[stretch] for stretch in stretches]
    )


def _borders(encoding: Encoding, name: str) -> list[int]:
    domain = encoding.domains[name]
    tested = [test.runs for test in encoding.tests.values() if test.name == name]
    return sorted({0, domain.size, domain.positions}.union(*tested))


def _tried_positions(domain: Domain, borders: list[int]) -> set[int]:
    """Pick from a long range its start, an even and a geometric spread, and each stretch's ends."""
    if domain.size <= MAX_VALUES:
        return set(range(domain.positions))
    even = np.linspace(0, 1, MAX_VALUES // 2).tolist()
    geometric = np.geomspace(1 / domain.size, 1, MAX_VALUES // 4).tolist()
    spread = [min(int(share * domain.size), domain.size - 1) for share in even + geometric]
    ends = [*borders[:-1], *(border - 1 for border in borders[1:])]
    return {*range(MAX_VALUES // 4), *spread, *ends}


def _is_linear(model: Model, name: str) -> bool:
    """A linear option is best at an end of a stretch, and all those ends are tried."""
    used = {factor for term in model.terms for factor in factors(term)}
    return all(factor.is_Symbol for factor in used if name in mentioned(factor))
