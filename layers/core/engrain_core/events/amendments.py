"""The changes that an event can undergo.

What was wrongly taken for a secret is put back, and what is to be forgotten is taken out.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from engrain_core.events.stale import StaleSessions, take_back
from engrain_core.events.store import EventStore
from engrain_core.foundation.scope import Scope

# Takes an event's payload and metadata, as a list, and returns them changed.
Change = Callable[[Any], Any]


class Amendments:
    def __init__(self, events: EventStore, unindex: Callable[[Scope, Sequence[str]], None]) -> None:
        self._events = events
        self._unindex = unindex

    def apply(self, scope: Scope, event_id: str, change: Change) -> None:
        event = self._events.get(scope.organization, event_id)
        if event and change(content := [event.payload, event.metadata]) != content:
            # Shorter text makes fewer passages, and indexing it would leave the last ones behind.
            self._unindex(event.scope, [event.id])
            self.rewrite(scope, event_id, change)

    def rewrite(self, scope: Scope, event_id: str, change: Change) -> None:
        """Needs no index. The caller removes the event from it, and has it indexed again."""
        while items := self._events.items(scope.organization, [event_id]):
            if (event := self._events.get(scope.organization, event_id)) is None:
                return
            payload, metadata = change([event.payload, event.metadata])
            amended = replace(event, payload=payload, metadata=metadata)
            marks = take_back(event.scope, StaleSessions.at([event.order]))
            if amended == event or self._events.amend(amended, items[0], marks):
                return
