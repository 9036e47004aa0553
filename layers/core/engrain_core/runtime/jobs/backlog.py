"""Pending work, written in the same transaction as its cause and cleared when it is done.

A cursor over time would skip a late commit, and a counter would be a hot key. A backlog is
spread over a fixed number of partitions that all tenants share, so finding the tenants that have
work costs nothing for those that have none.

An entry can show before the rest of its transaction does. Work done then would miss its cause and
clear the entry for good, so `pending` hands an entry out only once its cause shows too.
"""

import heapq
import secrets
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from engrain_core.foundation.scope import Scope
from engrain_core.storage.table import Delete, Item, Put, Table, iterate
from engrain_core.storage.table_keys import KEY_END, Key, Range


@dataclass(frozen=True)
class Backlog:
    name: str
    # Part of the stored format: if it is lowered, the entries in the higher shards are never found.
    shards: int
    # Whether an entry is held back until the other items of its transaction can be read. Without
    # this, the job must check for itself that they are there.
    waits_for_cause: bool = True

    def partition(self, shard: int) -> str:
        return f"backlog/{self.name}/{shard % self.shards}"

    def entry(
        self, scope: Scope, path: str, data: Mapping[str, Any], shard: int | None = None
    ) -> Put:
        """Marks `path` as pending. Marking it again keeps an earlier reader from clearing it."""
        sort = f"{scope.organization}/{path}"
        key = Key(self.partition(spread(sort) if shard is None else shard), sort)
        return Put(key, scope, data, secrets.token_hex(8), names_others=self.waits_for_cause)

    def pending(
        self, table: Table, organization: str, prefix: str = "", page: int = 100
    ) -> Iterator[Item]:
        """One pass over a tenant's entries in order of path, with a page of each shard at hand."""
        spans = self._spans(f"{organization}/{prefix}", page)
        first_pages = table.query_many(spans)
        shards = [_read_on(table, s, items) for s, items in zip(spans, first_pages, strict=True)]
        return with_causes_shown(table, heapq.merge(*shards, key=lambda item: item.key.sort))

    def of_all_tenants(self, table: Table) -> Iterator[Item]:
        return chain.from_iterable(iterate(table, span) for span in self._spans("", None))

    def spans(self, organization: str, prefix: str = "") -> list[Range]:
        """One for each shard."""
        return self._spans(f"{organization}/{prefix}", None)

    def tenants(self, table: Table) -> set[str]:
        """The organizations with an entry, found by skipping from one to the next."""
        found: set[str] = set()
        spans = self._spans("", 1)
        while spans:
            heads = [(s, i[0]) for s, i in zip(spans, table.query_many(spans), strict=True) if i]
            found.update(head.organization for _, head in heads)
            spans = [span.beyond(f"{head.organization}/{KEY_END}") for span, head in heads]
        return found

    def _spans(self, prefix: str, limit: int | None) -> list[Range]:
        return [Range(self.partition(shard), prefix, limit=limit) for shard in range(self.shards)]


def spread(text: str) -> int:
    """A hash that is the same in every process, for choosing a shard."""
    return zlib.crc32(text.encode())


def path_of(entry: Item) -> str:
    """The path that an entry was marked with."""
    return entry.key.sort.partition("/")[2]


def subject_of(entry: Item) -> str:
    """The last part of an entry's path, which is usually the id of what is pending."""
    return entry.key.sort.rpartition("/")[2]


def with_own_key(entry: Put) -> Put:
    """Makes the entry's key unique, so that a later mark of its path cannot overwrite it."""
    return replace(entry, key=Key(entry.key.partition, f"{entry.key.sort}/{entry.version}"))


def with_causes_shown(table: Table, entries: Iterable[Item]) -> Iterator[Item]:
    """Each entry, once all that was written with it can be read."""
    for entry in entries:
        if entry.written_with:
            table.wait_and_get(entry.written_with)
        yield entry


def clear(table: Table, entries: list[Item]) -> None:
    """Removes entries whose work is done, but leaves any that was marked again meanwhile."""
    if entries:
        table.write_each([Delete(entry.key, entry.version) for entry in entries])


def _read_on(table: Table, span: Range, items: list[Item]) -> Iterator[Item]:
    yield from items
    while len(items) == span.limit:
        items = table.query(span.beyond(items[-1].key.sort))
        yield from items
