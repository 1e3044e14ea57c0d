"""The instances and algorithms that `where`, `among` and arguments leave in each group."""

from collections.abc import Mapping, Sequence

from perfkb.errors import PerfkbError
from perfkb.expressions.spelling import conjunction
from perfkb.expressions.tree import Node, conjuncts, names
from perfkb.questions.clauses import CLAUSE_OF, OWNERS, AlgorithmSet, Clauses, Named, spell_group
from perfkb.questions.groups import Groups, Members, restricted
from perfkb.questions.judging import Judging
from perfkb.store.workspace import DatabaseError


def condition_on(owner: str, clauses: Clauses) -> Node | None:
    stated = clauses.where if owner == "instance" else clauses.among
    return None if isinstance(stated, AlgorithmSet) else stated


def before_outcomes(judging: Judging, groups: Groups, clauses: Clauses) -> Groups:
    """The members that meet those conditions which do not depend on how the runs ended."""
    if isinstance(clauses.among, AlgorithmSet):
        ids = judging.ids("algorithm", clauses.among.members).values()
        listed = judging.workspace.stage_columns({"id": ("integer", ids)})
        table, is_keyed = groups.of("algorithm")
        groups = groups.having(
            "algorithm", Members(restricted(table, id=listed) if table else listed, is_keyed)
        )
    for owner in OWNERS:
        groups = _meeting(judging, groups, owner, _parts(judging, owner, clauses, False), False)
    return groups


def after_outcomes(judging: Judging, groups: Groups, clauses: Clauses, owner: str) -> Groups:
    """The members that meet the other conditions, on the runs of their own group."""
    return _meeting(judging, groups, owner, _parts(judging, owner, clauses, True), groups.count > 1)


def _parts(judging: Judging, owner: str, clauses: Clauses, on_outcomes: bool) -> list[Node]:
    condition, outcomes = condition_on(owner, clauses), judging.columns.outcomes[owner]
    if condition is None:
        return []
    parts = conjuncts(condition) if names(condition) & outcomes else [condition]
    return [part for part in parts if bool(names(part) & outcomes) == on_outcomes]


def _meeting(
    judging: Judging, groups: Groups, owner: str, parts: list[Node], per_group: bool
) -> Groups:
    if not parts:
        return groups
    condition = conjunction(*parts)
    test = judging.columns.translator(owner, condition, lambda: groups).condition(condition)
    is_keyed = per_group or groups.of(owner).is_keyed
    rows = (
        f"group_id, id from {groups.rows(owner)}" if is_keyed else f"id from {groups.chosen(owner)}"
    )
    try:
        table = groups.workspace.stage(f"select {rows} where {test}")
    except DatabaseError as error:  # such as for a pattern of `extract`
        raise PerfkbError(error.message, span=condition.span) from None
    return groups.having(owner, Members(table, is_keyed))


def named_members(
    judging: Judging,
    groups: Groups,
    clauses: Clauses,
    owner: str,
    named: Mapping[int, Sequence[Named]],
) -> Members:
    """The instances or algorithms that each group's arguments name, which must be in that group."""
    workspace, (members, is_keyed) = groups.workspace, groups.of(owner)
    variants = set(map(tuple, named.values()))
    ids = judging.ids(owner, (member for variant in variants for member in variant))
    is_keyed = is_keyed or len(variants) > 1
    if is_keyed:
        pairs = {(group, ids[name]) for group, own in named.items() for name, _ in own}
        columns = {"group_id": [group for group, _ in pairs], "id": [number for _, number in pairs]}
    else:
        columns = {"id": list(ids.values())}
    table = workspace.stage_columns({name: ("integer", cells) for name, cells in columns.items()})
    if not members:
        return Members(table, is_keyed)
    group_id = "group_id" if is_keyed else f"{min(named)} as group_id"
    outside = f"""from (select {group_id}, id from {table})
        anti join {groups.rows(owner)} using (group_id, id) order by all limit 1"""
    for group, number in workspace.rows(outside):
        name, span = next(member for member in named[group] if ids[member.name] == number)
        place = f"for {spell_group(clauses.by, clauses.keys[group])}" if clauses.by else ""
        message = f"`{CLAUSE_OF[owner]}` leaves out the {owner} '{name}'"
        raise PerfkbError(message, span=span, place=place)
    return Members(table, is_keyed)
