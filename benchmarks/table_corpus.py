"""Folders of labelled tables, and what an import makes of each.

A folder has a manifest.json that lists, for each table, its `file`, its `source` as
OWNER/REPOSITORY:PATH, the `flags` to import it with, and its numbers of `algorithms` and
`instances`. `best` is a part of one algorithm's name. `also` may list other valid pairs of numbers,
`options` may count those of a sweep, and `keys` may list the places of the columns that tell rows
apart. `"asked": false` makes the fit insist on no question.

table_labels/ has the model-labelled manifests of the present fit, without the tables. To use one,
copy its folder, and save each `source` at its `commit` under the name in `file`.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import perfkb

OFFERS = 4
"""A right reading further down the list does not count as offered."""
Entry = dict[str, Any]


def entries(folders: list[Path]) -> Iterator[tuple[Path, Entry]]:
    for folder in folders:
        for entry in json.loads((folder / "manifest.json").read_text("utf-8")):
            yield folder / entry["file"], entry


def options_of(entry: Entry) -> dict[str, Any]:
    options: dict[str, Any] = {"statuses": {}}
    for flag, value in zip(entry["flags"][::2], entry["flags"][1::2], strict=True):
        match flag:
            case "--cutoff":
                options["cutoff"] = float(value)
            case "--sheet":
                options["members"] = [value]
            case "--status":
                options["statuses"].update([value.split("=")])
            case _:
                raise SystemExit(f"{entry['file']}: the flag {flag} is not known here")
    return options


def is_meant(shape: list[int], names: list[str], entry: Entry) -> bool:
    """Whether so many algorithms and instances, with these algorithms' names, are right."""
    is_named = shape[0] == 1 or any(entry["best"] in name for name in names)
    is_first = shape == [entry["algorithms"], entry["instances"]]
    return (is_first and is_named) or shape in entry.get("also", [])


def verdict(path: Path, entry: Entry) -> str:
    """Return `right` or `wrong` for an import that asks nothing, else `offered` or `stuck`."""

    def is_right(options: dict[str, Any]) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            kb = perfkb.open(Path(folder, "kb.duckdb"))
            counts = kb.import_(path, name="d", **options).context
            names = [row["algorithm"] for row in kb.sql("select algorithm from algorithms").rows]
        return is_meant([counts["algorithms"], counts["instances"]], names, entry)

    options = options_of(entry)
    try:
        return "right" if is_right(options) else "wrong"
    except perfkb.Unclear as unclear:
        offers = unclear.offers[:OFFERS]
        return "offered" if any(is_right(options | offer.options) for offer in offers) else "stuck"
    except perfkb.PerfkbError:
        return "stuck"
