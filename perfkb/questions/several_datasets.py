"""Several datasets as one, for `from a, b`. Instances join by name, at the lowest cutoff."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.sql import literal, number_as_text
from perfkb.names import spell_number
from perfkb.questions.clauses import Named
from perfkb.questions.directions import stated_directions
from perfkb.questions.verdicts import verdicts_of
from perfkb.store.records import SQL_TYPES, TRACE, Dataset, Field, StoredField
from perfkb.store.store import OWNERS, Store
from perfkb.store.traces import TIME, Trace
from perfkb.store.workspace import Workspace
from perfkb.words import TRUTH

_SOURCE = "dataset"
"""The attribute that says where an algorithm comes from."""


class Joined(NamedTuple):
    """Datasets as one. `criteria` are the datasets' own. If they differ, the `dataset` has none."""

    dataset: Dataset
    criteria: Sequence[str] = ()
    notes: tuple[str, ...] = ()


def joined(store: Store, named: Sequence[Named]) -> Joined:
    names = [dataset.name for dataset in named]
    for at, (name, span) in enumerate(named):
        if name in names[:at]:
            raise PerfkbError(f"the dataset '{name}' is named twice", span=span)
    return store.remembered(("joined", *names), lambda: _joined(store, named))


def _joined(store: Store, named: Sequence[Named]) -> Joined:
    workspace = store.workspace
    parts = [store.dataset(*dataset) for dataset in named]
    for owner in ("instance", "algorithm"):
        parts = _with_switches_alike(workspace, parts, owner)
    cutoff = _lowest_cutoff(workspace, parts)
    fields = _fields(parts)
    of = {owner: [stored for stored in fields if stored.owner == owner] for owner in OWNERS}
    tables = {
        "instance": _instances(workspace, parts, of["instance"]),
        "algorithm": _algorithms(workspace, parts, of["algorithm"]),
    }
    tables["run"] = _runs(parts, of["run"], tables)
    criteria = list(dict.fromkeys(part.criterion for part in parts if part.criterion))
    policies = {part.missing for part in parts}
    whole = Dataset(
        id=-1 - len(store.remembered),  # no stored dataset's, and no other joined one's
        name=" + ".join(part.name for part in parts),
        cutoff=cutoff,
        criterion=criteria[0] if len(criteria) == 1 else None,
        missing=policies.pop() if len(policies) == 1 else None,
        space=None,
        repeated=any(part.repeated for part in parts),
        fields=tuple(fields),
        staged=tables,
    )
    # Answers are judged now, while those that came after the cutoff still have their say.
    verdicts_of(store, whole, voter="own_name")
    runs = workspace.stage(_cut_off(tables["run"], of["run"], cutoff))
    notes = _cutoff_notes(parts, cutoff) + _conflict_notes(workspace, parts, of["instance"])
    return Joined(whole._replace(staged=tables | {"run": runs}), criteria, tuple(notes))


def _with_switches_alike(workspace: Workspace, parts: list[Dataset], owner: str) -> list[Dataset]:
    """Respell each shared attribute that only says yes or no, as the first dataset spells it."""
    parts = list(parts)
    holders = Counter(name for part in parts for name in part.fields_of(owner))
    for name in [name for name, count in holders.items() if count > 1]:
        columns = {
            at: number_as_text(stored.column)
            for at, part in enumerate(parts)
            if (stored := part.fields_of(owner).get(name))
        }
        if all(parts[at].fields_of(owner)[name].field.type == "number" for at in columns):
            continue
        words = [
            word
            for at, column in columns.items()
            for word in workspace.column(
                f"""select distinct {column} as word from {parts[at].table(owner)}
                where word is not null order by 1 limit {len(TRUTH)}"""
            )
        ]
        if words and all(word.lower() in TRUTH for word in words):
            spelling = {TRUTH[word.lower()]: word for word in reversed(words)}
            cases = " ".join(
                f"when {literal(word)} then {literal(spelling[TRUTH[word.lower()]])}"
                for word in words
            )
            for at, column in columns.items():
                parts[at] = _replaced(parts[at], owner, name, f"case {column} {cases} end")
    return parts


def _replaced(part: Dataset, owner: str, name: str, value: str) -> Dataset:
    tables = {kind: part.table(kind) for kind in OWNERS}
    column = part.fields_of(owner)[name].column
    tables[owner] = f"(select * replace ({value} as {column}) from {tables[owner]})"
    return part._replace(staged=tables)


def _lowest_cutoff(workspace: Workspace, parts: Sequence[Dataset]) -> float | None:
    for part in parts:
        timeouts = f"from {part.table('run')} where status = 'timeout' limit 1"
        if part.cutoff is None and workspace.rows(timeouts):
            raise PerfkbError(
                f"the dataset '{part.name}' has timeouts, but no record of their limit",
                hint="Import its file again with --cutoff.",
            )
    return min((part.cutoff for part in parts if part.cutoff), default=None)


def _fields(parts: Sequence[Dataset]) -> list[StoredField]:
    """Fields of one name are one. It holds text if any of them does.

    A measure has the direction that the datasets state, unless they contradict each other.
    """
    found: dict[tuple[str, str], Field] = {}
    for part in parts:
        for _, owner, field in part.fields:
            first = found.setdefault((owner, field.name), field)
            if first.type != field.type:
                found[owner, field.name] = first._replace(type="text")
    stated = [stated_directions(part) for part in parts]
    for (owner, name), field in found.items():
        ways = {directions[name] for directions in stated if owner == "run" and name in directions}
        found[owner, name] = field._replace(better=ways.pop() if len(ways) == 1 else None)
    found.setdefault(("algorithm", _SOURCE), Field(_SOURCE, "text", "attribute"))
    return [StoredField(at, owner, field) for at, ((owner, _), field) in enumerate(found.items())]


def _columns(part: Dataset, fields: Sequence[StoredField]) -> str:
    """The part's columns in the places of the `fields`, each after a comma."""
    columns = []
    for stored in fields:
        own = part.stored_of(stored.owner).get(stored.field.name)
        if own is None:
            is_source = (stored.owner, stored.field.name) == ("algorithm", _SOURCE)
            value = literal(part.name if is_source else None)
        elif own.field.type != stored.field.type:
            value = number_as_text(f"t.{own.column}")
        else:
            value = f"t.{own.column}"
        columns.append(f", {value}::{SQL_TYPES[stored.field.type]} as {stored.column}")
    return "".join(columns)


def _stacked(parts: Sequence[Dataset], owner: str, fields: Sequence[StoredField]) -> str:
    """A subquery of all parts' instances or algorithms, with their `part` and their `own` id."""
    selects = (
        f"""select {at} as part, {literal(part.name)} as source, id as own, name
            {_columns(part, fields)} from {part.table(owner)} t"""
        for at, part in enumerate(parts)
    )
    return f"({' union all '.join(selects)})"


def _instances(
    workspace: Workspace, parts: Sequence[Dataset], fields: Sequence[StoredField]
) -> str:
    """An attribute comes from the first dataset that has it."""
    firsts = "".join(f", arg_min({stored.column}, part) as {stored.column}" for stored in fields)
    return workspace.stage(
        f"""select (row_number() over (order by min([part, own])))::int - 1 as id, name {firsts}
        from {_stacked(parts, "instance", fields)} group by name"""
    )


def _algorithms(
    workspace: Workspace, parts: Sequence[Dataset], fields: Sequence[StoredField]
) -> str:
    table = workspace.stage(
        f"""select (row_number() over (order by part, own))::int - 1 as id,
            name as own_name,
            * replace (
                if(count(*) over (partition by name) > 1, source || '/' || name, name) as name
            )
        from {_stacked(parts, "algorithm", fields)}"""
    )
    name, count = Counter(workspace.column(f"select name from {table}")).most_common(1)[0]
    if count > 1:
        raise PerfkbError(f"two algorithms of these datasets would both be called '{name}'")
    return table


def _runs(parts: Sequence[Dataset], fields: Sequence[StoredField], tables: dict[str, str]) -> str:
    """A subquery of all runs as they are stored.

    Each has the `own_name` of its algorithm in its dataset, and the `allowed` seconds there.
    """
    selects = (
        f"""select a.id as algorithm, i.id as instance, repetition, status, answer,
            a.own_name, {literal(part.cutoff or float("inf"))} as allowed {_columns(part, fields)}
        from {part.table("run")} t
        join {tables["algorithm"]} a on a.part = {at} and a.own = t.algorithm
        join {part.table("instance")} own on own.id = t.instance
        join {tables["instance"]} i on i.name = own.name"""
        for at, part in enumerate(parts)
    )
    return f"({' union all '.join(selects)})"


def _cut_off(runs: str, fields: Sequence[StoredField], cutoff: float | None) -> str:
    """A run that used more than the cutoff is a timeout, and what it had found by then is unknown.

    So is how a run without a time would have ended. Only a trace in seconds still tells.
    """
    if cutoff is None:
        return f"from {runs}"
    limit = literal(cutoff)
    time = next((stored.column for stored in fields if stored.field.name == "time"), "null::double")
    late = f"allowed > {limit} and (status = 'timeout' or {time} > {limit})"
    untimed = f"allowed > {limit} and status = 'solved' and {time} is null"
    columns = [
        f"case when {late} then 'timeout' when {untimed} then 'unknown' else status end as status",
        f"if({late}, null, answer) as answer",
    ]
    for stored in fields:
        instead = limit if stored.column == time else "null"
        if stored.field.type == TRACE and Trace.of(stored.field).clock == TIME:
            instead = stored.column
        columns.append(f"if({late}, {instead}, {stored.column}) as {stored.column}")
    return f"select * replace ({', '.join(columns)}) from {runs}"


def _cutoff_notes(parts: Sequence[Dataset], cutoff: float | None) -> list[str]:
    longer = [f"'{part.name}'" for part in parts if part.cutoff != cutoff]
    if cutoff is None or not longer:
        return []
    return [f"Runs of {some(longer)} beyond {spell_number(cutoff)} s count as timeouts."]


def _conflict_notes(
    workspace: Workspace, parts: Sequence[Dataset], fields: Sequence[StoredField]
) -> list[str]:
    shared = [
        stored
        for stored in fields
        if sum(stored.field.name in part.fields_of("instance") for part in parts) > 1
    ]
    if not shared:
        return []
    differs = ", ".join(
        f"min({stored.column}) != max({stored.column}) as {stored.column}" for stored in shared
    )
    counts = ", ".join(f"count(*) filter ({stored.column})" for stored in shared)
    (found,) = workspace.rows(
        f"""select {counts}
        from (select {differs} from {_stacked(parts, "instance", shared)} group by name)"""
    )
    conflicts = [
        f"{stored.field.name} of {counted(count, 'instance')}"
        for stored, count in zip(shared, found, strict=True)
        if count
    ]
    if not conflicts:
        return []
    return [f"The datasets differ in the {some(conflicts)}; the first one named decides."]
