"""A model in LaTeX, for amsmath and MathJax alike."""

import re
from typing import TYPE_CHECKING, Any

import sympy
from sympy.core.symbol import Str

from perfkb.influence.model.terms import Above, Is, ordered_factors

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model

DIGITS = 6
_WIDTH = 70
"""About so many visible characters fit on a line."""
_ESCAPED = {
    "\\": r"\backslash{}",
    "^": r"\hat{\ }",
    "~": r"{\sim}",
    "-": r"\text{-}",
    "'": r"\text{'}",
}
_ESCAPED |= {"`": r"\text{'}", '"': r"\text{''}", "<": "{<}", ">": "{>}"} | {
    each: "\\" + each for each in "#$%&_{} "
}
_FENCES = {
    sympy.Abs: ("|", "|"),
    sympy.floor: (r"\lfloor ", r"\rfloor "),
    sympy.ceiling: (r"\lceil ", r"\rceil "),
}


def summands(model: "Model") -> list[str]:
    """The terms of the sum, each with its sign; the first has no plus. On the log scale, the sum is an exponent."""
    texts: list[str] = []
    for term in model.ordered_terms:
        coefficient, factors = (
            model.terms[term],
            [*map(_factor, ordered_factors(term, model.options))],
        )
        size = [] if factors and abs(coefficient) == 1 else [_number(abs(coefficient))]
        texts.append(
            ("- " if coefficient < 0 else "+ " if texts else "")
            + r" \cdot ".join([*size, *factors])
        )
    return texts or ["0"]


def inline(model: "Model") -> str:
    """The formula on one line, without dollar signs."""
    total = " ".join(summands(model))
    return rf"\exp\left({total}\right)" if model.scale == "log" else total


def display(model: "Model") -> str:
    """An equation that is broken into lines, and across pages."""
    measure = _name(model.measure) if model.measure else r"\Pi"
    head = rf"\log {measure}" if model.scale == "log" else measure
    lines = [""]
    for summand in summands(model):
        if lines[-1] and _length(head + lines[-1] + summand) > _WIDTH:
            lines.append("")
        lines[-1] += f" {summand}"
    body = " \\displaybreak[0] \\\\\n  &".join(lines)
    return f"\\begin{{align*}}\n{head} = {{}}\n  &{body}\n\\end{{align*}}\n"


def _length(latex: str) -> int:
    """A command is about one character, and a space stands for the room around an operator."""
    return len(re.sub(r"\\[a-z]+", ".", re.sub(r"\\(math..|text|left|right)|[{}]", "", latex)))


def _name(text: str, font: str = "mathit") -> str:
    def escaped(character: str) -> str:
        character = character if character.isprintable() else " "
        return _ESCAPED.get(
            character, character if character.isascii() else rf"\text{{{character}}}"
        )

    return rf"\{font}{{{''.join(map(escaped, text))}}}"


def _number(value: float) -> str:
    digits, _, exponent = f"{value:.{DIGITS}g}".partition("e")
    return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits


def _factor(part: Any) -> str:
    return (
        rf"\left({_latex(part)}\right)"
        if not isinstance(part, Str) and part.is_Add
        else _latex(part)
    )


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
        return inner[0] + "".join(
            f" - {each[1:]}" if each.startswith("-") else f" + {each}" for each in inner[1:]
        )
    if part.is_Pow:
        bare = part.base.is_Symbol or inner[0].isdigit()
        return f"{inner[0]}^{{{inner[1]}}}" if bare else rf"\left({inner[0]}\right)^{{{inner[1]}}}"
    if isinstance(part, Is | Above):
        return f"[{inner[0]} {'=' if isinstance(part, Is) else '>'} {inner[1]}]"
    if fences := _FENCES.get(part.func):
        return rf"\left{fences[0]}{inner[0]}\right{fences[1]}"
    return rf"\{part.func.__name__.lower()}\left({', '.join(inner)}\right)"
