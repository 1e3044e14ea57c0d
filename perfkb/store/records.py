"""What goes into the store, and what it says about its contents."""

from collections.abc import Collection, Mapping, Sequence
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
