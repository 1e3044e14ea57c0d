"""Brings a knowledge base of format 1 to format 2. No other code knows of format 1.

Format 2 adds traces, and allows a campaign's command only as a hash. A file of format 1 is read as
it is, and migrated within the transaction of its first change.
"""

import json
from contextlib import suppress
from typing import TYPE_CHECKING

from perfkb.errors import MALFORMED
from perfkb.store.inspection import FORMAT, format_of
from perfkb.store.private import HASHED, file_key, hashed_command

if TYPE_CHECKING:
    from perfkb.store.store import Store

_CAMPAIGNS = "select name, body from kb.main.definitions where kind = 'campaign' order by name"


def migrate(store: "Store") -> None:
    """The file is built anew if it held a command, which may have a secret in it."""
    if format_of(store.workspace) == FORMAT:
        return
    store.has_removed |= bool(plain_commands(store))
    for name, body in campaigns(store).items():
        store.put("campaign", name, body)
    store.workspace.run("update kb.main.perfkb set format = ?", FORMAT)


def campaigns(store: "Store") -> dict[str, str]:
    """Return the record of each campaign as format 2 has it. A damaged one stays as it is."""
    records = dict(store.workspace.rows(_CAMPAIGNS))
    if format_of(store.workspace) < FORMAT:
        for name, body in records.items():
            with suppress(*MALFORMED):
                records[name] = _campaign(body)
    return records


def plain_commands(store: "Store") -> list[str]:
    """Return the datasets whose command the file still holds in plain text."""
    return [name for name, body in store.workspace.rows(_CAMPAIGNS) if f'"{HASHED}' not in body]


def _campaign(body: str) -> str:
    # A campaign that began before `s` lines were read goes on without, so that its runs compare.
    record = {"reads_answers": False, **json.loads(body)}
    settings, token = record["settings"], record["token"]
    if not settings["command"].startswith(HASHED):
        settings["command"] = hashed_command(settings["command"], token)
        record["files"] = {file_key(name, token): sha for name, sha in record["files"].items()}
    return json.dumps(record)
