"""/packs."""

from datetime import datetime
from typing import Literal, Unpack

from engrain._group import Driver, Group, operation, paged
from engrain._paging import Listing
from engrain._requests import Plan, get, segment
from engrain._results import Result
from engrain._scope import Scope


class PackSummary(Result):
    """A pack that was built, and for whom."""

    id: str
    namespace: str
    user_id: str | None
    agent_id: str | None
    session_id: str | None
    created_at: datetime
    entry_count: int


class ToldEntry(Result):
    """If it has `changed`, `content` is how its source reads now. If it is `gone`, it has none."""

    section: str
    state: Literal["as_told", "changed", "gone"]
    content: str | None
    source_type: Literal["artifact", "memory"] | None
    source_id: str | None
    other_source_ids: list[str]
    event_ids: list[str]
    helpful: int
    harmful: int


class ToldPack(PackSummary):
    """What an agent was told."""

    entries: list[ToldEntry]


class Packs(Group[Driver]):
    """The packs of the last 90 days."""

    @paged
    def list(self, *, limit: int | None = None, **scope: Unpack[Scope]) -> Listing[PackSummary]:
        """Iterate over those of a user or a session, newest first."""
        within = self._context.scope.for_read(scope)
        return self._list(get("/packs", **within), "packs", PackSummary, limit)

    @operation
    def get(self, pack_id: str, **scope: Unpack[Scope]) -> Plan[ToldPack]:
        """A pack as it was told, without what has been forgotten or erased since."""
        request = get(f"/packs/{segment(pack_id)}", **self._context.scope.for_read(scope))
        return self._call(request, ToldPack)
