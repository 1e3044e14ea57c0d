"""Columns that describe instances or algorithms, in a result file or in a file of their own."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from perfkb.errors import PerfkbError, some
from perfkb.expressions.sql import literal, one_of
from perfkb.names import folded, spell_value
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Choice, Doubt, as_role
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells import notation
from perfkb.readers.tables.cells.dates import date_sql
from perfkb.readers.tables.cells.numbers import plain_value
from perfkb.readers.tables.cells.table import Table, is_code
from perfkb.store.records import Attribute, Field, Value
from perfkb.words import SWITCHES

_MAX_LABELS = 1000
_TWINS_TRIED = 9


def typed(table: Table, column: int, role: str, verbatim: bool = False) -> tuple[Field, str]:
    """The field that a column holds, and the SQL for its values.

    The parts of a name keep their spelling `verbatim`.
    """
    name = table.header[column]
    cell = f"c{column}"
    stated = _stated_type(table, name, role)
    if role != "option" and (vocabulary.is_text(name) or name.lower() == "family"):
        stated = stated or ("text" if vocabulary.is_text(name) else None)
        name = name.lower() if name.isalpha() else name
    if stated == "text":
        return Field(name, "text", role), cell
    words = notation.words(table, column)
    is_result = role != "option" and not verbatim and hints.mentions(name, hints.QUANTITY)
    if is_result and words and all(map(vocabulary.is_infinite, words)):
        table.note(f"'{words[0]}' under '{name}' is no value.")
        words = []
    is_stored_as_text = name in table.request.texts
    are_switches = bool(words) and all(word.lower() in SWITCHES for word in words)
    if role == "option" and are_switches and not is_stored_as_text:
        return Field(name, "number", role), _switch_sql(cell)
    if stated:
        notation.require_numbers(table, column)
    elif is_stored_as_text or not _holds_numbers(table, column, role, words):
        if date := date_sql(table, column):
            cell = date
        elif len(table.first_cells(column)) <= _MAX_LABELS and role != "source" and not verbatim:
            cell = spelled_alike(table, column)
        return Field(name, "text", role), cell
    return Field(name, "number", role), notation.number_sql(table, column)


def _stated_type(table: Table, name: str, role: str) -> str | None:
    """`text` or `number`, if the dataset's space or the user says which a column is."""
    request = table.request
    if role == "option" and name in request.options:
        return "text" if request.options[name] == "categorical" else "number"
    for header, given in request.columns.items():
        if given.kind in ("text", "number") and vocabulary.position(header, [name]) is not None:
            return given.kind
    return None


def _switch_sql(cell: str) -> str:
    cases = " ".join(f"when '{word}' then {value}.0" for word, value in SWITCHES.items())
    return f"(case lower({cell}) {cases} else try_cast({cell} as double) end)"


def _holds_numbers(table: Table, column: int, role: str, words: list[str]) -> bool:
    """Whether the cells lose nothing as numbers."""
    name = table.header[column]
    first = table.first_cells(column)
    written = notation.spellings(table, column)
    numbers = [
        cell for cell in first if cell in written or plain_value(cell.replace(",", ".")) is not None
    ]
    if not numbers:
        return not words and not (first and role == "option")
    if words:
        if 2 * sum(first[cell] for cell in numbers) >= first.total():
            if role != "source":
                _refuse_slips(table, column, words)
            table.note(
                f"the column '{name}' is text, since it holds '{words[0]}' among its numbers."
            )
        return False
    if any(spelling.foreign or spelling.footnote for spelling in written.values()):
        return False
    odd = next(filter(is_code, written), None) or _version_among(numbers)
    if odd:
        table.note(
            f"the column '{name}' is text, to keep '{odd}' as it is. "
            f"--column '{name}=number' changes that."
        )
    return not odd


def _refuse_slips(table: Table, column: int, words: list[str]) -> None:
    """A mistyped number or a formula's error must not turn a column of numbers into text."""
    name = table.header[column]
    if slip := next((word for word in words if re.search(r"\d|^#", word)), None):
        raise Doubt(
            f"'{slip}' is not a number, but most of the column is",
            [as_role([name], "text", f"'{name}' is text")],
            table.place_of(column, slip),
        )


def _version_among(cells: list[str]) -> str | None:
    """One such as 3.10, beside 3.1 or 3.9."""
    padded = [cell for cell in cells if re.search(r"\.\d*[1-9]0+$", cell)]
    if not padded or not all(re.fullmatch(r"\d{1,4}(\.\d{1,3})?", cell) for cell in cells):
        return None
    majors, minors = zip(*(cell.partition(".")[::2] for cell in cells), strict=True)
    successive = {*map(len, minors)} - {0} == {1, 2} and len(set(majors)) <= 2 and "0" not in majors
    return padded[0] if successive or any(cell.rstrip("0") in cells for cell in padded) else None


def spelled_alike(table: Table, column: int, partner: str | None = None) -> str:
    """SQL for a column of names.

    Those that differ only in case or spacing, as `miter` and `Miter`, are asked about.

    Two that both ran with some `partner` are two names, and so are short ones such as -O and -o.
    """
    cell = f"c{column}"
    counts = table.counts(column)
    if table.request.spellings == "keep":
        return cell
    groups = defaultdict(list)
    for name in counts:
        if partner or (len(name) > 2 and name[0].isalpha()):
            groups[folded(name)].append(name)
    twins = [
        sorted(names, key=lambda name: (-counts[name], name.swapcase()))
        for names in groups.values()
        if len(names) > 1
    ]

    def share_a_partner(names: list[str]) -> bool:
        if len({name.replace("\N{NO-BREAK SPACE}", " ") for name in names}) == 1:
            return False  # nobody can see that they differ
        met = f"group by hash({partner}) having count(distinct {cell}) > 1 limit 1"
        return bool(table.select("1", f"where {one_of(cell, names)} {met}"))

    if len(twins) > _MAX_LABELS or (partner and any(map(share_a_partner, twins[:_TWINS_TRIED]))):
        return cell
    if twins and table.request.spellings is None:
        choices = [
            Choice("they are the same", {"spellings": "merge"}, 0),
            Choice("they differ", {"spellings": "keep"}),
        ]
        listed = some(" and ".join(f"'{name}'" for name in names) for names in twins)
        raise Doubt(
            f"these differ only in their spelling: {listed}",
            choices,
            table.place_of(column, twins[0][1]),
        )
    cases = " ".join(
        f"when {one_of(cell, others)} then {literal(usual)}" for usual, *others in twins
    )
    return f"(case {cases} else {cell} end)" if twins else cell


def attributes_of(
    table: Table,
    key: str,
    columns: Iterable[int],
    renamed: Mapping[str, str] | None = None,
    verbatim: bool = False,
) -> list[Attribute]:
    """The columns' values by the SQL `key`, which must determine them, and may be `renamed`."""
    fields = {column: typed(table, column, "attribute", verbatim) for column in columns}
    if not fields:
        return []
    named = {
        vocabulary.key(table.header[column]): column
        for column in fields
        if fields[column][0].type == "text"
    }
    answer = next((named[name] for name in vocabulary.KNOWN_ANSWER if name in named), None)
    listed = ", ".join(f"{cell} as v{column}" for column, (_, cell) in fields.items())
    inner = f"select row, {key} as name, {listed} from {table.rows_for(f'{key} {listed}')}"
    found = table.workspace.rows(
        f"select min(row), * exclude (row) from ({inner}) group by all order by 1"
    )
    rows, names, *cells = zip(*found, strict=True)
    names = tuple(renamed.get(name, name) for name in names) if renamed else names
    attributes = []
    for (column, (field, _)), column_cells in zip(fields.items(), cells, strict=True):
        if column == answer:
            field = field._replace(name="answer")
            column_cells = tuple(cell and vocabulary.answer_of(cell) for cell in column_cells)
        values: dict[str, Value] = {}
        for name, row, value in zip(names, rows, column_cells, strict=True):
            if value is not None and values.setdefault(name, value) != value:
                raise PerfkbError(
                    f"'{name}' has {spell_value(value)} here, "
                    f"but {spell_value(values[name])} on an earlier line",
                    place=table.place(row, column),
                )
        attributes.append(Attribute(field, values))
    return attributes
