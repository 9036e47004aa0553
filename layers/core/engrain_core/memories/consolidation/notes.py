"""Working notes: in every pack of their session, and consolidated when it ends."""

from datetime import datetime, timedelta
from itertools import islice

from engrain_core.access.audiences import Audiences
from engrain_core.events.store import EventStore
from engrain_core.foundation.clock import Clock, Deadline
from engrain_core.foundation.decay import IN_USE
from engrain_core.foundation.memory import Memory
from engrain_core.foundation.scope import EVERYONE, Scope
from engrain_core.memories.editing import Editor
from engrain_core.memories.extraction.gate import review
from engrain_core.memories.extraction.reading import read
from engrain_core.memories.extraction.requests import asks_what_is_remembered
from engrain_core.memories.models import NewMemory
from engrain_core.memories.store import MemoryStore, most_urgent_of_profile, newest_notes
from engrain_core.memories.visible import VisibleMemories
from engrain_core.memories.work import SESSIONS_WITH_NOTES, owner_scope_of
from engrain_core.runtime.jobs.backlog import clear
from engrain_core.storage.table import Item, Ranges, Table

# Notes may take half of a budget, and with its date the shortest takes eight tokens or so.
_BUDGET_PER_NOTE = 16
# Some may be superseded, or too long for a small budget.
_LEAST_NOTES = 50
# No budget has room for more beside what the query asks.
_MOST_IN_PROFILE = 50
_PROFILE_KINDS = ("preference", "fact", "opinion", "intention")
_PROFILE_OF_A_KIND = 15


def profile(store: MemoryStore, scope: Scope) -> list[Memory]:
    """The answer to "what do you remember about me?", which no search would find."""
    newest = (islice(store.current(scope, kind), _PROFILE_OF_A_KIND) for kind in _PROFILE_KINDS)
    return [r for each in newest for r in each if r.lifecycle in IN_USE and r.as_told_in(scope)]


def standing(
    store: MemoryStore, visible: VisibleMemories, scope: Scope, query: str, budget: int
) -> list[Memory]:
    """What belongs in a pack whatever its ranking."""
    notes = store.notes(scope, _most_notes(budget)) if scope.session is not None else []
    records = store.profile(scope, _MOST_IN_PROFILE)
    records += (note for note in notes if note.status == "active")
    if asks_what_is_remembered(query):
        records += (each for each in profile(store, scope) if not each.standing)
    return visible.among(scope.organization, records)


def standing_ranges(scope: Scope, budget: int) -> Ranges:
    """What `standing` begins by reading."""
    return [*note_ranges(scope, budget), *most_urgent_of_profile(scope, _MOST_IN_PROFILE)]


def note_ranges(scope: Scope, budget: int) -> Ranges:
    return newest_notes(scope, _most_notes(budget)) if scope.session is not None else []


def _most_notes(budget: int) -> int:
    return max(_LEAST_NOTES, budget // _BUDGET_PER_NOTE)


class Notes:
    def __init__(
        self,
        table: Table,
        store: MemoryStore,
        editor: Editor,
        events: EventStore,
        audiences: Audiences,
        clock: Clock,
        idle: timedelta,
    ) -> None:
        self._table = table
        self._store = store
        self._editor = editor
        self._events = events
        self._audiences = audiences
        self._clock = clock
        self._idle = idle

    def end(self, scope: Scope) -> tuple[list[Memory], int]:
        """Returns the memories made from the session's notes, and how many notes were cleared."""
        # A session with no user has two owners if the audience changed while it ran.
        is_userless = scope.is_sessions_own or scope.owner == EVERYONE
        notes = [
            note
            for note in self._store.notes(scope)
            if note.scope.owner == scope.owner or (is_userless and note.scope.user is None)
        ]
        multi = self._audiences.are_many(scope.organization, scope.namespace)
        kept: dict[str, Memory] = {}
        for note in reversed(notes):
            kept |= {record.id: record for record in self._promote(note, multi)}
        for owner, home in {note.scope.owner: note.scope for note in notes}.items():
            self._editor.delete(home, [note.id for note in notes if note.scope.owner == owner])
        return list(kept.values()), len(notes)

    def tenants(self) -> set[str]:
        waiting = SESSIONS_WITH_NOTES.tenants(self._table)
        return {
            organization
            for organization in waiting
            if any(map(self._is_due, SESSIONS_WITH_NOTES.pending(self._table, organization)))
        }

    def end_idle(self, organization: str, deadline: Deadline) -> bool:
        for entry in filter(self._is_due, SESSIONS_WITH_NOTES.pending(self._table, organization)):
            if deadline.passed:
                return False
            scope = owner_scope_of(entry)
            newest = self._events.session(scope, 1)
            if not newest or self._clock() - newest[0].received_at >= self._idle:
                self.end(scope)
                clear(self._table, [entry])
        return True

    def _is_due(self, entry: Item) -> bool:
        since = entry.data["since"]
        return self._clock() - datetime.fromisoformat(since) >= self._idle

    def _promote(self, note: Memory, multi: bool) -> list[Memory]:
        if note.origin != "written" or note.rests_on or note.status != "active":
            return []  # the message that it came from has been through the gate already
        if note.has_expired(self._clock()):
            return []
        statements = read(note.content, note.timestamp.date(), remarks=True).statements
        scope = note.scope.among(multi=multi)
        return [
            self._editor.write(
                scope,
                NewMemory(
                    content=each.text, kind=each.kind, timestamp=note.timestamp, **note.options()
                ),
            )
            for each in statements
            if each.kind != "note" and not each.retracts and review(each).promoted
        ]
