"""How a table is read: a value that can be shown, saved as TOML, and used for other files."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from perfkb.errors import PerfkbError, unknown
from perfkb.readers import vocabulary
from perfkb.readers.request import KEYS, Request, Role, checked

LAYOUTS = ("long", "wide", "configurations")
_SETTINGS = {
    **dict.fromkeys(
        ("across", "header", "delimiter", "encoding", "decimal", "dates", "totals", "spellings"),
        str,
    ),
    "ragged": bool,
    "cutoff": float,
}
_OF_CELLS = ("header", "delimiter", "encoding", "ragged")


@dataclass(frozen=True)
class Plan:
    """Each part is also a flag of `perfkb import`.

    `columns` has the role of each of the file's columns. `holds` has that of each thing that a wide table's columns
    hold, or that a column of metrics names. `measures` are those that come first.
    """

    layout: str
    columns: Mapping[str, Role]
    holds: Mapping[str, Role] = field(default_factory=dict)
    statuses: Mapping[str, str] = field(default_factory=dict)
    measures: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, layout: str, columns: Mapping[str, Role], holds: Mapping[str, Role], request: Request
    ) -> "Plan":
        settings = {name: value for name in _SETTINGS if (value := getattr(request, name))}
        return cls(layout, columns, holds, request.statuses, request.measures, settings)

    @property
    def changes_cells(self) -> bool:
        return any(name in self.settings for name in _OF_CELLS)

    def fits(self, header: Sequence[str]) -> bool:
        return set(header) == self.columns.keys()

    def narrowed_to(self, header: Sequence[str]) -> "Plan | None":
        """What holds for a table with the same keys. Its columns of results are found anew."""
        keys = [name for name, role in self.columns.items() if role.kind in KEYS]
        columns = {
            name: role for name, role in self.columns.items() if name in header and not role.of
        }
        return replace(self, columns=columns) if keys and set(keys) <= columns.keys() else None

    def is_overruled_by(self, request: Request) -> bool:
        """Whether the flags speak of other keys, or of another layout."""
        stated = {**request.columns, **dict.fromkeys(request.instances, Role("instance"))}
        header = list(self.columns)
        for name, role in stated.items():
            at = vocabulary.position(name, header)
            if (
                at is not None
                and role.kind in KEYS
                and self.columns[header[at]].kind not in (role.kind, "keep")
            ):
                return True
        return request.reader not in (None, self.layout) or request.across not in (
            None,
            self.settings.get("across"),
        )

    def under(self, request: Request) -> Request:
        """The request with all that the plan says and it does not. A column that was only kept is looked at anew."""
        roles = {
            name: role
            for name, role in {**self.holds, **self.columns}.items()
            if role.kind != "keep"
        }
        if any(role.kind == "time" for role in request.columns.values()):
            roles = {name: role for name, role in roles.items() if role.kind != "time" or role.of}
        return replace(
            request,
            reader=request.reader or self.layout,
            columns={
                **{name: role for name, role in roles.items() if name not in request.columns},
                **request.columns,
            },
            statuses={**self.statuses, **request.statuses},
            measures=request.measures or tuple(self.measures),
            **{name: getattr(request, name) or value for name, value in self.settings.items()},
        )

    def to_toml(self) -> str:
        lines = ["[[plan]]", f"layout = {_value(self.layout)}"]
        lines += [f"{name} = {_value(value)}" for name, value in self.settings.items()]
        lines += [f"measures = {_value(list(self.measures))}"] if self.measures else []
        for part in ("columns", "holds", "statuses"):
            entries = [
                f"{_value(name)} = {_value(meaning)}"
                for name, meaning in getattr(self, part).items()
            ]
            lines += ["", f"[plan.{part}]", *entries] if entries else []
        return "\n".join([*lines, ""])


def _value(value: Any) -> str:
    """JSON writes these as TOML does, but for one character."""
    if isinstance(value, Role) and Role.parse(str(value)) != value:
        return (
            "{ "
            + ", ".join(f"{key} = {_value(each)}" for key, each in value._asdict().items() if each)
            + " }"
        )
    return json.dumps(str(value) if isinstance(value, Role) else value, ensure_ascii=False).replace(
        "\x7f", "\\u007f"
    )


def plans_to_toml(plans: Sequence[Plan]) -> str:
    """The last one for each header."""
    return "\n".join(
        plan.to_toml() for plan in {frozenset(each.columns): each for each in plans}.values()
    )


def parse_plans(text: str, name: str) -> list[Plan]:
    try:
        document = tomllib.loads(text)
        return [_plan(entry) for entry in _typed(document.get("plan"), list, "[[plan]]")]
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise PerfkbError(f"this is not a plan in TOML: {error}", place=name) from None
    except PerfkbError as error:
        raise error.at(place=name) from None


def _plan(entry: Any) -> Plan:
    parts = [each.name for each in fields(Plan) if each.name != "settings"]
    for key in _typed(entry, dict, "[[plan]]").keys() - {*parts, *_SETTINGS}:
        raise unknown("key", key, [*parts, *_SETTINGS])
    if entry.get("layout") not in LAYOUTS:
        raise unknown("layout", str(entry.get("layout")), LAYOUTS)
    columns, holds, statuses = (
        _typed(entry.get(part, {}), dict, part) for part in ("columns", "holds", "statuses")
    )
    if isinstance(entry.get("cutoff"), int):
        entry["cutoff"] = float(entry["cutoff"])
    plan = Plan(
        entry["layout"],
        {name: _role(role, name) for name, role in columns.items()},
        {name: _role(role, name) for name, role in holds.items()},
        {word: _typed(status, str, word) for word, status in statuses.items()},
        [
            _typed(each, str, "measures")
            for each in _typed(entry.get("measures", []), list, "measures")
        ],
        {
            name: _typed(entry[name], kind, name)
            for name, kind in _SETTINGS.items()
            if name in entry
        },
    )
    resolved = checked(plan.under(Request()))
    return replace(plan, settings={name: getattr(resolved, name) for name in plan.settings})


def _role(given: Any, name: str) -> Role:
    if isinstance(given, dict) and "kind" in given and given.keys() <= set(Role._fields):
        return Role(**{key: _typed(value, str, name) for key, value in given.items()})
    return Role.parse(_typed(given, str, name))


def _typed(value: Any, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        wanted = {
            str: "text",
            float: "a number",
            bool: "true or false",
            list: "a list",
            dict: "a table",
        }[kind]
        raise PerfkbError(f"'{name}' must be {wanted}")
    return value
