"""The ways in which a few columns may name a table's algorithms, instances and repetitions."""

import itertools
from collections.abc import Iterator

from perfkb.readers import vocabulary
from perfkb.readers.request import KEYS
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates import traits
from perfkb.readers.tables.candidates.traits import Stated
from perfkb.readers.tables.sampled_rows import Column, Sample

Keys = dict[Column, str]
"""The role of each column that tells rows apart."""
_MAX_KEYS = 6
_MAX_NUMERIC_KEYS = 4
"""A table with more keys, or with more numbers among them, is a sweep of options."""


def open_columns(sample: Sample, stated: Stated) -> list[Column]:
    """Return the columns whose role the user has left open. A type is no role."""
    return [
        column
        for column in sample.columns
        if column not in stated or stated[column].kind in ("text", "number", "keep")
    ]


def possible_keys(sample: Sample, stated: Stated) -> list[Column]:
    """Return the open columns that may tell rows apart, likeliest first."""
    free = [
        column
        for column in open_columns(sample, stated)
        if column.varies and not column.has(traits.is_about_runs)
    ]
    numeric = [column for column in sample.columns if column.is_numeric]
    measured = (c for c in numeric if c.has(traits.is_time if c.is_first else traits.is_measured))
    first_result = next((column.at for column in itertools.chain(measured, numeric[-1:])), 0)

    def likelihood(column: Column) -> tuple[bool, ...]:
        is_early = column.at < first_result
        is_hinted, is_planned = _is_hinted(column), column.has(traits.is_balanced)
        is_likely = is_early and (is_hinted or is_planned)
        return (is_likely, is_early, is_planned or column.is_text, is_hinted, column.is_text)

    keys = [column for column, role in stated.items() if role.kind in KEYS]
    found: list[Column] = []
    for column in sorted(free, key=likelihood, reverse=True):
        if len(found) == _MAX_KEYS:
            break
        is_number = column.is_numeric or column.is_truth
        numbers = sum(not traits.is_text(key) and not traits.numbers_runs(key) for key in found)
        if not _could_be_key(column, first_result) or (is_number and numbers == _MAX_NUMERIC_KEYS):
            continue
        is_description = any(_describes(sample, column, key) for key in keys + found)
        is_named = traits.suggests_algorithm(column) or traits.says_instance(column)
        if is_named or not is_description:
            found.append(column)
    return found


def _describes(sample: Sample, column: Column, key: Column) -> bool:
    """A key that differs in every row determines anything, which tells only of two sizes."""
    are_sizes = all(size.is_numeric and _is_hinted(size) for size in (key, column))
    is_telling = not key.is_unique or (are_sizes and column.is_unique)
    return is_telling and sample.determines([key], column)


def _is_hinted(column: Column) -> bool:
    if column.is_text:
        return hints.names_a_key(column.header) or traits.suggests_algorithm(column)
    is_hinted = hints.names_a_key(column.header) or traits.numbers_runs(column)
    return is_hinted and not column.has(traits.is_measured)


def _could_be_key(column: Column, first_result: int) -> bool:
    if column.is_text:
        is_late = column.at > first_result > 1
        is_remark = column.is_unique or None in column.cells
        return not (is_late and is_remark and not _is_hinted(column))
    is_result = traits.is_continuous(column)
    if column.is_first:  # a first column may have any numbers that are whole or in order
        is_result = bool(column.fractions) and not column.is_sorted
    if column.failures or not column.is_numeric or is_result:
        return False
    if column.at < first_result or traits.numbers_runs(column):
        return True
    return column.at > first_result and not column.is_unique and not traits.is_measured(column)


def assignments(sample: Sample, possible: list[Column], stated: Stated) -> Iterator[Keys]:
    """Yield each way to give roles to the possible keys in which none of them is needless."""
    fixed = {column: role.kind for column, role in stated.items() if role.kind in KEYS}
    usual = _with_usual_names(sample, stated, fixed)
    fixed |= {column: role for column, role in usual.items() if not column.varies}
    free = list(dict.fromkeys(column for column in [*usual, *possible] if column not in fixed))
    choices = [_roles_open_to(sample, column, usual) for column in free]
    for roles in itertools.product(*choices):
        chosen = {column: role for column, role in zip(free, roles, strict=True) if role}
        keys = fixed | chosen
        if not any(_is_needless(sample, column, keys) for column in chosen.keys() - usual.keys()):
            keys |= _constant_names(sample, stated, keys)
            yield dict(sorted(keys.items(), key=lambda key: key[0].at))


def _with_usual_names(sample: Sample, stated: Stated, fixed: Keys) -> Keys:
    """Return the columns such as `solver` and `instance`, which are keys in every reading."""
    # A stated `threads` or `version` only completes the name in `solver`.
    taken = {
        role
        for column, role in fixed.items()
        if not (column.is_numeric and hints.mentions(column.header, hints.OPTION, hints.SIZE))
        and not hints.names_a_part(column.header)
    }
    usual = {}
    for role, is_named, names in (
        ("algorithm", traits.says_algorithm, vocabulary.ALGORITHM),
        ("instance", traits.says_instance, vocabulary.INSTANCE),
    ):
        named = [column for column in open_columns(sample, stated) if is_named(column)]
        named = [column for column in named if column.counts and not column.failures]
        if named and role not in taken:
            likeliest = sample.table.find(names)
            usual[next((column for column in named if column.at == likeliest), named[0])] = role
    return usual


def _roles_open_to(sample: Sample, column: Column, usual: Keys) -> list[str | None]:
    if column in usual:
        return ["algorithm"] if usual[column] == "algorithm" else ["instance", "algorithm"]
    if hints.says(column.header, hints.REPETITION) and not column.fractions:
        return [None, "instance" if _numbers_inputs(sample, column) else "repetition"]
    may_count = column.counts_up and not column.is_truth
    may_count = may_count or hints.mentions(column.header, hints.REPETITION)
    may_count = may_count or hints.says(column.header, hints.REPETITION_TOO)
    may_compete = not (column.is_numeric and traits.is_size(column))
    return [None, *["algorithm"] * may_compete, "instance", *["repetition"] * may_count]


def _numbers_inputs(sample: Sample, column: Column) -> bool:
    """Whether runs that share a number also share the size of their input, which varies."""
    sizes = [size for size in sample.columns if size.varies and traits.is_size(size)]
    return not column.is_unique and any(sample.determines([column], size) for size in sizes)


def _is_needless(sample: Sample, column: Column, keys: Keys) -> bool:
    """A name needs to add only to the other parts of that name, but a number to all the keys."""
    others = [key for key in keys if key is not column]
    if column.is_text and keys[column] != "repetition":
        others = [key for key in others if keys[key] == keys[column]]
    return sample.determines(others, column)


def _constant_names(sample: Sample, stated: Stated, keys: Keys) -> Keys:
    """Return the columns that name the only algorithm or instance, though they tell none apart."""
    names: Keys = {}
    for column in open_columns(sample, stated):
        if column.varies or not column.is_text or column in keys or traits.is_about_runs(column):
            continue
        if hints.says(column.header, hints.ALGORITHM_TOO) and not sample.table.request.algorithm:
            role = "algorithm"
        elif column.style == "files" or (sample.size == 1 and column.is_first):
            role = "instance"
        else:
            continue
        if role not in (keys | names).values():
            names[column] = role
    return names
