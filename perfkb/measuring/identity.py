"""What must stay the same for runs to belong together, as it is stored beside their dataset."""

import json
import os
import shlex
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from perfkb.errors import MALFORMED, PerfkbError, some
from perfkb.measuring.campaign import Campaign
from perfkb.measuring.process import this_machine
from perfkb.names import spell_number
from perfkb.store.migration import campaigns
from perfkb.store.private import file_key, hashed_command
from perfkb.store.store import Store

KIND = "campaign"
_FIXED = ("options", "cutoff")
"""Settings that one dataset cannot have in two ways."""


class Identity(NamedTuple):
    """How a dataset was measured. `settings` are spelled for people.

    The `token` tells the dataset from a namesake. The command may hold secrets and only has to be
    recognised, so its setting is a hash. `files` holds a hash of each file's content, by a hash of
    the word that names it. A campaign that `reads_answers` takes them from a solver's `s` lines.
    """

    settings: dict[str, str]
    files: dict[str, str]
    token: str
    reads_answers: bool = True

    @classmethod
    def stored(cls, store: Store, dataset: str) -> "Identity | None":
        text = campaigns(store).get(dataset)
        if text is None or store.find_dataset(dataset) is None:
            return None
        try:
            fields = json.loads(text)
            settings, files = dict(fields["settings"]), dict(fields["files"])
            return cls(settings, files, fields["token"], bool(fields["reads_answers"]))
        except MALFORMED:
            raise PerfkbError(f"the record of how '{dataset}' was measured is damaged") from None

    def save(self, store: Store, dataset: str) -> None:
        store.define(KIND, dataset, json.dumps(self._asdict()), replace=True)

    def with_files(self, hashes: Mapping[str, str]) -> "Identity":
        """Add the `hashes` of files' contents, which are by the files' names."""
        keyed = {self.key_of(name): digest for name, digest in hashes.items()}
        return self._replace(files=self.files | keyed)

    def key_of(self, file: str) -> str:
        return file_key(file, self.token)


def agreed(store: Store, campaign: Campaign) -> tuple[Identity, bool]:
    """Return the campaign's identity, and whether it continues a dataset.

    Refuse to mix runs that do not belong together.
    """
    request, settings = campaign.request, _settings(campaign)
    if request.replace or store.find_dataset(request.name) is None:
        token = os.urandom(8).hex()
        hashed = settings | {"command": hashed_command(settings["command"], token)}
        return Identity(hashed, {}, token), False
    earlier = Identity.stored(store, request.name)
    hint = "Choose another name with --as, or start again with --replace."
    if earlier is None:
        raise PerfkbError(f"the dataset '{request.name}' holds imported runs", hint=hint)
    hashed = settings | {"command": hashed_command(settings["command"], earlier.token)}
    changed = [
        name
        for name in settings
        if earlier.settings.get(name, "") not in (settings[name], hashed[name])
    ]
    changes = [_change(name, earlier.settings.get(name), settings[name]) for name in changed]
    hashes = campaign.files.hashes
    known = {name: hashes[name] for name in hashes if earlier.key_of(name) in earlier.files}
    if files := [name for name in known if earlier.files[earlier.key_of(name)] != known[name]]:
        changes.append(f"the content of {some(files)}")
    may_mix = set(changed).isdisjoint(_FIXED)
    if changes and not (may_mix and request.allow_changes):
        if may_mix:
            hint += " If old and new runs can be compared, add --allow-changes."
        raise PerfkbError(
            "\n  ".join([f"'{request.name}' was measured in another way:", *changes]), hint=hint
        )
    return earlier._replace(settings=hashed).with_files(known), True


def _change(name: str, earlier: str | None, now: str) -> str:
    if name == "command":  # which may hold secrets
        return "the command"
    return f"{name}: {earlier or 'none'} then, {now or 'none'} now"


def _settings(campaign: Campaign) -> dict[str, str]:
    request = campaign.request
    options = [
        f"{name} (text)" if option.kind == "categorical" else name
        for name, option in campaign.space.options.items()
    ]
    metrics = campaign.judge.metrics.values()
    return {
        "command": shlex.join(request.command),
        "options": ", ".join(sorted(options)),
        "cutoff": f"{spell_number(request.cutoff)} s" if request.cutoff else "",
        "memory limit": f"{request.memory_limit:,} bytes" if request.memory_limit else "",
        "metrics": _flags((metric.label, metric.expression.pattern) for metric in metrics),
        "trace": request.trace or "",
        "exit codes": _flags(campaign.judge.exits.items()),
        "standard output": "discarded" if request.discard_stdout else "read",
        "runs at a time": str(request.jobs),
        "machine": "a cluster" if request.is_remote else this_machine().processor,
    }


def _flags(pairs: Iterable[tuple[object, str | None]]) -> str:
    return shlex.join(
        sorted(str(name) if value is None else f"{name}={value}" for name, value in pairs)
    )
