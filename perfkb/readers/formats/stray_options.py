"""Options that a table of configurations would lose, because of their place or their spelling.

Configurations that differ only in a lost option would pass for repetitions of one another.
"""

import difflib

from perfkb.errors import PerfkbError, suggestion
from perfkb.readers import vocabulary
from perfkb.readers.tables.table import Table


def refuse_stray_options(table: Table, keys: list[int], measures: list[int], others: list[int]) -> None:
    """`keys` tell runs apart, `measures` are those known by name, and `others` have no role so far."""
    _refuse_misspelled(table, others, min(measures, default=0))
    if not measures:
        return
    stated = {*map(table.named, table.request.measures), *table.roles}
    times = [n for n in measures if n < max(measures) and n not in stated and vocabulary.is_time(table.header[n])]
    suspects = [n for n in sorted([*times, *others]) if n < max(measures) or _is_switch(table, n)]
    if not suspects:
        return
    rows, distinct = table.select(f"count(*), count(distinct {_key(keys)})")[0]
    if rows == distinct:
        return
    for column in suspects:
        if _is_crossed(table, keys, column, distinct):
            name = table.header[column]
            raise PerfkbError(
                f"rows of one configuration differ in the column '{name}', which looks like an option",
                hint=_ways_on(table, name),
            )


def _refuse_misspelled(table: Table, others: list[int], first_measure: int) -> None:
    """An option of the space has no column, and a column that could be it is not in the space."""
    lacking = [name for name in table.request.options if name not in table.header and name != "root"]
    lowered = [name.lower() for name in lacking]
    for column in others if lacking else ():
        name = table.header[column]
        varies_among_options = column < first_measure and len(table.counts(column)) > 1
        if varies_among_options or difflib.get_close_matches(name.lower(), lowered, cutoff=0.8):
            hint = f"{suggestion(name, lacking)}\n{_ways_on(table, name)}"
            raise PerfkbError(f"the space has no option '{name}'", hint=hint)


def _ways_on(table: Table, name: str) -> str:
    if table.request.options:
        return f"If it is no option, say --column '{name}=number', '{name}=text' or '{name}=ignore'."
    return f"If it is one, say --column '{name}=option'. If not, say --column '{name}=number' or '{name}=text'."


def _key(columns: list[int]) -> str:
    return f"hash({', '.join(f'c{column}' for column in columns)})"


def _is_switch(table: Table, column: int) -> bool:
    return table.counts(column).keys() == {"0", "1"}


def _is_crossed(table: Table, keys: list[int], column: int, distinct: int) -> bool:
    """Whether most configurations come with most of the column's values, as they would not with a measure's."""
    pairs, values = table.select(f"count(distinct {_key([*keys, column])}), count(distinct c{column})")[0]
    return bool(distinct > 1 and values > 1 and pairs > 0.6 * values * distinct)
