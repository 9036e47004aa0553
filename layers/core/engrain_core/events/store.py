"""Where events are kept: each under its id, with pointers from its session and its timeline.

A pointer's position is its event's order. Tombstones and the history of erasures are here too.
"""

import heapq
import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from itertools import chain
from typing import Any

import pydantic_core

from engrain_core.events import inbox
from engrain_core.events.models import Event
from engrain_core.events.scopes import scope_fields, scope_of, session_digest, session_path
from engrain_core.events.tombstones import LIFETIME, Place, Tombstone
from engrain_core.foundation.batches import batched
from engrain_core.foundation.clock import Clock, sortable, system_clock
from engrain_core.foundation.ids import is_id
from engrain_core.foundation.limits import EVENT_BYTES
from engrain_core.foundation.scope import EVERYONE, Scope
from engrain_core.runtime.jobs.backlog import spread
from engrain_core.runtime.jobs.rechecks import recheck
from engrain_core.storage.blobs import Blobs
from engrain_core.storage.table import (
    ABSENT,
    MAX_WRITE_ITEMS,
    ConditionFailedError,
    Delete,
    Item,
    Put,
    Table,
    iterate,
)
from engrain_core.storage.table_keys import KEY_END, Key, Range

# Content beyond this goes to a blob. A full transaction of items this size stays under its limit.
INLINE_BYTES = 32_000
# Directories are written by ingest, a few items for each batch of events.
_DIRECTORY_SHARDS = 4
# Past this many sessions of one owner, a new query reaches the next owner sooner than reading on.
_SESSIONS_SKIPPED = 500
# An event's version until it is first amended. With one, an amendment can require that the event
# still exists.
_AS_CAPTURED = "0"
# An event is itself and two pointers.
_EXPIRED_PER_WRITE = MAX_WRITE_ITEMS // 3
_NO_CONTENT: dict[str, Any] = {"payload": {}, "metadata": {}}
# A user's timeline is one partition. Events of no user can be all that a tenant sends.
_TIMELINES_OF_EVERYONE = 8
_NEVER = "never"  # sorts after every time
# An owner's tombstones share one item, so that a read gets them all with one key.
_MOST_PER_OWNER = 1_000


class EventStore:
    def __init__(self, table: Table, blobs: Blobs, clock: Clock = system_clock) -> None:
        self._table = table
        self._blobs = blobs
        self._clock = clock
        self._tombstones = Tombstones(table)

    def stage(self, event: Event, claim: Key) -> list[Put]:
        """The writes that store an event. Large content is put in its blob at once."""
        return self._staged(event, claim.partition, _AS_CAPTURED, replacing=None)

    def amend(self, event: Event, item: Item, also: Sequence[Put]) -> bool:
        """Stores changed content, and has it indexed and compiled again.

        False if the event has been changed or erased since its `item` was read.
        """
        staged = self._staged(event, item.data["claim"], secrets.token_hex(8), item)
        try:
            self._table.write([*staged, inbox.entry_again(event), *also])
        except ConditionFailedError:
            if all(map(is_expired, self.items(event.scope.organization, [event.id]))):
                self.unstage(event, staged)  # it is gone, and must stay so
            return False
        return True

    def _staged(self, event: Event, claim: str, version: str, replacing: Item | None) -> list[Put]:
        scope, data = event.scope, _record(event) | {"claim": claim}
        key = _event_key(scope.organization, event.id)
        expect = replacing.version if replacing else None
        record = Put(key, scope, data, version, expect)
        size = len(record.body)
        if size > INLINE_BYTES or (replacing and "payload" not in replacing.data):
            content = {name: data.pop(name) for name in _NO_CONTENT}
            data["bytes"] = size
            blob = _blob_key(scope, event.id)
            self._table.write([recheck(scope, [event.id], self._clock(), blob=blob)])
            self._blobs.put(blob, pydantic_core.to_json(content))
            record = Put(key, scope, data, version, expect)
        pointer = {"type": event.type, "agent": scope.agent, "bytes": size}
        return [record, *(Put(key, scope, pointer) for key in _pointer_keys(event))]

    def unstage(self, event: Event, staged: Sequence[Put]) -> None:
        """Drops the blob of an event that will not be stored after all."""
        if "payload" not in staged[0].data:
            self._blobs.delete(_blob_key(event.scope, event.id))

    def get(self, organization: str, event_id: str) -> Event | None:
        return next(iter(self.get_many(organization, [event_id])), None)

    def get_many(self, organization: str, event_ids: Sequence[str]) -> list[Event]:
        """Those that exist and are not being erased, in the order asked."""
        return self.readable(self.items(organization, event_ids))

    def wait_and_get(self, organization: str, event_ids: Sequence[str]) -> list[Event]:
        """As `get_many`, but waits for any transaction that is still writing these events.

        One that is missing afterwards is really gone, and the others show in their sessions.
        """
        wanted = [_event_key(organization, i) for i in dict.fromkeys(event_ids)]
        found = self._table.wait_and_get(wanted)
        events = self.readable([found[key] for key in wanted if key in found])
        self._table.wait_and_get([_pointer_keys(event)[0] for event in events])
        return events

    def readable(self, items: Sequence[Item]) -> list[Event]:
        """The events of these items, with their content, but for those that are being erased."""
        events = [event for event in map(self._with_content, items) if event]
        erased = {event.id for event in self.erased_among(events)}
        return [event for event in events if event.id not in erased]

    def items(self, organization: str, event_ids: Sequence[str]) -> list[Item]:
        """The stored items, erased or not, without reading any blob."""
        ids = (i for i in dict.fromkeys(event_ids) if is_id(i, "evt"))
        wanted = [_event_key(organization, i) for i in ids]
        found = self._table.get_many(wanted)
        return [found[key] for key in wanted if key in found]

    def read_ahead(self, organization: str, event_ids: Sequence[str]) -> None:
        self._table.read_ahead(_event_key(organization, i) for i in event_ids)

    def erased_among(self, events: Sequence[Event]) -> list[Event]:
        """Those of one organization's events that have been erased since they were read."""
        if not events:
            return []
        places = [(event.scope.namespace, event.scope.owner) for event in events]
        laid = self._tombstones.at(events[0].scope.organization, places)
        return [
            event
            for event, place in zip(events, places, strict=True)
            if any(t.covers(event.id, session_digest(event.scope)) for t in laid.get(place, ()))
        ]

    def being_erased(self, organization: str, event_ids: Sequence[str]) -> list[str]:
        """Those that are still stored, though an erasure covers them."""
        stored = [_event(item, _NO_CONTENT) for item in self.items(organization, event_ids)]
        return [event.id for event in self.erased_among(stored)]

    def discard(self, item: Item) -> list[Delete]:
        """Deletes an event's blob, and returns the writes that delete the rest of it."""
        event = _event(item, _NO_CONTENT)
        if "payload" not in item.data:
            self._blobs.delete(_blob_key(event.scope, event.id))
        return [Delete(key) for key in (item.key, *_pointer_keys(event))]

    def expire(self, items: Sequence[Item]) -> None:
        """Drops these events' content. Their ids stay, so that an erasure still finds them.

        Raises `ConditionFailedError` if one has been erased or amended since it was read.
        """
        for batch in batched(items, _EXPIRED_PER_WRITE):
            writes: list[Put] = []
            for item in batch:
                scope, mark = scope_of(item), {"expired": True}
                _, *pointers = self.discard(item)
                left = item.data | _NO_CONTENT | mark
                writes.append(Put(item.key, scope, left, "expired", item.version))
                pointer = {"type": item.data["type"], "agent": scope.agent, "bytes": 0} | mark
                writes += [Put(each.key, scope, pointer) for each in pointers]
            self._table.write(writes)

    def session(self, scope: Scope, newest: int | None = None) -> list[Event]:
        """In order, the events of `scope.session` that belong to `scope.owner`."""
        return self.get_many(scope.organization, self.session_ids(scope, newest))

    def session_ids(
        self, scope: Scope, newest: int | None = None, types: Collection[str] | None = None
    ) -> list[str]:
        """Those of expired events too."""
        pointers = self.pointers(scope, limit=newest, descending=True)[::-1]
        return [pointed_id(p) for p in pointers if types is None or p.data["type"] in types]

    def unexpired_ids(self, scope: Scope) -> list[str]:
        return [pointed_id(pointer) for pointer in self.pointers(scope) if not is_expired(pointer)]

    def pointers(
        self,
        scope: Scope,
        after: str | None = None,
        before: str | None = None,
        *,
        limit: int | None = None,
        descending: bool = False,
    ) -> list[Item]:
        """To the events of `scope.owner` in `scope.session` whose orders lie between the bounds."""
        span = session_pointers(scope).between(after, before)
        return self._table.query(replace(span, limit=limit, descending=descending))

    def parts_of_session(self, scope: Scope) -> Iterator[Scope]:
        """The scope of each owner that has events in a session: with `scope.user`, only theirs."""
        span = Range(_session_partition(scope), f"{scope.owner}/" if scope.user else "", limit=1)
        while first := self._table.query(span):
            yield from map(scope_of, self.items(scope.organization, [pointed_id(first[0])]))
            span = span.beyond(f"{first[0].key.sort.partition('/')[0]}/{KEY_END}")

    def has_private(self, scope: Scope) -> bool:
        """Whether `scope.session` has events that are its own, and no user's."""
        return bool(self.session_ids(replace(scope, user=None, private=True), 1))

    def has_any(self, scope: Scope) -> bool:
        """Whether the scope's namespace has an event, indexed or not."""
        organization, namespace = scope.organization, scope.namespace
        waiting = inbox.INBOX.pending(self._table, organization, f"{namespace}/", page=1)
        return any(waiting) or any(self.sessions(organization, namespace))

    def users(self, scope: Scope) -> Iterator[str]:
        """The owners of a namespace's events that are users, with repeats."""
        waiting = inbox.INBOX.pending(self._table, scope.organization, f"{scope.namespace}/")
        scopes = chain(map(scope_of, waiting), self.sessions(scope.organization, scope.namespace))
        return (each.owner for each in scopes if each.user is not None)

    def writers(self, scope: Scope, after: str) -> Iterator[Scope]:
        """The scopes of a namespace's events, indexed or not, of the owners beyond `after`."""
        waiting = inbox.INBOX.pending(self._table, scope.organization, f"{scope.namespace}/")
        unindexed = (each for each in map(scope_of, waiting) if each.owner > after)
        return heapq.merge(unindexed, self._ingested_owners(scope, after), key=lambda s: s.owner)

    def _ingested_owners(self, scope: Scope, after: str) -> Iterator[Scope]:
        while True:
            start, repeats = f"{scope.namespace}/{after}/{KEY_END}" if after else None, 0
            for session in self.sessions(scope.organization, scope.namespace, start):
                if session.owner != after:
                    after, repeats = session.owner, 0
                    yield session
                elif (repeats := repeats + 1) == _SESSIONS_SKIPPED:
                    break
            else:
                return

    def directory_entry(self, scope: Scope) -> Put:
        """Lists a session, so that work over all of a tenant's sessions needs no scan."""
        path = session_path(scope)
        return Put(_directory_key(scope.organization, path), scope, scope_fields(scope))

    def missing_directory_entries(self, sessions: Iterable[Scope]) -> list[Put]:
        """A read costs a fifth of a write, and most events join a session that is listed."""
        entries = [self.directory_entry(session) for session in sessions]
        listed = self._table.get_many([entry.key for entry in entries])
        return [entry for entry in entries if entry.key not in listed]

    def listed(self, organization: str, path: str) -> Scope | None:
        """The session with this `session_path`, if the directory has it."""
        entry = self._table.get(_directory_key(organization, path))
        return scope_of(entry) if entry else None

    def unlist_if_empty(self, scope: Scope) -> None:
        entry = self.directory_entry(scope)
        if not self.session_ids(scope, 1):
            self._table.write([Delete(entry.key)])
            if self.session_ids(scope, 1):  # one arrived meanwhile
                self._table.write([entry])

    def sessions(
        self, organization: str, namespace: str | None = None, after: str | None = None
    ) -> Iterator[Scope]:
        """The ingested sessions in order of `session_path`, from beyond the path `after`."""
        prefix = f"{namespace}/" if namespace else ""
        shards = [
            iterate(self._table, Range(_directory(organization, shard), prefix, after))
            for shard in range(_DIRECTORY_SHARDS)
        ]
        return map(scope_of, heapq.merge(*shards, key=lambda item: item.key.sort))

    def _with_content(self, item: Item) -> Event | None:
        if is_expired(item):
            return None
        if "payload" in item.data:
            return _event(item, item.data)
        blob = self._blobs.get(_blob_key(scope_of(item), item.data["id"]))
        # With no blob, it was erased after its item was read.
        return None if blob is None else _event(item, pydantic_core.from_json(blob))


def session_pointers(scope: Scope, owner: str | None = None) -> Range:
    """To the events that one owner has in `scope.session`: by default, `scope.owner`."""
    return Range(_session_partition(scope), f"{owner or scope.owner}/")


def timeline_pointers(scope: Scope, owners: Iterable[str]) -> list[Range]:
    """To all the events that these owners have in the namespace."""
    return [Range(each) for owner in owners for each in _timeline_partitions(scope, owner)]


def newest_in_inbox(scope: Scope, limit: int, *, all_users: bool) -> list[Range]:
    """The entries that a read may see. With `all_users`, a range is in order of owner first."""
    prefix = f"{scope.organization}/{scope.namespace}/"
    if all_users:
        places = [(shard, prefix) for shard in range(inbox.INBOX.shards)]
    else:
        owners = scope.visible_owners
        places = [(n, f"{prefix}{owner}/") for owner in owners for n in inbox.shards(scope, owner)]
    return [Range(inbox.INBOX.partition(n), at, descending=True, limit=limit) for n, at in places]


def erasure_records(organization: str) -> list[Range]:
    return [Range(_tombstone_partition(organization)), Range(_history_partition(organization))]


def claim_key(organization: str, identity: str) -> Key:
    return Key(f"{organization}/claim/{identity}")


def claim_key_of(event: Item) -> Key:
    return Key(event.data["claim"])


def size_of(item: Item) -> int:
    """The bytes of an event, without reading its blob. An older item does not say, so the most."""
    if "payload" in item.data:
        return len(pydantic_core.to_json(item.data))
    return int(item.data.get("bytes", EVENT_BYTES))


def is_expired(item: Item) -> bool:
    """For an event's own item, or a pointer to it."""
    return "expired" in item.data


def _directory(organization: str, shard: int) -> str:
    return f"{organization}/sessions/{shard % _DIRECTORY_SHARDS}"


def _directory_key(organization: str, path: str) -> Key:
    return Key(_directory(organization, spread(path)), path)


def _record(event: Event) -> dict[str, Any]:
    return scope_fields(event.scope) | {
        "id": event.id,
        "type": event.type,
        "agent": event.scope.agent,
        "timestamp": event.timestamp,
        "sequence": event.sequence,
        "receivedAt": event.received_at,
        "salience": event.salience,
        "payload": event.payload,
        "metadata": event.metadata,
    }


def _event(item: Item, content: dict[str, Any]) -> Event:
    data = item.data
    return Event(
        id=data["id"],
        type=data["type"],
        scope=scope_of(item),
        timestamp=datetime.fromisoformat(data["timestamp"]),
        sequence=data["sequence"],
        received_at=datetime.fromisoformat(data["receivedAt"]),
        payload=content["payload"],
        metadata=content["metadata"],
        salience=data["salience"],
    )


def pointed_id(pointer: Item) -> str:
    return pointer.key.sort.rpartition("/")[2]


def _event_key(organization: str, event_id: str) -> Key:
    return Key(f"{organization}/event/{event_id}")


def _pointer_keys(event: Event) -> list[Key]:
    scope, order = event.scope, event.order
    owner = scope.owner
    timelines = _timeline_partitions(scope, owner)
    return [
        Key(_session_partition(scope), f"{owner}/{order}"),
        Key(timelines[spread(event.id) % len(timelines)], order),
    ]


def _session_partition(scope: Scope) -> str:
    return f"{scope.organization}/{scope.namespace}/session/{session_digest(scope)}"


def _timeline_partitions(scope: Scope, owner: str) -> list[str]:
    count = _TIMELINES_OF_EVERYONE if owner == EVERYONE else 1
    return [f"{scope.organization}/{scope.namespace}/timeline/{owner}/{n}" for n in range(count)]


def _blob_key(scope: Scope, event_id: str) -> str:
    return f"{scope.organization}/events/{session_path(scope)}/{event_id}"


class Tombstones:
    def __init__(self, table: Table) -> None:
        self._table = table

    def lay(self, scope: Scope, tombstone: Tombstone, now: datetime, *, deleted: bool) -> None:
        """Stores it. It lasts until it is stored again with `deleted`, and `LIFETIME` longer."""
        key = _tombstone_key(scope.organization, (scope.namespace, scope.owner))
        home = Scope(scope.organization, scope.namespace)
        new: dict[str, Any] = {
            "ends": sortable(now + LIFETIME) if deleted else _NEVER,
            "tombstone": asdict(tombstone),
        }
        while True:
            item = self._table.get(key)
            others = [
                each
                for each in (item.data["laid"] if item else [])
                if each["ends"] > sortable(now) and each["tombstone"] != new["tombstone"]
            ]
            laid = sorted([*others, new], key=lambda each: each["ends"])[-_MOST_PER_OWNER:]
            expires = None if laid[-1]["ends"] == _NEVER else now + LIFETIME
            expect = item.version if item else ABSENT
            with suppress(ConditionFailedError):
                put = Put(key, home, {"laid": laid}, secrets.token_hex(8), expect, expires)
                return self._table.write([put])

    def is_erasing(self, scope: Scope, record_id: str) -> bool:
        """Whether an erasure under way has yet to delete this record, made in this scope."""
        place = scope.namespace, scope.owner
        laid = self.at(scope.organization, [place], under_way=True).get(place, [])
        return any(tombstone.covers(record_id, session_digest(scope)) for tombstone in laid)

    def at(
        self, organization: str, places: Iterable[Place], *, under_way: bool = False
    ) -> Mapping[Place, list[Tombstone]]:
        """For the places that have any. One read, and none for no places."""
        keys = {_tombstone_key(organization, place): place for place in set(places)}
        items = self._table.get_many(list(keys)) if keys else {}
        found = defaultdict(list)
        for key, item in items.items():
            for each in item.data["laid"]:
                if each["ends"] == _NEVER or not under_way:
                    found[keys[key]].append(Tombstone(**each["tombstone"]))
        return dict(found)


def tombstone_keys(reader: Scope) -> list[Key]:
    places = ((reader.namespace, owner) for owner in reader.visible_owners)
    return [_tombstone_key(reader.organization, place) for place in places]


def _tombstone_partition(organization: str) -> str:
    return f"{organization}/tombstones"


def _tombstone_key(organization: str, place: Place) -> Key:
    return Key(_tombstone_partition(organization), "/".join(place))


def history_entry(scope: Scope, tombstone: Tombstone, now: datetime) -> Put:
    """Kept as long as the organization, so that no older export brings the data back."""
    span, what = _history_of(scope), tombstone.event or tombstone.session_digest or "-"
    data = {"tombstone": asdict(tombstone), "at": now}
    home = Scope(scope.organization, scope.namespace)
    return Put(span.key(what), home, data)


def past_erasures(table: Table, scope: Scope) -> Iterator[tuple[Tombstone, datetime]]:
    """Those of `scope.owner`, each with its time."""
    for item in iterate(table, _history_of(scope)):
        yield Tombstone(**item.data["tombstone"]), datetime.fromisoformat(item.data["at"])


def _history_partition(organization: str) -> str:
    return f"{organization}/erased"


def _history_of(scope: Scope) -> Range:
    return Range(_history_partition(scope.organization), f"{scope.namespace}/{scope.owner}/")


def note_expiry(table: Table, scope: Scope) -> None:
    table.write([Put(_expiry_key(scope), scope, {})])


def has_expired_events(table: Table, scope: Scope) -> bool:
    return table.get(_expiry_key(scope)) is not None


def _expiry_key(scope: Scope) -> Key:
    """In the lifecycle's partition, which erases it."""
    return Key(f"{scope.organization}/lifecycle", f"expired/{scope.namespace}")


@dataclass(frozen=True, slots=True)
class IdentityClaim:
    """Stored with an event, so that the same event cannot be stored twice."""

    key: Key
    # A hash of the event, to tell a retry from a key used again for something else.
    content: str
    # When equal content stops being a duplicate. None is never.
    lapses: datetime | None
    # Never stored for content with secrets, since guesses at them could be tested against it.
    unguarded: str

    def put(self, event: Event, lapsed: Item | None) -> Put:
        data = {"event": event.id, "content": self.content, "lapses": self.lapses}
        expect = lapsed.version if lapsed else ABSENT
        return Put(self.key, event.scope, data, event.id, expect, expires=self.lapses)
