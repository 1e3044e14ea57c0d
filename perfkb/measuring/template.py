"""A command with placeholders. Each word stays one word, and no shell sees it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from perfkb.errors import PerfkbError, suggestion
from perfkb.expressions.domains import Value
from perfkb.measuring.masking import masked
from perfkb.measuring.option_flags import positional
from perfkb.spaces.space import Space

RESERVED = ("instance", "repetition")
_DEEPEST = 8


class Placeholder(NamedTuple):
    """A `{name}`, or a condition with a `text`: `{name?text}`, `{!name?text}`, `{name=x?text}`."""

    name: str
    text: "Parts | None" = None
    negated: bool = False
    value: str | None = None


Parts: TypeAlias = list[str | Placeholder]


def _opening_pattern(known: Iterable[str]) -> re.Pattern[str]:
    """Match `{name}`, or a condition up to its `?`. A known name may have any characters."""
    names = "|".join([*map(re.escape, known), r"[^\W\d][\w.-]*"])
    condition = r"(?:=(?P<value>[^{}?]*))?(?P<question>\?)"
    return re.compile(rf"\{{(?P<negation>!?)(?P<name>{names})(?:{condition}|\}})")


class Template:
    """A parsed command. `named` holds the options and reserved names that it mentions."""

    def __init__(
        self, words: Sequence[str], space: Space, spellings: Mapping[tuple[str, Value], str]
    ) -> None:
        if not words:
            raise PerfkbError("there is no command to measure", hint="Put it last, after --.")
        for name in RESERVED:
            if name in space.options:
                raise PerfkbError(f"an option cannot be called '{name}'")
        self._space = space
        self._spellings = spellings
        self._known = [*space.options, *RESERVED]
        self._opening = _opening_pattern(self._known)
        self.named: set[str] = set()
        self._words = [self._parse(word, 0, 0)[0] for word in words]

    def fill(self, values: Mapping[str, Value]) -> tuple[str, ...]:
        """Return the command for these values.

        A word is left out if it holds an absent option, or only conditions that came to nothing.
        """
        filled = [(parts, self._join(parts, values)) for parts in self._words]
        words = tuple(word for parts, word in filled if word is not None and (word or not parts))
        if not words:
            raise PerfkbError("in some configurations nothing is left of the command")
        if any("\0" in word for word in words):
            raise PerfkbError("a command cannot hold a null character")
        return words

    def _join(self, parts: Iterable[str | Placeholder], values: Mapping[str, Value]) -> str | None:
        word = ""
        for part in parts:
            if isinstance(part, str):
                word += part
                continue
            value = values[part.name]
            if part.text is not None:
                if self._holds(part, value):
                    word += self._join(part.text, values) or ""
            elif value is None:
                return None
            elif isinstance(value, str):
                word += value
            else:
                word += self._spellings.get((part.name, value), positional(value))
        return word

    def _holds(self, condition: Placeholder, value: Value) -> bool:
        option = self._space.options.get(condition.name)
        if condition.value is not None:
            holds = value == self._meant(condition.name, condition.value)
        elif option and option.kind == "binary":
            holds = value == 1
        else:
            holds = value is not None
        return holds != condition.negated

    def _meant(self, name: str, text: str) -> Value:
        option = self._space.options.get(name)
        numeric = option.kind != "categorical" if option else name == "repetition"
        value = float(text) if numeric and re.fullmatch(r"-?\d+(\.\d+)?", text) else text
        if option and self._space.domains[name].position(value) is None:
            raise PerfkbError(
                f"'{name}' is never {text}", hint=f"It is one of {option.spell_values()}."
            )
        return value

    def _parse(self, word: str, at: int, depth: int) -> tuple[Parts, int]:
        """Parse from `at` to the end of the word, or of the condition that `at` is in."""
        if depth > _DEEPEST:
            raise PerfkbError(f"conditions in a command nest at most {_DEEPEST} deep")
        parts: Parts = []
        braces = 0
        while at < len(word):
            if depth and not braces and word[at] == "}":
                return parts, at + 1
            doubled = word[at] == "{" and self._opening.match(word, at + 1)
            found = self._opening.match(word, at)
            if doubled and not doubled["question"] and word.startswith("}", doubled.end()):
                parts.append(doubled[0])  # {{name}} stands for the text {name}
                at = doubled.end() + 1
            elif found and (found["name"] in self._known or not word.endswith("$", 0, at)):
                placeholder, at = self._placeholder(word, found, depth)
                parts.append(placeholder)
            else:
                braces += {"{": 1, "}": -1}.get(word[at], 0)
                parts.append(word[at])
                at += 1
        if depth:
            raise PerfkbError(
                f"a brace is not closed in {masked([word])}",
                hint="Quote a placeholder that has a space in it.",
            )
        return parts, at

    def _placeholder(self, word: str, found: re.Match[str], depth: int) -> tuple[Placeholder, int]:
        negation, name, value, question = found.group("negation", "name", "value", "question")
        if name not in self._known:
            escape = f"For the braces themselves, write {{{{{name}}}}}."
            hint = f"{suggestion(name, self._known)} {escape}"
            raise PerfkbError(f"the command has {{{name}}}, but no option has that name", hint=hint)
        if negation and not question:
            raise PerfkbError(f"{found[0]} needs a text, as in {{!{name}?TEXT}}")
        self.named.add(name)
        if value is not None:
            self._meant(name, value)
        text, end = self._parse(word, found.end(), depth + 1) if question else (None, found.end())
        return Placeholder(name, text, bool(negation), value), end
