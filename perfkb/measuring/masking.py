"""Hides passwords and tokens in a command that the user has asked to see, as in a dry run.

No list of names finds every secret, so other messages do not quote a command's arguments at all.
"""

import re
import shlex
from collections.abc import Iterable

HIDDEN = "[hidden]"
_SECRET_NAME = (
    r"[\w-]{0,40}(?:token(?!s|iz)|secret|passw|passphrase|credential|cookie|authorization|api.?key"
    r"|(?<![a-z])(?:key|pass|pwd|auth|pat|licen[cs]e)(?![a-z]))[\w-]{0,40}"
)
_SECRET_FLAG = re.compile(rf"-{_SECRET_NAME}|-u|--user", re.IGNORECASE)
_LABELLED = re.compile(rf"""({_SECRET_NAME}["']?[=:] ?|(?<!\S)-{_SECRET_NAME}\s+).+""", re.I | re.S)
"""NAME=value, NAME: value, or a flag inside a shell's script. The rest of the word is hidden."""
_IN_ADDRESS = re.compile(r"(?<=://)[^\s/@]+(?=@)")


def masked(words: Iterable[str]) -> str:
    """Return the command as a shell would take it, without the values that are named as secret."""
    shown, previous = [], ""
    for word in words:
        if _SECRET_FLAG.fullmatch(previous):
            shown.append(HIDDEN)
        else:
            shown.append(_LABELLED.sub(rf"\1{HIDDEN}", _IN_ADDRESS.sub(HIDDEN, word)))
        previous = word
    return shlex.join(shown)
