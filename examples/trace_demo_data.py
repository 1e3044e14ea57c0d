"""Writes perfkb/demo/tours.csv: three searches for a short tour through random cities.

Each tries to reverse a stretch of the tour at every evaluation, and differs in what it accepts.
"""

import math
import random
from itertools import pairwise
from pathlib import Path

BUDGET = 2**14
TEMPERATURES = {
    "descent": lambda share: 0,
    "annealing": lambda share: 200 * 0.02**share,
    "metropolis": lambda share: 60,
}


def search(cities, temperature, chance):
    """Yield the evaluations and the shortest length so far, whenever the evaluations double."""
    tour = chance.sample(cities, len(cities))
    best = length = sum(math.dist(a, b) for a, b in pairwise([*tour, tour[0]]))
    for evaluation in range(1, BUDGET + 1):
        start, end = sorted(chance.sample(range(len(tour)), 2))
        a, b, c, d = tour[start - 1], tour[start], tour[end - 1], tour[end]
        change = math.dist(a, c) + math.dist(b, d) - math.dist(a, b) - math.dist(c, d)
        if change < temperature(evaluation / BUDGET) * chance.expovariate(1):
            tour[start:end] = reversed(tour[start:end])
            length += change
            best = min(best, length)
        if evaluation >= 16 and evaluation.bit_count() == 1:
            yield evaluation, round(best)


lines = ["algorithm,instance,seed,evaluations,cost"]
for size in (30, 45):
    place = random.Random(size)
    cities = [(place.uniform(0, 1000), place.uniform(0, 1000)) for _ in range(size)]
    for name, temperature in TEMPERATURES.items():
        for seed in range(1, 6):
            for spent, cost in search(cities, temperature, random.Random(f"{name}{seed}")):
                lines.append(f"{name},cities{size},{seed},{spent},{cost}")
(Path(__file__).parents[1] / "perfkb/demo/tours.csv").write_text("\n".join([*lines, ""]))
