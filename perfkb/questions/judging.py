"""What `from`, `using` and `cutoff` resolve to: a dataset, and a criterion for its runs."""

from collections.abc import Iterable
from functools import cached_property, partial

from perfkb.basis import Basis, Evaluations
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.criteria.definition import Criterion, apply, built_in
from perfkb.errors import PerfkbError, some, suggestion
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.tokens import quoting_advice
from perfkb.names import plain, spell_name, spell_number
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.columns import NamedColumns
from perfkb.questions.directions import measure_signs
from perfkb.questions.facts import on_instance
from perfkb.questions.several_datasets import Joined, joined
from perfkb.questions.traces import Traces
from perfkb.questions.verdicts import Verdicts, verdicts_of
from perfkb.store.dependents import criterion_called
from perfkb.store.records import Dataset
from perfkb.store.store import Store


def criterion_texts(store: Store) -> dict[str, str]:
    """Stored criteria never hide a built-in one."""
    return store.definitions("criterion") | built_in()


def judging_of(store: Store, clauses: Clauses) -> "Judging":
    own = Clauses(clauses.datasets, clauses.using, cutoff=clauses.cutoff)
    return store.remembered(("judging", own.identity), lambda: Judging(store, own))


class Judging:
    """The criterion is resolved when first needed, since some questions read runs without one."""

    def __init__(self, store: Store, clauses: Clauses) -> None:
        self._store, self._clauses, self.workspace = store, clauses, store.workspace
        if len(clauses.datasets) > 1:
            self._joined = joined(store, clauses.datasets)
        else:
            self._joined = Joined(store.dataset(*(clauses.dataset or (None, None))))
        self.dataset: Dataset = self._joined.dataset
        lower = clauses.cutoff
        self.budget = lower.budget if isinstance(lower, Evaluations) else None
        self._seconds = None if isinstance(lower, Evaluations) else lower
        self.cutoff = self._seconds or self.dataset.cutoff
        """In seconds. The `budget` is a cutoff in evaluations."""
        self.traces = Traces(self)
        self.is_directed = bool(clauses.using or self.dataset.criterion)
        """Whether anyone has said which way is better."""
        self.columns = NamedColumns(self)

    @property
    def verdicts(self) -> Verdicts:
        return verdicts_of(self._store, self.dataset)

    @property
    def runs(self) -> str:
        """A subquery of all the dataset's runs, with their answers judged, at the cutoff."""
        return self.traces.runs

    def require_direction(self) -> None:
        self._require_one_criterion()
        if not self.is_directed:
            measure = self._first_measure
            raise PerfkbError(
                f"nothing says whether a lower or a higher {measure} is better",
                hint=f"Add `using minimize({measure})` or `using maximize({measure})`, "
                "or import with --using.",
            )

    def _require_one_criterion(self) -> None:
        criteria = self._joined.criteria
        if len(criteria) > 1 and not self._clauses.using:
            raise PerfkbError(
                f"the datasets have different criteria: {some(criteria)}",
                hint=f"Choose one, as in `using {criteria[0]}`.",
            )

    @cached_property
    def criterion(self) -> CompiledCriterion:
        """The criterion in force. If nobody has stated one, it reads the first measure as it is."""
        self._require_one_criterion()
        default = self.dataset.criterion or f"minimize({self._first_measure})"
        using = self._clauses.using or parse_expression(default)
        criterion = apply(using, criterion_texts(self._store), measure_signs(self.dataset))
        if self._clauses.cutoff is not None:
            self._check_cutoff(criterion)
        columns, aggregated = self.columns.for_criteria(), partial(on_instance, self)
        return CompiledCriterion(
            criterion, columns, self.cutoff, self.dataset.cutoff, aggregated, self.traces
        )

    @property
    def criterion_label(self) -> str:
        criterion = self.criterion.criterion
        return criterion.name if self.is_directed else f"{criterion.measure} (no direction)"

    @property
    def _first_measure(self) -> str:
        return spell_name(next(iter(self.dataset.fields_of("run", "measure")), "time"))

    def _check_cutoff(self, criterion: Criterion) -> None:
        cutoff, measured = self._seconds, self.dataset.cutoff
        if cutoff and measured and cutoff > measured:
            raise PerfkbError(
                f"the runs were cut off at {spell_number(measured)} s, "
                f"so nothing is known about {spell_number(cutoff)} s"
            )
        traced = [trace for trace in self.traces.columns if trace.clock in self.traces.limits]
        if cutoff and self.traces.columns and not traced and not criterion.heeds_cutoff:
            hint = f"Say `cutoff {spell_number(cutoff)} evaluations`."
            raise PerfkbError(f"the traces of '{self.dataset.name}' have no seconds", hint=hint)
        if not (criterion.heeds_cutoff or any(criterion.reads(t.measure) for t in traced)):
            raise PerfkbError(
                f"{criterion.name} ignores the cutoff", hint="Use one that heeds it, such as par2."
            )
        if cutoff is None:
            return
        if "time" not in self.columns.of["run"]:
            raise PerfkbError(
                f"the dataset '{self.dataset.name}' has no times that a cutoff could apply to"
            )
        timeouts = f"from {self.dataset.table('run')} where status = 'timeout' limit 1"
        if measured is None and self.workspace.rows(timeouts):
            hint = "Import the file again with --cutoff."
            raise PerfkbError("the dataset has timeouts, but no record of their limit", hint=hint)

    def ids(self, owner: str, named: Iterable[Named]) -> dict[str, int]:
        """The ids of the dataset's instances or algorithms that the user named."""
        spans, table = dict(named), self.dataset.table(owner)
        sought = self.workspace.stage_columns({"name": ("text", spans)})
        found = dict(
            self.workspace.rows(f"select name, id from {table} semi join {sought} using (name)")
        )
        for name, span in spans.items():
            if name not in found:
                known = self.workspace.column(f"select name from {table} order by id")
                advice = quoting_advice(span) if span and span.text == name else ""
                raise PerfkbError(
                    f"unknown {owner} '{name}'", span=span, hint=advice or suggestion(name, known)
                )
        return found

    @cached_property
    def basis(self) -> Basis:
        basis = Basis(self.dataset.name, cutoff=plain(self.cutoff), evaluations=plain(self.budget))
        default = self.dataset.criterion
        using = self._clauses.using or (parse_expression(default) if default else None)
        name = using and criterion_called(using)
        if name in built_in() and name in self._store.definitions("criterion"):
            basis = basis.noting(f"The built-in criterion {name} hides a stored one of that name.")
        return basis.noting(*self._joined.notes)
