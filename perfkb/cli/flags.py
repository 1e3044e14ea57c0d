"""Gives a command a flag for each option of a record."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import MISSING
from typing import Annotated, Any

import typer

from perfkb.errors import PerfkbError
from perfkb.options import Option, options_of


def with_flags(record: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Decorate a command whose `**flags` are the record's. `keywords_from` reads them."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *own, _ = inspect.signature(command).parameters.values()
        flags = [_parameter(option) for option in options_of(record).values()]
        parameters = sorted([*flags, *own], key=lambda parameter: parameter.kind)
        vars(command)["__signature__"] = inspect.Signature(parameters)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate


def _parameter(option: Option) -> inspect.Parameter:
    flag = typer.Option(*option.names, metavar=option.metavar or None, help=option.flag.help)
    annotation: Any = str if option.words else option.kind
    default = inspect.Parameter.empty if option.default is MISSING else option.default
    if option.kind in (list, dict):
        annotation, default = list[str], None
    return inspect.Parameter(
        option.keyword,
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[annotation, flag],
    )


def keywords_from(record: type, flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return the library's keywords for the flags that Typer has parsed."""
    options = options_of(record)
    return {
        keyword: _value(options[keyword], given)
        for keyword, given in flags.items()
        if given is not None
    }


def _value(option: Option, given: Any) -> object:
    if option.kind is dict:
        return dict(_pair(option, text) for text in given)
    if option.words and option.kind in (int, float) and given not in option.words:
        try:
            return option.kind(given)
        except ValueError:
            raise PerfkbError(f"{option.names[0]} takes {option.metavar}, not '{given}'") from None
    return given


def _pair(option: Option, text: str) -> tuple[str, str]:
    key, equals, value = text.rpartition("=")
    if not equals:
        raise PerfkbError(f"{option.names[0]} takes {option.metavar}, but '{text}' has no =")
    return key.strip(), value.strip()
