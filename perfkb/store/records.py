"""What goes into the store, and what it says about its contents."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

STATUSES = ("solved", "timeout", "memout", "crash", "wrong", "unverified", "unknown")
STATUS_TYPE = f"enum{STATUSES}"
TRACE = "trace"
SQL_TYPES = {"number": "double", "text": "text", TRACE: "struct(spent double, value double)[]"}
OTHER_LIMIT = "Runs under different limits cannot be compared: import them under another name."
OF_ONE_RUN = '{"of": "run"}'
"""The `detail` of a source column that never describes an instance or algorithm, as a host does."""
Value: TypeAlias = float | str | None


class Field(NamedTuple):
    """A column of runs, instances or algorithms, of the type `number` or `text`.

    Roles of a run's field: `measure`, or `source` for the file's other columns. Of an instance's or
    algorithm's: `attribute`, `option`, or `derived` from a source column that depends on it alone.
    ASlib's instances also have `feature`, `cost` and `step`; a step's `detail` is its definition as
    JSON. A run's field may also have the type and the role `trace`: see `perfkb.store.traces`.
    """

    name: str
    type: str
    role: str
    better: str | None = None
    detail: str | None = None


class Attribute(NamedTuple):
    """A field of instances or algorithms with its values, by their names."""

    field: Field
    values: Mapping[str, Value]


class NameParts(NamedTuple):
    """Columns such as `domain` or `version`, which join a name where they tell two entities apart.

    `bases` has each of a batch's names without them, as the column `base_header` gave it.
    The `required` ones join in any case. `labels`, such as a family, may differ by a slip.
    """

    bases: Mapping[str, str]
    base_header: str | None
    attributes: Sequence[Attribute]
    required: Collection[str]
    labels: Collection[str]


class Origin(NamedTuple):
    name: str
    sha256: str


@dataclass
class Batch:
    """The runs of one file, staged in a workspace.

    `runs` is a SELECT with the columns algorithm, instance, repetition, status and answer, and v0,
    v1, ... for the `fields`, of which a trace may be text.
    A row with a null status is no run, but makes its names known.

    Unless the runs are `numbered`, the repetition only puts those of a pair in order. `repeats`
    says that the format has repetitions, so that a pair which comes again is no surprise. Unless
    `states_status`, the file has no statuses, and `solved` only means that the run has a value.

    `configured` algorithms are identified by their options, and may be `named_by_options` too.
    If options are `conditional`, one that a file or the dataset lacks was just never set there.
    `names` spares the store a pass over the runs, where the reader knows all its `algorithm`s or
    `instance`s, in the file's order; `name_parts` are by owner likewise. `definitions`, by kind
    and name, come with an export. `parameters` are what `--column` can name in a tool's file.

    `aliases` are the dataset's names for algorithms that the file calls otherwise.

    `unfinished` is a field's name, and the text in it that marks a run which may still go on. A
    stored run with that mark gives way to a later one.
    """

    layout: str
    runs: str
    fields: list[Field]
    numbered: bool = False
    configured: bool = False
    named_by_options: bool = False
    conditional: bool = False
    repeats: bool = False
    instance_attributes: list[Attribute] = field(default_factory=list)
    algorithm_attributes: list[Attribute] = field(default_factory=list)
    cutoff: float | None = None
    criterion: str | None = None
    missing: str | None = None
    space: str | None = None
    definitions: dict[tuple[str, str], str] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)
    name_parts: dict[str, NameParts] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    origins: list[Origin] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    states_status: bool = True
    unfinished: tuple[str, str] | None = None
    parameters: list[str] = field(default_factory=list)


class StoredField(NamedTuple):
    position: int
    owner: str
    field: Field

    @property
    def column(self) -> str:
        return f"f{int(self.position)}"


class Dataset(NamedTuple):
    """A dataset. One that a question has joined from several has `staged` tables, by owner."""

    id: int
    name: str
    cutoff: float | None
    criterion: str | None
    missing: str | None
    space: str | None
    repeated: bool
    fields: tuple[StoredField, ...]
    staged: Mapping[str, str] | None = None

    def table(self, owner: str) -> str:
        """The table of its runs, instances or algorithms."""
        return self.staged[owner] if self.staged else f"kb.main.{owner}s_{int(self.id)}"

    def fields_of(self, owner: str, *roles: str) -> dict[str, StoredField]:
        """Return those with these roles, or else all that hold a number or a text."""
        return {
            name: stored
            for name, stored in self.stored_of(owner).items()
            if (stored.field.role in roles if roles else stored.field.type != TRACE)
        }

    def stored_of(self, owner: str) -> dict[str, StoredField]:
        """Return all the owner's fields, with the traces."""
        return {stored.field.name: stored for stored in self.fields if stored.owner == owner}
