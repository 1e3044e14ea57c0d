"""What the `space` commands answer."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.column_types import SETTING
from perfkb.basis import Basis
from perfkb.errors import counted, some
from perfkb.expressions.domains import Runs, complement, holds, pairs, size_of
from perfkb.spaces.counting import count
from perfkb.spaces.limits import spell_count
from perfkb.spaces.sampling import Sampling
from perfkb.spaces.soundness import Reasons, indented, possible_positions
from perfkb.spaces.space import KINDS, Option, Space, spell

_LISTED = 20
"""Constraints, or dead options, that a note names."""
_EXPLAINED = 10
"""Dead options whose cause is looked for."""
_CAUSES = 3
_DEAD = "dead"


def listing(spaces: dict[str, Space]) -> Answer:
    rows = [
        (name, *(len(space.names(kind)) for kind in KINDS), len(space.constraints))
        for name, space in spaces.items()
    ]
    basis = Basis().noting("Spaces, with their numbers of options")
    return Answer.of(("space", *KINDS, "constraints"), rows, basis)


def summary(name: str, space: Space) -> str:
    options = counted(len(space.options), "option")
    kinds = ", ".join(f"{len(space.names(kind)):,} {kind}" for kind in KINDS if space.names(kind))
    return f"{name}: {options} ({kinds}), {counted(len(space.constraints), 'constraint')}"


def description(name: str, space: Space) -> Answer:
    """One row per option. A dead one is never on, or never has a value."""
    possible = possible_positions(space)
    remarks = {each: _remark(option, possible[each]) for each, option in space.options.items()}
    groups = {
        member: group.name or group.members[0] for group in space.groups for member in group.members
    }
    rows = [
        (each, option.kind, option.spell_values(), option.when, groups.get(each), remarks[each])
        for each, option in space.options.items()
    ]
    dead = [each for each, remark in remarks.items() if remark == _DEAD]
    constraints = [str(each) for each in space.constraints]
    heading = summary(name, space)
    notes = [f"{heading}:{indented(constraints, _LISTED)}" if constraints else heading]
    if len(constraints) > _LISTED:
        notes.append("All constraints are listed by --constraints.")
    if dead:
        notes.append(f"Dead, since no valid configuration uses them: {some(dead, _LISTED)}.")
        notes += _causes(space, dead)
    basis = _basis(name, notes, dead=dead, constraints=constraints)
    return Answer.of(("option", "kind", "values", "when", "group", "remark"), rows, basis)


def constraints_of(name: str, space: Space) -> Answer:
    rows = [[str(each)] for each in space.constraints]
    return Answer.of(["constraint"], rows, _basis(name, [summary(name, space)]))


def counted_space(name: str, space: Space) -> Answer:
    found = count(space)
    row = {"count": found.high, "exact": found.exact}
    notes = [summary(name, space)]
    if not found.exact:
        row["at_least"] = found.low
        notes.append(
            "The count is an upper bound: the constraints are too hard to count. "
            f"There are at least {spell_count(found.low)}."
        )
    return Answer.one(row, _basis(name, notes))


def sample_of_space(
    name: str, space: Space, binary: Sequence[str], numeric: str | None, seed: int
) -> Answer:
    sampling = Sampling(space, binary, numeric, seed)
    strategies = [str(each) for each in sampling.strategies]
    design = str(sampling.design) if sampling.design else None
    method = " + ".join(strategies)
    if design:
        method += f", crossed with {design}"
    size = counted(len(sampling.configurations), "configuration")
    notes = [f"{name}: {size}; {method}; seed {seed}", *sampling.notes]
    basis = _basis(name, notes, binary=strategies, numeric=design, seed=seed)
    return Answer(
        list(space.options), sampling.configurations, basis, dict.fromkeys(space.options, SETTING)
    )


def _basis(name: str, notes: list[str], **details: Any) -> Basis:
    return Basis(notes=tuple(notes)).with_details(space=name, **details)


def _remark(option: Option, possible: Runs) -> str | None:
    """What the constraints take from an option's values."""
    never = [
        (start, min(stop, option.size))
        for start, stop in pairs(complement(possible, option.size + 1))
        if start < option.size
    ]
    if never == [(0, option.size)] or (option.kind == "binary" and not holds(possible, 1)):
        return _DEAD
    if not never:
        return None
    if size_of(possible) == 1:
        value = "on" if option.kind == "binary" else spell(option.values[possible[0]])
        return f"always {value}"
    spelled = []
    for start, stop in never:
        if option.kind == "numeric" and stop - start > 2:
            spelled.append(f"{spell(option.values[start])} to {spell(option.values[stop - 1])}")
        else:
            spelled += map(spell, option.values[start:stop])
    return f"never {some(spelled, 6)}"


def _causes(space: Space, dead: list[str]) -> list[str]:
    reasons = Reasons(space)
    killed_by: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name in dead[:_EXPLAINED]:
        option = space.options[name]
        first_in_use = 1 if option.kind == "binary" else 0
        used = reasons.encoding.test(name, (first_in_use, option.size))
        killed_by[tuple(reasons.against([used]))].append(name)
    causes = []
    for rules, names in killed_by.items():
        verb = "is" if len(names) == 1 else "are"
        causes.append(f"{some(names, 8)} {verb} dead because of:{indented(rules, 12)}")
    return causes[:_CAUSES]
