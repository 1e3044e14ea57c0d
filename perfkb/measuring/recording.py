"""Saves a campaign's runs: each at once to the journal, and in batches to the knowledge base."""

import itertools
import logging
import time
from collections.abc import Callable
from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.measuring.campaign import Campaign
from perfkb.measuring.identity import Identity
from perfkb.measuring.instances import size_attributes
from perfkb.measuring.journal import Journal
from perfkb.measuring.option_flags import widened
from perfkb.measuring.outcomes import Outcome
from perfkb.measuring.planned_runs import Key, Planned, Run, batch_of, stored_runs
from perfkb.spaces.space import Space
from perfkb.store.database import write
from perfkb.store.loading import Loader
from perfkb.store.merging import Merging
from perfkb.store.records import Dataset
from perfkb.store.store import MEASURED, Store

_LOG = logging.getLogger("perfkb")
_FRESH = 0.2
"""The least seconds between two saves."""
# All saves together may take so many seconds, plus this share of the campaign's time.
_ALLOWANCE = 2.0
_SHARE = 0.1


class Recorder:
    """Stores runs only when it is called, which is between runs."""

    def __init__(
        self, path: Path, campaign: Campaign, identity: Identity, journal: Journal, continues: bool
    ) -> None:
        self._path = path
        self._campaign = campaign
        self._identity = identity
        self._journal = journal
        self._continues = continues
        self._waiting: list[Run] = []
        self._started = self._saved = time.monotonic()
        self._spent = 0.0

    def recover(self) -> dict[Key, str]:
        """Store the runs that a killed campaign left in the journal, and return all stored runs."""
        if not self._continues:
            return {}
        self._waiting = [
            Run(Planned(*planned), Outcome(*outcome))
            for token, planned, outcome in self._journal.entries()
            if token == self._identity.token
        ]
        self.save()
        return write(self._path, self._resume)

    def _resume(self, store: Store) -> dict[Key, str]:
        """Store the criterion now, since it counts even if no run is left to make."""
        request = self._campaign.request
        if self._is_ours(store):
            dataset = store.dataset(request.name)
            store.update_dataset(dataset._replace(criterion=request.using or dataset.criterion))
        return stored_runs(store, request.name)

    def _is_ours(self, store: Store) -> bool:
        stored = Identity.stored(store, self._campaign.request.name)
        return stored is not None and stored.token == self._identity.token

    def rehearse(self, check: Callable[[Store], object]) -> None:
        """Show `check` the knowledge base as it would be with one run, and change nothing."""
        first = Planned(self._campaign.configurations[0], self._campaign.instances[0], 1)
        made_up = Run(first, Outcome("solved", None, {}))
        write(self._path, lambda store: check(self._load(store, [made_up])), keep=False)

    def add(self, run: Run) -> None:
        self._waiting.append(run)
        if not self._continues:
            # The journal means something only beside the stored identity.
            return self.save()
        self._journal.append([self._identity.token, *run])
        if self._is_time_to_save():
            try:
                self.save()
            except PerfkbError as error:
                _LOG.warning("The latest runs are kept, to be stored later: %s", error)

    def _is_time_to_save(self) -> bool:
        now = time.monotonic()
        allowed = _ALLOWANCE + _SHARE * (now - self._started)
        return now - self._saved >= _FRESH and self._spent <= allowed

    def save(self) -> None:
        if self._waiting:
            began = time.monotonic()
            try:
                write(self._path, lambda store: self._load(store, self._waiting))
            finally:
                self._saved = time.monotonic()
                self._spent += self._saved - began
            self._waiting = []
            self._continues = True
            self._journal.clear()

    def _load(self, store: Store, runs: list[Run]) -> Store:
        campaign, request = self._campaign, self._campaign.request
        if store.find_dataset(request.name) and not self._is_ours(store):
            if self._continues or not request.replace:
                raise PerfkbError(
                    f"another dataset has taken the name '{request.name}' while this was measuring"
                )
            store.drop_dataset(request.name)
        loader = Loader(store, request.name, Merging(replace=True))
        batch = batch_of(store.workspace, runs, campaign.space, campaign.judge.fields)
        taken = {*campaign.space.options, *(field.name for field in campaign.judge.fields)}
        files = campaign.instances if request.instances else ()
        batch.instance_attributes = size_attributes(store, request.name, files, taken)
        loader.add(batch, must_overlap=False)
        dataset = loader.finish()
        if campaign.judge.reads_answers:
            _demand_answers(store, dataset)
        default = "par2" if request.cutoff else "minimize(time)"
        criterion = request.using or dataset.criterion or campaign.judge.criterion or default
        space = request.space or self._own_space(store, dataset)
        store.update_dataset(
            dataset._replace(cutoff=request.cutoff, criterion=criterion, space=space)
        )
        self._identity.with_files(campaign.files.recorded()).save(store, request.name)
        return store

    def _own_space(self, store: Store, dataset: Dataset) -> str | None:
        """Store the command line's options as a space, so that `optimize` knows the unmeasured."""
        space = self._campaign.space
        has_users_space = dataset.space and not dataset.space.startswith(MEASURED + dataset.name)
        if has_users_space or not space.options:
            return dataset.space
        # An imported copy of an earlier dataset of this name may still use that one's space.
        numbered = (f"{MEASURED}{dataset.name}:{number}" for number in itertools.count(2))
        candidates = itertools.chain([MEASURED + dataset.name], numbered)
        name = dataset.space or next(itertools.filterfalse(store.datasets_in, candidates))
        if earlier := dataset.space and store.definitions("space").get(dataset.space):
            space = widened(space, Space.from_json(earlier))
        store.define("space", name, space.to_json(), replace=True)
        return name


def _demand_answers(store: Store, dataset: Dataset) -> None:
    """Once a run has answered with an `s` line, those that end without one have given up."""
    runs = dataset.table("run")
    if store.workspace.rows(f"from {runs} where answer is not null limit 1"):
        silent = "status = 'solved' and answer is null"
        store.workspace.run(f"update {runs} set status = 'unknown' where {silent}")
