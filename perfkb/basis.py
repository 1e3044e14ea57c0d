"""What an answer or a model rests on. As a dictionary, it is an answer's `context`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, TypeVar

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

    @classmethod
    def from_dict(cls, clauses: Mapping[str, Any]) -> "StatedScope":
        among = clauses.get("among")
        datasets = clauses["from"] if isinstance(clauses["from"], list) else [clauses["from"]]
        return cls(
            dataset=_checked(datasets[0], str),
            others=_texts(datasets[1:]),
            using=_checked(clauses.get("using"), str),
            where=_checked(clauses.get("where"), str),
            among=_texts(among) if isinstance(among, list) else _checked(among, str),
            cutoff=_cutoff(clauses.get("cutoff")),
            missing=_checked(clauses.get("missing"), str),
            by=_settings(clauses.get("by", ())),
        )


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

    # A model was learned by a `method` in a `scope`, whose sample had the digest `data`,
    # and took these `attributes` of instances as options. It may rest on models that it is `like`.
    # Or it was derived `of` other models, such as by a projection `onto` some options.
    method: str | None = None
    measure: str | None = None
    scale: str | None = None
    error: float | None = None
    error_kind: str | None = None
    error_at_values: float | None = None
    """Where the `error` is that between the measured values of an option: the one at them."""
    space: str | None = None
    scope: StatedScope | None = None
    data: str | None = None
    attributes: tuple[str, ...] = ()
    like: tuple[str, ...] = ()
    onto: tuple[str, ...] = ()
    of: tuple["Basis", ...] = ()

    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    """Further facts of one question, for those who read its JSON. No code reads them."""

    def noting(self, *notes: str) -> "Basis":
        return replace(self, notes=(*self.notes, *notes)) if notes else self

    def with_details(self, **details: Any) -> "Basis":
        return replace(self, details={**self.details, **details})

    def learned_parts(self) -> list["Basis"]:
        """Of a model's origin: itself, or those of the learned models that it was derived from."""
        return [self] if self.scope else [each for part in self.of for each in part.learned_parts()]

    @property
    def spelled_error(self) -> str:
        """A model's error on unseen configurations."""
        return f"{self.error:.2%}" if self.error_kind == "relative" else f"{self.error:.3g}"

    def count_of(self, owner: str) -> int:
        return self.instances if owner == "instance" else self.algorithms

    def as_dict(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in _NAMES}
        shown = {name for name, value in values.items() if value}
        shown.add("notes")
        if self.dataset:
            shown.add("cutoff")
        if self.method:
            shown.add("measure")
        if self.error is not None:
            shown.add("error")
        found = {name: _as_json(value) for name, value in values.items() if name in shown}
        if self.group:
            found["group"] = dict(self.group)
        if self.by:
            found["groups"] = len(self.each)
        details = found.pop("details", {})
        return {**found, **details}

    @classmethod
    def of_stored_model(cls, stored: Mapping[str, Any]) -> "Basis":
        """From `as_dict`. A document of another shape raises one of `errors.MALFORMED`."""
        values: dict[str, Any] = {name: _checked(stored.get(name), str) for name in _STORED_TEXTS}
        values |= {name: _checked(stored.get(name), int, float) for name in _STORED_NUMBERS}
        values |= {name: int(stored.get(name, 0)) for name in _STORED_COUNTS}
        return cls(
            **values,
            group=_settings(stored.get("group", {}).items()),
            scope=StatedScope.from_dict(stored["scope"]) if "scope" in stored else None,
            attributes=_texts(stored.get("attributes", [])),
            like=_texts(stored.get("like", [])),
            onto=_texts(stored.get("onto", [])),
            of=tuple(map(cls.of_stored_model, stored.get("of", ()))),
            notes=_texts(stored.get("notes", [])),
            details={name: value for name, value in stored.items() if name not in _NAMES},
        )


COUNTS = ("mixed", "wrong", "disputed", "filled", "estimated", "dropped", "absent")
_NAMES = tuple(each.name for each in fields(Basis))
_STORED_COUNTS = ("instances", "algorithms", *COUNTS)
_STORED_NUMBERS = ("cutoff", "error", "error_at_values")
_STORED_TEXTS = (
    "dataset",
    "criterion",
    "where",
    "among",
    "repetitions",
    "method",
    "error_kind",
    "space",
    "data",
)
T = TypeVar("T", Basis, StatedScope)
Frozen = TypeVar("Frozen")


def changed(frozen: Frozen, **changes: Any) -> Frozen:
    """`dataclasses.replace` in a tenth of the time, for what is done for each of many groups."""
    copy = object.__new__(type(frozen))
    vars(copy).update(vars(frozen), **changes)
    return copy


def agreed(first: T, *others: T) -> T:
    """What they all have in common."""
    common = {}
    for each in fields(first):
        value = getattr(first, each.name)
        if value and all(getattr(other, each.name) == value for other in others):
            common[each.name] = value
    return type(first)(**common)


def shared(bases: Iterable[Basis]) -> Basis:
    """One basis for an answer that rests on several: what they agree on, with each as a part."""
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
    totals: dict[str, Any] = {name: sum(getattr(each, name) for each in bases) for name in names}
    return replace(agreed(*bases), **totals)


def _as_json(value: Any) -> Any:
    if isinstance(value, Basis | StatedScope):
        return value.as_dict()
    return [_as_json(each) for each in value] if isinstance(value, tuple) else value


def _checked(value: Any, *kinds: type) -> Any:
    if value is not None and not isinstance(value, kinds):
        raise TypeError(value)
    return value


def _cutoff(stated: Any) -> float | Evaluations | None:
    if isinstance(stated, str):
        return Evaluations(float(stated.removesuffix(" evaluations")))
    seconds: float | None = _checked(stated, int, float)
    return seconds


def _texts(values: Any) -> tuple[str, ...]:
    if not isinstance(values, list):
        raise TypeError(values)
    return tuple(map(str, values))


def _settings(pairs: Iterable[Any]) -> tuple[Setting, ...]:
    return tuple((str(name), _checked(value, str, int, float)) for name, value in pairs)
