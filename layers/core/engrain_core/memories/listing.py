"""Finds memories by id and lists them, whether they are stored or come from an event."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import accumulate, chain
from operator import itemgetter

from engrain_core.access.call import Call
from engrain_core.access.sharing import require_may_write
from engrain_core.events.models import Event, EventQuery
from engrain_core.events.search.from_events import memories_of
from engrain_core.events.store import EventStore
from engrain_core.events.timeline import Timeline
from engrain_core.foundation import limits
from engrain_core.foundation.clock import Clock, sortable
from engrain_core.foundation.decay import is_listed
from engrain_core.foundation.errors import InvalidInputError, NotFoundError
from engrain_core.foundation.ids import event_id_of
from engrain_core.foundation.kinds import DOCUMENT, EXPERIENCE, MEMORY_KINDS, kinds_named
from engrain_core.foundation.memory import Memory
from engrain_core.foundation.models import ScopeFields
from engrain_core.foundation.paging import PageQuery, Pagination, page_of
from engrain_core.foundation.scope import Scope
from engrain_core.memories.editing import NO_SUCH_MEMORY
from engrain_core.memories.models import MemoryPage, MemoryQuery, MemoryView, UserProfile
from engrain_core.memories.store import list_range
from engrain_core.memories.visible import VisibleMemories
from engrain_core.storage.index import EVERY_DAY
from engrain_core.storage.table import Item, Table, merged

# A filter that matches little must not walk everything in one request. Its cursor carries on.
_POINTERS_PER_PAGE = 20_000
_EVENTS_PER_PAGE = 2_000  # fewer, since an event is read whole to be filtered
_MOST_IN_PROFILE = 1_000

# Memories newest first; and, if more follow, the order of the last looked at.
_Stretch = tuple[list[Memory], str | None]


class Listing:
    def __init__(
        self, table: Table, visible: VisibleMemories, events: EventStore, clock: Clock
    ) -> None:
        self._table = table
        self._visible = visible
        self._events = events
        self._timeline = Timeline(table, events)
        self._clock = clock

    def find(
        self,
        call: Call,
        memory_id: str,
        fields: ScopeFields,
        *,
        write: bool,
        missing: str = NO_SUCH_MEMORY,
    ) -> Memory:
        """The memory that a request names by id, if its caller may read it, or change it."""
        found = self._get_many(call.organization, [memory_id]).get(memory_id)
        if found is None:
            raise NotFoundError(missing)
        call.audit.about("memory", found.id)
        scope = call.scope_for(found.home, fields, missing, write=write)
        if write:
            require_may_write(call, scope, found.scope.owner)
        elif found.is_answered_for_fewer(scope):
            return found.unanswered()
        return found

    def view(self, memory: Memory) -> MemoryView:
        return MemoryView.of(memory, self._clock())

    def captured(self, organization: str, ids: Sequence[str]) -> dict[str, tuple[Memory, Event]]:
        """Those of these memories that are an event's own."""
        events = self._events.get_many(organization, [event_id_of(i) for i in ids]) if ids else []
        return {m.id: (m, event) for event in events for m in memories_of(event) if m.id in ids}

    def seen_by(self, reader: Scope, ids: Sequence[str], *, all_users: bool) -> dict[str, Memory]:
        """Those of these memories that the reader may be told."""
        found = self._get_many(reader.organization, ids)
        return {
            memory_id: memory.unanswered() if memory.is_answered_for_fewer(reader) else memory
            for memory_id, memory in found.items()
            if reader.sees(memory.home)
            or (all_users and memory.scope.namespace == reader.namespace)
        }

    def _get_many(self, organization: str, ids: Sequence[str]) -> dict[str, Memory]:
        stored = self._visible.get_many(organization, ids)
        captured = self.captured(organization, [i for i in ids if i not in stored])
        return stored | {i: memory for i, (memory, _) in captured.items()}

    def profile(self, reader: Scope) -> UserProfile:
        found = self._visible.profile(reader, _MOST_IN_PROFILE + 1)
        views = [self.view(memory) for memory in found[:_MOST_IN_PROFILE]]
        sizes = accumulate(len(view.model_dump_json().encode()) for view in views)
        shown = [view for view, size in zip(views, sizes, strict=True) if size <= limits.PAGE_BYTES]
        return UserProfile(user_id=reader.user, memories=shown, has_more=len(found) > len(shown))

    def page(self, scope: Scope, query: MemoryQuery) -> MemoryPage:
        """Newest first."""
        named = kinds_named([query.kind], "kind") if query.kind else MEMORY_KINDS
        if query.only_user and scope.user is None:
            raise InvalidInputError.of("onlyUser", "needs userId")
        if query.kind == DOCUMENT:
            raise InvalidInputError.of("kind", "has a list of its own: see /v1/documents")
        if not (kinds := [kind for kind in named if kind in MEMORY_KINDS and kind != DOCUMENT]):
            raise InvalidInputError.of("kind", "is a type of artifact: see /v1/artifacts")
        stretches = [self.stored(scope, kinds, query)]
        is_current = query.status in ("active", "all") and is_listed("active", query.lifecycle)
        if EXPERIENCE in kinds and is_current and not query.tags:
            stretches.append(self._experiences(scope, query))
        # Beyond where one source stopped, the other's memories might not be next in order.
        position = max((end for _, end in stretches if end), default=None)
        newest = sorted(
            chain(*(some for some, _ in stretches)), key=lambda m: m.order, reverse=True
        )
        found = [(m.order, self.view(m)) for m in newest if m.order >= (position or "")]
        page, pagination = page_of(
            found, query, itemgetter(0), size_of=lambda row: len(row[1].model_dump_json().encode())
        )
        if not pagination.has_more:
            pagination = Pagination.after(position)
        return MemoryPage(memories=[view for _, view in page], pagination=pagination)

    def stored(self, scope: Scope, kinds: Sequence[str], query: MemoryQuery) -> _Stretch:
        labels, (first, last), now = set(query.labels), query.days, sortable(self._clock())

        def matches(row: tuple[str, Item]) -> bool:
            order, data = row[0], row[1].data
            return (
                query.status in ("all", data["status"])
                and is_listed(data.get("lifecycle", "active"), query.lifecycle)
                and scope.agent in (None, data["agent"], *data.get("agents", ()))
                and scope.session in (None, data["session"])
                and labels.issubset(data.get("labels", ()))
                and first <= data.get("day", date.fromisoformat(order[:10]).toordinal()) <= last
                and ("expires" not in data or data["expires"] > now)
            )

        ahead = self._pointers(scope, kinds, query)
        rows, pagination = page_of(
            ahead, query, itemgetter(0), wanted=matches, most_read=_POINTERS_PER_PAGE
        )
        ids = [pointer.data["id"] for _, pointer in rows]
        told = (m.as_told_in(scope) for m in self._get_many(scope.organization, ids).values())
        return [memory for memory in told if memory], PageQuery(cursor=pagination.cursor).position

    def _pointers(
        self, scope: Scope, kinds: Sequence[str], query: MemoryQuery
    ) -> Iterator[tuple[str, Item]]:
        after, end = (sortable(time) if time else None for time in query.times)
        before = min(filter(None, (end, query.position)), default=None)
        owners, size = [scope.owner] if query.only_user else scope.visible_owners, query.limit + 1
        spans = [list_range(scope, kind, owner=owner) for owner in owners for kind in kinds]
        return merged(self._table, spans, after, before, descending=True, page=size)

    def _experiences(self, scope: Scope, query: MemoryQuery) -> _Stretch:
        labels, (since, until) = set(query.labels), query.times
        step = limits.PAGE_ITEMS if labels or query.days != EVERY_DAY else query.limit
        # Among many users, a user's events are all that they see.
        scope = replace(scope, multi=True) if query.only_user else scope
        asked = EventQuery(limit=step, cursor=query.cursor, since=since, until=until, order="desc")
        found: list[Memory] = []
        for _ in range(_EVENTS_PER_PAGE // limits.PAGE_ITEMS):
            page = self._timeline.page(scope, asked)
            events = self._events.get_many(scope.organization, [event.id for event in page.events])
            found += [
                memory
                for event in events
                if query.has_day_of(event.timestamp)
                for memory in memories_of(event)
                if memory.kind == EXPERIENCE and labels.issubset(memory.labels)
            ]
            size = sum(len(memory.content) for memory in found)
            asked.cursor = page.pagination.cursor
            if not asked.cursor or len(found) >= query.limit or size > limits.PAGE_BYTES // 2:
                break
        return found, asked.position
