"""The entry point of `perfkb`: what only a process that is all perfkb's may do."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress

from perfkb.cli import failures
from perfkb.store.memory import memory_cap

_OBJECTS_BEFORE_COLLECTING = 500_000
"""The libraries make nearly so many objects as they load, and no garbage."""


def start() -> None:
    status = failures.FAULT
    atexit.register(lambda: _leave(status))  # the first to be registered runs last
    try:
        _run()
        status = 0
    except SystemExit as leaving:
        status = int(leaving.code or 0)
    except KeyboardInterrupt:
        status = failures.INTERRUPTED
    except Exception as error:
        status = failures.report(error)
    sys.exit(status)


def _run() -> None:
    failures.prepare_for_cap()
    gc.set_threshold(_OBJECTS_BEFORE_COLLECTING)
    if "OPENBLAS_NUM_THREADS" not in os.environ or memory_cap():
        # Its idle threads spin, and each maps a buffer.
        # `putenv` leaves `os.environ` alone, which measured programs get.
        os.putenv("OPENBLAS_NUM_THREADS", "1")
    # While the libraries load there is nothing to clean up, so Ctrl-C simply ends the process.
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from perfkb.cli.main import main

    signal.signal(signal.SIGINT, handler)
    main()


def _leave(status: int) -> None:
    """Exits without freeing the libraries' objects, which is a tenth of a short command's time."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):  # it is closed, or there is none
            stream.flush()
    os._exit(status)


if __name__ == "__main__":
    start()
