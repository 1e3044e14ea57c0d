"""A dataset's algorithms as configurations: their options, and which of them ran or failed."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from perfkb.errors import PerfkbError
from perfkb.influence.arrays import Column, column_of, rows_of, take_rows
from perfkb.questions.facts import outcome_facts
from perfkb.questions.groups import Members
from perfkb.questions.selection import Selection


class Configurations(NamedTuple):
    """All of a dataset's algorithms, with a column for each option."""

    algorithms: list[str]
    columns: dict[str, Column]

    def of(self, algorithms: Iterable[str]) -> dict[str, Column]:
        row_of = {name: row for row, name in enumerate(self.algorithms)}
        return take_rows(self.columns, np.array([row_of[name] for name in algorithms], int))


def configurations_of(selection: Selection, may_lack_options: bool = False) -> Configurations:
    """Algorithms that `may_lack_options` have their name as the one option."""
    key = ("configurations", selection.dataset.name)
    found = selection.store.remembered(key, lambda: _fetch(selection))
    if found.columns:
        return found
    if may_lack_options:
        return found._replace(columns={"algorithm": column_of(found.algorithms, categorical=True)})
    hint = "Import a table of configurations, or give each algorithm its options with --attributes."
    if selection.dataset.fields_of("instance"):
        hint += " To learn from attributes of the instances, ask learn(attributes = [NAME])."
    message = f"the algorithms of '{selection.dataset.name}' have no options to learn from"
    raise PerfkbError(message, hint=hint)


def _fetch(selection: Selection) -> Configurations:
    """Where a dataset has no options, the attributes of its algorithms stand in for them."""
    for role in ("option", "attribute", "derived"):
        fields = selection.dataset.fields_of("algorithm", role)
        selected = ", ".join(["name", *(stored.column for stored in fields.values())])
        query = f"select {selected} from {selection.dataset.table('algorithm')} order by id"
        arrays = selection.workspace.arrays(query)
        columns = {}
        for name, stored in fields.items():
            values, is_text = arrays[stored.column].tolist(), stored.field.type == "text"
            # A text that no two algorithms share, such as a description, only renames them.
            if role == "option" or not is_text or len(set(values)) < len(values):
                columns[name] = column_of(values, is_text)
        if columns:
            break
    return Configurations(arrays["name"].tolist(), columns)


def ran_in(selection: Selection) -> list[str]:
    """Return the algorithms that have a run in scope."""
    query = f"""select name from {selection.dataset.table("algorithm")}
        where id in (select algorithm from {selection.runs()}) order by id"""
    if ran := selection.store.remembered(query, lambda: selection.workspace.column(query)):
        return ran
    raise PerfkbError("no configuration has a run in this scope")


def failed_in(selection: Selection) -> dict[str, Column]:
    """Return the configurations that are known to fail.

    They solve nothing, or they have an unsolved run that no score counts, as `among` left them out.
    """
    everyone = selection.groups.having("algorithm", Members())
    facts = outcome_facts(selection.judging, "algorithm", everyone)
    unsolved = f"from {everyone.tagged(selection.judging.runs)} where status != 'solved'"
    failed = selection.workspace.column(
        f"""select name from {everyone.rows("algorithm")}
        where {facts["entered"].text} and {facts["solved"].text} = 0
        or id not in (select id from {selection.groups.chosen("algorithm")})
        and id in (select algorithm {unsolved}) order by id"""
    )
    # An algorithm that was left out may have the same options as one that works.
    configurations = configurations_of(selection, may_lack_options=True)
    working = set(rows_of(configurations.of(set(ran_in(selection)).difference(failed))))
    settings = zip(failed, rows_of(configurations.of(failed)), strict=True)
    return configurations.of(name for name, values in settings if values not in working)
