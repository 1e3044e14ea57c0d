"""Runs perfkb commands in forks of one process, which spares each the import of the libraries.

Each line of standard input is a command as JSON, and is answered with the command's exit status.
The fixture `forked` in conftest.py is the other side.
"""

import gc
import importlib
import json
import os
import pkgutil
import sys

import perfkb
from perfkb.__main__ import start

LIBRARIES = ("scipy.optimize", "scipy.special", "sklearn.tree", "sympy")
"""Those that perfkb imports inside functions."""


def load_everything():
    own = [module.name for module in pkgutil.walk_packages(perfkb.__path__, "perfkb.")]
    for name in (*own, *LIBRARIES):
        importlib.import_module(name)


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
    load_everything()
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
