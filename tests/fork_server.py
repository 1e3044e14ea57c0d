"""Runs perfkb commands in forks of one process, which spares each the import of the libraries.

    python tests/fork_server.py MODULE...

It imports the modules. Then each line of standard input is a command as JSON, and is answered with
the command's exit status. The fixture `fork_server` in conftest.py is the other side.
"""

import gc
import importlib
import json
import os
import sys

from perfkb.__main__ import start


def become(command):
    """Never returns: `start` ends the process, as it does for a real command."""
    os.chdir(command["cwd"])
    os.environ.clear()
    os.environ.update(command["env"])
    for number, path in enumerate(command["streams"]):
        os.dup2(os.open(path, os.O_RDWR), number)
    sys.argv = ["perfkb", *command["args"]]
    start()


def serve():
    gc.disable()
    for module in ("perfkb.cli.main", *sys.argv[1:]):
        importlib.import_module(module)
    gc.freeze()  # or each fork's collector would copy all pages by touching them
    gc.enable()
    # Not through sys.stdin and sys.stdout, which the forks must find unused.
    with open(os.dup(0)) as commands:
        for line in commands:
            pid = os.fork()
            if pid == 0:
                become(json.loads(line))
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            os.write(1, b"%d\n" % status)


if __name__ == "__main__":
    serve()
