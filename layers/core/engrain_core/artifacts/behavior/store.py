"""Keeps each session's profile in order of time: for its owner, and again for all users.

One that is everyone's needs no second copy, though format 1 made one.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from typing import Any

from engrain_core.artifacts.behavior import parts
from engrain_core.artifacts.behavior.profiles import Profile
from engrain_core.artifacts.records import session_key
from engrain_core.artifacts.withheld import WithheldArtifacts
from engrain_core.events.scopes import session_digest
from engrain_core.events.sessions.piece_reader import PieceReading
from engrain_core.foundation.clock import Deadline, sortable
from engrain_core.foundation.ids import digest
from engrain_core.foundation.limits import PAGE_ITEMS
from engrain_core.foundation.paging import PageQuery, Pagination, page_of
from engrain_core.foundation.scope import EVERYONE, Scope
from engrain_core.storage.table import Delete, Item, Put, Table, drain, iterate
from engrain_core.storage.table_keys import Key, Range

# A report reads no more than this, whatever is stored: a few seconds' work on DynamoDB.
WINDOW_SESSIONS = 5_000
WINDOW_BYTES = 16_000_000
_ALL_USERS = "any"


@dataclass(frozen=True)
class Window:
    # Oldest first.
    profiles: list[Profile]
    # Older sessions of the period were left out.
    truncated: bool


class ProfileStore:
    def __init__(self, table: Table) -> None:
        self._table = table

    def record(self, readings: Sequence[PieceReading]) -> None:
        """The compiler calls this with each session that it reads, and again after a crash."""
        whole = [(each.scope, each.pieces[0]) for each in readings if each.is_whole]
        # What was counted from a session stays when all of it has expired.
        read = [(scope, piece) for scope, piece in whole if piece.own or not piece.expired]
        self._replace([(scope, parts.profile_or_none(piece)) for scope, piece in read])
        for reading in (each for each in readings if not each.is_whole):
            with parts.replacing(self._table, reading) as total:
                self._replace([(reading.scope, total)], parts.partition_of(reading.scope))

    def erase_events(self, scope: Scope, event_ids: Sequence[str]) -> None:
        """The compiler then makes a profile of what is left of the session."""
        self._replace([(scope, None)])

    def erase_organization(self, organization: str, deadline: Deadline) -> bool:
        return drain(self._table, [Range(_partition(organization))], deadline)

    def window(
        self,
        scope: Scope,
        *,
        all_users: bool,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> Window:
        """The newest sessions that the scope sees, narrowed to its agent and session if named."""
        after, before = (sortable(time) if time else None for time in (since, until))
        items = self._newest(scope, all_users, after, before)
        profiles, size, truncated = [], 0, False
        for count, item in enumerate(items):
            size += item.data["bytes"]
            if truncated := count == WINDOW_SESSIONS or size > WINDOW_BYTES:
                break
            profile = Profile.model_validate(item.data)
            if "pieces" in item.data and scope.session in (None, profile.session):
                room = WINDOW_BYTES - size
                profile, read = parts.in_full(
                    self._table, scope, item.data["pieces"], profile, room
                )
                size += read
            profile = profile.of_agent(scope.agent) if scope.agent else profile
            if scope.session in (None, profile.session) and (profile.tasks or profile.tools):
                profiles.append(profile)
        return Window(profiles[::-1], truncated or size > WINDOW_BYTES)

    def page(
        self,
        scope: Scope,
        query: PageQuery,
        wanted: Callable[[Profile], bool],
        *,
        all_users: bool,
        since: datetime | None,
        until: datetime | None,
    ) -> tuple[list[Profile], Pagination]:
        """The newest sessions first."""
        after, end = (sortable(time) if time else None for time in (since, until))
        before = min(filter(None, (end, query.position)), default=None)
        ahead = self._newest(scope, all_users, after, before, max(PAGE_ITEMS, query.limit + 1))
        items, pagination = page_of(
            ahead, query, _position, wanted=lambda item: wanted(Profile.model_validate(item.data))
        )
        return [Profile.model_validate(item.data) for item in items], pagination

    def _newest(
        self, scope: Scope, all_users: bool, after: str | None, before: str | None, page: int = 200
    ) -> Iterator[Item]:
        if after and before and after >= before:
            return iter(())
        owners = [_ALL_USERS, EVERYONE] if all_users else scope.event_owners
        spans = [
            Range(
                _partition(scope.organization),
                at,
                after and at + after,
                before and at + before,
                True,
            )
            for at in (f"{scope.namespace}/{owner}/" for owner in owners)
        ]
        lists = [iterate(self._table, span, page) for span in spans]
        copies = groupby(heapq.merge(*lists, key=_position, reverse=True), _position)
        newest = (next(same) for _, same in copies)
        if erased := WithheldArtifacts(self._table).sources(scope):
            return (item for item in newest if not any(map(erased.include, _session_keys(item))))
        return newest

    def _replace(self, sessions: Sequence[tuple[Scope, Profile | None]], pieces: str = "") -> None:
        """In three steps, so that a session's locator always leads to every copy that exists."""
        located = self._table.get_many([_locator(scope) for scope, _ in sessions])
        outdated: list[Put | Delete] = []
        locators: list[Put | Delete] = []
        copies: list[Put | Delete] = []
        for scope, profile in sessions:
            key, time = _locator(scope), sortable(profile.ended) if profile else None
            count = 1 if scope.owner == EVERYONE else 2
            place: dict[str, Any] = {"time": time, "copies": count} if time else {}
            was = located[key].data if key in located else {}
            if was != place:
                outdated += map(Delete, _copies(scope, **was) if was else [])
                locators.append(Put(key, scope, place) if place else Delete(key))
            if profile:
                data = parts.as_stored(profile) | ({"pieces": pieces} if pieces else {})
                copies += [Put(copy, scope, data) for copy in _copies(scope, **place)]
        for writes in filter(None, (outdated, locators, copies)):
            self._table.write_each(writes)


def _session_keys(item: Item) -> set[str]:
    """A profile does not say whether a session with no user was its own or everyone's."""
    scope = Scope(item.organization, user=item.data.get("user"), session=item.data["session"])
    return {session_key(replace(scope, private=private)) for private in (False, True)}


def _position(item: Item) -> str:
    return item.key.sort.split("/", 2)[2]


def _partition(organization: str) -> str:
    return f"{organization}/profiles"


def _session(scope: Scope) -> str:
    return digest(scope.owner, session_digest(scope))


def _locator(scope: Scope) -> Key:
    return Key(_partition(scope.organization), f"{scope.namespace}/session/{_session(scope)}")


def _copies(scope: Scope, time: str, copies: int = 2) -> list[Key]:
    return [
        Key(_partition(scope.organization), f"{scope.namespace}/{owner}/{time}/{_session(scope)}")
        for owner in (scope.owner, _ALL_USERS)[:copies]
    ]
