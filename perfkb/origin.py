"""Where a model comes from. It is stored with the model, and is the basis of answers about it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from perfkb.basis import COUNTS, Basis, Evaluations, Setting, StatedScope
from perfkb.errors import some

_DERIVED = {
    "written": "a formula written by hand",
    "difference": "a difference of models",
    "ratio": "a ratio of models on the log scale",
    "combination": "a combination of models",
}
_MOST_NAMED = 8
_STORED_COUNTS = ("instances", "algorithms", *COUNTS)
_STORED_NUMBERS = ("cutoff", "error", "error_at_values")
_STORED_LISTS = ("attributes", "like", "onto", "notes")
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


@dataclass(frozen=True)
class Origin(Basis):
    """The runs that a model rests on, and the `method` that made it."""

    method: str | None = None
    scale: str | None = None
    space: str | None = None

    # A learned model had a sample from a `scope`, with the digest `data`. It took these
    # `attributes` of instances as options, and may rest on the models that it is `like`.
    scope: StatedScope | None = None
    data: str | None = None
    attributes: tuple[str, ...] = ()
    like: tuple[str, ...] = ()

    # The mean `error` on unseen configurations is relative or absolute. If those lie between the
    # measured values of an option, there is also an `error_at_values`.
    error: float | None = None
    error_kind: str | None = None
    error_at_values: float | None = None

    # A derived model is made `of` others, such as by a projection `onto` some options.
    onto: tuple[str, ...] = ()
    of: tuple["Origin", ...] = ()

    @classmethod
    def on(cls, basis: Basis, **changes: Any) -> "Origin":
        """Return an origin that rests on the runs of this basis."""
        return cls(**vars(basis) | changes)

    def resting_on(self, sample: "Origin") -> "Origin":
        """Join what a learner knows of how it made a model with what its sample rests on."""
        known = {name: value for name, value in vars(sample).items() if value}
        known["notes"] = sample.notes + self.notes
        return replace(self, **known)

    def learned_parts(self) -> list["Origin"]:
        """Return the origins of the learned models that this one is, or was derived from."""
        if self.scope:
            return [self]
        return [learned for part in self.of for learned in part.learned_parts()]

    def spell_error(self, error: float | None) -> str:
        return f"{error:.2%}" if self.error_kind == "relative" else f"{error:.3g}"

    @property
    def spelled_error(self) -> str:
        return self.spell_error(self.error)

    @property
    def spelled_method(self) -> str:
        if self.onto:
            return f"projected onto {some(self.onto, _MOST_NAMED)}"
        if self.error is None:
            return _DERIVED.get(self.method or "", self.method or "")
        error = f"{self.spelled_error} mean {self.error_kind} error"
        return f"{self.method}, {error} on unseen configurations"

    @property
    def sources(self) -> tuple["Origin", ...]:
        return self.of

    def _shown_fields(self) -> set[str]:
        shown = super()._shown_fields()
        if self.method:
            shown.add("measure")
        if self.error is not None:
            shown.add("error")
        return shown

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Origin":
        """Read what `as_dict` wrote. Any other shape raises one of `errors.MALFORMED`."""
        values: dict[str, Any] = {name: _checked(stored.get(name), str) for name in _STORED_TEXTS}
        values |= {name: _checked(stored.get(name), int, float) for name in _STORED_NUMBERS}
        values |= {name: int(stored.get(name, 0)) for name in _STORED_COUNTS}
        values |= {name: _texts(stored.get(name, [])) for name in _STORED_LISTS}
        known = {field.name for field in fields(cls)}
        return cls(
            **values,
            group=_settings(stored.get("group", {}).items()),
            scope=_scope(stored["scope"]) if "scope" in stored else None,
            of=tuple(map(cls.from_dict, stored.get("of", ()))),
            details={name: value for name, value in stored.items() if name not in known},
        )


def _scope(clauses: Mapping[str, Any]) -> StatedScope:
    among = clauses.get("among")
    datasets = clauses["from"] if isinstance(clauses["from"], list) else [clauses["from"]]
    return StatedScope(
        dataset=_checked(datasets[0], str),
        others=_texts(datasets[1:]),
        using=_checked(clauses.get("using"), str),
        where=_checked(clauses.get("where"), str),
        among=_texts(among) if isinstance(among, list) else _checked(among, str),
        cutoff=_cutoff(clauses.get("cutoff")),
        missing=_checked(clauses.get("missing"), str),
        by=_settings(clauses.get("by", ())),
    )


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
