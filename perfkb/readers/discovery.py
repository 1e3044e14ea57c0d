"""Finds the readers: the modules of `formats`, and plug-ins."""

import pkgutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from perfkb.errors import PerfkbError
from perfkb.readers import formats
from perfkb.readers.interface import File, Results
from perfkb.store.batch import Batch

ENTRY_POINT_GROUP = "perfkb.readers"


class Reader:
    """A module with `recognises(file)` and `read(file)`.

    One that is built in may give a `Batch` that it has staged itself in place of `Results`, or None
    for a file that it reads together with another.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def module(self) -> Any:
        return import_module(f"{formats.__name__}.{self.name}")

    def recognises(self, file: File) -> bool:
        return bool(self.module.recognises(file))

    def read(self, file: File) -> Results | Batch | None:
        found: Results | Batch | None = self.module.read(file)
        return found


class PlugIn(Reader):
    """A reader of another package. Its faults do not keep other files from being read."""

    def __init__(self, entry_point: EntryPoint) -> None:
        super().__init__(entry_point.name)
        self._entry_point = entry_point

    @cached_property
    def module(self) -> Any:
        return self._entry_point.load()

    @property
    def description(self) -> str:
        package = self._entry_point.dist
        origin = f"of the package {package.name}" if package else f"in {self._entry_point.module}"
        return f"the reader '{self.name}' {origin}"

    def recognises(self, file: File) -> bool:
        try:
            with self._blamed():
                return super().recognises(file)
        except _Failure as failure:
            file.source.notes.append(f"Passed over a plug-in, since {failure.message}.")
        except PerfkbError:  # it has asked for a file's JSON or rows, and the file has none
            pass
        return False

    def read(self, file: File) -> Results:
        with self._blamed():
            results = self.module.read(file)
            if not isinstance(results, Results):
                raise TypeError(f"read must return Results, not {type(results).__name__}")
        return results

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except (PerfkbError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            message = f"{self.description} failed: {type(error).__name__}: {error}"
            raise _Failure(message) from error


class _Failure(PerfkbError):
    """A plug-in has raised an exception of its own."""


def built_in() -> dict[str, Reader]:
    """Return each module of `formats` that has a `recognises`."""
    readers = [Reader(module.name) for module in pkgutil.iter_modules(formats.__path__)]
    return {reader.name: reader for reader in readers if hasattr(reader.module, "recognises")}


def plug_ins(taken: Collection[str]) -> dict[str, PlugIn]:
    """Return the installed readers. One whose name is taken is called `PACKAGE.NAME`."""
    found: dict[str, PlugIn] = {}
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.value):
        plug_in = PlugIn(entry)
        if plug_in.name in taken or plug_in.name in found:
            plug_in.name = f"{entry.module.partition('.')[0]}.{entry.name}"
        found[plug_in.name] = plug_in
    return found
