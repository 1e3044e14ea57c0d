"""Answers in a notebook and on a narrow terminal."""

from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from perfkb import Answer
from perfkb.answers.cells import number_format
from perfkb.answers.table import columns_of
from perfkb.answers.terminal import table_text
from perfkb.basis import Basis

NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(10**12), 10**12)


def test_a_notebook_gets_a_table_whose_names_stay_text(asked, names):
    answer = asked("rank from odd")
    page = ElementTree.fromstring(answer._repr_html_())
    assert [row[1].text for row in page.findall(".//tbody/tr")] == names
    assert page.find("small").text == answer.caption and answer._repr_latex_() is None


def test_a_notebook_gets_a_model_as_mathematics(asked):
    answer = asked("first")
    assert answer._repr_html_() is None
    typeset = answer._repr_latex_()
    assert typeset.startswith("$$") and r"\mathit{cache}" in typeset
    assert typeset.endswith(answer.caption)


def test_a_notebook_is_spared_a_long_table():
    page = Answer.of(["n"], [[n] for n in range(5000)], Basis())._repr_html_()
    assert page.count("<td") == 100 and "100 of 5,000 rows" in page


@given(
    st.lists(st.sampled_from([NUMBERS, st.text("ab _日", max_size=120)]), min_size=1, max_size=12),
    st.data(),
)
def test_a_table_fits_80_columns_with_every_number_whole(kinds, data):
    rows = data.draw(st.lists(st.tuples(*kinds), min_size=1, max_size=3))
    answer = Answer.of([f"column{at}" for at in range(len(kinds))], rows, Basis())
    text = table_text(answer, 80)
    assert max(map(cell_len, text.splitlines())) <= 80
    columns = columns_of(answer)
    numbers = {cell for column in columns if column.numeric for cell in column.cells}
    assert numbers <= set(text.split())


def test_each_block_of_a_wide_table_says_whose_rows_they_are(asked):
    answer = asked("table(solved) from solvers by family, size > 100 as large")
    blocks = table_text(answer, 50).split("\n\n")
    assert len(blocks) > 1 and all(block.split()[:2] == ["family", "large"] for block in blocks)


@given(st.lists(NUMBERS, min_size=1, max_size=5))
def test_no_number_is_rounded_beyond_recognition(numbers):
    spelled = number_format(numbers)
    for number in numbers:
        text = spelled(number)
        if text[0] in "<>":
            assert 0 < number / float(text[1:]) < 1
        elif abs(number) < 1e308:
            assert float(text) == pytest.approx(number, rel=0.051, abs=0.0005 * ("e" not in text))
            assert bool(float(text)) == bool(number)
