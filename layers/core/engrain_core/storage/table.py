"""Keyed JSON items with ranges and atomic, conditional writes.

The port is the part of DynamoDB that needs no secondary index and no scan. A back end that
cannot serve raises `UnavailableError`.

A read sees every write that has returned, and nothing of one that fails. But no read is a
snapshot, and until an atomic write returns its items show one by one, in any order: a reader can
find one of them and then miss another. Only writes and `wait_and_get` wait for the rest. So one
item says nothing about another that was written with it, unless that is read by `wait_and_get`.
"""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any, Final, Protocol

import pydantic_core

from engrain_core.foundation.clock import Deadline
from engrain_core.foundation.scope import Scope
from engrain_core.storage.table_keys import Key, Range

# DynamoDB's limits, less room for keys and attributes. Both adapters hold to them.
MAX_ITEM_BYTES: Final = 350_000
MAX_WRITE_ITEMS: Final = 100
MAX_WRITE_BYTES: Final = 3_800_000


@dataclass(frozen=True, slots=True)
class Item:
    key: Key
    organization: str
    namespace: str
    data: dict[str, Any]
    version: str | None = None
    # For a `Put` with `names_others`, where they can show later than this item does.
    written_with: tuple[Key, ...] = ()


class Absent(Enum):
    ABSENT = "absent"


ABSENT: Final = Absent.ABSENT
# What a write expects to find: no item, an item of this version, or (None) anything.
Expectation = Absent | str | None


@dataclass(frozen=True)
class Put:
    key: Key
    # The adapter stamps the item with this scope's organization and namespace.
    scope: Scope
    data: Mapping[str, Any]
    version: str | None = None
    expect: Expectation = None
    # The item may be removed any time after this, but until then it is read like any other.
    expires: datetime | None = None
    # Keeps the other keys of its atomic write as `Item.written_with`, for a reader to wait for.
    names_others: bool = False

    @cached_property
    def body(self) -> bytes:
        return pydantic_core.to_json(self.data)


@dataclass(frozen=True)
class Delete:
    key: Key
    expect: Expectation = None


@dataclass(frozen=True)
class Add:
    """Adds to the counters that make up an item's data. A missing one starts at zero.

    Written alone it never waits for another, but may count twice if the store's answer is lost.
    """

    key: Key
    scope: Scope
    amounts: Mapping[str, int]
    expires: datetime | None = None


Write = Put | Delete | Add
# A store's function that says where a scope has its items of one kind.
RangeOf = Callable[[Scope], Range]
# Keys and ranges that are only handed on or compared.
KeySet = Collection[Key]
ItemsByKey = Mapping[Key, Item]
Ranges = Sequence[Range]
Reads = Iterable[Key | Range]


class ConditionFailedError(Exception):
    """Nothing was written, because these items were not as expected."""

    def __init__(self, keys: Sequence[Key]) -> None:
        super().__init__(f"{len(keys)} of the write's expectations failed")
        self.keys = frozenset(keys)


class Table(Protocol):
    def get(self, key: Key) -> Item | None: ...

    def get_many(self, keys: Sequence[Key]) -> dict[Key, Item]:
        """Those that exist, among any number of keys."""

    def wait_and_get(self, keys: Sequence[Key]) -> dict[Key, Item]:
        """As `get_many`, once any write under way has reached these keys. Twice the price."""

    def query(self, span: Range) -> list[Item]:
        """Fewer than `span.limit` items only when the range holds no more."""

    def query_many(self, spans: Sequence[Range]) -> list[list[Item]]:
        """Several queries for the latency of one."""

    def reading_ahead(self) -> AbstractContextManager[None]:
        """A block, within one request, in which `read_ahead` has effect. Nested ones are one."""

    def read_ahead(self, reads: Reads) -> None:
        """Begins these reads, if the store is far enough away for that to save time.

        Until the block ends or writes, a read of the same key or range may give what they found.
        """

    def drop_read_ahead(self) -> None:
        """What is read from now on is read anew."""

    def write(self, writes: Sequence[Write]) -> None:
        """All or nothing, and durable on return. Raises `ConditionFailedError`."""

    def write_each(self, writes: Sequence[Put | Delete]) -> None:
        """Any number of writes to distinct keys: half the price, but not atomic.

        Only a `Delete` can have an expectation, and is passed over if that fails.
        """

    def forget_deleted(self) -> None:
        """Drops what the store's own files still hold of deleted items. Backups are untouched."""


def pages(table: Table, span: Range, size: int = 500) -> Iterator[list[Item]]:
    """Every item of a range, a page at a time. No page is empty."""
    span = replace(span, limit=size)
    while items := table.query(span):
        yield items
        if len(items) < size:
            return
        span = span.beyond(items[-1].key.sort)


def iterate(table: Table, span: Range, page: int = 500) -> Iterator[Item]:
    return chain.from_iterable(pages(table, span, page))


def merged(
    table: Table,
    spans: Iterable[Range],
    after: str | None = None,
    before: str | None = None,
    *,
    descending: bool = False,
    page: int = 500,
) -> Iterator[tuple[str, Item]]:
    """The items of several ranges as one list, each with its position.

    A position is a sort key less its range's prefix. `after` and `before` are positions.
    """
    ranges = [replace(s.between(after, before), descending=descending, limit=page) for s in spans]

    def read_on(span: Range, items: list[Item]) -> Iterator[tuple[str, Item]]:
        rest = iterate(table, span.beyond(items[-1].key.sort), page) if len(items) == page else ()
        return ((span.name_of(item.key), item) for item in chain(items, rest))

    lists = map(read_on, ranges, table.query_many(ranges))
    return iter(heapq.merge(*lists, key=itemgetter(0), reverse=descending))


def drain(table: Table, spans: Iterable[Range], deadline: Deadline) -> bool:
    """Deletes every item of these ranges, or returns False at the deadline."""
    for span in spans:
        for items in pages(table, span):
            table.write_each([Delete(item.key) for item in items])
            if deadline.passed:
                return False
    return True


def others_named(write: Write, writes: Sequence[Write]) -> tuple[Key, ...]:
    """What becomes its `written_with`. Never a counter, which may not stay still for a reader."""
    if not (isinstance(write, Put) and write.names_others):
        return ()
    return tuple(w.key for w in writes if w is not write and not isinstance(w, Add))


def check_limits(writes: Sequence[Write], *, atomic: bool) -> None:
    """Fails on both back ends where DynamoDB would, so that no feature works on only one."""
    sizes = [len(write.body) for write in writes if isinstance(write, Put)]
    if max(sizes, default=0) > MAX_ITEM_BYTES:
        raise ValueError(f"an item holds at most {MAX_ITEM_BYTES} bytes")
    if len({write.key for write in writes}) < len(writes):
        raise ValueError("a write names each key once")
    if atomic and (len(writes) > MAX_WRITE_ITEMS or sum(sizes) > MAX_WRITE_BYTES):
        raise ValueError(f"a write holds at most {MAX_WRITE_ITEMS} items, {MAX_WRITE_BYTES} bytes")
    others = (write for write in writes if not isinstance(write, Delete))
    if not atomic and any(isinstance(w, Add) or w.expect is not None for w in others):
        raise ValueError("only an atomic write can have counters, or expectations on a put")
