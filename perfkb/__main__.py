"""The entry point of `perfkb` and `python -m perfkb`: what only a process that is all perfkb's may do."""

import atexit
import gc
import os
import signal
import sys
import threading


def start() -> None:
    succeeded = threading.Event()
    atexit.register(_leave, succeeded)  # the first to be registered runs last
    gc.set_threshold(500_000)  # the libraries make nearly so many objects as they load, and no garbage
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        # Its idle threads spin. This leaves `os.environ` alone, which is what measured programs get.
        os.putenv("OPENBLAS_NUM_THREADS", "1")
    # While the libraries load there is nothing to clean up, so Ctrl-C simply ends the process.
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from perfkb.cli.main import main

    signal.signal(signal.SIGINT, handler)
    try:
        main()
    except SystemExit as leaving:
        if not leaving.code:
            succeeded.set()
        raise


def _leave(succeeded: threading.Event) -> None:
    """After a success, when all is closed, skips freeing the libraries' objects: a tenth of a short command's time."""
    if succeeded.is_set():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


if __name__ == "__main__":
    start()
