"""A pattern such as `logs/{algorithm}/{instance}.*`, which picks logs and names their runs."""

import itertools
import re
from pathlib import Path, PurePosixPath

from perfkb.errors import PerfkbError
from perfkb.readers.archives import ARCHIVES, COMPRESSIONS

PATTERN_HINT = "Name logs by a pattern in quotes, such as 'logs/{algorithm}/{instance}.*'."
_ARCHIVES = (*ARCHIVES, *(f".tar{suffix}" for suffix in COMPRESSIONS))
_PLACEHOLDER = re.compile(r"\{(?P<name>[^\W\d]\w*)(?::(?P<values>[^{}/]*))?\}")
_TOKEN = re.compile(rf"{_PLACEHOLDER.pattern}|\*\*/|\*+|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:[^/]+/)*?", "*": "[^/]*?", "?": "[^/]"}
"""A wildcard takes as little as it can, so `{instance}.*` leaves off only the last suffix."""
_WILDCARDS_IN_VALUES = {"**": ".+", "*": "[^/]*", "?": "[^/]"}


def is_pattern(path: Path) -> bool:
    return bool(_PLACEHOLDER.search(str(path))) and not path.exists()


class PathPattern:
    """A pattern, whose logs are sought below `root`: a folder, or a place in an archive."""

    def __init__(self, path: Path) -> None:
        self.text = path.as_posix()
        parts = PurePosixPath(self.text).parts
        fixed = list(itertools.takewhile(lambda part: not re.search(r"[{}*?]", part), parts))
        self.root = PurePosixPath(*fixed)
        self.short = PurePosixPath(self.root.name, *parts[len(fixed) :]).as_posix()
        """The pattern without the folders above its root, which say nothing about the runs."""
        self.names = list(dict.fromkeys(name for name, _ in _PLACEHOLDER.findall(self.text)))
        if re.search(r"[{}]", _PLACEHOLDER.sub("", self.text)):
            raise PerfkbError(
                "braces must hold a name, as in {instance} or {algorithm:kissat,cadical}",
                place=self.text,
            )
        self._whole = self._compiled(self.text)
        self._other_way = self._compiled(self.text, is_reversed=True)
        self._archives = [
            self._compiled(PurePosixPath(*parts[: at + 1]).as_posix())
            for at, part in enumerate(parts[:-1])
            if part.endswith(_ARCHIVES)
        ]

    def values_in(self, path: str) -> dict[str, str] | None:
        """Return what each name stands for, or None if the path does not match."""
        return self._values(self._whole, path)

    def is_ambiguous(self, path: str, values: dict[str, str]) -> bool:
        """Tell whether two names could share a file's name otherwise, as `a-b-c` for `{x}-{y}`."""
        return self._other_way != self._whole and self._values(self._other_way, path) != values

    def leads_into(self, archive: str) -> bool:
        return any(expression.fullmatch(archive) for expression in self._archives)

    def _values(self, expression: re.Pattern[str], path: str) -> dict[str, str] | None:
        """A compressed log is matched as if it were plain, unless the pattern has its suffix."""
        plain = path.rpartition(".")[0] if path.endswith(tuple(COMPRESSIONS)) else path
        found = expression.fullmatch(plain) or expression.fullmatch(path)
        return found and dict(zip(self.names, found.groups(), strict=True))

    def _compiled(self, text: str, is_reversed: bool = False) -> re.Pattern[str]:
        """Of several names in one part of the path, the instance takes as much as it can."""
        pieces, seen = [], set()
        for token in _TOKEN.finditer(text):
            name = token["name"]
            if name is None:
                pieces.append(_wildcard_or_literal(token[0]))
            elif name in seen:
                pieces.append(f"(?P=n{self.names.index(name)})")
            else:
                seen.add(name)
                rest = text[token.end() :].partition("/")[0]
                following = [name for name, _ in _PLACEHOLDER.findall(rest)]
                is_modest = bool(following) and ("instance" in following) != is_reversed
                anything = "[^/]+?" if is_modest else "[^/]+"
                body = _alternatives(token["values"]) if token["values"] else anything
                pieces.append(f"(?P<n{self.names.index(name)}>{body})")
        return re.compile("".join(pieces), re.DOTALL)


def _wildcard_or_literal(token: str) -> str:
    return _WILDCARDS.get(token) or _WILDCARDS.get(token[0]) or re.escape(token)


def _alternatives(values: str) -> str:
    """Match any of the values, the longest first, so that `kissat-sc` wins over `kissat`."""
    expressions = []
    for value in sorted(values.split(","), key=len, reverse=True):
        tokens = re.findall(r"\*\*|.", value, re.DOTALL)
        pieces = (_WILDCARDS_IN_VALUES.get(token, re.escape(token)) for token in tokens)
        expressions.append("(?=.)" + "".join(pieces))
    return "|".join(expressions)
