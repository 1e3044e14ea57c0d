"""Hides passwords and tokens in a command that the user has asked to see, as in a dry run.

No list of names finds every secret, so other messages do not quote a command's arguments at all.
"""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence

HIDDEN = "[hidden]"
_SECRET_NAME = (
    r"[\w-]{0,40}(?:token(?!s|iz)|secret|passw|passphrase|credential|cookie|authorization|api.?key"
    r"|(?<![a-z])(?:key|pass|pwd|auth|pat|licen[cs]e)(?![a-z]))[\w-]{0,40}"
)
_SECRET_FLAG = re.compile(rf"-{_SECRET_NAME}|-u|--user", re.IGNORECASE)
_LABELLED = re.compile(rf"""({_SECRET_NAME}["']?[=:] ?|(?<!\S)-{_SECRET_NAME}\s+).+""", re.I | re.S)
"""NAME=value, NAME: value, or a flag inside a shell's script. The rest of the word is hidden."""
_IN_ADDRESS = re.compile(r"(?<=://)[^\s/@]+(?=@)")
_MIN_SECRET_LENGTH = 8
"""A shorter value of a variable, such as `1` or `root`, occurs in commands by chance."""


def masked(words: Iterable[str], variables: Mapping[str, str] = {}) -> str:
    """Return the command as a shell would take it, without the values that are named as secret.

    The values of the `variables`, which a shell has probably filled in, give way to their names.
    """
    shown, previous = [], ""
    for word in words:
        text = _LABELLED.sub(rf"\1{HIDDEN}", _IN_ADDRESS.sub(HIDDEN, word))
        for value, name in variables.items():
            text = text.replace(value, f"[hidden: ${name}]")
        shown.append(HIDDEN if _SECRET_FLAG.fullmatch(previous) else text)
        previous = word
    return shlex.join(shown)


def variables_in(command: Sequence[str]) -> dict[str, str]:
    """Return the names of the variables whose values are in the command, by value, longest first.

    Paths are no secrets, and many commands have the home folder in them.
    """
    found = {}
    for name, value in sorted(os.environ.items(), key=lambda variable: -len(variable[1])):
        is_used = len(value) >= _MIN_SECRET_LENGTH and any(value in word for word in command)
        if is_used and not os.path.exists(value):
            found[value] = name
    return found
