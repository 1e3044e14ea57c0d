"""A reader's `Results` as a batch: names for algorithms and instances, and their attributes."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from perfkb.errors import PerfkbError, counted, some
from perfkb.readers import cutoffs
from perfkb.readers.collected import Runs, build_name, composed, settings_of, typed_values
from perfkb.readers.interface import File, Results, Values
from perfkb.readers.parameters import Placed, meant_by, names_in, placed, roles_of, spelled
from perfkb.readers.tables.cells.table import is_code
from perfkb.readers.vocabulary import ONLY_INSTANCE
from perfkb.store.matching import configuration_names
from perfkb.store.records import Attribute, Batch, Field, NameParts, Value


def batch_of(results: Results, file: File) -> Batch:
    request = file.request
    names = names_in(results.runs)
    roles = roles_of(names, request)
    collected = Runs(file.source, results.tool, results.measures)
    collected.notes += results.notes
    runs = _chosen([placed(run, roles) for run in results.runs], roles, collected.notes)
    options = _options(runs)
    builds = _algorithms(runs, options, file)
    differing = _varying([run.settings for run in runs], builds)
    algorithms = [
        "/".join([build, *spelled({name: run.settings.get(name) for name in differing}).values()])
        for run, build in zip(runs, builds, strict=True)
    ]
    bases = [_base(results, each) for each in runs]
    joining = _varying([run.qualifiers for run in runs], bases, roles)
    instances = [_instance(each, base, joining) for each, base in zip(runs, bases, strict=True)]
    for each, algorithm, instance in zip(runs, algorithms, instances, strict=True):
        values = {**each.repetition, **each.run.values}
        collected.add(algorithm, instance, each.run.status, values, each.run.answer)
    _describe(collected, dict(zip(algorithms, runs, strict=True)), "algorithm", bool(options))
    _describe(collected, dict(zip(instances, runs, strict=True)), "instance", bool(options))

    batch = collected.batch(request, repeats=True)
    batch.algorithm_attributes += [
        Attribute(field, dict(zip(algorithms, values, strict=True)))
        for field, values in options.items()
    ]
    qualifiers = {name for each in runs for name in each.qualifiers}
    parts = [each for each in batch.instance_attributes if each.field.name in qualifiers]
    if parts:
        by_name = dict(zip(instances, bases, strict=True))
        order = list(dict.fromkeys(name for each in runs for name in each.qualifiers))
        parts.sort(key=lambda part: order.index(part.field.name))
        batch.name_parts["instance"] = NameParts(by_name, None, parts, joining, labels=())
    described = batch.algorithm_attributes
    if settings := [part for part in described if part.field.name in runs[0].settings]:
        by_name = dict(zip(algorithms, builds, strict=True))
        batch.name_parts["algorithm"] = NameParts(by_name, None, settings, differing, labels=())
    batch.configured = batch.conditional = bool(options) and not runs[0].run.algorithm
    batch.names["algorithm"] = list(dict.fromkeys(algorithms))
    batch.parameters = [*names, *(each for each in request.columns if meant_by(each, names))]
    batch.origins = [source.origin for source in results.sources]
    return _with_cutoff(batch, results, file)


def _chosen(runs: list[Placed], roles: Mapping[str, str], notes: list[str]) -> list[Placed]:
    """Without the runs that lack a parameter which names the algorithm."""
    naming = [name for name, role in roles.items() if role == "algorithm"]
    kept = []
    left_out: dict[str, None] = {}
    for each in runs:
        if all(each.choices.get(name) is not None for name in naming):
            kept.append(each)
        else:
            left_out[each.run.instance or ONLY_INSTANCE] = None
    if left_out:
        lacking = f"{counted(len(runs) - len(kept), 'run')} without {' or '.join(naming)}"
        notes.append(f"Left out {lacking}, which names the algorithm: {some(left_out)}.")
    return kept


def _options(runs: Sequence[Placed]) -> dict[Field, list[Value]]:
    """Each option's value in each run. Beside options, what names the algorithm is one too."""
    if not any(each.options for each in runs):
        return {}
    settings = [each.choices | each.options for each in runs]
    columns = {}
    for name in dict.fromkeys(name for each in settings for name in each):
        values = [each.get(name) for each in settings]
        if not any(name in each.run.options for each in runs):
            values = [each.get(name) for each in _numbers_where_lossless(settings)]
        kind, values = typed_values(values)
        columns[Field(name, kind, "option")] = values
    return columns


def _algorithms(
    runs: Sequence[Placed], options: Mapping[Field, list[Value]], file: File
) -> list[str]:
    """A configuration is named after the options that vary."""
    if options:
        if file.request.algorithm:
            message = "a configuration is named after its settings, so --algorithm cannot name it"
            raise PerfkbError(message)
        settings = {field.name: values for field, values in options.items()}
        varying = {name: values for name, values in settings.items() if len(set(values)) > 1}
        choices = [[name] for name in configuration_names(varying or settings)]
    else:
        choices = [list(spelled(each.choices).values()) for each in runs]
    names = [
        "/".join(filter(None, [each.run.algorithm, *chosen]))
        for each, chosen in zip(runs, choices, strict=True)
    ]
    build = "" if all(names) else build_name(file.source, file.request)
    return [composed(name or build) for name in names]


def _base(results: Results, run: Placed) -> str:
    """The instance's name without its qualifiers."""
    return composed(results.spell(run.benchmark or "", spelled(run.parameters)) or ONLY_INSTANCE)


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


def _instance(run: Placed, base: str, joining: Sequence[str]) -> str:
    parts = spelled({name: run.qualifiers.get(name) for name in joining})
    return composed("/".join([*parts.values(), base]))


def _describe(collected: Runs, runs: Mapping[str, Placed], owner: str, configured: bool) -> None:
    """`runs` has one for each instance or algorithm. A parameter hides an attribute of its name."""
    if owner == "instance":
        settings = [each.parameters for each in runs.values()]
        facts = [{**each.run.instance_attributes, **each.qualifiers} for each in runs.values()]
        if any(each.benchmark != each.run.instance for each in runs.values()):
            facts = [each.qualifiers for each in runs.values()]  # the others are the benchmark's
    else:
        settings = [{} if configured else each.choices for each in runs.values()]
        facts = [{**run.run.algorithm_attributes, **run.settings} for run in runs.values()]
    hidden = {name for each in settings for name in each}
    for name, own, given in zip(runs, facts, _numbers_where_lossless(settings), strict=True):
        visible = {key: value for key, value in own.items() if key not in hidden}
        collected.describe(owner, name, visible | given)


def _numbers_where_lossless(settings: Sequence[Values]) -> list[dict[str, Value]]:
    """Harnesses write all parameters as text. One with a value such as `007` stays so."""
    texts = [spelled(each) for each in settings]
    codes = {name for each in texts for name, text in each.items() if is_code(text)}
    return [
        numbers | {name: text for name, text in each.items() if name in codes}
        for each, numbers in zip(texts, settings_of(texts), strict=True)
    ]


def _with_cutoff(batch: Batch, results: Results, file: File) -> Batch:
    """Where runs are judged by their time, timeouts need a cutoff."""
    if results.cutoff:
        return replace(batch, cutoff=float(results.cutoff))
    has_timeouts = any(run.status == "timeout" for run in results.runs)
    if has_timeouts and batch.fields and batch.fields[0].name == "time":
        return cutoffs.settle(file.source.workspace, batch, file.request, baked=False)
    return batch
