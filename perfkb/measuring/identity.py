"""What must stay the same for runs to belong together, as it is stored beside their dataset."""

import json
import os
import shlex
from collections.abc import Iterable
from typing import NamedTuple

from perfkb.errors import PerfkbError, some
from perfkb.measuring.campaign import Campaign
from perfkb.measuring.process import this_machine
from perfkb.names import spell_number
from perfkb.store.store import Store

KIND = "campaign"
_FIXED = ("options", "cutoff")
"""Settings that one dataset cannot have in two ways."""


class Identity(NamedTuple):
    """`settings` are spelled for people, and `files` holds hashes. The `token` tells a dataset from a namesake."""

    settings: dict[str, str]
    files: dict[str, str]
    token: str

    @classmethod
    def stored(cls, store: Store, dataset: str) -> "Identity | None":
        text = store.definitions(KIND).get(dataset)
        if text is None or store.find_dataset(dataset) is None:
            return None
        try:
            fields = json.loads(text)
            return cls(dict(fields["settings"]), dict(fields["files"]), fields["token"])
        except (ValueError, TypeError, KeyError):
            raise PerfkbError(f"the record of how '{dataset}' was measured is damaged") from None

    def save(self, store: Store, dataset: str) -> None:
        store.define(KIND, dataset, json.dumps(self._asdict()), replace=True)


def agreed(store: Store, campaign: Campaign) -> tuple[Identity, bool]:
    """The campaign's identity, and whether it continues a dataset. Refuses to mix what does not belong together."""
    request, settings, hashes = campaign.request, _settings(campaign), campaign.files.hashes
    if request.replace or store.find_dataset(request.name) is None:
        return Identity(settings, {}, os.urandom(8).hex()), False
    earlier, hint = (
        Identity.stored(store, request.name),
        "Choose another name with --as, or start again with --replace.",
    )
    if earlier is None:
        raise PerfkbError(f"the dataset '{request.name}' holds imported runs", hint=hint)
    changed = [name for name, value in settings.items() if earlier.settings.get(name) != value]
    changes = [
        f"{name}: {earlier.settings.get(name) or 'none'} then, {settings[name] or 'none'} now" for name in changed
    ]
    if files := [name for name, digest in earlier.files.items() if hashes.get(name, digest) != digest]:
        changes.append(f"the content of {some(files)}")
    may_mix = set(changed).isdisjoint(_FIXED)
    if changes and not (may_mix and request.allow_changes):
        hint += " If old and new runs can be compared, add --allow-changes." * may_mix
        raise PerfkbError("\n  ".join([f"'{request.name}' was measured in another way:", *changes]), hint=hint)
    return Identity(settings, {name: hashes.get(name, old) for name, old in earlier.files.items()}, earlier.token), True


def _settings(campaign: Campaign) -> dict[str, str]:
    request, options = campaign.request, campaign.space.options.items()
    return {
        "command": shlex.join(request.command),
        "options": ", ".join(sorted(name + " (text)" * (option.kind == "categorical") for name, option in options)),
        "cutoff": f"{spell_number(request.cutoff)} s" if request.cutoff else "",
        "metrics": _flags((name, each.pattern) for name, each in campaign.judge.metrics.items()),
        "exit codes": _flags(campaign.judge.exits.items()),
        "standard output": "discarded" if request.discard_stdout else "read",
        "runs at a time": str(request.jobs),
        "machine": "a cluster" if request.scheduler else this_machine().processor,
    }


def _flags(pairs: Iterable[tuple[object, str | None]]) -> str:
    return shlex.join(sorted(str(name) if value is None else f"{name}={value}" for name, value in pairs))
