"""The table port on DynamoDB."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from botocore.exceptions import ClientError

from engrain_core.foundation.batches import batched
from engrain_core.storage.adapters.aws import items, read_ahead
from engrain_core.storage.adapters.aws.faults import (
    PARALLEL_CALLS,
    attempts,
    code_of,
    reporting_faults,
)
from engrain_core.storage.table import (
    MAX_ITEM_BYTES,
    MAX_WRITE_BYTES,
    Add,
    ConditionFailedError,
    Delete,
    Item,
    Put,
    Reads,
    Write,
    check_limits,
    others_named,
)
from engrain_core.storage.table_keys import Key, Range

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

_SERVICE = "DynamoDB"
_KEYS_PER_GET = 100
# A transaction that reads has the same limit on bytes as one that writes.
_KEYS_PER_TRANSACTION = MAX_WRITE_BYTES // MAX_ITEM_BYTES
_ITEMS_PER_BATCH = 25
# A call carries 16 MB, and on the wire text can be three times its size.
_BYTES_PER_BATCH = 5_000_000

_Input = TypeVar("_Input")
_Output = TypeVar("_Output")


class DynamoTable:
    def __init__(self, client: "DynamoDBClient", name: str) -> None:
        self._client = client
        self._name = name
        self._threads = ThreadPoolExecutor(PARALLEL_CALLS, thread_name_prefix="dynamodb")

    def get(self, key: Key) -> Item | None:
        if not items.can_exist(key):
            return None
        if (ahead := read_ahead.current()) and key in ahead.keys:
            return ahead.keys[key].result().get(key)
        with reporting_faults(_SERVICE):
            found = self._client.get_item(
                TableName=self._name, Key=items.key_attributes(key), ConsistentRead=True
            )
        return items.item_from(found["Item"]) if "Item" in found else None

    def get_many(self, keys: Sequence[Key]) -> dict[Key, Item]:
        begun = ahead.keys if (ahead := read_ahead.current()) else {}
        found = self._get_all([k for k in keys if k not in begun], self._get_batch, _KEYS_PER_GET)
        items_of = {key: begun[key].result() if key in begun else found for key in keys}
        return {key: some[key] for key, some in items_of.items() if key in some}

    def wait_and_get(self, keys: Sequence[Key]) -> dict[Key, Item]:
        return self._get_all(keys, self._get_in_transaction, _KEYS_PER_TRANSACTION)

    def query(self, span: Range) -> list[Item]:
        return self.query_many([span])[0]

    def query_many(self, spans: Sequence[Range]) -> list[list[Item]]:
        begun = ahead.ranges if (ahead := read_ahead.current()) else {}
        pages = iter(self._side_by_side(self._query, [s for s in spans if s not in begun]))
        return [list(begun[span].result()) if span in begun else next(pages) for span in spans]

    def reading_ahead(self) -> AbstractContextManager[None]:
        return read_ahead.block()

    def read_ahead(self, reads: Reads) -> None:
        if (ahead := read_ahead.current()) is None:
            return
        new = [r for r in dict.fromkeys(reads) if r not in ahead.keys and r not in ahead.ranges]
        keys = [key for key in new if isinstance(key, Key) and items.can_exist(key)]
        for batch in batched(keys, _KEYS_PER_GET):
            found = self._threads.submit(self._get_all, batch, self._get_batch, _KEYS_PER_GET)
            ahead.keys |= dict.fromkeys(batch, found)
        for span in (each for each in new if isinstance(each, Range)):
            ahead.ranges[span] = self._threads.submit(self._query, span)

    def drop_read_ahead(self) -> None:
        read_ahead.forget()

    def write(self, writes: Sequence[Write]) -> None:
        check_limits(writes, atomic=True)
        read_ahead.forget()
        match writes:
            case []:
                pass
            case [Add() as add]:
                # Transactions on one item cancel each other, and every request may count here.
                self._count(add)
            case [Put(expect=None) | Delete(expect=None) as write]:
                self._write_batch([write])  # half the price of a transaction
            case [Put() | Delete() as write]:
                self._write_if(write)  # likewise
            case _:
                self._transact(writes)

    def write_each(self, writes: Sequence[Put | Delete]) -> None:
        check_limits(writes, atomic=False)
        read_ahead.forget()
        # A batch can hold no condition.
        batches = _write_batches([write for write in writes if write.expect is None])
        self._side_by_side(self._write_batch, batches)
        self._side_by_side(self._try_write, [w for w in writes if w.expect is not None])

    def forget_deleted(self) -> None:
        """DynamoDB keeps nothing of a deleted item, except in its backups."""

    def _query(self, span: Range) -> list[Item]:
        request = items.range_condition(span)
        found: list[Item] = []
        # A page ends at 1 MB, and an empty one need not be the last.
        while request and (span.limit is None or len(found) < span.limit):
            if span.limit is not None:
                # One to spare, for the item at `before` that is dropped below.
                request["Limit"] = span.limit - len(found) + (span.before is not None)
            with reporting_faults(_SERVICE):
                page = self._client.query(TableName=self._name, ConsistentRead=True, **request)
            found += [i for i in map(items.item_from, page["Items"]) if i.key.sort != span.before]
            if "LastEvaluatedKey" not in page:
                break
            request["ExclusiveStartKey"] = page["LastEvaluatedKey"]
        return found[: span.limit]

    def _get_all(
        self, keys: Sequence[Key], get: Callable[[Sequence[Key]], list[Item]], at_once: int
    ) -> dict[Key, Item]:
        # DynamoDB refuses a repeated key.
        distinct = list(dict.fromkeys(filter(items.can_exist, keys)))
        batches = self._side_by_side(get, list(batched(distinct, at_once)))
        found = {item.key: item for batch in batches for item in batch}
        return {key: found[key] for key in distinct if key in found}

    def _get_in_transaction(self, keys: Sequence[Key]) -> list[Item]:
        """DynamoDB cancels it while a write holds any of the items, where a plain read goes on."""
        steps: Any = [
            {"Get": {"TableName": self._name, "Key": items.key_attributes(key)}} for key in keys
        ]
        for _ in attempts(_SERVICE):
            with _unless_contended([]):
                answers = self._client.transact_get_items(TransactItems=steps)["Responses"]
                break
        return [items.item_from(answer["Item"]) for answer in answers if "Item" in answer]

    def _get_batch(self, keys: Sequence[Key]) -> list[Item]:
        waiting: Any = {
            self._name: {"Keys": [items.key_attributes(k) for k in keys], "ConsistentRead": True}
        }
        found: list[Item] = []
        for _ in attempts(_SERVICE):
            with reporting_faults(_SERVICE):
                answer = self._client.batch_get_item(RequestItems=waiting)
            found += map(items.item_from, answer["Responses"].get(self._name, []))
            if not (waiting := answer.get("UnprocessedKeys")):
                break
        return found

    def _write_batch(self, writes: Sequence[Put | Delete]) -> None:
        waiting: Any = {self._name: [items.batch_step(write) for write in writes]}
        for _ in attempts(_SERVICE):
            with _unless_contended(writes):
                answer = self._client.batch_write_item(RequestItems=waiting)
                if not (waiting := answer.get("UnprocessedItems")):
                    return

    def _write_if(self, write: Put | Delete) -> None:
        [request] = items.transaction_step(self._name, write).values()
        send: Any = self._client.put_item if isinstance(write, Put) else self._client.delete_item
        for _ in attempts(_SERVICE):
            with _unless_contended([write]):
                try:
                    send(**request)
                except ClientError as error:
                    # After a retry, the write may have failed on its own first attempt, whose
                    # answer was lost. Nobody can tell, so that is reported as an outage.
                    is_retry = error.response.get("ResponseMetadata", {}).get("RetryAttempts")
                    if code_of(error) == "ConditionalCheckFailedException" and not is_retry:
                        raise ConditionFailedError([write.key]) from None
                    raise
                return

    def _try_write(self, write: Put | Delete) -> None:
        with suppress(ConditionFailedError):
            self._write_if(write)

    def _count(self, add: Add) -> None:
        for _ in attempts(_SERVICE):
            with _unless_contended([add]):
                self._client.update_item(**items.transaction_step(self._name, add)["Update"])
                return

    def _transact(self, writes: Sequence[Write]) -> None:
        steps: Any = [
            items.transaction_step(self._name, w, others_named(w, writes)) for w in writes
        ]
        for _ in attempts(_SERVICE):
            with _unless_contended(writes):
                self._client.transact_write_items(TransactItems=steps)
                return

    def _side_by_side(
        self, call: Callable[[_Input], _Output], inputs: Sequence[_Input]
    ) -> list[_Output]:
        if len(inputs) == 1:
            return [call(inputs[0])]
        calls = [self._threads.submit(call, each) for each in inputs]
        # Even when one fails: Lambda freezes a thread that outlives the response.
        wait(calls)
        return [each.result() for each in calls]


@contextmanager
def _unless_contended(writes: Sequence[Write]) -> Iterator[None]:
    """Passes over a call that met a transaction, or a throttle within one, to be sent again."""
    with reporting_faults(_SERVICE):
        try:
            yield
        except ClientError as error:
            if code_of(error) == "TransactionCanceledException":
                _raise_if_refused(error, writes)
            elif code_of(error) != "TransactionConflictException":
                raise


def _raise_if_refused(error: ClientError, writes: Sequence[Write]) -> None:
    reasons = [reason.get("Code") for reason in error.response["CancellationReasons"]]
    if "ConditionalCheckFailed" in reasons:
        judged = zip(writes, reasons, strict=True)
        raise ConditionFailedError([w.key for w, r in judged if r == "ConditionalCheckFailed"])
    if "ValidationError" in reasons:
        raise ValueError("DynamoDB refuses an item of this transaction") from error


def _write_batches(writes: Sequence[Put | Delete]) -> list[Sequence[Put | Delete]]:
    largest = max((len(write.body) for write in writes if isinstance(write, Put)), default=1)
    return list(batched(writes, min(_ITEMS_PER_BATCH, _BYTES_PER_BATCH // largest)))
