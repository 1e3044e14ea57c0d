"""Columns that describe instances or algorithms, in a result file or in a file of their own."""

from collections.abc import Iterable
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.names import spell_value
from perfkb.readers import vocabulary
from perfkb.readers.table import Table
from perfkb.store.records import Attribute, Field, Value

_TEXTS = (*vocabulary.WORKLOAD, *vocabulary.INSTANCE, "md5")
_SWITCHES = {"true": 1, "false": 0, "yes": 1, "no": 0, "on": 1, "off": 0}


class Descriptions(NamedTuple):
    """A file of attributes: of which `owner`, instance or algorithm, and of which of them."""

    owner: str
    names: list[str]
    attributes: list[Attribute]


def read_descriptions(table: Table) -> Descriptions:
    instance, algorithm = table.find(vocabulary.INSTANCE), table.find(vocabulary.ALGORITHM)
    owner, key = ("algorithm", algorithm) if instance is None and algorithm is not None else ("instance", instance or 0)
    table.require_filled(key)
    others = [column for column in range(len(table.header)) if column != key]
    if not others:
        raise PerfkbError("there is only one column, so there are no attributes", place=table.name)
    names = [name for (name,) in table.select(f"distinct c{key}", "order by 1")]
    return Descriptions(owner, names, attributes_of(table, f"c{key}", others))


def typed(table: Table, column: int, role: str) -> tuple[Field, str]:
    """The field that a column holds, and the SQL for its values."""
    name, cell = table.header[column], f"c{column}"
    if vocabulary.normal(name) in _TEXTS and role != "option":
        return Field(vocabulary.normal(name) if name.isalpha() else name, "text", role), cell
    if table.is_numeric(column):
        return Field(name, "number", role), table.number(column)
    if role == "option" and all(word.lower() in _SWITCHES for word in table.words(column)):
        cases = " ".join(f"when '{word}' then {value}" for word, value in _SWITCHES.items())
        return Field(name, "number", role), f"(case lower({cell}) {cases} else {table.number(column)} end)"
    return Field(name, "text", role), cell


def attributes_of(table: Table, key: str, columns: Iterable[int]) -> list[Attribute]:
    """The columns' values by the SQL expression `key`, which must determine them."""
    answer, attributes = table.find(vocabulary.KNOWN_ANSWER), []
    for column in columns:
        field, cell = typed(table, column, "attribute")
        if column == answer and field.type == "text":
            field = field._replace(name="answer")
        values: dict[str, Value] = {}
        for name, value, row in table.select(
            f"{key}, {cell} as v, min(row)", "where v is not null group by all order by 3"
        ):
            value = vocabulary.answer_of(value) if field.name == "answer" and field.type == "text" else value
            if values.setdefault(name, value) != value:
                message = f"'{name}' has {spell_value(value)} here, but {spell_value(values[name])} on an earlier line"
                raise PerfkbError(message, place=table.place(row, column))
        attributes.append(Attribute(field, values))
    return attributes
