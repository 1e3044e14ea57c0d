"""A model as a displayed equation in LaTeX, for amsmath and MathJax alike."""

import re

from perfkb.influence.model.latex_terms import latex_name
from perfkb.influence.model.model import Model

_WIDTH = 70
"""About so many visible characters fit on a line."""


def display(model: Model) -> str:
    """An equation that is broken into lines, and across pages."""
    measure = latex_name(model.measure) if model.measure else r"\Pi"
    head = rf"\log {measure}" if model.scale == "log" else measure
    lines = [""]
    for summand in model.latex_summands():
        if lines[-1] and _length(head + lines[-1] + summand) > _WIDTH:
            lines.append("")
        lines[-1] += f" {summand}"
    body = " \\displaybreak[0] \\\\\n  &".join(lines)
    return f"\\begin{{align*}}\n{head} = {{}}\n  &{body}\n\\end{{align*}}\n"


def _length(latex: str) -> int:
    """A command is about one character, and a space stands for the room around an operator."""
    visible = re.sub(r"\\(math..|text|left|right)|[{}]", "", latex)
    return len(re.sub(r"\\[a-z]+", ".", visible))
