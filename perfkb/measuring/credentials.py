"""Keeps tokens and passwords out of the output that is stored with a failed run."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence

HIDDEN = "[hidden]"
_SECRET_NAME = re.compile(
    r"token|secret|passw|passphrase|credential|cookie|authoriz|api.?key"
    r"|(?<![a-z])(key|pass|auth|pat)(?![a-z])",
    re.IGNORECASE,
)
_HARMLESS = re.compile(r".{0,3}|\d{1,5}|true|false|none", re.IGNORECASE)
"""Too common in any output to be hidden there, and too weak to be a secret."""
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=.-]{20,}")
"""What generated tokens look like, whatever their variable is called."""
_VARIABLE = re.compile(r"(?<![\w-])[A-Z_][A-Z\d_]*=([^\s'\"]{8,})")
_ASSIGNED = re.compile(
    r"""(?<![\w-])(?P<name>[\w-]{1,80})(?:=|["']?:[ ]?(?=["']|Bearer|Basic))
    ["']?(?:Bearer[ ]|Basic[ ])?(?P<value>[^\s"'&;,]+)""",
    re.VERBOSE,
)
"""NAME=value, "name": "value", and HTTP's Authorization: Bearer value."""
_IN_ADDRESS = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")


def credentials_in(words: Sequence[str], environment: Mapping[str, str]) -> set[str]:
    """The values in a command and its environment that are, or may well be, secret."""
    found = set(filter(_RANDOM.fullmatch, environment.values()))
    parts = [part for word in words for part in word.split()]  # a word may be a shell's script
    flags = [
        (flag, value.strip("'\""))
        for flag, value in itertools.pairwise(parts)
        if re.fullmatch(r"-[\w-]+", flag)
    ]
    assignments = [word.partition("=")[::2] for word in words if re.match(r"[\w-]+=", word)]
    for name, value in (*environment.items(), *flags, *assignments):
        if _SECRET_NAME.search(name):
            found.add(value)
    for word in words:
        found.update(_VARIABLE.findall(word), _labelled(word))
    for value in environment.values():
        found.update(_IN_ADDRESS.findall(value))
    return {value for value in found if not _HARMLESS.fullmatch(value)}


def without_credentials(text: str, known: Iterable[str]) -> str:
    """The text without the `known` values, and without those that it labels as secret itself."""
    labelled = (value for value in _labelled(text) if not _HARMLESS.fullmatch(value))
    secrets = sorted({*known, *labelled}, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, secrets)), HIDDEN, text) if secrets else text


def _labelled(text: str) -> list[str]:
    named = [
        found["value"] for found in _ASSIGNED.finditer(text) if _SECRET_NAME.search(found["name"])
    ]
    return named + _IN_ADDRESS.findall(text)
