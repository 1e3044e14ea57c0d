"""What a git repository knows of the commits that algorithms are named after."""

import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.store.records import Attribute, Field, Value

FIELDS = (
    Field("commit", "text", "attribute"),
    Field("generation", "number", "attribute"),
    Field("date", "text", "attribute"),
    Field("subject", "text", "attribute"),
)
"""A commit's generation is one more than its parents' highest, whatever else is committed later."""


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path
        if self._git("rev-parse", "--is-shallow-repository") == ["true"]:
            raise PerfkbError(
                f"{path} is a shallow clone, which lacks the order of the commits",
                hint="Run git fetch --unshallow, or give actions/checkout `fetch-depth: 0`.",
            )

    def hashes(self, names: Mapping[str, str]) -> dict[str, str]:
        """Return the full hash for each key whose value is a hash, a tag or a branch here."""
        asked = {key: name for key, name in names.items() if name.isprintable()}
        lines = [f"{name}^{{commit}}" for name in asked.values()]
        replies = self._git("cat-file", "--batch-check=%(objectname)", lines=lines)
        return {key: reply for key, reply in zip(asked, replies, strict=True) if " " not in reply}

    def ancestors(self, commit: str | None) -> set[str]:
        """Return the commit and those before it, or else those before the one checked out."""
        if commit is None:
            return set(self._git("rev-list", "HEAD^@", "--"))
        if not (hashes := self.hashes({commit: commit})):
            raise PerfkbError(f"'{commit}' is no commit of {self.path}")
        return set(self._git("rev-list", hashes[commit], "--"))

    def attributes(self, hashes: Mapping[str, str]) -> list[Attribute]:
        """Describe the algorithms that have these `hashes`."""
        listing = ("rev-list", "--stdin", "--no-commit-header", "--encoding=utf-8")
        generations: dict[str, float] = {}
        ancestry = self._git(*listing, "--parents", "--topo-order", lines=hashes.values())
        for commit, *parents in map(str.split, reversed(ancestry)):
            generations[commit] = 1 + max((generations[parent] for parent in parents), default=0.0)
        facts: dict[str, tuple[Value, ...]] = {}
        for line in self._git(*listing, "--no-walk", "--format=%H %cI %s", lines=hashes.values()):
            commit, date, subject = line.split(" ", 2)
            facts[commit] = commit, generations[commit], date, subject
        return [
            Attribute(field, {name: facts[commit][at] for name, commit in hashes.items()})
            for at, field in enumerate(FIELDS)
        ]

    def _git(self, *arguments: str, lines: Collection[str] = ()) -> list[str]:
        command = ["git", "-C", str(self.path), *arguments]
        given = "".join(f"{line}\n" for line in lines).encode()
        try:
            done = subprocess.run(command, input=given, capture_output=True, check=False)
        except FileNotFoundError:
            raise PerfkbError("--git needs the program git, which is not installed") from None
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
            raise PerfkbError(f"git cannot read {self.path}: {cause}")
        return [line.decode(errors="replace") for line in done.stdout.splitlines()]
