"""A performance-influence model, and the algebra on models."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import sympy

from perfkb.basis import StatedScope, agreed
from perfkb.errors import PerfkbError, some, suggestion
from perfkb.expressions.tree import Call, Node
from perfkb.influence.arrays import Column, Columns, column_of, listed, significant, values_in
from perfkb.influence.model.canonical import as_expression, canonical
from perfkb.influence.model.from_formula import read_formula
from perfkb.influence.model.held_out import HeldOut
from perfkb.influence.model.options import Options
from perfkb.influence.model.products import as_sum
from perfkb.influence.model.support import Pair
from perfkb.influence.model.terms import (
    ONE,
    Evaluator,
    Term,
    mentioned,
    signed_sum,
    sort_key,
    spell,
)
from perfkb.influence.model.typesetting import inline
from perfkb.names import spell_number
from perfkb.origin import Origin

_TYPESET = 100
"""The most terms that a notebook is shown."""
_FLOOR_SHARE = 1e-3
"""The floor is this share of the lowest measurement, so that a sum may still extrapolate down."""


class KeptSpace(NamedTuple):
    """A copy of a stored space, as its JSON `text`."""

    name: str
    text: str


@dataclass(frozen=True, repr=False)
class Model:
    """A canonical sum of `terms`; on the log `scale`, the exponential of that sum.

    `origin` says what it was learned from and how, with its estimated `error`, or how it was
    derived. `intervals` holds the low and high end of each coefficient that a learner could give
    them for. `measured` holds the values that each option took in the sample, and `avoided` the
    pairs of them that it plainly keeps apart. `spaces` are those that it was made for, which
    outlast the stored ones. A sum that was learned from positive measurements has a `floor`, below
    which it predicts nothing. `typical_error` is like `error`, but outliers have limited effect.
    `held_out` has the errors from which a learned model's predictions get their intervals.
    """

    terms: Mapping[Term, float]
    options: Options
    scale: str = "linear"
    measure: str | None = None
    origin: Origin = field(default_factory=Origin)
    intervals: Mapping[Term, tuple[float, float]] = field(default_factory=dict)
    measured: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    avoided: tuple[Pair, ...] = ()
    spaces: tuple[KeptSpace, ...] = ()
    floor: float | None = None
    typical_error: float | None = None
    held_out: HeldOut | None = field(default=None, compare=False)

    @classmethod
    def from_formula(cls, formula: Node, options: Options) -> "Model":
        scale = "linear"
        match formula:
            case Call("exp", (exponent,)) if not formula.keywords:
                formula, scale = exponent, "log"
        return cls(read_formula(formula, options), options, scale, origin=Origin(method="written"))

    @property
    def basis(self) -> Origin:
        """What any answer about the model rests on."""
        return replace(_with_inherited(self.origin), measure=self.measure)

    @property
    def expression(self) -> Any:
        total = as_expression(self.terms)
        return sympy.exp(total, evaluate=False) if self.scale == "log" else total

    @property
    def is_whole(self) -> bool:
        """Whether it predicts a measurement, not a part of one or a difference between two."""
        return self.origin.method not in ("projection", "difference", "ratio")

    @property
    def is_learned(self) -> bool:
        """Whether a learner made it from measured configurations, so that it has an error."""
        return self.origin.error is not None and bool(self.measured)

    @cached_property
    def used_options(self) -> list[str]:
        used = {name for term in self.terms for name in mentioned(term)}
        return [name for name in self.options.by_name if name in used]

    @cached_property
    def ordered_terms(self) -> list[Term]:
        return sorted(self.terms, key=lambda term: sort_key(term, self.options))

    def spelled_terms(self) -> list[tuple[str, float]]:
        return [(spell(term, self.options), self.terms[term]) for term in self.ordered_terms]

    def __str__(self) -> str:
        """Return the formula in the language, at full precision."""
        summands = []
        for term, coefficient in self.spelled_terms():
            size = spell_number(abs(coefficient))
            product = size if term == "1" else f"{size}*{term}".removeprefix("1*")
            summands.append(f"-{product}" if coefficient < 0 else product)
        text = signed_sum(summands or ["0"])
        return f"exp({text})" if self.scale == "log" else text

    def latex(self) -> str:
        """Return the formula on one line, without dollar signs, to six digits."""
        return inline(self)

    def _repr_latex_(self) -> str | None:
        return f"${self.latex()}$" if len(self.terms) <= _TYPESET else None

    def __repr__(self) -> str:
        if len(self.terms) > _TYPESET:
            return f"Model({len(self.terms):,} terms)"
        return f"Model({str(self)!r})"

    def __sub__(self, other: "Model") -> "Model":
        return combine([(1, self), (-1, other)])

    def noting(self, note: str) -> "Model":
        return replace(self, origin=self.origin.noting(note))

    def project(self, *names: str) -> "Model":
        """Keep the terms that mention any of the options; a group's name means all its members."""
        wanted = self.options.expand(names)
        terms = {term: value for term, value in self.terms.items() if mentioned(term) & wanted}
        origin = Origin(method="projection", onto=names, of=(self.origin,))
        intervals = {term: interval for term, interval in self.intervals.items() if term in terms}
        part = replace(self, terms=terms, origin=origin, intervals=intervals)
        return replace(part, floor=None, held_out=None)

    def predict(self, configurations: Any) -> Any:
        """Predict one configuration (a mapping), or give an array for a list or a DataFrame."""
        if isinstance(configurations, Mapping):
            return float(self.predict([configurations])[0])
        if hasattr(configurations, "columns"):
            configurations = configurations.to_dict("records")
        rows = list(configurations)
        return self.evaluate(self.columns_of(rows, self.used_options), len(rows))

    def interval(self, configuration: Mapping[str, Any]) -> tuple[float, float] | None:
        """Return a 95% interval for a new measurement, if the model was learned with them."""
        if self.held_out is None:
            return None
        columns = self.columns_of([configuration], self.used_options)
        low, high = self.held_out.intervals(columns, self.evaluate(columns, 1))
        return float(low[0]), float(high[0])

    def columns_of(
        self, rows: Sequence[Mapping[str, Any]], names: Collection[str]
    ) -> dict[str, Column]:
        """Return the checked values of the named options."""
        if len(rows) == 1:
            needed = [name for name in names if not self.options.by_name[name].may_be_absent]
            if lacking := [f"'{name}'" for name in needed if name not in rows[0]]:
                raise PerfkbError(f"the model needs a value for {some(lacking, 12)}")
        return {name: self._column(name, rows) for name in names}

    def checked_columns(self, columns: Columns, owner: str) -> dict[str, Column]:
        """Check the columns that the model uses, and return all. `owner` names their source."""
        checked = dict(columns)
        for name in self.used_options:
            if name not in columns:
                message = f"{owner} lacks the model's option '{name}'"
                raise PerfkbError(message, hint=suggestion(name, columns))
            try:
                settings = {value: self.setting(name, value) for value in values_in(columns[name])}
            except PerfkbError as error:
                raise error.at(place=owner) from None
            values = [settings[value] for value in listed(columns[name])]
            checked[name] = column_of(values, self.options.is_categorical(name))
        return checked

    def known_values(self) -> dict[str, tuple[Any, ...]]:
        """Return the values of each option, as far as it knows them without data or a space."""
        values = {
            name: self.measured.get(name) or option.settings
            for name, option in self.options.by_name.items()
        }
        if unknown := [name for name in self.used_options if not values[name]]:
            raise PerfkbError(
                f"nothing says which values {some(unknown, 8)} can take",
                hint="Name a space with `space = NAME`, or a dataset with `from`. "
                "Declare binary options with --binary.",
            )
        return {name: known for name, known in values.items() if known}

    def evaluate(self, columns: Columns, rows: int) -> Column:
        """Return predictions from checked columns; NaN where the formula has no value."""
        return self.from_total(self.total(columns, rows))

    def total(self, columns: Columns, rows: int, of: Iterable[str] = ()) -> Column:
        """Return the sum of all terms, or `of` those that mention any of some options."""
        wanted = set(of)
        terms = [term for term in self.ordered_terms if not wanted or mentioned(term) & wanted]
        return Evaluator(columns, rows).total((term, self.terms[term]) for term in terms)

    def from_total(self, total: Column) -> Column:
        """Return the predictions for these sums of all terms; NaN where they have no value."""
        with np.errstate(all="ignore"):
            predicted = np.exp(total) if self.scale == "log" else total
        predicted = np.where(np.isfinite(predicted), predicted, np.nan)
        return predicted if self.floor is None else np.maximum(predicted, self.floor)

    def _column(self, name: str, rows: Sequence[Mapping[str, Any]]) -> Column:
        values = []
        for number, row in enumerate(rows, 1):
            try:
                values.append(self.setting(name, row.get(name)))
            except PerfkbError as error:
                raise error.at(place=f"configuration {number}" if len(rows) > 1 else "") from None
        return column_of(values, self.options.is_categorical(name))

    def setting(self, name: str, value: Any) -> float | str | None:
        """Check a value against its option's kind. None and NaN mean that the option is absent."""
        option = self.options.by_name[name]
        if value is None or value != value:
            if not option.may_be_absent:
                raise PerfkbError(f"the model needs a value for '{name}'")
            return None
        if option.kind == "categorical":
            text = value if isinstance(value, str) else spell_number(value)
            if option.values and text not in option.values:
                hint = suggestion(text, option.values)
                raise PerfkbError(f"the model knows no {name} '{text}'", hint=hint)
            return text
        is_number = not isinstance(value, str) and math.isfinite(value)
        if option.kind == "binary" and not (is_number and value in (0, 1)):
            raise PerfkbError(f"'{name}' must be 0 or 1, not {value!r}")
        if not is_number:
            raise PerfkbError(f"'{name}' must be a number, not {value!r}")
        return float(value)


def floor_under(lowest: float) -> float:
    """Return the floor of a sum whose measurements were all positive."""
    return significant(_FLOOR_SHARE * lowest, 1)


def combine(weighted: Iterable[tuple[float, Model]], constant: float = 0.0) -> Model:
    """Return a weighted sum of models. If it stays on the log scale, a difference is a ratio."""
    weights, models = zip(*weighted, strict=True)
    measures = sorted({model.measure for model in models if model.measure})
    if len(measures) > 1:
        raise PerfkbError(f"the models predict different measures: {some(measures)}")
    scale = "log" if _stays_product(weights, models, constant) else "linear"
    options = models[0].options
    for model in models[1:]:
        options = options.merged(model.options)
    summands = [
        (term, weight * coefficient)
        for weight, model in zip(weights, models, strict=True)
        for term, coefficient in _terms_on(scale, model).items()
    ]
    summands.append((ONE, constant))
    if not all(math.isfinite(coefficient) for _, coefficient in summands):
        raise PerfkbError("a coefficient of this formula is too large")
    method = "combination"
    if weights == (1, -1) and not constant:
        method = "ratio" if scale == "log" else "difference"
    return Model(
        canonical(summands, options),
        options,
        scale,
        measure=measures[0] if measures else None,
        origin=Origin(method=method, of=tuple(model.origin for model in models)),
        measured=_measured_by_all(models),
        avoided=tuple(dict.fromkeys(pair for model in models for pair in model.avoided)),
        spaces=tuple(dict.fromkeys(space for model in models for space in model.spaces)),
    )


def _stays_product(weights: Sequence[float], models: Sequence[Model], constant: float) -> bool:
    """Products that are only added, or only negated, stand for measurements, which add up."""
    if constant or set(weights) - {1, -1} or any(model.scale != "log" for model in models):
        return False
    are_measurements = all(model.measure and model.is_whole for model in models)
    return len(set(weights)) > 1 or not are_measurements


def _terms_on(scale: str, model: Model) -> Mapping[Term, float]:
    if model.scale == scale:
        return model.terms
    if not model.is_whole:
        raise PerfkbError(
            f"a {model.origin.method} on the log scale is a factor, "
            "and cannot be combined with a sum or a number",
            hint="Combine the models first, or learn them with the same `scale`.",
        )
    return as_sum(model.terms, model.options)


def _with_inherited(origin: Origin) -> Origin:
    """A derived model rests on whatever its parts agree on."""
    if not origin.of:
        return origin
    parts = [_with_inherited(part) for part in origin.of]
    common = agreed(*parts)
    scopes = [part.scope for part in parts if part.scope]
    scope = agreed(*scopes) if scopes else StatedScope()
    return replace(
        origin,
        dataset=common.dataset,
        criterion=common.criterion,
        cutoff=common.cutoff,
        instances=common.instances,
        algorithms=common.algorithms,
        space=common.space,
        attributes=tuple(dict.fromkeys(name for part in parts for name in part.attributes)),
        scope=scope if scope.dataset else None,
    )


def _measured_by_all(models: Sequence[Model]) -> dict[str, tuple[Any, ...]]:
    measured: dict[str, tuple[Any, ...]] = {}
    for model in models:
        for name, values in model.measured.items():
            theirs = set(values)
            measured[name] = tuple(value for value in measured.get(name, values) if value in theirs)
    return measured
