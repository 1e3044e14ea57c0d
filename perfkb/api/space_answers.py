"""What the `space` commands answer."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.basis import Basis
from perfkb.errors import counted, some
from perfkb.expressions.domains import Runs, complement, holds, pairs, size_of
from perfkb.spaces.counting import count
from perfkb.spaces.limits import spell_count
from perfkb.spaces.sampling import Sampling
from perfkb.spaces.soundness import Reasons, indented, possible_positions
from perfkb.spaces.space import Option, Space, spell

_KINDS = ("binary", "categorical", "numeric")
_LISTED, _EXPLAINED, _CAUSES = 20, 10, 3


def listing(spaces: dict[str, Space]) -> Answer:
    rows = [
        (name, *(len(each.names(kind)) for kind in _KINDS), len(each.constraints))
        for name, each in spaces.items()
    ]
    return Answer.of(
        ("space", *_KINDS, "constraints"),
        rows,
        Basis().noting("Spaces, with their numbers of options"),
    )


def summary(name: str, space: Space) -> str:
    kinds = ", ".join(f"{len(space.names(kind)):,} {kind}" for kind in _KINDS if space.names(kind))
    return f"{name}: {counted(len(space.options), 'option')} ({kinds}), {counted(len(space.constraints), 'constraint')}"


def description(name: str, space: Space) -> Answer:
    """One row per option. A dead one is never on, or never has a value."""
    possible = possible_positions(space)
    groups = {
        member: group.name or group.members[0] for group in space.groups for member in group.members
    }
    rows = [
        (
            each,
            option.kind,
            option.spell_values(),
            option.when,
            groups.get(each),
            _remark(option, possible[each]),
        )
        for each, option in space.options.items()
    ]
    dead = [row[0] for row in rows if row[-1] == "dead"]
    constraints = [str(each) for each in space.constraints]
    notes = [summary(name, space) + ":" * bool(constraints) + indented(constraints, _LISTED)]
    notes += ["All constraints are listed by --constraints."] * (len(constraints) > _LISTED)
    if dead:
        notes += [
            f"Dead, since no valid configuration uses them: {some(dead, _LISTED)}.",
            *_causes(space, dead),
        ]
    basis = _basis(name, notes, dead=dead, constraints=constraints)
    return Answer.of(("option", "kind", "values", "when", "group", "remark"), rows, basis)


def constraints_of(name: str, space: Space) -> Answer:
    return Answer.of(
        ["constraint"],
        ([str(each)] for each in space.constraints),
        _basis(name, [summary(name, space)]),
    )


def counted_space(name: str, space: Space) -> Answer:
    low, high = count(space)
    if low == high:
        return Answer.one({"count": high, "exact": True}, _basis(name, [summary(name, space)]))
    note = f"The count is an upper bound: the constraints are too hard to count. There are at least {spell_count(low)}."
    return Answer.one(
        {"count": high, "exact": False, "at_least": low}, _basis(name, [summary(name, space), note])
    )


def sample_of_space(
    name: str, space: Space, binary: Sequence[str], numeric: str | None, seed: int
) -> Answer:
    sampling = Sampling(space, binary, numeric, seed)
    strategies, design = (
        [str(each) for each in sampling.strategies],
        sampling.design and str(sampling.design),
    )
    method = " + ".join(strategies) + (f", crossed with {design}" if design else "")
    notes = [
        f"{name}: {counted(len(sampling.configurations), 'configuration')}; {method}; seed {seed}",
        *sampling.notes,
    ]
    basis = _basis(name, notes, binary=strategies, numeric=design, seed=seed)
    return Answer(list(space.options), sampling.configurations, basis, exact=True)


def _basis(name: str, notes: list[str], **details: Any) -> Basis:
    return Basis(space=name, notes=tuple(notes), details=details)


def _remark(option: Option, possible: Runs) -> str | None:
    never = [
        (start, min(stop, option.size))
        for start, stop in pairs(complement(possible, option.size + 1))
    ]
    never = [(start, stop) for start, stop in never if start < stop]
    if never == [(0, option.size)] or (option.kind == "binary" and not holds(possible, 1)):
        return "dead"
    if not never:
        return None
    if size_of(possible) == 1:
        return (
            "always on"
            if option.kind == "binary"
            else f"always {spell(option.values[possible[0]])}"
        )
    spelled = []
    for start, stop in never:
        if option.kind == "numeric" and stop - start > 2:
            spelled.append(f"{spell(option.values[start])} to {spell(option.values[stop - 1])}")
        else:
            spelled += map(spell, option.values[start:stop])
    return f"never {some(spelled, 6)}"


def _causes(space: Space, dead: list[str]) -> list[str]:
    reasons, killed = Reasons(space), defaultdict[tuple[str, ...], list[str]](list)
    for name in dead[:_EXPLAINED]:
        option = space.options[name]
        used = reasons.encoding.test(name, (int(option.kind == "binary"), option.size))
        killed[tuple(reasons.against([used]))].append(name)
    return [
        f"{some(names, 8)} {'is' if len(names) == 1 else 'are'} dead because of:{indented(rules, 12)}"
        for rules, names in killed.items()
    ][:_CAUSES]
