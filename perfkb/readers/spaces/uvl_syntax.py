"""Runs the parser of the Universal Variability Language, quickly and within limits."""

import re
from typing import Any

from antlr4 import DFA, CommonTokenStream, InputStream, LexerATNSimulator, PredictionContextCache
from antlr4.error.ErrorListener import ErrorListener
from uvl.UVLCustomLexer import UVLCustomLexer
from uvl.UVLPythonParser import UVLPythonParser

from perfkb.errors import PerfkbError
from perfkb.expressions.parser import MAX_DEPTH

MAX_LENGTH = 2_000_000
MAX_TOKENS = 150_000
_STATES = [DFA(state, number) for number, state in enumerate(UVLCustomLexer.atn.decisionToState)]


def parse(text: str) -> Any:
    if len(text) > MAX_LENGTH:
        raise PerfkbError(f"this UVL has {len(text):,} characters; the limit is {MAX_LENGTH:,}")
    if len(re.findall(r'"[^"\n]*"|\w+|\n|\S', text)) > MAX_TOKENS:
        raise PerfkbError(f"this UVL has more than {MAX_TOKENS:,} words, signs and lines, which is the limit")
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
    """The grammar asks before each token whether it is the file's first, which stops ANTLR from caching its start
    state and makes it many times slower. Here the answer is always no: indentation of the first line is ignored.
    """

    def __init__(self, text: str) -> None:
        super().__init__(InputStream(text))
        self._interp = _Caching(self, self.atn, _STATES, PredictionContextCache())

    def atStartOfInput(self) -> bool:
        return False

    def nextToken(self) -> Any:
        if self.opened > MAX_DEPTH:
            raise PerfkbError(f"this is nested more than {MAX_DEPTH} levels deep", place=f"line {self.line}")
        return super().nextToken()


class _Caching(LexerATNSimulator):
    def computeStartState(self, *arguments: Any) -> Any:
        state = super().computeStartState(*arguments)
        state.hasSemanticContext = False
        return state
