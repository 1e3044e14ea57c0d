"""From the values of a pattern's names to algorithms, instances, repetitions and attributes."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, some
from perfkb.names import natural
from perfkb.readers import vocabulary
from perfkb.readers.collected import settings_of
from perfkb.readers.doubts import Doubt, as_role
from perfkb.readers.request import KEPT, KEYS, Request
from perfkb.readers.tables import hints
from perfkb.store.matching import configuration_names
from perfkb.store.records import Attribute, Field, NameParts, Value

_SYNONYMS = {
    "algorithm": hints.ALGORITHM,
    "instance": hints.INSTANCE,
    "repetition": hints.REPETITION,
}
_PARTS = {"algorithm": hints.ALGORITHM_PART, "instance": hints.INSTANCE_PART}
"""These join a name only where they tell two apart, as in tables."""
_NUMBERED = re.compile(r"\D*(\d{1,15})\D*", re.ASCII)
_ROLES = (*KEYS, *KEPT)
Texts = Mapping[str, Sequence[str]]
"""For each name in braces, its value in each run."""


class _Owner(NamedTuple):
    """The name of each run's algorithm or instance, and what goes with these names."""

    names: list[str]
    parts: NameParts | None = None
    attributes: Sequence[Attribute] = ()


class RunNames(NamedTuple):
    """The `keys` have each run's algorithm, instance and repetition. `columns` stay with it."""

    algorithms: _Owner
    instances: _Owner
    keys: list[tuple[str, str, int]]
    is_numbered: bool
    columns: dict[str, list[Value]]


def names_of_runs(texts: Texts, paths: Sequence[str], request: Request) -> RunNames:
    roles = _roles(texts, request)
    having = {role: [name for name in texts if roles[name] == role] for role in (*KEYS, "keep")}
    if request.algorithm and (having["algorithm"] or having["option"]):
        raise PerfkbError("the pattern names the algorithms, so --algorithm cannot")
    if not (request.algorithm or having["algorithm"] or having["option"]):
        hint = "Put {algorithm} into it, or name the only one with --algorithm NAME."
        raise PerfkbError("nothing in the pattern names the algorithm", hint=hint)

    kept = having["keep"]
    if having["option"]:
        algorithms = _configurations(texts, [*having["algorithm"], *having["option"]], request)
    else:
        algorithms = _named("algorithm", texts, having["algorithm"], kept, request.algorithm)
    instances = _named("instance", texts, having["instance"], kept, vocabulary.ONLY_INSTANCE)
    repetitions, is_numbered = _repetitions(texts, having["repetition"])
    keys = list(zip(algorithms.names, instances.names, repetitions, strict=True))
    _refuse_twins(keys, texts, kept, paths)

    stored = [*kept, *(name for name in having["repetition"] if not is_numbered)]
    stored += [name for owner in _PARTS for name in having[owner][1:]]
    columns = {name: _typed(name, texts[name], request) for name in stored}
    return RunNames(algorithms, instances, keys, is_numbered, columns)


def _roles(texts: Texts, request: Request) -> dict[str, str]:
    """Return each name's role. One such as {seed} stands for its role, unless that is taken."""
    roles = {name: name for name in texts if name in _SYNONYMS}
    for name in texts.keys() & request.columns.keys():
        role = request.columns[name].kind
        if role not in _ROLES:
            hint = f"It can be: {some(_ROLES, len(KEYS) + 1)}. To leave it out, write *."
            raise PerfkbError(f"{{{name}}} cannot have the role '{role}'", hint=hint)
        roles[name] = role if role in KEYS else "keep"
    for role, words in _SYNONYMS.items():
        if role not in texts and not (role == "algorithm" and request.algorithm):
            free = (name for name in texts if name not in roles and hints.says(name, words))
            if found := next(free, None):
                roles[found] = role
    return {name: roles.get(name, "keep") for name in texts}


def _named(
    owner: str, texts: Texts, keys: Sequence[str], kept: Collection[str], only: str | None
) -> _Owner:
    size = len(next(iter(texts.values())))
    if not keys:
        return _Owner([only or ""] * size)
    base = next((name for name in keys if hints.says(name, _SYNONYMS[owner])), keys[0])
    parts = [
        name
        for name in texts
        if name != base and (name in keys or (name in kept and hints.says(name, _PARTS[owner])))
    ]
    bases = texts[base]
    joining = [part for part in parts if part in keys or _tells_apart(texts[part], bases)]
    pieces = [*joining, base] if owner == "instance" else [base, *joining]
    names = ["/".join(texts[piece][at] for piece in pieces) for at in range(size)]
    if not parts:
        return _Owner(names)
    described = [
        Attribute(Field(part, "text", "attribute"), dict(zip(names, texts[part], strict=True)))
        for part in parts
    ]
    header = None if base == owner else base
    bases_by_name = dict(zip(names, bases, strict=True))
    return _Owner(names, NameParts(bases_by_name, header, described, joining, labels=()))


def _tells_apart(values: Sequence[str], bases: Sequence[str]) -> bool:
    return len(set(zip(values, bases, strict=True))) > len(set(bases))


def _configurations(texts: Texts, options: Sequence[str], request: Request) -> _Owner:
    settings = {name: _typed(name, texts[name], request) for name in options}
    numeric = [name for name, kind in request.options.items() if kind != "binary"]
    names = configuration_names(settings, numeric)
    attributes = [
        Attribute(Field(name, type_of(values), "option"), dict(zip(names, values, strict=True)))
        for name, values in settings.items()
    ]
    return _Owner(names, attributes=attributes)


def _repetitions(texts: Texts, keys: Sequence[str]) -> tuple[list[int], bool]:
    """Return their own numbers, as in `3` or `run3`, or else their places in natural order."""
    if not keys:
        return [1] * len(next(iter(texts.values()))), True
    labels = ["/".join(values) for values in zip(*(texts[key] for key in keys), strict=True)]
    matches = {label: _NUMBERED.fullmatch(label) for label in set(labels)}
    numbers = {label: int(found[1]) for label, found in matches.items() if found}
    is_numbered = len(set(numbers.values())) == len(matches)
    if not is_numbered:
        numbers = {label: place for place, label in enumerate(sorted(matches, key=natural), 1)}
    return [numbers[label] for label in labels], is_numbered


def _refuse_twins(
    keys: Sequence[tuple[str, str, int]], texts: Texts, kept: Sequence[str], paths: Sequence[str]
) -> None:
    """Two runs of one pair are not taken for repetitions unless the pattern or the user says so."""
    first: dict[tuple[str, str, int], int] = {}
    for at, key in enumerate(keys):
        twin = first.setdefault(key, at)
        if twin == at:
            continue
        both = f"{paths[twin]} and {paths[at]} are both '{key[0]}' on '{key[1]}'"
        name = next((name for name in kept if texts[name][twin] != texts[name][at]), None)
        if name is None:
            raise PerfkbError(both, hint="Narrow the pattern.")
        meanings = {
            "algorithm": f"{name} tells algorithms apart",
            "instance": f"{name} tells instances apart",
            "repetition": f"{name} tells repetitions apart",
            "option": f"{name} is an option",
        }
        choices = [as_role([name], role, meaning) for role, meaning in meanings.items()]
        raise Doubt(f"{both}, and it is not clear what {{{name}}} says about them", choices)


def _typed(name: str, values: Sequence[str], request: Request) -> list[Value]:
    role = request.columns.get(name)
    is_text = name in request.texts or vocabulary.is_text(name) or (role and role.kind == "text")
    if is_text:
        return list(values)
    return [setting[name] for setting in settings_of([{name: value} for value in values])]


def type_of(values: Sequence[Value]) -> str:
    return "text" if any(isinstance(value, str) for value in values) else "number"
