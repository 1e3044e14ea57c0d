"""What the shell does with a statement or a command. The file is open only while it answers."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from perfkb import Answer, KnowledgeBase, PerfkbError
from perfkb.answers.cells import printable
from perfkb.answers.presentation import check_kind
from perfkb.answers.terminal import wrapped
from perfkb.cli.failures import REFUSED, lacks_memory, report
from perfkb.cli.parameters import Format
from perfkb.cli.render import note, screen_width, show
from perfkb.cli.status_line import status_line
from perfkb.criteria.definition import parse_criterion
from perfkb.errors import unknown
from perfkb.expressions.tokens import CLAUSES
from perfkb.language.environment import Environment
from perfkb.language.lists import AGGREGATES
from perfkb.store.dependents import criterion_called

COMMANDS = {
    ".help": ("[NAME]", "This list, or the help of a question, criterion or clause"),
    ".questions": ("", "List the questions"),
    ".list": ("", "List the datasets"),
    ".describe": ("[DATASET]", "Show what a dataset holds"),
    ".format": ("NAME", f"Print as {', '.join(Format)}"),
    ".plot": ("FILE [CHART]", "Draw the last answer"),
    ".save": ("NAME", "Store the last answer, a model"),
    ".sql": ("SELECT", "Read the raw data"),
    ".quit": ("", "Leave; so does Ctrl-D"),
}
CLAUSE_HELP = {
    "from": ("DATASET, ...", "Which runs"),
    "using": ("CRITERION", "How they are judged"),
    "where": ("CONDITION", "Which instances"),
    "among": ("CONDITION or [a, b]", "Which algorithms"),
    "cutoff": ("SECONDS", "Judge as if the limit had been lower"),
    "missing": ("worst, drop or estimate", "What to do about missing runs"),
    "by": ("ATTRIBUTE", "Ask once per value"),
    "having": ("CONDITION", "Which rows of the answer"),
    "order by": ("COLUMN [desc]", "In which order"),
    "top": ("N", "Only the first rows"),
}
LANGUAGE_HELP = {
    "let": ("NAME = ...", "Name a value. `let f(x) = ...` defines a function"),
    "assert": ("CONDITION", "Check it; if false, the exit status is 1"),
    "show": ("NAME as 'TEXT'", "Give an algorithm a display name"),
    "into": ("'FILE'", "Write the answer as a table or a picture"),
    "with": ("SETTING = VALUE", "Set how answers look"),
    **{name: ("LIST", f"One number, as in {name}(rank.score)") for name in AGGREGATES},
}
_COMMAND = re.compile(r"\s*(?:\.([a-z]+)|(help|quit|exit))(?![^\s;])(.*)", re.S)
_QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|#[^\n]*""")


def is_complete(text: str) -> bool:
    """A command ends with its line, and a statement with a semicolon or an empty line."""
    code = _QUOTED_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else "q", text).strip()
    closed = code.endswith(";") and not {"'", '"'} & set(code)
    return bool(closed or not code or _COMMAND.match(text) or re.search(r"\n[ \t]*$(?!\n)", text))


def _has_statement(text: str) -> bool:
    """Whether there is more than comments and semicolons."""
    shortened = _QUOTED_OR_COMMENT.sub(lambda found: found[0][0], text)
    return bool(shortened.strip(" \t\r\n;#"))


class Session:
    """A shell's state. `status` is the exit status that the inputs so far deserve."""

    def __init__(self, kb: KnowledgeBase, output: Format) -> None:
        self.kb = kb
        self.output = output
        self.environment = Environment()
        self.status = 0
        self.is_open = True
        self._last: Answer | None = None

    def run_lines(self, lines: Iterable[str]) -> int:
        """Runs piped input. It stops at the first refusal, and an empty line ends nothing."""
        text = ""
        padding = ""  # so that a message names the line of the whole input
        for number, line in enumerate(lines, 1):
            text += line
            if is_complete(text.rstrip()):
                self.run(padding + text.rstrip())
                text = ""
                padding = "\n" * number
            if self.status == REFUSED or not self.is_open:
                return self.status
        self.run(padding + text.rstrip())
        return self.status

    def run(self, text: str) -> None:
        try:
            with status_line():
                if found := _COMMAND.match(text):
                    self._command(found[1] or found[2], found[3].strip().removesuffix(";").strip())
                elif _has_statement(text):
                    self._show(*self.kb.script(text, environment=self.environment))
        except Exception as error:
            if lacks_memory(error):
                report(error)
            elif isinstance(error, PerfkbError):
                note(f"error: {error}")
            else:
                raise
            self.status = REFUSED

    def _show(self, *answers: Answer) -> None:
        for answer in answers:
            show(answer, self.output)
            if self.output != Format.json:
                print()
            self._last = answer
            self.status = max(self.status, int(not answer.holds))

    def _command(self, name: str, rest: str) -> None:
        usage = COMMANDS.get(f".{name}", ("",))[0]
        if not rest and usage[:1].isupper():
            raise PerfkbError(f"usage: .{name} {usage}")
        match name:
            case "quit" | "exit":
                self.is_open = False
            case "help":
                print(*wrapped(printable(self._help(rest)), screen_width()), "", sep="\n")
            case "questions":
                self._show(self.kb.question.list())
            case "list":
                self._show(self.kb.list())
            case "describe":
                self._show(self.kb.describe(_unquoted(rest) or None))
            case "sql":
                self._show(self.kb.sql(rest))
            case "format" if rest in tuple(Format):
                self.output = Format(rest)
            case "format":
                raise unknown("format", rest, Format)
            case "plot":
                found = re.fullmatch(r"(.*\.\S+)\s+(\w+)", rest)
                file, chart = found.groups() if found else (rest, None)
                self.kb.plot(
                    self._last_answer, Path(_unquoted(file)).expanduser(), check_kind(chart)
                )
                note(f"Wrote {_unquoted(file)}.")
            case "save":
                self.kb.model.save(_unquoted(rest), self._last_answer.as_model())
                note(f"Stored the model {rest}.")
            case _:
                raise unknown("command", f".{name}", COMMANDS)

    @property
    def _last_answer(self) -> Answer:
        if self._last is None:
            raise PerfkbError("there is no answer yet", hint="Ask a question first, such as: rank;")
        return self._last

    def _help(self, name: str) -> str:
        entries = {**CLAUSE_HELP, **LANGUAGE_HELP, **COMMANDS}
        lines = {
            key: f"  {f'{key} {usage}':<33}{meaning}" for key, (usage, meaning) in entries.items()
        }
        if name in lines:
            return lines[name]
        questions, criteria, *_ = self.kb.vocabulary()
        if name in criteria:
            return _criterion_help(name, criteria)
        if name in questions:
            question = questions[name]
            parts = [
                question.signature,
                question.description,
                question.example and f"Example: {question.example};",
            ]
            return "\n".join(filter(None, parts))
        if name:
            raise unknown("question, criterion or clause", name, [*questions, *criteria, *entries])
        return "\n".join(
            [
                "End a statement with ; or an empty line. Tab completes. "
                "`let NAME = ...` names anything.",
                f"\nQuestions: {', '.join(questions)}",
                f"\nCriteria: {', '.join(criteria)}",
                "\nClauses:",
                *(lines[clause] for clause in CLAUSES),
                "\nCommands:",
                *(lines[command] for command in COMMANDS),
            ]
        )


def _criterion_help(name: str, texts: Mapping[str, str]) -> str:
    criterion = parse_criterion(texts[name])
    parameters = [
        f"{parameter} = {default.span.text}" if default else parameter
        for parameter, default in criterion.parameters.items()
    ]
    head = f"{name}({', '.join(parameters)})" if parameters else name
    lines = [head, criterion.description]
    if criterion.alias:
        lines[0] += f" is {criterion.alias.span.text}"
        called = texts.get(criterion_called(criterion.alias) or "")
        lines.append(parse_criterion(called).description if called else "")
    lines.append(f"Its definition: perfkb criterion show {name}")
    return "\n".join(filter(None, lines))


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
