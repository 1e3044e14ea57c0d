"""The verbs for configuration spaces."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from perfkb.answers.answer import Answer
from perfkb.api.definitions import define
from perfkb.api.verbs import File, Verbs
from perfkb.basis import Basis, changed
from perfkb.errors import PerfkbError, some
from perfkb.store.database import reading, write
from perfkb.store.store import Store

if TYPE_CHECKING:
    from perfkb.spaces.space import Space


class Spaces(Verbs):
    def add(self, file: File, name: str, replace: bool = False) -> Answer:
        """Stores the space in a TOML, SPL Conqueror XML, UVL or DIMACS file."""
        from perfkb.api.space_answers import listing, summary
        from perfkb.readers.spaces.files import read_space

        if not name.strip():
            raise PerfkbError("a space needs a name")
        space = read_space(Path(file))
        write(self.path, lambda store: define(store, "space", name, space.to_json(), replace))
        return changed(listing({name: space}), basis=Basis().noting(summary(name, space)))

    def show(self, name: str, constraints: bool = False) -> Answer:
        """The options, with what the constraints leave of them; or all the constraints."""
        from perfkb.api.space_answers import constraints_of, description

        space = self._stored(name)
        return constraints_of(name, space) if constraints else description(name, space)

    def count(self, name: str) -> Answer:
        """The number of valid configurations. Unless `exact`, it is an upper bound."""
        from perfkb.api.space_answers import counted_space

        return counted_space(name, self._stored(name))

    def sample(
        self, name: str, binary: str | Sequence[str] = (), numeric: str | None = None, seed: int = 0
    ) -> Answer:
        """A row per configuration: the union of the binary strategies, crossed with the design."""
        from perfkb.api.space_answers import sample_of_space

        strategies = [binary] if isinstance(binary, str) else binary
        return sample_of_space(name, self._stored(name), strategies, numeric, seed)

    def drop(self, name: str) -> None:
        """Removes a space that no dataset uses. Models keep their copies of it."""

        def change(store: Store) -> None:
            if users := store.datasets_in(name):
                raise PerfkbError(
                    f"the space '{name}' is in use by these datasets: {some(users, 8)}",
                    hint="Drop those first, or change the space with: perfkb space add --replace",
                )
            store.undefine("space", name)

        write(self.path, change)

    def list(self) -> Answer:
        from perfkb.api.space_answers import listing
        from perfkb.questions.stored_spaces import stored_space

        with reading(self.path) as store:
            return listing({name: stored_space(store, name) for name in store.definitions("space")})

    def _stored(self, name: str) -> "Space":
        from perfkb.questions.stored_spaces import stored_space

        with reading(self.path) as store:
            return stored_space(store, name)
