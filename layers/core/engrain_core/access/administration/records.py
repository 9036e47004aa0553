"""Finding, listing and changing an organization's records, as every route here does."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import TypeVar

from engrain_core.access.call import Call
from engrain_core.access.changes import one_at_a_time
from engrain_core.access.models import AccessRecord
from engrain_core.access.store import AccessStore, RecordT, delete, put_former_name
from engrain_core.foundation.clock import Clock
from engrain_core.foundation.errors import NotFoundError
from engrain_core.foundation.models import Input, Model
from engrain_core.foundation.paging import PageQuery, Pagination, page_of
from engrain_core.storage.table import Table, Write

ORGANIZATION = "/organizations/<organization_id>"

ModelT = TypeVar("ModelT", bound=Model)


class RemovedRecord(Model):
    id: str


class Records:
    def __init__(self, table: Table, clock: Clock) -> None:
        self.table = table
        self.store = AccessStore(table)
        self._clock = clock

    def now(self) -> datetime:
        return self._clock()

    def find(self, kind: type[RecordT], call: Call, record_id: str) -> RecordT:
        record = self.store.get(kind, call.organization, record_id)
        if record is None:
            raise NotFoundError(f"There is no {kind.kind} with this id.")
        return record

    def page(
        self,
        kind: type[RecordT],
        call: Call,
        query: PageQuery,
        shown: Callable[[RecordT], bool] = lambda _: True,
    ) -> tuple[list[RecordT], Pagination]:
        ahead = self.store.all(kind, call.organization, query.position)
        return page_of(ahead, query, lambda record: record.id, wanted=shown)

    def removal(self, call: Call, record: AccessRecord) -> list[Write]:
        kept = put_former_name(call.organization, record.kind, record.id, record.name, self.now())
        return [delete(call.organization, record), kept]

    def alone(self, organization: str) -> AbstractContextManager[None]:
        return one_at_a_time(self.table, organization)

    @contextmanager
    def change(self, call: Call) -> Iterator[list[Write]]:
        """Collects writes, and commits them together with their audit entry."""
        with self.alone(call.organization):
            writes: list[Write] = []
            yield writes
            self.table.write([*writes, *call.audit.entry()])


def changed(call: Call, record: ModelT, patch: Input, *, clearable: str = "") -> ModelT:
    """The record with the fields that the patch sets. Only `clearable` can be set to null."""
    values = {name: getattr(patch, name) for name in patch.model_fields_set}
    update = {name: v for name, v in values.items() if v is not None or name == clearable}
    call.audit.add(fields=sorted(update))
    return record.model_copy(update=update)
