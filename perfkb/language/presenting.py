"""The statement `show`, and the settings after `with`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from perfkb.answers.presentation import Presentation
from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.tree import Items, Node, Show, word
from perfkb.language.grouping import as_attribute
from perfkb.questions.clauses import VIRTUAL_BEST
from perfkb.store.store import Store


def with_settings(
    presentation: Presentation, settings: Mapping[str, Node], value_of: Callable[[Node], Any]
) -> Presentation:
    for name, node in settings.items():
        try:
            if name == "mark":
                value: Any = as_attribute(node).name
            elif name == "columns" and isinstance(node, Items):
                value = [word(item) for item in node.items]
            else:
                value = value_of(node)
            presentation = presentation.updated({name: value})
        except PerfkbError as error:
            raise error.at(node.span) from None
    return presentation


def with_names(store: Store, presentation: Presentation, show: Show) -> Presentation:
    known = _algorithms(store)
    names = dict(presentation.names)
    for algorithm, shown in show.pairs:
        name, display_name = word(algorithm) or "", word(shown) or ""
        if name not in known:
            raise unknown("algorithm", name, known, algorithm.span)
        if not display_name.strip():
            raise PerfkbError("a display name cannot be empty", span=shown.span)
        names[name] = display_name
    return replace(presentation, names=names)


def _algorithms(store: Store) -> dict[str, None]:
    """Every name that an algorithm can have in an answer, the plain ones first."""
    plain, qualified = [], []
    for name in store.dataset_names():
        own = store.workspace.column(f"select name from {store.dataset(name).table('algorithm')}")
        plain += own
        qualified += [f"{name}/{algorithm}" for algorithm in own]
    return dict.fromkeys([*plain, VIRTUAL_BEST, *qualified])
