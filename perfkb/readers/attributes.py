"""Columns that describe instances or algorithms, in a result file or in a file of their own."""

import re
from collections.abc import Iterable, Mapping

from perfkb.errors import PerfkbError
from perfkb.names import spell_value
from perfkb.readers import vocabulary
from perfkb.readers.tables.spellings import unified_labels
from perfkb.readers.tables.table import Table
from perfkb.store.records import Attribute, Field, Value


def typed(table: Table, column: int, role: str, in_name: bool = False) -> tuple[Field, str]:
    """The field that a column holds, and the SQL for its values. One that is `in_name` keeps its spellings."""
    name, cell = table.header[column], f"c{column}"
    stated = table.roles.get(column) if table.roles.get(column) in ("text", "number") else None
    if role == "option" and name in table.request.options:
        stated = "text" if table.request.options[name] == "categorical" else "number"
    if role != "option" and (vocabulary.is_text(name) or name.lower() == "family"):
        name, stated = (
            name.lower() if name.isalpha() else name,
            stated or ("text" if vocabulary.is_text(name) else None),
        )
    if stated == "text":
        return Field(name, "text", role), cell
    words = table.survey.contents(column).words
    if role == "option" and name not in table.request.texts and words and all(kind.switches for kind in words):
        cases = " ".join(f"when '{word}' then {value}.0" for word, value in vocabulary.SWITCHES.items())
        return Field(name, "number", role), f"(case lower({cell}) {cases} else {table.number(column, False)} end)"
    if stated:
        table.require_numbers(column)
    elif name in table.request.texts or not _holds_numbers(table, column, role):
        return Field(name, "text", role), cell if in_name else unified_labels(table, column)
    return Field(name, "number", role), table.number(column, convert=False)


def _holds_numbers(table: Table, column: int, role: str) -> bool:
    """Whether the cells lose nothing as numbers. A slip among numbers must not turn the column into text."""
    contents, name = table.survey.contents(column), table.header[column]
    if not contents.numbers:
        return not contents.words and not (contents.blanks and role == "option")
    if contents.words:
        if contents.mostly_numbers:
            words = table.words(column)
            for word in (word for word in words if role != "source" and re.search(r"\d|^#", word)):
                hint = f"If the column holds text, say --column '{name}=text'."
                raise table.error_at(column, word, f"'{word}' is not a number, but most of the column is", hint)
            table.note(f"the column '{name}' is text, since it holds '{words[0]}' among its numbers.")
        return False
    if any(kind.spelling and kind.spelling.foreign for kind in contents.written):
        return False
    plain = table.survey.plain(column)
    if odd := (plain.code or plain.version) if contents.plain else None:
        table.note(f"the column '{name}' is text, to keep '{odd}' as it is. --column '{name}=number' changes that.")
    return not odd


def attributes_of(
    table: Table, key: str, columns: Iterable[int], renamed: Mapping[str, str] | None = None
) -> list[Attribute]:
    """The columns' values by the SQL expression `key`, which must determine them, or by what that is `renamed` to."""
    answer, attributes = table.find(vocabulary.KNOWN_ANSWER), []
    fields = {column: typed(table, column, "attribute", f"c{column}" in re.findall(r"\w+", key)) for column in columns}
    if not fields:
        return []
    listed = ", ".join(f"{cell} as v{column}" for column, (_, cell) in fields.items())
    names, rows, *cells = zip(*table.select(f"{key}, min(row), {listed}", "group by all order by 2"), strict=True)
    names = tuple(renamed.get(name, name) for name in names) if renamed else names
    for (column, (field, _)), column_cells in zip(fields.items(), cells, strict=True):
        if column == answer and field.type == "text":
            field = field._replace(name="answer")
            column_cells = tuple(cell and vocabulary.answer_of(cell) for cell in column_cells)
        values: dict[str, Value] = {}
        for name, row, value in zip(names, rows, column_cells, strict=True):
            if value is not None and values.setdefault(name, value) != value:
                message = f"'{name}' has {spell_value(value)} here, but {spell_value(values[name])} on an earlier line"
                raise PerfkbError(message, place=table.place(row, column))
        attributes.append(Attribute(field, values))
    return attributes
