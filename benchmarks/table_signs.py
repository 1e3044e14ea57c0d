"""Fits the weights by which a table's layout is chosen, and tries them on other tables.

python benchmarks/table_signs.py [FOLDER...] [--write] [--held-out FOLDER] [--sources]

table_corpus.py describes the folders. The made-up tables of tests/tables join every fit.

The model is a conditional logit over each table's candidates. Its ridge pulls towards the present
weights, which keep what earlier tables have shown. The threshold is the lowest at which hardly any
table is misread by weights that were fitted without the repositories of its owner. That is a fair
trial only for tables on which the present weights were not fitted.
"""

import argparse
import math
import operator
import random
import re
import sys
import tomllib
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from processes import print_table
from scipy.optimize import minimize
from scipy.sparse import csr_array, vstack
from scipy.special import softmax
from table_corpus import OFFERS, Entry, entries, is_meant, options_of, verdict

from perfkb.errors import PerfkbError
from perfkb.readers.doubts import Doubt
from perfkb.readers.options import ImportOptions
from perfkb.readers.request import KEYS, Request
from perfkb.readers.source import Source
from perfkb.readers.tables.candidates import choice, layouts, signs
from perfkb.readers.tables.candidates.layouts import Candidate
from perfkb.readers.tables.candidates.traits import is_irregular
from perfkb.readers.tables.plan import Plan, parse_plans
from perfkb.readers.tables.reading import given_roles, tidy
from perfkb.readers.tables.sampled_rows import Sample
from perfkb.store.workspace import Workspace

CASES = Path(__file__).parents[1] / "tests/tables/cases"
LOWEST_THRESHOLD = 0.94
"""The signs were designed on the fitted tables, so new ones are misread more often than those."""
MISREAD = 0.01
"""The share of held-out tables that may be misread. For none, most would need a question."""
GENERATED = 8
FOLDS = 6
RIDGE = 8.0
PRESENT = np.array([*(sign.weight for sign in signs.SIGNS), signs.NONE_OF_THESE])
ROUNDS = 8
"""After each, a table counts double if its reading is less likely than it must be."""
SURE = 0.95
"""The probability that a reading must have where no question may be asked."""
OPEN = 0.2
"""That which each right reading of a made-up table must have, so that no other is taken."""
Truth = Callable[[Candidate], bool]


@dataclass(eq=False)
class Example:
    """A table's candidates, and in the last row of each array the case that none is right.

    Each of the `rights` marks the candidates of one reading that must be likely. A made-up case has
    no `owner`. Unless it `is_asked` about, it must be read without a question.
    """

    name: str
    owner: str | None
    is_asked: bool
    tests: csr_array
    possible: np.ndarray
    effects: np.ndarray
    rights: list[np.ndarray]

    @property
    def needed(self) -> float:
        """The probability that the fit must give to each right reading."""
        if not self.is_asked:
            return SURE
        return OPEN if self.name.endswith(".csv") and not self.owner else 0

    def probabilities(self, weights: np.ndarray) -> np.ndarray:
        return softmax(np.where(self.possible, self.tests @ weights, -np.inf))

    def likeliest_of(self, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return one of several valid readings, so that it can be taken without a question."""
        likeliest = np.argmax(self.probabilities(weights) * right)
        return right & (self.effects == self.effects[likeliest])

    def outcome(self, weights: np.ndarray) -> tuple[float, int]:
        """Return the likeliest layout's probability, and the place of the first right one."""
        probabilities = self.probabilities(weights)
        by_effect = np.bincount(self.effects, probabilities)[:-1]
        for place, effect in enumerate(np.argsort(-by_effect)[:OFFERS]):
            if self.rights[0][np.argmax((self.effects == effect) * probabilities)]:
                return by_effect.max(), place
        return by_effect.max(initial=0), OFFERS


def sample_of(path: Path, options: dict[str, Any], workspace: Workspace) -> Sample:
    """Return the rows, with the likeliest answer to any question that comes before the layout."""
    request = Request.of(ImportOptions(name="d", **options))
    try:
        table = Source(path.joinpath(*request.members), workspace, request).table
        return Sample.of(tidy(table))
    except Doubt as doubt:
        return sample_of(path, options | dict(doubt.choices[0].options), workspace)


def labelled(folders: list[Path], workspace: Workspace) -> Iterator[tuple[Any, ...]]:
    """Yield the arguments of `example_of` for each table whose cells can be read."""
    for path, entry in entries(folders):
        try:
            sample = sample_of(path, options_of(entry), workspace)
        except PerfkbError as error:
            print(f"Left out {error.place}: {error.message}")
            continue
        owner = entry["source"].partition("/")[0]
        yield path.name, owner, entry.get("asked", True), sample, [partial(has_shape, entry)]
    for path in sorted(CASES.glob("*.csv")):
        text = path.with_suffix(".toml").read_text("utf-8")
        case = tomllib.loads(text)
        sample = sample_of(path, case.get("options", {}), workspace)
        truths = [partial(follows_plan, plan) for plan in parse_plans(text, path.name)]
        yield path.name, None, case["asked"], sample, truths
    yield from generated(workspace)


def generated(workspace: Workspace) -> Iterator[tuple[Any, ...]]:
    """Yield the same for tables with made-up headers, of which only a sweep needs no question."""
    sys.path.append(str(CASES.parent))
    import made_up

    for seed, layout in enumerate([*made_up.LAYOUTS, *[made_up.sweep] * 3] * GENERATED):
        name, path = f"{layout.__name__} {seed}", workspace.scratch_file()
        chance = random.Random(f"fitting {name}")
        made, rows = layout(chance)
        path.write_text(made_up.saved(rows, chance), "utf-8")
        if is_sweep := layout is made_up.sweep:
            entry = {"algorithms": made, "instances": 1, "best": "", "options": len(rows[0]) - 1}
        else:
            entry = {"algorithms": len(made.algorithms), "instances": len(made.instances)}
            entry["best"] = made.algorithms[0][1:]
        sample = sample_of(path, {} if is_sweep else {"cutoff": made_up.CUTOFF}, workspace)
        yield name, None, not is_sweep, sample, [partial(has_shape, entry)]


def example_of(
    name: str, owner: str | None, is_asked: bool, sample: Sample, truths: list[Truth]
) -> Example:
    stated, request = given_roles(sample), sample.table.request
    candidates = layouts.candidates_of(sample, stated, request)
    tests = np.zeros((len(candidates) + 1, len(signs.SIGNS) + 1))
    tests[-1, -1] = 1
    for row, candidate in enumerate(candidates):
        tests[row, :-1] = [sign.test(candidate) for sign in signs.SIGNS]
    numbers: dict[object, int] = {}
    effects = [numbers.setdefault(candidate.effect, len(numbers)) for candidate in candidates]
    marks = [list(map(truth, candidates)) for truth in truths]
    rights = [np.array([*right, not any(right)]) for right in marks]
    possible = np.ones(len(tests), bool)
    possible[-1] = not choice.is_guided(sample.table, stated) or not all(map(any, marks))
    effects.append(len(numbers))
    return Example(name, owner, is_asked, csr_array(tests), possible, np.array(effects), rights)


def has_shape(entry: Entry, candidate: Candidate) -> bool:
    sample, shape = candidate.sample, list(candidate.shape)
    if list(candidate.keys.values()).count("option") != entry.get("options") is not None:
        return False
    if "keys" in entry:
        last = max(entry["keys"], default=-1)
        named = [*candidate.algorithms, *candidate.columns["instance"]]
        if any(is_irregular(key) and key.at > last for key in named):
            return False
    for side, keys in enumerate([candidate.algorithms, candidate.columns["instance"]]):
        if keys and not sample.is_whole:
            shape[side] = shape[side] // sample.distinct(keys) * sample.distinct_in_all_rows(keys)
    names = [name for column in candidate.algorithms for name in column.counts]
    if candidate.spread and candidate.across == "algorithm":
        names += candidate.spread.names
    return is_meant(shape, names, entry)


def follows_plan(plan: Plan, candidate: Candidate) -> bool:
    members = candidate.spread.members if candidate.spread else {}
    for column in candidate.sample.columns:
        planned, role = plan.columns[column.header], candidate.keys.get(column)
        if planned.of != (members[column].of if column in members else None):
            return False
        counts = column.varies or planned.kind == "option"
        if counts and role != planned.kind and {role, planned.kind} & set(KEYS):
            return False
    return (candidate.layout, candidate.across) == (plan.layout, plan.settings.get("across"))


def fitted(examples: list[Example]) -> np.ndarray:
    """Return the weights that make the right readings likeliest. Each keeps its direction."""
    terms = [(example, right) for example in examples for right in example.rights]
    tests = vstack([example.tests for example, _ in terms], format="csr")
    possible = np.concatenate([example.possible for example, _ in terms])
    term_of = np.repeat(range(len(terms)), [len(right) for _, right in terms])
    shares = np.ones(len(terms))
    bounds = [(0, None) if math.copysign(1, sign.weight) > 0 else (None, 0) for sign in signs.SIGNS]

    def loss(weights: np.ndarray, rights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = possible * np.exp(np.clip(tests @ weights, -300, 300))
        total, right = np.bincount(term_of, odds), np.bincount(term_of, odds * rights)
        surplus = shares[term_of] * odds * (1 / total[term_of] - rights / right[term_of])
        change = weights - PRESENT
        value = shares @ np.log(total / right) + RIDGE * change @ change / 2
        return value, tests.T @ surplus + RIDGE * change

    weights, rights = PRESENT, [right for _, right in terms]
    for _ in range(ROUNDS):
        marks = np.concatenate(rights)
        weights = minimize(
            loss, weights, marks, jac=True, bounds=[*bounds, (None, None)], tol=1e-5
        ).x
        for term, (example, right) in enumerate(terms):
            rights[term] = example.likeliest_of(right, weights)
            if example.probabilities(weights) @ rights[term] < example.needed:
                shares[term] *= 2
    return weights


def cross_validated(examples: list[Example]) -> Iterator[tuple[Example, np.ndarray]]:
    """Yield each real table with weights that were fitted without its owner."""
    for fold in range(FOLDS):
        held = [e for e in examples if e.owner and zlib.crc32(e.owner.encode()) % FOLDS == fold]
        weights = fitted([example for example in examples if example not in held])
        yield from ((example, weights) for example in held)


def is_misread(path: Path, entry: Entry, weights: np.ndarray) -> bool:
    """Whether the likeliest layout would be stored wrongly, with no later check asking about it."""
    refitted = [sign._replace(weight=w) for sign, w in zip(signs.SIGNS, weights, strict=False)]
    with patch.multiple(signs, SIGNS=refitted, NONE_OF_THESE=weights[-1], THRESHOLD=0):
        return verdict(path, entry) == "wrong"


def idle_signs(trials: list[tuple[Example, np.ndarray]], threshold: float) -> Iterator[str]:
    """Yield the signs without which no table gets another layout, question or first right offer."""

    def decision(example: Example, weights: np.ndarray) -> tuple[bool, int]:
        probability, place = example.outcome(weights)
        return probability >= threshold, place

    decisions = [decision(*trial) for trial in trials]
    for number, sign in enumerate(signs.SIGNS):
        others = np.arange(len(signs.SIGNS) + 1) != number
        without = (decision(example, weights * others) for example, weights in trials)
        if all(map(operator.eq, without, decisions)):
            yield sign.name


def write(weights: np.ndarray, threshold: float) -> None:
    path = Path(signs.__file__)
    text = path.read_text("utf-8")
    for sign, weight in zip(signs.SIGNS, weights, strict=False):
        spelled = f"{math.copysign(weight, sign.weight):.1f}"
        line = rf'("{re.escape(sign.name)}",.*?)-?\d+\.\d(,?\s*\),\n)'
        text = re.sub(line, rf"\g<1>{spelled}\2", text, count=1, flags=re.DOTALL)
    text = re.sub(r"(?m)^(THRESHOLD = ).*", rf"\g<1>{threshold}", text)
    path.write_text(re.sub(r"(?m)^(NONE_OF_THESE = ).*", rf"\g<1>{weights[-1]:.1f}", text), "utf-8")


def fit(folders: list[Path], must_write: bool) -> None:
    with Workspace() as workspace:
        examples = [example_of(*arguments) for arguments in labelled(folders, workspace)]
    tables = {path.name: (path, entry) for path, entry in entries(folders)}
    trials = list(cross_validated(examples))
    found = [example.outcome(weights) for example, weights in trials]
    misread = []
    for (example, weights), (probability, place) in zip(trials, found, strict=True):
        is_taken = probability >= LOWEST_THRESHOLD
        if place and is_taken and is_misread(*tables[example.name], weights):
            print(f"Misread at {probability:.3f}: {example.name}")
            misread.append(probability)
    too_many = sorted(misread, reverse=True)[int(MISREAD * len(trials)) :]
    threshold = math.floor(100 * too_many[0] + 1) / 100 if too_many else LOWEST_THRESHOLD
    counts = [
        sum(place == 0 for _, place in found),
        sum(place == 0 and probability >= threshold for probability, place in found),
        sum(place < OFFERS for _, place in found),
        sum(probability >= threshold for probability in misread),
    ]
    print_table(
        ["Tables", "Owners", "Threshold", "Likeliest is right", "Taken", "Among four", "Wrong"],
        [[len(found), len({e.owner for e in examples} - {None}), threshold, *counts]],
    )
    weights = fitted(examples)
    trials += [(example, weights) for example in examples]
    print("Signs that change no decision:", list(idle_signs(trials, threshold)))
    if must_write:
        write(weights, threshold)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", metavar="FOLDER", help="to fit on")
    parser.add_argument("--write", action="store_true", help="put the weights into signs.py")
    parser.add_argument("--held-out", type=Path, action="append", default=[], help="to import")
    parser.add_argument("--sources", action="store_true", help="list where the tables came from")
    given = parser.parse_args()
    if given.sources:
        listed = (entry for _, entry in entries([*given.folders, *given.held_out]))
        print_table(["Source", "Commit"], ([e["source"], e.get("commit", "")] for e in listed))
    elif given.folders:
        fit(given.folders, given.write)
    for folder in () if given.sources else given.held_out:
        verdicts = {path.name: verdict(path, entry) for path, entry in entries([folder])}
        counts, kinds = Counter(verdicts.values()), ["right", "offered", "stuck", "wrong"]
        print_table(["Folder", *kinds], [[folder.name, *(counts[kind] for kind in kinds)]])
        print({name: kind for name, kind in verdicts.items() if kind != "right"})


if __name__ == "__main__":
    main()
