"""A reader's `Results` as a batch: names for algorithms and instances, and their attributes.

Names are made once for each distinct algorithm and instance, however many runs there are.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.readers import cutoffs
from perfkb.readers.collected import (
    Runs,
    build_name,
    composed,
    repetitions,
    settings_of,
    typed_values,
)
from perfkb.readers.interface import Case, File, Results, Subject, Values
from perfkb.readers.parameters import Placed, meant_by, names_in, placed, roles_of, spelled
from perfkb.readers.tables.cells.table import is_code
from perfkb.readers.traces import default_criterion
from perfkb.readers.vocabulary import ONLY_INSTANCE
from perfkb.store.batch import Batch
from perfkb.store.matching import configuration_names
from perfkb.store.records import Attribute, Field, NameParts, Value

_Spell = Callable[[str, Mapping[str, str]], str]


class _Algorithm(NamedTuple):
    """A subject, with one of the cases that have its choices, options and settings."""

    subject: Subject
    placed: Placed


class _Cases:
    """A reader's cases under the roles that the user has given.

    Each is split into a variant, which helps to name the algorithm, and an instance. Both are kept
    once. `parts` has their places by the case's number, and the values that only tell repetitions
    apart. It lacks the cases that are `left_out`, for want of a parameter that names the algorithm.
    """

    def __init__(self, cases: Sequence[Case], roles: Mapping[str, str]) -> None:
        self.naming = [name for name, role in roles.items() if role == "algorithm"]
        self.variants: list[Placed] = []
        self.instances: list[Placed] = []
        self.parts: dict[int, tuple[int, int, Values]] = {}
        self.left_out: dict[str, None] = {}
        self._places: dict[Hashable, int] = {}
        for number, given in enumerate(cases):
            case = placed(given, roles)
            if any(case.choices.get(name) is None for name in self.naming):
                self.left_out[given.instance or ONLY_INSTANCE] = None
                continue
            variant = self._place(self.variants, case, case.choices, case.options, case.settings)
            named = {"benchmark": case.benchmark, "given": given.instance}
            parts = (named, case.parameters, case.qualifiers, given.attributes)
            self.parts[number] = variant, self._place(self.instances, case, *parts), case.repetition

    def _place(self, known: list[Placed], case: Placed, *parts: Values) -> int:
        key = tuple(tuple(part.items()) for part in parts)
        place = self._places.setdefault(key, len(known))
        if place == len(known):
            known.append(case)
        return place


def batch_of(results: Results, file: File) -> Batch:
    request, names = file.request, names_in(results.cases)
    batch, statuses = _named(results, roles_of(names, request), file)
    batch.parameters = [*names, *(name for name in request.columns if meant_by(name, names))]
    batch.origins = results.origins
    if trace := results.trace:
        traced = trace.field(results.measures[trace.measure])
        batch.fields = [traced if field.name == traced.name else field for field in batch.fields]
        batch.criterion = default_criterion(trace.measure, traced.better)
    if results.cutoff:
        return replace(batch, cutoff=float(results.cutoff))
    # Where runs are judged by their time, timeouts need a cutoff.
    if "timeout" in statuses and batch.fields and batch.fields[0].name == "time":
        return cutoffs.settle(file.source.workspace, batch, request)
    return batch


def _named(results: Results, roles: Mapping[str, str], file: File) -> tuple[Batch, set[str | None]]:
    """Return the runs with their algorithms and instances, and the statuses that occur."""
    cases = _Cases(results.cases, roles)
    pairs = dict.fromkeys(
        (subject, cases.parts[case][0]) for subject, case, *_ in results.runs if case in cases.parts
    )
    distinct = [_Algorithm(results.subjects[subject], cases.variants[at]) for subject, at in pairs]
    options = _options([algorithm.placed for algorithm in distinct])
    settings = [algorithm.placed.settings for algorithm in distinct]
    algorithms = _Names("algorithm", _algorithm_names(distinct, options, file), settings)
    qualifiers = [case.qualifiers for case in cases.instances]
    instances = _Names("instance", _bases(cases.instances, results.spell), qualifiers, roles)

    collected = Runs(file.source, results.tool, results.measures)
    collected.notes += results.notes
    algorithm_of = dict(zip(pairs, algorithms.names, strict=True))
    lost = 0
    for subject, case, status, answer, values in results.runs:
        if case not in cases.parts:
            lost += repetitions(values)
            continue
        variant, place, repetition = cases.parts[case]
        algorithm, instance = algorithm_of[subject, variant], instances.names[place]
        collected.add(algorithm, instance, status, {**repetition, **values}, answer)
    if lost:
        lacking = f"{counted(lost, 'run')} without {' or '.join(cases.naming)}"
        note = f"Left out {lacking}, which names the algorithm: {some(cases.left_out)}."
        collected.notes.append(note)

    facts = [{**subject.attributes, **case.settings} for subject, case in distinct]
    choices = [{} if options else case.choices for _, case in distinct]
    algorithms.describe(collected, facts, choices)
    # A benchmark's attributes describe the instances only while it names them.
    are_benchmarks = all(case.benchmark == case.given.instance for case in cases.instances)
    facts = [
        {**(case.given.attributes if are_benchmarks else {}), **case.qualifiers}
        for case in cases.instances
    ]
    instances.describe(collected, facts, [case.parameters for case in cases.instances])

    batch = collected.batch(repeats=True)
    for field, cells in options.items():
        by_name = dict(zip(algorithms.names, cells, strict=True))
        batch.algorithm_attributes.append(Attribute(field, by_name))
    batch.name_parts = instances.parts(batch.instance_attributes)
    batch.name_parts |= algorithms.parts(batch.algorithm_attributes)
    batch.configured = batch.conditional = bool(options) and not distinct[0].subject.algorithm
    return batch, collected.statuses


class _Names:
    """Joins qualifiers to base names where they tell two apart, or the user has `stated` them."""

    def __init__(
        self,
        owner: str,
        bases: Sequence[str],
        qualifiers: Sequence[Values],
        stated: Collection[str] = (),
    ) -> None:
        self._owner, self._bases = owner, bases
        self._known = list(dict.fromkeys(name for own in qualifiers for name in own))
        self._joining = []
        for name in self._known:
            variants = {(base, own.get(name)) for base, own in zip(bases, qualifiers, strict=True)}
            if name in stated or len(variants) > len(set(bases)):
                self._joining.append(name)
        self.names = []
        for base, own in zip(bases, qualifiers, strict=True):
            joined = spelled({name: own.get(name) for name in self._joining}).values()
            pieces = [*joined, base] if owner == "instance" else [base, *joined]
            self.names.append(composed("/".join(pieces)))

    def describe(self, runs: Runs, facts: Sequence[Values], settings: Sequence[Values]) -> None:
        """Give each its facts and settings as attributes. A setting hides a fact of its name."""
        hidden = {name for setting in settings for name in setting}
        typed = _numbers_where_lossless(settings)
        for name, own, given in zip(self.names, facts, typed, strict=True):
            visible = {key: value for key, value in own.items() if key not in hidden}
            runs.describe(self._owner, name, visible | given)

    def parts(self, attributes: Sequence[Attribute]) -> dict[str, NameParts]:
        """Return what the store needs to rename them when a later file brings other qualifiers."""
        by_name = {attribute.field.name: attribute for attribute in attributes}
        parts = [by_name[name] for name in self._known if name in by_name]
        bases = dict(zip(self.names, self._bases, strict=True))
        return (
            {self._owner: NameParts(bases, None, parts, self._joining, labels=())} if parts else {}
        )


def _options(cases: Sequence[Placed]) -> dict[Field, list[Value]]:
    """Return each option's value in each case. What names the algorithm is an option too."""
    if not any(case.options for case in cases):
        return {}
    settings = [case.choices | case.options for case in cases]
    columns = {}
    for name in dict.fromkeys(name for setting in settings for name in setting):
        values = [setting.get(name) for setting in settings]
        if not any(name in case.given.options for case in cases):
            values = [setting.get(name) for setting in _numbers_where_lossless(settings)]
        kind, values = typed_values(values)
        columns[Field(name, kind, "option")] = values
    return columns


def _algorithm_names(
    algorithms: Sequence[_Algorithm], options: Mapping[Field, list[Value]], file: File
) -> list[str]:
    """Name the algorithms. A configuration is named after the options that vary."""
    if options:
        if file.request.algorithm:
            message = "a configuration is named after its settings, so --algorithm cannot name it"
            raise PerfkbError(message)
        settings = {field.name: values for field, values in options.items()}
        varying = {name: values for name, values in settings.items() if len(set(values)) > 1}
        choices = [{"": name} for name in configuration_names(varying or settings)]
    else:
        choices = [spelled(algorithm.placed.choices) for algorithm in algorithms]
    stems = [algorithm.subject.algorithm or "" for algorithm in algorithms]
    names = _distinct_names(
        stems, choices, lambda stem, parts: "/".join(filter(None, [stem, *parts.values()]))
    )
    build = "" if all(names) else file.request.algorithm or build_name(file.source)
    return [composed(name or build) for name in names]


def _bases(cases: Sequence[Placed], spell: _Spell) -> list[str]:
    """Return the instances' names without their qualifiers."""
    benchmarks = [case.benchmark or "" for case in cases]
    names = _distinct_names(benchmarks, [spelled(case.parameters) for case in cases], spell)
    return [composed(name or ONLY_INSTANCE) for name in names]


def _distinct_names(
    stems: Sequence[str], parts: Sequence[Mapping[str, str]], spell: _Spell
) -> list[str]:
    """Spell the names, with quotes where different values would make the same one."""
    names = list(map(spell, stems, parts))
    meanings = defaultdict(set)
    for name, stem, own in zip(names, stems, parts, strict=True):
        meanings[name, stem].add(tuple(own.values()))
    return [
        name
        if len(meanings[name, stem]) == 1
        else spell(stem, {key: repr(own[key]) for key in own})
        for name, stem, own in zip(names, stems, parts, strict=True)
    ]


def _numbers_where_lossless(settings: Sequence[Values]) -> list[dict[str, Value]]:
    """Type the parameters, which harnesses write as text. One such as `007` stays so."""
    texts = [spelled(setting) for setting in settings]
    codes = {name for setting in texts for name, text in setting.items() if is_code(text)}
    return [
        numbers | {name: text for name, text in setting.items() if name in codes}
        for setting, numbers in zip(texts, settings_of(texts), strict=True)
    ]
