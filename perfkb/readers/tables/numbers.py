"""How people write numbers: decimal commas, grouped digits, units and clock times. DuckDB does the converting."""

import re
from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

from perfkb.expressions.sql import literal
from perfkb.readers.tables.units import UNITS

OTHER_MARK = {".": ",", ",": "."}
MINUS = "\N{MINUS SIGN}"
_SPACES = " \xa0\u2009\u202f"
_GAPS = f"[{_SPACES}'\N{RIGHT SINGLE QUOTATION MARK}]"
# These patterns mean the same to Python and to DuckDB.
_BY_MARK = {
    mark: rf"[-+{MINUS}]?(?:(?:[1-9]\d{{0,2}}(?:(?:[{other}]\d{{3}})+|(?:{_GAPS}\d{{3}})+)|\d+)(?:[{mark}]\d+)?"
    rf"|[{mark}]\d+)(?:[eE][-+]?\d{{1,2}})?"
    for mark, other in OTHER_MARK.items()
}
_WITH_UNIT = rf"^(.*\d)[{_SPACES}]*(\D*)$"
_CLOCK = r"(?:(\d+) days? )?(?:(\d+)(?::|h ?))??(\d+)(?::|m ?)(\d+(?:[.,]\d+)?)s?"
CLOCK = "h:m:s"
AMBIGUOUS_POINT = r"[-+]?[1-9]\d{0,2}\.\d{3}"


class Spelling(NamedTuple):
    """A cell that is a number. `marks` are the decimal marks under which its `digits` make sense."""

    digits: str
    marks: str
    unit: str

    @property
    def foreign(self) -> bool:
        """Whether it has a unit that perfkb does not know."""
        return self.unit not in ("", CLOCK, *UNITS)

    @property
    def is_time(self) -> bool:
        return self.unit == CLOCK or (self.unit in UNITS and UNITS[self.unit].base == "s")

    @property
    def ambiguous(self) -> str | None:
        """The mark that may as well set off decimals as thousands, as in 1,234."""
        return next((mark for mark in self.marks if mark in self.digits), None) if len(self.marks) == 2 else None


def spelling_of(cell: str) -> Spelling | None:
    if re.fullmatch(_CLOCK, cell, re.ASCII) and not re.fullmatch(r"\d+:\d+", cell):  # 1:30 may be hours or minutes
        return Spelling("", ".,", CLOCK)
    parts = re.fullmatch(_WITH_UNIT, cell, re.ASCII)
    if not parts:
        return None
    digits, unit = parts[1], parts[2].lower()
    spaced = len(digits) + len(unit) < len(cell)
    # 3sat and 7b are names, but 3 ops is a number.
    if unit and not (unit in UNITS and unit != "b") and not (spaced and re.fullmatch(r"[^\W\d_][\w/]{0,11}", unit)):
        return None
    marks = "".join(mark for mark, pattern in _BY_MARK.items() if re.fullmatch(pattern, digits, re.ASCII))
    return Spelling(digits, marks, unit) if marks else None


class Evidence(NamedTuple):
    """The marks that some cells show to set off decimals, and those that they show to set off thousands."""

    decimal: frozenset[str]
    grouping: frozenset[str]

    @classmethod
    def of(cls, spellings: Iterable[Spelling]) -> "Evidence":
        telling = [(each.digits, each.marks) for each in spellings if len(each.marks) == 1]
        decimal = frozenset(mark for digits, mark in telling if mark in digits)
        return cls(decimal, frozenset(OTHER_MARK[mark] for digits, mark in telling if OTHER_MARK[mark] in digits))

    def decimal_mark(self, seen: str) -> str | None:
        """The decimal mark, given a cell such as 1,234. Only other cells with the same mark can settle that."""
        if (seen in self.decimal) == (seen in self.grouping):
            return None
        return seen if seen in self.decimal else OTHER_MARK[seen]


def is_plain(cell: str) -> str:
    """SQL that holds for a number as programs write it. A cast alone would take 1_2 and inf."""
    return f"(isfinite(try_cast({cell} as double)) and not contains({cell}, '_'))"


def plain_number(cell: str) -> str:
    """SQL for such a number; null for any other cell."""
    return f"if({is_plain(cell)}, try_cast({cell} as double), null)"


def written_number(cell: str, mark: str, spellings: Collection[Spelling], sizes: Mapping[str, Fraction]) -> str:
    """SQL for a cell in one of these spellings, times the size of its unit; null for any other cell."""
    units = {each.unit for each in spellings} - {"", CLOCK}
    digits = f"regexp_extract({cell}, {literal(_WITH_UNIT)}, 1)" if units else cell
    cases = []
    for decimal in (mark, OTHER_MARK[mark]):
        bare = f"regexp_replace({digits}, {literal(f'{_GAPS}|[{OTHER_MARK[decimal]}]')}, '', 'g')"
        cast = f"try_cast(replace(replace({bare}, ',', '.'), '{MINUS}', '-') as double)"
        cases.append(f"when regexp_full_match({digits}, {literal(_BY_MARK[decimal])}) then {cast}")
    number = f"(case {' '.join(cases)} else {plain_number(digits)} end)"
    if units:
        unit = f"lower(regexp_extract({cell}, {literal(_WITH_UNIT)}, 2))"
        above, below = (
            " ".join(f"when {literal(word)} then {size.as_integer_ratio()[part]}" for word, size in sizes.items())
            for part in (0, 1)
        )
        number = f"({number} * (case {unit} {above} end) / (case {unit} {below} end))"
    else:
        number = scaled(number, sizes.get("", Fraction(1)))
    if any(each.unit == CLOCK for each in spellings):
        parts = (f"regexp_extract({cell}, {literal(f'^{_CLOCK}$')}, {group})" for group in range(1, 5))
        days, hours, minutes, seconds = (f"coalesce(try_cast(replace({p}, ',', '.') as double), 0)" for p in parts)
        total = scaled(f"((({days} * 24 + {hours}) * 60 + {minutes}) * 60 + {seconds})", sizes[CLOCK])
        timed = rf"regexp_full_match({cell}, {literal(_CLOCK)}) and not regexp_full_match({cell}, '\d+:\d+')"
        number = f"if({timed}, {total}, {number})"
    return number


def scaled(number: str, size: Fraction) -> str:
    """Dividing by 1000 gives the double that the user would have typed; multiplying by 0.001 does not."""
    return number if size == 1 else f"({number} * {size.numerator} / {size.denominator})"
