"""Where memories are kept, each with the pointers by which it is found.

A memory is stored under its id. All else of one owner shares a partition, in named ranges.
"""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, islice, takewhile
from typing import Any

from engrain_core.events.scopes import session_digest
from engrain_core.events.search.documents import memory_passages
from engrain_core.foundation.clock import sortable
from engrain_core.foundation.ids import is_id
from engrain_core.foundation.kinds import DOCUMENT
from engrain_core.foundation.memory import Memory
from engrain_core.foundation.scope import EVERYONE, OwnerScope, Scope
from engrain_core.memories.mentions import (
    ENDING,
    Heading,
    Mention,
    ending_of,
    mention_of,
    own_headings,
)
from engrain_core.memories.records import Claim
from engrain_core.memories.work import SESSIONS_WITH_NOTES, MemoryWork, as_item
from engrain_core.runtime.jobs.backlog import Backlog
from engrain_core.storage.table import (
    ABSENT,
    MAX_WRITE_BYTES,
    MAX_WRITE_ITEMS,
    Delete,
    Item,
    Put,
    Ranges,
    Reads,
    Table,
    iterate,
    pages,
)
from engrain_core.storage.table_keys import Key, Range

# Earlier versions kept of one memory. At their longest, all of them fit in one response.
MOST_VERSIONS = 25
# Memories that expire, by time. An entry comes and goes with its memory, as any pointer does.
EXPIRIES = Backlog("expiries", shards=1, waits_for_cause=False)
_RECORDS_PER_READ = 100
# Bounds the cost of a word that a user says daily. An older memory is found by its other words.
_MENTIONS_PER_HEADING = 100
_URGENCY = ("pinned", "instruction", "danger")  # rising; its positions are stored
# Room in a transaction for its follow-up entry, its owner's listing and a session's timer.
_ITEMS_PER_COMMIT = MAX_WRITE_ITEMS - 3
_BYTES_PER_COMMIT = MAX_WRITE_BYTES - 100_000


@dataclass(frozen=True, slots=True)
class MemoryChange:
    before: Memory | None
    after: Memory | None
    also: Sequence[Put] = ()  # written in the same transaction


class MemoryStore:
    def __init__(self, table: Table) -> None:
        self._table = table

    def get_many(self, organization: str, ids: Iterable[str]) -> dict[str, Memory]:
        """Those that exist, in the order asked."""
        wanted = [_record_key(organization, i) for i in dict.fromkeys(ids) if is_id(i, "mem")]
        items = self._table.get_many(wanted) if wanted else {}
        return {items[key].data["id"]: _record(items[key]) for key in wanted if key in items}

    def sources(
        self, organization: str, ids: Sequence[str]
    ) -> dict[str, tuple[Scope, Sequence[str]]]:
        """For lineage: where each of these belongs, and the ids that it was made from."""
        records = self.get_many(organization, ids).values()
        return {r.id: (r.home, r.sources) for r in records}

    def pointed_at(self, organization: str, pointers: Iterable[Item]) -> Iterator[Memory]:
        ids = (pointer.data["id"] for pointer in pointers)
        while page := list(islice(ids, _RECORDS_PER_READ)):
            yield from self.get_many(organization, page).values()

    def current(self, scope: Scope, kind: str, owner: str | None = None) -> Iterator[Memory]:
        """One owner's active memories of a kind, newest first."""
        span = replace(_under(scope, "list", kind, owner=owner), descending=True)
        pointers = iterate(self._table, span, _RECORDS_PER_READ)
        active = (pointer for pointer in pointers if pointer.data["status"] == "active")
        return self.pointed_at(scope.organization, active)

    def notes(self, scope: Scope, limit: int | None = None) -> list[Memory]:
        """The working notes of `scope.session` that the scope sees, newest first."""
        pages = self._table.query_many(newest_notes(scope, limit))
        notes = self.pointed_at(scope.organization, (item for page in pages for item in page))
        return sorted(notes, key=lambda note: note.order, reverse=True)

    def profile(self, reader: Scope, limit: int) -> list[Memory]:
        """What holds for a reader whatever is asked, the most urgent first. One read."""
        pages = self._table.query_many(most_urgent_of_profile(reader, limit))
        copies = [copy for page in pages for copy in page]
        copies.sort(key=lambda copy: copy.key.sort, reverse=True)
        return [m for m in map(_record, copies) if m.as_told_in(reader) is m][:limit]

    def expired(self, organization: str, now: datetime) -> Iterator[Memory]:
        """Those that have yet to be deleted, the longest expired first."""
        end = f"{organization}/{sortable(now)}/~"
        due = takewhile(lambda e: e.key.sort < end, EXPIRIES.pending(self._table, organization))
        return (record for record in self.pointed_at(organization, due) if record.has_expired(now))

    def tenants_with_expired(self, now: datetime) -> set[str]:
        return {each for each in EXPIRIES.tenants(self._table) if any(self.expired(each, now))}

    def mentions(self, scope: Scope, headings: Sequence[Heading]) -> dict[Heading, list[Mention]]:
        """The newest under each heading."""
        paths = [
            ("claim", key) if group == ENDING else ("mention", key, group)
            for key, group in headings
        ]
        spans = [
            replace(_under(scope, *path), descending=True, limit=_MENTIONS_PER_HEADING)
            for path in paths
        ]
        pages = self._table.query_many(spans) if spans else []
        return {
            (key, group): [
                ending_of(Claim.model_validate(item.data))
                if group == ENDING
                else Mention.model_validate(item.data)
                for item in page
                if item.data.get("meaning") and item.data.get("retracts", True)
            ]
            for (key, group), page in zip(headings, pages, strict=True)
        }

    def topic_names(self, scope: Scope) -> Iterator[str]:
        """Those of an owner that have a memory, with repeats."""
        items = iterate(self._table, _under(scope, "topic"))
        return (item.key.sort.split("/")[1] for item in items if "id" in item.data)

    def versions(self, record: Memory) -> list[Memory]:
        """Its earlier versions, newest first."""
        span = replace(_under(record.scope, "version", record.id), descending=True)
        return [_record(item) for item in self._table.query(span)]

    def resting_on(self, organization: str, source_ids: Iterable[str]) -> list[Memory]:
        spans = [Range(_dependents(organization, source)) for source in source_ids]
        links = [link for page in self._table.query_many(spans) for link in page] if spans else []
        return list(self.get_many(organization, (link.data["id"] for link in links)).values())

    def deletion_times(self, scope: Scope, ids: Iterable[str]) -> dict[str, datetime]:
        found = self._table.get_many([_within(scope, "tombstone", i) for i in ids]).values()
        return {item.data["id"]: datetime.fromisoformat(item.data["at"]) for item in found}

    def users(self, scope: Scope) -> Iterator[str]:
        """The owners of a `single` namespace's memories, which has no private sessions."""
        owners = (each.owner for each in self.owner_scopes(scope.organization, scope.namespace))
        return (owner for owner in owners if owner != EVERYONE)

    def writers(self, scope: Scope, after: str) -> Iterator[Scope]:
        """A memory's scope for each owner beyond `after`. The list of owners names no user."""
        organization, prefix = scope.organization, f"{scope.namespace}/"
        listed = Range(_owners(organization), prefix, prefix + after if after else None)
        for page in pages(self._table, listed, _RECORDS_PER_READ):
            owners = (item.key.sort.removeprefix(prefix) for item in page)
            spans = [replace(_under(scope, "list", owner=owner), limit=1) for owner in owners]
            firsts = chain.from_iterable(self._table.query_many(spans))
            yield from (record.scope for record in self.pointed_at(organization, firsts))

    def owner_scopes(self, organization: str, namespace: str = "") -> Iterator[OwnerScope]:
        for item in iterate(self._table, Range(_owners(organization), namespace)):
            yield OwnerScope(organization, item.namespace, key=item.key.sort.rpartition("/")[2])

    def listing(self, scope: Scope) -> list[Put]:
        """What to write with an owner's first item. Read first, so that it is no hot key."""
        return [] if self._table.get(_owner_key(scope)) else [Put(_owner_key(scope), scope, {})]

    def commit(self, scope: Scope, changes: Sequence[MemoryChange]) -> list[Item]:
        """Stores changes to one owner's records, and returns the entries for their follow-up.

        Raises `ConditionFailedError` if a record has changed since it was read.
        """
        changes = [change for change in changes if change.before != change.after or change.also]
        if not changes:
            return []
        # First, so that a crash leaves no version behind whose record is gone.
        if dropped := [key for change in changes for key in _dropped_versions(change)]:
            self._table.write_each([Delete(key) for key in dropped])
        entries, listing = [], self.listing(scope)
        for batch, writes in _transactions(changes):
            entry = _follow_up(scope, batch)
            self._table.write([*writes, *listing, entry])
            entries.append(as_item(entry))
        return entries


def list_range(scope: Scope, *kind: str, owner: str | None = None) -> Range:
    """A pointer to each listed memory, by kind and then in order."""
    return _under(scope, "list", *kind, owner=owner)


def claim_range(scope: Scope, *topic: str) -> Range:
    """What events have stated, by topic and then in order."""
    return _under(scope, "claim", *topic)


def topic_range(scope: Scope, *path: str) -> Range:
    """For each topic, pointers to its memories, and tombstones of the values that were deleted."""
    return _under(scope, "topic", *path)


def tombstone_range(scope: Scope) -> Range:
    """The deleted memories that had no topic, by id."""
    return _under(scope, "tombstone")


def theme_range(scope: Scope, theme: str) -> Range:
    return _under(scope, "theme", theme)


def version_range(scope: Scope) -> Range:
    return _under(scope, "version")


def pair_range(scope: Scope, *first_id: str) -> Range:
    """How often two memories were retrieved together, by their ids."""
    return _under(scope, "together", *first_id)


def order_range(scope: Scope) -> Range:
    """Orders to forget that are not carried out yet, by id."""
    return _under(scope, "forgetting")


def heeded_range(scope: Scope) -> Range:
    """The events whose request to forget has been dealt with, by id."""
    return _under(scope, "heeded")


def use_range(scope: Scope) -> Range:
    """The use made of each memory, by id. Telemetry writes it, and it goes with the memory."""
    return _under(scope, "use")


def owner_range(scope: Scope, *path: str) -> Range:
    """All that `scope.owner` has, or with a path, a range for a sub-package's store."""
    return _under(scope, *path)


def settings_range(scope: Scope, kind: str) -> Range:
    """A namespace's policies or dispositions."""
    return Range(_settings(scope.organization), f"{scope.namespace}/{kind}/")


def organization_ranges(organization: str) -> list[Range]:
    """What belongs to no one owner, for erasing it."""
    return [Range(_owners(organization)), Range(_settings(organization))]


def deletions_checked_key(organization: str) -> Key:
    """Exists once the deletions that an earlier release made have been looked at."""
    return Key(_settings(organization), "leftovers")


def claim_key(claim: Claim) -> Key:
    return claim_range(claim.scope, claim.topic).key(claim.order)


def topic_of(sort: str) -> str | None:
    """The topic in a sort key, if it is a claim's."""
    return sort.split("/")[1] if sort.startswith("claim/") else None


def list_pointer(memory: Memory) -> dict[str, Any]:
    """All that a list filters by. What most memories lack is left out."""
    scope = memory.scope
    seldom = {
        "lifecycle": memory.lifecycle if memory.lifecycle != "active" else None,
        "agents": memory.agents,
        "labels": memory.labels,
        "expires": memory.expires_at and sortable(memory.expires_at),
        "day": memory.timestamp.toordinal() if memory.timestamp.utcoffset() else None,
    }
    always = {
        "id": memory.id,
        "status": memory.status,
        "agent": scope.agent,
        "session": scope.session,
    }
    return always | {name: value for name, value in seldom.items() if value}


def put_version(record: Memory) -> Put:
    """Keeps it as an earlier version of its memory."""
    return Put(_version_key(record, record.version), record.scope, record.model_dump())


def note_timer(scope: Scope, since: datetime) -> Put:
    data = {"owner": scope.owner, "session": scope.session, "since": since}
    path = f"{scope.namespace}/{scope.owner}/{session_digest(scope)}"
    return SESSIONS_WITH_NOTES.entry(scope, path, data)


def _transactions(
    changes: Sequence[MemoryChange],
) -> Iterator[tuple[list[MemoryChange], list[Put | Delete]]]:
    batch: list[MemoryChange] = []
    writes: dict[Key, Put | Delete] = {}
    size = 0
    for change in changes:
        more = _writes(change)
        more_size = sum(len(write.body) for write in more if isinstance(write, Put))
        if len(writes) + len(more) > _ITEMS_PER_COMMIT or size + more_size > _BYTES_PER_COMMIT:
            yield batch, list(writes.values())
            batch, writes, size = [], {}, 0
        batch.append(change)
        writes |= {write.key: write for write in more}
        size += more_size
    yield batch, list(writes.values())


def _writes(change: MemoryChange) -> list[Put | Delete]:
    before, after = change.before, change.after
    old, new = _pointers(before), _pointers(after)
    writes: list[Put | Delete] = [*change.also, *(Delete(key) for key in old if key not in new)]
    if after is None:
        assert before is not None
        writes.append(Delete(use_range(before.scope).key(before.id)))
        return [*writes, Delete(_record_key(before.scope.organization, before.id), before.revision)]
    scope = after.scope
    writes += [Put(key, scope, data) for key, data in new.items() if old.get(key) != data]
    if before and after.version > before.version and after.kind != DOCUMENT:
        writes.append(put_version(before))
    if after.kind == "note":
        writes.append(note_timer(scope, after.updated_at))
    key, expected = _record_key(scope.organization, after.id), before.revision if before else ABSENT
    return [*writes, Put(key, scope, after.model_dump(), secrets.token_hex(8), expected)]


def _pointers(record: Memory | None) -> Mapping[Key, Mapping[str, Any]]:
    if record is None:
        return {}
    scope = record.scope
    places = [Key(_dependents(scope.organization, s), record.id) for s in record.rests_on]
    if record.topic:
        places.append(_within(scope, "topic", record.topic, "memory", record.id))
    if record.expires_at:
        places.append(EXPIRIES.entry(scope, f"{sortable(record.expires_at)}/{record.id}", {}).key)
    elif record.status == "active":
        places += [_within(scope, "theme", theme, record.order) for theme in record.themes]
    if record.kind == "note":
        places.append(_within(scope, "note", session_digest(scope), record.order))
    listed = _within(scope, "list", record.kind, record.order)
    pointers = {place: {"id": record.id} for place in places}
    if mention := mention_of(record):
        data = mention.model_dump(exclude_defaults=True)
        for key, group in own_headings(record):
            pointers[_within(scope, "mention", key, group, record.order)] = data
    if record.standing:
        # A whole copy, since every pack reads these.
        urgency = str(_URGENCY.index(record.standing))
        pointers[_within(scope, "profile", urgency, record.order)] = record.model_dump()
    return pointers | {listed: list_pointer(record)}


def _dropped_versions(change: MemoryChange) -> list[Key]:
    before, after = change.before, change.after
    if before is None:
        return []
    kept = range(max(1, before.version - MOST_VERSIONS), before.version)
    # A derived memory is reworded when evidence goes, and old versions would still quote it.
    if after is None or (after.origin != "written" and after.content != before.content):
        return [_version_key(before, number) for number in kept]
    is_full = after.version > before.version and len(kept) == MOST_VERSIONS
    return [_version_key(before, kept[0])] if is_full else []


def _follow_up(scope: Scope, changes: Sequence[MemoryChange]) -> Put:
    records = [record for change in changes for record in (change.before, change.after) if record]
    withdrawn = [
        c.before
        for c in changes
        if c.before and (not c.after or _as_quoted(c.after) != _as_quoted(c.before))
    ]
    return MemoryWork.CHANGE.entry(
        scope,
        secrets.token_hex(8),
        ids=list(dict.fromkeys(record.id for record in records)),
        kinds=sorted({record.kind for record in records}),
        themes=sorted({theme for record in records for theme in record.themes}),
        withdrawn=[record.id for record in withdrawn],
        # New text replaces a document in the index, but not the later passages of a long one.
        long=[record.id for record in withdrawn if len(memory_passages(record)) > 1],
    )


def _as_quoted(record: Memory) -> tuple[object, ...]:
    """When one of these changes, other memories must stop quoting it."""
    return record.content, record.title, record.status, record.expires_at


def _version_key(record: Memory, number: int) -> Key:
    return _within(record.scope, "version", record.id, f"{number:08}")


def _record(item: Item) -> Memory:
    return Memory.model_validate(item.data | {"revision": item.version or ""})


def _record_key(organization: str, memory_id: str) -> Key:
    return Key(f"{organization}/memory/{memory_id}")


def _dependents(organization: str, source_id: str) -> str:
    """By the source alone, since a user's memory can rest on one that belongs to everyone."""
    return f"{organization}/resting-on/{source_id}"


def _owners(organization: str) -> str:
    """Lists the owners that have anything, so that reindexing and erasure need no scan."""
    return f"{organization}/memory-owners"


def _owner_key(scope: Scope) -> Key:
    return Key(_owners(scope.organization), f"{scope.namespace}/{scope.owner}")


def _settings(organization: str) -> str:
    return f"{organization}/memory-settings"


def records_named_in(table: Table, spans: Ranges) -> Reads:
    """The records that these ranges point at. It reads them only if it is iterated."""
    for pointer in (item for page in table.query_many(spans) for item in page):
        yield _record_key(pointer.organization, pointer.data["id"])


def newest_notes(reader: Scope, limit: int | None) -> list[Range]:
    return _last_of_each_owner(reader, limit, "note", session_digest(reader))


def most_urgent_of_profile(reader: Scope, limit: int) -> list[Range]:
    return _last_of_each_owner(reader, limit, "profile")


def _last_of_each_owner(reader: Scope, limit: int | None, *path: str) -> list[Range]:
    spans = (_under(reader, *path, owner=owner) for owner in reader.visible_owners)
    return [replace(span, descending=True, limit=limit) for span in spans]


def _under(scope: Scope, *path: str, owner: str | None = None) -> Range:
    partition = f"{scope.organization}/{scope.namespace}/memories/{owner or scope.owner}"
    return Range(partition, "".join(f"{part}/" for part in path))


def _within(scope: Scope, *path: str) -> Key:
    return _under(scope).key("/".join(path))
