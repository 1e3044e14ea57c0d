"""An answer: rows in typed columns, and what they rest on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self, overload

from perfkb.answers.captions import caption
from perfkb.answers.cells import printable
from perfkb.answers.column_types import UNTYPED, ColumnType, Head
from perfkb.answers.presentation import PLAIN, Presentation
from perfkb.answers.terminal import table_text, wrapped
from perfkb.basis import Basis, StatedScope, changed
from perfkb.errors import PerfkbError, unknown

if TYPE_CHECKING:
    import pandas

    from perfkb.influence.model.model import Model

Row = dict[str, Any]
_NOTEBOOK_ROWS = 100
_NOTEBOOK_WIDTH = 100


class NoModel(PerfkbError):
    """An answer was used as a model, and is none."""


class Asked(NamedTuple):
    """The question behind an answer, with resolved arguments: enough to read its runs again."""

    question: str
    arguments: Mapping[str, Any]
    scope: StatedScope


@dataclass(frozen=True, repr=False)
class Answer:
    """Rows, and the `basis` that they rest on."""

    columns: Sequence[str]
    rows: list[Row]
    basis: Basis = field(default_factory=Basis)
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    """The types of those columns that have one."""
    omitted: Mapping[str, Any] = field(default_factory=dict)
    """Columns left out for having nothing to tell, with the value that each row would have."""
    sorted_by: tuple[str, ...] = ()
    """Neighbouring rows that are equal in these columns tie."""
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The options of each algorithm that is a configuration."""
    groups: Mapping[tuple[Any, ...], "Answer"] = field(default_factory=dict)
    """The answer for each value of a `by` clause."""
    asked: Asked | None = None
    presentation: Presentation = PLAIN

    @classmethod
    def of(
        cls, columns: Sequence[str], rows: Iterable[Sequence[Any]], basis: Basis, **more: Any
    ) -> Self:
        records = [dict(zip(columns, row, strict=True)) for row in rows]
        return cls(list(columns), records, basis, **more)

    @classmethod
    def one(cls, row: Mapping[str, Any], basis: Basis) -> Self:
        return cls(list(row), [dict(row)], basis)

    def __len__(self) -> int:
        return len(self.rows)

    def __bool__(self) -> bool:
        """An answer of one truth value is that value. Any other is true if it has rows."""
        cells = list(self.rows[0].values()) if len(self.rows) == 1 else []
        if len(cells) == 1 and isinstance(cells[0], bool | None):
            return bool(cells[0])
        return bool(self.rows) and self.holds

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    @overload
    def __getitem__(self, key: str) -> list[Any]: ...
    @overload
    def __getitem__(self, key: int) -> Row: ...
    def __getitem__(self, key: str | int) -> list[Any] | Row:
        """Return a column by its name, or a row by its position."""
        if not isinstance(key, str):
            return self.rows[key]
        if key in self.columns:
            return [row[key] for row in self.rows]
        records = [{**self.omitted, **record} for record in self.records]
        known = dict.fromkeys([*self.columns, *self.omitted, *(records[0] if records else ())])
        if key not in known:
            raise unknown("column", key, known)
        return [record[key] for record in records]

    def type_of(self, column: str) -> ColumnType:
        return self.types.get(column, UNTYPED)

    @property
    def heads(self) -> dict[str, Head]:
        """The heads of the columns that each belong to one algorithm."""
        return {name: head for name in self.columns if (head := self.type_of(name).head)}

    @property
    def body(self) -> list[Row]:
        """The rows above any total."""
        return self.rows

    @property
    def algorithms(self) -> list[Any]:
        """What each row of the body is about, if a column names algorithms."""
        naming = [name for name in self.columns if self.type_of(name).names_algorithms]
        return [row[naming[0]] for row in self.body] if naming else []

    @property
    def holds(self) -> bool:
        """False only for a false `assert`."""
        return True

    @property
    def records(self) -> list[Row]:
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

    def picked(self, positions: Sequence[int]) -> Self:
        """Keep these rows of the body, and any total."""
        return changed(self, rows=[self.rows[at] for at in positions])

    def only(self, columns: Sequence[str]) -> Self:
        """Keep these columns, in this order."""
        cells = zip(*(self[name] for name in columns), strict=True)
        rows = [dict(zip(columns, row, strict=True)) for row in cells]
        return changed(self, columns=list(columns), rows=rows, groups={}, options={})

    def renamed(self, names: Mapping[str, str]) -> Self:
        def anew(cells: Mapping[str, Any]) -> Row:
            return {names.get(column, column): cell for column, cell in cells.items()}

        columns = [names.get(column, column) for column in self.columns]
        rows = list(map(anew, self.rows))
        return changed(self, columns=columns, rows=rows, types=anew(self.types))

    def sort_key(self, at: int) -> Sequence[Any]:
        """Return what that row was sorted by, or None if that is not known."""
        return [self.rows[at][column] for column in self.sorted_by] or [None]

    def sorted_anew(self, columns: Sequence[str]) -> Self:
        return changed(self, sorted_by=tuple(columns))

    def stacking(
        self,
        groups: Mapping[Any, "Answer"],
        labels: Sequence[str],
        columns: Sequence[str],
        rows: list[Row],
        basis: Basis,
    ) -> "Answer":
        """Stack the `groups`, of which this is the first. Their `labels` lead the columns."""
        asked = self.asked
        if asked:
            asked = asked._replace(scope=changed(asked.scope, by=asked.scope.by[: -len(labels)]))
        return self._of_groups(
            groups,
            columns=columns,
            rows=rows,
            basis=basis,
            types=self.types,
            omitted={name: usual for name, usual in self.omitted.items() if name not in columns},
            sorted_by=(*labels, *self.sorted_by) if self.sorted_by else (),
            options=self.options,
            asked=asked,
        )

    def _of_groups(self, groups: Mapping[Any, "Answer"], **parts: Any) -> "Answer":
        return Answer(groups=groups, **parts)

    @property
    def model(self) -> "Model | None":
        return None

    def as_model(self) -> "Model":
        if self.model is not None:
            return self.model
        if any(group.model for group in self.groups.values()):
            raise NoModel("this is one model per group, not one model")
        raise NoModel("this is not a model")

    def shown_cells(self) -> dict[str, list[Any]]:
        """Return the columns as people read them."""
        return {name: self[name] for name in self.columns}

    def best_in(self, column: str) -> frozenset[int]:
        """Return the rows whose cell stands in bold."""
        return frozenset()

    def __str__(self) -> str:
        return self._as_text(None)

    def __repr__(self) -> str:
        return self._shortened()._as_text(_NOTEBOOK_WIDTH)

    def _as_text(self, room: int | None) -> str:
        return "\n".join([table_text(self, room), *wrapped(printable(self.caption), room)]).rstrip()

    def _repr_html_(self) -> str | None:
        """Notebooks prefer HTML to all else, so what is typeset has none."""
        from perfkb.answers.formats import as_html

        return None if self._repr_latex_() else as_html(self._shortened())

    def _repr_latex_(self) -> str | None:
        from perfkb.answers.latex import notebook_formula

        return None if self.model is None else notebook_formula(self)

    def _shortened(self) -> "Answer":
        if len(self.body) <= _NOTEBOOK_ROWS:
            return self
        note = f"The first {_NOTEBOOK_ROWS} of {len(self.rows):,} rows; see .rows."
        return changed(self.picked(range(_NOTEBOOK_ROWS)), basis=self.basis.noting(note))

    def to_markdown(self) -> str:
        from perfkb.answers.formats import as_markdown

        return as_markdown(self)

    def to_latex(self) -> str:
        from perfkb.answers.latex import latex

        return latex(self)

    def to_pandas(self) -> "pandas.DataFrame":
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


@dataclass(frozen=True, repr=False)
class Assertion(Answer):
    """The answer of `assert`. Under `by`, it holds if it does for all groups, shown or not."""

    is_true: bool = True

    @property
    def holds(self) -> bool:
        return self.is_true

    def _of_groups(self, groups: Mapping[Any, Answer], **parts: Any) -> Answer:
        is_true = all(group.holds for group in groups.values())
        return Assertion(groups=groups, is_true=is_true, **parts)
