"""The entry point of `perfkb` and `python -m perfkb`."""

import signal


def start() -> None:
    """While the libraries load there is nothing to clean up, so Ctrl-C simply ends the process."""
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from perfkb.cli.main import main

    signal.signal(signal.SIGINT, handler)
    main()


if __name__ == "__main__":
    start()
