"""The features of instances that have no runs yet: a table, or an ARFF file as in ASlib."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, suggestion
from perfkb.readers import vocabulary
from perfkb.readers.formats.aslib_files import read_relation
from perfkb.readers.formats.aslib_instances import feature_attributes
from perfkb.readers.source import Source
from perfkb.readers.tables.cells.notation import number_sql, require_numbers
from perfkb.readers.tables.checks import check_whole_rows
from perfkb.store.records import Value


class NewInstances(NamedTuple):
    """Instances by their `keys`: their names, or their numbers if `key` is `row`.

    `column` reads a feature, given its name and whether it is a text.
    """

    key: str
    keys: Sequence[Value]
    column: Callable[[str, bool], Sequence[Value]]


def read_new_instances(source: Source) -> NewInstances:
    found = _from_arff(source) if ".arff" in source.path.suffixes else _from_table(source)
    if not found.keys:
        raise PerfkbError("there are no instances", place=source.name)
    return found


def _from_table(source: Source) -> NewInstances:
    table = source.table
    check_whole_rows(table)

    def cells(sql: str) -> list[Value]:
        return [cell for (cell,) in table.select(sql, "order by row")]

    def column(name: str, is_text: bool) -> list[Value]:
        at = vocabulary.position(name, table.header)
        if at is None:
            raise _lacking(source, name, table.header)
        if not is_text:
            require_numbers(table, at)
        return cells(f"c{at}" if is_text else number_sql(table, at))

    key = table.find(vocabulary.INSTANCE)
    if key is None:
        return NewInstances("row", range(1, len(cells("row")) + 1), column)
    return NewInstances("instance", cells(f"c{key}"), column)


def _from_arff(source: Source) -> NewInstances:
    relation = read_relation(source)
    keys = list(dict.fromkeys(relation.names("instance_id")))
    features = {feature.field.name: feature for feature in feature_attributes(relation)}

    def column(name: str, is_text: bool) -> list[Value]:
        if name not in features:
            raise _lacking(source, name, list(features))
        if (features[name].field.type == "text") != is_text:
            must = "must not" if is_text else "must"
            raise PerfkbError(f"the attribute '{name}' {must} be NUMERIC", place=source.name)
        return [features[name].values.get(key) for key in keys]

    return NewInstances("instance", keys, column)


def _lacking(source: Source, name: str, known: Sequence[str]) -> PerfkbError:
    hint = f"{suggestion(name, known)} To select by fewer features, name each with --feature."
    message = f"the selector needs the feature '{name}'"
    return PerfkbError(message, place=source.name, hint=hint.strip())
