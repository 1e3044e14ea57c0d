"""The files that a campaign's runs depend on, and whether they stay the same."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping


class Files:
    """Notices changes. `inputs` are the paths of programs and instances, by their words.

    Any other file among the `words` may be a script or an output. It is taken for an input once a
    solved run has left it alone, and for an output if it changes before that.
    """

    def __init__(self, inputs: Mapping[str, str], words: Iterable[str]) -> None:
        self._paths = {name: name for name in _names(words) if _is_plain_file(name)} | dict(inputs)
        self._stamps = {name: _stamp(path) for name, path in self._paths.items()}
        self.hashes = {name: _hash(path) for name, path in self._paths.items()}
        self._read = set(inputs)

    def recorded(self) -> dict[str, str]:
        """Return the hashes of the files that are known to be inputs."""
        return {name: digest for name, digest in self.hashes.items() if name in self._read}

    def changed_after(self, words: Iterable[str], solved: bool) -> list[str]:
        """Return the inputs of a run that has just ended which are no longer what they were."""
        changed = []
        for name in [name for name in _names(words) if name in self.hashes]:
            path, before = self._paths[name], self._stamps[name]
            self._stamps[name] = _stamp(path)
            if self._stamps[name] == before:
                if solved:
                    self._read.add(name)
            elif name not in self._read:
                del self.hashes[name]
            elif _hash(path) != self.hashes[name]:
                changed.append(name)
        return changed


def _names(words: Iterable[str]) -> Iterator[str]:
    """Yield what may name a file: a whole word, or what follows the = in --config=FILE."""
    return iter(dict.fromkeys(name for word in words for name in (word, word.partition("=")[2])))


def _is_plain_file(path: str) -> bool:
    is_the_systems = os.path.abspath(path).startswith(("/dev/", "/proc/", "/sys/"))
    return os.path.isfile(path) and not is_the_systems


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _hash(path: str) -> str:
    """Hash a file. One that cannot be read, as some programs, goes by its size and date."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return str(_stamp(path))
