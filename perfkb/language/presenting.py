"""The statement `show`, which gives algorithms display names."""

from perfkb.answers.presentation import Presentation
from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.tree import Show, word
from perfkb.questions.clauses import VIRTUAL_BEST
from perfkb.store.store import Store


def with_names(store: Store, presentation: Presentation, show: Show) -> Presentation:
    known = all_algorithms(store)
    names = dict(presentation.names)
    for algorithm, shown in show.pairs:
        name, display_name = word(algorithm) or "", word(shown) or ""
        if name not in known:
            raise unknown("algorithm", name, known, algorithm.span)
        if not display_name.strip():
            raise PerfkbError("a display name cannot be empty", span=shown.span)
        names[name] = display_name
    return presentation._replace(names=names)


def all_algorithms(store: Store) -> dict[str, None]:
    """Every name that an algorithm can have in an answer, the plain ones first."""
    plain, qualified = [], []
    for name in store.dataset_names():
        own = store.workspace.column(f"select name from {store.dataset(name).table('algorithm')}")
        plain += own
        qualified += [f"{name}/{algorithm}" for algorithm in own]
    return dict.fromkeys([*plain, VIRTUAL_BEST, *qualified])
