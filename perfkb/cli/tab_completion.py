"""What can come next in a statement that is still being typed."""

import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from perfkb.api.known_names import Names, Vocabulary
from perfkb.cli.parameters import Format
from perfkb.cli.session import CLAUSE_HELP, COMMANDS
from perfkb.names import spell_name, spell_value
from perfkb.questions.catalogue import Question
from perfkb.questions.clauses import POLICIES

Offers = dict[str, str]
"""What to insert, and what it is."""

_MOST_OFFERS = 500
_TOKEN = re.compile(r"""#[^\n]*|'(?:[^']|'')*'?|"(?:[^"]|"")*"?|\w[\w.]*|[<>!=]=|<>|\S""")
_CLAUSES = {name: meaning for name, (_, meaning) in CLAUSE_HELP.items()}
_OPERATORS = ("and", "or", "not", "in", "like", "between")
_KEYWORDS = (*_CLAUSES, *_OPERATORS, "let", "assert")
_COMPARATORS = ("=", "!=", "<>", "==", "<", "<=", ">", ">=", "in", "like")


class _Level(NamedTuple):
    """A statement or an open parenthesis: the word before it, and its tokens so far."""

    opener: str
    tokens: list[str]


def completions(text: str, vocabulary: Vocabulary, bound: Iterable[str] = ()) -> tuple[str, Offers]:
    """The unfinished word at the end of the text, and what may replace it."""
    last = [found for found in _TOKEN.finditer(text) if found.end() == len(text)]
    typed = last[0][0] if last and re.match(r"""[\w'"]""", last[0][0]) else ""
    before = text.removesuffix(typed)
    if before.strip() == ".":
        typed, offers = f".{typed}", {name: meaning for name, (_, meaning) in COMMANDS.items()}
    elif command := re.fullmatch(r"\s*(?:\.(\w+)|(help))\s.*", before, re.S):
        offers = _after_command(command[1] or command[2], vocabulary)
    else:
        offers = _in_statement(_levels(before), vocabulary, dict.fromkeys(bound, "let"))
    sought = typed.strip("'\"").lower()
    starting = {
        offer: meaning
        for offer, meaning in offers.items()
        if offer.lstrip("'\"").lower().startswith(sought)
    }
    fitting = starting or {
        offer: meaning for offer, meaning in offers.items() if sought in offer.lower()
    }
    return typed, dict(list(fitting.items())[:_MOST_OFFERS])


def hint(text: str, vocabulary: Vocabulary) -> str:
    """Return one line of help on the innermost question that is being typed."""
    for opener, tokens in reversed(_levels(text)):
        for word in (opener, *tokens[:1]):
            if word in vocabulary.questions:
                question = vocabulary.questions[word]
                return f"{question.signature}: {question.description}"
    return "End a statement with ; and press Enter."


def _after_command(command: str, vocabulary: Vocabulary) -> Offers:
    known = {
        "help": [*vocabulary.questions, *_CLAUSES],
        "format": [*Format],
        "describe": [*vocabulary.datasets],
    }
    return dict.fromkeys(known.get(command, ()), "")


def _levels(text: str) -> list[_Level]:
    levels = [_Level("", [])]
    for token in _TOKEN.findall(text):
        if token == ";":
            levels = [_Level("", [])]
        elif token in ("(", "["):
            is_call = token == "(" and levels[-1].tokens
            levels.append(_Level(levels[-1].tokens[-1] if is_call else token, []))
        elif token in (")", "]") and len(levels) > 1:
            levels.pop()
            levels[-1].tokens.append(token)
        elif not token.startswith("#"):
            levels[-1].tokens.append(token)
    return levels


def _ends_a_value(token: str) -> bool:
    return token.lower() not in _KEYWORDS and bool(re.match(r"""[\w'")\]]""", token))


def _in_statement(levels: list[_Level], vocabulary: Vocabulary, bound: Offers) -> Offers:
    tokens = [token for level in levels for token in level.tokens]
    chosen = [
        name.strip("'\"") for word, name in itertools.pairwise(tokens) if word.lower() == "from"
    ]
    datasets = [
        names for name, names in vocabulary.datasets.items() if name in chosen[-1:] or not chosen
    ]
    clause = next((token.lower() for token in reversed(tokens) if token.lower() in _CLAUSES), None)
    opener, own = levels[-1]
    if own and _ends_a_value(own[-1]):
        operators = _OPERATORS if clause in ("where", "among") else ()
        return _CLAUSES | dict.fromkeys(operators, "")
    values = {name: question.description for name, question in vocabulary.questions.items()}
    values |= bound | dict.fromkeys(vocabulary.models, "model")
    call = next((level for level in reversed(levels) if level.opener != "["), levels[0])
    if call.opener in vocabulary.questions and not _CLAUSES.keys() & set(call.tokens):
        return _argument(vocabulary.questions[call.opener], call.tokens, datasets, values)
    match clause:
        case "from":
            return _spelled(vocabulary.datasets, "dataset")
        case "using" if len(levels) > 1 and not own:
            return _fields(datasets, "run")
        case "using":
            return dict.fromkeys(vocabulary.criteria, "")
        case "missing":
            return dict.fromkeys(POLICIES, "")
        case "by":
            return _fields(datasets, "instance") | _fields(datasets, "algorithm")
        case "among" if opener == "[" and levels[-2].tokens[-1:] == ["among"]:
            return _members(datasets, "algorithm")
        case "where" | "among":
            return _in_condition(levels, datasets, "instance" if clause == "where" else "algorithm")
        case "top" | "cutoff":
            return {}
    return values | ({} if tokens else {"let": "Name a value", "assert": "Check a condition"})


def _in_condition(levels: list[_Level], datasets: list[Names], owner: str) -> Offers:
    listed = len(levels) > 1 and levels[-2].tokens[-1:] == ["in"]
    tokens = [token for token in levels[-2 if listed else -1].tokens if token != "not"]
    field, operator = ["", "", *tokens][-2:]
    if operator not in _COMPARATORS:
        return _fields(datasets, owner)
    return {
        spell_value(value): ""
        for names in datasets
        for value in names[owner].get(field.strip('"'), ())
    }


def _argument(
    question: Question, tokens: list[str], datasets: list[Names], values: Offers
) -> Offers:
    """The parameter's kind picks the names."""
    named = tokens[-2] if tokens[-1:] == ["="] and len(tokens) > 1 else None
    parameters = (
        [p for p in question.parameters if p.name == named]
        or question.parameters[tokens.count(",") :]
        or question.parameters[-1:]
    )
    kind = parameters[0].kind if parameters else None
    keywords = {
        f"{p.name} = ": "parameter" for p in question.parameters if p.mark == "?" and not named
    }
    match kind:
        case "algorithm" | "algorithms":
            return _members(datasets, "algorithm") | keywords | values
        case "instance":
            return _members(datasets, "instance") | keywords
        case "attribute":
            return _fields(datasets, "instance") | keywords
        case "model" | "models":
            return values | keywords
        case "number" | None:
            return keywords
    return keywords | _fields(datasets, "algorithm")


def _fields(datasets: list[Names], owner: str) -> Offers:
    return {spell_name(field): f"of {owner}s" for names in datasets for field in names[owner]}


def _members(datasets: list[Names], owner: str) -> Offers:
    return {spell_value(name): owner for names in datasets for name in names[owner]["name"]}


def _spelled(names: Iterable[str], meaning: str) -> Offers:
    return {name if spell_name(name) == name else spell_value(name): meaning for name in names}
