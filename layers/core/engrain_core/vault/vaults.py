"""Vaults and their permissions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from engrain_core.access.call import Call
from engrain_core.access.changes import keep_governed, one_at_a_time
from engrain_core.access.store import put_former_name
from engrain_core.foundation.clock import Clock
from engrain_core.foundation.errors import ConflictError, NotFoundError
from engrain_core.foundation.ids import new_id
from engrain_core.foundation.paging import PageQuery, page_of
from engrain_core.storage.table import ConditionFailedError, Delete, Put, Table
from engrain_core.vault.inputs import described
from engrain_core.vault.models import NewVault, RemovedFromVault, VaultChange, VaultPage
from engrain_core.vault.permissions import NO_SUCH_VAULT, authorize, manages, sees_vault
from engrain_core.vault.records import Vault
from engrain_core.vault.store import VaultStore, vault_key


class Vaults:
    def __init__(self, table: Table, store: VaultStore, clock: Clock) -> None:
        self._table = table
        self._store = store
        self._clock = clock

    def create(self, call: Call, new: NewVault) -> Vault:
        now = self._clock()
        vault = Vault(id=new_id("vlt"), created_at=now, updated_at=now, **described(new))
        authorize(call, "manage", vault)
        self._save(call, vault)
        return vault

    def get(self, call: Call, vault_id: str) -> Vault:
        vault = self._store.vault(call.organization, vault_id)
        if vault is None or not sees_vault(call, vault):
            raise NotFoundError(NO_SUCH_VAULT)
        return vault

    def page(self, call: Call, query: PageQuery) -> VaultPage:
        vaults, pagination = page_of(
            self._store.vaults(call.organization, query.position),
            query,
            lambda vault: vault.id,
            wanted=lambda vault: sees_vault(call, vault),
        )
        return VaultPage(vaults=[shown_to(call, vault) for vault in vaults], pagination=pagination)

    def update(self, call: Call, vault_id: str, change: VaultChange) -> Vault:
        with one_at_a_time(self._table, call.organization):
            before = self._managed(call, vault_id)
            vault = before.model_copy(update=described(change) | {"updated_at": self._clock()})
            policies = []
            if vault.name != before.name:
                by_name = f"vault:{before.name}"
                policies = keep_governed(self._table, call.organization, by_name, vault.id)
            self._save(call, vault, policies)
        return vault

    def delete(self, call: Call, vault_id: str) -> RemovedFromVault:
        vault = self._managed(call, vault_id)
        if vault.namespace:
            raise ConflictError("This vault takes what is detected in a namespace, so it stays.")
        if next(self._store.in_vault(call.organization, vault.id), None):
            raise ConflictError("The vault still holds items. Delete them first.")
        name = put_former_name(call.organization, "vault", vault.id, vault.name, self._clock())
        with _unless_changed():
            self._table.write(
                [Delete(vault_key(call.organization, vault.id), vault.revision), name]
            )
        return RemovedFromVault(id=vault.id)

    def _managed(self, call: Call, vault_id: str) -> Vault:
        vault = self.get(call, vault_id)
        authorize(call, "manage", vault)
        return vault

    def _save(self, call: Call, vault: Vault, also: Sequence[Put] = ()) -> None:
        grants = [f"{g.subject} {g.access} {g.max_sensitivity}" for g in vault.permissions]
        entry = call.audit.about("vault", vault.id, permissions=grants).entry()
        with _unless_changed():
            self._store.put_vault(call.organization, vault, also=[*entry, *also])


def shown_to(call: Call, vault: Vault) -> Vault:
    """The vault as this caller may see it. Only those who manage it see the grants of others."""
    return vault if manages(call) else vault.model_copy(update={"permissions": []})


@contextmanager
def _unless_changed() -> Iterator[None]:
    try:
        yield
    except ConditionFailedError:
        raise ConflictError("The vault was changed meanwhile. Send the request again.") from None
