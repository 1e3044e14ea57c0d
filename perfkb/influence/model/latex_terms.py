"""Terms, names and numbers in LaTeX, for amsmath and MathJax alike."""

import re
from collections.abc import Iterable
from typing import Any

import sympy
from sympy.core.symbol import Str

from perfkb.influence.model.options import Options
from perfkb.influence.model.terms import Above, Is, Term, ordered_factors, signed_sum

DIGITS = 6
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


def latex_summands(terms: Iterable[tuple[Term, float]], options: Options) -> list[str]:
    """Each term with its coefficient and sign. The first has no plus."""
    texts: list[str] = []
    for term, coefficient in terms:
        factors = [_factor(factor) for factor in ordered_factors(term, options)]
        if abs(coefficient) != 1 or not factors:
            factors.insert(0, _number(abs(coefficient)))
        product = r" \cdot ".join(factors)
        if coefficient < 0:
            texts.append(f"- {product}")
        else:
            texts.append(f"+ {product}" if texts else product)
    return texts or ["0"]


def latex_name(text: str, font: str = "mathit") -> str:
    return rf"\{font}{{{''.join(map(_escaped, text))}}}"


def _escaped(character: str) -> str:
    if not character.isprintable():
        character = " "
    if character.isascii():
        return _ESCAPED.get(character, character)
    return rf"\text{{{character}}}"


def _number(value: float) -> str:
    digits, _, exponent = f"{value:.{DIGITS}g}".partition("e")
    return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits


def _factor(part: Any) -> str:
    if not isinstance(part, Str) and part.is_Add:
        return rf"\left({_latex(part)}\right)"
    return _latex(part)


def _latex(part: Any) -> str:
    if isinstance(part, Str):
        return latex_name(part.name, "mathrm")
    if part.is_Symbol:
        return latex_name(part.name)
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
