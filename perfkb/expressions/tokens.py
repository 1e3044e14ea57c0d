"""Splits a text into tokens, and explains one that the parser did not expect."""

import re
from typing import NamedTuple

from perfkb.errors import PerfkbError, Span, nearest_name

CLAUSES = (
    "from",
    "using",
    "where",
    "among",
    "cutoff",
    "missing",
    "by",
    "having",
    "order by",
    "top",
)
SECONDS = {
    "ms": 0.001,
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hour", "hours"), 3600.0),
}
EVALUATIONS = ("eval", "evals", "evaluation", "evaluations")
_TOKEN = re.compile(
    r"""(?P<blank>\s+|\#[^\n]*)
    | (?P<word>[^\W\d]\w*)
    | (?P<quoted>"(?:[^"]|"")+")
    | (?P<text>'(?:[^']|'')*')
    | (?P<number>(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<symbol><=|>=|<>|!=|==|->|\*\*|.)""",
    re.VERBOSE,
)
_LOOKAHEAD = 3
_OPERATOR_WORDS = ("and", "or", "like", "between")
_CLAUSES_OF_SQL = {"limit": "top", "group": "by", "sort": "order by"}
_COMPOUND_NAME = r"(?<![\w'\"])(?:\w[\w+]*(?:[-./][\w+]+)+|\d+[^\W\d]\w*)"
_NAME_REACH = 200
"""Characters on each side of an error in which such a name is sought."""


class Token(NamedTuple):
    """A piece of the text.

    `kind` is word, quoted, text, number, symbol or end. `key` is the text in lower case.

    No word is a keyword by itself, so `cutoff` can be a clause in one place and a name in another.
    """

    kind: str
    key: str
    span: Span

    @property
    def unquoted(self) -> str:
        text = self.span.text
        return text[1:-1].replace(text[0] * 2, text[0]) if text[0] in "'\"" else text


class Tokens:
    """A position in the tokens of a text."""

    def __init__(self, text: str) -> None:
        self._tokens = [
            Token(str(found.lastgroup), found[0].lower(), Span(text, *found.span()))
            for found in _TOKEN.finditer(text)
            if found.lastgroup != "blank"
        ]
        end = len(text.rstrip())
        self._tokens += [Token("end", "", Span(text, end, end + 1))] * _LOOKAHEAD
        self._position = 0

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[self._position + ahead]

    def take(self) -> Token:
        self._position += 1
        return self.peek(-1)

    def accept(self, *keys: str) -> Token | None:
        """Take the next token if it is one of these words or symbols."""
        return self.take() if self.peek().key in keys else None

    def expect(self, key: str) -> Token:
        if self.peek().key != key:
            raise self.unexpected()
        return self.take()

    def expect_kind(self, *kinds: str) -> Token:
        if self.peek().kind not in kinds:
            raise self.unexpected()
        return self.take()

    def unexpected(self) -> PerfkbError:
        """Return the error for the next token."""
        kind, key, span = self.peek()
        if kind == "end":
            is_open = span.source.count("(") > span.source.count(")")
            hint = "A parenthesis is still open." if is_open else ""
            return PerfkbError("the text ends too early", span=span, hint=hint)
        if key in ("'", '"') and key not in span.source[span.end :]:
            return PerfkbError("this quote is never closed", span=span)
        shown = span.text[0] if kind in ("text", "quoted") else span.text
        return PerfkbError(f"unexpected '{shown}'", span=span, hint=_advice(self.peek()))


def _advice(token: Token) -> str:
    if token.key in ("&", "|", "!"):
        return "Conditions are written with the words and, or and not."
    if token.key in ("into", "with"):
        return "A statement ends in its clauses, then into 'FILE', then with NAME = VALUE, ..."
    if token.key in CLAUSES:
        return (
            "Clauses end a statement or a parenthesis of their own, "
            "as in: diff((sbs where size > 9), vbs)."
        )
    if token.key in _OPERATOR_WORDS:
        return (
            f"`{token.key}` needs a value before it and one after it, "
            "as in: name like 'a%' and n > 1."
        )
    if token.key == "order":
        return "Write: order by COLUMN."
    if token.key == "as":
        return "Only `by` takes `as`. Name a column as in: table(ratio = score / solved)."
    if token.key == "[":
        return "A list has no positions. Take the first row with (QUESTION top 1)."
    if token.key in (*SECONDS, *EVALUATIONS):
        return "Only `cutoff` takes a unit, as in `cutoff 2min` or `cutoff t min`."
    if (quoting := quoting_advice(token.span)) or token.kind != "word":
        return quoting
    words = (*CLAUSES, *_OPERATOR_WORDS)
    if near := _CLAUSES_OF_SQL.get(token.key) or nearest_name(token.key, words):
        return f"Did you mean '{near}'?"
    return f"Statements end with ';'. The clauses are {', '.join(CLAUSES)}."


def quoting_advice(span: Span) -> str:
    """Return advice to quote, if the span touches something like `kissat-3.1.0`."""
    start = max(0, span.start - _NAME_REACH)
    for found in re.finditer(_COMPOUND_NAME, span.source[start : span.start + _NAME_REACH]):
        if found.start() <= span.start - start <= found.end():
            name = found[0]
            return f"If {name} is one name, quote it: '{name}'. A column is written \"{name}\"."
    return ""
