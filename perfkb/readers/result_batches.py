"""A reader's `Results` as a batch: names for algorithms and instances, and their attributes.

Names are made once for each distinct algorithm and instance, however many runs there are.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.readers import cutoffs
from perfkb.readers.collected import Runs, build_name, composed, settings_of, typed_values
from perfkb.readers.interface import File, Results, Subject, Values
from perfkb.readers.parameters import Placed, meant_by, names_in, placed, roles_of, spelled
from perfkb.readers.tables.cells.table import is_code
from perfkb.readers.traces import default_criterion
from perfkb.readers.vocabulary import ONLY_INSTANCE
from perfkb.store.matching import configuration_names
from perfkb.store.records import Attribute, Batch, Field, NameParts, Value

_Spell = Callable[[str, Mapping[str, str]], str]


class _Algorithm(NamedTuple):
    """A subject, with one of the cases that have its choices, options and settings."""

    subject: Subject
    placed: Placed


def batch_of(results: Results, file: File) -> Batch:
    request = file.request
    names = names_in(results.cases)
    roles = roles_of(names, request)
    collected = Runs(file.source, results.tool, results.measures)
    collected.notes += results.notes
    cases = _chosen(results, roles, collected.notes)
    variants = _variants(cases)
    pairs = dict.fromkeys((run[0], variants[run[1]]) for run in results.runs if run[1] in cases)
    distinct = [_Algorithm(results.subjects[subject], cases[case]) for subject, case in pairs]
    options = _options([algorithm.placed for algorithm in distinct])
    builds = _algorithm_names(distinct, options, file)
    settings = [algorithm.placed.settings for algorithm in distinct]
    differing = _varying(settings, builds)
    algorithms = [
        "/".join([build, *_joined(own, differing)])
        for own, build in zip(settings, builds, strict=True)
    ]
    kept = list(cases.values())
    bases = _bases(kept, results.spell)
    joining = _varying([case.qualifiers for case in kept], bases, roles)
    instances = [
        composed("/".join([*_joined(case.qualifiers, joining), base]))
        for case, base in zip(kept, bases, strict=True)
    ]

    algorithm_of = dict(zip(pairs, algorithms, strict=True))
    instance_of = dict(zip(cases, instances, strict=True))
    for subject, case, status, answer, values in results.runs:
        if case in cases:
            algorithm = algorithm_of[subject, variants[case]]
            values = {**cases[case].repetition, **values}
            collected.add(algorithm, instance_of[case], status, values, answer)
    _describe_algorithms(collected, dict(zip(algorithms, distinct, strict=True)), bool(options))
    _describe_instances(collected, dict(zip(instances, kept, strict=True)))

    batch = collected.batch(request, repeats=True)
    batch.algorithm_attributes += [
        Attribute(field, dict(zip(algorithms, values, strict=True)))
        for field, values in options.items()
    ]
    qualifiers = list(dict.fromkeys(name for case in kept for name in case.qualifiers))
    parts = [part for part in batch.instance_attributes if part.field.name in qualifiers]
    if parts:
        by_name = dict(zip(instances, bases, strict=True))
        parts.sort(key=lambda part: qualifiers.index(part.field.name))
        batch.name_parts["instance"] = NameParts(by_name, None, parts, joining, labels=())
    if parts := [part for part in batch.algorithm_attributes if part.field.name in settings[0]]:
        by_name = dict(zip(algorithms, builds, strict=True))
        batch.name_parts["algorithm"] = NameParts(by_name, None, parts, differing, labels=())
    batch.configured = batch.conditional = bool(options) and not distinct[0].subject.algorithm
    batch.parameters = [*names, *(name for name in request.columns if meant_by(name, names))]
    batch.origins = results.origins
    if trace := results.trace:
        traced = trace.field(results.measures[trace.measure])
        batch.fields = [traced if field.name == traced.name else field for field in batch.fields]
        batch.criterion = default_criterion(trace.measure, traced.better)
    if results.cutoff:
        return replace(batch, cutoff=float(results.cutoff))
    # Where runs are judged by their time, timeouts need a cutoff.
    if "timeout" in collected.statuses and batch.fields and batch.fields[0].name == "time":
        return cutoffs.settle(file.source.workspace, batch, request, baked=False)
    return batch


def _chosen(results: Results, roles: Mapping[str, str], notes: list[str]) -> dict[int, Placed]:
    """Return the cases by number, without those that lack a parameter which names the algorithm."""
    naming = [name for name, role in roles.items() if role == "algorithm"]
    kept = {}
    left_out: dict[str, None] = {}
    for number, given in enumerate(results.cases):
        case = placed(given, roles)
        if all(case.choices.get(name) is not None for name in naming):
            kept[number] = case
        else:
            left_out[given.instance or ONLY_INSTANCE] = None
    if left_out:
        count = sum(run[1] not in kept for run in results.runs)
        lacking = f"{counted(count, 'run')} without {' or '.join(naming)}"
        notes.append(f"Left out {lacking}, which names the algorithm: {some(left_out)}.")
    return kept


def _variants(cases: Mapping[int, Placed]) -> dict[int, int]:
    """Return for each case the first one with the same choices, options and settings."""
    first: dict[object, int] = {}
    variants = {}
    for number, case in cases.items():
        key = tuple(tuple(part.items()) for part in (case.choices, case.options, case.settings))
        variants[number] = first.setdefault(key, number)
    return variants


def _options(cases: Sequence[Placed]) -> dict[Field, list[Value]]:
    """Each option's value in each case. Beside options, what names the algorithm is one too."""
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
    """A configuration is named after the options that vary."""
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
    build = "" if all(names) else build_name(file.source, file.request)
    return [composed(name or build) for name in names]


def _bases(cases: Sequence[Placed], spell: _Spell) -> list[str]:
    """Return the instances' names without their qualifiers."""
    benchmarks = [case.benchmark or "" for case in cases]
    names = _distinct_names(benchmarks, [spelled(case.parameters) for case in cases], spell)
    return [composed(name or ONLY_INSTANCE) for name in names]


def _distinct_names(
    stems: Sequence[str], parts: Sequence[Mapping[str, str]], spell: _Spell
) -> list[str]:
    """Values get quotes where different ones would make one name, as those with commas can."""
    names = list(map(spell, stems, parts))
    meanings = Counter(
        (name, stem) for name, stem, *_ in set(zip(names, stems, map(_values, parts), strict=True))
    )
    return [
        name
        if meanings[name, stem] == 1
        else spell(stem, {key: repr(value) for key, value in own.items()})
        for name, stem, own in zip(names, stems, parts, strict=True)
    ]


def _values(parts: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(parts.values())


def _varying(
    parts: Sequence[Values], bases: Sequence[str], stated: Collection[str] = ()
) -> list[str]:
    """Return the parts that tell runs of one base name apart, or that the user has `stated`."""
    joining = []
    for name in dict.fromkeys(name for own in parts for name in own):
        values = defaultdict(set)
        for own, base in zip(parts, bases, strict=True):
            values[base].add(own.get(name))
        if name in stated or any(len(seen) > 1 for seen in values.values()):
            joining.append(name)
    return joining


def _joined(parts: Values, joining: Sequence[str]) -> list[str]:
    return list(spelled({name: parts.get(name) for name in joining}).values())


def _describe_algorithms(
    collected: Runs, algorithms: Mapping[str, _Algorithm], configured: bool
) -> None:
    settings = [{} if configured else case.choices for _, case in algorithms.values()]
    facts = {
        name: {**subject.attributes, **case.settings}
        for name, (subject, case) in algorithms.items()
    }
    _describe(collected, "algorithm", facts, settings)


def _describe_instances(collected: Runs, instances: Mapping[str, Placed]) -> None:
    """A benchmark's attributes describe the instances only while it names them."""
    are_benchmarks = all(case.benchmark == case.given.instance for case in instances.values())
    facts = {
        name: {**(case.given.attributes if are_benchmarks else {}), **case.qualifiers}
        for name, case in instances.items()
    }
    _describe(collected, "instance", facts, [case.parameters for case in instances.values()])


def _describe(
    collected: Runs, owner: str, facts: Mapping[str, Values], settings: Sequence[Values]
) -> None:
    """A parameter hides an attribute of its name."""
    hidden = {name for setting in settings for name in setting}
    for (name, own), given in zip(facts.items(), _numbers_where_lossless(settings), strict=True):
        visible = {key: value for key, value in own.items() if key not in hidden}
        collected.describe(owner, name, visible | given)


def _numbers_where_lossless(settings: Sequence[Values]) -> list[dict[str, Value]]:
    """Harnesses write all parameters as text. One with a value such as `007` stays so."""
    texts = [spelled(setting) for setting in settings]
    codes = {name for setting in texts for name, text in setting.items() if is_code(text)}
    return [
        numbers | {name: text for name, text in setting.items() if name in codes}
        for setting, numbers in zip(texts, settings_of(texts), strict=True)
    ]
