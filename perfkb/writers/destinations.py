"""Writes the files that a user names. Each appears whole or not at all.

A file is replaced only if perfkb wrote it, or for an export if the user says so. A knowledge base
never is.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from perfkb.errors import PerfkbError, some
from perfkb.store.scratch import scratch_folder
from perfkb.writers.signatures import is_signed, signed

SCENARIO_FILES = {
    "readme.txt",
    "description.txt",
    "algorithm_runs.arff",
    "cv.arff",
    "ground_truth.arff",
    "feature_values.arff",
    "feature_runstatus.arff",
    "feature_costs.arff",
}


def write_files(files: Mapping[Path, bytes], kind: str | None = None) -> None:
    """Write all of them or none, with their folders. The `kind` stands in for their suffixes.

    A file that stays the same keeps its date, for `make`.
    """
    changed: dict[Path, bytes] = {}
    for file, content in files.items():
        with _writing(file):
            outputs = signed(file, content, kind or file.suffix.lower())
            if not _holds(file, outputs[file]):
                _check_own(file, kind)
            changed |= {path: data for path, data in outputs.items() if not _holds(path, data)}
    with ExitStack() as drafts:
        for file, content in changed.items():
            with _writing(file):
                file.parent.mkdir(parents=True, exist_ok=True)
            drafts.enter_context(draft_of(file)).write_bytes(content)


def check_file(file: Path, kind: str | None = None) -> None:
    """Refuse before the work what `write_files` would refuse after it, and a missing folder."""
    _check_folder(file)
    with _writing(file):
        _check_own(file, kind)
    if not os.access(file.resolve().parent, os.W_OK):
        raise PerfkbError(f"cannot write {file}: its folder is read-only")


def _holds(file: Path, content: bytes) -> bool:
    return file.is_file() and file.stat().st_size == len(content) and file.read_bytes() == content


def _check_own(file: Path, kind: str | None) -> None:
    _check_replaceable(file, folder=False)
    if file.exists() and file.stat().st_size and not is_signed(file, kind or file.suffix.lower()):
        raise PerfkbError(
            f"{file} exists, and does not look as if perfkb had written it",
            hint="Choose another name, or delete the file.",
        )


def _check_replaceable(target: Path, folder: bool) -> None:
    if _is_database(target) or (target.suffix == ".wal" and _is_database(target.with_suffix(""))):
        raise PerfkbError(f"{target} belongs to a knowledge base, which perfkb never overwrites")
    if target.exists() and not (target.is_dir() if folder else target.is_file()):
        raise PerfkbError(f"{target} is not a {'folder' if folder else 'regular file'}")


def check_export(target: Path, folder: bool, replace: bool) -> None:
    """Refuse what even `replace` never takes: a knowledge base, or more than a scenario."""
    _check_folder(target)
    _check_replaceable(target, folder)
    if not target.exists():
        return
    held = sorted(target.iterdir()) if folder else [target]
    others = [
        file.name
        for file in held
        if file.name not in SCENARIO_FILES or not file.is_file() or _is_database(file)
    ]
    if folder and others:
        raise PerfkbError(
            f"{target} holds other files: {some(others)}", hint="Name a new or an empty folder."
        )
    if not replace and any(file.stat().st_size for file in held):
        raise PerfkbError(f"{target} exists already", hint="Overwrite it with --replace.")


def check_suffix(file: Path, suffixes: tuple[str, ...]) -> None:
    """Check the file for a picture or a report, whose suffix says what to write."""
    if file.suffix.lower() not in suffixes:
        endings = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise PerfkbError(f"cannot write {file}: its name must end in {endings}")
    check_file(file)


def _check_folder(target: Path) -> None:
    if not target.resolve().parent.is_dir():
        raise PerfkbError(f"the folder {target.parent} does not exist")


def _is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"  # DuckDB's magic bytes follow a checksum


@contextmanager
def draft_of(target: Path) -> Iterator[Path]:
    """Yield a path for a file or a folder, which takes the target's place if nothing fails."""
    place = target.resolve()
    with _writing(target), scratch_folder(place.parent) as scratch:
        draft = scratch / "draft"
        yield draft
        _put_in_place(draft, place, scratch / "old")


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PerfkbError(f"cannot write {target}: {error.strerror or error}") from None


def _put_in_place(draft: Path, place: Path, old: Path) -> None:
    if place.exists():
        shutil.copymode(place, draft)
    try:
        if place.is_dir():
            place.rename(old)
        draft.replace(place)
    finally:
        if old.exists() and not place.exists():
            old.rename(place)
