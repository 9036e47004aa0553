"""Puts the text of a rejected finding back in its sources, and out again if that is undone."""

from collections.abc import Callable, Sequence
from typing import Any

from engrain_core.foundation.clock import Deadline
from engrain_core.foundation.scope import Scope
from engrain_core.runtime.jobs.backlog import clear
from engrain_core.storage.table import Item, Put, Table
from engrain_core.vault.detection.places import rewritten
from engrain_core.vault.lists import values_by_id
from engrain_core.vault.records import Status, VaultItem, reference, with_values
from engrain_core.vault.redactor import PROVISIONAL
from engrain_core.vault.store import VAULT_WORK, VaultStore, save_progress
from engrain_core.vault.values import Values

# Applies a change to the text or JSON that a feature holds of the source with this id, if any.
Restore = Callable[[Scope, str, Callable[[Any], Any]], None]

_PATH = "restore/"


class TextRestorer:
    """Two at once could undo each other's change to a source: hold the `vault` job's lease."""

    def __init__(
        self,
        table: Table,
        store: VaultStore,
        values: Values,
        restorers: Sequence[Restore],
    ) -> None:
        self._table = table
        self._store = store
        self._values = values
        self._restorers = restorers

    def run(self, organization: str, deadline: Deadline) -> bool:
        entries = VAULT_WORK.pending(self._table, organization, _PATH)
        return all(self._carry_out(entry, deadline) for entry in entries)

    def _carry_out(self, entry: Item, deadline: Deadline) -> bool:
        item = self._store.item(entry.organization, entry.data["item"])
        text = self._values.opened(item, 1) if item else None
        if item is None or text is None:
            clear(self._table, [entry])
            return True

        texts = values_by_id(item, text)

        def swapped(written: str, _: object) -> str:
            if item.status is Status.REJECTED:
                return with_values(written, texts)
            for text_id in sorted(texts, key=lambda each: -len(texts[each])):
                written = written.replace(texts[text_id], reference(item.vault_id, text_id))
            return written

        must_return = entry.data["mustReturn"]
        for source_id in self._store.sources(item, after=entry.data["after"]):
            if self._is_being_captured(item, source_id):
                must_return = True
            else:
                for restore in self._restorers:
                    restore(item.scope, source_id, lambda content: rewritten(content, swapped))
            if deadline.passed:
                save_progress(self._table, entry, after=source_id, mustReturn=must_return)
                return False
        if must_return:
            save_progress(self._table, entry, after=None, mustReturn=False)
        else:
            clear(self._table, [entry])
        return True

    def _is_being_captured(self, item: VaultItem, source_id: str) -> bool:
        note = VAULT_WORK.entry(item.scope, PROVISIONAL + source_id, {})
        return self._table.get(note.key) is not None


def order_to_restore(item: VaultItem) -> Put:
    data = {"item": item.id, "after": None, "mustReturn": False}
    return VAULT_WORK.entry(item.scope, _PATH + item.id, data)
