"""A performance-influence model, and the algebra on models."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import sympy

from perfkb.basis import Basis
from perfkb.errors import PerfkbError, some, suggestion
from perfkb.expressions.tree import Call, Node
from perfkb.influence.model.canonical import as_expression, canonical
from perfkb.influence.model.from_formula import read_formula
from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.support import Pair
from perfkb.influence.model.terms import ONE, Evaluator, Term, mentioned, sort_key, spell
from perfkb.influence.model.typesetting import inline
from perfkb.names import spell_number

_TYPESET = 100
"""The most terms that a notebook is shown."""


class KeptSpace(NamedTuple):
    """A copy of a stored space, as its JSON `text`."""

    name: str
    text: str


@dataclass(frozen=True, repr=False)
class Model:
    """A canonical sum of `terms`; on the log `scale`, the exponential of that sum.

    `origin` says what it was learned from and how, with its estimated `error`, or how it was derived. `intervals`
    holds the low and high end for each coefficient that a learner could give one for. `measured` holds the values
    that each option took in the sample, and `avoided` the pairs of them that it plainly keeps apart. `spaces` are
    those that it was made for, which outlast the stored ones.
    """

    terms: Mapping[Term, float]
    options: Options
    scale: str = "linear"
    measure: str | None = None
    origin: Basis = field(default_factory=Basis)
    intervals: Mapping[Term, tuple[float, float]] = field(default_factory=dict)
    measured: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    avoided: tuple[Pair, ...] = ()
    spaces: tuple[KeptSpace, ...] = ()

    @classmethod
    def from_formula(cls, formula: Node, options: Options) -> "Model":
        if (
            isinstance(formula, Call)
            and formula.name == "exp"
            and len(formula.arguments) == 1
            and not formula.keywords
        ):
            return cls(
                read_formula(formula.arguments[0], options),
                options,
                "log",
                origin=Basis(method="written"),
            )
        return cls(read_formula(formula, options), options, origin=Basis(method="written"))

    @property
    def expression(self) -> Any:
        total = as_expression(self.terms)
        return sympy.exp(total, evaluate=False) if self.scale == "log" else total

    @property
    def is_whole(self) -> bool:
        """Whether it predicts a measurement, and not a part of one or a difference between two."""
        return self.origin.method not in ("projection", "difference", "ratio")

    @cached_property
    def used_options(self) -> list[str]:
        used = {name for term in self.terms for name in mentioned(term)}
        return [name for name in self.options.by_name if name in used]

    @cached_property
    def ordered_terms(self) -> list[Term]:
        return sorted(self.terms, key=lambda term: sort_key(term, self.options))

    @cached_property
    def _spellings(self) -> list[str]:
        return [spell(term, self.options) for term in self.ordered_terms]

    def spelled_terms(self) -> list[tuple[str, float]]:
        return [
            (text, self.terms[term])
            for text, term in zip(self._spellings, self.ordered_terms, strict=True)
        ]

    def __str__(self) -> str:
        """The formula in the language, at full precision."""
        text = ""
        for term, coefficient in self.spelled_terms():
            size = spell_number(abs(coefficient))
            text += (" - " if coefficient < 0 else " + ") + (
                size if term == "1" else f"{size}*{term}".removeprefix("1*")
            )
        text = ("-" if text.startswith(" -") else "") + text[3:] or "0"
        return f"exp({text})" if self.scale == "log" else text

    def latex(self) -> str:
        """The formula without dollar signs, to six digits."""
        return inline(self)

    def _repr_latex_(self) -> str | None:
        return f"${self.latex()}$" if len(self.terms) <= _TYPESET else None

    def __repr__(self) -> str:
        return (
            f"Model({str(self)!r})"
            if len(self.terms) <= _TYPESET
            else f"Model({len(self.terms):,} terms)"
        )

    def __sub__(self, other: "Model") -> "Model":
        return combine([(1, self), (-1, other)])

    def project(self, *names: str) -> "Model":
        """The terms that mention any of the options; a group's name means all its members."""
        wanted = self.options.expand(names)
        terms = {
            term: coefficient
            for term, coefficient in self.terms.items()
            if mentioned(term) & wanted
        }
        origin = Basis(method="projection", onto=names, of=(self.origin,))
        intervals = {term: interval for term, interval in self.intervals.items() if term in terms}
        return replace(self, terms=terms, origin=origin, intervals=intervals)

    def predict(self, configurations: Any) -> Any:
        """The prediction for one configuration (a mapping), or an array for a list of them or a DataFrame."""
        if isinstance(configurations, Mapping):
            return float(self.predict([configurations])[0])
        rows = (
            configurations.to_dict("records")
            if hasattr(configurations, "columns")
            else list(configurations)
        )
        return self.evaluate(self.columns_of(rows, self.used_options), len(rows))

    def columns_of(
        self, rows: Sequence[Mapping[str, Any]], names: Iterable[str]
    ) -> dict[str, Column]:
        """The checked values of the named options."""
        return {name: self._column(name, rows) for name in names}

    def evaluate(self, columns: Mapping[str, Column], rows: int) -> Column:
        """Predictions from checked columns; NaN where the formula has no value."""
        values = Evaluator(columns, rows)
        with np.errstate(all="ignore"):
            total = sum((self.terms[t] * values(t) for t in self.ordered_terms), np.zeros(rows))
            total = np.exp(total) if self.scale == "log" else total
        return np.where(np.isfinite(total), total, np.nan)

    def _column(self, name: str, rows: Sequence[Mapping[str, Any]]) -> Column:
        option, values = self.options.by_name[name], []
        for number, row in enumerate(rows):
            try:
                values.append(self.setting(name, row.get(name)))
            except PerfkbError as error:
                raise error.at(
                    place=f"configuration {number + 1}" if len(rows) > 1 else ""
                ) from None
        return np.array(values, object if option.kind == "categorical" else float)

    def setting(self, name: str, value: Any) -> float | str | None:
        """A value for an option, checked against its kind."""
        option = self.options.by_name[name]
        if value is None or value != value:
            if not option.may_be_absent:
                raise PerfkbError(f"the model needs a value for '{name}'")
            return None
        if option.kind == "categorical":
            text = value if isinstance(value, str) else spell_number(value)
            if option.values and text not in option.values:
                raise PerfkbError(
                    f"the model knows no {name} '{text}'", hint=suggestion(text, option.values)
                )
            return text
        if (
            isinstance(value, str)
            or not math.isfinite(value)
            or (option.kind == "binary" and value not in (0, 1))
        ):
            raise PerfkbError(
                f"'{name}' must be {'0 or 1' if option.kind == 'binary' else 'a number'}, not {value!r}"
            )
        return float(value)


def combine(weighted: Iterable[tuple[float, Model]], constant: float = 0.0) -> Model:
    """A weighted sum of models. On the log scale it is their product, so a difference is a ratio."""
    weights, models = zip(*weighted, strict=True)
    if len({model.scale for model in models}) > 1:
        raise PerfkbError(
            "one model is on the log scale and the other is not, so they cannot be combined"
        )
    measures = sorted({model.measure for model in models if model.measure})
    if len(measures) > 1:
        raise PerfkbError(f"the models predict different measures: {some(measures)}")
    if models[0].scale == "log" and (constant or set(weights) - {1, -1}):
        raise PerfkbError("a model on the log scale cannot be combined with a number")
    options = models[0].options
    for model in models[1:]:
        options = options.merged(model.options)
    parts = [
        (term, weight * c)
        for weight, model in zip(weights, models, strict=True)
        for term, c in model.terms.items()
    ]
    method = "combination"
    if weights == (1, -1) and not constant:
        method = "ratio" if models[0].scale == "log" else "difference"
    origin = Basis(method=method, of=tuple(model.origin for model in models))
    if not all(math.isfinite(value) for _, value in [*parts, (ONE, constant)]):
        raise PerfkbError("a coefficient of this formula is too large")
    terms = canonical([*parts, (ONE, constant)], options)
    avoided = tuple(dict.fromkeys(pair for model in models for pair in model.avoided))
    measure = next(iter(measures), None)
    spaces = tuple(dict.fromkeys(space for model in models for space in model.spaces))
    measured = _measured_by_all(models)
    return Model(
        terms,
        options,
        models[0].scale,
        measure,
        origin,
        measured=measured,
        avoided=avoided,
        spaces=spaces,
    )


def _measured_by_all(models: Sequence[Model]) -> dict[str, tuple[Any, ...]]:
    measured: dict[str, tuple[Any, ...]] = {}
    for model in models:
        for name, values in model.measured.items():
            theirs = set(values)
            measured[name] = tuple(value for value in measured.get(name, values) if value in theirs)
    return measured
