"""Counting and sampling on public spaces: uniformity, and CPU time beside a MaxSAT call each.

python benchmarks/spaces.py [DATA] [--only uniformity|speed]
"""

import argparse
import itertools
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

from processes import PERFKB, cost, print_table
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF
from scipy.stats import chisquare

from perfkb.readers.spaces.files import read_space
from perfkb.spaces.counting import Search, count
from perfkb.spaces.drawing import uniform
from perfkb.spaces.encoding import Encoding, Solver
from perfkb.spaces.sampling import sample

ENUMERABLE = 20_000
DRAWS_EACH = 10
CASES = [
    ("hipacc.xml", "pair-wise"),
    ("busybox.xml", "option-wise"),
    ("busybox.xml", "negative-option-wise"),
    ("berkeleydb-java.uvl", "pair-wise"),
]


def perfkb_draws(space, draws):
    """Independent samples of one, as `random:1` draws them."""
    diagram, chance = Search(space).diagram(), Random(0)
    return (uniform(diagram, 1, chance)[0] for _ in range(draws))


def solver_draws(space, draws):
    """The usual way: a SAT solver that starts from a random value for each option."""
    encoding, chance = Encoding(space), Random(0)
    solver = Solver(encoding)
    for _ in range(draws):
        domains = space.domains.items()
        phases = [encoding.at(name, chance.randrange(each.positions)) for name, each in domains]
        solver.sat.set_phases(phases)
        solver.solve()
        yield encoding.positions(solver.model())


def evenness(space, total, drawn):
    """The share of configurations that was seen, and Pearson's p-value against equal chances."""
    seen = Counter(tuple(each[name] for name in space.options) for each in drawn)
    p = chisquare([*seen.values(), *[0] * (total - len(seen))]).pvalue
    return f"{len(seen) / total:.2%}", f"{p:.3f}" if p >= 0.001 else "< 0.001"


def uniformity(folder: Path) -> None:
    rows = []
    for path in sorted(folder.iterdir()):
        space = read_space(path)
        total = count(space).high
        if total <= ENUMERABLE:
            ours = evenness(space, total, perfkb_draws(space, DRAWS_EACH * total))
            theirs = evenness(space, total, solver_draws(space, DRAWS_EACH * total))
            rows.append([path.name, f"{total:,}", *ours, *theirs])
    print_table(["Space", "Configurations", "perfkb: seen", "p", "SAT solver: seen", "p"], rows)


def fresh_maxsat(space, strategy):
    """For each option or pair, the number of options that are on in an optimal configuration."""
    encoding, optima = Encoding(space), {}
    on = {name: encoding.literal(name, 1) for name in space.names("binary")}
    sign = -1 if strategy == "negative-option-wise" else 1
    for names in itertools.combinations(on, 2 if strategy == "pair-wise" else 1):
        formula = WCNF()
        formula.extend([*encoding.clauses, *([sign * on[name]] for name in names)])
        formula.extend([[-sign * literal] for literal in on.values()], [1] * len(on))
        with RC2(formula) as solver:
            if solver.compute() is not None:
                optima[names] = solver.cost if sign > 0 else len(on) - solver.cost
    return optima


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def matched_optima(chosen, optima, value):
    """How many of the optima some chosen configuration reaches, with the options at that value."""
    sized = [(sum(each.values()), each) for each in chosen]
    return sum(
        any(size == best and all(each[name] == value for name in names) for size, each in sized)
        for names, best in optima.items()
    )


def command_cpu(path: Path, strategy: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        cost(Path(scratch), PERFKB, "space", "add", path, "--as", "s")
        arguments = ["space", "sample", "s", "--binary", strategy, "--format", "csv"]
        return cost(Path(scratch), PERFKB, *arguments, repeat=3).cpu


def speed(folder: Path) -> None:
    rows = []
    for file, strategy in CASES:
        space = read_space(folder / file)
        chosen, ours = timed(sample, space, [strategy])
        optima, theirs = timed(fresh_maxsat, space, strategy)
        matched = matched_optima(chosen, optima, 0 if strategy == "negative-option-wise" else 1)
        whole = command_cpu(folder / file, strategy)
        times = [f"{whole:.2f}", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.0f}"]
        rows.append([file, strategy, f"{len(chosen):,}", *times, f"{matched:,} of {len(optima):,}"])
    seconds = ["Whole command, s", "Sampling, s", "Fresh RC2, s"]
    print_table(["Space", "Strategy", "Rows", *seconds, "Ratio", "Same optimum"], rows)

    rows = []
    for path in sorted(folder.iterdir()):
        space = read_space(path)
        found, cpu = timed(count, space)
        exact = "yes" if found.exact else "no"
        rows.append([path.name, len(space.options), f"{found.high:.5g}", exact, f"{cpu:.2f}"])
    print_table(["Space", "Options", "Configurations", "Exact", "Counting, s"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", choices=["uniformity", "speed"])
    arguments = parser.parse_args()
    for part in (speed, uniformity):
        if arguments.only in (None, part.__name__):
            part(arguments.data.resolve() / "spaces")
