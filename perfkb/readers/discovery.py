"""Finds the readers with the public interface: modules of `formats`, and plug-ins."""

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
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.records import Batch

ENTRY_POINT_GROUP = "perfkb.readers"


class Format:
    """A built-in reader, whose `read` gives None for a file that it has read with another."""

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def module(self) -> Any:
        return import_module(f"{formats.__name__}.{self.name}")

    def recognises(self, source: Source, request: Request) -> bool:
        return bool(self.module.recognises(File(source, request)))

    def read(self, source: Source, request: Request) -> list[Batch]:
        from perfkb.readers.result_batches import batch_of

        file = File(source, request)
        results = self._results(file)
        return [] if results is None else [batch_of(results, file)]

    def _results(self, file: File) -> Results | None:
        results: Results | None = self.module.read(file)
        return results


class PlugIn(Format):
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

    def recognises(self, source: Source, request: Request) -> bool:
        try:
            with self._blamed():
                return super().recognises(source, request)
        except _Failure as failure:
            source.notes.append(f"Passed over a plug-in, since {failure.message}.")
        except PerfkbError:  # it has asked for a file's JSON or rows, and the file has none
            pass
        return False

    def _results(self, file: File) -> Results:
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


def built_in(others: Collection[str]) -> dict[str, Format]:
    """Each module of `formats` that has a `recognises`, but for the `others`."""
    names = sorted(module.name for module in pkgutil.iter_modules(formats.__path__))
    found = [Format(name) for name in names if name not in others]
    return {each.name: each for each in found if hasattr(each.module, "recognises")}


def plug_ins(taken: Collection[str]) -> dict[str, PlugIn]:
    """None hides another reader: one whose name is taken is called `PACKAGE.NAME`."""
    found: dict[str, PlugIn] = {}
    for entry_point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda each: each.value):
        plug_in = PlugIn(entry_point)
        if plug_in.name in taken or plug_in.name in found:
            plug_in.name = f"{entry_point.module.partition('.')[0]}.{entry_point.name}"
        found[plug_in.name] = plug_in
    return found
