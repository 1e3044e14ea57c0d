"""The processes below this one, and the memory that they hold. It needs Linux's /proc."""

import os
from contextlib import suppress

_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
_PARENT_AFTER_NAME = 1  # the place in /proc/PID/stat


class Descendants:
    """Reads a process's parent only once, so that a look costs little on a busy machine."""

    def __init__(self) -> None:
        self._is_ours: dict[str, bool] = {}

    def bytes_above(self, limit: int) -> int | None:
        """Return what they hold, if that exceeds the limit. A page that they share counts once."""
        pids = self._pids()
        held = sum(map(_resident, pids))
        if held > limit and len(pids) > 1:
            held = sum(map(_own_share, pids))  # exact, but much slower
        return held if held > limit else None

    def _pids(self) -> list[str]:
        """Return the processes below this one, which include orphans, since it adopts them."""
        present = _processes()
        known = {pid: self._is_ours[pid] for pid in present if pid in self._is_ours}
        parents = {pid: _parent(pid) for pid in present if pid not in known}
        root = str(os.getpid())
        for pid in parents:
            above = parents[pid]
            for _ in parents:  # a bound, in case a reused number closes a circle
                if above == root or above not in parents:
                    break
                above = parents[above]
            known[pid] = above == root or known.get(above, False)
        self._is_ours = known
        return [pid for pid in present if known[pid]]


def children_of(parent: int) -> list[int]:
    return [int(pid) for pid in _processes() if _parent(pid) == str(parent)]


def _processes() -> list[str]:
    return [name for name in os.listdir("/proc") if name.isdigit()]


def _read(pid: str, name: str) -> bytes:
    with suppress(OSError), open(f"/proc/{pid}/{name}", "rb") as file:
        return file.read()
    return b""


def _parent(pid: str) -> str:
    fields = _read(pid, "stat").rpartition(b")")[2].split()
    return fields[_PARENT_AFTER_NAME].decode() if fields else ""


def _resident(pid: str) -> int:
    pages = _read(pid, "statm").split()
    return int(pages[1]) * _PAGE_BYTES if pages else 0


def _own_share(pid: str) -> int:
    for line in _read(pid, "smaps_rollup").splitlines():
        if line.startswith(b"Pss:"):
            return int(line.split()[1]) * 1024
    return _resident(pid)
