"""The verb that selects algorithms for the new instances in a file."""

from collections.abc import Sequence
from pathlib import Path

from perfkb.answers.answer import Answer
from perfkb.api.verbs import File, Verbs
from perfkb.expressions.parser import parse_clauses
from perfkb.language.scoping import ON_RUNS
from perfkb.language.statements import Interpreter
from perfkb.options import several
from perfkb.questions.clauses import Named
from perfkb.store.database import reading
from perfkb.store.workspace import Workspace


class SelectingVerbs(Verbs):
    def select(
        self,
        file: File,
        clauses: str = "",
        *,
        features: Sequence[str] = (),
        cost: str | None = None,
        cluster: str | None = None,
        slices: bool = True,
        encoding: str | None = None,
    ) -> Answer:
        """Plan what to run on each instance in a table of features, from the clauses' runs."""
        from perfkb.questions.algorithms.new_instance_plans import plans_for
        from perfkb.questions.algorithms.selection_problem import SelectionProblem
        from perfkb.readers.new_instances import read_new_instances
        from perfkb.readers.request import Request
        from perfkb.readers.source import Source

        given = parse_clauses(clauses, ON_RUNS)
        with Workspace() as workspace:
            new = read_new_instances(Source(Path(file), workspace, Request(encoding=encoding)))
            with reading(self.path) as store:
                selection = Interpreter(store).selection(given)
                problem = SelectionProblem(
                    selection,
                    features=[Named(name) for name in several(features)] or None,
                    cost=Named(cost) if cost else None,
                    cluster=Named(cluster) if cluster else None,
                    slices=slices,
                )
            answer = plans_for(problem, new.column, len(new.keys))
        rows = [(key, *row.values()) for key, row in zip(new.keys, answer.rows, strict=True)]
        return Answer.of((new.key, *answer.columns), rows, answer.basis)
