"""The backlog of sessions whose events changed since they were compiled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from engrain_core.events.models import event_order
from engrain_core.events.scopes import scope_fields, session_path
from engrain_core.events.store import is_expired
from engrain_core.foundation.ids import digest
from engrain_core.foundation.scope import Scope
from engrain_core.runtime.jobs.backlog import Backlog, with_own_key
from engrain_core.storage.table import Item, Put

STALE_SESSIONS = Backlog("stale-sessions", shards=4)
# Sessions that have lost words. What lessons said before may have to go, once they are compiled.
TAKEN_BACK = Backlog("taken-back", shards=1)
# Keeps an entry under 40 KB.
_ORDERS_PER_ENTRY = 500


@dataclass(frozen=True)
class StaleSessions:
    """Which part of a session has changed. By default, all of it."""

    # The `Event.order` of each event that was added, changed or removed.
    orders: tuple[str, ...] = ()
    # Everything from this order on.
    since: str | None = ""

    @classmethod
    def at(cls, orders: Iterable[str]) -> list["StaleSessions"]:
        """One for each backlog entry that it takes to name these events."""
        ordered = sorted(set(orders))
        starts = range(0, len(ordered), _ORDERS_PER_ENTRY)
        return [cls(tuple(ordered[n : n + _ORDERS_PER_ENTRY]), None) for n in starts]

    @classmethod
    def of_events(cls, items: Sequence[Item]) -> list["StaleSessions"]:
        """For stored events. An expired one makes all stale, as any piece may hold its counts."""
        return [WHOLE] if any(map(is_expired, items)) else cls.at(map(order_of, items))

    @classmethod
    def of(cls, entry: Item) -> "StaleSessions":
        return cls(tuple(entry.data.get("orders", ())), entry.data.get("since", ""))

    @property
    def fields(self) -> dict[str, Any]:
        return {"orders": self.orders, "since": self.since}

    @property
    def suffix(self) -> str:
        """For the path of its entry, so that one change does not overwrite another."""
        return "" if self == WHOLE else f"/{digest(str(self.since), *self.orders)}"


WHOLE = StaleSessions()


def order_of(event: Item) -> str:
    data = event.data
    return event_order(datetime.fromisoformat(data["timestamp"]), data["sequence"], data["id"])


def mark_stale(scope: Scope, part: StaleSessions = WHOLE) -> Put:
    """`scope_of` reads the scope back from the entry."""
    path = session_path(scope) + part.suffix
    return STALE_SESSIONS.entry(scope, path, scope_fields(scope) | part.fields)


def take_back(scope: Scope, parts: Iterable[StaleSessions]) -> list[Put]:
    """What to write with the deletion or the amendment of a session's events."""
    entry = TAKEN_BACK.entry(scope, session_path(scope), scope_fields(scope))
    return [*map(with_own_key, [entry, *(mark_stale(scope, part) for part in parts)])]
