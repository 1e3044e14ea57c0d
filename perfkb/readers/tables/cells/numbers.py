"""How people write numbers: decimal commas, groups, units, clock times, deviations, footnotes."""

import math
import re
from collections.abc import Collection, Iterable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from perfkb.readers.tables.cells.units import unit_of
from perfkb.readers.vocabulary import outcome_of

OTHER_MARK = {".": ",", ",": "."}
AMBIGUOUS_POINT = r"[-+]?[1-9]\d{0,2}\.\d{3}"
SIXTIETHS = "a:b"
"""The unit of a cell such as 1:30, which may be hours or minutes."""
_HUGE = 1e15
_SMALL_INFINITIES = (2**31 - 1, 2**31, 2**32 - 1, 2**32, *(10**n - 1 for n in range(6, 16)))
"""The numbers below `_HUGE` that scripts write for infinity."""
_LONGEST = 400
_GAPS = "[ \xa0\u2009\u202f'\u2019]"
_BY_MARK = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:(?:[{other}]\d{{3}})+|(?:{_GAPS}\d{{3}})+)|\d+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][-+]?\d{{1,3}})?",
        re.ASCII,
    )
    for mark, other in OTHER_MARK.items()
}
_EMPHASIS = re.compile(r"\*\*|__|`|\$|\\(?:textbf|mathbf|underline|emph|bf)\b|[{}]|^[~\u2248]")
_DEVIATION = re.compile(
    r" ?(?:(?:\xb1|\+/?-|\\pm) ?[\d.,]+(?:e-?\d+)?%?|[(\[] ?[-+\xb1]? ?\d[^()\[\]]*[)\]])"
)
_WITH_TIMED_DEVIATION = re.compile(r"([\d.,]+ ?\w?s ?\xb1 ?[\d.,]+) ?\w?s")
"""As in `341 ms ± 20.9 µs`, whose second unit is that of the deviation."""
_FOOTNOTE = re.compile(r"(.*?) ?(?:([*\u2020\u2021!]+)|\(([^\W\d][\w ./]*)\))")
_WITH_UNIT = re.compile(r"(.*[0-9]\.?)(\s*)([^0-9]*)")
_CLOCK = re.compile(
    r"(?:(\d+) days?,? )?(?:(\d+)(?::|h ?))??(\d+)(?::|m[: ]?|min ?)(\d+(?:[.,]\d+)?)s?", re.ASCII
)


class Spelling(NamedTuple):
    """A cell that is a number. `marks` are the decimal marks under which its `digits` make sense.

    A `footnote` is a star, or a word beside it as in `SAT 1.5`. `deviation` says that one followed,
    as in 93.3(0.5).
    """

    digits: str
    marks: str
    unit: str = ""
    footnote: str = ""
    deviation: bool = False

    @property
    def foreign(self) -> bool:
        """Whether it has a unit that perfkb does not know."""
        return self.unit not in ("", SIXTIETHS) and unit_of(self.unit) is None

    @property
    def ambiguous(self) -> str | None:
        """The mark that may as well set off decimals as thousands, as in 1,234."""
        present = (mark for mark in self.marks if mark in self.digits)
        return next(present, None) if len(self.marks) == 2 else None

    def value(self, grouping: Collection[str] = ",", size: Fraction = Fraction(1)) -> float:
        """`grouping` are the marks that set off thousands where that is ambiguous."""
        thousands = OTHER_MARK[self.marks[0]]
        if self.ambiguous:
            thousands = self.ambiguous if self.ambiguous in grouping else OTHER_MARK[self.ambiguous]
        number = float(re.sub(f"{_GAPS}|[{thousands}]", "", self.digits).replace(",", "."))
        return number * size.numerator / size.denominator


@lru_cache(2**16)
def spelling_of(cell: str) -> Spelling | None:
    if len(cell) > _LONGEST:
        return None
    text, footnote = _EMPHASIS.sub("", cell).replace("\N{MINUS SIGN}", "-").strip(), ""
    if noted := _FOOTNOTE.fullmatch(text):
        text, footnote = noted[1], noted[2] or noted[3]
    elif (led := re.fullmatch(r"([A-Za-z/]+):? +(\d.*)", text)) and outcome_of(led[1]):
        footnote, text = led.groups()
    if unit_of(footnote):
        text, footnote = f"{text} {footnote}", ""
    if timed := _WITH_TIMED_DEVIATION.fullmatch(text):
        text = timed[1]
    text, deviations = _DEVIATION.subn("", text, count=1)
    spelling = _clock_time(text) or _with_unit(text)
    if spelling is None or not math.isfinite(spelling.value()):
        return None
    return spelling._replace(footnote=footnote, deviation=bool(deviations))


def _clock_time(text: str) -> Spelling | None:
    if not (found := _CLOCK.fullmatch(text)):
        return None
    days, hours, minutes, seconds = (
        float((part or "0").replace(",", ".")) for part in found.groups()
    )
    total = ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    return Spelling(f"{total:.17e}", ".", SIXTIETHS if re.fullmatch(r"\d+:\d+", text) else "s")


def _with_unit(text: str) -> Spelling | None:
    if not (parts := _WITH_UNIT.fullmatch(text)):
        return None
    digits, space, unit = parts[1], parts[2], parts[3].lower()
    # 3sat and 7b are names, but 3 ops and 1.5x are numbers.
    known = unit_of(unit) and unit != "b"
    word = (space or "." in digits[:-1]) and re.fullmatch(r"[^\W\d_][\w/]{0,11}", unit)
    if unit and not known and not word:
        return None
    marks = "".join(mark for mark, pattern in _BY_MARK.items() if pattern.fullmatch(digits))
    return Spelling(digits, marks, unit) if marks else None


def plain_value(cell: str) -> float | None:
    """A number as programs write it. `plain_sql` is the same for the database."""
    try:
        number = float(cell)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in cell and cell.isascii() else None


def plain_sql(cell: str) -> str:
    """SQL that holds for such a number. A cast alone would take 1_2 and inf."""
    return f"coalesce(isfinite(try_cast({cell} as double)) and not contains({cell}, '_'), false)"


def may_be_infinity_sql(number: str) -> str:
    """Return SQL that holds for each number that may stand for infinity."""
    is_listed = f"{number} >= {_HUGE} or {number} in {_SMALL_INFINITIES}"
    return f"if({number} >= {min(_SMALL_INFINITIES)}, {is_listed}, false)"


class Evidence(NamedTuple):
    """The marks that some cells show to set off decimals, and those for thousands."""

    decimal: frozenset[str]
    grouping: frozenset[str]

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Evidence":
        shapes = {re.sub(r"[1-9]|\B0", "9", cell) for cell in cells if "." in cell or "," in cell}
        telling = [
            spelling
            for spelling in map(spelling_of, shapes)
            if spelling and len(spelling.marks) == 1
        ]
        return cls(
            frozenset(spelling.marks for spelling in telling if spelling.marks in spelling.digits),
            frozenset(
                OTHER_MARK[spelling.marks]
                for spelling in telling
                if OTHER_MARK[spelling.marks] in spelling.digits
            ),
        )

    def groups(self, mark: str) -> bool | None:
        """Whether the mark sets off thousands, if other cells with the same mark settle that."""
        return None if (mark in self.decimal) == (mark in self.grouping) else mark in self.grouping

    @property
    def decimal_commas(self) -> bool:
        return "," in self.decimal or "." in self.grouping
