"""The verbs that ask: in the language, or in SQL."""

from collections.abc import Collection, Mapping, Sequence
from typing import Unpack

from perfkb.answers.answer import Answer
from perfkb.answers.presentation import Kind, Settings
from perfkb.api.verbs import File, Verbs, text_of
from perfkb.basis import Basis
from perfkb.errors import PerfkbError
from perfkb.expressions.parser import parse_script
from perfkb.expressions.tree import Let, Statement
from perfkb.language.environment import Environment
from perfkb.language.statements import Interpreter
from perfkb.language.values import Outside, from_outside
from perfkb.store.database import reading
from perfkb.store.selects import check_select
from perfkb.store.views import create_views


class AskingVerbs(Verbs):
    def script(
        self,
        text: str | None = None,
        *,
        file: File | None = None,
        save: str | None = None,
        replace: bool = False,
        let: Mapping[str, Outside] | None = None,
        environment: Environment | None = None,
        chart: Kind | None = None,
        **settings: Unpack[Settings],
    ) -> Sequence[Answer]:
        """The answer of each statement but `let`, from a text or a file.

        `save` stores the last answer as a model, and may `replace` one. `let` names values,
        which are never read as the language. Pass the same `environment` again to keep the names of
        a script. `chart` and the `settings` are those of `with`, for all statements. The files of
        `into` are written once every statement has run.
        """
        if (text is None) == (file is None):
            raise PerfkbError(
                "give either the text of a query or --file", hint='Try: perfkb query "rank"'
            )
        environment = environment or Environment()
        environment.names |= {
            name: from_outside(name, value) for name, value in (let or {}).items()
        }
        environment.presentation = environment.presentation.updated({**settings, "chart": chart})
        try:
            statements = parse_script((text or "") if file is None else text_of(file))
            if not statements:
                raise PerfkbError(
                    "the query is empty", hint="Try `rank`, or see: perfkb question list"
                )
            _refuse_hiding(statements, let or {})
            with reading(self.path) as store:
                results = map(Interpreter(store, environment).run, statements)
                answers = [answer for answer in results if answer is not None]
                files = {}
                if any(answer.presentation.file is not None for answer in answers):
                    from perfkb.report.script_files import contents

                    files = contents(store, answers)
        except PerfkbError as error:
            raise error.at(place=str(file) if file and error.span else "") from None
        if save is not None:
            if not answers:
                raise PerfkbError("the query asks nothing that could be saved")
            from perfkb.api.models import Models

            Models(self.path).save_answer(save, answers[-1], replace)
        if files:
            from perfkb.writers.destinations import write_files

            write_files(files)
        return answers

    def query(
        self,
        text: str,
        *,
        save: str | None = None,
        replace: bool = False,
        let: Mapping[str, Outside] | None = None,
        chart: Kind | None = None,
        **settings: Unpack[Settings],
    ) -> Answer:
        """The answer of the last statement. A false `assert` raises AssertionError."""
        answers = self.script(text, save=save, replace=replace, let=let, chart=chart, **settings)
        for answer in answers:
            if not answer.holds:
                raise AssertionError([row for row in answer.rows if not row.get("holds")])
        if not answers:
            raise PerfkbError("the query asks nothing: `let` only names a value")
        return answers[-1]

    def sql(self, text: str) -> Answer:
        """Run one SELECT over the documented views, with no access to files."""
        with reading(self.path) as store:
            create_views(store, check_select(store.workspace, text))
            note = f"SQL over {self.path}: raw values, with no criterion applied."
            return Answer.of(*store.workspace.select_for_user(text, {}), Basis().noting(note))


def _refuse_hiding(statements: Sequence[Statement], outside: Collection[str]) -> None:
    for statement in statements:
        if isinstance(statement, Let) and statement.name.name in outside:
            raise PerfkbError(
                f"this `let` would hide the value that you passed for '{statement.name.name}'",
                span=statement.name.span,
            )
