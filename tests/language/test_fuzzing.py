"""Valid queries with random edits: the only outcomes are an answer or a perfkb error."""

import os
import random
import re

import pytest

import perfkb
from perfkb import PerfkbError
from perfkb.expressions.parser import parse_script
from perfkb.language.statements import Interpreter
from perfkb.questions.catalogue import Catalogue
from perfkb.store.database import reading

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 400))
SCRIPTS = [
    "rank using par(k = 3, repetitions = mean) "
    "where not n between 1 and 2 or family like 'x%' cutoff 5 top 2",
    "let s = sbs among [a, b] missing drop; "
    "assert diff(s, c).diff / 2 >= -1 missing worst by family",
    "rank using minimize(log(time) * 2, penalty = 99) among x -> level in (1, 2) missing worst",
    "predict(2 * formula(x^2 * (c = 'u') + 1 / y, binary = [x]) - formula(y), x = 1, y = 2, c = u)",
    "project(learn(method = stepwise, terms = [log(level)]), level) using par2 where name = 'i'",
    "[(rank top 1).algorithm, vbs.score] missing worst",
]
WORDS = (
    "0 -1 1e308 0.5 '' 'a' null true [] [a,b] ( ) , ; . = + * ^ / % not by top "
    "a b i x level family time rank vbs"
)
RENAMED = {
    "kissat404": "a",
    "cadical195": "b",
    "minisat22": "c",
    "glucose3": "a",
    "'pigeons'": "'x'",
    "nice": "level",
}


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    tables = {
        "runs": "instance,a,b,c\ni,1,2,3\nj,8,timeout,4\nk,0,6,\n",
        "instances": "instance,family,n\ni,x,1\nj,x,2\nk,,3\n",
        "algorithms": "algorithm,x,level\na,0,1\nb,1,2\nc,1,3\n",
    }
    for name, text in tables.items():
        (folder / name).write_text(text)
    kb = perfkb.open(folder / "kb.duckdb")
    kb.import_(
        folder / "runs",
        name="d",
        cutoff=10,
        attributes=[folder / "instances", folder / "algorithms"],
        missing="worst",
    )
    return kb


def tokens(text):
    found = re.findall(r"'[^']*'|[\w.]+|->|[<>!]=|\S", re.sub(r" from \w+", "", text))
    return [RENAMED.get(token, re.sub(r"pigeons_\d+", "i", token)) for token in found]


def test_edited_queries(kb):
    rng, outcomes = random.Random(ROUNDS), set()
    with reading(kb.path) as store:
        catalogue = Catalogue(store)
        examples = [catalogue[name].example for name in catalogue.names()]
        seeds = [tokens(text) for text in sorted([*SCRIPTS * 3, *examples])]
        for _ in range(ROUNDS):
            edited = list(rng.choice(seeds))
            for _ in range(rng.choice((1, 1, 2))):
                at, other = rng.randrange(len(edited) + 1), rng.choice(seeds)
                spliced = other[rng.randrange(len(other)) :][: rng.choice((1, 2, 30))]
                edited[at : at + rng.choice((0, 1, 1, 2))] = rng.choice(
                    ([], [rng.choice(WORDS.split())], spliced)
                )
            text = " ".join(edited)
            try:
                evaluator = Interpreter(store)
                outcomes |= {
                    type(answer.caption)
                    for answer in map(evaluator.run, parse_script(text))
                    if answer
                }
            except PerfkbError as error:
                assert not re.search(
                    r"(Binder|Parser|Conversion|INTERNAL|Catalog|Range) Error", str(error)
                ), text
                outcomes.add(PerfkbError)
            except Exception as error:
                raise AssertionError(text) from error
    assert outcomes == {str, PerfkbError}
