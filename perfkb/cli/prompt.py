"""The shell's line editor."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import typer
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_searching
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from perfkb import PerfkbError
from perfkb.answers.cells import printable
from perfkb.cli.render import note
from perfkb.cli.session import Session, is_complete
from perfkb.cli.tab_completion import completions, hint


class _Names(Completer):
    """Completes from a copy of the names, so that typing never opens the knowledge base."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.vocabulary = session.kb.vocabulary()
        self._seen = self._stamp()

    def _stamp(self) -> list[int]:
        files = (self._session.kb.path, Path(f"{self._session.kb.path}.wal"))
        return [file.stat().st_mtime_ns for file in files if file.exists()]

    def refresh(self) -> None:
        if self._seen != (stamp := self._stamp()):
            with contextlib.suppress(PerfkbError):  # the next statement will say what is wrong
                self.vocabulary, self._seen = self._session.kb.vocabulary(), stamp

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed, offers = completions(
            document.text_before_cursor, self.vocabulary, self._session.environment.names
        )
        # Text after the cursor may already close the quote.
        is_closed = typed[:1] in ("'", '"') and document.current_char == typed[0]
        closer = document.current_char if is_closed else ""
        for text, meaning in offers.items():
            yield Completion(
                text.removesuffix(closer), -len(typed), printable(text), printable(meaning)
            )


def converse(session: Session) -> None:
    names = _Names(session)
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def _(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif is_complete(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.newline(copy_margin=False)

    editor: PromptSession[str] = PromptSession(
        "perfkb> ",
        multiline=True,
        prompt_continuation="   ...> ",
        history=_history(),
        completer=names,
        complete_while_typing=False,
        key_bindings=keys,
        bottom_toolbar=lambda: printable(
            hint(editor.default_buffer.document.text_before_cursor, names.vocabulary)
        ),
    )
    datasets = ", ".join(names.vocabulary.datasets) or "no dataset yet"
    note(f"{session.kb.path}: {datasets}. Type help for help, Ctrl-D to leave.")
    while session.is_open:
        try:
            session.run(editor.prompt().strip())
            names.refresh()
        except KeyboardInterrupt:
            print()
        except EOFError:
            return


def _history() -> History:
    """Return the shell's history, in a file that only its owner can read.

    Where it cannot be written, it lasts for this shell.
    """
    path = Path(os.environ.get("PERFKB_HISTORY") or Path(typer.get_app_dir("perfkb"), "history"))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_APPEND | os.O_WRONLY, 0o600))
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)
