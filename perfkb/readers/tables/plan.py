"""How a table or logs are read: a value that can be shown, saved as TOML, and used again."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from perfkb.errors import PerfkbError, unknown
from perfkb.options import options_of
from perfkb.readers import vocabulary
from perfkb.readers.options import ImportOptions
from perfkb.readers.request import KEYS, MEASURES, Request, Role, checked
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells.units import split_unit

LAYOUTS = ("long", "wide", "configurations")
LOGS = "logs"
"""The layout of a plan for logs. Its columns are the names in the pattern, and the clocks."""
_SETTINGS = {
    name: option.kind for name, option in options_of(ImportOptions).items() if option.flag.in_plan
}
_OF_CELLS = ("header", "delimiter", "encoding", "ragged")
_TABLES = ("columns", "holds", "statuses", "metrics")
_KINDS = {str: "text", float: "a number", bool: "true or false", list: "a list", dict: "a table"}


@dataclass(frozen=True)
class Plan:
    """Each part is also a flag of `perfkb import`.

    `columns` has the role of each of the file's columns. `holds` has that of each thing that a wide
    table's columns hold, or that a column of metrics names. `measures` are those that come first.
    `grounds` say why the layout was chosen, and are not saved.
    """

    layout: str
    columns: Mapping[str, Role]
    holds: Mapping[str, Role] = field(default_factory=dict)
    statuses: Mapping[str, str] = field(default_factory=dict)
    measures: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, str] = field(default_factory=dict)
    grounds: Mapping[str, str] = field(default_factory=dict, compare=False)

    @classmethod
    def of(
        cls, layout: str, columns: Mapping[str, Role], holds: Mapping[str, Role], request: Request
    ) -> "Plan":
        settings = {name: value for name in _SETTINGS if (value := getattr(request, name))}
        if request.is_unlimited:
            settings["cutoff"] = "none"
        return cls(layout, columns, holds, request.statuses, request.measures, settings)

    @property
    def changes_cells(self) -> bool:
        return any(name in self.settings for name in _OF_CELLS)

    def fits(self, header: Sequence[str]) -> bool:
        return set(header) == self.columns.keys()

    def narrowed_to(self, header: Sequence[str]) -> "Plan | None":
        """Return the plan for a table with the same keys, whose results are found anew."""
        keys = [name for name, role in self.columns.items() if role.kind in KEYS]
        if not keys or not set(keys) <= set(header):
            return None
        shared = {name: role for name, role in self.columns.items() if name in header}
        measures = self.measures
        if self.layout != "wide":
            measures = [name for name in measures if vocabulary.position(name, header) is not None]
        columns = {name: role for name, role in shared.items() if not role.of}
        return replace(self, columns=columns, measures=measures)

    def resembles(self, header: Sequence[str]) -> bool:
        """Whether a table with the same keys seems to come from the same script.

        It shares a column of results, or its further headers can only be other algorithms.
        """
        shared = [role for name, role in self.columns.items() if name in header]
        further = [name for name in header if name not in self.columns]
        if self.layout == "configurations" and further:
            return False  # they may be options
        if any(map(hints.names_a_key, further)):
            return False
        if any(role.of or role.kind in MEASURES for role in shared):
            return True
        named = [name for name in further if hints.mentions(name, hints.QUANTITY, hints.STATUS)]
        return self.layout == "wide" and len(self.holds) == 1 and not named

    def is_overruled_by(self, request: Request) -> bool:
        """Whether the flags speak of other keys, or of another layout."""
        header = list(self.columns)
        stated = dict(request.for_header(header).columns)
        stated |= dict.fromkeys(request.instances, Role("instance"))
        for name, role in stated.items():
            at = vocabulary.position(name, header)
            planned = "keep" if at is None else self.columns[header[at]].kind
            if role.kind in KEYS and planned not in (role.kind, "keep"):
                return True
        if request.reader not in (None, self.layout):
            return True
        return request.across not in (None, self.settings.get("across"))

    def under(self, request: Request) -> Request:
        """The request with all that the plan says and it does not.

        A column that was only kept is looked at anew.
        """
        request = request.for_header(list(self.columns))
        names_the_time = any(role.kind == "time" for role in request.columns.values())
        roles = {}
        for name, role in {**self.holds, **self.columns}.items():
            is_overruled = names_the_time and role.kind == "time" and not role.of
            if role.kind != "keep" and not is_overruled and name not in request.columns:
                roles[name] = role
        settings = {name: getattr(request, name) or value for name, value in self.settings.items()}
        if request.is_unlimited or settings.get("cutoff") == "none":
            settings |= {"cutoff": None, "is_unlimited": True}
        given = {split_unit(label, bracketed=True)[0] for label in request.metrics}
        metrics = {
            label: expression
            for label, expression in self.metrics.items()
            if split_unit(label, bracketed=True)[0] not in given
        }
        return replace(
            request,
            metrics={**metrics, **request.metrics},
            reader=request.reader or self.layout,
            columns={**roles, **request.columns},
            statuses={**self.statuses, **request.statuses},
            measures=request.measures or tuple(self.measures),
            **settings,
        )

    def to_toml(self) -> str:
        lines = ["[[plan]]", f"layout = {_value(self.layout)}"]
        lines += [f"{name} = {_value(value)}" for name, value in self.settings.items()]
        if self.measures:
            lines.append(f"measures = {_value(list(self.measures))}")
        for table in _TABLES:
            if entries := getattr(self, table):
                lines += ["", f"[plan.{table}]"]
                lines += [f"{_value(name)} = {_value(entry)}" for name, entry in entries.items()]
        return "\n".join([*lines, ""])


def _value(value: Any) -> str:
    """JSON writes these as TOML does, but for one character. An expression stays as typed."""
    if isinstance(value, str) and "\\" in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    if isinstance(value, Role):
        if Role.parse(str(value)) == value:
            return _value(str(value))
        parts = [f"{key} = {_value(part)}" for key, part in value._asdict().items() if part]
        return "{ " + ", ".join(parts) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def plans_to_toml(plans: Sequence[Plan]) -> str:
    """Return the last plan for each header, and for logs."""
    latest = {LOGS if plan.layout == LOGS else frozenset(plan.columns): plan for plan in plans}
    return "\n".join(plan.to_toml() for plan in latest.values())


def parse_plans(text: str, name: str) -> list[Plan]:
    try:
        entries = tomllib.loads(text).get("plan")
        if not entries or not isinstance(entries, list):
            hint = "--save-plan writes one that you can edit."
            raise PerfkbError("a plan starts with the line [[plan]]", hint=hint)
        return [_plan(entry) for entry in entries]
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise PerfkbError(f"this is not a plan in TOML: {error}", place=name) from None
    except PerfkbError as error:
        raise error.at(place=name) from None


def _plan(entry: Any) -> Plan:
    known = ["layout", "measures", *_TABLES, *_SETTINGS]
    if strays := sorted(_typed(entry, dict, "[[plan]]").keys() - set(known)):
        raise unknown("key", strays[0], known)
    if entry.get("layout") not in (*LAYOUTS, LOGS):
        raise unknown("layout", str(entry.get("layout")), (*LAYOUTS, LOGS))
    unlimited = {"cutoff": entry.pop("cutoff")} if entry.get("cutoff") == "none" else {}
    if isinstance(entry.get("cutoff"), int):
        entry["cutoff"] = float(entry["cutoff"])
    tables = (_typed(entry.get(name, {}), dict, name) for name in _TABLES)
    columns, holds, statuses, metrics = tables
    measures = _typed(entry.get("measures", []), list, "measures")
    settings = [name for name in _SETTINGS if name in entry]
    plan = Plan(
        entry["layout"],
        {name: _role(role, name) for name, role in columns.items()},
        {name: _role(role, name) for name, role in holds.items()},
        {word: _typed(status, str, word) for word, status in statuses.items()},
        [_typed(name, str, "measures") for name in measures],
        {name: _typed(entry[name], _SETTINGS[name], name) for name in settings},
        {label: _typed(expression, str, label) for label, expression in metrics.items()},
    )
    resolved = checked(plan.under(Request()))
    return replace(plan, settings={name: getattr(resolved, name) for name in settings} | unlimited)


def _role(given: Any, name: str) -> Role:
    if isinstance(given, dict) and "kind" in given and given.keys() <= set(Role._fields):
        return Role(**{key: _typed(value, str, name) for key, value in given.items()})
    return Role.parse(_typed(given, str, name))


def _typed(value: Any, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        raise PerfkbError(f"'{name}' must be {_KINDS[kind]}")
    return value
