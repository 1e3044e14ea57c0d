import random

import pytest

from perfkb.store.census import distinct_keys
from perfkb.store.workspace import Workspace


@pytest.mark.parametrize("spread", [1, 10**12], ids=["in a bitmap", "too many for one"])
def test_distinct_keys_agree_with_a_set(spread):
    draw = random.Random(1)
    rows = [(draw.randrange(7), draw.randrange(30), draw.randrange(3) * spread) for _ in range(400)]
    columns = {name: ("bigint", cells) for name, *cells in zip("abc", *rows, strict=True)}
    sizes = {"a": 7, "b": 30, "c": 3 * spread}
    with Workspace() as workspace:
        table = workspace.stage_columns(columns)
        counted = [distinct_keys(sizes, condition) for condition in ("true", "a > 2", "false")]
        (found,) = workspace.rows(f"select {', '.join(counted)} from {table}")
    assert found == (len(set(rows)), len({row for row in rows if row[0] > 2}), 0)
