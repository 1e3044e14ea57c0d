"""What an answer rests on. As a dictionary, it is an answer's `context`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

Setting = tuple[str, float | str | None]
"""An attribute with one of its values."""


class Evaluations(NamedTuple):
    """A cutoff that counts evaluations. A plain number is seconds."""

    budget: float

    def __str__(self) -> str:
        return f"{self.budget:.15g} evaluations"


@dataclass(frozen=True)
class StatedScope:
    """A question's clauses as the user wrote them. `among` is a condition, or names.

    `others` are the datasets that follow the first in `from`.
    """

    dataset: str | None = None
    others: tuple[str, ...] = ()
    using: str | None = None
    where: str | None = None
    among: str | tuple[str, ...] | None = None
    cutoff: float | Evaluations | None = None
    missing: str | None = None
    by: tuple[Setting, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        """The clauses that are given, by their keywords."""
        clauses = {
            "from": [self.dataset, *self.others] if self.others else self.dataset,
            "using": self.using,
            "where": self.where,
            "among": _as_json(self.among),
            "cutoff": str(self.cutoff) if isinstance(self.cutoff, Evaluations) else self.cutoff,
            "missing": self.missing,
            "by": _as_json(self.by) or None,
        }
        return {keyword: value for keyword, value in clauses.items() if value is not None}


@dataclass(frozen=True)
class Basis:
    """A field that does not apply keeps its default."""

    # The runs that were read. `sets` has the members of each argument that names several.
    dataset: str | None = None
    criterion: str | None = None
    cutoff: float | None = None
    evaluations: float | None = None
    where: str | None = None
    among: str | None = None
    instances: int = 0
    algorithms: int = 0
    sets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    repetitions: str | None = None
    measure: str | None = None

    # What the scores alone would not tell.
    mixed: int = 0
    wrong: int = 0
    disputed: int = 0
    filled: int = 0
    estimated: int = 0
    dropped: int = 0
    absent: int = 0

    # An answer under `by` has that of `each` group. One that rests on several answers has `parts`.
    by: tuple[str, ...] = ()
    each: tuple["Basis", ...] = ()
    group: tuple[Setting, ...] = ()
    parts: tuple["Basis", ...] = ()

    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    """Further facts of one question, for those who read its JSON. No code reads them."""

    @property
    def spelled_method(self) -> str:
        """How a model was made. An answer that is read off the runs has no method."""
        return ""

    @property
    def sources(self) -> Sequence["Basis"]:
        """The origins of the models that a model is derived from."""
        return ()

    def noting(self, *notes: str) -> Self:
        return changed(self, notes=(*self.notes, *notes)) if notes else self

    def with_details(self, **details: Any) -> Self:
        return changed(self, details={**self.details, **details})

    def as_dict(self) -> dict[str, Any]:
        shown = self._shown_fields()
        found = {name: _as_json(value) for name, value in vars(self).items() if name in shown}
        if self.group:
            found["group"] = dict(self.group)
        if self.by:
            found["groups"] = len(self.each)
        details = found.pop("details", {})
        return {**found, **details}

    def _shown_fields(self) -> set[str]:
        always = {"notes", "cutoff"} if self.dataset else {"notes"}
        return always | {name for name, value in vars(self).items() if value}


COUNTS = ("mixed", "wrong", "disputed", "filled", "estimated", "dropped", "absent")
Frozen = TypeVar("Frozen")


def changed(frozen: Frozen, **changes: Any) -> Frozen:
    """Do what `dataclasses.replace` does, in a tenth of the time, for work on many groups."""
    copy = object.__new__(type(frozen))
    vars(copy).update(vars(frozen), **changes)
    return copy


def agreed(first: Frozen, *others: Frozen) -> Frozen:
    """Return what they all have in common."""
    common = {}
    for name, value in vars(first).items():
        if value and all(getattr(other, name, None) == value for other in others):
            common[name] = value
    return type(first)(**common)


def shared(bases: Iterable[Basis]) -> Basis:
    """Return the basis of an answer that rests on several, which become its parts."""
    distinct: list[Basis] = []
    for basis in bases:
        if basis != Basis() and basis not in distinct:
            distinct.append(basis)
    if len(distinct) < 2:
        return distinct[0] if distinct else Basis()
    return replace(agreed(*distinct), parts=tuple(distinct))


def added_up(bases: Sequence[Basis], owners: Iterable[str] = ()) -> Basis:
    """The basis of several groups together.

    Their `owners`, instances or algorithms, are not shared.
    """
    names = (*COUNTS, *(f"{owner}s" for owner in owners))
    totals: dict[str, Any] = {name: sum(getattr(part, name) for part in bases) for name in names}
    return replace(agreed(*bases), **totals)


def _as_json(value: Any) -> Any:
    if isinstance(value, Basis | StatedScope):
        return value.as_dict()
    return [_as_json(item) for item in value] if isinstance(value, tuple) else value
