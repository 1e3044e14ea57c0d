"""Gives a verb the fields of a record as its keywords, for callers and for type checkers."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Concatenate, ParamSpec, Protocol, TypeVar, cast, get_args, get_origin

from perfkb.answers.answer import Answer
from perfkb.options import Record, normalised
from perfkb.readers.options import Input

Fields = ParamSpec("Fields")
Self = TypeVar("Self")


class FilesVerb(Protocol[Fields]):
    """A verb that takes `*files`, which Python's types cannot put before a ParamSpec."""

    def __call__(
        self,
        file: Input = ...,
        second: Input = ...,
        third: Input = ...,
        fourth: Input = ...,
        fifth: Input = ...,
        /,
        *_: Fields.args,
        **options: Fields.kwargs,
    ) -> Answer: ...


def takes(
    record: Callable[Fields, Record],
) -> Callable[[Callable[[Self, Record], Answer]], Callable[Concatenate[Self, Fields], Answer]]:
    """Decorate `verb(self, options)`, so that it is called with the arguments of the record."""

    def decorate(
        verb: Callable[[Self, Record], Answer],
    ) -> Callable[Concatenate[Self, Fields], Answer]:
        def call(self: Self, /, *given: Fields.args, **keywords: Fields.kwargs) -> Answer:
            return verb(self, normalised(record(*given, **keywords)))

        _sign(call, verb, record)
        return call

    return decorate


def takes_files_and(
    record: Callable[Fields, Record],
) -> Callable[[Callable[[Self, Record, Input], Answer]], FilesVerb[Fields]]:
    """Decorate `verb(self, options, *files)`, so that the record's keywords follow the files."""
    build: Callable[..., Record] = record

    def decorate(verb: Callable[..., Answer]) -> FilesVerb[Fields]:
        def call(self: object, /, *files: Input, **keywords: object) -> Answer:
            return verb(self, normalised(build(**keywords)), *files)

        _sign(call, verb, record)
        return cast(FilesVerb[Fields], call)

    return decorate


def _sign(
    call: Callable[..., Answer], verb: Callable[..., Answer], record: Callable[..., object]
) -> None:
    """Set the signature that `help` and notebooks show."""
    self, _, *parameters = inspect.signature(verb).parameters.values()
    for field in inspect.signature(record).parameters.values():
        has_flag = get_origin(field.annotation) is Annotated
        annotation = get_args(field.annotation)[0] if has_flag else field.annotation
        parameters.append(field.replace(annotation=annotation))
    wraps(verb)(call)
    vars(call)["__signature__"] = inspect.Signature([self, *parameters], return_annotation=Answer)
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
