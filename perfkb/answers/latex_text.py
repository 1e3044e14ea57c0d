"""Users' text and numbers, as pdflatex sets them."""

import re
import unicodedata

from perfkb.answers.cells import printable
from perfkb.answers.presentation import Presentation

_SPECIAL = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    # After \\, a bracket or star would be read as its argument.
    **{sign: f"{{{sign}}}" for sign in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "µ": r"\ensuremath{\mu}",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "\N{MINUS SIGN}": "$-$",
    "\n": " ",
    "\t": " ",
}
_BEYOND_ACCENTS = "ßæÆøØœŒłŁ°±\u00d7·§\u2013—…"
_WITH_SPREAD_OR_MARK = re.compile(r"[-+<>0-9.e]+ [-+=<>0-9.e ()±\u2212]+")
_ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327"
_GREEK_WITHOUT_COMMAND = "\N{GREEK SMALL LETTER OMICRON}\N{GREEK SMALL LETTER FINAL SIGMA}"


def escaped(text: str) -> str:
    """Keep the text as it is. A character that its fonts lack shows its code point."""
    composed = unicodedata.normalize("NFC", printable(text))
    # Two hyphens would become a dash.
    return re.sub(r"-(?=-)", "-{}", "".join(map(settable, composed)))


def settable(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    if character.isascii() or character in _BEYOND_ACCENTS:
        return character
    is_latin = "\u00c0" <= character <= "\u017e"
    if is_latin and unicodedata.normalize("NFD", character)[-1] in _ACCENTS:
        return character
    is_greek = "\N{GREEK SMALL LETTER ALPHA}" <= character <= "\N{GREEK SMALL LETTER OMEGA}"
    if is_greek and character not in _GREEK_WITHOUT_COMMAND:
        name = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{name}$"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def number(cell: str) -> str:
    if found := re.fullmatch(r"(-?[0-9.]+)e([-+][0-9]+)", cell):
        mantissa, power = found[1], int(found[2])
        return rf"${mantissa} \times 10^{{{power}}}$" if power else f"${mantissa}$"
    if re.fullmatch(r"(-|<|>-)[0-9.]+", cell):
        return f"${cell}$"
    if _WITH_SPREAD_OR_MARK.fullmatch(cell):
        return re.sub(r"[-+=<>±\u2212]+", lambda signs: _as_mathematics(signs[0]), cell)
    return escaped(cell)


def _as_mathematics(signs: str) -> str:
    return "${}$".format(signs.replace("±", r"\pm").replace("\N{MINUS SIGN}", "-"))


def bold(source: str) -> str:
    return rf"\textbf{{\boldmath {source}}}" if "$" in source else rf"\textbf{{{source}}}"


def preamble(packages: list[str], basis: str, shown: Presentation) -> list[str]:
    """Return comments on the packages, and on the `basis` unless the caption will state that."""
    comments = [rf"Needs \usepackage{{{','.join(packages)}}}"]
    if shown.bare or shown.caption is not None:
        comments += printable(basis).splitlines()
    return [f"% {comment}" for comment in comments]


def caption(default: str, shown: Presentation) -> str:
    text = escaped(default if shown.caption is None else shown.caption)
    return rf"\caption{{{text}}}" + (rf"\label{{{shown.label}}}" if shown.label else "")


def in_one_line(text: str) -> str:
    lines = [line.strip().removesuffix(".") for line in text.replace("`", "").splitlines()]
    return ". ".join(lines) + "."
