"""Answering a search from the columns of the owners it may see."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from sqlite3 import Connection

from engrain_core.foundation.scope import EVERYONE
from engrain_core.storage.adapters.embedded.index import rows
from engrain_core.storage.adapters.embedded.index.columns import IndexColumns
from engrain_core.storage.adapters.embedded.index.scan import Hit, IndexScan
from engrain_core.storage.index import Corpus, Found, Group, Search
from engrain_core.storage.table_keys import KEY_END

_KILOBYTES_HELD = 400_000  # beyond this, the owners least recently read are unloaded


class Lookup:
    def __init__(self) -> None:
        self._loaded: OrderedDict[int, IndexColumns] = OrderedDict()
        self._lock = threading.Lock()

    def search(self, db: Connection, search: Search) -> Found:
        scope = search.scope
        owners = None if search.all_owners else scope.visible_owners
        scans = {}
        partitions = rows.partitions(db, scope.organization, scope.namespace, owners)
        for owner, partition in partitions.items():
            columns = self._columns(partition, search.model)
            if snapshot := columns.current(db):
                scans[partition] = IndexScan(columns, snapshot, search)
                if owner == EVERYONE and (thread := search.shared_thread) is not None:
                    turns = rows.turns_around(db, partition, thread, "", KEY_END)
                    scans[partition].keep_only([turn.id for turn in turns])
        corpus = _corpus(list(scans.values()), search.keys)
        if not (search.vector or search.periods or any(corpus.documents_with.values())):
            return Found([], corpus)
        for scan in scans.values():
            scan.score_keywords(corpus)
        wanted = defaultdict(set)
        for group in search.groups:
            for _, partition, row in _propose(scans, group):
                wanted[partition].add(row)
        found = (scans[p].columns.documents(db, its_rows) for p, its_rows in wanted.items())
        return Found(list(chain.from_iterable(found)), corpus)

    def release(self, db: Connection, partition: int) -> None:
        """Lets go of an owner's removed documents, since no search may come to do so."""
        if columns := self._loaded.get(partition):
            columns.current(db)
            if not (columns.row_of and rows.has_partition(db, partition)):
                with self._lock:
                    self._loaded.pop(partition, None)

    def _columns(self, partition: int, model: str) -> IndexColumns:
        with self._lock:
            columns = self._loaded.pop(partition, None)
            if columns is None or columns.model != model or columns.mostly_dead:
                columns = IndexColumns(partition, model)
                held = sum(other.weight for other in self._loaded.values())
                while held > _KILOBYTES_HELD:
                    held -= self._loaded.popitem(last=False)[1].weight
            self._loaded[partition] = columns
            return columns


def _corpus(scans: Sequence[IndexScan], keys: Sequence[int]) -> Corpus:
    counts = dict.fromkeys(keys if scans else (), 0)
    for scan in scans:
        for key, count in scan.documents_with().items():
            counts[key] += count
    return Corpus(
        documents=sum(len(scan.columns.row_of) for scan in scans),
        terms=sum(scan.columns.term_count for scan in scans),
        documents_with=counts,
    )


def _propose(scans: Mapping[int, IndexScan], group: Group) -> list[Hit]:
    """One group's candidates, with repeats."""
    masks = {p: mask for p, scan in scans.items() if (mask := scan.admitted(group)) is not None}
    if not masks:
        return []
    by_keyword, by_meaning, by_period = (
        _best([way(scans[p], mask, limit) for p, mask in masks.items() if limit], limit)
        for way, limit in (
            (IndexScan.by_keyword, group.keyword_limit or group.limit),
            (IndexScan.by_meaning, group.limit),
            (IndexScan.by_period, group.limit * group.is_dated),
        )
    )
    proposed = by_keyword + by_meaning + by_period
    for hits in (by_keyword, by_meaning, by_period):
        for _, p, seed in hits[: group.seeds]:
            proposed += [(0, p, row) for row in scans[p].turns_around(seed, masks[p])]
    return proposed


def _best(hits_of_each_owner: Iterable[list[Hit]], limit: int) -> list[Hit]:
    return sorted(chain.from_iterable(hits_of_each_owner), reverse=True)[:limit]
