"""What kinds of cells each column of a table holds. A few queries find out, however many columns there are."""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from perfkb.expressions.sql import literal, one_of
from perfkb.readers import vocabulary
from perfkb.readers.tables.numbers import (
    AMBIGUOUS_POINT,
    MINUS,
    Evidence,
    Spelling,
    is_plain,
    plain_number,
    spelling_of,
)

if TYPE_CHECKING:
    from perfkb.readers.tables.table import Table

_SAMPLED_CELLS = 20_000
_KINDS = rf"""
    select col, arg_min(odd, first), min(first), sum(n)::bigint, odd is null, bool_and(switch), bool_or(blank),
        bool_or(signed)
    from (
        select *, {one_of("lower(odd)", vocabulary.SWITCHES)} as switch,
            {one_of("lower(odd)", vocabulary.BLANKS)} as blank, regexp_matches(odd, '^[-+{MINUS}]?0') as zero,
            if(regexp_matches(odd, '^[-+{MINUS}]?[.,]?\d') and strlen(odd) < 31,
                regexp_replace(odd, '\d', '9', 'g'), '') as shape
        from (
            select col, if({is_plain("cell")}, null, cell) as odd, count(*) as n, min(row) as first,
                bool_or(prefix(cell, '-')) as signed
            from CELLS where cell is not null group by all))
    group by col, odd is null, blank, zero, shape order by 3"""
_PLAIN = rf"""
    select col,
        arg_min(cell, first) filter (ambiguous), bool_or(contains(cell, '.') and not ambiguous),
        max(abs(value)) filter (not contains(cell, '.')),
        arg_min(cell, first) filter (regexp_matches(cell, '^0\d') or (
            regexp_full_match(cell, '\d{{16,}}') and try_cast(cell as bignum) != try_cast(value as bignum))),
        if(bool_and(regexp_full_match(cell, '\d{{1,4}}(\.\d{{1,3}})?')) and (
                count(*) filter (fraction) > count(distinct value) filter (fraction)
                or (max(strlen(split_part(cell, '.', 2))) = 2 and bool_or(regexp_matches(cell, '\.[1-9]$'))
                    and count(distinct floor(value)) <= 2 and min(value) >= 1)),
            arg_min(cell, first) filter (regexp_matches(cell, '\.\d*[1-9]0+$')), null)
    from (
        select *, {plain_number("cell")} as value, value % 1 != 0 as fraction,
            regexp_full_match(cell, {literal(AMBIGUOUS_POINT)}) as ambiguous
        from (select col, cell, min(row) as first from CELLS group by all)
        where if(first >= 0, value, null) is not null)  -- `first` makes DuckDB group the cells before it casts them
    group by col"""


class Kind(NamedTuple):
    """Cells that differ only in their digits, or else all of a column's words, with the first of them."""

    example: str
    row: int
    cells: int
    spelling: Spelling | None
    switches: bool


class Contents(NamedTuple):
    """`plain` counts the numbers as programs write them, and `blanks` the cells such as n/a.

    `signed` says whether a plain number starts with a minus.
    """

    plain: int
    blanks: int
    written: list[Kind]
    words: list[Kind]
    signed: bool

    @property
    def numbers(self) -> int:
        return self.plain + sum(kind.cells for kind in self.written)

    @property
    def mostly_numbers(self) -> bool:
        return self.numbers >= sum(kind.cells for kind in self.words)


class Plain(NamedTuple):
    """About a column's plain numbers: one like 1.234, whether a point is decimal, and the largest without a point.

    A `code` such as 007 and a `version` such as 3.10 beside 3.9 would lose something as a number.
    """

    ambiguous: str | None = None
    decimal_point: bool = False
    largest_whole: float | None = None
    code: str | None = None
    version: str | None = None


class Survey:
    def __init__(self, table: "Table") -> None:
        self._table = table
        self._found: dict[str, dict[int, list[tuple[Any, ...]]]] = defaultdict(dict)
        self._contents: dict[int, Contents] = {}

    def contents(self, column: int) -> Contents:
        if column not in self._contents:
            plain, blanks, kinds, signed = 0, 0, [], False
            for example, row, count, ordinary, switches, blank, minus in self._ask(_KINDS, column):
                if ordinary:
                    plain, signed = count, minus
                elif blank:
                    blanks += count
                else:
                    kinds.append(Kind(example, row, count, spelling_of(example), switches))
            units = {kind.spelling.unit for kind in kinds if kind.spelling}
            if plain or len(units) > 1:  # an unknown unit counts only if every number has it
                kinds = [k._replace(spelling=None) if k.spelling and k.spelling.foreign else k for k in kinds]
            written, words = [k for k in kinds if k.spelling], [k for k in kinds if not k.spelling]
            self._contents[column] = Contents(plain, blanks, written, words, signed)
        return self._contents[column]

    def plain(self, column: int) -> Plain:
        return Plain(*next(iter(self._ask(_PLAIN, column)), ()))

    @cached_property
    def evidence(self) -> Evidence:
        """What the first rows show about the whole table's marks."""
        table = self._table
        columns = [n for n in table.columns if not vocabulary.is_text(table.header[n])]
        first = f"row < {max(20, _SAMPLED_CELLS // len(table.header))} and regexp_matches(cell, '^-?\\d.*[.,]')"
        shape = r"regexp_replace(cell, '[1-9]|\B0', '9', 'g')"
        cells = table.workspace.column(f"select min(cell) from {table.cells(columns)} where {first} group by {shape}")
        return Evidence.of(filter(None, map(spelling_of, cells)))

    def _ask(self, query: str, column: int) -> list[tuple[Any, ...]]:
        """The query's rows about one column. A packed table answers for all of them at once."""
        found, table = self._found[query], self._table
        if column not in found:
            columns = range(len(table.header)) if table.packed else [column]
            found.update({each: [] for each in columns})
            for each, *row in table.workspace.rows(query.replace("CELLS", table.cells(columns))):
                found[each].append(tuple(row))
        return found[column]
