"""The figures of `table`, from the expressions that stand for them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.column_types import Beside
from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.spelling import conjunction, literal_of
from perfkb.expressions.tree import (
    Bound,
    Call,
    Column,
    Items,
    Name,
    Node,
    Scoped,
    children,
    names,
    rewritten,
    unwrapped,
    walk,
    with_children,
)
from perfkb.expressions.values import NotFinite, compute, is_computed
from perfkb.language.context import Context
from perfkb.language.data_names import algorithms_of
from perfkb.language.folding import folded, valued_parts
from perfkb.language.refining import ON_ANSWERS
from perfkb.language.scoping import under
from perfkb.language.values import Value, column_of, label_of, scalar
from perfkb.names import plain
from perfkb.questions.algorithms.figures import FIGURES, Figure, column_figure, figure, ranking
from perfkb.questions.algorithms.results_table import MARKS
from perfkb.questions.algorithms.run_figures import SPREADS, STATISTICS, run_figure
from perfkb.questions.clauses import AlgorithmSet, Clauses
from perfkb.questions.per_group import Nothing, PerGroup, mapped, together
from perfkb.questions.selection import Selection
from perfkb.store.memo import Memo

VBS = "vbs"
_OWN = "algorithm"
"""As an argument of a question, this word stands for the algorithm of the row."""
_SD = ("std", "stdev", "stddev")
"""What NumPy, Python and SQL call `sd`."""
DEFAULT_FIGURES = ("score", "solved")
OF_BASELINE = ("ratio", "wins", "ties", "losses", "a12", "p")

Given = Sequence[tuple[str | None, Node]]
"""The arguments of `table`, each with its name if it has one."""


def is_word(node: Node, word: str) -> bool:
    inner = unwrapped(node)
    return isinstance(inner, Name) and inner.name == word


def text_of(node: Node) -> str:
    text = label_of(node)
    return text[1:-1].strip() if isinstance(node, Scoped) else text


class Figures:
    """A figure can use those that are `named` before it."""

    def __init__(self, context: Context, baseline: Node | None) -> None:
        self._context, self._baseline = context, baseline
        self.named: dict[str, PerGroup[Figure]] = {}
        self.sets: dict[str, PerGroup[AlgorithmSet] | None] = {}
        self._compared = Memo()

    def of(self, given: Node, clauses: Clauses, narrowed: bool = False) -> PerGroup[Figure]:
        node = unwrapped(given)
        if isinstance(node, Name) and (node.name in FIGURES or not self._is_question(node)):
            return self._word(node, clauses, narrowed)
        if isinstance(node, Call) and self._is_over_runs(node):
            return self._over_runs(node, clauses)
        if isinstance(node, Call) and node.name in _SD and node.name not in self._context.catalogue:
            raise PerfkbError(
                f"unknown figure '{node.name}'", span=node.span, hint="Did you mean 'sd'?"
            )
        if isinstance(node, Scoped) and (self._has_figure(node) or _is_column(node)):
            return self._scoped(node, clauses)
        if is_computed(node) and (self._has_figure(node) or _has_column(node)):
            operands = (self.of(part, clauses, narrowed) for part in children(node))
            return mapped(clauses, partial(_computed, node), *operands)
        if any(map(_takes_own, walk(node))):
            return self._for_each(node, clauses)
        subject = node.subject if isinstance(node, Column) else given
        values = self._context.value(subject, clauses)
        return _empty_for_nothing(mapped(clauses, partial(_of_value, node), values))

    def _is_question(self, node: Name) -> bool:
        return node.name in self._context.catalogue and node.name not in self.named

    def _is_over_runs(self, call: Call) -> bool:
        """Tell `mean(time)`, which is over runs, from `mean(rank.score)`, which is over a list."""
        if call.name not in STATISTICS or len(call.arguments) != 1:
            return False
        (argument,) = call.arguments
        is_list = next(valued_parts(self._context, unwrapped(argument), "criterion"), None)
        return is_list is not unwrapped(argument) and not isinstance(unwrapped(argument), Items)

    def _has_figure(self, given: Node) -> bool:
        """Whether it has a value for each algorithm, and not one for the whole table."""
        node = unwrapped(given)
        if isinstance(node, Scoped):
            return self._has_figure(node.subject)
        if isinstance(node, Name) or (isinstance(node, Call) and self._is_over_runs(node)):
            return True
        return is_computed(node) and any(map(self._has_figure, children(node)))

    def _word(self, node: Name, clauses: Clauses, narrowed: bool) -> PerGroup[Figure]:
        if node.name in self.named and not narrowed:
            return self.named[node.name]
        if node.name in OF_BASELINE:
            if not self._baseline:
                hint = "Add `against = ALGORITHM`. `best` counts the wins against all."
                raise PerfkbError(f"`{node.name}` needs a baseline", span=node.span, hint=hint)
            return {
                key: column_figure(node.name, own) for key, own in self._against(clauses).items()
            }
        if node.name not in FIGURES:
            known = [*FIGURES, *OF_BASELINE, VBS, *(() if narrowed else self.named)]
            error = unknown("figure", node.name, known, node.span)
            if node.name in Selection(self._context.store, clauses).columns("run"):
                error.hint = f"Sum the runs up, as with `mean({node.span.text})`."
            raise error
        try:
            return figure(Selection(self._context.store, clauses), node.name, self.sets)
        except PerfkbError as error:
            raise error.at(node.span) from None

    def _over_runs(self, call: Call, clauses: Clauses) -> PerGroup[Figure]:
        for keyword, given in call.keywords.items():
            if keyword != "of" or not is_word(given, "solved"):
                raise PerfkbError(f"{call.name} takes only `of = solved`", span=given.span)

        def of_groups(own: Clauses, measure: Node) -> PerGroup[Figure]:
            selection = Selection(self._context.store, own)
            return run_figure(selection, call.name, measure, only_solved=bool(call.keywords))

        measures = folded(self._context, call.arguments[0], clauses, "criterion")
        return together(clauses, measures, of_groups)

    def _for_each(self, node: Node, clauses: Clauses) -> PerGroup[Figure]:
        """Ask a question once for each algorithm, which stands in for the word `algorithm`."""

        def of_groups(own: Clauses, algorithms: tuple[str, ...]) -> PerGroup[Figure]:
            def collected(*values: Value) -> Figure:
                cells = (plain(scalar(value, node.span)) for value in values)
                return Figure(dict(zip(algorithms, cells, strict=True)))

            found = (self._context.value(_asked_of(node, name), own) for name in algorithms)
            return mapped(own, collected, *found)

        ranked = ranking(Selection(self._context.store, clauses))
        listed = mapped(clauses, lambda answer: tuple(sorted(answer["algorithm"])), ranked)
        return together(clauses, listed, of_groups)

    def beside_centre(
        self, given: Node, found: PerGroup[Figure], clauses: Clauses
    ) -> PerGroup[Figure]:
        """A spread shares the cell of its mean or median, if that comes just before it."""
        node, before = unwrapped(given), next(reversed(self.named), "")
        if isinstance(node, Call) and node.name in SPREADS:
            centre, template = SPREADS[node.name]
            if before == centre + text_of(given).removeprefix(node.name):
                return mapped(clauses, partial(_placed, Beside(before, template)), found)
        return found

    def _against(self, clauses: Clauses) -> PerGroup[Answer]:
        from perfkb.questions.algorithms.rank_comparisons import against

        assert self._baseline
        baselines = algorithms_of(self._context, self._baseline, clauses)
        selection = Selection(self._context.store, clauses)
        return self._compared(clauses.identity, lambda: against(selection, baselines))

    def marks(
        self, listed: Given, clauses: Clauses
    ) -> tuple[PerGroup[Figure], PerGroup[list[str]]]:
        """Return the marks and their note. They stand beside the first figure of the criterion."""
        assert self._baseline
        label = label_of(self._baseline)
        ordered_by = Selection(self._context.store, clauses).criterion.classes[0].value
        judged = {"score", *(names(ordered_by) if ordered_by else ())}
        hosts = [name or text_of(node) for name, node in listed if _shows(node, judged)]
        beside = Beside((hosts or DEFAULT_FIGURES)[0], "{}") if hosts or not listed else None

        def marked(answer: Answer) -> Figure:
            cells = {
                row["algorithm"]: MARKS[row["direction"]] for row in answer if row["p"] is not None
            }
            return _placed(beside, column_figure("p", answer)._replace(cells=cells))

        def note(answer: Answer) -> list[str]:
            better, unclear, worse = MARKS.values()
            return [
                f"By {answer.basis.criterion}, {better} is better than {label} and {worse} is "
                f"worse, each at the 5% level; at {unclear} the test cannot tell. "
                f"{answer.context['test']}."
            ]

        compared = self._against(clauses)
        return mapped(clauses, marked, compared), mapped(clauses, note, compared)

    def _scoped(self, node: Scoped, table: Clauses) -> PerGroup[Figure]:
        """Return a figure that has clauses of its own.

        Its `where` and `among` narrow the table's. Other clauses replace their kind.
        """
        given = dict(node.clauses)
        for keyword in sorted(given.keys() & ON_ANSWERS):
            message = f"`{keyword}` can follow a table, but not one of its figures"
            raise PerfkbError(message, span=given[keyword].span)
        if "from" not in given:
            table = table._replace(where=None, among=None, within=table.ungrouped)
        elif table.where and "where" in given:
            given["where"] = conjunction(table.where, given["where"])
        return under(self._context, given, table, partial(self.of, node.subject, narrowed=True))


def _is_column(node: Scoped) -> bool:
    """Tell `(vbs.solved where x)`, which is a column, from an answer such as `(rank top 1)`."""
    return not node.clauses.keys() & ON_ANSWERS


def _empty_for_nothing(figures: PerGroup[Figure]) -> PerGroup[Figure]:
    """A group keeps its row where a figure's own clauses leave no run."""
    return {key: Figure({}) if isinstance(own, Nothing) else own for key, own in figures.items()}


def _has_column(node: Node) -> bool:
    return is_computed(node) and any(
        isinstance(part, Column | Call | Scoped) or _has_column(part)
        for part in map(unwrapped, children(node))
    )


def _shows(given: Node, measures: set[str]) -> bool:
    """Whether it is one of the measures, or a statistic of one but for its spread."""
    node = unwrapped(given)
    if isinstance(node, Call) and node.name in STATISTICS.keys() - SPREADS:
        node = unwrapped(node.arguments[0])
    return isinstance(node, Name) and node.name in measures


def _placed(beside: Beside | None, found: Figure) -> Figure:
    return found._replace(type=found.type._replace(beside=beside))


def _takes_own(node: Node) -> bool:
    is_question = isinstance(node, Call | Items) and not is_computed(node)
    return is_question and any(is_word(part, _OWN) for part in children(node))


def _asked_of(node: Node, algorithm: str) -> Node:
    def filled(part: Node) -> Node | None:
        if not _takes_own(part):
            return None
        arguments = [
            literal_of(algorithm) if is_word(argument, _OWN) else rewritten(argument, filled)
            for argument in children(part)
        ]
        return with_children(part, arguments)

    return rewritten(node, filled)


def _of_value(node: Node, value: Value) -> Figure:
    """An answer with a row for each algorithm gives a cell to each, and one value is for all.

    The `value` of a column is the answer that has it.
    """
    if isinstance(value, Answer) and "algorithm" in value.columns:
        others = [name for name in value.columns if name != "algorithm"]
        column = node.name.name if isinstance(node, Column) else others[0] if others else ""
        source = unwrapped(node.subject) if isinstance(node, Column) else node
        is_picked = isinstance(source, Bound) or (
            isinstance(source, Scoped) and source.clauses.keys() & ON_ANSWERS
        )
        is_one_value = len(value) == 1 and is_picked
        is_unique = len({*value["algorithm"]}) == len(value)
        is_named = column in (*others, *value.omitted) and (source is not node or len(others) == 1)
        if is_named and is_unique and not is_one_value:
            return column_figure(column, value)._replace(adds_up=False)
    if isinstance(node, Column):
        value = column_of(value, node.name)
    return Figure({}, default=scalar(value, node.span))


def _computed(node: Node, *operands: Figure) -> Figure:
    """A cell without a finite value, as after a division by 0, is empty."""

    def cell(algorithm: str | None) -> Any:
        cells = (
            operand.default if algorithm is None else operand.of(algorithm) for operand in operands
        )
        values = dict(zip(map(id, children(node)), cells, strict=True))
        try:
            return compute(node, lambda part: values[id(part)])
        except NotFinite:
            return None

    algorithms = {algorithm for operand in operands for algorithm in operand.cells}
    return Figure({algorithm: cell(algorithm) for algorithm in algorithms}, default=cell(None))
