"""Where an export or a picture goes: what it may overwrite, and that it appears only whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from perfkb.errors import PerfkbError, some
from perfkb.store.scratch import scratch_folder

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


def check_export(target: Path, folder: bool, replace: bool) -> None:
    """Even `replace` never takes a knowledge base, or a folder that is more than a scenario."""
    _check_folder(target)
    if _is_database(target) or (target.suffix == ".wal" and _is_database(target.with_suffix(""))):
        raise PerfkbError(f"{target} belongs to a knowledge base, which an export never overwrites")
    if not target.exists():
        return
    if not (target.is_dir() if folder else target.is_file()):
        raise PerfkbError(f"{target} is not a {'folder' if folder else 'regular file'}")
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
    """Checks a picture's or report's file. The suffix keeps a slip from overwriting data."""
    if file.suffix.lower() not in suffixes:
        endings = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise PerfkbError(f"cannot write {file}: its name must end in {endings}")
    _check_folder(file)
    if file.is_dir():
        raise PerfkbError(f"{file} is a folder")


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
    """A path beside the target for a file or a folder, which takes its place if nothing fails."""
    place = target.resolve()
    try:
        with scratch_folder(place.parent) as scratch:
            draft = scratch / "draft"
            yield draft
            _put_in_place(draft, place, scratch / "old")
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
