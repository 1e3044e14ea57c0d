"""Section 5.1 of Siegmund et al.: are planted models recovered term by term from designed samples?

python benchmarks/planted_models.py [METHOD...]
"""

import sys
from random import Random

import numpy as np
from processes import print_table
from sklearn.metrics import mean_absolute_percentage_error

from perfkb.expressions.parser import parse_expression
from perfkb.influence.learners.methods import learn
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import options_of
from perfkb.spaces.sampling import sample
from perfkb.spaces.space import Constraint, Option, Space

SIZES = ((20, 1), (9, 2), (7, 2), (26, 4), (20, 4), (11, 2), (19, 4))
"""The numbers of binary and numeric options of the models in the paper's Table 1."""
STRATEGIES = {
    "OW": ["option-wise"],
    "PW": ["pair-wise"],
    "All": ["option-wise", "negative-option-wise", "pair-wise"],
}
DESIGN = "plackett-burman:49,7"
EVALUATED = 2000
TOLERANCE = 0.01
"""A term counts as found if its coefficient is within this share of the planted one."""


def planted(binaries: int, numerics: int, chance: Random) -> tuple[Space, Model]:
    """A space and a random model over it.

    A third of the binary options matter alone, and three pairs interact. Each numeric option is
    linear, quadratic or both, and one to three interactions have a numeric factor.
    """
    switches = [f"b{n}" for n in range(binaries)]
    numbers = [f"x{n}" for n in range(numerics)]
    tops = {name: 100 * chance.randint(1, 10) for name in numbers}
    options = dict.fromkeys(switches, Option())
    for name, top in tops.items():
        options[name] = Option("numeric", tuple(range(1, top + 1)))
    exclusions = [Constraint(f"not (b{n} and b{n + 1})") for n in range(0, binaries - 4, 4)]
    space = Space(options, tuple(exclusions))

    terms = [[name] for name in chance.sample(switches, binaries // 3)]
    terms += [chance.sample(switches[::2], 2) for _ in range(3)]
    for name in numbers:
        linear, quadratic = [name], [name, name]
        terms += chance.choice([[linear], [quadratic], [linear, quadratic]])
    for _ in range(chance.randint(1, 3)):
        if numerics > 1 and chance.random() < 0.5:
            terms.append(chance.sample(numbers, 2))
        else:
            terms.append([chance.choice(switches), chance.choice(numbers)])

    formula = "200"
    for term in terms:
        effect = chance.choice([-1, 1, 1, 1]) * chance.uniform(5, 40)
        largest = np.prod([tops.get(name, 1) for name in term])
        formula += f" + {effect / largest:.3g} * {'*'.join(term)}"
    return space, Model.from_formula(parse_expression(formula), options_of(space))


def measured(space: Space, truth: Model, strategies: list[str], design: str | None) -> Sample:
    rows = sample(space, strategies, design)
    columns = truth.columns_of(rows, space.options)
    return Sample(truth.options, columns, truth.evaluate(columns, len(rows)))


def main(method: str) -> None:
    rows: list[list[object]] = []
    errors: dict[str, list[float]] = {name: [] for name in STRATEGIES}
    for seed, size in enumerate(SIZES):
        space, truth = planted(*size, Random(seed))
        unseen = measured(space, truth, [f"random:{EVALUATED}"], None)
        rows.append([*size, len(truth.terms)])
        for name, strategies in STRATEGIES.items():
            seen = measured(space, truth, strategies, DESIGN)
            model = learn(seen, method)
            predicted = model.evaluate(unseen.columns, EVALUATED)
            errors[name].append(mean_absolute_percentage_error(unseen.target, predicted))
            found = sum(
                abs(model.terms.get(term, 0) / value - 1) < TOLERANCE
                for term, value in truth.terms.items()
            )
            extra = len(model.terms.keys() - truth.terms.keys())
            rows[-1].append(f"{found} + {extra}, {errors[name][-1]:.1%} ({len(seen.target):,})")
    rows.append(["Mean", "", "", *(f"{np.mean(each):.1%}" for each in errors.values())])
    print(f"{method}: terms found within 1% + terms not planted, error (sample size)\n")
    print_table(["Binary", "Numeric", "Terms", *STRATEGIES], rows)


if __name__ == "__main__":
    for each in sys.argv[1:] or ["compact"]:
        main(each)
