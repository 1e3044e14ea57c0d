"""Failures that are no refusals: a lack of memory, and perfkb's own faults.

Python ends both with a traceback and status 1, which here means a false assert. This module loads
before the libraries do, since loading them can be what fails.
"""

import errno
import mmap
import re
import sys
from contextlib import suppress

from perfkb.errors import PerfkbError
from perfkb.store.memory import memory_cap

# Exit statuses. The last two are what a shell reports for SIGINT and SIGPIPE.
REFUSED = 2
FAULT = 70  # EX_SOFTWARE of <sysexits.h>
INTERRUPTED = 130
PIPE_CLOSED = 141

# Under lower caps the system's loader ends the process as DuckDB starts.
_LEAST_ADDRESS_SPACE = 200 << 20
_LEAST_DATA = 80 << 20
_SYMPTOMS = re.compile(
    "failed to map segment|cannot map zero-fill|cannot allocate|failed to allocate|out of memory"
    "|bad_alloc|can't start new thread|resource temporarily unavailable",
    re.IGNORECASE,
)
"""How the loader, C++ and threads say that they got no memory."""
_NEARLY_FULL = 32 << 20
_WITH_OPENBLAS = {"numpy": ("numpy", "dot", ()), "scipy": ("scipy.linalg.blas", "dgemm", (1.0,))}
"""Each library with an OpenBLAS, with a matrix product's module, name and first arguments."""
_LIBRARY_NEEDS = 128 << 20
"""Either maps about 80 MiB as it loads."""
_BUFFER_NEEDS = 48 << 20
_BUFFERED_SIZE = 200
"""OpenBLAS multiplies smaller matrices without its buffer."""
_M_ARENA_MAX = -8  # from <malloc.h>


class _RoomForLibraries:
    """An import hook that refuses to load a native library for which the cap leaves no room.

    One that runs out of memory as it loads may crash. Where OpenBLAS cannot map a buffer, it may
    try again for ever. It maps one as it loads and one at its first product, so that product is
    made while there is room.
    """

    def __init__(self) -> None:
        self._without_buffer = dict(_WITH_OPENBLAS)

    def find_spec(self, name: str, *_: object) -> None:
        if name in _WITH_OPENBLAS:
            _require_room(_LIBRARY_NEEDS)
        for library, (module, function, arguments) in list(self._without_buffer.items()):
            if multiply := getattr(sys.modules.get(module), "__dict__", {}).get(function):
                _require_room(_BUFFER_NEEDS)
                del self._without_buffer[library]
                matrix = [[1.0] * _BUFFERED_SIZE] * _BUFFERED_SIZE
                multiply(*arguments, matrix, matrix)


def _require_room(size: int) -> None:
    try:
        mmap.mmap(-1, size, mmap.MAP_PRIVATE).close()
    except OSError:
        raise MemoryError from None


def prepare_for_cap() -> None:
    """Makes the most of a cap on memory, and keeps a library from giving up with status 1."""
    cap = memory_cap()
    if cap is None or sys.platform != "linux":
        return
    import resource

    if cap < _LEAST_DATA or 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] < _LEAST_ADDRESS_SPACE:
        raise MemoryError
    import ctypes

    sys.meta_path.insert(0, _RoomForLibraries())
    libc = ctypes.CDLL(None)
    if hasattr(libc, "mallopt"):
        libc.mallopt(_M_ARENA_MAX, 1)  # each further arena reserves 64 MiB
    # OpenBLAS says that it has no memory and calls exit(1). perfkb itself leaves by `os._exit`.
    libc["__cxa_atexit"](libc._exit, ctypes.c_void_p(REFUSED), None)


def lacks_memory(error: BaseException | None) -> bool:
    """Whether that is what caused the error, whatever it has been turned into since."""
    is_capped = memory_cap() is not None
    while error is not None:
        if isinstance(error, MemoryError):
            return True
        if isinstance(error, OSError) and error.errno == errno.ENOMEM:
            return True
        if is_capped and not isinstance(error, PerfkbError) and _SYMPTOMS.search(str(error)):
            return True
        error = error.__cause__ or error.__context__
    return False


def report(error: BaseException) -> int:
    """Says what went wrong, and returns the exit status."""
    cap = memory_cap()
    if lacks_memory(error) or (cap and _peak() > cap - _NEARLY_FULL):
        limit = (
            f"the {cap >> 20:,} MiB that this process may use (see ulimit)"
            if cap
            else "the machine has free"
        )
        print(f"error: this needs more memory than {limit}", file=sys.stderr)
        print(
            "Allow it more, or work on less at a time: fewer files, or `where` and `among`.",
            file=sys.stderr,
        )
        return REFUSED
    import traceback

    traceback.print_exception(error)
    print("error: this is a fault in perfkb, not in your input", file=sys.stderr)
    return FAULT


def _peak() -> int:
    """The most address space that the process has had. Near the cap, any call can fail."""
    with suppress(OSError), open("/proc/self/status") as status:
        return next((int(line.split()[1]) << 10 for line in status if line.startswith("VmPeak")), 0)
    return 0
