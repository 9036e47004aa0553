"""The `archive` job: archives the items that nobody has revealed or sent for a long time."""

from datetime import datetime, timedelta
from functools import partial

from engrain_core.foundation.clock import Clock, Deadline, sortable
from engrain_core.storage.table import Item, Table
from engrain_core.vault.detected_items import USE_RESOLUTION
from engrain_core.vault.records import Status, Vault, VaultItem
from engrain_core.vault.settings import VaultSettings
from engrain_core.vault.store import VAULT_TENANTS, VaultStore, place_in_organization, save_progress


class ArchiveJob:
    def __init__(
        self, table: Table, store: VaultStore, clock: Clock, settings: VaultSettings
    ) -> None:
        self._table = table
        self._store = store
        self._clock = clock
        self._default_days = settings.vault_archive_after_days

    def tenants(self) -> set[str]:
        entries = VAULT_TENANTS.of_all_tenants(self._table)
        return {entry.organization for entry in entries if _is_due(entry, self._clock())}

    def run(self, organization: str, deadline: Deadline) -> bool:
        """One pass a day over an organization's items."""
        entry, now = next(VAULT_TENANTS.pending(self._table, organization), None), self._clock()
        if entry is None or not _is_due(entry, now):
            return True
        limits = {vault.id: self._limit(vault) for vault in self._store.vaults(organization)}
        for item in self._store.everything(organization, after=entry.data.get("after")):
            if limit := limits.get(item.vault_id):
                self._store.change(item, partial(_archived_if_unused, limit=limit, now=now))
            if deadline.passed:
                save_progress(self._table, entry, after=place_in_organization(item))
                return False
        save_progress(self._table, entry, after=None, nextPass=sortable(now + USE_RESOLUTION))
        return True

    def _limit(self, vault: Vault) -> timedelta | None:
        days = self._default_days if vault.archive_after_days is None else vault.archive_after_days
        # The last use may be that much later than its record says.
        return timedelta(days=days) + USE_RESOLUTION if days else None


def _is_due(entry: Item, now: datetime) -> bool:
    return sortable(now) >= str(entry.data.get("nextPass", ""))


def _archived_if_unused(item: VaultItem, limit: timedelta, now: datetime) -> VaultItem | None:
    if item.status is not Status.ACTIVE or now - item.last_used_at < limit:
        return None
    changes = {"status": Status.ARCHIVED, "archived_because": "disuse", "updated_at": now}
    return item.model_copy(update=changes)
