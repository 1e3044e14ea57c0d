"""A model in LaTeX, for amsmath and MathJax alike."""

import re
from typing import TYPE_CHECKING, Any

import sympy
from sympy.core.symbol import Str

from perfkb.influence.model.terms import Above, Is, ordered_factors, signed_sum

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model

_WIDTH = 70
"""About so many visible characters fit on a line."""
_DIGITS = 6
_ESCAPED = {
    "\\": r"\backslash{}",
    "^": r"\hat{\ }",
    "~": r"{\sim}",
    "-": r"\text{-}",
    "'": r"\text{'}",
    "`": r"\text{'}",
    '"': r"\text{''}",
    "<": "{<}",
    ">": "{>}",
    **{character: "\\" + character for character in "#$%&_{} "},
}
_FENCES = {
    sympy.Abs: ("|", "|"),
    sympy.floor: (r"\lfloor ", r"\rfloor "),
    sympy.ceiling: (r"\lceil ", r"\rceil "),
}


def inline(model: "Model") -> str:
    total = " ".join(_summands(model))
    return rf"\exp\left({total}\right)" if model.scale == "log" else total


def display(model: "Model") -> str:
    """Return an equation that is broken into lines, and across pages."""
    measure = _name(model.measure) if model.measure else r"\Pi"
    head = rf"\log {measure}" if model.scale == "log" else measure
    lines = [""]
    for summand in _summands(model):
        if lines[-1] and _length(head + lines[-1] + summand) > _WIDTH:
            lines.append("")
        lines[-1] += f" {summand}"
    body = " \\displaybreak[0] \\\\\n  &".join(lines)
    return f"\\begin{{align*}}\n{head} = {{}}\n  &{body}\n\\end{{align*}}\n"


def _length(latex: str) -> int:
    """A command is about one character, and a space stands for the room around an operator."""
    visible = re.sub(r"\\(math..|text|left|right)|[{}]", "", latex)
    return len(re.sub(r"\\[a-z]+", ".", visible))


def _summands(model: "Model") -> list[str]:
    """Return each term with its coefficient and sign. The first has no plus."""
    texts: list[str] = []
    for term in model.ordered_terms:
        coefficient = model.terms[term]
        factors = [_factor(factor) for factor in ordered_factors(term, model.options)]
        if abs(coefficient) != 1 or not factors:
            factors.insert(0, _number(abs(coefficient)))
        product = r" \cdot ".join(factors)
        if coefficient < 0:
            texts.append(f"- {product}")
        else:
            texts.append(f"+ {product}" if texts else product)
    return texts or ["0"]


def _name(text: str, font: str = "mathit") -> str:
    return rf"\{font}{{{''.join(map(_escaped, text))}}}"


def _escaped(character: str) -> str:
    if not character.isprintable():
        character = " "
    if character.isascii():
        return _ESCAPED.get(character, character)
    return rf"\text{{{character}}}"


def _number(value: float) -> str:
    digits, _, exponent = f"{value:.{_DIGITS}g}".partition("e")
    return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits


def _factor(part: Any) -> str:
    if not isinstance(part, Str) and part.is_Add:
        return rf"\left({_latex(part)}\right)"
    return _latex(part)


def _latex(part: Any) -> str:
    if isinstance(part, Str):
        return _name(part.name, "mathrm")
    if part.is_Symbol:
        return _name(part.name)
    if part.is_number:
        return _number(float(part))
    if part.is_Mul:
        return re.sub(r"^-1 \\cdot ", "-", r" \cdot ".join(map(_factor, part.args)))
    inner = [_latex(argument) for argument in part.args]
    if part.is_Add:
        return signed_sum(inner)
    if part.is_Pow:
        base, power = inner
        if not (part.base.is_Symbol or base.isdigit()):
            base = rf"\left({base}\right)"
        return f"{base}^{{{power}}}"
    if isinstance(part, Is | Above):
        return f"[{inner[0]} {'=' if isinstance(part, Is) else '>'} {inner[1]}]"
    if part.func in _FENCES:
        left, right = _FENCES[part.func]
        return rf"\left{left}{inner[0]}\right{right}"
    return rf"\{part.func.__name__.lower()}\left({', '.join(inner)}\right)"
