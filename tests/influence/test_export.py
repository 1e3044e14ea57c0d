import json
import math
import shutil
import subprocess

import pytest

from perfkb import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.influence.model.export import as_json, as_python
from perfkb.influence.model.from_formula import options_of_formula
from perfkb.influence.model.model import Model
from perfkb.influence.model.storage import from_json, to_json

NAME = "50% of_a {b} $\\c'"
FORMULA = (
    "1.5 - 2e-7*a*log(x)^2 + (codec = 'it''s')/x + max(x, 3)*(x > 2) + sqrt(x + a)"
    f' + ceil("{NAME}" / 2)'
)
CONFIGURATION = {"a": 1, "x": 4, "codec": "it's", NAME: 3}
VALUE = 1.5 - 2e-7 * math.log(4) ** 2 + 1 / 4 + 4 + math.sqrt(5) + 2


def written(text, binary=()):
    """As `model add` and `model get` would give it."""
    formula = parse_expression(text)
    return from_json(to_json(Model.from_formula(formula, options_of_formula(formula, binary))))


@pytest.mark.parametrize(
    ("formula", "value"), [(FORMULA, VALUE), (f"exp({FORMULA})", math.exp(VALUE))]
)
def test_python_and_json_give_the_same_predictions(formula, value):
    model = written(formula, ["a"])
    module = {}
    exec(as_python(model), module)
    again = written(json.loads(as_json(model))["expression"], ["a"])
    assert module["predict"](CONFIGURATION) == pytest.approx(value, rel=1e-14)
    assert again.predict(CONFIGURATION) == pytest.approx(value, rel=1e-14)


def test_a_stored_model_is_exported_by_the_formats_name(kb):
    model = kb.model.add("m", FORMULA, binary=["a"]).as_model()
    assert kb.model.export("m", "python") == as_python(model)
    assert kb.model.export("m", "json") == as_json(model)


def test_a_long_formula_is_read():
    formula = " + ".join(f"{n + 2} * root * (x > {n})" for n in range(500))
    assert len(written(formula).terms) == 500


def test_latex_reads_as_the_formula():
    latex = written("2 - 3e-7*page_size^2 + (x > 4)").latex()
    assert latex == r"2 - 3 \times 10^{-7} \cdot \mathit{page\_size}^{2} + [\mathit{x} > 4]"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_whatever_the_names(kb, write):
    kb.model.add("m", FORMULA, binary=["a"])
    preamble = r"\documentclass{article}\usepackage{amsmath}"
    body = kb.model.export("m", "latex")
    file = write(rf"{preamble}\begin{{document}}{body}\end{{document}}", "m.tex")
    command = ["pdflatex", "-halt-on-error", file]
    done = subprocess.run(command, cwd=file.parent, capture_output=True, input=b"")
    assert done.returncode == 0 and b"Overfull" not in done.stdout


def test_spl_conquerors_formulas_are_read():
    model = written("10 * root + 7 * A + -2 * A * x * x + 1.5E-1 * log10(x) * root", ["A"])
    assert model.predict({"A": 1, "x": 10}) == pytest.approx(10 + 7 - 200 + 0.15)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"log"', '"eval"'),
        ('"Symbol", "x"', '"Symbol", "y"'),
        ("3.0", "1e9"),
        ('"linear"', "1"),
        ("2.0", "NaN"),
    ],
)
def test_a_damaged_model_is_refused(old, new):
    text = to_json(written("2*log(x)^3"))
    with pytest.raises(PerfkbError, match="damaged"):
        from_json(text.replace(old, new))
