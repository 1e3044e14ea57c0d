"""Which of a run's parameters name its algorithm, and which its instance."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from perfkb.errors import PerfkbError, some, unknown
from perfkb.names import SETTINGS, spell_number
from perfkb.readers.entries import PARAMETER
from perfkb.readers.interface import Case, File, Values
from perfkb.readers.request import Request
from perfkb.readers.vocabulary import position
from perfkb.store.records import Value
from perfkb.words import normal

BENCHMARK = "benchmark"
"""Under this name, the benchmark itself can be given a role."""
ROLES = ("algorithm", "instance", "option", "repetition", "ignore")


class Placed(NamedTuple):
    """A case with each parameter where its role puts it.

    `choices` name the algorithm, `settings` say where it ran, and `repetition` is only kept.
    """

    given: Case
    benchmark: str | None
    choices: dict[str, Value]
    options: dict[str, Value]
    parameters: dict[str, Value]
    qualifiers: dict[str, Value]
    repetition: dict[str, Value]
    settings: dict[str, Value]


def names_in(cases: Iterable[Case]) -> list[str]:
    """Return all the names that can be given a role."""
    names: dict[str, object] = {}
    for case in cases:
        names.update(case.options)
        names.update(case.parameters)
        names.update(_qualifiers(case))
        if case.instance:
            names[BENCHMARK] = None
    return list(names)


def meant_by(stated: str, names: Collection[str]) -> str | None:
    """Return the parameter that the user calls so, with or without its column's prefix."""
    prefixed = PARAMETER.fullmatch(stated)
    listed = list(names)
    at = position(stated, listed)
    if at is None and prefixed:
        at = position(prefixed[1], listed)
    return None if at is None else listed[at]


def stated_names(
    request: Request, names: Collection[str], unless: Collection[str] = ()
) -> list[str]:
    """Return the names that `--column` or `--instance` gives a role, `unless` it means these."""
    stated = [word for word in (*request.columns, *request.instances) if not meant_by(word, unless)]
    return [name for word in stated if (name := meant_by(word, names))]


def roles_of(names: Collection[str], request: Request) -> dict[str, str]:
    """Return what `--column` and `--instance` say. The first may be meant for another file."""
    roles = {}
    for stated, role in request.columns.items():
        name = meant_by(stated, names)
        if name is None:
            continue
        if str(role) not in ROLES or (name, role.kind) == (BENCHMARK, "repetition"):
            raise PerfkbError(
                f"the parameter '{name}' cannot have the role '{role}'",
                hint=f"Known: {some(ROLES, len(ROLES))}.",
            )
        roles[name] = role.kind
    for stated in request.instances:
        name = meant_by(stated, names)
        if name is None:
            raise unknown("parameter", stated, names)
        roles[name] = "instance"
    return roles


def placed(case: Case, roles: Mapping[str, str]) -> Placed:
    found = Placed(case, case.instance, {}, {}, {}, {}, {}, {})
    places = {
        "algorithm": found.choices,
        "instance": found.parameters,
        "option": found.options,
        "repetition": found.repetition,
        "ignore": {},
    }
    is_own_name = BENCHMARK not in case.parameters and BENCHMARK not in case.options
    if case.instance and is_own_name and roles.get(BENCHMARK, "instance") != "instance":
        places[roles[BENCHMARK]][BENCHMARK] = case.instance
        found = found._replace(benchmark=None)
    for name, value in case.options.items():
        places[roles.get(name, "option")][name] = value
    for name, value in case.parameters.items():
        places[roles.get(name, "instance")][name] = value
    for name, value in _qualifiers(case).items():
        if name in SETTINGS and name not in roles:
            found.settings[name] = value
        else:
            role = roles.get(name, "instance")
            (found.qualifiers if role == "instance" else places[role])[name] = value
    return found


def _qualifiers(case: Case) -> Values:
    """Rename a qualifier such as `mode` if the user has a parameter of that name."""
    return {
        f"source {name}" if name in case.parameters or name in case.options else name: value
        for name, value in case.qualifiers.items()
    }


def spelled(values: Values) -> dict[str, str]:
    """Return the values that are not None, as text."""
    return {
        name: value if isinstance(value, str) else spell_number(value)
        for name, value in values.items()
        if value is not None
    }


def describes_other_columns(file: File, own: Collection[str]) -> bool:
    """Tell whether the user gives roles to a format's `own` columns, as to any table's."""
    stated = {normal(name) for name in file.request.columns}
    return not stated.isdisjoint(map(normal, own))
