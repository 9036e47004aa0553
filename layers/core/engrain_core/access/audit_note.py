"""What a request leaves in the audit log. `engrain_core.access.audit` reads and seals it."""

from typing import Self

from engrain_core.access.actor import Actor
from engrain_core.access.audit.store import put_entry
from engrain_core.foundation.clock import Clock, sortable
from engrain_core.foundation.errors import EngrainError
from engrain_core.foundation.ids import new_id
from engrain_core.foundation.scope import Scope
from engrain_core.storage.table import Put, Table

_SYSTEM = "system"

Metadata = str | int | bool | list[str] | None


class AuditNote:
    """Holds ids, counts and names of fields. Erasure spares the log, so never a user's text."""

    def __init__(self, table: Table, clock: Clock, organization: str, actor: Actor | None) -> None:
        self._table = table
        self._clock = clock
        self._scope = Scope(organization)
        self.organization = organization
        self.actor_id, self._actor_type = (actor.id, actor.type) if actor else (_SYSTEM, _SYSTEM)
        self._action = ""
        self._resource: tuple[str, str | None] = ("", None)
        self._metadata: dict[str, Metadata] = (
            {"keyId": actor.key_id, "ip": actor.ip} if actor else {}
        )
        self._is_handed_over = False

    @classmethod
    def of_job(cls, table: Table, clock: Clock, organization: str, job: str) -> Self:
        note = cls(table, clock, organization, None)
        note._action = job
        return note

    def begin(self, action: str, request_id: str) -> Self:
        self._action = action
        return self.add(requestId=request_id)

    def about(self, resource_type: str, resource_id: str | None, **metadata: Metadata) -> Self:
        self._resource = (resource_type, resource_id)
        return self.add(**metadata)

    def add(self, **metadata: Metadata) -> Self:
        self._metadata |= metadata
        return self

    def entry(self) -> list[Put]:
        """The writes that log a success, for a caller that commits them with its own change."""
        self._is_handed_over = True
        return self._writes("ok")

    def take_back(self) -> None:
        """The write that held the entry did not happen."""
        self._is_handed_over = False

    def close(self, error: Exception | None = None) -> None:
        if error is not None:
            outcome = error.code if isinstance(error, EngrainError) else EngrainError.code
            self._table.write_each(self._writes(outcome))
        elif not self._is_handed_over:
            self._table.write_each(self._writes("ok"))

    def _writes(self, outcome: str) -> list[Put]:
        entry_id, now = new_id("aud"), self._clock()
        position = f"{sortable(now)}/{entry_id}"
        data = {
            "id": entry_id,
            "organizationId": self._scope.organization,
            "actorId": self.actor_id,
            "actorType": self._actor_type,
            "action": self._action,
            "resourceType": self._resource[0],
            "resourceId": self._resource[1],
            "metadata": self._metadata | {"outcome": outcome},
            "timestamp": now,
        }
        return put_entry(self._scope, position, data)
