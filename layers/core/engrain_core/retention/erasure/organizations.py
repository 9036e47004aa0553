"""Erases an organization. Its keys stop working at once, and its records go last."""

from collections.abc import Callable
from datetime import datetime

from engrain_core.access import store as access
from engrain_core.events.eraser import Eraser
from engrain_core.events.search.indexer import Indexer
from engrain_core.events.tombstones import LIFETIME
from engrain_core.foundation.clock import Deadline
from engrain_core.foundation.errors import ConflictError
from engrain_core.foundation.log import logger
from engrain_core.foundation.scope import Scope
from engrain_core.retention.erasure.sweeper import Sweeper
from engrain_core.runtime.feature import Context
from engrain_core.runtime.jobs.backlog import Backlog
from engrain_core.runtime.jobs.leases import forget_notes
from engrain_core.storage.table import Delete

CLOSURES = Backlog("closures", shards=1)


class OrganizationEraser:
    def __init__(
        self,
        context: Context,
        eraser: Eraser,
        indexer: Indexer,
        sweeper: Sweeper,
        catch_up: Callable[[str, Deadline], bool],
    ) -> None:
        self._table = context.ports.table
        self._blobs = context.ports.blobs
        self._clock = context.ports.clock
        self._features = context.features
        self._eraser = eraser
        self._indexer = indexer
        self._sweeper = sweeper
        self._catch_up = catch_up
        self._access = access.AccessStore(self._table)

    def order(self, organization: str) -> None:
        if organization == self._access.first_organization_id():
            raise ConflictError(
                "The first organization is the operator's. It goes with the deployment itself."
            )
        now, record = self._clock(), self._access.organization(organization)
        if record:
            closed = record.model_copy(update={"name": "", "erased_at": now})
            entry = CLOSURES.entry(Scope(organization), "-", {"lastPassAfter": now + LIFETIME})
            self._table.write([access.put_organization(closed), entry])
            # Its audit log goes with it.
            logger.warning("The organization %s is being erased.", organization)

    def tenants(self) -> set[str]:
        return CLOSURES.tenants(self._table)

    def run(self, organization: str, deadline: Deadline) -> bool:
        """One pass. Passes go on until every request and job that was under way has ended."""
        entry = next(CLOSURES.pending(self._table, organization), None)
        if entry is None:
            return True
        is_last = self._clock() >= datetime.fromisoformat(entry.data["lastPassAfter"])
        steps = [self._sweeper.run_early, self._eraser.remove_all, self._catch_up]
        steps += (step for erase in self._features.erasures for step in erase.organization)
        if not all(step(organization, deadline) for step in steps):
            return False
        forget_notes(self._table, organization, self._features.jobs)
        self._indexer.remove_organization(organization)
        self._blobs.delete_folder(organization)
        if is_last:
            self._table.write([*access.delete_organization(organization), Delete(entry.key)])
        self._table.forget_deleted()
        return True
