"""The arithmetic of SPL Conqueror's variability models, in perfkb's grammar."""

import re
from collections.abc import Collection

from perfkb.expressions.tree import Call, Node, Operation, children, names
from perfkb.names import spell_name
from perfkb.spaces.limits import refuse_long


def respelled(written: str, options: Collection[str]) -> str:
    """Return the formula with decimal points, quotes around odd names, and `log10(n)` for `[n]`."""

    def spelled(found: re.Match[str]) -> str:
        word = found[0]
        if word in options and not word.isdigit():
            return spell_name(word)
        return "1" if word == "root" else word

    text = re.sub(r"[\w.]+", spelled, " ".join(written.replace(",", ".").split()))
    return text.replace("[", "log10(").replace("]", ")")


def with_zero_for_undefined(node: Node) -> str:
    """Return a constraint's text, with `log10(0)` and `x / 0` as 0, as SPL Conqueror has them.

    In perfkb's grammar both are null, and a comparison with null would exclude nothing.
    """
    parts = [with_zero_for_undefined(child) for child in children(node)]
    match node:
        case Call("log10", (argument,)) if names(argument):
            text = f"log10({_one_for_zero(parts[0])})"
        case Operation("/", (_, divisor)) if names(divisor):
            text = f"({parts[0]} * ({parts[1]} != 0) / {_one_for_zero(parts[1])})"
        case _:
            return _around(node, parts)
    refuse_long([text])  # each level of nesting multiplies the length
    return text


def _one_for_zero(text: str) -> str:
    return f"({text} + ({text} = 0))"


def _around(node: Node, parts: list[str]) -> str:
    """Return the node as it was written, with these texts in place of its children."""
    source = node.span.source
    position = node.span.start
    pieces = []
    for child, part in zip(children(node), parts, strict=True):
        pieces += [source[position : child.span.start], part]
        position = child.span.end
    return "".join([*pieces, source[position : node.span.end]])
