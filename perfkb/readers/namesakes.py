"""Rows with the same algorithm and instance that are no repetitions of one another."""

from perfkb.errors import PerfkbError
from perfkb.readers import vocabulary
from perfkb.readers.tables.table import Table

_ALGORITHM_PARTS = ("version", "solver version", "tool version", "configuration", "config", "variant", "preset")
_INSTANCE_PARTS = ("suite", "benchmark set", "set", "category", "family", "domain", "folder", "directory", "dir")
_CIRCUMSTANCES = ("date", "timestamp", "start time", "end time", "host", "hostname", "node", "pid", "job id")


def completed(table: Table, algorithms: list[int], instances: list[int]) -> tuple[list[int], list[int]]:
    """Adds the columns without which two versions of a solver, or two families' `p01`, would pass for repetitions."""
    for name in (*_INSTANCE_PARTS, *_ALGORITHM_PARTS):
        column, owner = table.find([name]), "instance" if name in _INSTANCE_PARTS else "algorithm"
        keys = [*algorithms, *instances]
        if column is None or column in (*keys, *table.roles) or not (instances if owner == "instance" else algorithms):
            continue
        pair = ", ".join(f"c{key}" for key in keys)
        varies = table.select(f"count(distinct hash({pair}, lower(c{column}))) > count(distinct hash({pair}))")[0][0]
        # BenchExec's `category`, with words such as `correct`, is a status.
        if varies and not all(map(table.outcome, table.counts(column))):
            table.note(f"the column '{table.header[column]}' tells {owner}s of one name apart, so it joins the name.")
            instances = [*instances[:-1], column, instances[-1]] if owner == "instance" else instances
            algorithms = [*algorithms, column] if owner == "algorithm" else algorithms
    return algorithms, instances


def refuse_hidden_settings(table: Table, names: tuple[str, str], columns: list[int], numbers: list[int]) -> None:
    """Runs that differ in a column such as `threads` must not pass for repetitions of one another."""
    pair = f"hash({names[0]}, {names[1]})"
    if not columns or not table.select(f"count(*) > count(distinct {pair})")[0][0]:
        return
    for column in columns:
        measured = column in numbers and table.survey.plain(column).decimal_point
        if measured or vocabulary.key(table.header[column]) in _CIRCUMSTANCES:
            continue
        within = f"select count(distinct c{column}) as n from {table.rows_for(f'{pair} c{column}')} group by {pair}"
        most = table.workspace.value(f"select max(n) from ({within})")
        if most > 1 and table.select(f"count(distinct c{column})")[0][0] <= 2 * most:
            name = table.header[column]
            raise PerfkbError(
                f"runs of one algorithm on one instance differ in the column '{name}', so they may not be repetitions",
                hint=f"If they are, say --column '{name}=repetition'. To make it part of a name, give it and the "
                "name's other columns the role algorithm or instance with --column. If it is an option, add --reader "
                "configurations.",
            )
