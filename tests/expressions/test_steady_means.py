import random
from fractions import Fraction

import pytest

from perfkb.expressions.rounding import steady_mean
from perfkb.store.workspace import Workspace


@pytest.mark.parametrize(("spread", "scale"), [(0, 1), (1, -1e-200), (4, 1), (4, 1e290), (40, 1)])
def test_a_mean_is_exact_and_the_same_in_any_order(spread, scale):
    rng = random.Random(spread)
    values = [scale * rng.lognormvariate(0, spread) for _ in range(3000)]
    small = sorted(values, key=abs)[:10]
    mean = steady_mean("x", len(values), [min(values), max(values)])
    with Workspace() as workspace:
        for numbers in (values, small):
            orders = (rng.sample(numbers, len(numbers)) for _ in range(4))
            tables = [workspace.stage_columns({"x": ("double", order)}) for order in orders]
            (found,) = {workspace.value(f"select {mean} from {table}") for table in tables}
            assert found == pytest.approx(
                float(sum(map(Fraction, numbers)) / len(numbers)), rel=5e-16, abs=0
            )
