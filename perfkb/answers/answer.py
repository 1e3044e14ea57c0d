"""An answer: rows, and what they rest on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from perfkb.answers import display
from perfkb.answers.captions import caption
from perfkb.answers.grid import Grid
from perfkb.answers.presentation import PLAIN, Presentation
from perfkb.answers.sentences import Sentences
from perfkb.basis import Basis, StatedScope, changed
from perfkb.errors import PerfkbError, unknown

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model


_NOTEBOOK_ROWS = 100
_NOTEBOOK_WIDTH = 100


class NoModel(PerfkbError):
    """An answer was used as a model, and is none."""


class Asked(NamedTuple):
    """The question behind an answer, with resolved arguments: enough to read its runs again."""

    question: str
    arguments: Mapping[str, Any]
    scope: StatedScope


@dataclass(frozen=True)
class Answer:
    """Rows, and the `basis` that they rest on."""

    columns: Sequence[str]
    rows: list[dict[str, Any]]
    basis: Basis = field(default_factory=Basis)
    model: "Model | None" = None
    groups: Mapping[tuple[Any, ...], "Answer"] = field(default_factory=dict)
    """The answer for each value of a `by` clause."""
    asked: Asked | None = None
    holds: bool = True
    """False only for a false `assert`."""
    exact: bool = False
    """Whether the numbers are settings, which no table may round."""
    omitted: Mapping[str, Any] = field(default_factory=dict)
    """Columns left out for having nothing to tell, with the value that each row would have."""
    sorted_by: tuple[str, ...] = ()
    """Neighbouring rows that are equal in these columns tie."""
    seconds: frozenset[str] = frozenset()
    """The columns whose unit is the second."""
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Those of each algorithm that is a configuration."""
    grid: Grid | None = None
    presentation: Presentation = PLAIN
    sentences: Sentences | None = None
    models: "Mapping[str, Model]" = field(default_factory=dict)
    """Where each row is a model, those of the algorithms."""
    cut_model: "Model | None" = None
    """The model of which the rows are some of the terms."""

    @classmethod
    def of(cls, columns: Sequence[str], rows: Iterable[Sequence[Any]], basis: Basis) -> "Answer":
        return cls(list(columns), [dict(zip(columns, row, strict=True)) for row in rows], basis)

    @classmethod
    def one(cls, row: Mapping[str, Any], basis: Basis) -> "Answer":
        return cls(list(row), [dict(row)], basis)

    @property
    def body(self) -> list[dict[str, Any]]:
        """The rows above any total."""
        return self.rows[: -self.grid.footer] if self.grid and self.grid.footer else self.rows

    def picked(self, positions: Sequence[int]) -> "Answer":
        """These rows of the body, and any total. A model that lost terms is only a table."""
        kept = [*positions, *range(len(self.body), len(self.rows))]
        grid = self.grid and self.grid._replace(lines=[self.grid.lines[at] for at in kept])
        model = self.model if len(kept) == len(self.rows) else None
        rows = [self.rows[at] for at in kept]
        whole = self.model or self.cut_model
        return changed(self, rows=rows, grid=grid, model=model, cut_model=whole)

    def only(self, columns: Sequence[str]) -> "Answer":
        """These columns, in this order."""
        records = [{**self.omitted, **each} for each in self.records]
        known = list(
            dict.fromkeys([*self.columns, *self.omitted, *(records[0] if records else ())])
        )
        for name in columns:
            if name not in known:
                raise unknown("column", name, known)
        rows = [{name: each[name] for name in columns} for each in records]
        places = {
            at: columns.index(name) for at, name in enumerate(self.columns) if name in columns
        }
        grid = self.grid and self.grid.with_columns_at(places)
        return changed(
            self, columns=list(columns), rows=rows, grid=grid, model=None, groups={}, options={}
        )

    @property
    def records(self) -> list[dict[str, Any]]:
        """The rows, each followed by its configuration's options. A taken name gets a `_`."""
        if not (self.options and "algorithm" in self.columns):
            return self.rows
        labels: dict[str, str] = {}
        for option in next(iter(self.options.values())):
            label = option
            while label in self.columns or label in labels:
                label += "_"
            if option not in self.basis.by:
                labels[label] = option
        records = []
        for row in self.rows:
            options = self.options.get(row["algorithm"], {})
            records.append(row | {label: options.get(option) for label, option in labels.items()})
        return records

    @property
    def context(self) -> dict[str, Any]:
        """What it rests on, as plain data."""
        return self.basis.as_dict()

    @property
    def caption(self) -> str:
        return caption(self.basis)

    def __str__(self) -> str:
        return display.as_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(display.as_text(self._shortened(), _NOTEBOOK_WIDTH))

    def _repr_html_(self) -> str | None:
        """Notebooks prefer HTML to all else, so what is typeset has none."""
        return None if self._repr_latex_() else display.as_html(self._shortened())

    def _repr_latex_(self) -> str | None:
        return None if self.model is None else display.as_mathematics(self.model, self.caption)

    def _shortened(self) -> "Answer":
        if len(self.body) <= _NOTEBOOK_ROWS:
            return self
        note = f"The first {_NOTEBOOK_ROWS} of {len(self.rows):,} rows; see .rows."
        return changed(self.picked(range(_NOTEBOOK_ROWS)), basis=self.basis.noting(note))

    @property
    def expression(self) -> Any:
        """The SymPy expression of the model that this answer is."""
        return self.as_model().expression

    def predict(self, configurations: Any) -> Any:
        return self.as_model().predict(configurations)

    @property
    def row_models(self) -> "dict[str, Model]":
        """The `models` of the rows that it still has."""
        names = (row.get("algorithm", "") for row in self.rows) if self.models else ()
        return {name: self.models[name] for name in names if name in self.models}

    def as_model(self) -> "Model":
        if self.model is not None:
            return self.model
        if len(self.row_models) == 1:
            return next(iter(self.row_models.values()))
        if self.row_models:
            raise NoModel("this is one model per algorithm", hint="Choose one with `among`.")
        if any(group.model for group in self.groups.values()):
            raise NoModel("this is one model per group, not one model")
        raise NoModel("this is not a model")

    def to_pandas(self) -> Any:
        try:
            import pandas
        except ImportError:
            hint = "Install it with: pip install pandas"
            raise PerfkbError("to_pandas needs pandas", hint=hint) from None
        records = self.records
        columns = dict.fromkeys([*self.columns, *(records[0] if records else ())])
        frame = pandas.DataFrame(records, columns=list(columns))
        frame.attrs.update(self.context)
        return frame
