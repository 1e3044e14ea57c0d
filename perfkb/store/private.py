"""What says more than performance: host names, what programs printed, and their commands."""

import hashlib
import os
import re

from perfkb.store.records import Dataset, StoredField
from perfkb.store.store import Store

HASHED = "pbkdf2:"
"""How the hash begins that stands for a campaign's command."""
_ROUNDS = 100_000
"""A slow hash, since the rest of a command is easy to guess and a password may be short."""

_HOSTS = r"""
    (.*\ )? host (\ ?(name|id))? s?
    | ((slurm|slurm\ job|compute|cluster|exec|execution|worker|run|test|build)\ ?)?
      (machine|node|computer) (\ ?(name|list))?
    | (machine|computer)\ ?id | (server|worker|runner)\ ?name | fqdn
"""
"""`node` counts only alone or after such a word, since `start node` belongs to a graph."""
_OUTPUT = r"""
    (.*\ )? std\ ?(out|err) (\ .*)?
    | ((raw|solver|program|tool|console|error|run)\ ?)? (output|log) (\ (text|tail|excerpt))?
    | traceback | stack\ ?trace
"""
_NAMES = {"host names": _HOSTS, "raw output": _OUTPUT}
"""They match a column's name as lower-case words with a space between them."""


def hashed_command(command: str, salt: str) -> str:
    digest = hashlib.pbkdf2_hmac("sha256", os.fsencode(command), salt.encode(), _ROUNDS)
    return HASHED + digest.hex()


def file_key(file: str, salt: str) -> str:
    """Return what stands for a word of a command that names a file."""
    return hashlib.sha256(os.fsencode(f"{salt}:{file}")).hexdigest()[:32]


def private_content(stored: StoredField) -> str | None:
    """Return which kind of private content the field holds, if any.

    Options and measures are the data itself.
    """
    field = stored.field
    if field.type != "text" or field.role not in ("source", "attribute", "derived"):
        return None
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", field.name)
    words = " ".join(re.findall(r"[^\W_]+", spaced.lower()))
    for content, pattern in _NAMES.items():
        if re.fullmatch(pattern, words, re.VERBOSE):
            return content
    return None


class PublicStore(Store):
    """A store whose datasets seem to lack their private fields."""

    def find_dataset(self, name: str) -> Dataset | None:
        dataset = super().find_dataset(name)
        return dataset and dataset._replace(
            fields=tuple(stored for stored in dataset.fields if not private_content(stored))
        )
