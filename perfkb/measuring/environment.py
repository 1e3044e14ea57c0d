"""The user's environment: this process's, without what Python and libraries have put into it."""

import multiprocessing
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

_PLANTED = {
    "LC_CTYPE": ("C.UTF-8", "C.utf8", "UTF-8"),  # Python, where the locale is C (PEP 538)
    "KMP_DUPLICATE_LIB_OK": ("True",),  # threadpoolctl and scikit-learn, as they are imported
    "KMP_INIT_AT_FORK": ("FALSE",),
}
_SIGNS_OF_A_NANNY = {"PYTHONHASHSEED": "6640", "MALLOC_TRIM_THRESHOLD_": "65536"}
_DASKS_OWN = ("__DASK_", "DASK_INTERNAL_", "DASK_PARENT")


def users_environment() -> dict[str, str]:
    """Return the environment, with each variable that holds a library's value as it began.

    All others stay, since a program that calls perfkb may have set them on purpose.
    """
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(_DASKS_OWN)
    }
    for name, values in (_PLANTED | _planted_by_a_nanny()).items():
        if environment.get(name) in values:
            del environment[name]
            if name in (original := _at_start()):
                environment[name] = original[name]
    return environment


def _planted_by_a_nanny() -> dict[str, tuple[str, ...]]:
    """Dask's nanny limits the threads of its own process, and so of the worker that it starts."""
    has_signs = any(os.environ.get(name) == value for name, value in _SIGNS_OF_A_NANNY.items())
    if "distributed" not in sys.modules or not (has_signs or multiprocessing.parent_process()):
        return {}
    import dask.config

    settings = {**dask.config.get("distributed.nanny.pre-spawn-environ"), **_SIGNS_OF_A_NANNY}
    return {name: (str(value),) for name, value in settings.items()}


@cache
def _at_start() -> Mapping[str, str]:
    """Return the environment that the system gave this process, or the Python that spawned it."""
    parent = multiprocessing.parent_process()
    pid = parent.pid if parent else os.getpid()
    with suppress(OSError):
        entries = os.fsdecode(Path(f"/proc/{pid}/environ").read_bytes()).split("\0")
        return {name: value for name, _, value in (entry.partition("=") for entry in entries)}
    if psutil := sys.modules.get("psutil"):  # there is no /proc on macOS, but Dask brings this
        with suppress(psutil.Error):
            return dict(psutil.Process(pid).environ())
    # Python turns on its UTF-8 mode under the same locales that it replaces.
    was_coerced = sys.flags.utf8_mode and "PYTHONUTF8" not in os.environ
    if "LC_CTYPE" in os.environ and not was_coerced:
        return {"LC_CTYPE": os.environ["LC_CTYPE"]}
    return {}
