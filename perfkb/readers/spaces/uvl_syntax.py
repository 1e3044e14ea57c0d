"""Runs the parser of the Universal Variability Language, quickly and within limits."""

import re
from typing import Any

from antlr4 import DFA, CommonTokenStream, InputStream, LexerATNSimulator, PredictionContextCache
from antlr4.error.ErrorListener import ErrorListener
from uvl.UVLCustomLexer import UVLCustomLexer
from uvl.UVLPythonParser import UVLPythonParser

from perfkb.errors import PerfkbError
from perfkb.expressions.grammar import MAX_DEPTH

MAX_LENGTH = 2_000_000
MAX_TOKENS = 150_000
_STATES = [DFA(state, number) for number, state in enumerate(UVLCustomLexer.atn.decisionToState)]
_PIECE = re.compile(
    r"""
      (?P<comment> //[^\n]* | /\*.*?\*/[ \t]* )
    | (?P<unclosed> /\* )
    | "[^"\n]*" | '[^'\n]*'
    | [a-zA-Z][\w#§%?\\';]*  # a name, in which an apostrophe starts no text
    | [ \t]+ | .
    """,
    re.VERBOSE | re.DOTALL,
)


def without_comments(text: str) -> str:
    """Return the text that the parser can take, with each statement on the line where it starts.

    The grammar's own rule for comments is greedy: it would drop everything from the first `/*` to
    the last `*/`.
    """
    if len(text) > MAX_LENGTH:
        raise PerfkbError(f"this UVL has {len(text):,} characters; the limit is {MAX_LENGTH:,}")
    kept: list[str] = []
    owed_lines = 0
    in_indentation = True
    for found in _PIECE.finditer(text):
        piece = found[0]
        if found["unclosed"]:
            line = text.count("\n", 0, found.start()) + 1
            raise PerfkbError("this comment is never closed by */", place=f"line {line}")
        if found["comment"]:
            owed_lines += piece.count("\n")
            kept.append("" if in_indentation else " ")
        elif piece == "\n":
            kept.append("\n" * (1 + owed_lines))
            owed_lines = 0
            in_indentation = True
        else:
            kept.append(piece)
            in_indentation = in_indentation and piece.isspace()
    return "".join(kept)


def parse(text: str) -> Any:
    """Return the syntax tree of a text without comments."""
    if len(re.findall(r'"[^"\n]*"|\w+|\n|\S', text)) > MAX_TOKENS:
        raise PerfkbError(
            f"this UVL has more than {MAX_TOKENS:,} words, signs and lines, which is the limit"
        )
    lexer = _Lexer(text.rstrip())
    parser = UVLPythonParser(CommonTokenStream(lexer))
    for recogniser in (lexer, parser):
        recogniser.removeErrorListeners()
        recogniser.addErrorListener(_Refusal())
    return parser.featureModel()


class _Refusal(ErrorListener):
    def syntaxError(self, _: Any, __: Any, line: int, column: int, message: str, ___: Any) -> None:
        raise PerfkbError(f"this is not valid UVL: {message[:200]}", place=f"line {line}")


class _Lexer(UVLCustomLexer):
    """A lexer that ignores the first line's indentation, and is many times faster for it.

    The grammar asks before each token whether it is the file's first, which stops ANTLR from
    caching its start state. Here the answer is always no.
    """

    def __init__(self, text: str) -> None:
        super().__init__(InputStream(text))
        self._interp = _Caching(self, self.atn, _STATES, PredictionContextCache())

    def atStartOfInput(self) -> bool:
        return False

    def nextToken(self) -> Any:
        if self.opened > MAX_DEPTH:
            message = f"this is nested more than {MAX_DEPTH} levels deep"
            raise PerfkbError(message, place=f"line {self.line}")
        return super().nextToken()


class _Caching(LexerATNSimulator):
    def computeStartState(self, *arguments: Any) -> Any:
        state = super().computeStartState(*arguments)
        state.hasSemanticContext = False
        return state
