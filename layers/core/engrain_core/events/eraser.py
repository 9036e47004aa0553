"""Erases events, a session's or a user's. An order is kept until it has been carried out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import chain

from engrain_core.events.inbox import INBOX
from engrain_core.events.scopes import scope_fields, scope_of, session_digest, session_path
from engrain_core.events.search.indexer import Indexer
from engrain_core.events.stale import StaleSessions, take_back
from engrain_core.events.store import (
    EventStore,
    Tombstones,
    claim_key_of,
    erasure_records,
    history_entry,
    pointed_id,
    session_pointers,
    timeline_pointers,
)
from engrain_core.events.tombstones import Tombstone
from engrain_core.foundation.batches import batched
from engrain_core.foundation.clock import Clock, Deadline
from engrain_core.foundation.ids import is_older, new_id
from engrain_core.foundation.scope import Scope
from engrain_core.runtime.feature import Features
from engrain_core.runtime.jobs.backlog import Backlog
from engrain_core.runtime.jobs.eras import Eras
from engrain_core.runtime.jobs.rechecks import recheck
from engrain_core.runtime.jobs.set_aside import resolve
from engrain_core.storage.table import (
    MAX_WRITE_ITEMS,
    ConditionFailedError,
    Delete,
    Item,
    Put,
    Table,
    drain,
    pages,
)

ERASURES = Backlog("erasures", shards=1)
# An event is itself, two pointers and a claim. A stale mark and a recheck go with them.
_EVENTS_PER_WRITE = (MAX_WRITE_ITEMS - 3) // 4
_EVENTS_PER_STEP = 500


@dataclass(frozen=True)
class ErasureOrder:
    scope: Scope
    tombstone: Tombstone

    @property
    def entry(self) -> Put:
        data = scope_fields(self.scope) | {"tombstone": asdict(self.tombstone)}
        # Not in the user's own scope, which would list them in the directory.
        home = Scope(self.scope.organization, self.scope.namespace)
        return ERASURES.entry(home, self.tombstone.erasure, data)


class Eraser:
    def __init__(
        self,
        table: Table,
        events: EventStore,
        indexer: Indexer,
        features: Features,
        clock: Clock,
    ) -> None:
        self._table = table
        self._events = events
        self._indexer = indexer
        self._features = features
        self._clock = clock
        self._tombstones = Tombstones(table)
        self._eras = Eras(table)

    def order(self, scope: Scope, event_id: str | None = None) -> ErasureOrder:
        """Makes an event unreadable, or else the scope's session, or else all of its owner's."""
        session = None if scope.session is None else session_digest(scope)
        with self._eras.removal(scope.organization):
            tombstone = Tombstone(new_id("erasure"), event_id, session)
        order = ErasureOrder(replace(scope, agent=None), tombstone)
        steps = (step for erase in self._features.erasures for step in erase.ordered)
        theirs = [step(scope, tombstone.erasure, self._sessions(scope)) for step in steps]
        self._table.write([order.entry, *theirs, history_entry(scope, tombstone, self._clock())])
        self._tombstones.lay(scope, order.tombstone, self._clock(), deleted=False)
        self._eras.revise(scope)
        return order

    def erase_events(self, scope: Scope, event_ids: Sequence[str]) -> None:
        """For a feature that has decided on a few events of one owner. The compiler follows."""
        for order in [self.order(scope, event_id) for event_id in event_ids]:
            self.carry_out(order, Deadline(0))

    def tenants(self) -> set[str]:
        return ERASURES.tenants(self._table)

    def is_pending(self, organization: str) -> bool:
        return any(ERASURES.pending(self._table, organization, page=1))

    def run(self, organization: str, deadline: Deadline) -> bool:
        """The job: finishes what requests left unfinished."""
        for entry in ERASURES.pending(self._table, organization):
            order = ErasureOrder(scope_of(entry), Tombstone(**entry.data["tombstone"]))
            self._tombstones.lay(order.scope, order.tombstone, self._clock(), deleted=False)
            if deadline.passed or not self.carry_out(order, deadline):
                return False
        return True

    def carry_out(self, order: ErasureOrder, deadline: Deadline) -> bool:
        scope, tombstone = order.scope, order.tombstone
        if tombstone.event is not None:
            self.remove(scope.organization, [tombstone.event])
        elif not self._remove_owned(scope, tombstone.erasure, deadline):
            return False
        self._tombstones.lay(scope, tombstone, self._clock(), deleted=True)
        steps = (step for erase in self._features.erasures for step in erase.carried_out)
        theirs = [put for step in steps for put in step(scope, tombstone.erasure)]
        self._table.write([Delete(order.entry.key), *theirs])
        self._table.forget_deleted()
        return True

    def remove(self, organization: str, event_ids: Sequence[str]) -> None:
        """Deletes one owner's events. What finds an event goes last, so that this can resume."""
        items = self._events.items(organization, event_ids)
        if not items:
            return
        self._indexer.remove_events(scope_of(items[0]), [item.data["id"] for item in items])
        sessions = defaultdict(list)
        for item in items:
            sessions[replace(scope_of(item), agent=None)].append(item)
        for scope, own in sessions.items():
            ids = [item.data["id"] for item in own]
            for step in (step for erase in self._features.erasures for step in erase.events):
                step(scope, ids)
            self._table.write_each([resolve(organization, "ingest", i) for i in ids])
            for batch in batched(own, _EVENTS_PER_WRITE):
                self._delete(scope, batch)
            self._events.unlist_if_empty(scope)

    def remove_all(self, organization: str, deadline: Deadline) -> bool:
        unindexed = (entry.data["events"] for entry in INBOX.pending(self._table, organization))
        for ids in chain(unindexed, self._listed_events(organization)):
            self.remove(organization, ids)
            if deadline.passed:
                return False
        return True

    def erase_organization(self, organization: str, deadline: Deadline) -> bool:
        """What is left after `remove_all`."""
        return drain(self._table, erasure_records(organization), deadline)

    def _listed_events(self, organization: str) -> Iterator[list[str]]:
        for session in self._events.sessions(organization):
            ids = self._events.session_ids(session)
            yield from batched(ids, _EVENTS_PER_STEP)
            self._events.unlist_if_empty(session)

    def _remove_owned(self, scope: Scope, before: str, deadline: Deadline) -> bool:
        steps = (step for erase in self._features.erasures for step in erase.owner)
        if not all(step(scope, before, deadline) for step in steps):
            return False
        for pointers in self._pointers(scope):
            ids = [i for i in map(pointed_id, pointers) if is_older(i, before)]
            self.remove(scope.organization, ids)
            if ids and deadline.passed:
                return False
        return True

    def _sessions(self, scope: Scope) -> Iterable[Scope]:
        if scope.session is not None:
            return [scope]
        return self._events.sessions(scope.organization, f"{scope.namespace}/{scope.owner}")

    def _pointers(self, scope: Scope) -> Iterator[list[Item]]:
        is_whole = scope.session is None
        spans = timeline_pointers(scope, [scope.owner]) if is_whole else [session_pointers(scope)]
        return chain.from_iterable(pages(self._table, span) for span in spans)

    def _delete(self, scope: Scope, items: Sequence[Item]) -> None:
        ids = [item.data["id"] for item in items]
        writes: list[Put | Delete] = [
            *(delete for item in items for delete in self._events.discard(item)),
            *take_back(scope, StaleSessions.of_events(items)),
            recheck(scope, ids, self._clock(), session=session_path(scope)),
        ]
        while True:
            # A claim may be a later event's by now, or become one's meanwhile.
            claims = self._table.get_many([claim_key_of(item) for item in items]).values()
            own = [
                Delete(claim.key, claim.version) for claim in claims if claim.data["event"] in ids
            ]
            with suppress(ConditionFailedError):
                return self._table.write([*own, *writes])
