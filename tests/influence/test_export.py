import json
import math
import shutil
import subprocess

import pytest

from perfkb import PerfkbError
from perfkb.influence.model.storage import from_json, to_json

NAME = "50% of_a {b} $\\c'"
FORMULA = f"""1.5 - 2e-7*a*log(x)^2 + (codec = 'it''s')/x + max(x, 3)*(x > 2) + sqrt(x + a) + ceil("{NAME}" / 2)"""
CONFIGURATION = {"a": 1, "x": 4, "codec": "it's", NAME: 3}
VALUE = 1.5 - 2e-7 * math.log(4) ** 2 + 1 / 4 + 4 + math.sqrt(5) + 2


@pytest.mark.parametrize(
    ("formula", "value"), [(FORMULA, VALUE), (f"exp({FORMULA})", math.exp(VALUE))]
)
def test_python_and_json_give_the_same_predictions(kb, formula, value):
    kb.model.add("m", formula, binary=["a"])
    module = {}
    exec(kb.model.export("m", "python"), module)
    kb.model.add("again", json.loads(kb.model.export("m", "json"))["expression"], binary=["a"])
    assert module["predict"](CONFIGURATION) == pytest.approx(value, rel=1e-14)
    assert kb.model.get("again").predict(CONFIGURATION) == pytest.approx(value, rel=1e-14)


def test_a_long_formula_is_read(kb):
    assert (
        len(kb.model.add("m", " + ".join(f"{n + 2} * root * (x > {n})" for n in range(500))).rows)
        == 500
    )


def test_latex_reads_as_the_formula(kb):
    kb.model.add("m", "2 - 3e-7*page_size^2 + (x > 4)")
    assert (
        kb.model.get("m").latex()
        == r"2 - 3 \times 10^{-7} \cdot \mathit{page\_size}^{2} + [\mathit{x} > 4]"
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_whatever_the_names(kb, write):
    kb.model.add("m", FORMULA, binary=["a"])
    body = kb.model.export("m", "latex")
    file = write(
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}",
        "m.tex",
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", file], cwd=file.parent, capture_output=True, input=b""
    )
    assert done.returncode == 0 and b"Overfull" not in done.stdout


def test_spl_conquerors_formulas_are_read(kb):
    kb.model.add("m", "10 * root + 7 * A + -2 * A * x * x + 1.5E-1 * log10(x) * root", binary=["A"])
    assert kb.model.get("m").predict({"A": 1, "x": 10}) == pytest.approx(10 + 7 - 200 + 0.15)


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
def test_a_damaged_model_is_refused(kb, old, new):
    kb.model.add("m", "2*log(x)^3")
    with pytest.raises(PerfkbError, match="damaged"):
        from_json(to_json(kb.model.get("m")).replace(old, new))
