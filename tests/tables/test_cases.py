"""Each table in cases/ stands beside the plan that it must get, and whether it is asked about.

A plan names the keys and the columns of a wide table; it says `keep` of any other. Where a table is
`asked` about, each of its plans must be among the offers.
"""

import tomllib
from pathlib import Path

import pytest

from perfkb.readers.doubts import Doubt, merged
from perfkb.readers.options import ImportOptions
from perfkb.readers.request import KEYS, Request
from perfkb.readers.source import Source
from perfkb.readers.tables.plan import parse_plans
from perfkb.readers.tables.reading import layout_of, tidy

CASES = sorted(Path(__file__).with_name("cases").glob("*.csv"))


def outline(layout, across, roles):
    keys = {name: role.of or role.kind for name, role in roles if role.of or role.kind in KEYS}
    return layout, across, keys


def outline_of(path, options, workspace):
    table = tidy(Source(path, workspace, Request.of(ImportOptions(name="d", **options))).table)
    layout = layout_of([table])
    roles = ((table.header[column], role) for column, role in layout.roles.items())
    return outline(layout.name, layout.across, roles)


def settled(path, options, choice, workspace):
    """Like an offer, this takes the likeliest answer to a question that the choice leaves open."""
    further = merged(options, choice.options)
    assert further != options
    try:
        return outline_of(path, further, workspace)
    except Doubt as doubt:
        return settled(path, further, doubt.choices[0], workspace)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_a_table_gets_its_plan(workspace, path):
    text = path.with_suffix(".toml").read_text("utf-8")
    case = tomllib.loads(text)
    options = case.get("options", {})
    expected = [
        outline(plan.layout, plan.settings.get("across"), plan.columns.items())
        for plan in parse_plans(text, path.name)
    ]
    if not case["asked"]:
        assert [outline_of(path, options, workspace)] == expected
        return
    with pytest.raises(Doubt) as refusal:
        outline_of(path, options, workspace)
    offered = [settled(path, options, choice, workspace) for choice in refusal.value.choices[:4]]
    assert all(plan in offered for plan in expected)
