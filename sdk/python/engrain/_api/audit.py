"""The audit log."""

from datetime import datetime
from typing import Any, Literal, TypedDict, Unpack

from engrain._api.organization import ORGANIZATION
from engrain._group import Driver, Group, operation, paged
from engrain._paging import Listing
from engrain._requests import Plan, delete, get, given, post, segment
from engrain._results import Result

_AUDIT = f"{ORGANIZATION}/audit"
_FORMER_NAMES = f"{ORGANIZATION}/former-names"


class AuditEntry(Result):
    """One request. `action` is its operation's id in the OpenAPI document."""

    id: str
    actor_id: str
    actor_type: str
    action: str
    resource_type: str
    resource_id: str | None = None
    metadata: dict[str, Any]
    timestamp: datetime


class AuditFinding(Result):
    """A sign of tampering."""

    seal: int
    problem: Literal["entry_altered", "entry_removed", "seal_altered", "seal_removed"]
    entry_id: str | None = None


class AuditVerification(Result):
    """`head` is the digest of the newest seal. Kept elsewhere, it shows a later rollback."""

    intact: bool
    seals: int
    entries: int
    findings: list[AuditFinding]
    head: str | None = None


class FormerName(Result):
    """What a removed member or a deleted record was called. `created_at` is when it went."""

    id: str
    name: str
    type: Literal["member", "agent", "team", "policy", "vault"]
    created_at: datetime


class _Filters(TypedDict, total=False):
    actor_id: str | None
    action: str | None
    resource_type: str | None
    resource_id: str | None
    without_lookups: bool | None
    since: datetime | str | None
    until: datetime | str | None


class Audit(Group[Driver]):
    """Who did what."""

    @paged
    def list(self, *, limit: int | None = None, **filters: Unpack[_Filters]) -> Listing[AuditEntry]:
        """Iterate over the entries that match, newest first: all, or the first `limit`."""
        return self._list(get(_AUDIT, **filters), "entries", AuditEntry, limit)

    @paged
    def export(
        self,
        format: Literal["jsonl", "csv"] = "jsonl",  # noqa: A002 - the API's name
        **filters: Unpack[_Filters],
    ) -> Listing[str]:
        """Iterate over pieces of text that, joined, make the file. Oldest entries come first."""
        request = get(f"{_AUDIT}/export", format=format, **filters)
        return Listing(self._send, request, lambda page: [page["content"]], None)

    @operation
    def verify(self) -> Plan[AuditVerification]:
        """Check the whole log against its seals."""
        whole: dict[str, Any] = {"seals": 0, "entries": 0, "findings": []}
        cursor = None
        while True:
            request = post(f"{_AUDIT}/verify", given(cursor=cursor), repeatable=True)
            page = yield from self._send(request)
            whole = {name: whole[name] + page[name] for name in whole}
            if not (cursor := page["pagination"]["cursor"]):
                summary = {"intact": not whole["findings"], "head": page["head"]}
                return AuditVerification.from_json(whole | summary)

    @paged
    def former_names(self) -> Listing[FormerName]:
        """Iterate over the names behind the ids of what has been removed or deleted."""
        return self._list(get(_FORMER_NAMES), "formerNames", FormerName, None)

    @operation
    def erase_former_name(self, record_id: str) -> Plan[None]:
        """Erase one of those names for good. The log keeps the id."""
        yield from self._send(delete(f"{_FORMER_NAMES}/{segment(record_id)}"))
