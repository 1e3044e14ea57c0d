"""Fits DuckDB into a cap on the process's memory, such as `ulimit -v` sets.

DuckDB heeds the limit of a control group by itself, but takes no notice of these.
"""

import os
import sys

_BYTES_PER_THREAD = 512 << 20
_LIBRARIES = 256 << 20
"""About what Python and DuckDB map before they hold any data."""
_LEAST_LIMIT = 64 << 20


def memory_cap() -> int | None:
    """The bytes of address space or data that this process may have, if there is a limit."""
    if sys.platform == "win32":
        return None
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)


def settings_under_cap() -> dict[str, str | int]:
    """Fewer threads, whose stacks count, and a limit beyond which DuckDB spills to the disk."""
    cap = memory_cap()
    if cap is None or cap > os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"):
        return {}
    return {
        "threads": max(1, min(os.cpu_count() or 1, cap // _BYTES_PER_THREAD)),
        "memory_limit": f"{max(_LEAST_LIMIT, (cap - _LIBRARIES) * 2 // 3)} bytes",
    }
