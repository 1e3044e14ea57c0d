"""Under headers that mean nothing, each layout is read rightly, or the right reading is offered.

The truth is the runs from which a table was made. With PERFKB_FUZZ=200, more tables are tried.
"""

import os
import random
from contextlib import suppress

import pytest

import perfkb
from perfkb.readers.doubts import Doubt, merged

from .made_up import CUTOFF, LAYOUTS, saved, sweep

ROUNDS = int(os.environ.get("PERFKB_FUZZ", 4))


def readings(kb, path, **options):
    """The knowledge base after the import, or else after each offer."""
    try:
        kb.import_(path, name="d", **options)
    except perfkb.Unclear as unclear:
        for number, offer in enumerate(unclear.offers[:4]):
            other = perfkb.open(kb.path.with_name(f"offer{number}.duckdb"))
            other.import_(path, name="d", **options | offer.options)
            yield other
    else:
        yield kb


def stored_times(kb):
    if "time" not in kb.sql("from runs limit 0").columns:
        return None
    rows = kb.sql(
        "select algorithm, instance, if(status = 'solved' and time < 100, time, 0) as time "
        "from runs"
    ).rows
    return sorted((row["algorithm"].lower(), row["instance"], row["time"]) for row in rows)


def read_times(read, text, options, offers=4):
    """The times that the reader finds, or else finds after each choice. Nothing is stored."""
    try:
        found = read(text, **options)
    except Doubt as doubt:
        for choice in doubt.choices[:offers]:
            with suppress(perfkb.PerfkbError):
                yield from read_times(read, text, merged(options, choice.options), offers=1)
        return
    if found.measures[:1] == ["time"]:
        yield sorted(
            (algorithm.lower(), instance, time if status == "solved" and time < CUTOFF else 0)
            for algorithm, instance, status, time, *_ in found.runs
        )


def made_up(layout, seed):
    chance = random.Random(f"{layout.__name__} {seed}")
    made, rows = layout(chance)
    truth = sorted((a, i, time or 0) for (a, i, _), time in made.times.items())
    return saved(rows, chance), truth


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_runs_are_stored_or_offered(kb, write, layout):
    text, truth = made_up(layout, 0)
    assert truth in map(stored_times, readings(kb, write(text), cutoff=CUTOFF)), text


@pytest.mark.parametrize("seed", range(1, ROUNDS))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_runs_are_read_or_among_the_choices(read, layout, seed):
    text, truth = made_up(layout, seed)
    assert truth in read_times(read, text, {"cutoff": CUTOFF}), text


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_a_sweep_is_no_question(kb, write, seed):
    chance = random.Random(seed)
    size, rows = sweep(chance)
    text = saved(rows, chance)
    summary = kb.import_(write(text), name="d")
    assert (summary.context["algorithms"], summary.context["instances"]) == (size, 1), text
    assert kb.sql("from algorithms limit 0").columns[2:] == rows[0][:-1], text


def test_seeds_of_64_bits_keep_all_their_digits(load):
    seeds = [1700000000000000001, 1700000000000000002, 2**64 - 1]
    rows = [f"{tool},i,{seed},{n}.5" for tool in "ab" for n, seed in enumerate(seeds, 1)]
    kb = load("\n".join(["solver,instance,seed,time", *rows]))
    stored = kb.sql("select seed, time from runs where algorithm = 'a' order by repetition")
    assert stored["seed"] == list(map(str, seeds))
    assert stored["time"] == [1.5, 2.5, 3.5]
