"""The functions that a script defines, each as a script that can stand alone."""

import re
from typing import NamedTuple

from perfkb.expressions.parser import parse_script
from perfkb.expressions.tree import Call, Let, Name, walk

_COMMENT_ABOVE = re.compile(r"((?:^[ \t]*#[^\n]*\n)*)[ \t]*let\s+\Z", re.I | re.M)
_LONGEST_COMMENT = 2_000


class Definition(NamedTuple):
    """A function. Its `text` has the earlier `let` statements that it needs, and then its own."""

    name: Name
    parameters: tuple[str, ...]
    comment: str
    text: str


def definitions_in(script: str) -> dict[str, Definition]:
    lets = [statement for statement in parse_script(script) if isinstance(statement, Let)]
    needs: dict[str, set[int]] = {}
    definitions = {}
    for at, let in enumerate(lets):
        used = {part.name for part in walk(let.value) if isinstance(part, Name | Call)}
        needed = {at}.union(*(needs.get(name, ()) for name in used - {*(let.parameters or ())}))
        needs[let.name.name] = needed
        if let.parameters is not None:
            text = "".join(_text(lets[earlier], script) for earlier in sorted(needed))
            comment = " ".join(line.strip("# \t\r") for line in _comment(let, script).splitlines())
            definitions[let.name.name] = Definition(let.name, let.parameters, comment, text)
    return definitions


def _comment(let: Let, script: str) -> str:
    start = let.name.span.start
    found = _COMMENT_ABOVE.search(script, max(start - _LONGEST_COMMENT, 0), start)
    return found[1] if found else ""


def _text(let: Let, script: str) -> str:
    return f"{_comment(let, script)}let {script[let.name.span.start : let.value.span.end]};\n"
