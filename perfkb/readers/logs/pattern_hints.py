"""Proposes a pattern to someone who has named a log, or a folder or archive of them, as a table."""

import itertools
import shlex
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from perfkb.readers.logs.log_files import files_in
from perfkb.readers.logs.path_patterns import PATTERN_HINT

_ENOUGH_FILES = 20_000


def hint_for_folder(folder: Path) -> str:
    root = PurePosixPath(folder.as_posix())
    files = itertools.islice(files_in(root), _ENOUGH_FILES)
    below = [PurePosixPath(file).relative_to(root).as_posix() for file in files]
    return f"Name the tables in it. {_hint_for_files(root.as_posix(), below)}"


def hint_for_log(log: Path) -> str:
    """Propose a pattern in which the log's folder is its algorithm, unless that is an archive."""
    if not log.parent.name or log.parent.is_file():
        return PATTERN_HINT
    pattern = (log.parent.parent / "{algorithm}" / "{instance}.*").as_posix()
    return f"Name all the logs by what their paths mean, as in: {shlex.quote(pattern)}"


def hint_for_test_run(log: Path) -> str:
    """Propose a pattern for SCIP's `check.TESTSET.BINARY.QUEUE.SETTINGS.out`, of many instances."""
    start = "check.*." if log.name.startswith("check.") else ""
    pattern = (log.parent / f"{start}{{algorithm}}{log.suffix}").as_posix()
    return f"Say which part of its name is the algorithm, as in: {shlex.quote(pattern)}"


def _hint_for_files(root: str, names: Iterable[str]) -> str:
    """Propose a pattern. Algorithms are usually fewer than instances, and come first."""
    paths = [PurePosixPath(name) for name in names]
    depths = Counter(len(path.parts) for path in paths)
    if not depths:
        return PATTERN_HINT
    ((depth, _),) = depths.most_common(1)
    rows = [(*path.parts[:-1], path.stem) for path in paths if len(path.parts) == depth]
    levels = [set(level) for level in zip(*rows, strict=True)]
    varying = [at for at, values in enumerate(levels) if len(values) > 1]
    if len(varying) < 2:
        return PATTERN_HINT
    instance = max(reversed(varying), key=lambda at: len(levels[at]))
    algorithm, *others = (at for at in varying if at != instance)
    names_at = {at: f"part{at + 1}" for at in others} | {
        algorithm: "algorithm",
        instance: "instance",
    }
    parts = [f"{{{names_at[at]}}}" if at in names_at else rows[0][at] for at in range(depth)]
    pattern = f"{PurePosixPath(root, *parts)}.*"
    return f"If these are logs, say what their paths mean, as in: {shlex.quote(pattern)}"
